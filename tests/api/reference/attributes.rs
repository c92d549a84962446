//! Evaluates predicates on annotations, the phase and the opening name.

use aixq::{explorer::Opening, game::Chessboard};
use aixq_grammar::{AttributePredicate, Phase};
use shakmaty::{Board, Color, Position, Rank, Square};

use super::{Replay, headers::matches_text};

impl Replay {
    pub(super) fn matches_attribute(&self, predicate: &AttributePredicate, ply: usize) -> bool {
        let annotations = &self.game.annotations;
        let is_at_ply = |ply_count: usize| ply_count.max(1) == ply + 1;
        match predicate {
            AttributePredicate::Comment(predicate) => {
                let comments = annotations.main_line.comments.iter().filter(|comment| is_at_ply(comment.ply_count));
                let texts = Vec::from_iter(comments.map(|comment| comment.get_text()).filter(|text| !text.is_empty()));
                !texts.is_empty() && matches_text(&texts.join(" "), predicate)
            }
            AttributePredicate::Nag(codes) => {
                annotations.main_line.nags.iter().any(|nag| is_at_ply(nag.ply_count) && codes.contains(&nag.code))
            }
            AttributePredicate::Variation => {
                annotations.variations.iter().any(|variation| variation.parent.is_none() && variation.branch_ply == ply)
            }
            AttributePredicate::Truncated => self.game.is_truncated(),
            AttributePredicate::Phase(phases) => phases.contains(&self.get_phase(ply)),
            AttributePredicate::OpeningName(predicate) => {
                self.find_opening_name().is_some_and(|name| matches_text(name, predicate))
            }
        }
    }

    fn find_opening_name(&self) -> Option<&'static str> {
        let mut boards = self.positions.iter().rev().map(|position| Chessboard::new(Some(position)));
        *self
            .opening_name
            .get_or_init(|| boards.find_map(|board| Opening::from_board(&board)).map(|opening| opening.name))
    }

    fn get_phase(&self, ply: usize) -> Phase {
        let find_start =
            |is_start: fn(&Board) -> bool| self.positions.iter().position(|position| is_start(position.board()));
        let starts = self
            .phase_starts
            .get_or_init(|| [find_start(starts_middlegame), find_start(|board| count_pieces(board) <= 6)]);
        match starts.map(|start| start.filter(|&start| start <= ply)).into() {
            (None, _) => Phase::Opening,
            (Some(_), None) => Phase::Middlegame,
            (Some(_), Some(_)) => Phase::Endgame,
        }
    }
}

fn count_pieces(board: &Board) -> usize {
    (board.knights() | board.sliders()).count()
}

fn starts_middlegame(board: &Board) -> bool {
    count_pieces(board) <= 10
        || (board.white() & Rank::First).count() < 4
        || (board.black() & Rank::Eighth).count() < 4
        || Square::ALL.into_iter().map(|corner| score_block(board, corner)).sum::<i32>() > 150
}

/// Scores the 2x2 block with the lower left square `corner`.
fn score_block(board: &Board, corner: Square) -> i32 {
    if corner.file() == shakmaty::File::H || corner.rank() == Rank::Eighth {
        return 0;
    }
    let colors = [0, 1, 8, 9].map(|offset| board.color_at(corner.offset(offset).unwrap()));
    let [white, black] = Color::ALL.map(|side| colors.iter().filter(|&&color| color == Some(side)).count());
    let rank = corner.rank() as i32 + 1;
    match (white, black) {
        (1, 0) => 9 - rank,
        (0, 1) => 1 + rank,
        (2, 0) if rank > 2 => rank,
        (0, 2) if rank < 6 => 8 - rank,
        (3 | 4, 0) if rank > 1 => 2 + rank,
        (0, 3 | 4) if rank < 7 => 10 - rank,
        (1, 1) => 5 + (4 - rank).abs(),
        (2, 1) => 3 + rank,
        (1, 2) => 11 - rank,
        (3, 1) => 4 + rank,
        (1, 3) => 12 - rank,
        (2, 2) => 7,
        _ => 0,
    }
}
