//! Generates an Aix file with a given number of distinct synthetic games, for benchmarks at scale.
//!
//! Each game copies the headers, opening and length of a real game (its template), and continues with random legal
//! moves at about the template's capture rate. The output is deterministic for the same arguments.
//!
//!     cargo run --release --example generate -- REAL.parquet 20000000 generated.parquet

use std::{collections::HashSet, error::Error, fs::File, hash::BuildHasher, io::BufWriter, ops::ControlFlow};

use aixq::{
    game::{Chessboard, Game, Ply},
    source::{self, AixRows, AixWriter, Columns, Input, Level, ReadOptions, VecCollector},
};
use fastrand::Rng;
use rayon::prelude::*;
use shakmaty::{Bitboard, Role, Square, attacks};

const GAMES_PER_BLOCK: u64 = 10_000;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [input_path, game_count, output_path] = &args[..] else {
        return Err("usage: generate REAL_GAMES COUNT OUT.parquet".into());
    };
    let game_count = game_count.parse::<u64>()?;
    let mut templates = Vec::new();
    source::read(&Input::Path(input_path.into()), &ReadOptions::default(), &VecCollector, |games, _| {
        templates.extend(games.into_iter().filter(|game| game.start.is_none() && game.plies.len() >= 30));
        Ok::<_, source::Error>(ControlFlow::Continue(()))
    })?;

    let mut writer = AixWriter::new(BufWriter::new(File::create(output_path)?), Columns::Tags);
    let block_starts = Vec::from_iter((0..game_count).step_by(GAMES_PER_BLOCK as usize));
    let mut distinct_hashes = HashSet::new();
    for batch in block_starts.chunks(2 * rayon::current_num_threads()) {
        let blocks: Vec<_> = batch
            .par_iter()
            .map(|&block_start| generate_block(&templates, block_start, GAMES_PER_BLOCK.min(game_count - block_start)))
            .collect();
        for (rows, hashes) in blocks {
            distinct_hashes.extend(hashes);
            writer.append(rows)?;
        }
    }
    writer.finish()?;
    println!("{game_count} games, {} of them distinct", distinct_hashes.len());
    Ok(())
}

/// Generates `game_count` games, and returns their rows and a hash of each game's plies.
fn generate_block(templates: &[Game], seed: u64, game_count: u64) -> (AixRows, Vec<u64>) {
    let mut rng = Rng::with_seed(seed);
    let mut rows = AixRows::new(Level::Low);
    let mut game = Game::default();
    let hashes = (0..game_count).map(|_| {
        let template = &templates[rng.usize(..templates.len())];
        game.headers.clone_from(&template.headers);
        // Retry if fewer than 16 plies are random, because such a game could duplicate an earlier one.
        while generate_moves(template, &mut rng, &mut game) < 16 {}
        rows.push(&game);
        foldhash::quality::FixedState::default().hash_one(&game.plies)
    });
    let hashes = hashes.collect();
    (rows, hashes)
}

/// Fills `game` with the opening of `template` followed by random moves, and returns the number of random plies.
fn generate_moves(template: &Game, rng: &mut Rng, game: &mut Game) -> usize {
    let mut board = Chessboard::new(None);
    let opening_len = rng.usize(10..=(template.plies.len() - 16).min(30));
    template.plies[..opening_len].clone_into(&mut game.plies);
    game.plies.iter().for_each(|&ply| board.apply_ply(ply));
    let mut failure_count = 0;
    // After 1024 consecutive failures, either no legal move exists or `try_random_move` cannot generate it (en passant,
    // for example).
    while game.plies.len() < template.plies.len() && failure_count < 1024 {
        let must_capture = failure_count < 4 && template.plies[game.plies.len()].decode_action().captured.is_some();
        let ply = try_random_move(&mut board, rng, must_capture);
        failure_count = if ply.is_some() { 0 } else { failure_count + 1 };
        game.plies.extend(ply);
    }
    game.ending = board.compute_ending();
    game.plies.len() - opening_len
}

fn try_random_move(board: &mut Chessboard, rng: &mut Rng, must_capture: bool) -> Option<Ply> {
    let side = board.turn();
    let mut choose_square = |squares: Bitboard| rng.choice(squares);
    let from: Square = choose_square(board.by_color(side))?;
    let piece = board.piece_at(from)?;
    let mut targets = attacks::attacks(from, piece, board.occupied()) & !board.by_color(side);
    if piece.role == Role::Pawn {
        targets = targets & board.occupied() | Bitboard::from(from).shift(side.fold_wb(8, -8));
    }
    let to = choose_square(if must_capture { targets & board.occupied() } else { targets })?;
    board.play_move(from, to, (piece.role == Role::Pawn && Bitboard::BACKRANKS.contains(to)).then_some(Role::Queen))
}
