//! Locates the files of the Aix Lichess database on the Hugging Face Hub.

use serde::Deserialize;

use super::{
    client::Client,
    file::RemoteFile,
    message::{Failure, Request, Response},
};
use crate::source::aix::Level;

const DATASET: &str = "datasets/thomasd1/aix-lichess-database";
/// The database has a few hundred files, and a page lists up to 1,000.
const MAX_PAGE_COUNT: usize = 100;

#[derive(Deserialize)]
struct TreeEntry {
    path: String,
}

fn build_request(target: &str) -> Request {
    Request::for_service("HF_ENDPOINT", "https://huggingface.co", target).with_token("HF_TOKEN")
}

/// Opens the file of `month`, which is `YYYY-MM`.
pub(super) fn open_month(client: Client, month: &str, level: Level) -> Result<RemoteFile, Failure> {
    let make_missing_error =
        || Failure::Permanent(format!("the Aix database has no such month at level {}", level.name()));
    let file_name = format!("aix_lichess_{month}_{}.parquet", level.name());
    let path = match level {
        Level::Low | Level::High => format!("{}_compression/{file_name}", level.name()),
        // No published source names the directory of this level.
        Level::Medium => {
            list_files(&client)?.into_iter().find(|path| path.ends_with(&file_name)).ok_or_else(make_missing_error)?
        }
    };
    match RemoteFile::open(client, build_request(&format!("/{DATASET}/resolve/main/{path}"))) {
        Err(Failure::NotFound) => Err(make_missing_error()),
        result => result,
    }
}

fn list_files(client: &Client) -> Result<Vec<String>, Failure> {
    let mut paths = Vec::new();
    let mut query = "recursive=true".to_owned();
    for _ in 0..MAX_PAGE_COUNT {
        let request = build_request(&format!("/api/{DATASET}/tree/main?{query}"));
        let (next_query, entries): (_, Vec<TreeEntry>) = client.retry(|| {
            let response = client.send(&request)?;
            Ok((parse_next_query(&response), response.read_json()?))
        })?;
        paths.extend(entries.into_iter().map(|entry| entry.path));
        let Some(next_query) = next_query else { break };
        query = next_query;
    }
    Ok(paths)
}

/// Returns the query of the next page's URL. Its host is ignored, so that the token cannot be sent to another.
fn parse_next_query(response: &Response) -> Option<String> {
    let link = response.get_header("link")?.split('<').find(|link| link.contains(r#"rel="next""#))?;
    Some(link.split_once('>')?.0.split_once('?')?.1.into())
}
