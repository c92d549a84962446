//! Compares key values in rows and groups with a reference replay on shakmaty.

use std::{assert_matches, collections::BTreeMap, num::NonZeroUsize};

use aixq::{
    Cell, Error, Index, Key, Options, Query, Search, SegmentOptions,
    game::{Game, GameResult, TextHeader, random::RandomGames},
    stats::{AggregateExpr, Groups, Request, Table},
};
use shakmaty::{
    Board, CastlingSide, Chess, Color, EnPassantMode, Move, Position, Role, Square,
    fen::{Epd, Fen},
    san::{San, SanPlus},
};

pub fn generate_games() -> Vec<Game> {
    RandomGames::new(21).take(150).collect()
}

pub fn build_index(games: &[Game], games_per_segment: usize) -> Index {
    let options = SegmentOptions {
        max_game_count: games_per_segment,
        build_posting_lists: games_per_segment > 100,
        ..SegmentOptions::default()
    };
    Index::from_games(games, options).unwrap()
}

pub fn build_thread_options(thread_count: usize) -> Options {
    Options { threads: NonZeroUsize::new(thread_count), ..Options::default() }
}

fn parse_key(text: &str) -> Key {
    text.parse().unwrap()
}

fn build_group_request(keys: &[&str]) -> Request {
    Request { by: keys.iter().map(|text| parse_key(text)).collect(), ..Request::default() }
}

/// The reference state at one ply of a game, with colors flipped if `flipped` is set.
struct Moment<'a> {
    game: &'a Game,
    flipped: bool,
    position: Chess,
    next_move: Option<Move>,
    /// Maps each square to the start square of the piece that last occupied it.
    origins: BTreeMap<Square, Square>,
}

/// Returns `(from, to)` for the moving piece, followed by the rook's if `chess_move` is castling.
fn get_displacements(chess_move: Move, side: Color) -> Vec<(Square, Square)> {
    match chess_move {
        Move::Castle { king, rook } => {
            let wing = CastlingSide::from_king_side(king < rook);
            vec![(king, wing.king_to(side)), (rook, wing.rook_to(side))]
        }
        _ => vec![(chess_move.from().unwrap(), chess_move.to())],
    }
}

