//! Accessors for one match and its game.

use std::sync::PoisonError;

use shakmaty::{
    CastlingMode, Position,
    san::{SanPlus, Suffix},
    uci::UciMove,
};

use super::{RowEntry, Rows};
use crate::{
    Cell, Result,
    game::{
        Chessboard, Date, Ending, Game, GameResult, Headers, LICHESS_URL_PREFIX, NumberHeader, Ply, Speed, TextHeader,
    },
    segment::{
        GameReader,
        columns::{Column, decode_date, decode_result, decode_speed},
    },
    source::{Level, encode_movedata},
};

/// One match, as a game ID and plies, with no reference to the index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hit {
    /// The game's zero-based ID in the index.
    pub game: u64,
    /// The moment at which the match ends.
    pub ply: u32,
    /// One moment per step: the earliest moments that lead to the end at `ply`.
    pub plies: Vec<u32>,
}

/// A match. Each method reads only the data that it returns, and fails only if that part of the index is corrupt.
///
/// It serializes as a line of `--format jsonl`: every [`Column`](crate::Column), then the shown keys.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub(super) rows: &'a Rows,
    pub(super) index: usize,
    pub(super) entry: &'a RowEntry,
}

impl Rows {
    /// Returns the row at `index`, or `None` if it is out of bounds.
    pub fn get(&self, index: usize) -> Option<Row<'_>> {
        self.entries.get(index).map(|entry| Row { rows: self, index, entry })
    }

    /// Iterates over the rows in order.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + ExactSizeIterator + Clone {
        self.entries.iter().enumerate().map(|(index, entry)| Row { rows: self, index, entry })
    }
}

impl<'a> Row<'a> {
    /// The game's zero-based ID in the index.
    #[inline]
    pub fn game(&self) -> u64 {
        let compute_game_id =
            || self.rows.segments[self.entry.segment_index as usize].base_game_id + u64::from(self.entry.game_id);
        self.rows.game_ids.get(self.index).copied().unwrap_or_else(compute_game_id)
    }

    /// The moment at which the match ends.
    #[inline]
    pub fn ply(&self) -> u32 {
        self.entry.ply
    }

