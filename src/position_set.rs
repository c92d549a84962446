//! The sets that `position in NAME` tests for.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use aixq_grammar::Reflections;
use shakmaty::{Chess, EnPassantMode, Position, Square};
use xxhash_rust::xxh3::xxh3_64;
use zerocopy::IntoBytes;

use crate::{
    Error, Result,
    game::{BranchCursor, Chessboard, Game, Ply, PositionMatcher, PositionTable, build_position},
    position_file::{MAX_POSITION_COUNT, PositionText},
};

/// A set of positions, for [`Query::with_positions`](crate::Query::with_positions). It is cheap to clone.
///
/// A position is placement, turn, castling rights and a legal en passant capture.
///
/// ```
/// use aixq::{Index, PositionSet, Query};
///
/// let gambits = PositionSet::parse("gambits", "1. e4 e5 2. f4 (2. d4 exd4 3. c3) *")?;
/// assert_eq!(gambits.len(), 7);
/// let query = Query::parse("position in gambits and ply >= 3")?.with_positions("gambits", gambits);
/// assert!(Index::open("sample/classics.parquet")?.search(&query).count()? > 0);
/// # Ok::<(), aixq::Error>(())
/// ```
#[derive(Clone)]
pub struct PositionSet(Arc<Matchers>);

struct Matchers {
    original: PositionMatcher,
    /// The sets with flipped colors, with mirrored files, and with both.
    reflected: [OnceLock<PositionSet>; 3],
}

impl PositionSet {
    /// Parses PGN, of which every position counts, variations included; or a FEN or an EPD on each line. `name`
    /// identifies `text` in error messages. [`read_position_file`](crate::read_position_file) reads the text of a file.
    pub fn parse(name: &str, text: &str) -> Result<PositionSet> {
        let text = PositionText::new(name, text)?;
        let mut table = PositionTable::default();
        let mut insert_board = |board: &Chessboard| {
            if table.insert(board) as usize >= MAX_POSITION_COUNT {
                return Err(Error::Request(format!("{name} has more than {MAX_POSITION_COUNT} positions")));
            }
            Ok(())
        };
        if text.is_fen_list() {
            text.iter_fens().try_for_each(|position| insert_board(&Chessboard::new(Some(&position?))))?;
        } else {
            text.for_each_game(|game| visit_boards(game, &mut insert_board))?;
        }
        Ok(PositionSet::from_table(table))
    }

    pub(crate) fn from_table(table: PositionTable) -> PositionSet {
        PositionSet(Arc::new(Matchers { original: PositionMatcher::new(table), reflected: Default::default() }))
    }

    /// The number of distinct positions.
    pub fn len(&self) -> usize {
        self.matcher().table().len()
    }

    /// Whether the set has no position.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the set has `position`.
    pub fn contains(&self, position: &Chess) -> bool {
        self.matcher().table().find(&Chessboard::new(Some(position))).is_some()
    }

    /// Returns a hash of the positions that depends neither on their order nor on the process.
    pub(crate) fn compute_hash(&self) -> u64 {
        let boards = self.matcher().table().boards().iter();
        boards.map(|board| xxh3_64(board.to_position_key().as_bytes())).fold(0, u64::wrapping_add)
    }

    pub(crate) fn matcher(&self) -> &PositionMatcher {
        &self.0.original
    }

    /// Returns the set under `reflections`. Each variant is computed once.
    pub(crate) fn to_reflected(&self, reflections: Reflections) -> PositionSet {
        let Reflections { flips_colors, mirrors_files } = reflections;
        let Some(index) = (usize::from(flips_colors) + 2 * usize::from(mirrors_files)).checked_sub(1) else {
            return self.clone();
        };
        let reflect_board = |board: &Chessboard| {
            let mut setup = board.to_chess()?.to_setup(EnPassantMode::Legal);
            if flips_colors {
                setup.mirror();
            }
            if mirrors_files {
                setup.board.flip_horizontal();
                setup.castling_rights = setup.castling_rights.flip_horizontal();
                setup.ep_square = setup.ep_square.map(Square::flip_horizontal);
            }
            build_position(setup).ok()
        };
        let reflect_set = || self.matcher().table().boards().iter().filter_map(reflect_board).collect();
        self.0.reflected[index].get_or_init(reflect_set).clone()
    }
}

/// Calls `visit` with each position of each line of `game`.
fn visit_boards(game: &Game, visit: &mut impl FnMut(&Chessboard) -> Result<()>) -> Result<()> {
    let mut visit_line = |mut board: Chessboard, plies: &[Ply]| {
        visit(&board)?;
        plies.iter().try_for_each(|&ply| {
            board.apply_ply(ply);
            visit(&board)
        })
    };
    visit_line(Chessboard::new(game.start.as_ref()), &game.plies)?;
    let mut cursor = BranchCursor::new(game);
    for (variation_index, variation) in game.annotations.variations.iter().enumerate() {
        cursor.seek(variation_index).map_or(Ok(()), |board| visit_line(board, &variation.plies))?;
    }
    Ok(())
}

impl FromIterator<Chess> for PositionSet {
    fn from_iter<I: IntoIterator<Item = Chess>>(positions: I) -> PositionSet {
        let mut table = PositionTable::default();
        for position in positions {
            table.insert(&Chessboard::new(Some(&position)));
        }
        PositionSet::from_table(table)
    }
}

/// A set equals only its clones.
impl PartialEq for PositionSet {
    fn eq(&self, other: &PositionSet) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for PositionSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "PositionSet({} positions)", self.len())
    }
}
