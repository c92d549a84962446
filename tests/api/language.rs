//! Differential tests: random queries on random games return the reference evaluator's results for all index and search
//! options.

use std::collections::HashSet;
use std::num::NonZeroUsize;

use aixq::game::{Game, Ply, random::RandomGames};
use aixq::{Hit, Index, Options, Player, Query, SegmentOptions, SimdLevel};
use aixq_grammar::{Category, Pattern, TERMS, get_named_patterns, list_words, parse};
use rayon::prelude::*;
use shakmaty::{CastlingMode, Chess, Color, EnPassantMode, Position, Setup, fen::Fen, san::San};

use crate::annotations::{add_best_moves, generate_annotated_games};
use crate::random_queries::RandomQueries;
use crate::reference::position_sets::bind_sets;
use crate::reference::{PlayerState, Replay, compute_player_states};

const DEFAULT_SEED: u64 = 1;
const GAME_COUNT: usize = 70;
const QUERY_COUNT: usize = 1300;
const PLAYER_QUERY_COUNT: usize = 500;
/// Number of empty games appended to an index. They are cheap to search, but make the planner choose posting lists over
/// a scan.
const PADDING_GAME_COUNT: u64 = 2000;

/// Returns `AIXQ_SEED` or `DEFAULT_SEED`. Example: `AIXQ_SEED=7 cargo test --release --test api language`.
pub fn get_seed() -> u64 {
    std::env::var("AIXQ_SEED").map_or(DEFAULT_SEED, |seed| seed.parse().unwrap())
}

pub fn generate_replays(seed: u64) -> Vec<Replay> {
    let mut games = generate_annotated_games(seed, GAME_COUNT);
    add_best_moves(seed, &mut games);
    games.iter().map(Replay::new).collect()
}

fn generate_games_and_queries(seed: u64, query_count: usize) -> (Vec<Replay>, Vec<String>) {
    let games = generate_replays(seed);
    let queries = RandomQueries::new(seed, &games).take(query_count).collect();
    (games, queries)
}

fn find_game_hits(replay: &Replay, pattern: &Pattern) -> Vec<Hit> {
    let to_hit = |steps: Vec<usize>| {
        let plies: Vec<_> = steps.into_iter().map(|ply| ply as u32).collect();
        Hit { game: replay.game_id.get(), ply: *plies.last().unwrap(), plies }
    };
    replay.find_matches(pattern).into_iter().map(to_hit).collect()
}

pub fn find_reference_hits(games: &[Replay], pattern: &Pattern) -> Vec<Hit> {
    (0..).zip(games).for_each(|(game_id, replay)| replay.game_id.set(game_id));
    games.iter().flat_map(|replay| find_game_hits(replay, pattern)).collect()
}

/// Returns whether the earliest match of `pattern` is well defined. It is not if a sequence contains alternatives,
/// because their matches have different steps.
fn has_earliest_match(pattern: &Pattern, in_sequence: bool) -> bool {
    let check_alternatives = |patterns: &[Pattern]| {
        !in_sequence && patterns.iter().all(|alternative| has_earliest_match(alternative, false))
    };
    match pattern {
        Pattern::Step(..) => true,
        Pattern::Where(pattern, _) => has_earliest_match(pattern, in_sequence),
        Pattern::Sequence(first, rest) => {
            has_earliest_match(first, true) && rest.iter().all(|(_, next)| has_earliest_match(next, true))
        }
        Pattern::Either(patterns) => check_alternatives(patterns),
        Pattern::FlipColor(patterns) => check_alternatives(&patterns[..]),
    }
}

/// Builds five indexes, each returned with its number of padding games. Two are padded: default options, and colliding
/// position hashes. Three are not: many segments, one segment, and no posting lists.
fn build_indexes(games: &[Game]) -> Vec<(Index, u64)> {
    let defaults = SegmentOptions::default();
    let empty_game = Game::default();
    let configurations = [
        (defaults, PADDING_GAME_COUNT),
        (SegmentOptions { position_bits: Some(1), ..defaults }, PADDING_GAME_COUNT),
        (SegmentOptions { max_game_count: 3, ..defaults }, 0),
        (defaults, 0),
        (SegmentOptions { max_game_count: 40, build_posting_lists: false, ..defaults }, 0),
    ];
    let build_index = |(options, padding_count): (_, u64)| {
        (
            Index::from_games(games.iter().chain((0..padding_count).map(|_| &empty_game)), options).unwrap(),
            padding_count,
        )
    };
    configurations.map(build_index).into()
}

