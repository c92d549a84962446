//! Public functions return an error or a result, and never panic, for arguments that no reader would produce.

use std::num::NonZeroUsize;

use aixq::{
    Cell, Index, Options, Query, SegmentOptions, explorer,
    game::{Comment, Date, Ending, Game, MAX_PLIES, Milliseconds, Nag, Ply, Variation, random::RandomGames},
    output::{self, Format, Heatmap, Style},
    shakmaty::{CastlingMode, Color, Move, Role, Square, fen::Fen},
    source::{AixRows, AixWriter, Columns, Level, write_pgn},
    stats,
};
use fastrand::Rng;

/// Overwrites some fields of a game. The game may stay valid.
type Mutation = fn(&mut Game, &mut Rng);

fn generate_ply(rng: &mut Rng) -> Ply {
    let [from, to] = [(); 2].map(|()| Square::ALL[rng.usize(..64)]);
    let [role, other_role] = [(); 2].map(|()| Role::ALL[rng.usize(..6)]);
    let chess_move = match rng.u8(..8) {
        0 => Move::Castle { king: from, rook: to },
        1 => Move::EnPassant { from, to },
        2 => Move::Put { role, to },
        _ => Move::Normal { role, from, to, capture: rng.bool().then_some(other_role), promotion: None },
    };
    Ply::new(Color::from_white(rng.bool()), chess_move).with_check(rng.bool())
}

fn generate_variation(game: &Game, rng: &mut Rng) -> Variation {
    Variation {
        parent: rng.choice([None, Some(0), Some(1), Some(usize::MAX)]).flatten(),
        branch_ply: rng.choice([0, 1, game.plies.len(), usize::MAX]).unwrap(),
        plies: game.plies.iter().copied().take(rng.usize(..3)).collect(),
        clocks: vec![Some(1); rng.usize(..3)],
        ..Variation::default()
    }
}

const MUTATIONS: [Mutation; 16] = [
    |game, rng| game.plies.extend((0..40).map(|_| generate_ply(rng))),
    |game, rng| rng.shuffle(&mut game.plies),
    |game, rng| game.plies.truncate(rng.usize(..4)),
    |game, _| game.plies.insert(0, Ply::from_ending(Ending::Mate)),
    |game, _| game.ending = Ending::Mate,
    |game, _| game.clocks.resize(game.plies.len() + 3, Some(60)),
    |game, _| game.clocks = vec![Some(u32::MAX); game.plies.len()],
    |game, _| game.evaluations.resize(game.plies.len() + 3, None),
    |game, _| game.headers.date = Some(Date { year: u16::MAX, month: u8::MAX, day: u8::MAX }),
    |game, rng| game.headers.utc_timestamp = rng.choice([i64::MIN, -100_000_000_000, i64::MAX]),
    |game, _| (game.headers.time_initial, game.headers.time_increment) = (Some(u32::MAX), Some(u32::MAX)),
    |game, _| game.headers.tags.push((String::new(), "\0".into())),
    |game, rng| game.annotations.variations = (0..3).map(|_| generate_variation(game, rng)).collect(),
    |game, _| {
        let line = &mut game.annotations.main_line;
        line.comments = [usize::MAX, 1, 0].map(|ply_count| Comment { ply_count, content: "}".into() }).into();
        line.nags = [usize::MAX, 0].map(|ply_count| Nag { ply_count, code: 0 }).into();
    },
    |game, rng| {
        let len = game.plies.len() + rng.usize(..2);
        game.annotations.main_line.move_times = vec![Some(Milliseconds(u64::MAX)); len];
        game.annotations.main_line.clock_fractions = vec![rng.choice([999, u16::MAX]); len];
    },
    |game, _| {
        game.start = "4k3/8/8/8/8/8/8/4K3 b - - 0 1".parse::<Fen>().unwrap().into_position(CastlingMode::Standard).ok()
    },
];

