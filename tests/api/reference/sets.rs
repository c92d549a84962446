//! Evaluates set expressions by iterating over individual squares.

use aixq_grammar::{Safety, Set};
use shakmaty::{Bitboard, Board, Color, Position, Role, Square, attacks};

use super::Replay;

const DIRECTIONS: [(i32, i32); 8] = [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)];

impl Replay {
    pub(super) fn evaluate_set(&self, set: &Set, ply: usize, bindings: &[Square]) -> Bitboard {
        let board = self.positions[ply].board();
        let evaluate = |set: &Set| self.evaluate_set(set, ply, bindings);
        let filter_squares = |squares: Bitboard, predicate: &dyn Fn(Square) -> bool| {
            squares.into_iter().filter(|&square| predicate(square)).collect()
        };
        let get_color = |square: Square| board.color_at(square).unwrap();
        // Yields the other pawns of `color`, each with its file distance from `pawn`.
        let get_other_pawns = |pawn: Square, color: Color| {
            let pawns = board.pawns().without(pawn) & board.by_color(color);
            pawns.into_iter().map(move |other_pawn| (other_pawn, other_pawn.file().distance(pawn.file())))
        };
        match set {
            Set::Squares(bitboard) => *bitboard,
            Set::Pieces(pieces) => {
                filter_squares(board.occupied(), &|square| pieces.contains(board.piece_at(square).unwrap()))
            }
            Set::Empty => !board.occupied(),
            Set::Union(sets) => sets.iter().flat_map(evaluate).collect(),
            Set::Intersection(sets) => sets.iter().fold(Bitboard::FULL, |squares, set| squares & evaluate(set)),
            Set::Except(included, excluded) => evaluate(included) & !evaluate(excluded),
            Set::Attacks(attackers, targets) => {
                let targets = evaluate(targets);
                filter_squares(evaluate(attackers), &|square| (board.attacks_from(square) & targets).any())
            }
            Set::AttackedBy(targets, attackers) => {
                evaluate(targets)
                    & evaluate(attackers)
                        .into_iter()
                        .flat_map(|square| board.attacks_from(square))
                        .collect::<Bitboard>()
            }
            Set::AttacksThrough(sets) => {
                let [attackers, targets, transparent] = sets.each_ref().map(evaluate);
                filter_squares(attackers, &|square| (get_attacks_through(board, square, transparent) & targets).any())
            }
            Set::AttackedThrough(sets) => {
                let [targets, attackers, transparent] = sets.each_ref().map(evaluate);
                targets
                    & Bitboard::from_iter(
                        attackers.into_iter().flat_map(|square| get_attacks_through(board, square, transparent)),
                    )
            }
            Set::CastlingRights => self.positions[ply].castles().castling_rights(),
            Set::Passed => filter_squares(board.pawns(), &|pawn| {
                let get_relative_rank = |square: Square| get_color(pawn).relative_rank(square.rank());
                !get_other_pawns(pawn, !get_color(pawn)).any(|(other_pawn, file_distance)| {
                    file_distance <= 1 && get_relative_rank(other_pawn) > get_relative_rank(pawn)
                })
            }),
            Set::Isolated => filter_squares(board.pawns(), &|pawn| {
                !get_other_pawns(pawn, get_color(pawn)).any(|(_, file_distance)| file_distance == 1)
            }),
            Set::Doubled => filter_squares(board.pawns(), &|pawn| {
                get_other_pawns(pawn, get_color(pawn)).any(|(_, file_distance)| file_distance == 0)
            }),
            Set::Pinned => board.sliders().into_iter().flat_map(|slider| find_pinned_squares(board, slider)).collect(),
            Set::Ray(sets) => {
                let blocker_sets: Vec<_> = sets[1..].iter().map(evaluate).collect();
                let matches_ray = |blockers: &Vec<Square>| {
                    blockers.len() >= blocker_sets.len()
                        && blocker_sets.iter().zip(blockers).all(|(set, &square)| set.contains(square))
                };
                filter_squares(evaluate(&sets[0]), &|square| get_ray_blockers(board, square).iter().any(matches_ray))
            }
            Set::Origin(origin) => self.locate_piece(*origin, ply).into_iter().collect(),
            Set::Variable(index) => bindings[*index].into(),
            Set::FromSquare | Set::ToSquare if ply == self.moves.len() => Bitboard::EMPTY,
            Set::FromSquare => self.get_displacements(self.moves[ply], ply)[0].0.into(),
            Set::ToSquare => self.get_displacements(self.moves[ply], ply)[0].1.into(),
            Set::After(set) if ply < self.moves.len() => self.evaluate_set(set, ply + 1, bindings),
            Set::Before(set) if ply > 0 => self.evaluate_set(set, ply - 1, bindings),
            Set::After(_) | Set::Before(_) => Bitboard::EMPTY,
            Set::Between(ends) => {
                let [firsts, seconds] = ends.each_ref().map(evaluate);
                let get_lines = |first| seconds.into_iter().flat_map(move |second| attacks::between(first, second));
                firsts.into_iter().flat_map(get_lines).collect()
            }
            Set::WorthMore(set) => {
                let lowest = evaluate(set).into_iter().filter_map(|square| get_value(board, square)).min();
                filter_squares(board.occupied(), &|square| lowest.is_some() && get_value(board, square) > lowest)
            }
            Set::WorthLess(set) => {
                let highest = evaluate(set).into_iter().filter_map(|square| get_value(board, square)).max();
                filter_squares(board.occupied(), &|square| get_value(board, square) < highest)
            }
            Set::Safety(safety) => filter_squares(board.occupied(), &|square| has_safety(board, square, *safety)),
        }
    }
}

