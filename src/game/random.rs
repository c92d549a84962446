//! Random legal games for tests and benchmarks. The output is deterministic for a given seed.

use fastrand::Rng;
use shakmaty::{Board, ByColor, Chess, Color, EnPassantMode, Move, Position, Role, Setup};

use super::{Date, Ending, Evaluation, Game, GameResult, Headers, LICHESS_URL_PREFIX, Ply, TextHeader};

const PLAYERS: [&str; 10] = [
    "Tal, Mihail",
    "Tal,M",
    "Talbot, Henry",
    "Réti, Richard",
    "Reti, Richard",
    "Lasker, Emanuel",
    "Lasker, Edward",
    "O'Kelly de Galway, Albéric",
    "Алехин, Александр",
    "the \"quoted\" [one] \\",
];

/// An infinite iterator of games that covers every kind of move, ending, starting position and missing value.
///
/// ```
/// let games: Vec<_> = aixq::game::random::RandomGames::new(7).take(10).collect();
/// assert!(games.iter().any(|game| !game.plies.is_empty()));
/// ```
#[derive(Clone, Debug)]
pub struct RandomGames {
    rng: Rng,
    is_standard_start_only: bool,
}

impl RandomGames {
    /// Creates a generator seeded with `seed`.
    pub fn new(seed: u64) -> RandomGames {
        RandomGames { rng: Rng::with_seed(seed), is_standard_start_only: false }
    }

    /// Excludes custom starting positions and Chess960.
    pub fn standard_start_only(self) -> RandomGames {
        RandomGames { is_standard_start_only: true, ..self }
    }

    fn sample_one_in(&mut self, denominator: u32) -> bool {
        self.rng.u32(..denominator) == 0
    }

    /// Returns a value from `generate_value` with probability 4/5, and `None` otherwise.
    fn generate_optional<T>(&mut self, generate_value: impl FnOnce(&mut Rng) -> T) -> Option<T> {
        (!self.sample_one_in(5)).then(|| generate_value(&mut self.rng))
    }

    fn generate_start(&mut self) -> Option<Chess> {
        let setup = match self.rng.u32(..12) {
            _ if self.is_standard_start_only => return None,
            0 => {
                let board = Board::chess960(self.rng.u32(..960));
                Setup { castling_rights: board.rooks(), board, ..Setup::default() }
            }
            1 => {
                let mut position = Chess::new();
                let ply_count = self.rng.usize(1..120);
                self.play_random_moves(&mut position, ply_count);
                position.to_setup(EnPassantMode::Legal)
            }
            _ => return None,
        };
        super::build_position(setup).ok().filter(|start| *start != Chess::new())
    }

    fn play_random_moves(&mut self, position: &mut Chess, max_ply_count: usize) -> Vec<Ply> {
        let mut plies = Vec::new();
        let capture_denominator = self.rng.u32(2..12);
        while plies.len() < max_ply_count {
            let Some(chess_move) = self.choose_move(position, plies.len(), capture_denominator) else { break };
            let ply = Ply::new(position.turn(), chess_move);
            position.play_unchecked(chess_move);
            plies.push(ply.with_check(position.is_check()));
        }
        plies
    }

    fn choose_move(&mut self, position: &Chess, ply_index: usize, capture_denominator: u32) -> Option<Move> {
        let mut moves = position.legal_moves();
        if ply_index < 4 && !self.sample_one_in(3) {
            // Restricting the first moves makes games share positions.
            moves.retain(|chess_move| {
                chess_move.to().distance(shakmaty::Square::E4) <= 1 || chess_move.role() == Role::Knight
            });
            moves.truncate(3);
            return self.rng.choice(moves).or_else(|| self.rng.choice(position.legal_moves()));
        }
        self.rng.shuffle(&mut moves);
        let is_mating_move =
            |chess_move: &Move| position.clone().play(*chess_move).is_ok_and(|next| next.is_checkmate());
        let is_special_move =
            |chess_move: &Move| chess_move.is_castle() || chess_move.is_en_passant() || chess_move.is_promotion();
        let preferred_move = match self.rng.u32(..8) {
            0 => moves.iter().copied().find(is_mating_move),
            1..=5 if moves.iter().any(is_special_move) => moves.iter().copied().find(is_special_move),
            _ if self.sample_one_in(capture_denominator) => {
                moves.iter().copied().find(|chess_move| chess_move.is_capture())
            }
            _ if position.castles().any() => moves.iter().copied().find(|chess_move| chess_move.role() < Role::Rook),
            _ => None,
        };
        preferred_move.or(moves.first().copied())
    }

