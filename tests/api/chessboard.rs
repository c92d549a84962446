//! Differential tests of `Chessboard` against shakmaty.

use aixq::game::{Chessboard, Ending, Ply, random::RandomGames};
use shakmaty::{CastlingMode, Chess, EnPassantMode, Move, Position, Role, Square, fen::Fen, san::San};

fn assert_same_position(board: &Chessboard, position: &Chess) {
    let mut fen = Vec::new();
    board.write_fen(&mut fen);
    assert_eq!(String::from_utf8(fen).unwrap(), Fen::from_position(position, EnPassantMode::Legal).to_string());
    assert_eq!(board.to_chess().as_ref(), Some(position));
    let expected_ending = match (position.is_checkmate(), position.is_stalemate()) {
        (true, _) => Ending::Mate,
        (_, true) => Ending::Stalemate,
        _ => Ending::Open,
    };
    assert_eq!(board.compute_ending(), expected_ending);
}

/// Asserts that `board` accepts exactly the legal `(from, to, promotion)` triples, and that each legal move gives the
/// same ply, SAN and position as in shakmaty.
fn assert_same_moves(board: &Chessboard, position: &Chess) {
    let legal_moves = position.legal_moves();
    let turn = position.turn();
    for from in position.board().occupied() {
        for to in Square::ALL {
            for promotion in [None, Some(Role::Knight), Some(Role::King)] {
                let is_two_square_castling = |chess_move: &Move| {
                    chess_move.castling_side().is_some_and(|side| side.king_to(turn) == to && from.distance(to) == 2)
                };
                let expected = legal_moves.iter().find(|chess_move| {
                    (chess_move.from(), chess_move.promotion()) == (Some(from), promotion)
                        && (chess_move.to() == to || is_two_square_castling(chess_move))
                });
                let actual = board.clone().play_move(from, to, promotion).map(|ply| ply.to_move(turn));
                assert_eq!(actual, expected.copied(), "{from}{to} in {position:?}");
            }
        }
    }
    for chess_move in legal_moves {
        let mut next_board = board.clone();
        let next_position = position.clone().play(chess_move).unwrap();
        let ply = next_board.play_move(chess_move.from().unwrap(), chess_move.to(), chess_move.promotion()).unwrap();
        assert_eq!(ply, Ply::new(turn, chess_move).with_check(next_position.is_check()));
        assert_eq!(board.to_san(ply), San::from_move(position, chess_move));
        assert_same_position(&next_board, &next_position);
    }
}

#[test]
fn random_game_replay_matches_shakmaty() {
    for game in RandomGames::new(1).take(100) {
        let mut board = Chessboard::new(game.start.as_ref());
        let mut position = game.start.unwrap_or_default();
        for ply in game.plies {
            assert_same_moves(&board, &position);
            board.apply_ply(ply);
            position.play_unchecked(ply.to_move(position.turn()));
            assert_same_position(&board, &position);
        }
        assert_eq!(board.compute_ending(), game.ending);
    }
}

#[test]
fn edge_case_positions_match_shakmaty() {
    for fen in [
        "8/8/8/K2pP2r/8/8/8/7k w - d6 0 2",
        "8/8/8/3pP3/4K3/8/8/7k w - d6 0 2",
        "4k3/8/8/8/8/8/8/rR2K3 w B - 0 1",
        "4k3/8/8/8/8/8/8/R2RKR1R w FD - 0 1",
        "4k3/8/8/8/8/8/8/RK4R1 w GA - 0 1",
        "r3k2r/1P4P1/8/8/8/8/1p4p1/R3K2R b KQkq - 0 1",
        "7k/8/8/8/Q1Q5/8/Q7/4K3 w - - 0 1",
        "8/6P1/8/8/8/1q6/8/K6k w - - 0 1",
    ] {
        let position: Chess = fen.parse::<Fen>().unwrap().into_position(CastlingMode::Chess960).unwrap();
        assert_same_position(&Chessboard::new(Some(&position)), &position);
        assert_same_moves(&Chessboard::new(Some(&position)), &position);
    }
}

#[test]
fn arbitrary_ply_bits_do_not_panic() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut board = Chessboard::new(None);
    for _ in 0..20_000 {
        let ply: Ply = zerocopy::transmute!(rng.u16(..));
        let turn = board.turn();
        let mut fen = Vec::new();
        board.write_fen(&mut fen);
        let _ = (board.to_san(ply), board.compute_ending(), board.to_chess());
        board.apply_ply(ply);
        assert_eq!(board.turn(), !turn);
    }
}

#[test]
fn random_games_cover_special_moves_and_edge_cases() {
    let games: Vec<_> = RandomGames::new(3).take(400).collect();
    assert!(games.iter().any(|game| game.plies.len() > 256));
    assert!(games.iter().any(|game| game.turn_at(0).is_black()));
    assert!(games.iter().any(|game| game.ending == Ending::Mate));
    assert!(games.iter().any(|game| game.clocks.contains(&None)));
    let iter_moves = || games.iter().flat_map(|game| game.plies.iter().map(|ply| ply.to_move(shakmaty::Color::White)));
    assert!(
        iter_moves().any(Move::is_en_passant)
            && iter_moves().any(Move::is_promotion)
            && iter_moves().any(Move::is_castle)
    );
}
