//! Endpoints for single games.

use std::{io::Write, sync::Arc};

use axum::{
    extract::{Path, State, rejection::PathRejection},
    http::StatusCode,
};
use serde::Serialize;
use serde_json::{Map, Value};
use shakmaty::{Chess, Position};
use utoipa::ToSchema;

use super::{
    context::TaskContext,
    error::{ApiError, ApiResult},
    positions::{PlayedMove, format_fen, play_move},
    service::Service,
};
use crate::{
    Cell, Error, Query,
    game::{BranchCursor, Evaluation, Game, LineView, Milliseconds, Ply, TextHeader},
    source::write_pgn,
};

/// A move of a game, with the clock, evaluation and annotations recorded after it.
#[derive(Serialize, ToSchema)]
struct AnnotatedMove {
    #[serde(flatten)]
    played_move: PlayedMove,
    /// The mover's remaining time, in seconds.
    #[schema(value_type = Option<f64>)]
    clock: Cell<'static>,
    /// The evaluation in pawns, from White's side.
    #[schema(value_type = Option<f64>)]
    eval: Cell<'static>,
    /// The number of moves to mate. It is negative if Black mates.
    mate_in: Option<i16>,
    /// The search depth of the evaluation.
    #[serde(skip_serializing_if = "Option::is_none")]
    depth: Option<u16>,
    /// The codes of the move's NAGs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    nags: Vec<u8>,
    /// The comments after the move, as written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    comments: Vec<String>,
}

/// The main line or a variation.
#[derive(Serialize, ToSchema)]
struct AnnotatedLine {
    /// The comments before the first move, as written.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    comments: Vec<String>,
    moves: Vec<AnnotatedMove>,
    /// The movetext from the first move that cannot be replayed.
    #[serde(skip_serializing_if = "String::is_empty")]
    remainder: String,
}

/// An alternative to one move of another line.
#[derive(Serialize, ToSchema)]
struct AnnotatedVariation {
    /// The index of that line in `variations`, or null for the main line.
    parent: Option<usize>,
    /// The number of plies from the start of the game to the variation's first move.
    ply: usize,
    #[serde(flatten)]
    line: AnnotatedLine,
}

/// Replays `line` from `position`, its first position.
fn annotate_line(line: LineView<'_>, mut position: Chess) -> AnnotatedLine {
    let annotations = line.annotations;
    let collect_comments = |ply_count: usize| {
        let comments = annotations.get_comments(ply_count.saturating_sub(1)).iter();
        comments
            .filter(|comment| comment.ply_count == ply_count)
            .map(|comment| comment.content.trim_end().to_owned())
            .collect()
    };
    let annotate_move = |(ply_index, ply): (usize, &Ply)| {
        let evaluation = line.evaluations.get(ply_index).copied().flatten();
        let chess_move = ply.to_move(position.turn());
        AnnotatedMove {
            played_move: play_move(&mut position, chess_move),
            clock: line.get_clock(ply_index).map(Milliseconds::to_seconds).into(),
            eval: evaluation
                .filter(|evaluation| evaluation.to_mate_distance().is_none())
                .map(|evaluation| f64::from(evaluation.0) / 100.0)
                .into(),
            mate_in: evaluation.and_then(Evaluation::to_mate_distance),
            depth: annotations.depths.get(ply_index).copied().flatten(),
            nags: annotations.get_nags(ply_index).iter().map(|nag| nag.code).collect(),
            comments: collect_comments(ply_index + 1),
        }
    };
    let moves = line.plies.iter().enumerate().map(annotate_move).collect();
    AnnotatedLine { comments: collect_comments(0), moves, remainder: annotations.remainder.clone() }
}

#[derive(Serialize, ToSchema)]
pub(super) struct GameResponse {
    /// The game's number in the index.
    game: u64,
    /// The PGN tags.
    #[schema(value_type = HashMap<String, String>)]
    tags: Map<String, Value>,
    /// The FEN before the first move.
    start: String,
    #[serde(flatten)]
    main_line: AnnotatedLine,
    /// All variations, in PGN order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variations: Vec<AnnotatedVariation>,
}

/// Looks up `id` as a Lichess ID, then as a numeric game ID. Explorer responses use both forms.
fn find_game(TaskContext { index, options, .. }: &TaskContext, id: &str) -> ApiResult<(u64, Game)> {
    if id.len() == 8 && id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        let query = Query::parse(&format!("lichess_id = \"{id}\"")).map_err(Error::from)?;
        for hit in index.search(&query).options(options.clone()).hits()? {
            // Queries are case-insensitive, but Lichess IDs are case-sensitive.
            if let Some(game) =
                index.read_game(hit.game)?.filter(|game| game.headers.get(TextHeader::LichessId) == Some(id))
            {
                return Ok((hit.game, game));
            }
        }
    }
    let not_found = || ApiError::new(StatusCode::NOT_FOUND, format!("game `{id}` not found"));
    let game_id = id.parse().map_err(|_| not_found())?;
    Ok((game_id, index.read_game(game_id)?.ok_or_else(not_found)?))
}

type IdPath = Result<Path<String>, PathRejection>;

async fn respond_with_game(
    service: Arc<Service>,
    id: IdPath,
    encode_response: fn(&TaskContext, u64, Game) -> ApiResult,
) -> ApiResult {
    let Path(id) = id.map_err(|rejection| ApiError::invalid_parameter("id", rejection.body_text()))?;
    let task = move |context: &TaskContext| {
        let (game_id, game) = find_game(context, &id)?;
        encode_response(context, game_id, game)
    };
    service.run_task(task).await
}

pub(super) async fn get_game(State(service): State<Arc<Service>>, id: IdPath) -> ApiResult {
    respond_with_game(service, id, |context, game_id, game| {
        let mut tags = Map::new();
        game.for_each_tag(|name, value| drop(tags.insert(name.into(), value.into())));
        let position = game.start.clone().unwrap_or_default();
        let start = format_fen(&position);
        let main_line = annotate_line(game.get_line(None), position);
        let mut cursor = BranchCursor::new(&game);
        let variations = game.annotations.variations.iter().enumerate().map_while(|(variation_index, variation)| {
            let line = annotate_line(game.get_line(Some(variation_index)), cursor.seek(variation_index)?.to_chess()?);
            Some(AnnotatedVariation { parent: variation.parent, ply: variation.branch_ply, line })
        });
        context.encode_json(&GameResponse { game: game_id, tags, start, main_line, variations: variations.collect() })
    })
    .await
}

pub(super) async fn get_game_pgn(State(service): State<Arc<Service>>, id: IdPath) -> ApiResult {
    respond_with_game(service, id, |context, _, game| {
        let mut text = Vec::new();
        write_pgn(&game, None, &mut text);
        context.encode_pgn(|body| Ok(body.write_all(&text).map_err(Error::Output)?))
    })
    .await
}