fn get_value(board: &Board, square: Square) -> Option<u8> {
    board.role_at(square).map(|role| [1, 3, 3, 5, 9, 100][role as usize - 1])
}

fn has_safety(board: &Board, square: Square, safety: Safety) -> bool {
    let piece = board.piece_at(square).unwrap();
    let attackers = board.attacks_to(square, !piece.color, board.occupied());
    let has_defender = |occupied: Bitboard| board.attacks_to(square, piece.color, occupied).any();
    let is_defended = has_defender(board.occupied())
        || (attackers & board.sliders()).into_iter().any(|slider| has_defender(board.occupied().without(slider)));
    let has_cheaper_attacker = attackers.into_iter().any(|from| get_value(board, from) < get_value(board, square));
    match safety {
        Safety::Defended => is_defended,
        _ if piece.role == Role::King => false,
        Safety::Hanging => attackers.any() && !is_defended,
        Safety::EnPrise => attackers.any() && !is_defended || has_cheaper_attacker,
    }
}

fn get_attacks_through(board: &Board, from: Square, transparent: Bitboard) -> Bitboard {
    let blockers = board.occupied() & !transparent;
    board.piece_at(from).map_or(Bitboard::EMPTY, |piece| attacks::attacks(from, piece, blockers))
}

/// Returns the occupied squares on each ray of the sliding piece on `from`, nearest first.
fn get_ray_blockers(board: &Board, from: Square) -> Vec<Vec<Square>> {
    let directions = match board.role_at(from) {
        Some(Role::Rook) => &DIRECTIONS[..4],
        Some(Role::Bishop) => &DIRECTIONS[4..],
        Some(Role::Queen) => &DIRECTIONS,
        _ => &[],
    };
    let scan_ray = |&(file_delta, rank_delta): &(i32, i32)| {
        let get_square = |distance| {
            Some(Square::from_coords(
                from.file().offset(file_delta * distance)?,
                from.rank().offset(rank_delta * distance)?,
            ))
        };
        (1..8).map_while(get_square).filter(|&square| board.occupied().contains(square)).collect()
    };
    directions.iter().map(scan_ray).collect()
}

fn find_pinned_squares(board: &Board, slider: Square) -> Vec<Square> {
    let enemy = !board.color_at(slider).unwrap();
    let is_pin = |blockers: &Vec<Square>| {
        blockers.len() > 1 && board.color_at(blockers[0]) == Some(enemy) && board.king_of(enemy) == Some(blockers[1])
    };
    get_ray_blockers(board, slider).into_iter().filter(is_pin).map(|blockers| blockers[0]).collect()
}