impl Moment<'_> {
    fn new(game: &Game, ply: u32, flipped: bool) -> Moment<'_> {
        let mut position = game.start.clone().unwrap_or_default();
        if flipped {
            let setup = position.to_setup(EnPassantMode::Legal).into_mirrored();
            position = setup.position(position.castles().mode()).unwrap();
        }
        let orient_move = |chess_move: Move| if flipped { chess_move.to_mirrored() } else { chess_move };
        let mut moves =
            game.plies.iter().enumerate().map(|(ply_index, ply)| orient_move(ply.to_move(game.turn_at(ply_index))));
        let mut origins: BTreeMap<_, _> = Square::ALL.into_iter().zip(Square::ALL).collect();
        for chess_move in moves.by_ref().take(ply as usize) {
            origins.extend(Vec::from_iter(
                get_displacements(chess_move, position.turn()).iter().map(|(from, to)| (*to, origins[from])),
            ));
            position.play_unchecked(chess_move);
        }
        Moment { game, flipped, position, next_move: moves.next(), origins }
    }

    fn get_result(&self) -> GameResult {
        if self.flipped { self.game.headers.result.swap_colors() } else { self.game.headers.result }
    }

    fn format_material(&self, roles: &[Role]) -> String {
        let format_pieces = |side, role: Role| {
            role.upper_char().to_string().repeat(self.position.board().by_piece(role.of(side)).count())
        };
        Color::ALL.map(|side| roles.iter().map(|&role| format_pieces(side, role)).collect::<String>()).join("v")
    }

    fn evaluate_key(&self, key: &str) -> Cell<'static> {
        use Role::*;
        let headers = &self.game.headers;
        let board = self.position.board();
        let chess_move = self.next_move;
        let format_role = |role: Option<Role>| role.map(|role| role.upper_char().to_string()).into();
        let displacement = chess_move.map(|chess_move| get_displacements(chess_move, self.position.turn())[0]);
        let rating = headers.rating[Color::White ^ self.flipped].map(f64::from);
        match key {
            "move" => chess_move.map(|chess_move| San::from_move(&self.position, chess_move).to_string()).into(),
            "san" => {
                chess_move.map(|chess_move| SanPlus::from_move(self.position.clone(), chess_move).to_string()).into()
            }
            "piece" => format_role(chess_move.map(Move::role)),
            "captured" => format_role(chess_move.and_then(Move::capture)),
            "promoted" => format_role(chess_move.and_then(Move::promotion)),
            "from" => displacement.map(|(from, _)| from.to_string()).into(),
            "to" => displacement.map(|(_, to)| to.to_string()).into(),
            "origin" => displacement.map(|(from, _)| self.origins[&from].to_string()).into(),
            "captured_origin" => {
                let square =
                    chess_move.filter(|chess_move| chess_move.is_capture()).map(|chess_move| match chess_move {
                        Move::EnPassant { from, to } => Square::from_coords(to.file(), from.rank()),
                        _ => chess_move.to(),
                    });
                square.map(|square| self.origins[&square].to_string()).into()
            }
            "material" => self.format_material(&[King, Queen, Rook, Bishop, Knight, Pawn]).into(),
            "pieces" => self.format_material(&[King, Queen, Rook, Bishop, Knight]).into(),
            "pawns" => Board::from_iter(board.iter().filter(|(_, piece)| piece.role == Pawn)).to_string().into(),
            "fen" => Epd::from_position(&self.position, EnPassantMode::Legal).to_string().into(),
            "square(K)" => board.king_of(Color::White).map(|king| king.to_string()).into(),
            "count(P) - 4" => (board.by_piece(Color::White.pawn()).count() as f64 - 4.0).into(),
            "check" => Cell::Bool(self.position.is_check()),
            "white" => {
                headers.get(if self.flipped { TextHeader::Black } else { TextHeader::White }).map(String::from).into()
            }
            "white_rating" => rating.into(),
            "bucket(-white_rating, 250)" => rating.map(|rating| (-rating / 250.0).floor() * 250.0).into(),
            "not white_rating > 2000" => Cell::Bool(rating <= Some(2000.0)),
            "result" => self.get_result().name().into(),
            "date" => headers.date.map(|date| date.to_string()).into(),
            "speed" => headers.get_speed().map(|speed| speed.name()).into(),
            _ => unreachable!("{key}"),
        }
    }
}

const MOMENT_KEYS: [&str; 16] = [
    "captured_origin",
    "move",
    "san",
    "piece",
    "captured",
    "promoted",
    "from",
    "to",
    "origin",
    "material",
    "pieces",
    "pawns",
    "fen",
    "square(K)",
    "count(P) - 4",
    "check",
];
const GAME_KEYS: [&str; 7] =
    ["white", "white_rating", "bucket(-white_rating, 250)", "not white_rating > 2000", "result", "date", "speed"];

#[derive(Clone, Copy)]
struct QueryCase {
    text: &'static str,
    /// The argument of `Search::each`.
    each: bool,
    /// Whether matches with Black to move are color-flipped.
    flips_black: bool,
}

const QUERIES: [QueryCase; 5] = [
    QueryCase { text: "true", each: false, flips_black: false },
    QueryCase { text: "P on e2 and p on a7 and ply > 5", each: true, flips_black: false },
    QueryCase { text: "gives_check", each: false, flips_black: false },
    QueryCase {
        text: "promotion or castle or en_passant or gives_mate or end or ply in 30..33",
        each: true,
        flips_black: false,
    },
    QueryCase {
        text: "flipcolor(white_to_move and (promotion or castle or end or ply in 20..23))",
        each: true,
        flips_black: true,
    },
];

fn replay_hits<'a>(games: &'a [Game], search: &Search, flips_black: bool) -> Vec<Moment<'a>> {
    let to_moment = |hit: aixq::Hit| {
        let game = &games[hit.game as usize];
        Moment::new(game, hit.ply, flips_black && game.turn_at(hit.ply as usize).is_black())
    };
    search.hits().unwrap().into_iter().map(to_moment).collect()
}