/// Describes the first mismatch between the results of `query` and `all_hits`, with and without `each`. `Hit::plies` is
/// compared only if `with_steps` is set.
pub fn find_mismatch(
    index: &Index,
    query: &Query,
    options: &Options,
    all_hits: &[Hit],
    with_steps: bool,
) -> Option<String> {
    let mut first_hits = all_hits.to_vec();
    first_hits.dedup_by_key(|hit| hit.game);
    [(true, all_hits), (false, &first_hits[..])].into_iter().find_map(|(each, expected)| {
        let search = index.search(query).options(options.clone()).each(each);
        let hits = search.hits().unwrap();
        let count = search.count().unwrap();
        let project_hit = |hit: &Hit| (hit.game, hit.ply, with_steps.then(|| hit.plies.clone()));
        let mut rows = (0..hits.len().max(expected.len()))
            .map(|row| (hits.get(row).map(project_hit), expected.get(row).map(project_hit)));
        match rows.find(|(hit, expected)| hit != expected) {
            Some((hit, expected)) => Some(format!("each: {each}, expected {expected:?}, found {hit:?}")),
            None => (count != hits.len() as u64)
                .then(|| format!("each: {each}, count() returned {count} for {} hits", hits.len())),
        }
    })
}

#[test]
fn search_results_match_reference_evaluator() {
    let (games, queries) = generate_games_and_queries(get_seed(), QUERY_COUNT);
    let games: Vec<_> = games.into_iter().map(|replay| replay.game).collect();
    let indexes = build_indexes(&games);
    let check_query = |games: &mut Vec<Replay>, (query_index, text): (usize, &String)| {
        let tree = parse(text).ok()?;
        let all_hits = find_reference_hits(games, &tree.pattern);
        let with_steps = has_earliest_match(&tree.pattern, false);
        // The generated queries compare `game` only with numbers below `GAME_COUNT`, so all padding games are alike.
        let padding_game = Replay::new(&Game::default());
        padding_game.game_id.set(GAME_COUNT as u64);
        let padding_hit = find_game_hits(&padding_game, &tree.pattern).pop();
        let query = bind_sets(Query::from(tree));
        let failure = [query_index % 2, 2 + query_index % 3].into_iter().find_map(|configuration| {
            let (index, padding_count) = &indexes[configuration];
            let padding_hits = (0..*padding_count)
                .filter_map(|offset| Some(Hit { game: GAME_COUNT as u64 + offset, ..padding_hit.clone()? }));
            let all_hits: Vec<_> = all_hits.iter().cloned().chain(padding_hits).collect();
            let threads = NonZeroUsize::new(1 + query_index % 5);
            let vectors = SimdLevel::ALL[query_index / 6 % 4];
            let mismatch = find_mismatch(
                index,
                &query,
                &Options { threads, simd_level: vectors, ..Options::default() },
                &all_hits,
                with_steps,
            )?;
            Some(format!("{text}\n  index {configuration}, {threads:?} threads, {vectors:?}, {mismatch}\n"))
        });
        Some((all_hits.iter().map(|hit| hit.game).collect::<HashSet<_>>().len(), failure))
    };
    let build_replays = || games.iter().map(Replay::new).collect();
    let results: Vec<_> =
        queries.par_iter().enumerate().with_min_len(100).map_init(build_replays, check_query).flatten().collect();
    let mut failures: Vec<_> = results.iter().filter_map(|(_, failure)| failure.as_deref()).collect();
    failures.sort_by_key(|failure| failure.len());
    assert!(
        failures.is_empty(),
        "{} queries differ from the reference:\n{}",
        failures.len(),
        failures[..failures.len().min(12)].concat()
    );
    let selective_query_count =
        results.iter().filter(|(matched_game_count, _)| (1..GAME_COUNT).contains(matched_game_count)).count();
    assert!(
        selective_query_count > QUERY_COUNT / 2,
        "only {selective_query_count} queries match a non-empty proper subset of the games"
    );
}