    /// One moment per step: the earliest moments that lead to the end at [`Row::ply`].
    #[inline]
    pub fn plies(&self) -> &'a [u32] {
        self.rows.step_plies.get(self.index).map_or(std::slice::from_ref(&self.entry.ply), |plies| plies)
    }

    /// The moment at which the match starts, if the search [shows](crate::Search::show) [`Key::new_start_ply`].
    /// Otherwise it is the first of [`Row::plies`], which is later for a step with `for`.
    ///
    /// [`Key::new_start_ply`]: crate::Key::new_start_ply
    pub fn get_start_ply(&self) -> u32 {
        match self.iter_shown_keys().find(|(name, _)| *name == "start_ply") {
            Some((_, &Cell::Number(ply))) => ply as u32,
            _ => self.plies()[0],
        }
    }

    /// Copies the game ID and the plies into an owned [`Hit`].
    pub fn to_hit(&self) -> Hit {
        Hit { game: self.game(), ply: self.ply(), plies: self.plies().to_vec() }
    }

    /// Iterates over the name and value of each key that was passed to [`Search::show`](crate::Search::show).
    pub fn iter_shown_keys(&self) -> impl Iterator<Item = (&'a str, &'a Cell<'static>)> + use<'a> {
        let names = self.rows.shown_key_names.as_deref().unwrap_or_default();
        let index = self.index;
        names.iter().zip(&self.rows.key_columns).map(move |(name, cells)| (name.as_str(), &cells[index]))
    }

    #[inline]
    fn get_game_reader(&self) -> Result<&'a GameReader<'a>> {
        self.rows.segments[self.entry.segment_index as usize].get_game_reader()
    }

    #[inline]
    pub(super) fn read_integer(&self, column: Column) -> Result<Option<i64>> {
        Ok(self.get_game_reader()?.headers.get_integer_column(column).get(self.entry.game_id as usize)?)
    }

    /// The value of the text header `header`.
    #[inline]
    pub fn text(&self, header: TextHeader) -> Result<Option<&'a str>> {
        Ok(self.get_game_reader()?.headers.text_columns[header as usize].get_text(self.entry.game_id)?)
    }

    /// The value of the numeric header `header`. Times are rounded down to whole seconds.
    #[inline]
    pub fn number(&self, header: NumberHeader) -> Result<Option<i64>> {
        self.read_integer(Column::Header(header))
    }

    /// The game's result.
    #[inline]
    pub fn result(&self) -> Result<GameResult> {
        self.read_integer(Column::Result).map(decode_result)
    }

    /// The game's date, which may be partial.
    #[inline]
    pub fn date(&self) -> Result<Option<Date>> {
        Ok(self.read_integer(Column::Date)?.map(decode_date))
    }

    /// The game's start time as a Unix timestamp in seconds.
    #[inline]
    pub fn utc_timestamp(&self) -> Result<Option<i64>> {
        self.read_integer(Column::Timestamp)
    }

    /// The speed of the time control.
    #[inline]
    pub fn speed(&self) -> Result<Option<Speed>> {
        Ok(self.read_integer(Column::Speed)?.and_then(decode_speed))
    }

    /// The game's byte offset in its PGN source: the byte after the last line of the previous game.
    #[inline]
    pub fn pgn_offset(&self) -> Result<Option<u64>> {
        Ok(self.read_integer(Column::PgnOffset)?.map(i64::cast_unsigned))
    }

    /// The name and value of each tag that has no dedicated column.
    pub fn tags(&self) -> Result<Vec<(&'a str, &'a str)>> {
        Ok(self.get_game_reader()?.headers.tags.iter_game_tags(self.entry.game_id)?.collect::<Result<_, _>>()?)
    }

    /// All the headers.
    pub fn headers(&self) -> Result<Headers> {
        let mut game = Game::default();
        self.get_game_reader()?.headers.read(self.entry.game_id, &mut game)?;
        Ok(game.headers)
    }

    /// The Lichess URL of the match, if the game has a Lichess ID.
    pub fn lichess_url(&self) -> Result<Option<String>> {
        Ok(self.text(TextHeader::LichessId)?.map(|id| format!("{LICHESS_URL_PREFIX}{id}#{}", self.ply())))
    }

    /// All the moves of the game.
    pub fn moves(&self) -> Result<&'a [Ply]> {
        Ok(self.get_game_reader()?.moves.read_plies(self.entry.game_id)?.0)
    }

    /// The moves in Aix's `movedata` encoding at the low compression level. `None` for a game with a custom start
    /// position, which Aix cannot represent.
    pub fn movedata(&self) -> Result<Option<Vec<u8>>> {
        let moves = self.moves()?;
        let start = self.get_game_reader()?.moves.read_start_position(self.entry.game_id)?;
        Ok(start.is_none().then(|| encode_movedata(moves, Level::Low)).flatten())
    }

    /// Reads the whole game.
    pub fn to_game(&self) -> Result<Game> {
        let mut game = Game::default();
        self.read_game(&mut game).map(|()| game)
    }

    /// Fills `game` with the whole game, reusing its buffers.
    pub fn read_game(&self, game: &mut Game) -> Result<()> {
        Ok(self.get_game_reader()?.read(self.entry.game_id, game)?)
    }

    /// The position at the match. If rows are accessed in order, each game is replayed only once.
    pub fn position(&self) -> Result<Chessboard> {
        let mut cursor = self.rows.cursor.lock().unwrap_or_else(PoisonError::into_inner);
        let target = *self.entry;
        let (cached, board) = match &mut *cursor {
            Some((cached, board))
                if (cached.segment_index, cached.game_id) == (target.segment_index, target.game_id)
                    && cached.ply <= target.ply =>
            {
                (cached, board)
            }
            cursor => {
                let start = self.get_game_reader()?.moves.read_start_position(target.game_id)?;
                let (cached, board) = cursor.insert((RowEntry { ply: 0, ..target }, Chessboard::new(start.as_ref())));
                (cached, board)
            }
        };
        if cached.ply < target.ply {
            self.moves()?
                .iter()
                .take(target.ply as usize)
                .skip(cached.ply as usize)
                .for_each(|&ply| board.apply_ply(ply));
            *cached = target;
        }
        Ok(board.clone())
    }

    /// The position as a FEN, with an en passant square only where the capture is legal.
    pub fn fen(&self) -> Result<String> {
        let mut fen = Vec::with_capacity(96);
        self.position()?.write_fen(&mut fen);
        Ok(String::from_utf8(fen).unwrap_or_default())
    }

    /// The move played at the match in SAN, with its check suffix. `None` at the end of a game.
    pub fn san(&self) -> Result<Option<SanPlus>> {
        let (plies, ending) = self.get_game_reader()?.moves.read_plies(self.entry.game_id)?;
        let Some(&ply) = plies.get(self.ply() as usize) else { return Ok(None) };
        let is_mate = ending == Ending::Mate && self.ply() as usize + 1 == plies.len();
        let suffix = ply.gives_check().then_some(if is_mate { Suffix::Checkmate } else { Suffix::Check });
        Ok(Some(SanPlus { san: self.position()?.to_san(ply), suffix }))
    }

    /// The move played at the match in UCI notation. Castling is `e1g1`; in Chess960 it is the king's move onto its
    /// rook.
    pub fn uci(&self) -> Result<Option<UciMove>> {
        let Some(&ply) = self.moves()?.get(self.ply() as usize) else { return Ok(None) };
        let start = self.get_game_reader()?.moves.read_start_position(self.entry.game_id)?;
        let mode = start.as_ref().map_or(CastlingMode::Standard, |start| start.castles().mode());
        let side = start.as_ref().map_or(shakmaty::Color::White, Position::turn) ^ (self.ply() % 2 == 1);
        Ok(Some(ply.to_move(side).to_uci(mode)))
    }
}
