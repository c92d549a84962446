//! The commands that run an engine. All but the ignored tests use `tests/fixtures/mock-engine`.

mod analyze;
mod faults;
mod puzzles;
mod retention;

use std::{collections::BTreeSet, fs};

use aixq::{Index, Options, game::Game};
use shakmaty::{Chess, EnPassantMode, Position, fen::Epd};

use crate::support::{CommandOutput, Sandbox};

const MOCK_ENGINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/mock-engine");

/// Eight distinct positions with a legal move. The second game ends in mate.
const GAMES: &str =
    "[White \"A\"]\n\n1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 d5 *\n\n[White \"B\"]\n\n1. f3 e5 2. g4 Qh4# 0-1\n\n";

fn list_positions(game: &Game) -> Vec<Chess> {
    let mut positions = vec![game.start.clone().unwrap_or_default()];
    for ply in &game.plies {
        let position = positions.last().unwrap().clone();
        let chess_move = ply.to_move(position.turn());
        positions.push(position.play(chess_move).unwrap());
    }
    positions
}

fn format_epd(position: &Chess) -> String {
    Epd::from_position(position, EnPassantMode::Legal).to_string()
}

impl Sandbox {
    /// Indexes `pgn`. The mock engine scores each position with its number of legal moves, and plays the first of them.
    fn with_mock_engine(pgn: &str) -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.write_file("games.pgn", pgn);
        sandbox.run(&["index", "games.pgn"]).assert_success();
        let format_reply = |position: Chess| {
            let moves = position.legal_moves();
            let uci = moves.first()?.to_uci(position.castles().mode());
            let epd = format_epd(&position);
            Some(format!(
                "{epd}|info depth 7 score cp {} pv {uci}\n{epd}|info depth 8 score cp 999 lowerbound pv {uci}\n\
                 {epd}|info string score cp 888\n{epd}|bestmove {uci}\n",
                moves.len()
            ))
        };
        let games = sandbox.read_games();
        let replies = BTreeSet::from_iter(games.iter().flat_map(list_positions).filter_map(format_reply));
        sandbox.write_file("replies", String::from_iter(replies));
        sandbox
    }

    fn run_analyze(&self, args: &[&str]) -> CommandOutput {
        self.run(&[&["analyze", "games.aixq", "--engine", MOCK_ENGINE], args].concat())
    }

    fn read_games(&self) -> Vec<Game> {
        let index = Index::open(self.resolve_path("games.aixq")).unwrap();
        index.verify_checksums(&Options::default()).unwrap();
        (0..).map_while(|game_id| index.read_game(game_id).unwrap()).collect()
    }

    /// Returns the commands that the mock engines have received and that start with `prefix`.
    fn list_commands(&self, prefix: &str) -> Vec<String> {
        let commands = fs::read_to_string(self.resolve_path("commands")).unwrap_or_default();
        commands.lines().filter(|command| command.starts_with(prefix)).map(String::from).collect()
    }

    /// Returns `game:ply` for each moment that matches `query`.
    fn list_moments(&self, query: &str) -> String {
        let ids = self.run_stdout(&["search", "games.aixq", query, "--each", "--format", "ids"]);
        ids.trim_end().replace('\t', ":").replace('\n', " ")
    }

    /// Asserts that `game_count` games have the mock engine's analysis of every position.
    #[track_caller]
    fn assert_analysed(&self, game_count: usize) {
        let mut games = self.read_games();
        games.retain(|game| !game.best_moves.is_empty());
        assert_eq!(games.len(), game_count);
        for game in games {
            for (moment, position) in list_positions(&game).iter().enumerate() {
                let moves = position.legal_moves();
                let best_move = game.get_best_move(moment).map(|ply| ply.to_move(position.turn()));
                assert_eq!(best_move, moves.first().copied());
                if let Some(ply_index) = moment.checked_sub(1) {
                    let centipawns = moves.len() as i16 * position.turn().fold_wb(1, -1);
                    let actual = game.get_evaluation(ply_index).map(|evaluation| evaluation.0);
                    assert_eq!(actual.zip(game.get_depth(ply_index)), best_move.map(|_| (centipawns, 7)));
                }
            }
        }
    }
}
