//! The games of a Lichess account, from the export API.
//!
//! The export selects and orders games by their creation time. A game in progress is therefore recorded by its ID, and
//! requested again by each later download until it has ended.

use std::{
    io::{BufRead, BufReader, Read},
    ops::ControlFlow,
    time::{Duration, Instant},
};

use aixq_index_format::{Cursor, LichessCursor};
use serde::Deserialize;

use super::{
    client::{Client, RetryCount},
    message::{Failure, MAX_JSON_BYTES, Request},
    page::{AccountGame, PageCallback},
};

const EXPORT_PARAMETERS: &str = "pgnInJson=true&clocks=true&evals=true&opening=true";
/// The limit of the export by IDs.
const MAX_IDS_PER_REQUEST: usize = 300;
/// Lichess sends 20 to 60 games a second. They are delivered once there are this many, or after `MAX_PAGE_DURATION`.
const MAX_PAGE_GAME_COUNT: usize = 500;
const MAX_PAGE_DURATION: Duration = Duration::from_millis(500);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExportedGame {
    id: String,
    created_at: u64,
    status: String,
    pgn: Option<String>,
}

impl ExportedGame {
    fn is_ongoing(&self) -> bool {
        matches!(self.status.as_str(), "created" | "started")
    }

    /// Returns the game if it has ended. Lichess omits aborted games from an export of finished games too.
    fn into_finished(self) -> Option<AccountGame> {
        let is_finished = !self.is_ongoing() && self.status != "aborted";
        is_finished.then(|| AccountGame { url: format!("https://lichess.org/{}", self.id), pgn: self.pgn })
    }
}

/// Passes the finished games of `user` that follow `cursor` to `deliver`.
pub(super) fn fetch_games(
    client: &Client,
    user: &str,
    cursor: LichessCursor,
    deliver: PageCallback<'_>,
) -> Result<ControlFlow<()>, Failure> {
    let mut export = Export { client, cursor, games: Vec::new(), page_start: Instant::now(), deliver };
    if export.fetch_ongoing_games()?.is_break() {
        return Ok(ControlFlow::Break(()));
    }
    let mut retry_count = RetryCount::default();
    // A complete reply does not prove that no games remain, since a proxy can end one between two games.
    loop {
        let previous_cursor = export.cursor.clone();
        let result = export.fetch_new_games(user);
        let has_progressed = export.cursor != previous_cursor;
        if matches!(result, Ok(ControlFlow::Break(()))) || (has_progressed && export.deliver_page().is_break()) {
            return Ok(ControlFlow::Break(()));
        }
        if has_progressed {
            retry_count = RetryCount::default();
        }
        match result {
            Ok(_) if !has_progressed => return Ok(ControlFlow::Continue(())),
            Ok(_) => {}
            Err(failure) => client.wait_for_retry(failure, &mut retry_count)?,
        }
    }
}

struct Export<'a> {
    client: &'a Client,
    /// The position after `games`.
    cursor: LichessCursor,
    /// The games that are not yet delivered.
    games: Vec<AccountGame>,
    page_start: Instant,
    deliver: PageCallback<'a>,
}

impl Export<'_> {
    /// Delivers the games that were in progress and have ended since. A game that Lichess has deleted is forgotten.
    fn fetch_ongoing_games(&mut self) -> Result<ControlFlow<()>, Failure> {
        for ids in self.cursor.ongoing_ids.clone().chunks(MAX_IDS_PER_REQUEST) {
            let request = build_request(&format!("/api/games/export/_ids?{EXPORT_PARAMETERS}"));
            let request = Request { body: Some(ids.join(",")), ..request }.with_header("content-type", "text/plain");
            let games: Vec<_> = self.client.retry(|| open_export(self.client, &request)?.collect())?;
            let is_ongoing = |id: &String| games.iter().any(|game| game.id == *id && game.is_ongoing());
            self.cursor.ongoing_ids.retain(|id| !ids.contains(id) || is_ongoing(id));
            // The reply has the newest game first.
            self.games.extend(games.into_iter().rev().filter_map(ExportedGame::into_finished));
            if self.deliver_page().is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Reads one reply with the games that were created at or after the cursor.
    fn fetch_new_games(&mut self, user: &str) -> Result<ControlFlow<()>, Failure> {
        let mut target = format!("/api/games/user/{user}?{EXPORT_PARAMETERS}&ongoing=true&sort=dateAsc");
        if self.cursor.created_at > 0 {
            target += &format!("&since={}", self.cursor.created_at);
        }
        for game in open_export(self.client, &build_request(&target))? {
            self.add_game(game?);
            let is_page_full =
                self.games.len() >= MAX_PAGE_GAME_COUNT || self.page_start.elapsed() >= MAX_PAGE_DURATION;
            if is_page_full && self.deliver_page().is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Advances the cursor past `game`, unless it is past it already.
    fn add_game(&mut self, game: ExportedGame) {
        let cursor = &mut self.cursor;
        if game.created_at > cursor.created_at {
            cursor.created_at = game.created_at;
            cursor.latest_ids.clear();
        }
        if game.created_at == cursor.created_at && !cursor.latest_ids.contains(&game.id) {
            cursor.latest_ids.push(game.id.clone());
            cursor.ongoing_ids.extend(game.is_ongoing().then(|| game.id.clone()));
            self.games.extend(game.into_finished());
        }
    }

    fn deliver_page(&mut self) -> ControlFlow<()> {
        self.page_start = Instant::now();
        (self.deliver)(std::mem::take(&mut self.games), Cursor::Lichess(self.cursor.clone()))
    }
}

fn build_request(target: &str) -> Request {
    Request::for_service("AIXQ_LICHESS_URL", "https://lichess.org", target)
        .with_token("LICHESS_TOKEN")
        .with_header("accept", "application/x-ndjson")
}

/// Sends `request`, and iterates over the lines of the reply.
fn open_export(
    client: &Client,
    request: &Request,
) -> Result<impl Iterator<Item = Result<ExportedGame, Failure>> + use<>, Failure> {
    let response = client.send(request)?;
    let mut body = match response.status {
        401 => return Err(Failure::Permanent("Lichess rejected the token in LICHESS_TOKEN".into())),
        404 => return Err(Failure::Permanent("Lichess has no such user, or the account is closed".into())),
        _ => BufReader::new(response.require_success()?.body),
    };
    let mut line = Vec::new();
    Ok(std::iter::from_fn(move || {
        line.clear();
        while line.trim_ascii().is_empty() {
            line.clear();
            match body.by_ref().take(MAX_JSON_BYTES).read_until(b'\n', &mut line) {
                Ok(0) => return None,
                Ok(_) => {}
                Err(cause) => return Some(Err(Failure::from_body_error(cause))),
            }
        }
        Some(serde_json::from_slice(&line).map_err(Failure::from))
    }))
}
