//! One puzzle, and its representations.

use serde::{Serialize, Serializer};
use serde_json::json;
use shakmaty::{Chess, EnPassantMode, Position, fen::Fen};

use crate::{
    game::{Chessboard, Evaluation, Game, LICHESS_URL_PREFIX, Ply, TextHeader},
    rows::EpdRecord,
    source::write_pgn,
};

/// The columns of Lichess's puzzle database.
pub(super) const CSV_COLUMNS: [&str; 10] = [
    "PuzzleId",
    "FEN",
    "Moves",
    "Rating",
    "RatingDeviation",
    "Popularity",
    "NbPlays",
    "Themes",
    "GameUrl",
    "OpeningTags",
];

/// A position of a game, with a solution that is winning and unique. It serializes as a line of the JSON output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Puzzle {
    /// The ID of the source game.
    pub game_id: u64,
    /// The number of plies of the source game before the puzzle.
    pub ply: u32,
    /// The headers of the source game, the opponent's last move unless `ply` is 0, and then the solution.
    pub line: Game,
    /// The move that the solver's side played in the source game.
    pub played_move: Option<Ply>,
    /// A mate, counted from the puzzle's position, or else the evaluation at the end of the solution.
    pub evaluation: Evaluation,
    /// The names of Lichess's themes, in alphabetical order.
    pub themes: Vec<String>,
}

fn format_fen(position: &Option<Chess>) -> String {
    Fen::from_position(&position.clone().unwrap_or_default(), EnPassantMode::Legal).to_string()
}

fn list_uci_moves(game: &Game) -> Vec<String> {
    let mode = game.start.clone().unwrap_or_default().castles().mode();
    game.plies
        .iter()
        .enumerate()
        .map(|(index, ply)| ply.to_move(game.turn_at(index)).to_uci(mode).to_string())
        .collect()
}

fn list_san_moves(game: &Game) -> Vec<String> {
    let mut board = Chessboard::new(game.start.as_ref());
    let play_ply = |&ply: &Ply| {
        let san = board.to_san_plus(ply).to_string();
        board.apply_ply(ply);
        san
    };
    game.plies.iter().map(play_ply).collect()
}

impl Puzzle {
    /// Returns the solution as a game from the puzzle's position, with the headers of the source game.
    pub fn to_solution(&self) -> Game {
        self.line.to_excerpt(usize::from(self.ply > 0)..usize::MAX)
    }

    fn format_id(&self) -> String {
        format!("{}-{}", self.game_id, self.ply)
    }

    fn format_url(&self) -> Option<String> {
        let headers = &self.line.headers;
        let lichess_url = headers.get(TextHeader::LichessId).map(|id| format!("{LICHESS_URL_PREFIX}{id}#{}", self.ply));
        let mut links = [headers.get_raw_tag("Link"), headers.get(TextHeader::Site)].into_iter().flatten();
        lichess_url.or_else(|| links.find(|link| link.starts_with("https://")).map(String::from))
    }

    fn format_played_move(&self, solution: &Game) -> Option<String> {
        Some(Chessboard::new(solution.start.as_ref()).to_san_plus(self.played_move?).to_string())
    }

    pub(super) fn encode_pgn(&self) -> Vec<u8> {
        let mut solution = self.to_solution();
        let result = std::mem::take(&mut solution.headers.result);
        let tags = [
            ("PuzzleId", Some(self.format_id())),
            ("Themes", Some(self.themes.join(" "))),
            ("GameUrl", self.format_url()),
            ("GameMove", self.format_played_move(&solution)),
            ("GameResult", Some(result.name().into())),
        ];
        solution.headers.tags.retain(|(name, _)| tags.iter().all(|(new_name, _)| name != new_name));
        solution.headers.tags.extend(tags.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
        let mut pgn = Vec::new();
        write_pgn(&solution, None, &mut pgn);
        pgn
    }

    pub(super) fn format_epd(&self) -> String {
        let solution = self.to_solution();
        let board = Chessboard::new(solution.start.as_ref());
        let moves = list_san_moves(&solution);
        let mut record = EpdRecord::new(&board, self.game_id, self.ply, &solution.headers);
        record.add_operation("bm", &moves[0]);
        record.add_operation("pv", moves.join(" "));
        record.add_string("c1", &self.themes.join(" "));
        self.format_played_move(&solution).into_iter().for_each(|san| record.add_operation("sm", san));
        match self.evaluation.to_mate_distance() {
            Some(move_count) => record.add_operation("dm", move_count.abs()),
            None => record.add_operation("ce", self.evaluation.0.abs()),
        }
        record.into_line()
    }

    /// Returns the values of [`CSV_COLUMNS`], or `None` if no move of the opponent precedes the puzzle.
    pub(super) fn to_csv_record(&self) -> Option<[String; CSV_COLUMNS.len()]> {
        (self.ply > 0).then(|| {
            CSV_COLUMNS.map(|column| match column {
                "PuzzleId" => self.format_id(),
                "FEN" => format_fen(&self.line.start),
                "Moves" => list_uci_moves(&self.line).join(" "),
                "Themes" => self.themes.join(" "),
                "GameUrl" => self.format_url().unwrap_or_default(),
                _ => String::new(),
            })
        })
    }
}

impl Serialize for Puzzle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let solution = self.to_solution();
        let headers = &solution.headers;
        let mate_in = self.evaluation.to_mate_distance();
        let object = json!({
            "game": self.game_id,
            "ply": self.ply,
            "fen": format_fen(&solution.start),
            "solution": list_san_moves(&solution),
            "uci": list_uci_moves(&solution),
            "themes": self.themes,
            "eval": mate_in.is_none().then_some(f64::from(self.evaluation.0) / 100.0),
            "mate_in": mate_in,
            "move": self.format_played_move(&solution),
            "white": headers.get(TextHeader::White),
            "black": headers.get(TextHeader::Black),
            "event": headers.get(TextHeader::Event),
            "date": headers.date.map(|date| date.to_string()),
            "url": self.format_url(),
        });
        object.serialize(serializer)
    }
}