/// Returns the match, win, draw and loss counts of each group, keyed by the group's key values.
fn collect_group_counts(table: &Table) -> BTreeMap<Vec<Cell<'static>>, [i64; 4]> {
    let read_counts = |row: &[Cell]| std::array::from_fn(|offset| row[table.key_count + offset].as_i64().unwrap());
    table.rows.iter().map(|row| (row[..table.key_count].to_vec(), read_counts(row))).collect()
}

#[test]
fn row_and_group_key_values_match_reference() {
    let games = generate_games();
    let indexes = [build_index(&games, 1000), build_index(&games, 40)];
    let key_names = [&MOMENT_KEYS[..], &GAME_KEYS].concat();
    for (QueryCase { text, each, flips_black }, index) in
        QUERIES.into_iter().flat_map(|query| indexes.iter().map(move |index| (query, index)))
    {
        let query = Query::parse(text).unwrap();
        let search = index.search(&query).each(each).options(build_thread_options(3));
        let moments = replay_hits(&games, &search, flips_black);
        let rows = key_names.iter().map(|text| parse_key(text)).fold(search.clone(), Search::show).rows().unwrap();
        assert!(rows.len() == moments.len() && rows.len() > 50);
        for (row, moment) in rows.iter().zip(&moments) {
            assert_eq!(row.iter_shown_keys().count(), key_names.len());
            row.iter_shown_keys()
                .for_each(|(name, cell)| assert_eq!(*cell, moment.evaluate_key(name), "{name} in {text}"));
        }
        for key in key_names.iter().map(|text| parse_key(text)) {
            let single_key_rows = search.clone().show(key.clone()).rows().unwrap();
            let cells = single_key_rows.iter().flat_map(|row| row.iter_shown_keys()).map(|(_, cell)| cell.clone());
            assert!(cells.eq(moments.iter().map(|moment| moment.evaluate_key(key.name()))), "{key} alone in {text}");
        }
        for keys in key_names.chunks(1).chain(key_names.chunks(3)).chain([&[][..]]) {
            let mut expected = BTreeMap::<_, [i64; 4]>::new();
            for moment in &moments {
                let counts =
                    expected.entry(Vec::from_iter(keys.iter().map(|name| moment.evaluate_key(name)))).or_default();
                counts[0] += 1;
                counts.get_mut(1 + moment.get_result() as usize).into_iter().for_each(|outcome| *outcome += 1);
            }
            let table = search.stats(&build_group_request(keys)).unwrap();
            assert!(
                collect_group_counts(&table) == expected && table.rows.len() == expected.len(),
                "{keys:?} in {text}"
            );
            assert!(table.rows.is_sorted_by_key(|row| std::cmp::Reverse(row[keys.len()].as_i64())));
        }
    }
}

#[test]
fn row_returns_position_and_move_at_its_ply() {
    let games = generate_games();
    let query = Query::parse(QUERIES[3].text).unwrap();
    let rows = build_index(&games, 40).search(&query).each(true).rows().unwrap();
    for row in rows.iter().chain(rows.iter().rev()) {
        let game = &games[row.game() as usize];
        let moment = Moment::new(game, row.ply(), false);
        assert_eq!(row.fen().unwrap(), Fen::from_position(&moment.position, EnPassantMode::Legal).to_string());
        assert_eq!(Cell::from(row.san().unwrap().map(|san| san.to_string())), moment.evaluate_key("san"));
        assert_eq!(row.uci().unwrap().map(|uci| uci.to_move(&moment.position).unwrap()), moment.next_move);
        assert_eq!((&row.headers().unwrap(), row.moves().unwrap()), (&game.headers, &game.plies[..]));
    }
}

#[test]
fn multi_valued_key_yields_one_group_per_value() {
    let games = generate_games();
    let query = Query::parse("ply = 40").unwrap();
    let index = build_index(&games, 40);
    let search = index.search(&query);
    let mut expected = BTreeMap::<_, i64>::new();
    for Moment { game, position, .. } in replay_hits(&games, &search, false) {
        for square in position.board().knights() {
            for name in [TextHeader::White, TextHeader::Black].map(|side| game.headers.get(side).map(String::from)) {
                *expected.entry(vec![square.to_string().into(), name.into()]).or_default() += 1;
            }
        }
    }
    let table = search.stats(&build_group_request(&["square([Nn])", "player"])).unwrap();
    assert_eq!(
        BTreeMap::from_iter(collect_group_counts(&table).into_iter().map(|(values, counts)| (values, counts[0]))),
        expected
    );
    assert_eq!(table.matches, search.count().unwrap());
}

