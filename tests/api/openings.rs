//! Compares the explorer and novelty search with naive reference implementations.

use std::collections::BTreeMap;

use aixq::{
    Index, Options, Query, SegmentOptions,
    explorer::{ExplorerResponse, Opening, Part, Request},
    game::{Chessboard, Game, GameResult, Ply, random::RandomGames},
};
use shakmaty::{CastlingMode, Chess, EnPassantMode, Move, Position, fen::Epd, san::SanPlus};

/// Returns each position of `game` at which a move is played, with that move.
pub fn replay_moves(game: &Game) -> Vec<(Chess, Move)> {
    let mut position = game.start.clone().unwrap_or_default();
    let apply_ply = |ply: &Ply| {
        let previous_position = position.clone();
        let chess_move = ply.to_move(position.turn());
        position.play_unchecked(chess_move);
        (previous_position, chess_move)
    };
    game.plies.iter().map(apply_ply).collect()
}

pub fn format_epd(position: &Chess) -> String {
    Epd::from_position(position, EnPassantMode::Legal).to_string()
}

fn build_game(line: &str, result: GameResult) -> Game {
    let mut game = Game::default();
    let mut position = Chess::new();
    for san in line.split_whitespace() {
        let side = position.turn();
        let chess_move = san.parse::<SanPlus>().unwrap().san.to_move(&position).unwrap();
        position.play_unchecked(chess_move);
        game.plies.push(Ply::new(side, chess_move).with_check(position.is_check()));
    }
    game.headers.result = result;
    game
}

/// Generates `game_count` random games, and replaces every third with a line that transposes, repeats a position, ends
/// early, or differs from another only in side to move, castling rights or en passant square.
pub fn generate_opening_games(seed: u64, game_count: usize) -> Vec<Game> {
    let lines = [
        "Nf3 Nf6 Ng1 Ng8 e4 e5",
        "Nf3 Nf6 Ng1 Ng8",
        "e4 e5 Ke2 Ke7 Ke1 Ke8 d4",
        "e3 e5 e4 d6",
        "e3 e6 e4 e5 Nf3",
        "e4 e6 e5 d5 exd6",
        "e4 d6 e5 e6 Nf3 Nf6 Ng1 Ng8 Nc3 d5",
        "e3 e6 e4 d6 e5 d5 d4",
        "e4 e6 e5 d5 Nf3 Nf6 Ng1 Ng8 d4",
        "e4 e5 Nf3 Nc6 Bc4 Bc5 O-O",
        "f3 e5 g4 Qh4#",
        "",
    ];
    let mut games: Vec<Game> = RandomGames::new(seed).take(game_count).collect();
    for (game, line) in games.iter_mut().step_by(3).zip(lines.iter().cycle()) {
        let ending = if line.ends_with('#') { aixq::game::Ending::Mate } else { Default::default() };
        *game = Game { headers: game.headers.clone(), ending, ..build_game(line, GameResult::Draw) };
    }
    games
}

fn build_index(games: &[Game], games_per_segment: usize, hot_games: usize) -> Index {
    Index::from_games(
        games,
        SegmentOptions {
            max_game_count: games_per_segment,
            min_hot_game_count: hot_games,
            ..SegmentOptions::default()
        },
    )
    .unwrap()
}

fn run_explorer(index: &Index, request: &Request) -> ExplorerResponse {
    index.explore(request, &Options::default()).unwrap()
}

/// Maps each position's EPD to the position and its continuations: the last move that each finished game played there,
/// keyed by game ID.
pub fn collect_continuations(games: &[Game]) -> BTreeMap<String, (Chess, BTreeMap<usize, Move>)> {
    let mut positions = BTreeMap::new();
    for (game_id, game) in games.iter().enumerate() {
        for (position, chess_move) in replay_moves(game) {
            let (_, moves) = positions.entry(format_epd(&position)).or_insert((position, BTreeMap::new()));
            if game.headers.result != GameResult::Unfinished {
                moves.insert(game_id, chess_move);
            }
        }
    }
    positions
}

