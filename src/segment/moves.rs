//! The ply stream of all games in a segment, and their custom start positions.
//!
//! A game has one [`Ply`] for each moment: its moves, then an end-of-game marker. Leading and trailing padding keeps
//! White's moments at even offsets, so that games can be concatenated and evaluated as one batch.

use std::{
    io::{self, Write},
    ops::Range,
};

use aixq_index_format::{Offsets, Part, PartId, Result, SegmentWriter, ply::ActionKind};
use shakmaty::{Chess, Color, EnPassantMode, Move, Position, packed::PackedSetup};

use super::{
    GameId, SegmentReader,
    text_column::{EncodedTextColumn, TextBuffer, TextColumn},
};
use crate::game::{Ending, Game, Ply};

/// Number of padding plies after the last game. A read of this many plies from any offset in a game is in bounds.
pub(crate) const STRIDE: usize = 32;

/// The moves of a batch of games.
#[derive(Clone, Default)]
pub(super) struct MoveBatch {
    stream: Vec<Ply>,
    end_offsets: Vec<usize>,
    /// The row and the start position of each game that has a custom one.
    custom_starts: Vec<(usize, Chess)>,
    packed_starts: TextBuffer,
}

/// One game's slice of the ply stream, including padding.
#[derive(Clone, Copy)]
pub(super) struct GamePlies<'a> {
    pub stream: &'a [Ply],
    /// `None` for the standard start position.
    pub start: Option<&'a Chess>,
}

impl MoveBatch {
    pub fn add_game(&mut self, game: &Game) {
        if let Some(start) = &game.start {
            let row = self.end_offsets.len();
            let packed = PackedSetup::pack_standard(&start.to_setup(EnPassantMode::Legal));
            self.packed_starts.set_row(row, packed.expect("PackedSetup encodes every legal position").as_bytes());
            self.custom_starts.push((row, start.clone()));
            self.stream.extend(start.turn().is_black().then_some(Ply::PAD));
        }
        self.stream.extend_from_slice(&game.plies);
        self.stream.extend([Ply::from_ending(game.ending), Ply::PAD]);
        self.stream.truncate(self.stream.len() & !1);
        self.end_offsets.push(self.stream.len());
    }

    /// Returns the moves of the game at `row`.
    pub fn get_plies(&self, row: usize) -> &[Ply] {
        let stream =
            &self.stream[row.checked_sub(1).map_or(0, |previous| self.end_offsets[previous])..self.end_offsets[row]];
        let moments = stream.trim_prefix(&[Ply::PAD]).trim_suffix(&[Ply::PAD]);
        &moments[..moments.len() - 1]
    }

    pub fn iter_games(&self) -> impl Iterator<Item = GamePlies<'_>> {
        let mut start_offset = 0;
        let mut custom_starts = self.custom_starts.iter().peekable();
        self.end_offsets.iter().enumerate().map(move |(row, &end_offset)| GamePlies {
            stream: &self.stream[std::mem::replace(&mut start_offset, end_offset)..end_offset],
            start: custom_starts.next_if(|(start_row, _)| *start_row == row).map(|(_, start)| start),
        })
    }

    pub fn estimate_memory(&self) -> usize {
        2 * self.stream.capacity() + 8 * self.end_offsets.capacity() + 256 * self.custom_starts.len()
    }
}

pub(super) fn write_moves(batches: &[&MoveBatch], writer: &mut SegmentWriter<impl Write>) -> io::Result<()> {
    let games = batches.iter().flat_map(|batch| batch.iter_games());
    writer.write_offsets(PartId::PlyOffsets, games.map(|game| game.stream.len()))?;
    writer.write_part(PartId::Plies, |part| {
        batches.iter().try_for_each(|batch| part.push(&batch.stream[..]))?;
        part.push(&[Ply::PAD; STRIDE])
    })?;
    let chunks: Vec<_> = batches.iter().map(|batch| (&batch.packed_starts, batch.end_offsets.len())).collect();
    EncodedTextColumn::new(PartId::StartPositions, &chunks).write(writer)
}

/// Reads the ply stream and the start positions of a segment.
#[derive(Clone, Copy)]
pub(crate) struct MoveReader<'a> {
    segment: &'a SegmentReader,
    pub offsets: Offsets<'a>,
    pub stream: Part<'a>,
    packed_starts: TextColumn<'a>,
}

