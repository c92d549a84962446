//! Comments, NAGs and variations: reading, writing, encoding and expanding game trees.

mod queries;

use aixq::game::random::RandomGames;
use aixq::game::{Annotations, Chessboard, Comment, Game, LineAnnotations, MAX_NESTING, Nag, Ply, Variation};
use aixq::source;
use fastrand::Rng;
use shakmaty::{Chess, Position};

use crate::pgn::{format_moves, parse_pgn, try_parse_pgn};
use crate::sources::{assert_same_games, to_pgn};
use crate::writer::{add_and_commit, write_games};

const COMMENTS: [&str; 8] = [
    "Strong",
    "two\n\nparagraphs (see 12. e4) 1-0",
    "[%csl Ge5,Rd4] Élan; 50% {",
    "to the end } of the line\n",
    "[Event \"x\"]",
    "[%cal Ge2e4]",
    "1. e4 e5 *",
    "$1 ; )",
];

fn generate_line_annotations(rng: &mut Rng, ply_count: usize) -> LineAnnotations {
    let mut line = LineAnnotations::default();
    for ply_count in 0..=ply_count {
        while rng.u8(..6) == 0 {
            line.comments.push(Comment { ply_count, content: COMMENTS[rng.usize(..COMMENTS.len())].to_owned() });
        }
        while rng.u8(..8) == 0 {
            line.nags.push(Nag { ply_count, code: rng.u8(..) });
        }
    }
    if rng.u8(..8) == 0 {
        line.remainder = ["-- Kh1 {a ) b} (Kg1 $2) Ke9", "Z0 ; note\n"][rng.usize(..2)].to_owned();
    }
    line
}

/// The line for which [`generate_variations`] generates alternatives.
struct ParentLine<'a> {
    variation_index: Option<usize>,
    branch_ply: usize,
    start: Chess,
    plies: &'a [Ply],
}

fn generate_variations(rng: &mut Rng, parent: ParentLine<'_>, depth: u8, variations: &mut Vec<Variation>) {
    let mut position = parent.start;
    for (branch_ply, ply) in (parent.branch_ply..).zip(parent.plies) {
        while depth < 4 && rng.u8(..10) == 0 {
            let mut end = position.clone();
            let mut plies = Vec::new();
            for _ in 0..rng.usize(1..6) {
                let Some(chess_move) = rng.choice(end.legal_moves()) else { break };
                let ply = Ply::new(end.turn(), chess_move);
                end.play_unchecked(chess_move);
                plies.push(ply.with_check(end.is_check()));
            }
            let variation_index = Some(variations.len());
            variations.push(Variation {
                parent: parent.variation_index,
                branch_ply,
                plies: plies.clone(),
                ending: Chessboard::new(Some(&end)).compute_ending(),
                clocks: (0..rng.usize(..=plies.len())).map(|_| Some(rng.u32(..9000))).collect(),
                evaluations: Vec::new(),
                annotations: generate_line_annotations(rng, plies.len()),
            });
            let line = ParentLine { variation_index, branch_ply, start: position.clone(), plies: &plies };
            generate_variations(rng, line, depth + 1, variations);
        }
        position.play_unchecked(ply.to_move(position.turn()));
    }
}

pub fn generate_annotated_games(seed: u64, game_count: usize) -> Vec<Game> {
    let mut rng = Rng::with_seed(seed);
    let annotate = |mut game: Game| {
        let mut line = generate_line_annotations(&mut rng, game.plies.len());
        line.depths = game.evaluations.iter().map(|evaluation| evaluation.map(|_| rng.u16(..99))).collect();
        line.clock_fractions = game.clocks.iter().map(|clock| clock.map(|_| rng.u16(1..1000))).collect();
        game.annotations.main_line = line;
        let start = game.start.clone().unwrap_or_default();
        let main_line = ParentLine { variation_index: None, branch_ply: 0, start, plies: &game.plies };
        generate_variations(&mut rng, main_line, 0, &mut game.annotations.variations);
        game
    };
    RandomGames::new(seed).take(game_count).map(annotate).collect()
}

