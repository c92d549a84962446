//! Each named pattern matches a positive example and rejects a similar negative example.

use aixq::{Index, Query, SegmentOptions};
use aixq_grammar::get_named_patterns;

const LEGAL_SAINT_BRIE: &str = "e4 e5 Nf3 d6 Bc4 Bg4 Nc3 g6 Nxe5 Bxd1 Bxf7+ Ke7 Nd5# 1-0";
/// New York 1956, to move 25.
const BYRNE_FISCHER: &str = "Nf3 Nf6 c4 g6 Nc3 Bg7 d4 O-O Bf4 d5 Qb3 dxc4 Qxc4 c6 e4 Nbd7 Rd1 Nb6 Qc5 Bg4 Bg5 Na4 Qa3 \
    Nxc3 bxc3 Nxe4 Bxe7 Qb6 Bc4 Nxc3 Bc5 Rfe8+ Kf1 Be6 Bxb6 Bxc4+ Kg1 Ne2+ Kf1 Nxd4+ Kg1 Ne2+ Kf1 Nc3+ Kg1 axb6 Qb4 \
    Ra4 Qxb6 Nxd1 0-1";
/// Zurich 1953, to move 31.
const RESHEVSKY_PETROSIAN: &str = "d4 Nf6 c4 e6 Nc3 Bb4 e3 O-O Bd3 d5 Nf3 c5 O-O Nc6 a3 Bxc3 bxc3 b6 cxd5 exd5 Bb2 c4 \
    Bc2 Bg4 Qe1 Ne4 Nd2 Nxd2 Qxd2 Bh5 f3 Bg6 e4 Qd7 Rae1 dxe4 fxe4 Rfe8 Qf4 b5 Bd1 Re7 Bg4 Qe8 e5 a5 Re3 Rd8 Rfe1 Re6 \
    a4 Ne7 Bxe6 fxe6 Qf1 Nd5 Rf3 Bd3 Rxd3 cxd3 Qxd3 b4 1/2-1/2";

