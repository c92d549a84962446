//! The parts of a position that are not on the board: castling rights and the en passant square.

use aixq_grammar::Pieces;
use shakmaty::{Bitboard, Chess, Position, Rank, Role, Setup, Square};

use super::{Batch, boards::decode_board};
use crate::{game::build_position, plan::MovePredicate, segment::moves::get_turn, simd::Buffer};

const KING_BIT: u8 = 1 << (Role::King as u8 - 1);

impl Batch<'_> {
    /// Returns, at each moment, the rooks that have castling rights and the destination of a legal en passant capture.
    pub(super) fn get_rights(&self) -> &[u64] {
        self.rights.get_or_init(|| {
            let mut rights = self.compute_castling_rights();
            self.add_en_passant_squares(&mut rights);
            rights
        })
    }

    fn compute_castling_rights(&self) -> Buffer<u64> {
        let ([from, to], movers) = self.get_move_squares();
        let mut rights = Buffer::filled(self.len(), 0);
        let lanes = &mut rights[..];
        for (game_index, span) in self.iter_spans() {
            let start = self.get_custom_start(game_index);
            let mut rooks = start.map_or(Bitboard::CORNERS, |start| start.castles().castling_rights()).0;
            for index in span {
                lanes[index] = rooks;
                let backrank = if movers[index] == KING_BIT { 0xff << (56 * (index % 2)) } else { 0 };
                rooks &= !(1 << (from[index] & 63) | 1 << (to[index] & 63) | backrank);
                if rooks == 0 {
                    break;
                }
            }
        }
        rights
    }

    fn add_en_passant_squares(&self, rights: &mut [u64]) {
        for (game_index, start) in &self.custom_starts {
            rights[self.get_span(*game_index).start] |= start.legal_ep_square().into_iter().collect::<Bitboard>().0;
        }
        let ([_, to], _) = self.get_move_squares();
        let boards = self.get_boards();
        let double_push = MovePredicate::from_squares(
            Pieces::from_role(Role::Pawn),
            Bitboard::from(Rank::Second) | Rank::Seventh,
            Bitboard::from(Rank::Fourth) | Rank::Fifth,
        );
        for index in self.select_next(&self.select_moves(&double_push)).iter() {
            let [white, plane_1, plane_2, plane_3] = boards[index];
            let capturers = plane_1 & !plane_2 & !plane_3 & get_turn(index).fold_wb(white, !white);
            let pawn_square = to[index - 1] & 63;
            let adjacent_squares = 0b101 << pawn_square >> 1 & 0xff << (pawn_square & 56);
            if capturers & adjacent_squares != 0 {
                let target = 1 << (pawn_square ^ 8);
                let is_legal =
                    self.build_position(index, target).is_some_and(|position| position.legal_ep_square().is_some());
                rights[index] |= if is_legal { target } else { 0 };
            }
        }
    }

    /// Builds the position at the moment `index`, without its move counters. `rights` is as in [`Batch::get_rights`].
    /// Returns `None` if the plies are invalid.
    pub(super) fn build_position(&self, index: usize, rights: u64) -> Option<Chess> {
        let ep_square: Option<Square> = (Bitboard(rights) & !Bitboard::BACKRANKS).first();
        let setup = Setup {
            board: decode_board(self.get_boards()[index])?,
            turn: get_turn(index),
            castling_rights: Bitboard(rights) & Bitboard::BACKRANKS,
            ep_square,
            ..Setup::empty()
        };
        build_position(setup).ok()
    }
}
