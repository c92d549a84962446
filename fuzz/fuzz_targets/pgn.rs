//! Any bytes are read as PGN without a panic, and the PGN that aixq writes reads back as the same games.

#![no_main]

use std::ops::ControlFlow;

use aixq::game::Game;
use aixq::source::{self, ReadOptions, VecCollector};

/// Returns the readable games of `pgn`. A read error ends the list.
fn read_games(pgn: &[u8]) -> Vec<Game> {
    let mut games = Vec::new();
    _ = source::read_pgn("input", pgn, &ReadOptions::default(), &VecCollector, |run, _| {
        games.extend(run);
        source::Result::<_>::Ok(ControlFlow::Continue(()))
    });
    games
}

fn write_games(games: &[Game]) -> String {
    let mut pgn = Vec::new();
    games.iter().for_each(|game| source::write_pgn(game, None, &mut pgn));
    String::from_utf8(pgn).expect("the output is UTF-8")
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let games = read_games(input);
    let pgn = write_games(&games);
    let reread_games = read_games(pgn.as_bytes());
    assert_eq!(write_games(&reread_games), pgn);
    for (actual, expected) in reread_games.iter().zip(&games) {
        assert_eq!(actual.plies, expected.plies, "{pgn}");
    }
});
