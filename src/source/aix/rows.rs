//! Encodes games as the rows of an Aix file.

use parquet::data_type::ByteArray;
use shakmaty::{ByColor, Color};

use super::column_writer::ListColumn;
use super::layout::RowTags;
use super::movedata::{self, Level};
use crate::Cell;
use crate::game::{Game, InvalidGame};
use crate::source::pgn::format_movetext;

/// A batch of games with encoded moves. It can be built on any thread and then appended to an
/// [`AixWriter`](super::AixWriter).
#[derive(Debug)]
pub struct AixRows {
    level: Level,
    pub(super) tags: Vec<RowTags>,
    pub(super) movedata: Vec<ByteArray>,
    pub(super) ply_counts: Vec<i32>,
    pub(super) clocks: ByColor<ListColumn>,
    pub(super) evaluations: ListColumn,
    /// The PGN movetext of each game that the columns above do not hold completely.
    pub(super) movetexts: Vec<Option<ByteArray>>,
    /// The cells of each match column.
    pub(super) match_columns: Vec<Vec<Cell<'static>>>,
    /// The indices, among all games pushed, of those with a non-standard starting position.
    pub(super) custom_start_game_indices: Vec<u64>,
    pub(super) byte_count: usize,
    /// The error of the first invalid game that was pushed.
    pub(super) error: Option<InvalidGame>,
}

impl AixRows {
    /// Creates an empty batch that encodes moves at `level`.
    pub fn new(level: Level) -> AixRows {
        AixRows {
            level,
            tags: Vec::new(),
            movedata: Vec::new(),
            ply_counts: Vec::new(),
            clocks: ByColor::default(),
            evaluations: ListColumn::default(),
            movetexts: Vec::new(),
            match_columns: Vec::new(),
            custom_start_game_indices: Vec::new(),
            byte_count: 0,
            error: None,
        }
    }

    /// Appends `game`. A non-standard starting position is not supported by Aix, so such a game is recorded as omitted.
    ///
    /// If `game` is [invalid](Game::validate), [`AixWriter::append`](super::AixWriter::append) rejects the batch.
    pub fn push(&mut self, game: &Game) {
        match game.validate() {
            Ok(()) => self.push_valid(game),
            Err(error) => _ = self.error.get_or_insert(error),
        }
    }

    /// Like [`push`](AixRows::push), for a game from a reader, which needs no validation.
    pub(crate) fn push_valid(&mut self, game: &Game) {
        let Some(movedata) = game.start.is_none().then(|| movedata::encode_movedata(&game.plies, self.level)).flatten()
        else {
            return self.custom_start_game_indices.push(self.count_pushed_games());
        };
        let text = game.headers.text.iter().chain(game.headers.tags.iter().flat_map(|(name, value)| [name, value]));
        self.byte_count += movedata.len() + text.map(String::len).sum::<usize>();
        self.tags.push(RowTags { headers: game.headers.clone(), spellings: game.annotations.tag_spellings.clone() });
        self.movedata.push(movedata.into());
        self.ply_counts.push(game.plies.len() as i32);
        let are_clocks_exact = self.push_clocks(&game.clocks);
        let evaluations = game.evaluations.iter().map(|value| value.map(|value| value.0.into()));
        let has_evaluation_gap = self.evaluations.push(evaluations);
        let is_annotated = !game.annotations.main_line.is_empty() || !game.annotations.variations.is_empty();
        self.movetexts.push((is_annotated || has_evaluation_gap || !are_clocks_exact).then(|| {
            let movetext = format_movetext(game);
            self.byte_count += movetext.len();
            movetext.into()
        }));
    }

    /// Appends `clocks` in whole seconds, or null lists if one exceeds Aix's maximum. Returns whether that is lossless.
    fn push_clocks(&mut self, clocks: &[Option<u32>]) -> bool {
        let has_overflow = clocks.iter().flatten().any(|&clock| clock > u16::MAX.into());
        let mut is_exact = !has_overflow;
        for (color, first_ply) in [(Color::White, 0), (Color::Black, 1)] {
            let own_clocks = clocks.iter().skip(first_ply).step_by(2).take_while(|_| !has_overflow);
            let has_gap = self.clocks[color].push(own_clocks.map(|&clock| Some(clock? as i32)));
            is_exact &= !has_gap;
        }
        is_exact
    }

    /// Appends `game` with one cell for each of the writer's [match columns](super::AixWriter::with_match_columns).
    pub(crate) fn push_with_cells(&mut self, game: &Game, cells: impl Iterator<Item = Cell<'static>>) {
        let previous_row_count = self.movedata.len();
        self.push_valid(game);
        for (column_index, cell) in cells.enumerate().take_while(|_| self.movedata.len() > previous_row_count) {
            self.match_columns.resize(self.match_columns.len().max(column_index + 1), Vec::new());
            self.match_columns[column_index].push(cell);
        }
    }

    pub(super) fn count_pushed_games(&self) -> u64 {
        (self.movedata.len() + self.custom_start_game_indices.len()) as u64
    }
}
