//! Move generation and PGN parsing for the web page, which has no chess logic.

use std::{ops::ControlFlow, sync::Arc};

use axum::extract::State;
use serde::{Deserialize, Serialize};
use shakmaty::{CastlingMode, Chess, EnPassantMode, Move, Position, fen::Fen, san::SanPlus};
use utoipa::ToSchema;

use super::{
    context::TaskContext,
    error::{ApiError, ApiResult},
    params::Params,
    service::Service,
};
use crate::{
    game::{Game, Ply},
    request::ExploreRequest,
    source::{self, ReadOptions, VecCollector},
};

/// A move, and the position after it.
#[derive(Serialize, ToSchema)]
pub(super) struct PlayedMove {
    uci: String,
    san: String,
    fen: String,
}

pub(super) fn format_fen(position: &Chess) -> String {
    Fen::from_position(position, EnPassantMode::Legal).to_string()
}

pub(super) fn play_move(position: &mut Chess, chess_move: Move) -> PlayedMove {
    let san = SanPlus::from_move_and_play_unchecked(position, chess_move).to_string();
    // As in the explorer, castling is encoded as king-to-rook.
    PlayedMove { uci: chess_move.to_uci(CastlingMode::Chess960).to_string(), san, fen: format_fen(position) }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PositionParams {
    /// A FEN. The default is the starting position.
    #[schema(examples("rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1"))]
    fen: Option<String>,
    /// Comma-separated UCI moves to play from the position.
    #[schema(examples("e7e5,g1f3"))]
    play: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct PositionResponse {
    /// The FEN before the first move.
    start: String,
    /// The moves of `play`.
    moves: Vec<PlayedMove>,
    /// The legal moves in the last position.
    legal: Vec<PlayedMove>,
}

pub(super) async fn get_position(
    State(service): State<Arc<Service>>,
    Params(params): Params<PositionParams>,
) -> ApiResult {
    let request = ExploreRequest { position: params.fen, play: params.play, ..ExploreRequest::default() };
    let task = move |context: &TaskContext| {
        let mut start = None;
        let mut moves = Vec::new();
        let end = request.parse_with_moves(|position, chess_move| {
            start.get_or_insert_with(|| format_fen(position));
            moves.push(play_move(&mut position.clone(), chess_move));
        })?;
        let end = end.position();
        let legal = end.legal_moves().into_iter().map(|chess_move| play_move(&mut end.clone(), chess_move)).collect();
        context.encode_json(&PositionResponse { start: start.unwrap_or_else(|| format_fen(end)), moves, legal })
    };
    service.run_task(task).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LineParams {
    /// A game as PGN, with or without tags.
    #[schema(examples("1. e4 c5 2. Nf3"))]
    pgn: String,
}

#[derive(Serialize, ToSchema)]
pub(super) struct LineResponse {
    /// The FEN before the first move.
    start: String,
    /// The moves of the main line.
    moves: Vec<PlayedMove>,
}

fn read_first_game(pgn: &str) -> source::Result<Option<Game>> {
    let options = ReadOptions { strict: true, ..ReadOptions::default() };
    let mut first_game = None;
    source::read_pgn("the PGN", pgn.as_bytes(), &options, &VecCollector, |games, _| {
        first_game = games.into_iter().next();
        source::Result::<_>::Ok(if first_game.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(first_game)
}

pub(super) async fn get_line(State(service): State<Arc<Service>>, Params(params): Params<LineParams>) -> ApiResult {
    let task = move |context: &TaskContext| {
        let game = read_first_game(&params.pgn)
            .map_err(|error| ApiError::invalid_parameter("pgn", error))?
            .ok_or_else(|| ApiError::invalid_parameter("pgn", "the PGN has no game"))?;
        let mut position = game.start.clone().unwrap_or_default();
        let start = format_fen(&position);
        let play_ply = |ply: &Ply| {
            let chess_move = ply.to_move(position.turn());
            play_move(&mut position, chess_move)
        };
        let moves = game.get_line(None).plies.iter().map(play_ply).collect();
        context.encode_json(&LineResponse { start, moves })
    };
    service.run_task(task).await
}