/// Pattern name, positive example and negative example. An example is movetext, optionally preceded by a FEN piece
/// placement with White to move.
#[rustfmt::skip]
const EXAMPLES: &[(&str, &str, &str)] = &[
    // The negative examples are the middle of an exchange, and a bare ending.
    ("isolated_queen_pawn", "e4 c6 d4 d5 exd5 cxd5 c4 dxc4 Bxc4 e6 Nf3 Nf6 Nc3",
        "e4 c6 d4 d5 exd5 cxd5 c4 dxc4 Bxc4 Qxd4"),
    ("isolated_queen_pawn", "rn1qk3/pp3ppp/4p3/8/3P4/8/PP3PPP/RN1QK3 Ke2 Ke7 Ke3 Kf8",
        "4k3/pp3ppp/4p3/8/3P4/8/PP3PPP/4K3 Ke2 Ke7 Ke3 Kf8"),
    ("hanging_pawns", "rn1qk3/pp3ppp/4p3/8/2PP4/8/P4PPP/RN1QK3 Ke2 Ke7 Ke3 Kf8",
        "rn1qk3/pp3ppp/4p3/8/2PP4/8/P4PPP/RN1QK3 Ke2 Qxd4 Qxd4 Kf8"),
    ("hanging_pawns", "rn1qk3/pp3ppp/4p3/8/2PP4/8/P4PPP/RN1QK3 Ke2 Ke7 Ke3 Kf8",
        "4k3/pp3ppp/4p3/8/2PP4/8/P4PPP/4K3 Ke2 Ke7 Ke3 Kf8"),
    ("minority_attack", "r3k3/pp3ppp/2p5/3p4/1P1P4/4P3/P4PPP/R3K3 b5", "r3k3/pp3ppp/2p5/3p4/1P1P4/2P1P3/P4PPP/R3K3 b5"),
    ("maroczy_bind", "e4 c5 Nf3 g6 c4 Nc6 d4 cxd4 Nxd4", "e4 c5 Nf3 g6 c4 Nc6 d4 cxd4"),
    ("stonewall", "d4 d5 e3 Nf6 f4 e6 c3", "d4 d6 e3 Nd7 f4 e5 c3"),
    ("rook_on_seventh", "6k1/8/6p1/8/8/8/8/3RK3 Rd7 g5", "8/8/6pk/8/8/8/8/3RK3 Rd7 g5"),
    ("rook_on_seventh", "6k1/8/6p1/8/8/8/8/3RK3 Rd7 g5", "3r2k1/3r4/6p1/8/8/8/8/3RK3 Rxd7 Rxd7"),
    ("fork", "r3k3/8/8/3N4/8/8/8/4K3 Nc7+ Kd7 Nxa8", "r2bk3/8/8/3N4/8/8/8/4K3 Nc7+ Bxc7 Ke2"),
    ("fork", "4k3/8/2n1b3/8/3PP3/8/8/3RK3 d5 Ke7 dxc6", "4k3/8/2p1b3/8/3PP3/8/8/3RK3 d5 Ke7 dxe6"),
    // In the negative example the knight is defended, so the queen attacks only the king.
    ("fork", "6k1/8/8/n7/8/8/8/3Q2K1 Qd5+ Kg7 Qxa5", "6k1/8/1p6/n7/8/8/8/3Q2K1 Qd5+ Kg7 Qxa5 bxa5"),
    ("pin", "4k3/3p4/4q3/8/8/8/5K2/R7 Re1 Kd8 Rxe6", "3k4/3p4/4q3/8/8/8/5K2/R7 Re1 Kc8 Rxe6"),
    // In the negative example the pinned rook is only traded.
    ("pin", "4k3/8/4n3/8/8/8/5K2/R7 Re1 Kd8 Rxe6", "3rr1k1/5ppp/8/8/8/8/5PPP/3R2K1 Rxd8 Rxd8"),
    ("skewer", "8/r4k2/8/8/8/8/8/4K2R Rh7+ Ke6 Rxa7", "8/rp3k2/8/8/8/8/8/4K2R Rh7+ Ke6 Rxb7"),
    ("skewer", "7k/1r6/8/3q4/8/8/6P1/3B2K1 Bf3 Qd6 Bxb7", "r7/r4k2/8/8/8/8/8/4K2R Rh7+ Ke6 Rxa7 Rxa7"),
    // In the negative example the queens are only traded.
    ("skewer", "8/q4k2/8/8/8/8/8/4K2Q Qh7+ Ke6 Qxa7", "r7/q4k2/8/8/8/8/8/4K2Q Qh7+ Ke6 Qxa7 Rxa7"),
    ("discovered_attack", "3q2k1/7p/8/8/8/3B4/8/3R2K1 Bxh7+ Kxh7 Rxd8", "d4 d5 c4 dxc4 e3 e6 Bxc4"),
    ("discovered_attack", "4k3/8/8/8/4N3/8/8/K3R3 Ng5+", "4k3/8/8/8/8/8/8/K2R4 Re1+"),
    ("deflection", "3qk3/5p2/8/8/2B5/8/8/3QK3 Bxf7+ Kxf7 Qxd8", "r2qk3/5p2/8/8/2B5/8/8/3QK3 Bxf7+ Kxf7 Qd7+"),
    // In the negative example a trade is followed by a check that gains nothing.
    ("attraction", "6k1/8/3q4/6N1/8/8/8/6KR Rh8+ Kxh8 Nf7+ Kg7 Nxd6", "5rk1/8/8/8/8/8/8/R4RK1 Rxf8+ Kxf8 Ra8+ Ke7 Kf2"),
    ("trapped_piece", "4k3/8/8/8/8/1P6/b1P5/2K5 Kb2 Ke7 Kxa2", "4k3/8/8/8/8/1P6/b7/2K5 Kb2 Ke7 Ka1"),
    ("trapped_piece", "n3k3/8/1P6/P7/8/8/8/4KB2 Bg2 Kd7 Bxa8", "n3k3/8/8/P7/8/8/8/4KB2 Bg2 Kd7 Bxa8"),
    ("x_ray", "6k1/5ppp/8/3r4/7Q/8/5PPP/3R2K1 Qd8+ Rxd8 Rxd8#", "r5k1/5ppp/8/8/7Q/8/5PPP/3R2K1 Qd8+ Rxd8 Rxd8#"),
    ("interference", "r5k1/4R3/8/1N6/8/n7/8/2B3K1 Na7 Kf8 Bxa3", "r5k1/4R3/8/1N6/8/n7/8/2B3K1 Nc3 Kf8 Bxa3"),
    ("overloaded_piece", "3r2k1/2q2ppp/8/4b2Q/8/8/5PPP/3R2K1 Rxd8+ Qxd8 Qxe5",
        "3r2k1/1q3ppp/1b6/4b2Q/8/8/5PPP/3R2K1 Rxd8+ Bxd8 Qxe5"),
    ("hanging_piece", "e4 e5 Nf3 Qg5 Nxg5", "e4 e5 Nf3 Nc6 Bb5 a6 Bxc6 dxc6"),
    ("battery", "6k1/5ppp/8/8/8/3B4/2Q5/6K1", "6k1/3p4/8/8/8/8/3R4/3QK3"),
    // In the negative examples a pawn guards the target, and the front piece cannot move along the line.
    ("battery", "6k1/5p2/8/8/8/8/5R2/5RK1", "8/6pk/7p/8/8/4B3/3Q4/6K1"),
    ("battery", "6k1/5p2/8/8/2B5/8/4Q3/6K1 Qa2", "6k1/5p2/8/8/8/5B2/5Q2/6K1"),
    ("queen_sacrifice", LEGAL_SAINT_BRIE, "e4 e5 Nf3 d6 Bc4 Bg4 Nc3 g6 Nxe5 dxe5 Qxg4 1-0"),
    ("queen_sacrifice", BYRNE_FISCHER, "d4 e5 dxe5 d6 exd6 Qxd6 Qxd6 Bxd6 1-0"),
    // In the negative example a knight's fork wins the rook by force.
    ("exchange_sacrifice", RESHEVSKY_PETROSIAN,
        "r3k3/p7/8/8/3n4/8/PB6/R3K3 a3 Nc2+ Kd2 Nxa1 Bxa1 Kd7 Kd3 Kc6 Kc4 a6 a4"),
    ("hook_mate", "R7/4kp2/5N2/4P3/8/8/8/K7 Re8#", "R7/4kp2/5N2/4B3/8/8/8/K7 Re8#"),
    ("dovetail_mate", "8/8/4pp2/4kp2/8/2P5/8/K2Q4 Qd4#", "8/8/3ppp2/4kp2/8/8/3Q4/K2R4 Qe3#"),
    ("double_bishop_mate", "7k/7p/8/8/2B5/8/3B4/K7 Bc3#", "2kr4/3n4/8/8/5B2/8/8/4KB2 Ba6#"),
    ("carlsbad", "d4 d5 c4 e6 cxd5 exd5 e3 c6", "d4 d5 c4 c6 cxd5 cxd5 e3 e6"),
    ("maroczy_bind", "e4 c5 Nf3 g6 d4 cxd4 Nxd4 Nc6 c4", "e4 c5 Nf3 g6 d3 Nc6 c4"),
    ("hedgehog", "c4 c5 Nf3 e6 d4 cxd4 Nxd4 a6 e4 b6 Nc3 d6", "c4 c5 Nf3 e6 d4 cxd4 Nxd4 a6 e4 b5 Nc3 d6"),
    ("stonewall", "d4 f5 g3 e6 Bg2 d5 Nf3 c6", "d4 f5 g3 e6 Bg2 d6 Nf3 c6"),
    ("outpost", "4k3/pp3ppp/3p4/3Np3/4P3/8/8/4K3", "4k3/ppp2ppp/3p4/3Np3/4P3/8/8/4K3"),
    ("bishop_pair", "e4 e5 Nf3 Nc6 Bb5 a6 Bxc6 dxc6 O-O", "d4 d5 e3 Bf5 Bd3 Bxd3 Qxd3"),
    ("opposite_bishops", "2b1k3/p7/8/8/8/8/P7/2B1K3 Ke2", "4kb2/p7/8/8/8/8/P7/2B1K3 Ke2"),
    ("fianchetto", "e4 b6 d4 Bb7", "g4 d5 Bg2"),
    ("opposite_castling", "r3k2r/p6p/5p2/3p4/8/8/8/R3K2R O-O O-O-O", "r3k2r/p6p/5p2/3p4/8/8/8/R3K2R O-O O-O"),
    ("greek_gift", "5rk1/5ppp/8/8/8/3B1N2/8/3QK3 Bxh7+ Kxh7 Ng5+", "5rk1/5ppp/8/8/8/3B1N2/8/3QK3 Bxh7+ Kh8 Ng5"),
    ("double_check", "4k3/8/8/8/4N3/8/8/K3R3 Nf6+", "4k3/8/8/8/4N3/8/8/K3R3 Ng5+"),
    ("discovered_check", "4k3/8/8/8/4N3/8/8/K3R3 Ng5+", "4k3/8/8/8/8/8/8/K2R4 Re1+"),
    ("windmill", "r6k/pp2p1R1/5B2/8/8/8/8/4K3 Rxe7+ Kg8 Rg7+ Kh8 Rxb7+",
        "r6k/pp2p1R1/5B2/8/8/8/8/4K3 Rxe7+ Kg8 Rg7+ Kf8 Rxb7"),
    ("queen_sacrifice", "q4r1k/6pp/7N/3Q4/8/8/8/6K1 Qg8+ Rxg8 Nf7# 1-0",
        "3r3k/3q2pp/8/3Q4/8/8/8/6K1 Qxd7 Rxd7 Kf2 1-0"),
    ("exchange_sacrifice", "r3k3/1p6/2n5/8/8/8/P7/2R1KN2 Rxc6 bxc6 Ke2 Ke7 Ke3 Ke6 Ke4",
        "r3k3/1p6/2n5/8/8/8/P7/2R1KB2 Rxc6 bxc6 Bg2 Ke7 Bxc6 Ke6 Bxa8"),
    ("exchange_sacrifice", "r3k3/1p6/2n5/8/8/8/P7/2R1KN2 Rxc6 bxc6 Ke2 Ke7 Ke3 Ke6 Ke4",
        "r3k2r/1p6/2n5/8/8/8/7P/R1R1KN2 Rxc6 Rxa1+ Ke2 Ke7 Ke3 Kf7 Ke4"),
    ("underpromotion", "8/4P1k1/8/8/8/8/8/4K3 e8=N+", "8/4P1k1/8/8/8/8/8/4K3 e8=Q"),
    ("perpetual_check", "6k1/6p1/8/7Q/8/8/8/4K3 Qe8+ Kh7 Qh5+ Kg8 Qe8+ Kh7 1/2-1/2",
        "6k1/6p1/8/7Q/8/8/8/4K3 Qe8+ Kh7 Qe7 Kg8 Qe8+ Kh7 1/2-1/2"),
    ("smothered_mate", "e4 c6 d4 d5 Nc3 dxe4 Nxe4 Nd7 Qe2 Ngf6 Nd6#", "7k/7p/8/6N1/8/8/8/4K1R1 Nf7#"),
    ("back_rank_mate", "6k1/5ppp/8/8/8/8/8/R3K3 Ra8#", "6k1/1R6/8/8/8/8/8/R3K3 Ra8#"),
    ("anastasia_mate", "8/4N1pk/8/8/8/R7/8/4K3 Rh3#", "8/7k/8/8/8/R7/8/4K1R1 Rh3#"),
    ("anastasia_mate", "8/4N1pk/8/8/8/R7/8/4K3 Rh3#", "8/6pk/8/8/5N2/R7/B7/4K3 Rh3#"),
    ("arabian_mate", "7k/R7/5N2/8/8/8/8/4K3 Rh7#", "7k/R7/8/6N1/8/8/B7/4K3 Rh7#"),
    ("boden_mate", "2kr4/3n4/8/8/5B2/8/8/4KB2 Ba6#", "1nkr4/2pp4/8/8/8/8/8/R3KB2 Ba6+"),
    ("epaulette_mate", "3rkr2/8/8/8/8/7Q/8/6K1 Qe6#", "3qkr2/8/8/8/8/7Q/8/6K1 Qe6+"),
    ("lucena", "1K1k4/1P6/8/8/8/8/r7/2R5", "3k4/KP6/8/8/8/8/1r6/2R5"),
    ("philidor", "8/8/8/8/3kp3/R7/7r/4K3", "8/8/8/8/3kp3/R7/7r/1K6"),
    ("rook_ending", "r3k3/p7/8/8/8/8/8/R3K3", "r3k3/n7/8/8/8/8/8/R3K3"),
    ("queen_ending", "q3k3/p7/8/8/8/8/8/Q3K3", "r3k3/p7/8/8/8/8/8/Q3K3"),
    ("pawn_ending", "4k3/p7/8/8/8/8/8/4K3", "4k3/8/8/8/8/8/8/4K3"),
    ("blunder", "e4 {[%eval 0.2]} f5 {[%eval 2.5]}", "e4 {[%eval 5.0]} f5 {[%eval 9.0]}"),
    ("time_trouble", "e4 {[%clk 0:00:29]} e5 {[%clk 0:03:00]}", "e4 {[%clk 0:00:30]} e5 {[%clk 0:03:00]}"),
    ("missed_mate", "f3 e5 g4 Qf6", "f3 e5 g4 Qh4#"),
];