#[test]
fn player_search_results_match_reference_evaluator() {
    const NAMES: [&str; 3] = ["tal", "reti", "kelly"];
    let mut games = generate_annotated_games(get_seed(), GAME_COUNT);
    add_best_moves(get_seed(), &mut games);
    let replays = Vec::from_iter(games.iter().map(Replay::new));
    let states = compute_player_states(&games, &NAMES);
    let indexes = build_indexes(&games);
    let queries = RandomQueries::new(get_seed(), &replays).iter_player_queries().take(PLAYER_QUERY_COUNT);
    let mut matching_query_count = 0;
    for (query_index, text) in queries.enumerate() {
        let Ok(tree) = parse(&text) else { continue };
        let pattern = tree.player_usage.own_tree.as_deref().unwrap_or(&tree.pattern);
        let mut all_hits = Vec::new();
        for (game_id, replay) in replays.iter().enumerate() {
            let Some(state) = states[game_id] else { continue };
            replay.game_id.set(game_id as u64);
            replay.player.set(Some(PlayerState { describes_only_player: !tree.player_usage.names_side, ..state }));
            all_hits.extend(find_game_hits(replay, pattern));
        }
        matching_query_count += usize::from(!all_hits.is_empty());
        let with_steps = has_earliest_match(pattern, false);
        let query = bind_sets(Query::from(tree)).with_player(Player::new(NAMES).unwrap());
        let options = Options { threads: NonZeroUsize::new(1 + query_index % 3), ..Options::default() };
        for (index, _) in [&indexes[query_index % 2], &indexes[2 + query_index % 3]] {
            assert_eq!(find_mismatch(index, &query, &options, &all_hits, with_steps), None, "{text}");
        }
    }
    assert!(matching_query_count > PLAYER_QUERY_COUNT / 2, "only {matching_query_count} queries match");
}

#[test]
fn query_rejected_as_unsatisfiable_has_no_match() {
    let (games, queries) = generate_games_and_queries(get_seed(), 3 * QUERY_COUNT);
    let is_unsatisfiable = |text: &&String| {
        parse(text).is_err_and(|mistake| !mistake.message.starts_with("`ray`")) && !text.starts_with('{')
    };
    let rejected: Vec<_> = queries.iter().filter(is_unsatisfiable).collect();
    assert!(rejected.len() > 100);
    for text in rejected {
        // The parser accepts an unsatisfiable pattern inside `never`, which gives access to its syntax tree.
        let (definitions, body) = text
            .rsplit_once(';')
            .map_or((String::new(), &text[..]), |(definitions, body)| (format!("{definitions};"), body));
        let Pattern::Step(aixq_grammar::Condition::Never(pattern, _), 1) =
            parse(&format!("{definitions} never({body})")).unwrap().pattern
        else {
            panic!("{text}");
        };
        assert_eq!(find_reference_hits(&games, &pattern).first(), None, "{text}");
    }
}

#[test]
fn generators_cover_every_keyword_and_chess_rule() {
    let (games, queries) = generate_games_and_queries(DEFAULT_SEED, QUERY_COUNT);
    let player_queries = RandomQueries::new(DEFAULT_SEED, &games).iter_player_queries().take(PLAYER_QUERY_COUNT);
    let mut generator = RandomQueries::new(DEFAULT_SEED, &games);
    let tablebase_queries = (0..20).map(|_| generator.expand_rule("tablebase_query", 2));
    let queries = Vec::from_iter(queries.into_iter().chain(player_queries).chain(tablebase_queries));
    let accepted = queries.iter().filter(|text| parse(text).is_ok());
    let used_words: HashSet<_> =
        accepted.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
    let is_key_only = |word: &str| {
        let mut rows = TERMS.iter().filter(|term| term.name == word).peekable();
        rows.peek().is_some() && rows.all(|term| term.category == Category::Key)
    };
    let is_pattern_name = |word: &str| get_named_patterns().iter().any(|pattern| pattern.name == word);
    let unused_words: Vec<_> = list_words()
        .into_iter()
        .filter(|word| !used_words.contains(word) && !is_key_only(word) && !is_pattern_name(word))
        .collect();
    assert_eq!(unused_words, [""; 0]);

    let iter_moves = || games.iter().flat_map(|game| &game.moves);
    assert!(
        iter_moves().any(|chess_move| chess_move.is_en_passant())
            && iter_moves().any(|chess_move| chess_move.is_promotion())
            && iter_moves().any(|chess_move| chess_move.is_castle())
    );
    let iter_start_positions = || games.iter().map(|game| &game.positions[0]);
    assert!(iter_start_positions().any(|start| start.turn() == Color::Black));
    assert!(iter_start_positions().any(|start| start.castles().mode() == CastlingMode::Chess960));
    assert!(games.iter().any(|game| game.moves.len() > 256));
    assert!(games.iter().any(|game| game.positions.last().unwrap().is_checkmate()));
    assert!(games.iter().any(|game| game.game.clocks.contains(&None) && !game.game.evaluations.is_empty()));
}