/// Gives most positions of every other game a best move, which is often the move played.
pub fn add_best_moves(seed: u64, games: &mut [Game]) {
    let mut rng = Rng::with_seed(seed);
    for game in games.iter_mut().step_by(2) {
        let mut position = game.start.clone().unwrap_or_default();
        for &ply in &game.plies {
            let other_move = rng.choice(position.legal_moves()).unwrap();
            let gives_check = position.clone().play(other_move).unwrap().is_check();
            let other_ply = Ply::new(position.turn(), other_move).with_check(gives_check);
            game.best_moves.push([None, Some(ply), Some(ply), Some(other_ply)][rng.usize(..4)]);
            position.play_unchecked(ply.to_move(position.turn()));
        }
    }
}

/// Returns the movetext of `game` on one line.
fn format_movetext(game: &Game, comment_at: Option<(usize, &str)>) -> String {
    let mut pgn = Vec::new();
    source::write_pgn(game, comment_at, &mut pgn);
    let pgn = String::from_utf8(pgn).unwrap();
    pgn.split_once("\n\n").unwrap().1.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn generated_trees_round_trip_through_pgn() {
    let games = generate_annotated_games(1, 150);
    assert_same_games(&parse_pgn(to_pgn(&games)), &games);
}

#[test]
fn generated_trees_round_trip_through_an_index() {
    let games = generate_annotated_games(2, 60);
    let directory = tempfile::tempdir().unwrap();
    let index_path = directory.path().join("games.aixq");
    add_and_commit(&index_path, &write_games(&directory.path().join("games.pgn"), &games), &Default::default());
    let index = aixq::Index::open(&index_path).unwrap();
    let read_game = |game_id| Game { offset: None, ..index.read_game(game_id).unwrap().unwrap() };
    assert_same_games(&(0..60).map(read_game).collect::<Vec<_>>(), &games);
}

#[test]
fn corrupt_encoding_is_rejected_or_usable() {
    let mut rng = Rng::with_seed(3);
    for game in generate_annotated_games(3, 15) {
        let mut bytes = Vec::new();
        game.annotations.encode_into(&mut bytes);
        let mut decoded = game.clone();
        decoded.decode_annotations(&bytes).unwrap();
        assert_eq!(decoded, game);
        for _ in 0..bytes.len().min(40) {
            assert!(Annotations::decode(&bytes[..rng.usize(1..bytes.len())]).is_err());
            let mut corrupt_bytes = bytes.clone();
            corrupt_bytes[rng.usize(..bytes.len())] = rng.u8(..);
            if decoded.decode_annotations(&corrupt_bytes).is_ok() {
                assert!(decoded.iter_lines().count() > 0 && !format_movetext(&decoded, None).is_empty());
            }
        }
    }
}

#[test]
fn deepest_tree_needs_no_recursion() {
    let pgn = format!("1. e4 {}{} *", "(1. d4 ".repeat(MAX_NESTING), ")".repeat(MAX_NESTING));
    let games = parse_pgn(pgn);
    let mut bytes = Vec::new();
    games[0].annotations.encode_into(&mut bytes);
    assert_eq!(Annotations::decode(&bytes).unwrap().variations.len(), MAX_NESTING);
    assert_eq!(parse_pgn(to_pgn(&games)), games);
}

#[test]
fn annotations_are_exported_in_standard_form() {
    for (movetext, expected) in [
        ("{Intro} 1. e4!? e5?? +- 2. Nf3 N ± *", "{Intro} 1. e4 $5 e5 $4 $18 2. Nf3 $146 $16 *"),
        ("1. e4 ({or} 1. d4 (1. c4)) (1. b3) e5 *", "1. e4 ({or} 1. d4 (1. c4)) (1. b3) 1... e5 *"),
        ("1. e4 (1. d4 1-0) () e5 0-1 {White resigns}", "1. e4 (1. d4) 1... e5 {White resigns} 0-1"),
        ("1. e4 e5 (1... Ke7 2. d4) 2. d4 *", "1. e4 e5 (1... Ke7 2. d4) 2. d4 *"),
        ("1. e4 -- (1... e5) 2. d4 {open", "1. e4 -- (1... e5) 2. d4 {open} *"),
        ("1. e4 d)5 *", "1. e4 d)5 *"),
        ("1. e4 -- [sic", "1. e4 -- [sic] *"),
        ("1. e4 (1. d4 d5 1-0", "1. e4 (1. d4 d5) 1-0"),
        ("1. e4 Black resigns 1-0", "1. e4 {Black resigns} 1-0"),
        ("1. e4 this may be wrong ; note", "1. e4 this may be wrong ; note *"),
        ("1. e4 { [%eval 0.3] [%clk 0:01:02.50] } *", "1. e4 {[%eval 0.30] [%clk 0:01:02.5]} *"),
        ("1. e4 {Good [%clk 1:00]} e5 {+0.20/9 1s} *", "1. e4 {Good [%clk 1:00]} 1... e5 {+0.20/9 1s} *"),
        ("{[%evp 0,1,5,7]} 1. e4 *", "{[%evp 0,1,5,7]} 1. e4 *"),
    ] {
        let games = parse_pgn(movetext);
        assert_eq!(format_movetext(&games[0], None), expected);
        assert_eq!(parse_pgn(to_pgn(&games)), games, "{movetext}");
    }
}

#[test]
fn plain_game_has_no_annotations() {
    let pgn = "[WhiteElo \"?\"]\n[Date \"????.??.??\"]\n\n1. e4 { [%eval 0.3] [%clk 0:03:00] } e5 { [%eval #-2] } *";
    assert!(parse_pgn(pgn)[0].annotations.is_empty());
}

#[test]
fn match_comment_replaces_that_of_an_earlier_export() {
    let game = parse_pgn("1. e4 {[%clk 0:01:00] match, eval: 1} e5 {match} {match, round two: a draw} *").remove(0);
    assert_eq!(
        format_movetext(&game, Some((1, "match"))),
        "1. e4 {[%clk 0:01:00] match} 1... e5 {match, round two: a draw} *"
    );
    assert_eq!(format_movetext(&game, None).matches("match").count(), 3);
}

#[test]
fn comment_text_excludes_commands_and_engine_scores() {
    for (content, expected) in [
        ("[%csl Ge5] Attacks [%clk 0:01:00] the pawn", Some("Attacks the pawn")),
        ("+0.31/18 1.2s", None),
        ("0.00/1 0s, Draw by repetition", Some("Draw by repetition")),
        ("d=27, mt=61000, tl=5340000, pv=e4 e5, wv=0.35,", None),
        ("7/9 points", Some("7/9 points")),
        ("1990s", Some("1990s")),
    ] {
        let game = parse_pgn(format!("1. e4 e5 {{{content}}} *")).remove(0);
        assert_eq!(game.annotations.main_line.get_comment_text(1).as_deref(), expected, "{content}");
    }
}

#[test]
fn each_line_expands_to_a_game() {
    let (games, report, _) = try_parse_pgn(&b"1. e4 {a} e5 {b} ({c} 1... c5 2. Nf3 (2. c3 d5) (2. Ke3)) 2. Nf3 *"[..]);
    assert!(report.warnings.is_empty());
    let lines: Vec<_> = games[0].iter_lines().collect();
    let summaries =
        lines.iter().map(|line| format!("{}: {} @{}", line.name, format_moves(&line.game), line.branch_ply));
    assert!(summaries.eq(["main: e4 e5 Nf3 @0", "1... c5: e4 c5 Nf3 @1", "1... c5 / 2. c3: e4 c5 c3 d5 @2"]));
    let annotations = &lines[2].game.annotations;
    let texts = [0, 1].map(|moment| annotations.main_line.get_comment_text(moment).unwrap());
    assert_eq!(texts, ["a", "c"]);
    assert!(annotations.iter_variation_moments().eq([1, 2]));
}
