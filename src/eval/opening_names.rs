//! Opening name lookup, using Lichess's data set.

use std::{cmp::Ordering, sync::LazyLock};

use foldhash::HashSet;
use serde::Serialize;
use shakmaty::{Bitboard, Board};

use crate::game::{Chessboard, Ply};

/// One TSV line per named position: EPD, ECO code, name and moves. The lines are sorted and binary-searched without
/// parsing.
static NAMES_TSV: &str = include_str!("../../openings/names.tsv");

/// The minimum piece count of a named position. Positions with fewer pieces skip the binary search.
const MIN_PIECE_COUNT: usize = 20;

/// The occupied squares of the named positions: a cheap filter for a search of whole games.
static NAMED_OCCUPANCIES: LazyLock<HashSet<Bitboard>> = LazyLock::new(|| {
    let placements = NAMES_TSV.lines().filter_map(|line| line.split(' ').next());
    placements.filter_map(|placement| placement.parse::<Board>().ok()).map(|board| board.occupied()).collect()
});

/// A named opening position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Opening {
    /// The Encyclopaedia of Chess Openings code, such as `B90`.
    pub eco: &'static str,
    /// The full name, such as `Sicilian Defense: Najdorf Variation`.
    pub name: &'static str,
}

impl Opening {
    /// Iterates over the name of each named position. A name may occur several times.
    #[cfg(feature = "server")]
    pub(crate) fn iter_names() -> impl Iterator<Item = &'static str> {
        NAMES_TSV.lines().filter_map(|line| line.split('\t').nth(2))
    }

    /// Returns the last named position of the game that plays `plies` from `board`.
    pub(crate) fn find_last(mut board: Chessboard, plies: &[Ply]) -> Option<Opening> {
        let occupancies = &*NAMED_OCCUPANCIES;
        let mut candidates = Vec::new();
        let mut plies = plies.iter();
        while board.occupied().count() >= MIN_PIECE_COUNT {
            if occupancies.contains(&board.occupied()) {
                candidates.push(board.clone());
            }
            let Some(&ply) = plies.next().filter(|ply| ply.is_move()) else { break };
            board.apply_ply(ply);
        }
        candidates.iter().rev().find_map(Opening::from_board)
    }

    /// Looks up exactly this position. Returns `None` if it has no name.
    pub fn from_board(board: &Chessboard) -> Option<Opening> {
        if board.occupied().count() < MIN_PIECE_COUNT {
            return None;
        }
        let mut key_prefix = Vec::with_capacity(96);
        let mut lines = NAMES_TSV.as_bytes();
        board.write_epd(&mut key_prefix);
        key_prefix.push(b'\t');
        while !lines.is_empty() {
            let start = memchr::memrchr(b'\n', &lines[..lines.len() / 2]).map_or(0, |end| end + 1);
            let (before, rest) = lines.split_at(start);
            let (line, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
            lines = match line[..line.len().min(key_prefix.len())].cmp(&key_prefix) {
                Ordering::Less => after,
                Ordering::Greater => before,
                Ordering::Equal => {
                    let mut fields = str::from_utf8(&line[key_prefix.len()..]).ok()?.split('\t');
                    return Some(Opening { eco: fields.next()?, name: fields.next()? });
                }
            };
        }
        None
    }
}