/// Asserts that each of `queries` has the reference evaluator's hits in `games` on every vector path, and has some.
fn assert_reference_hits(games: &[Game], queries: &[&str]) {
    let index = Index::from_games(games, SegmentOptions::default()).unwrap();
    let build_replays = || games.iter().map(Replay::new).collect::<Vec<_>>();
    queries.par_iter().with_min_len(8).for_each_init(build_replays, |replays, text| {
        let all_hits = find_reference_hits(replays, &parse(text).unwrap().pattern);
        assert!(!all_hits.is_empty(), "`{text}` has no match");
        for simd_level in SimdLevel::ALL {
            let options = Options { simd_level, ..Options::default() };
            let mismatch = find_mismatch(&index, &Query::parse(text).unwrap(), &options, &all_hits, true);
            assert_eq!(mismatch, None, "`{text}` on {simd_level:?}");
        }
    });
}

/// Returns a game without moves for each of `fens` and for its color-flipped position, followed by random games.
fn build_games(fens: &[&str], random_game_count: usize) -> Vec<Game> {
    let setups = fens.iter().map(|fen| Setup::from(fen.parse::<Fen>().unwrap()));
    let build_game =
        |setup: Setup| Game { start: Some(setup.position(CastlingMode::Chess960).unwrap()), ..Game::default() };
    let special_games = setups.flat_map(|setup| [setup.clone(), setup.into_mirrored()]).map(build_game);
    special_games.chain(RandomGames::new(get_seed()).take(random_game_count)).collect()
}

/// Random queries rarely contain `legal gives_mate`, and its bitboard prefilter must have no false negatives.
#[test]
fn mate_prefilter_has_no_false_negatives() {
    let rare_mates = [
        "8/1K6/2Q5/3Pp3/3B3R/8/7N/7k w - e6 0 1",
        "8/k1K5/p1B5/1pP5/7Q/8/b3p3/8 w - b6 0 1",
        "8/8/2p1P1p1/8/1p6/8/2Q5/R3K2k w A - 0 1",
        "8/4p3/8/8/4b3/8/7Q/1k2K1R1 w G - 0 1",
        "4rkr1/4p1p1/8/8/8/8/8/4K2R w H - 0 1",
        // Discovered by a pawn push, by a pawn capture, and by the king.
        "6bk/7p/8/8/3P4/8/1B6/K7 w - - 0 1",
        "6rk/6p1/6n1/7P/8/8/8/K6R w - - 0 1",
        "R1K4k/6pp/8/8/8/8/8/8 w - - 0 1",
        // The checker is supported by a piece of the same role, and the only defender is pinned.
        "6bk/7p/8/8/8/8/6R1/K5R1 w - - 0 1",
        "6bk/6pp/8/8/5N2/8/8/K6R w - - 0 1",
        // The checker captures the only piece that could interpose.
        "3r2k1/5ppp/8/8/8/8/8/K2R4 w - - 0 1",
    ];
    let pattern = parse("legal gives_mate").unwrap().pattern;
    assert!(build_games(&rare_mates, 0).iter().all(|game| !Replay::new(game).find_matches(&pattern).is_empty()));
    assert_reference_hits(&build_games(&rare_mates, 500), &["legal gives_mate"]);
}

#[test]
fn set_wise_move_generation_matches_reference_evaluator() {
    let special_positions = [
        "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
        "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1",
        "1r2kr2/8/8/8/8/8/8/R3K2R w KQ - 0 1",
        "3k4/8/8/8/8/8/8/R3K2R w KQ - 0 1",
        "8/8/8/K1pP3r/8/8/8/7k w - c6 0 1",
        "8/8/8/R1pP3k/8/8/8/K7 w - c6 0 1",
        "n1n4k/1P6/8/8/8/8/8/K7 w - - 0 1",
    ];
    let queries = [
        "legal_moves = 1",
        "legal_moves != 3",
        "legal_moves > 8",
        "legal_moves in 4..6",
        "legal_moves - ply in (-7, 0, 9, 14, 15, 16, 17, 18, 21, 24, 25, 26, 33, 48)",
        "not legal capture",
        "legal castle",
        "legal plays O-O-O",
        "legal en_passant",
        "legal promotion",
        "legal gives_check",
        "legal plays O-O-O+",
        "legal plays d8=N+ or legal plays Nf3+ or legal plays dxc6+ or legal plays Qxe5+",
        "legal move from pinned",
        "legal move from [Kk] to c1-8",
        "legal move captures (passed on a-h4-5)",
        "any(x in [Pp], legal move from x to a-h4 and not legal move captures x)",
    ];
    assert_reference_hits(&build_games(&special_positions, 40), &queries);
}