#[test]
fn aggregates_ignore_missing_values() {
    let games = generate_games();
    let query = Query::parse("capture").unwrap();
    let index = build_index(&games, 40);
    let search = index.search(&query).each(true);
    let rows = search.clone().show(parse_key("loss")).rows().unwrap();
    let losses: Vec<f64> = rows.iter().filter_map(|row| row.iter_shown_keys().next().unwrap().1.as_f64()).collect();
    assert!((20..rows.len()).contains(&losses.len()));
    let aggregates = [
        AggregateExpr::avg("loss"),
        AggregateExpr::sum("loss"),
        AggregateExpr::rate("loss >= 1"),
        AggregateExpr::rate("move"),
    ];
    let table =
        search.stats(&Request { aggregates: aggregates.map(Result::unwrap).into(), ..Request::default() }).unwrap();
    let sum = losses.iter().sum::<f64>();
    let value_count = losses.len() as f64;
    let expected =
        [sum / value_count, sum, losses.iter().filter(|&&loss| loss >= 1.0).count() as f64 / value_count, 1.0];
    for (cell, expected) in table.rows[0][5..].iter().zip(expected) {
        assert!((cell.as_f64().unwrap() - expected).abs() < 1e-9, "expected {expected}, found {cell}");
    }
    assert_eq!(
        Vec::from_iter(table.columns[5..].iter().map(|column| &column.name)),
        ["avg(loss)", "sum(loss)", "rate(loss >= 1)", "rate(move)"]
    );
    assert!(
        AggregateExpr::avg("check").is_err()
            && AggregateExpr::rate("ply").is_err()
            && AggregateExpr::sum("eco").is_err()
    );
}

#[test]
fn player_stats_use_that_players_perspective() {
    let games = generate_games();
    let mut expected = BTreeMap::<_, [i64; 4]>::new();
    let mut performances = Vec::new();
    for headers in games.iter().map(|game| &game.headers) {
        let get_name = |side: Color| headers.get(side.fold_wb(TextHeader::White, TextHeader::Black)).map(String::from);
        let Some(side) =
            Color::ALL.into_iter().find(|&side| get_name(side).is_some_and(|name| name.contains("Lasker")))
        else {
            continue;
        };
        let outcome = side.fold_wb(headers.result, headers.result.swap_colors()) as usize;
        let counts = expected.entry(vec![side.to_string().into(), get_name(!side).into()]).or_default();
        counts[0] += 1;
        counts.get_mut(1 + outcome).into_iter().for_each(|outcome| *outcome += 1);
        performances.extend(
            headers.rating[!side]
                .zip([400.0, 0.0, -400.0].get(outcome))
                .map(|(rating, bonus)| f64::from(rating) + bonus),
        );
    }
    let index = build_index(&games, 40);
    for query in ["true", "start", "flipcolor(black_to_move or end)"].map(|text| Query::parse(text).unwrap()) {
        let get_lasker_stats = |keys| {
            index.search(&query).stats(&Request { player: Some("lasker".into()), ..build_group_request(keys) }).unwrap()
        };
        assert_eq!(collect_group_counts(&get_lasker_stats(&["color", "opponent"])), expected);
        let mean = performances.iter().sum::<f64>() / performances.len() as f64;
        assert_eq!(get_lasker_stats(&[]).rows[0][5], mean.round().into());
    }
}