    fn generate_headers(&mut self) -> Headers {
        let mut headers = Headers {
            rating: ByColor::new_with(|_| self.generate_optional(|rng| rng.i16(800..2900))),
            rating_diff: ByColor::new_with(|_| self.generate_optional(|rng| rng.i16(-20..=20))),
            result: GameResult::ALL[self.rng.usize(..7) % 4],
            ..Headers::default()
        };
        for header in TextHeader::ALL {
            headers.text[header as usize] =
                self.generate_optional(|rng| generate_text(header, rng)).unwrap_or_default();
        }
        if let Some(id) = headers.get(TextHeader::LichessId).map(str::to_owned) {
            // Match what the PGN writer emits, so that the game round-trips through PGN unchanged.
            let [site, event] = [TextHeader::Site, TextHeader::Event].map(|header| header as usize);
            if headers.text[site].is_empty() {
                headers.text[site] = format!("{LICHESS_URL_PREFIX}{id}");
            }
            if headers.text[event].is_empty() {
                headers.text[TextHeader::Tournament as usize].clear();
            }
        }
        let time_controls = [(15, 0), (60, 0), (180, 2), (600, 5), (5400, 30), (259_200, 0)];
        (headers.time_initial, headers.time_increment) =
            self.generate_optional(|rng| time_controls[rng.usize(..6)]).unzip();
        headers.is_untimed = headers.time_initial.is_none() && headers.get(TextHeader::LichessId).is_some();
        if self.sample_one_in(2) {
            headers.utc_timestamp = Some(self.rng.i64(1_600_000_000..1_750_000_000));
            headers.date = headers.to_utc_datetime().map(super::headers::to_date);
        } else {
            headers.date = self.generate_optional(|rng| {
                let month = rng.u8(..=12);
                Date { year: rng.u16(1990..2026), month, day: rng.u8(..=28) * month.min(1) }
            });
        }
        for (name, values) in [("Annotator", ["Réti", "Tarrasch"]), ("Board", ["1", "2"])] {
            if self.sample_one_in(4) {
                headers.tags.push((name.to_owned(), values[self.rng.usize(..2)].to_owned()));
            }
        }
        headers
    }

    /// Generates per-ply values. The result may be empty, have gaps or end early, but its last element is never `None`.
    fn generate_series<T>(
        &mut self,
        ply_count: usize,
        mut generate_value: impl FnMut(&mut Rng, usize) -> T,
    ) -> Vec<Option<T>> {
        let length = [0, 0, 0, ply_count, ply_count, self.rng.usize(..=ply_count)][self.rng.usize(..6)];
        let has_gaps = self.sample_one_in(3);
        let generate_entry = |ply| {
            (!(has_gaps && ply + 1 < length && self.sample_one_in(6))).then(|| generate_value(&mut self.rng, ply))
        };
        (0..length).map(generate_entry).collect()
    }
}

fn generate_text(header: TextHeader, rng: &mut Rng) -> String {
    let values: &[&str] = match header {
        TextHeader::White | TextHeader::Black => &PLAYERS,
        TextHeader::WhiteTitle | TextHeader::BlackTitle => &["GM", "IM", "FM", "WGM"],
        TextHeader::Event => &["Hastings", "Zürich Candidates", "Rated Blitz game", "World Championship"],
        TextHeader::Site => &["London ENG", "Wien", "São Paulo"],
        TextHeader::Round => &["1", "2", "3.1", "10"],
        TextHeader::Eco => return format!("{}{:02}", rng.char('A'..='E'), rng.u8(..100)),
        TextHeader::Opening => &["Sicilian Defense", "Sicilian Defense: Najdorf Variation", "Grünfeld Defense"],
        TextHeader::Termination => &["Normal", "Time forfeit", "Abandoned"],
        TextHeader::Tournament => &["aaaaAAAA", "bbbb0000"],
        TextHeader::LichessId => return (0..8).map(|_| rng.alphanumeric()).collect(),
    };
    values[rng.usize(..values.len())].to_owned()
}

impl Iterator for RandomGames {
    type Item = Game;

    fn next(&mut self) -> Option<Game> {
        let mut headers = self.generate_headers();
        let start = self.generate_start();
        if start.as_ref().is_some_and(|start| start.castles().mode().is_chess960()) {
            headers.tags.push(("Variant".to_owned(), "Chess960".to_owned()));
        }
        let max_ply_count = match self.rng.u32(..20) {
            0 => self.rng.usize(..3),
            1 | 2 => self.rng.usize(250..600),
            _ => self.rng.usize(10..160),
        };
        let mut position = start.clone().unwrap_or_default();
        let plies = self.play_random_moves(&mut position, max_ply_count);
        let (ending, result) = match (position.is_checkmate(), position.turn()) {
            (true, Color::White) => (Ending::Mate, GameResult::BlackWins),
            (true, Color::Black) => (Ending::Mate, GameResult::WhiteWins),
            _ if position.is_stalemate() => (Ending::Stalemate, GameResult::Draw),
            _ => (Ending::Open, headers.result),
        };
        headers.result = result;
        let initial = headers.time_initial.unwrap_or(300);
        let mut remaining_seconds = [initial / self.rng.u32(1..=2), initial];
        let clocks = self.generate_series(plies.len(), |rng, ply| {
            remaining_seconds[ply % 2] =
                (remaining_seconds[ply % 2] + rng.u32(..3)).saturating_sub(rng.u32(..initial / 30 + 4));
            remaining_seconds[ply % 2]
        });
        let evaluations = self.generate_series(plies.len(), |rng, _| match rng.u32(..20) {
            0 => Evaluation(i16::MAX - rng.i16(0..10)),
            1 => Evaluation(i16::MIN + rng.i16(0..10)),
            2 => Evaluation(rng.i16(-15_000..15_000)),
            _ => Evaluation(rng.i16(-300..300)),
        });
        Some(Game { headers, start, plies, ending, clocks, evaluations, ..Game::default() })
    }
}
