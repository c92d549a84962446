//! Games that are cut at a match, and EPD.

use aixq::{
    Index, SegmentOptions,
    game::Game,
    output::{Format, Style, write_rows},
};

use crate::{annotations::generate_annotated_games, pgn::parse_pgn, sources::to_pgn};

#[test]
fn excerpts_are_valid_and_round_trip_through_pgn() {
    let mut rng = fastrand::Rng::with_seed(1);
    for game in generate_annotated_games(2, 40) {
        assert_eq!(game.to_excerpt(0..usize::MAX), game);
        let start = rng.usize(..=game.plies.len());
        let excerpt = game.to_excerpt(start..rng.usize(start..=game.plies.len()));
        excerpt.validate().unwrap();
        let parsed = parse_pgn(to_pgn(std::slice::from_ref(&excerpt))).remove(0);
        assert_eq!((parsed.plies, parsed.evaluations), (excerpt.plies, excerpt.evaluations));
        assert_eq!(parsed.annotations.variations.len(), excerpt.annotations.variations.len());
    }
}

#[test]
fn rows_are_written_from_or_up_to_the_match() {
    let games: Vec<Game> = parse_pgn("[White \"A\"]\n\n1. e4 {First} (1. d4) e5 2. Nf3 {Third} (2. f4) Nc6 3. Bb5 1-0");
    let index = Index::from_games(&games, SegmentOptions::default()).unwrap();
    let query = "(ply >= 2) for 2".parse().unwrap();
    for (format, expected) in [
        (
            Format::PgnFromMatch,
            "/RNBQKBNR w KQkq - 0 2\"]\n\n2. Nf3 {Third} {match, start_ply: 2} (2. f4) 2... Nc6 3. Bb5 1-0\n\n",
        ),
        (Format::PgnToMatch, "\n\n1. e4 {First} (1. d4) 1... e5 2. Nf3 {Third} {match} (2. f4) 1-0\n\n"),
        (Format::Epd, "/RNBQKB1R b KQkq - c0 \"A - ?, 1-0\"; fmvn 2; hmvc 1; id \"0-3\"; sm Nc6;\n"),
    ] {
        let mut text = Vec::new();
        write_rows(&index.search(&query), format, Style::default(), &mut text).unwrap();
        let text = String::from_utf8(text).unwrap();
        assert!(text.ends_with(expected), "{text}");
    }
}
