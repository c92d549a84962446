//! The abstract domain for the possible contents of each square.

use std::array;

use shakmaty::{Bitboard, Board, Color, Piece, Role};

use super::conflict::ConflictKind;
use crate::{Condition, Material, Pieces, Set};

/// All pieces, in the index order of [`SquareContents::get_squares`].
pub(super) const PIECES: [Piece; 12] = {
    let mut pieces = [Color::Black.pawn(); 12];
    let mut index = 0;
    while index < 12 {
        pieces[index] = Role::ALL[index / 2].of(Color::from_white(index % 2 == 1));
        index += 1;
    }
    pieces
};

/// The squares that each of the twelve pieces may occupy, followed by the squares that may be empty.
#[derive(Clone, Copy)]
pub(super) struct SquareContents([Bitboard; 13]);

impl SquareContents {
    fn new(squares: impl Fn(Option<Piece>) -> Bitboard) -> SquareContents {
        SquareContents(array::from_fn(|index| squares(PIECES.get(index).copied())))
    }

    fn from_predicate(is_allowed: impl Fn(Option<Piece>) -> bool) -> SquareContents {
        SquareContents::new(|content| if is_allowed(content) { Bitboard::FULL } else { Bitboard::EMPTY })
    }

    fn from_pieces(pieces: Pieces) -> SquareContents {
        SquareContents::from_predicate(|content| content.is_some_and(|piece| pieces.contains(piece)))
    }

    pub fn get_squares(&self, content: Option<Piece>) -> Bitboard {
        self.0[content.map_or(12, |piece| 2 * (piece.role as usize - 1) + piece.color as usize)]
    }

    /// Returns the squares that any of `pieces` may occupy.
    pub fn get_squares_of_any(&self, pieces: Pieces) -> Bitboard {
        self.intersect(&SquareContents::from_pieces(pieces)).get_all_squares()
    }

    pub fn get_all_squares(&self) -> Bitboard {
        self.0.iter().fold(Bitboard::EMPTY, |union, &squares| union | squares)
    }

    pub fn get_pieces(&self) -> Pieces {
        PIECES.into_iter().filter(|&piece| self.get_squares(Some(piece)).any()).collect()
    }

    pub fn intersect(&self, rhs: &SquareContents) -> SquareContents {
        SquareContents(array::from_fn(|index| self.0[index] & rhs.0[index]))
    }

    fn union(&self, rhs: &SquareContents) -> SquareContents {
        SquareContents(array::from_fn(|index| self.0[index] | rhs.0[index]))
    }

    fn complement(&self) -> SquareContents {
        SquareContents(self.0.map(|squares| !squares))
    }

    /// Over-approximates the squares of `set` and their contents.
    pub fn from_set(set: &Set) -> SquareContents {
        let unconstrained = SquareContents([Bitboard::FULL; 13]);
        let build_occupied = || SquareContents::from_pieces(Pieces::ALL);
        match set {
            Set::Squares(squares) => SquareContents([*squares; 13]),
            Set::Pieces(pieces) => SquareContents::from_pieces(*pieces),
            Set::Empty => SquareContents::from_predicate(|content| content.is_none()),
            Set::Union(sets) => {
                sets.iter().fold(unconstrained.complement(), |result, set| result.union(&SquareContents::from_set(set)))
            }
            Set::Intersection(sets) => {
                sets.iter().fold(unconstrained, |result, set| result.intersect(&SquareContents::from_set(set)))
            }
            Set::Except(base, excluded) if is_square_local(excluded) => {
                SquareContents::from_set(base).intersect(&SquareContents::from_set(excluded).complement())
            }
            Set::Except(set, _) | Set::AttackedBy(set, _) => SquareContents::from_set(set),
            Set::Attacks(set, _) => SquareContents::from_set(set).intersect(&build_occupied()),
            Set::AttackedThrough(sets) => SquareContents::from_set(&sets[0]),
            Set::AttacksThrough(sets) => SquareContents::from_set(&sets[0]).intersect(&build_occupied()),
            Set::CastlingRights => SquareContents::from_pieces(Pieces::from_role(Role::Rook)),
            Set::Passed | Set::Isolated | Set::Doubled => SquareContents::from_pieces(Pieces::from_role(Role::Pawn)),
            Set::Pinned => SquareContents::from_pieces(!Pieces::from_role(Role::King)),
            Set::Ray(sets) => {
                let sliders =
                    Pieces::from_role(Role::Bishop) | Pieces::from_role(Role::Rook) | Pieces::from_role(Role::Queen);
                sets.first()
                    .map_or(unconstrained, SquareContents::from_set)
                    .intersect(&SquareContents::from_pieces(sliders))
            }
            Set::Origin(_) | Set::FromSquare | Set::WorthMore(_) | Set::WorthLess(_) | Set::Safety(_) => {
                build_occupied()
            }
            Set::Variable(_) | Set::ToSquare | Set::After(_) | Set::Before(_) | Set::Between(_) => unconstrained,
        }
    }