#[test]
fn merged_shard_groups_equal_single_index() {
    let games = generate_games();
    let query = Query::parse("capture").unwrap();
    let aggregates = vec![AggregateExpr::avg("avg(balance)").unwrap(), AggregateExpr::rate("clock < 60").unwrap()];
    for keys in [&["piece", "white"][..], &["game"], &["avg(count(P))", "check"]] {
        let request = Request { aggregates: aggregates.clone(), ..build_group_request(keys) };
        let request: Request = serde_json::from_str(&serde_json::to_string(&request).unwrap()).unwrap();
        let compute_groups = |games: &[Game], games_per_segment, base_game_id| {
            build_index(games, games_per_segment)
                .with_base_game_id(base_game_id)
                .search(&query)
                .each(true)
                .collect_groups(&request)
                .unwrap()
        };
        let round_trip_json =
            |groups: Groups| serde_json::from_str::<Groups>(&serde_json::to_string(&groups).unwrap()).unwrap();
        let mut merged = round_trip_json(compute_groups(&games[60..], 30, 60));
        merged.merge(round_trip_json(compute_groups(&games[..60], 1000, 0))).unwrap();
        assert_eq!(
            merged.clone().into_table(&request).unwrap(),
            compute_groups(&games, 1000, 0).into_table(&request).unwrap()
        );
        assert!(
            merged
                .merge(build_index(&games, 1000).search(&query).collect_groups(&build_group_request(&["to"])).unwrap())
                .is_err()
        );
    }
}

#[test]
fn groups_respect_sort_min_count_limit_and_max_groups() {
    let index = build_index(&generate_games(), 40);
    let query = Query::parse("move").unwrap();
    let compute_stats = |request: Request| index.search(&query).each(true).stats(&request);
    let mut expected = compute_stats(build_group_request(&["to"])).unwrap().rows;
    let min_count = expected[30][1].as_i64().unwrap();
    expected.retain(|row| row[1].as_i64() >= Some(min_count));
    expected.sort_by(|left, right| right[5].cmp(&left[5]));
    let sort = vec!["score:desc".parse().unwrap()];
    let table =
        compute_stats(Request { sort, min_count: min_count as u64, limit: Some(7), ..build_group_request(&["to"]) })
            .unwrap();
    assert_eq!((&table.rows[..], table.group_count), (&expected[..7], expected.len()));

    assert!(compute_stats(Request { max_groups: Some(64), ..build_group_request(&["to"]) }).is_ok());
    assert_matches!(
        compute_stats(Request { max_groups: Some(63), ..build_group_request(&["to"]) }),
        Err(Error::TooManyGroups(63))
    );
    let unknown_sort_column = Request { sort: vec!["size".parse().unwrap()], ..build_group_request(&["to"]) };
    for request in [
        unknown_sort_column,
        build_group_request(&["to", "to"]),
        build_group_request(&["player", "square(P)", "square(p)"]),
    ] {
        assert_matches!(compute_stats(request), Err(Error::Request(_)));
    }
    assert_matches!(compute_stats(build_group_request(&["opponent"])), Err(Error::PlayerRequired(_)));
}

#[test]
fn keys_of_one_request_share_the_node_limit() {
    let definitions: String = (0..15).map(|step| format!("let a{} = a{step} or a{step};", step + 1)).collect();
    // A key has 32,768 nodes in its tree, or twice as many in definitions that it does not use.
    for (body, max_key_count) in [("a15", 3), ("check", 4)] {
        let mut request = aixq::request::SearchRequest::new("true");
        request.show = vec![format!("let a0 = check; {definitions} {body}"); max_key_count];
        assert!(request.parse().is_ok());
        request.distinct = Some(request.show[0].clone());
        assert!(request.parse().unwrap_err().to_string().starts_with("invalid `distinct`: the keys are too large"));
    }
}