fn assert_response_matches(
    response: &ExplorerResponse,
    games: &[Game],
    position: &Chess,
    moves: &BTreeMap<usize, Move>,
) {
    let format_uci = |chess_move: &Move| chess_move.to_uci(CastlingMode::Chess960).to_string();
    assert_eq!(response.results.game_count(), moves.len() as u64, "{}", format_epd(position));
    assert_eq!(response.moves.iter().map(|summary| summary.results.game_count()).sum::<u64>(), moves.len() as u64);
    assert!(response.moves.is_sorted_by_key(|summary| std::cmp::Reverse(summary.results.game_count())));
    for summary in &response.moves {
        let game_ids: Vec<usize> =
            moves.keys().copied().filter(|game_id| format_uci(&moves[game_id]) == summary.uci).collect();
        let get_headers = || game_ids.iter().map(|&game_id| &games[game_id].headers);
        let result_counts =
            GameResult::ALL.map(|result| get_headers().filter(|headers| headers.result == result).count() as u64);
        assert_eq!([summary.results.white, summary.results.draws, summary.results.black, 0], result_counts);
        let ratings: Vec<f64> =
            get_headers().filter_map(|headers| headers.rating[position.turn()]).map(f64::from).collect();
        let expected_rating =
            (!ratings.is_empty()).then(|| (ratings.iter().sum::<f64>() / ratings.len() as f64).round() as u64);
        assert_eq!(summary.average_rating, expected_rating);
        assert_eq!(summary.san, SanPlus::from_move(position.clone(), moves[&game_ids[0]]).to_string());
        assert_eq!(summary.game.as_ref().map(|game| game.game), (game_ids.len() == 1).then_some(game_ids[0] as u64));
    }
    let mut ranked_ids: Vec<usize> = moves.keys().copied().collect();
    let select_top_four = |ranked_ids: &[usize]| {
        Vec::from_iter(ranked_ids.iter().rev().take(4).map(|&game_id| (game_id as u64, format_uci(&moves[&game_id]))))
    };
    ranked_ids.sort_by_key(|&game_id| (games[game_id].headers.rating.into_iter().flatten().sum::<i16>(), game_id));
    assert_eq!(
        Vec::from_iter(response.top_games.iter().map(|top| (top.game.game, top.uci.clone()))),
        select_top_four(&ranked_ids)
    );
    ranked_ids.sort_by_key(|&game_id| {
        (games[game_id].headers.date, games[game_id].headers.to_utc_datetime().unwrap_or_default().time(), game_id)
    });
    assert_eq!(
        Vec::from_iter(response.recent_games.iter().map(|recent| (recent.game.game, recent.uci.clone()))),
        select_top_four(&ranked_ids)
    );
}

#[test]
fn precomputed_and_replayed_totals_match_reference() {
    let games = generate_opening_games(1, 600);
    let indexes = [(600, usize::MAX), (600, 1), (250, 3), (600, 40)]
        .map(|(games_per_segment, hot_games)| build_index(&games, games_per_segment, hot_games));
    let positions = collect_continuations(&games);
    let sampled_positions = positions
        .values()
        .enumerate()
        .filter(|(position_index, (_, moves))| moves.len() > 1 || position_index % 40 == 0);
    for (_, (position, moves)) in sampled_positions {
        let mut request = Request::new(position.clone());
        assert_response_matches(&run_explorer(&indexes[0], &request), &games, position, moves);
        (request.top_games, request.recent_games) = (15, 8);
        let replayed_response = run_explorer(&indexes[0], &request);
        indexes[1..]
            .iter()
            .for_each(|index| assert_eq!(run_explorer(index, &request), replayed_response, "{}", format_epd(position)));
    }
}

#[test]
fn explain_reports_precomputed_count() {
    let games: Vec<_> = RandomGames::new(1).standard_start_only().take(30).collect();
    let query = Query::parse("rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1").unwrap();
    // The last segment has 5 games, fewer than `hot_games`, so it has no precomputed count.
    let plan = build_index(&games, 25, 10).search(&query).explain(false).unwrap();
    assert_eq!((plan.game_count, plan.precomputed_match_count, plan.match_count), (30, 25, 30));
    assert!(plan.replayed_game_count <= 5);
}

#[test]
fn top_games_limit_can_exceed_precomputed_list() {
    let games = generate_opening_games(2, 200);
    let mut request = Request::parse("").unwrap();
    (request.top_games, request.recent_games, request.max_moves) = (usize::MAX, 0, 2);
    let response = run_explorer(&build_index(&games, 200, 1), &request);
    assert_eq!(
        (response.top_games.len() as u64, response.recent_games.len(), response.moves.len()),
        (response.results.game_count(), 0, 2)
    );
}

