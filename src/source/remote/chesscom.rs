//! The games of a Chess.com account, from the monthly archives of the Published-Data API.
//!
//! An archive has the games that ended in its month. Chess.com caches each for up to a day, so the archive before the
//! latest can still gain games.

use std::ops::ControlFlow;

use aixq_index_format::{Cursor, MonthlyArchive};
use foldhash::HashSet;
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    client::Client,
    message::{Failure, Request, Response},
    page::{AccountGame, PageCallback},
};

/// The number of latest archives that each download requests again.
const OPEN_ARCHIVE_COUNT: usize = 2;

#[derive(Deserialize)]
struct ArchiveList {
    archives: Vec<String>,
}

#[derive(Deserialize)]
struct Archive {
    games: Vec<ArchivedGame>,
    #[serde(skip)]
    entity_tag: Option<String>,
}

#[derive(Deserialize)]
struct ArchivedGame {
    url: String,
    pgn: Option<String>,
}

/// Passes the games of `user` to `deliver`, except for those in and before `open_archives`.
pub(super) fn fetch_games(
    client: &Client,
    user: &str,
    mut open_archives: Vec<MonthlyArchive>,
    deliver: PageCallback<'_>,
) -> Result<ControlFlow<()>, Failure> {
    let mut months = client.retry(|| list_months(client, user))?;
    months.retain(|month| open_archives.first().is_none_or(|first| *month >= first.month));
    for month in months {
        let index = open_archives.binary_search_by(|archive| archive.month.cmp(&month)).unwrap_or_else(|index| {
            open_archives.insert(index, MonthlyArchive { month, ..MonthlyArchive::default() });
            index
        });
        let mut games = Vec::new();
        if let Some(archive) = client.retry(|| fetch_archive(client, user, &open_archives[index]))? {
            let mut known_hashes: HashSet<u64> =
                open_archives.iter().flat_map(|archive| &archive.game_hashes).copied().collect();
            open_archives[index].entity_tag = archive.entity_tag;
            for ArchivedGame { url, pgn } in archive.games {
                let hash = xxh3_64(url.as_bytes());
                if known_hashes.insert(hash) {
                    open_archives[index].game_hashes.push(hash);
                    games.push(AccountGame { url, pgn });
                }
            }
        }
        open_archives.drain(..(index + 1).saturating_sub(OPEN_ARCHIVE_COUNT));
        if deliver(games, Cursor::ChessCom(open_archives.clone())).is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Returns `YYYY/MM` for each archive, in ascending order.
fn list_months(client: &Client, user: &str) -> Result<Vec<String>, Failure> {
    let response = send_request(client, &build_request(user, "archives"))?;
    if matches!(response.status, 404 | 410) {
        return Err(Failure::Permanent("Chess.com has no such user".into()));
    }
    let parse_month = |url: &String| {
        let month = url.rsplit_once("/games/").map(|(_, month)| month.to_owned());
        month
            .filter(|month| month.bytes().all(|byte| byte.is_ascii_digit() || byte == b'/'))
            .ok_or_else(|| Failure::Permanent(format!("the archive URL {url:?} does not end in /games/YYYY/MM")))
    };
    let mut months =
        response.read_json::<ArchiveList>()?.archives.iter().map(parse_month).collect::<Result<Vec<_>, _>>()?;
    months.sort();
    Ok(months)
}

/// Returns `None` if the archive is unchanged since `known` was read, or if Chess.com has removed it permanently.
fn fetch_archive(client: &Client, user: &str, known: &MonthlyArchive) -> Result<Option<Archive>, Failure> {
    let mut request = build_request(user, &known.month);
    request.headers.extend(known.entity_tag.clone().map(|tag| ("if-none-match", tag)));
    let response = send_request(client, &request)?;
    let entity_tag = response.get_header("etag").map(String::from);
    match response.status {
        304 | 410 => Ok(None),
        404 => Err(Failure::Permanent(format!("{} for the archive of {}", response.describe_status(), known.month))),
        _ => Ok(Some(Archive { entity_tag, ..response.read_json()? })),
    }
}

fn build_request(user: &str, resource: &str) -> Request {
    Request::for_service("AIXQ_CHESSCOM_URL", "https://api.chess.com", &format!("/pub/player/{user}/games/{resource}"))
}

fn send_request(client: &Client, request: &Request) -> Result<Response, Failure> {
    let response = client.send(request)?;
    if response.status == 403 {
        let cause = response.describe_status();
        return Err(Failure::Permanent(format!(
            "{cause}; Chess.com asks for an email address, so set AIXQ_CONTACT to one"
        )));
    }
    Ok(response)
}