fn format_pgn(game: &str) -> String {
    let (first_token, rest) = game.split_once(' ').unwrap_or((game, ""));
    let (fen_tag, moves) = if first_token.contains('/') {
        (format!("[FEN \"{first_token} w KQkq - 0 1\"]\n"), rest)
    } else {
        (String::new(), game)
    };
    let (moves, result) =
        moves.rsplit_once(' ').filter(|(_, last_token)| last_token.starts_with(['0', '1'])).unwrap_or((moves, "*"));
    format!("[Result \"{result}\"]\n[TimeControl \"180+0\"]\n{fen_tag}\n{moves} {result}\n\n")
}

/// Indexes `games` and returns the IDs of those that match `query`.
fn find_matching_games(query: &str, games: &[&str]) -> Vec<u64> {
    let parsed_games = crate::pgn::parse_pgn(games.iter().copied().map(format_pgn).collect::<String>());
    assert_eq!(parsed_games.len(), games.len());
    let index = Index::from_games(&parsed_games, SegmentOptions::default()).unwrap();
    index.search(&Query::parse(query).unwrap()).hits().unwrap().iter().map(|hit| hit.game).collect()
}

#[test]
fn pattern_matches_positive_and_rejects_negative_example() {
    let failures = EXAMPLES
        .iter()
        .map(|&(name, positive, negative)| (name, find_matching_games(name, &[positive, negative])))
        .filter(|(_, game_ids)| game_ids != &[0]);
    assert_eq!(failures.collect::<Vec<_>>(), []);
    for pattern in get_named_patterns() {
        assert!(EXAMPLES.iter().any(|(name, ..)| *name == pattern.name), "{} has no entry in EXAMPLES", pattern.name);
    }
}