#[test]
fn explorer_filter_selects_games_matching_at_any_ply() {
    let games = generate_opening_games(3, 400);
    let index = build_index(&games, 150, 1);
    let positions = collect_continuations(&games);
    for filter in
        ["white_rating > 1800", "white plays Nf3", "check then check", "mate or year < 2000", "never(capture)"]
    {
        let filter: Query = filter.parse().unwrap();
        let matching_ids: Vec<u64> = index.search(&filter).hits().unwrap().iter().map(|hit| hit.game).collect();
        for (position, moves) in positions.values().filter(|(_, moves)| moves.len() > 5) {
            let mut request = Request::new(position.clone());
            request.filter = Some(filter.clone());
            let moves =
                moves.clone().into_iter().filter(|(game_id, _)| matching_ids.contains(&(*game_id as u64))).collect();
            assert_response_matches(&run_explorer(&index, &request), &games, position, &moves);
        }
    }
}

#[test]
fn stored_game_lists_give_the_hits_of_a_replay() {
    let games = generate_opening_games(5, 400);
    let replayed_index = build_index(&games, 400, usize::MAX);
    let hot_indexes = [build_index(&games, 400, 1), build_index(&games, 150, 3)];
    for (epd, _) in collect_continuations(&games).iter().filter(|(_, (_, moves))| moves.len() > 7) {
        for suffix in ["", "and white_rating > 1500", "and ply > 3", "and ever(check then check)", "and not ever(mate)"]
        {
            let query = Query::parse(&format!("fen \"{epd}\" {suffix}")).unwrap();
            let expected_hits = replayed_index.search(&query).hits().unwrap();
            for index in &hot_indexes {
                assert_eq!(index.search(&query).hits().unwrap(), expected_hits, "{epd} {suffix}");
                assert_eq!(index.search(&query).count().unwrap(), expected_hits.len() as u64, "{epd} {suffix}");
            }
        }
    }
    // Games reach this position at plies 2 and 6.
    for query_text in ["line \"1. e4 e5\"", "line \"1. e4 e5\" and white_rating > 1500"] {
        let plan = hot_indexes[0].search(&Query::parse(query_text).unwrap()).explain(true).unwrap();
        assert!(plan.match_count > 0 && plan.replayed_game_count == 0, "{plan}");
    }
}

#[test]
fn cubes_give_the_totals_of_a_replay() {
    let games = generate_opening_games(6, 400);
    let replayed_index = build_index(&games, 400, usize::MAX);
    // The last index has too few games for some cubes.
    let hot_indexes = [build_index(&games, 400, 1), build_index(&games, 150, 3), build_index(&games, 400, 12)];
    for filter in [
        "true",
        "average_rating >= 1800",
        "average_rating in 1300..1899",
        "average_rating > 1777",
        "not average_rating < 2000",
        "speed = \"blitz\" or speed = \"bullet\"",
        "speed != \"rapid\" and (average_rating < 1600 or average_rating >= 2200)",
        "date >= \"1990\" and date <= \"2020\"",
        "date >= \"1990-06\" and date <= \"2020-05\"",
        "date < \"2019-07-15\"",
        "not year in 1950..2018",
    ] {
        for (line, history) in [("", false), ("", true), ("1. e4", true), ("1. Nf3 Nf6 2. Ng1", false)] {
            let mut request = Request::parse(line).unwrap();
            request.filter = Some(filter.parse().unwrap());
            request.history = history;
            request.top_games = if history { 2 } else { 15 };
            request.recent_games = if history { 1 } else { 8 };
            let expected_response = run_explorer(&replayed_index, &request);
            for index in &hot_indexes {
                assert_eq!(run_explorer(index, &request), expected_response, "{filter} at {line:?}");
            }
        }
    }
}

#[test]
fn position_and_pawn_lists_find_every_position() {
    let games: Vec<_> = RandomGames::new(7).take(60).collect();
    let options = SegmentOptions { position_bits: Some(12), ..SegmentOptions::default() };
    let index = Index::from_games(&games, options).unwrap();
    let mut pawn_lookup_count = 0;
    for (game_id, game) in (0..).zip(&games) {
        for (position, _) in replay_moves(game).iter().skip(game_id as usize % 23).step_by(23) {
            let mut pawns = position.board().clone();
            (pawns.occupied() ^ pawns.pawns()).into_iter().for_each(|square| pawns.discard_piece_at(square));
            for query_text in [format!("fen \"{}\"", position.board()), format!("pawns \"{pawns}\"")] {
                let query = Query::parse(&query_text).unwrap();
                assert!(index.search(&query).hits().unwrap().iter().any(|hit| hit.game == game_id), "{query_text}");
                let steps = index.search(&query).explain(false).unwrap().steps;
                pawn_lookup_count += steps.iter().filter(|step| step.description.contains("pawn structure")).count();
            }
        }
    }
    assert!(pawn_lookup_count > 20, "{pawn_lookup_count}");
}