#[test]
fn mutated_games_are_rejected_or_processed() {
    let mut rng = Rng::with_seed(3);
    let options = SegmentOptions { build_posting_lists: false, ..SegmentOptions::default() };
    let empty_index = Index::from_games([], options).unwrap();
    let query = Query::parse("end").unwrap();
    let mut rejected_count = 0;
    for (mut game, mutate) in RandomGames::new(5).zip(MUTATIONS.iter().cycle()).take(6 * MUTATIONS.len()) {
        game.validate().unwrap();
        mutate(&mut game, &mut rng);
        write_pgn(&game, Some((usize::MAX, "}")), &mut Vec::new());
        game.for_each_tag(|_, _| {});
        game.annotations.encode_into(&mut Vec::new());
        assert_eq!(game.compute_time_spent().len(), game.plies.len());
        assert_eq!(game.iter_lines().next().unwrap().game.plies, game.plies);
        let is_valid = game.validate().is_ok();
        for level in [Level::Low, Level::Medium, Level::High] {
            let mut rows = AixRows::new(level);
            rows.push(&game);
            let mut writer = AixWriter::new(Vec::new(), Columns::Auto);
            assert_eq!(writer.append(rows).and_then(|()| writer.finish()).is_ok(), is_valid);
        }
        assert_eq!(empty_index.novelty(&game, None, &Options::default()).is_ok(), is_valid);
        match Index::from_games([&game], options) {
            Ok(index) => {
                for format in [Format::Jsonl, Format::Pgn] {
                    let summary = output::write_rows(&index.search(&query), format, Style::default(), Vec::new());
                    assert_eq!(summary.unwrap().row_count, 1);
                }
            }
            Err(error) => {
                assert!(!is_valid && error.to_string().starts_with("invalid game 0: "), "{error}");
                rejected_count += 1;
            }
        }
    }
    assert!(rejected_count > 3 * MUTATIONS.len());
}

#[test]
fn a_game_above_the_ply_limit_is_rejected() {
    let game = Game { plies: vec![generate_ply(&mut Rng::with_seed(0)); MAX_PLIES + 1], ..Game::default() };
    let error = Index::from_games([&Game::default(), &game], SegmentOptions::default()).err().unwrap();
    assert_eq!(error.to_string(), "invalid game 1: `plies` exceeds the limit of 20000");
}

#[test]
fn zero_and_maximum_limits_give_the_usual_results() {
    let games: Vec<_> = RandomGames::new(1).take(3).collect();
    let query = Query::parse("start").unwrap();
    for limit in [0, usize::MAX] {
        let segment_options = SegmentOptions {
            memory_limit: limit as u64,
            max_game_count: limit,
            position_bits: Some(limit as u32),
            min_hot_game_count: limit,
            ..SegmentOptions::default()
        };
        let index = Index::from_games(&games, segment_options).unwrap().with_base_game_id(limit as u64);
        let options = Options { threads: NonZeroUsize::new(limit), ..Options::default() };
        let search = index.search(&query).options(options.clone());
        assert_eq!(search.hits().unwrap().len(), 3);
        let page = search.clone().each(true).sample(limit as u32).sort("year".parse().unwrap()).limit(limit as u64);
        assert_eq!(page.rows().unwrap().len(), limit.min(3));

        let request = stats::Request { limit: Some(limit), min_count: limit as u64, ..stats::Request::default() };
        assert_eq!(search.stats(&request).unwrap().matches, 3);
        assert_eq!(
            search
                .stats(&stats::Request { max_groups: Some(limit), skip: limit, memory: limit as u64, ..request })
                .is_ok(),
            limit > 0
        );

        let mut request = explorer::Request::parse("").unwrap();
        [request.max_moves, request.top_games, request.recent_games] = [limit; 3];
        let mut merged = explorer::Part::empty(&request);
        merged.merge(index.explore_part(&request, &options).unwrap(), limit as u64);
        assert_eq!(merged.to_response(&request).results, index.explore(&request, &options).unwrap().results);
    }
    assert_eq!(output::render_outcome_bar([u64::MAX, 0, u64::MAX], Style::default()), "██████████░░░░░░░░░░");
}

#[test]
fn a_table_with_inconsistent_fields_is_an_error() {
    let games: Vec<_> = RandomGames::new(1).take(3).collect();
    let index = Index::from_games(&games, SegmentOptions::default()).unwrap();
    let request = stats::Request { by: vec!["to".parse().unwrap()], ..stats::Request::default() };
    let table = index.search(&"move".parse().unwrap()).stats(&request).unwrap();
    let mutations: [fn(&mut stats::Table); 4] = [
        |table| table.key_count = usize::MAX,
        |table| table.columns.clear(),
        |table| table.rows[0].clear(),
        |table| table.rows[0].push(Cell::Missing),
    ];
    for mutate in mutations {
        let mut table = table.clone();
        mutate(&mut table);
        assert!(Heatmap::new(&table).is_err());
        assert!(output::write_stats(&table, Format::Table, Style::default(), Vec::new()).is_err());
    }
}