#[test]
fn rates_and_sums_per_group_match_the_rows() {
    let index = build_index(&generate_games()[..40], 25);
    let query = Query::parse("capture").unwrap();
    let search = index.search(&query).each(true);
    // Few groups, many groups, and header keys, for which each game is counted once with a weight.
    for (key, condition) in [("piece", "gives_check"), ("to", "gives_check"), ("eco", r#"result = "1-0""#)] {
        let shown_keys = [key, condition, "ply_count"].map(parse_key);
        let mut expected = BTreeMap::<Cell, [f64; 3]>::new();
        for row in shown_keys.into_iter().fold(search.clone(), Search::show).rows().unwrap().iter() {
            let cells = Vec::from_iter(row.iter_shown_keys().map(|(_, cell)| cell.clone()));
            let terms = [1.0, f64::from(cells[1] == Cell::Bool(true)), cells[2].as_f64().unwrap()];
            expected.entry(cells[0].clone()).or_default().iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
        }
        let aggregates = vec![AggregateExpr::rate(condition).unwrap(), AggregateExpr::sum("ply_count").unwrap()];
        let table = search.stats(&Request { aggregates, ..build_group_request(&[key]) }).unwrap();
        assert_eq!((table.rows.len(), table.matches), (expected.len(), search.count().unwrap()));
        for row in &table.rows {
            let [count, true_count, sum] = expected[&row[0]];
            assert_eq!([1, 6, 7].map(|index| row[index].as_f64().unwrap()), [count, true_count / count, sum], "{key}");
        }
    }
}

/// Returns the value of `key` at each match of `query` in `pgn`.
fn list_key_values(pgn: &str, query: &str, key: &str) -> Vec<String> {
    let index = build_index(&crate::pgn::parse_pgn(pgn), 1000);
    let rows = index.search(&query.parse().unwrap()).each(true).show(parse_key(key)).rows().unwrap();
    rows.iter().flat_map(|row| row.iter_shown_keys().map(|(_, cell)| cell.to_string())).collect()
}

#[test]
fn derived_keys_describe_the_match() {
    let pgn = "[Date \"2020.03.??\"]\n\n1. e4 c5 2. Nf3 d6 3. Bb5+ Bd7 4. h4 *";
    for (query, key, expected) in [
        ("check", "line", "1. e4 c5 2. Nf3 d6 3. Bb5+"),
        ("start", "opening_name", "Sicilian Defense: Moscow Variation, Main Line"),
        ("N on g1 and P on e4 for 2 then check", "start_ply", "1"),
        ("start", "1 + 2 * month / 4", "2.5"),
        ("start", "ply/2/3 + chess960", "518"),
        ("start", "has(1 / ply)", "false"),
        ("start", "points(white on a-h1)", "31"),
    ] {
        assert_eq!(list_key_values(pgn, query, key), [expected], "{key}");
    }
    assert_eq!(
        list_key_values("[FEN \"k7/8/8/8/8/8/8/K7 b - - 0 9\"]\n\n9... Kb8 10. Kb1 *", "end", "line"),
        ["9... Kb8 10. Kb1"]
    );
}

/// The evaluations and the tolerances are those of Lichess's tests.
#[test]
fn accuracy_agrees_with_lichess() {
    for (evaluations, expected, tolerance) in [
        ([0.15, 0.15], [100.0, 100.0], 1.0),
        ([-9.0, -9.0], [10.0, 100.0], 5.0),
        ([0.15, 9.0], [100.0, 10.0], 5.0),
        ([-9.0, 0.0], [10.0, 10.0], 5.0),
        ([-0.5, 0.15], [76.0, 76.0], 8.0),
        ([-1.35, 0.15], [54.0, 54.0], 8.0),
        ([-4.35, 0.15], [20.0, 20.0], 8.0),
    ] {
        let pgn = format!("1. e4 {{[%eval {:.2}]}} e5 {{[%eval {:.2}]}} *", evaluations[0], evaluations[1]);
        let accuracies = list_key_values(&pgn, "move", "accuracy");
        for (side, expected) in expected.into_iter().enumerate() {
            assert!((accuracies[side].parse::<f64>().unwrap() - expected).abs() <= tolerance, "{pgn}: {accuracies:?}");
        }
    }
    for (evaluations, expected) in
        [([9.0, 9.0], [10.0, 100.0]), ([0.15, -9.0], [100.0, 10.0]), ([9.0, 0.0], [10.0, 10.0])]
    {
        let [first, second] = evaluations.map(|evaluation| format!("{{[%eval {evaluation:.2}]}}"));
        let pgn = format!("[FEN \"k7/8/8/8/8/8/8/K7 b - - 0 1\"]\n\n1... Kb8 {first} 2. Kb1 {second} *");
        let accuracies = list_key_values(&pgn, "move", "accuracy");
        for (ply, expected) in expected.into_iter().enumerate() {
            assert!((accuracies[ply].parse::<f64>().unwrap() - expected).abs() <= 5.0, "{pgn}: {accuracies:?}");
        }
    }
    let pgn = "1. e4 {[%eval 0.0]} e5 {[%eval #-3]} *";
    assert_eq!(list_key_values(pgn, "has(eval)", "bucket(win_percent, 0.01)"), ["50", "2.45"]);
}

/// The positions and their numbers are those of Lichess's tests.
#[test]
fn chess960_number_agrees_with_lichess() {
    for (black, white, state, expected) in [
        ("rnqbbknr", "RNQBBKNR", "w KQkq", "521"),
        ("bbqnnrkr", "BBQNNRKR", "w KQkq", "0"),
        ("rkrnnqbb", "RKRNNQBB", "w KQkq", "959"),
        ("rnqbbknr", "RNBBBKNR", "w KQkq", ""),
        ("rnqbbknr", "RNQBBKNR", "b KQkq", ""),
        ("rnqbbknr", "RNQBBKNR", "w Kkq", ""),
    ] {
        let pgn =
            format!("[Variant \"Chess960\"]\n[FEN \"{black}/pppppppp/8/8/8/8/PPPPPPPP/{white} {state} - 0 1\"]\n\n*");
        assert_eq!(list_key_values(&pgn, "start", "chess960"), [expected], "{pgn}");
    }
}

#[test]
fn castling_rights_end_with_a_move_or_a_capture() {
    let pgn = "[FEN \"r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1\"]\n\n1. Rxa8+ Ke7 2. O-O Rxa8 *";
    assert_eq!(list_key_values(pgn, "true", "square(castling_rights)"), ["a1 a8 h1 h8", "h1 h8", "h1", "", ""]);
    assert_eq!(list_key_values(pgn, "capture", "captured_origin"), ["a8", "a1"]);
}

/// The games and the ranges of plies are those of Lichess's tests.
#[test]
fn phase_agrees_with_lichess() {
    for (moves, middlegame_start, endgame_start) in [
        (
            "c4 e5 Nc3 f5 d3 Nf6 g3 Bb4 Bd2 O-O Bg2 c6 Nf3 d5 cxd5 Bxc3 Bxc3 e4 dxe4 Nxe4 dxc6 Nxc6 Qb3+ Kh8 Rd1 Qc7 O-O \
             Nxc3 Qxc3 Be6 a3 Rac8 Nd4 Nxd4 Qxd4 b6 e4 fxe4 Bxe4 Rcd8 Qe3 Qe5 b4 Bc4 Rfe1 Qh5 Rxd8 Rxd8 Bf3 Qf5 *",
            19..=26,
            Some(36..=48),
        ),
        (
            "e4 e5 f4 d6 Nf3 exf4 Bc4 h6 O-O Bg4 d4 Nc6 Bxf4 Nf6 Nc3 Be7 e5 dxe5 dxe5 Nh5 Be3 O-O h3 Bxf3 Qxf3 Nxe5 \
             Bxf7+ Rxf7 Qxh5 Qf8 *",
            19..=25,
            None,
        ),
    ] {
        let phases = list_key_values(moves, "true", "phase");
        let find_start = |name| phases.iter().position(|phase| phase == name);
        assert!(middlegame_start.contains(&find_start("middlegame").unwrap()), "{phases:?}");
        assert_eq!(find_start("endgame").is_some(), endgame_start.is_some());
        assert!(find_start("endgame").zip(endgame_start).is_none_or(|(start, range)| range.contains(&start)));
    }
}

/// One of these plies is encoded as 0, which is also the code of a missing value.
#[test]
fn every_rook_move_to_the_corner_has_a_move_key() {
    for origin in shakmaty::attacks::rook_attacks(Square::A8, shakmaty::Bitboard::EMPTY) {
        let mut board: Board = "8/8/8/8/4k3/6P1/5PK1/8".parse().unwrap();
        board.set_piece_at(origin, Color::Black.rook());
        let pgn = format!("[FEN \"{board} b - - 0 1\"]\n1... Ra8 *");
        assert_eq!(list_key_values(&pgn, "move", "move"), ["Ra8"], "{origin}");
    }
}