#[test]
fn restricted_quantifier_domains_match_reference_evaluator() {
    let queries = [
        "any(x in white, count(black attacked_by x) >= 2)",
        "any(x in black, count([white, empty] attacked_by x) >= 9)",
        "any(x in white, count(black attacked_by x attacked_by black) >= 4)",
        "any(x in white, count((black attacked_by x) except (black attacked_by black)) = 2)",
        "any(x in empty, count(black attacks x) >= 3)",
        "any(x in black, count([white, black] attacks x) = 2 and x attacks P)",
        "any(x in white, x attacked_by p attacks q)",
        "any(x in white, (x attacks r) except (x attacked_by white))",
        "any(x in N, any(y in black, count(black attacked_by x attacked_by y) >= 2))",
        "any(x in [Pp], move captures x and en_passant)",
        "any(x in empty, before(before(move from x)) and after(move to x))",
        "any(x in white, after(after(move from x)) and later(move to x))",
        "any(x in white, any(y in black, move from x captures y))",
        "all(x in [NB], count(white attacks x) >= 2) and N",
    ];
    assert_reference_hits(&build_games(&[], 40), &queries);
}

#[test]
fn constraints_across_moments_match_reference_evaluator() {
    let queries = [
        "move to moved",
        "move from before(moved) to after(after(from_square))",
        "move to before(after(to_square)) or move from after(before(from_square))",
        "capture and after(move from [qrb] to moved and after(move from defended and white attacks p))",
        "white_to_move and before(before(not move to moved and N on c-f3-6 attacked_by P))",
        "true and after(after(move from (black attacks after(to_square)) captures worth_less(from_square)))",
        "any(x in white, check and after(move from x to moved and x attacks black))",
        "capture and before(from_square) on between(from_square, to_square)",
        "count(defended) < 8 and count(hanging) > count(before(hanging))",
    ];
    assert_reference_hits(&build_games(&[], 20), &queries);
}

/// The knights repeat positions with and without castling rights and an en passant capture.
#[test]
fn repetitions_match_reference_evaluator() {
    let knight_moves = "Nf3 Nc6 Ng1 Nb8 ";
    let lines = [
        format!("e4 a6 e5 d5 {}", knight_moves.repeat(3)),
        format!("e4 a6 e5 h5 {}", knight_moves.repeat(3)),
        format!("Nf3 Nf6 {}", "Rg1 Rg8 Rh1 Rh8 ".repeat(3)),
        format!(
            "e3 e6 {}",
            "Ke2 Ke7 Ke1 Ke8 Qf3 Qf6 Qe2 Qd8 Qd1 Qe7 Qe2 Qd8 Qd1 Nc6 Nf3 Nb8 Ng1 Qf6 Qf3 Qe7 Qd1 Qd8 ".repeat(20)
        ),
    ];
    let play_line = |line: &String| {
        let mut position = Chess::new();
        let play_move = |san: &str| {
            let chess_move = san.parse::<San>().unwrap().to_move(&position).unwrap();
            let ply = Ply::new(position.turn(), chess_move);
            position.play_unchecked(chess_move);
            ply.with_check(position.is_check())
        };
        Game { plies: line.split_whitespace().map(play_move).collect(), ..Game::default() }
    };
    let games: Vec<_> = lines.iter().map(play_line).chain(build_games(&[], 20)).collect();
    let queries =
        ["repetitions = 1", "repetitions = 2", "repetitions >= 3", "repetitions != 3", "repetitions + 400 > ply"];
    assert_reference_hits(&games, &queries);
}

#[test]
fn disjunction_of_many_positions_matches_reference_evaluator() {
    let games = build_games(&[], 40);
    let replays: Vec<_> = games.iter().map(Replay::new).collect();
    let positions = replays.iter().flat_map(|replay| &replay.positions).step_by(37);
    let format_alternative = |(index, position): (usize, &Chess)| {
        let fen = Fen::from_position(position, EnPassantMode::Always).to_string();
        let fields: Vec<_> = fen.split(' ').take(1 + index % 4).collect();
        format!("fen \"{}\"{}", fields.join(" "), ["", "", " and capture"][index % 3])
    };
    let disjunction = positions.enumerate().map(format_alternative).collect::<Vec<_>>().join(" or ");
    assert_reference_hits(&games, &[&disjunction, &format!("not ({disjunction} or check)")]);
}

/// Once most games of a batch match, the next batches skip the plies after each game's first match.
#[test]
fn frequent_first_matches_match_reference_evaluator() {
    let queries = ["flipcolor(ray([QR], [NB], black))", "ply > 40 and legal capture", "pinned and ply_count > 9"];
    assert_reference_hits(&build_games(&[], 300), &queries);
}
