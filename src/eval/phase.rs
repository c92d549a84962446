//! The end of the opening, by the rule with which Lichess divides a game.

use shakmaty::{Color, Role};

use super::{Batch, Moments};
use crate::game::Chessboard;

/// The opening ends with at most this many knights, bishops, rooks and queens on the board.
const MAX_MIDDLEGAME_PIECE_COUNT: usize = 10;
/// The opening ends when a side has fewer pieces than this on its back rank.
const MIN_BACK_RANK_PIECE_COUNT: usize = 4;
/// The opening ends when [`compute_mixedness`] exceeds this.
const MAX_OPENING_MIXEDNESS: u32 = 150;

/// The score of a 2x2 block by its lower rank, from 0, and by the numbers of White's and of Black's pieces on it.
static BLOCK_SCORES: [[[u8; 5]; 5]; 7] = {
    let mut scores = [[[0; 5]; 5]; 7];
    let mut rank = 0;
    while rank < 7 {
        let mut white_count = 0;
        while white_count < 5 {
            let mut black_count = 0;
            while black_count < 5 {
                scores[rank][white_count][black_count] = if white_count >= black_count {
                    score_block(rank as u8, white_count, black_count)
                } else {
                    score_block(6 - rank as u8, black_count, white_count)
                };
                black_count += 1;
            }
            white_count += 1;
        }
        rank += 1;
    }
    scores
};

/// Scores a block that is `distance` ranks from the back rank of the side that has the majority on it.
const fn score_block(distance: u8, majority_count: usize, minority_count: usize) -> u8 {
    match (majority_count, minority_count) {
        (1, 0) => 8 - distance,
        (2, 0) if distance >= 2 => 1 + distance,
        (3 | 4, 0) if distance >= 1 => 3 + distance,
        (1, 1) => 5 + distance.abs_diff(3),
        (2, 1) => 4 + distance,
        (3, 1) => 5 + distance,
        (2, 2) => 7,
        _ => 0,
    }
}

/// Measures how far the two sides have advanced into each other, as a sum over all 2x2 blocks of squares.
fn compute_mixedness(board: &Chessboard) -> u32 {
    let [white, black] = Color::ALL.map(|side| board.by_color(side).0);
    let score = |rank: usize, file: usize| {
        let count_pieces = |pieces: u64| (pieces >> (8 * rank + file) & 0x303).count_ones() as usize;
        u32::from(BLOCK_SCORES[rank][count_pieces(white)][count_pieces(black)])
    };
    (0..7).map(|rank| (0..7).map(|file| score(rank, file)).sum::<u32>()).sum()
}

fn ends_opening(board: &Chessboard) -> bool {
    let pieces = board.occupied() & !board.by_role(Role::Pawn) & !board.by_role(Role::King);
    pieces.count() <= MAX_MIDDLEGAME_PIECE_COUNT
        || Color::ALL.iter().any(|&side| (board.by_color(side) & side.backrank()).count() < MIN_BACK_RANK_PIECE_COUNT)
        || compute_mixedness(board) > MAX_OPENING_MIXEDNESS
}

impl Batch<'_> {
    /// Returns the moments in the middlegame or the endgame. Bits outside `selection` are unspecified.
    pub(super) fn select_past_opening(&self, selection: &Moments) -> Moments {
        let mut first_moments = self.new_empty_set();
        for (game_index, span) in self.iter_spans() {
            let Some(last_index) = selection.find_last_in(span.clone()) else { continue };
            let mut board = Chessboard::new(self.get_custom_start(game_index));
            let mut index = span.start;
            while !ends_opening(&board) && index < last_index {
                board.apply_ply(self.stream[index]);
                index += 1;
            }
            first_moments.insert_if(index, index < last_index || ends_opening(&board));
        }
        first_moments.fill_forward(&self.non_first_moments)
    }
}