#[test]
fn sacrifice_belongs_to_the_side_that_offers_it() {
    let games = [LEGAL_SAINT_BRIE, BYRNE_FISCHER, RESHEVSKY_PETROSIAN];
    assert_eq!(find_matching_games("white queen_sacrifice and white plays Nxe5", &games), [0]);
    assert_eq!(find_matching_games("black queen_sacrifice and black plays Be6", &games), [1]);
    assert_eq!(find_matching_games("black exchange_sacrifice and move_number = 30", &games), [2]);
    assert_eq!(find_matching_games("white exchange_sacrifice", &games), [0; 0]);
}

#[test]
fn color_prefix_restricts_pattern_to_that_side() {
    let games = ["d4 d5 e3 e6 f4 Nf6 c3", "d4 f5 g3 e6 Bg2 d5 Nf3 c6"];
    assert_eq!(find_matching_games("stonewall", &games), [0, 1]);
    assert_eq!(find_matching_games("white stonewall", &games), [0]);
    assert_eq!(find_matching_games("black stonewall", &games), [1]);
}

#[test]
fn umlaut_matches_its_stripped_and_expanded_spelling() {
    let names = ["Müller, Jörg", "Mueller, Joerg", "Muller, Jorg", "MU\u{308}LLER, JO\u{308}RG"];
    let games = crate::pgn::parse_pgn(names.map(|name| format!("[White \"{name}\"]\n\n1. e4 *\n\n")).concat());
    let index = Index::from_games(&games, SegmentOptions::default()).unwrap();
    for (text, expected) in [
        (r#"white ~ "müller""#, &[0, 1, 2, 3][..]),
        (r#"white ~ "Mueller""#, &[0, 1, 3]),
        (r#"white ~ "Muller""#, &[0, 2, 3]),
        (r#"white ~ "Mue* jorg""#, &[0, 3]),
        (r#"white = "Müller, Jörg""#, &[0, 1, 2, 3]),
        (r#"white != "Mueller, Joerg""#, &[2]),
        (r#"white = "Mueller, Joerg" and white = "Muller, Jorg""#, &[0, 3]),
    ] {
        let hits = index.search(&Query::parse(text).unwrap()).hits().unwrap();
        assert_eq!(Vec::from_iter(hits.iter().map(|hit| hit.game)), expected, "{text}");
    }
}

#[test]
fn condition_applies_where_a_named_pattern_ends() {
    let games =
        ["5rk1/5ppp/8/8/8/3B1N2/8/3QK3 Bxh7+ Kxh7 Ng5+", "r3k3/1p6/2n5/8/8/8/P7/2R1KN2 Rxc6 bxc6 Ke2 Ke7 Ke3 Ke6 Ke4"];
    assert_eq!(find_matching_games("greek_gift and N on f3 and k on h7", &games), [0]);
    assert_eq!(find_matching_games("white greek_gift and B", &games), [0; 0]);
    assert_eq!(find_matching_games("K on e4 and exchange_sacrifice", &games), [1]);
    assert_eq!(find_matching_games("K on e3 and exchange_sacrifice", &games), [0; 0]);
}

#[test]
fn attack_through_the_king_reaches_the_square_behind_it() {
    let games = ["6k1/5ppp/8/8/8/8/8/R3K3 Ra8#"];
    assert_eq!(find_matching_games("h8 attacked_by R through k", &games), [0]);
    assert_eq!(find_matching_games("h8 attacked_by R", &games), [0; 0]);
    assert!(Query::parse("ray(R, k, empty)").unwrap_err().help.unwrap().contains("through"));
}

#[test]
fn exhausted_compile_budget_is_an_error() {
    let index = Index::from_games([], SegmentOptions::default()).unwrap();
    let definitions: String = (0..16).map(|step| format!("let a{} = a{step} then a{step};", step + 1)).collect();
    let query = Query::parse(&format!("let a0 = pawns \"8/8/8/8/3P4/8/8/8\"; {definitions} a16")).unwrap();
    assert!(index.search(&query).count().unwrap_err().to_string().contains("exceeds 256 MiB"));
    let options = aixq::Options { deadline: Some(std::time::Instant::now()), ..aixq::Options::default() };
    assert!(matches!(index.search(&query).options(options).count(), Err(aixq::Error::Deadline)));
}