    /// Returns the king if it is the only possible content.
    pub fn get_only_king(&self) -> Option<Piece> {
        let mut kings = Color::ALL.into_iter().map(Color::king);
        kings.find(|&king| self.get_squares(None).is_empty() && self.get_pieces() == Pieces::from_piece(king))
    }

    /// Over-approximates the board when all `conditions` are true.
    pub fn from_conditions(conditions: &[&Condition], material: &Material) -> Result<SquareContents, ConflictKind> {
        let mut board = SquareContents::new(|content| match content {
            Some(Piece { role: Role::King, .. }) | None => Bitboard::FULL,
            Some(piece) if *material.get(piece.color).get(piece.role).end() == 0 => Bitboard::EMPTY,
            Some(Piece { role: Role::Pawn, .. }) => !Bitboard::BACKRANKS,
            Some(_) => Bitboard::FULL,
        });
        for allowed in conditions.iter().filter_map(|condition| SquareContents::from_condition(condition)) {
            board = board.intersect(&allowed);
        }
        let has_kings = Color::ALL.into_iter().all(|side| board.get_squares(Some(side.king())).any());
        let are_sets_nonempty = conditions.iter().all(|condition| match condition {
            Condition::NotEmpty(set) | Condition::Any(set, _) => {
                SquareContents::from_set(set).intersect(&board).get_all_squares().any()
            }
            _ => true,
        });
        if board.get_all_squares() == Bitboard::FULL && has_kings && are_sets_nonempty {
            Ok(board)
        } else {
            Err(ConflictKind::Placement)
        }
    }

    fn from_condition(condition: &Condition) -> Option<SquareContents> {
        let build_from_board = |board: &Board, unconstrained_squares: Bitboard| {
            SquareContents::new(|content| match content {
                Some(piece) if piece.role == Role::King && board.by_piece(piece).any() => board.by_piece(piece),
                Some(piece) => board.by_piece(piece) | unconstrained_squares,
                None => !board.occupied(),
            })
        };
        match condition {
            Condition::Position(position) => Some(build_from_board(&position.board, Bitboard::EMPTY)),
            Condition::Board(board) => Some(build_from_board(board, !board.occupied())),
            Condition::Pawns { white, black } => Some(SquareContents::new(|content| match content {
                Some(Piece { role: Role::Pawn, color }) => color.fold_wb(*white, *black),
                _ => !(*white | *black),
            })),
            Condition::NotEmpty(set) => Some(SquareContents::from_set(set).compute_board_constraint()),
            Condition::Not(inner) => match &**inner {
                Condition::NotEmpty(set) if is_square_local(set) => Some(SquareContents::from_set(set).complement()),
                _ => None,
            },
            _ => None,
        }
    }

    /// Returns the board constraint implied by a non-empty set with these contents. Only a set that is limited to one
    /// square or one king constrains the board.
    fn compute_board_constraint(&self) -> SquareContents {
        let squares = self.get_all_squares();
        let king = self.get_only_king();
        SquareContents::new(|content| match content {
            Some(_) if content == king => squares,
            _ if squares.count() == 1 => self.get_squares(content) | !squares,
            _ => Bitboard::FULL,
        })
    }
}

/// Whether membership in `set` depends only on a square and its content, so that [`SquareContents::from_set`] is exact.
fn is_square_local(set: &Set) -> bool {
    match set {
        Set::Squares(_) | Set::Pieces(_) | Set::Empty => true,
        Set::Union(sets) | Set::Intersection(sets) => sets.iter().all(is_square_local),
        Set::Except(base, excluded) => is_square_local(base) && is_square_local(excluded),
        _ => false,
    }
}