impl SegmentReader {
    pub fn open_moves(&self) -> Result<MoveReader<'_>> {
        let offsets = Offsets(self.file.get_part(PartId::PlyOffsets)?);
        let stream = self.file.get_part(PartId::Plies)?;
        Ok(MoveReader {
            segment: self,
            offsets,
            stream,
            packed_starts: TextColumn::new(&self.file, PartId::StartPositions)?,
        })
    }

    /// Applies the stored `plies` to `position`. Checks each move's origin and destination against the board, because
    /// shakmaty panics on a board without a king.
    #[inline]
    pub fn replay_plies(&self, position: &mut Chess, plies: &[Ply]) -> Result<()> {
        for ply in plies {
            let decoded_move = ply.to_move(position.turn());
            let is_consistent = match decoded_move {
                Move::Normal { role, from, capture, to, .. } => {
                    let destinations =
                        capture.map_or(!position.board().occupied(), |captured| position.their(captured));
                    position.our(role).contains(from) & destinations.contains(to)
                }
                _ => position.is_legal(decoded_move),
            };
            if !is_consistent {
                return Err(self.make_invalid_plies_error());
            }
            position.play_unchecked(decoded_move);
        }
        Ok(())
    }

    /// Returns the error for plies that pass checksum verification but that the builder cannot have written.
    #[cold]
    pub fn make_invalid_plies_error(&self) -> Box<aixq_index_format::Error> {
        self.file.make_corruption_error(format_args!("invalid ply sequence in part `{}`", PartId::Plies.name()))
    }
}

impl<'a> MoveReader<'a> {
    pub fn has_custom_starts(&self) -> bool {
        !self.packed_starts.codes.is_empty()
    }

    /// Returns the stream offsets of game `game_id`, including padding.
    #[inline(always)]
    pub fn get_range(&self, game_id: GameId) -> Result<Range<usize>> {
        let range = self.offsets.get_range(game_id as usize)?;
        let is_valid =
            !range.is_empty() && range.len().is_multiple_of(2) && range.end <= self.stream.value_count::<Ply>();
        if is_valid { Ok(range) } else { Err(self.segment.make_invalid_plies_error()) }
    }

    /// Returns the start position of game `game_id`, or `None` for the standard start position.
    #[inline]
    pub fn read_start_position(&self, game_id: GameId) -> Result<Option<Chess>> {
        self.packed_starts.get_bytes(game_id)?.map(|packed| self.unpack_position(packed)).transpose()
    }

    fn unpack_position(&self, packed: &[u8]) -> Result<Chess> {
        let setup = PackedSetup::try_from_bytes(packed).ok().and_then(|packed| packed.unpack_standard().ok());
        let position = setup.and_then(|setup| crate::game::build_position(setup).ok());
        position.ok_or_else(|| {
            self.segment
                .file
                .make_corruption_error(format_args!("illegal position in part `{}`", PartId::StartPositions.name()))
        })
    }

    /// Returns the moves of game `game_id`, without padding, and the status of its final position.
    pub fn read_plies(&self, game_id: GameId) -> Result<(&'a [Ply], Ending)> {
        let stream = self.stream.get::<Ply>(self.get_range(game_id)?)?;
        let unpadded = stream.trim_prefix(&[Ply::PAD]).trim_suffix(&[Ply::PAD]);
        match unpadded.split_last().map(|(marker, plies)| (marker.decode_action().kind, plies)) {
            Some((ActionKind::End(ending), plies)) => Ok((plies, ending)),
            _ => Err(self.segment.make_invalid_plies_error()),
        }
    }

    pub fn read(&self, game_id: GameId, game: &mut Game) -> Result<()> {
        let (plies, ending) = self.read_plies(game_id)?;
        plies.clone_into(&mut game.plies);
        game.start = self.read_start_position(game_id)?;
        game.ending = ending;
        Ok(())
    }
}

/// Returns the side to move at `offset` in a ply stream.
#[inline(always)]
pub(crate) fn get_turn(offset: usize) -> Color {
    Color::from_white(offset.is_multiple_of(2))
}