#[test]
fn partial_results_merge_in_any_order_after_json_round_trip() {
    let games = generate_opening_games(4, 300);
    for line in ["", "1. e4 e5", "1. e4 e6 2. e5 d5", "1. h4 h5 2. a4"] {
        let mut request = Request::parse(line).unwrap();
        request.history = line.is_empty();
        let mut merged = Part::empty(&request);
        for shard in [120..200, 200..300, 0..120] {
            let partial =
                build_index(&games[shard.clone()], 50, 2).explore_part(&request, &Options::default()).unwrap();
            merged.merge(serde_json::from_str(&serde_json::to_string(&partial).unwrap()).unwrap(), shard.start as u64);
        }
        assert_eq!(merged.to_response(&request), run_explorer(&build_index(&games, 300, usize::MAX), &request));
    }
}

#[test]
fn history_includes_months_without_games() {
    let build_dated_game = |year, month, result| {
        let mut game = build_game("e4", result);
        game.headers.date = Some(aixq::game::Date { year, month, day: 0 });
        game
    };
    let games = [
        build_dated_game(2021, 1, GameResult::Draw),
        build_dated_game(2020, 11, GameResult::WhiteWins),
        build_dated_game(1999, 0, GameResult::Draw),
    ];
    let mut request = Request::parse("").unwrap();
    request.history = true;
    let history = run_explorer(&build_index(&games, 9, 1), &request).history.unwrap();
    let months = Vec::from_iter(history.iter().map(|month| (&*month.month, month.results.white, month.results.draws)));
    assert_eq!(months, [("2020-11", 1, 0), ("2020-12", 0, 0), ("2021-01", 0, 1)]);
}

#[test]
fn every_opening_is_identified_from_its_final_position() {
    let lines: Vec<&str> = include_str!("../../openings/names.tsv").lines().collect();
    assert!(lines.len() > 3000 && lines.is_sorted());
    for line in lines {
        let [expected_epd, eco, name, moves] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let position = aixq::grammar::parse_position(moves).unwrap();
        assert_eq!(format_epd(&position), expected_epd);
        assert_eq!(Opening::from_board(&Chessboard::new(Some(&position))), Some(Opening { eco, name }));
    }
}

#[test]
fn line_inherits_last_opening_name_and_fen_does_not() {
    let mut request = Request::parse("1. e4 c5 2. Nf3 h5 3. a4").unwrap();
    assert_eq!(request.opening().unwrap().name, "Sicilian Defense");
    assert_eq!(Request::parse(&format_epd(request.position())).unwrap().opening(), None);
    assert!(request.play_move("e2e4".parse().unwrap()).is_err());
    request.play_move("a7a5".parse().unwrap()).unwrap();
    assert_eq!(request.opening().unwrap().eco, "B27");
}

#[test]
fn novelty_is_first_move_absent_from_index() {
    let indexed_games = generate_opening_games(5, 300);
    let mut input_games = generate_opening_games(6, 60);
    // These follow an indexed game to its end or nearly, which covers castling, promotions and custom start positions.
    input_games.extend(indexed_games.iter().take(40).cloned());
    let index = build_index(&indexed_games, 120, 2);
    for filter in [None, Some("white_rating > 1500".parse::<Query>().unwrap())] {
        let matches_filter = |game: &&Game| filter.is_none() || game.headers.rating.white > Some(1500);
        let indexed_moves = indexed_games.iter().filter(matches_filter).flat_map(replay_moves);
        let known_moves: std::collections::HashSet<_> =
            indexed_moves.map(|(position, chess_move)| (format_epd(&position), chess_move)).collect();
        for game in &input_games {
            let moments = replay_moves(game);
            let expected_ply = moments
                .iter()
                .position(|(position, chess_move)| !known_moves.contains(&(format_epd(position), *chess_move)));
            let novelty = index.novelty(game, filter.as_ref(), &Options::default()).unwrap();
            assert_eq!(novelty.as_ref().map(|novelty| novelty.ply), expected_ply);
            if let Some(novelty) = novelty {
                assert!(novelty.fen.starts_with(&format_epd(&moments[novelty.ply].0)));
                assert!(novelty.alternatives.moves.iter().all(|summary| summary.uci != novelty.uci));
            }
        }
    }
}
