//! URLs of files.

use std::io::Write;

use super::*;
use crate::support::CLASSICS;

impl Fixture {
    /// Runs `aixq index` on the URL of `path`.
    #[track_caller]
    fn index_url(&self, path: &str, options: &[&str]) -> CommandOutput {
        self.run(&[&["index", &format!("{}{path}", self.server.url)], options].concat())
    }
}

fn encode_all_formats(numbers: Range<usize>) -> [Vec<u8>; 6] {
    let pgn = format_games(numbers.clone());
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("a.pgn", zip::write::SimpleFileOptions::default()).unwrap();
    [&mut gzip as &mut dyn Write, &mut bzip2, &mut zip].iter_mut().for_each(|writer| writer.write_all(&pgn).unwrap());
    let skippable_frame = [0x50, 0x2a, 0x4d, 0x18, 0, 0, 0, 0];
    let zstd = [&skippable_frame[..], &zstd::encode_all(&pgn[..], 1).unwrap()].concat();
    let zip = zip.finish().unwrap().into_inner();
    [pgn, zstd, gzip.finish().unwrap(), bzip2.finish().unwrap(), zip, encode_parquet(numbers)]
}

#[test]
fn every_format_is_read_with_and_without_ranges() {
    for file in encode_all_formats(0..25) {
        let fixture = Fixture::new(serve_file(file.clone()));
        fixture.index_url("/download?id=1", &[]).assert_success();
        fixture.assert_games(0..25);
        assert!(fixture.server.take_requests()[0].get_header("user-agent").unwrap().starts_with("aixq/"));

        fixture.server.set_handler(move |_| Reply::new(200, file.clone()).with_chunked_encoding());
        let output =
            fixture.run(&["convert", &format!("{}/a.parquet", fixture.server.url), "-o", "-"]).assert_success();
        assert_eq!(parse_game_numbers(&output.stdout), Vec::from_iter(0..25));
        assert_eq!(fixture.server.take_requests().len(), 1);
    }
}

#[test]
fn aix_file_gives_the_same_games_as_from_disk() {
    let path = CLASSICS.replace(".pgn", ".parquet");
    let fixture = Fixture::new(serve_file(std::fs::read(&path).unwrap()));
    let expected = fixture.run(&["convert", &path, "-o", "-"]).assert_success().stdout;
    assert_eq!(fixture.run(&["convert", &format!("{}/a.parquet", fixture.server.url), "-o", "-"]).stdout, expected);
    assert!(fixture.server.take_requests().iter().all(|request| !request.get_header("range").unwrap().ends_with('-')));
}

#[test]
fn cut_connection_resumes_at_its_offset() {
    for file in encode_all_formats(0..25) {
        let fixture = Fixture::new(move |request| Reply::from_file(request, &file).cut_after(100));
        fixture.index_url("/games", &[]).assert_success().assert_stderr_contains("the connection was interrupted");
        fixture.assert_games(0..25);
        assert!(fixture.server.take_requests()[1].get_range_start() > 0);
    }
}

#[test]
fn cut_connection_without_ranges_resumes_only_with_a_validator() {
    let build_reply = |request: &Request| Reply::new(200, format_games(0..25)).cut_after(1000 << (8 * request.index));
    let fixture = Fixture::new(build_reply);
    fixture.index_url("/a.pgn", &[]).assert_exit_code(1).assert_stderr_contains("the connection was interrupted");
    assert!(!fixture.sandbox.resolve_path("games.aixq").exists());

    fixture
        .server
        .set_handler(move |request| build_reply(request).with_header("Last-Modified", "Thu, 01 Jan 2026 00:00:00 GMT"));
    fixture.index_url("/a.pgn", &[]).assert_success();
    fixture.assert_games(0..25);
}

#[test]
fn file_that_changes_midway_is_an_error() {
    for (old, new) in encode_all_formats(10..35).into_iter().zip(encode_all_formats(40..70)) {
        let fixture = Fixture::new(move |request| match request.index {
            0 => Reply::from_file(request, &old).cut_after(100),
            _ => Reply::from_file(request, &new),
        });
        fixture.index_url("/games", &[]).assert_exit_code(1).assert_stderr_contains("changed on the server");
        fixture.assert_no_index();
        fixture.index_url("/games", &[]).assert_success();
        fixture.assert_games(40..70);
    }
}

#[test]
fn second_run_adds_only_appended_games() {
    for encode in [format_games, encode_parquet] {
        let fixture = Fixture::new(serve_file(encode(0..15)));
        fixture.index_url("/games", &[]).assert_success();
        fixture.server.take_requests();
        fixture.index_url("/games", &[]).assert_success().assert_stderr_contains("1 source unchanged");
        assert_eq!(fixture.server.take_requests().len(), 1);
        fixture.index_url("/mirror", &[]).assert_success().assert_stderr_contains("is already indexed, as http");

        fixture.server.set_handler(serve_file(encode(0..20)));
        fixture.index_url("/games", &[]).assert_success().assert_stderr_contains("has grown by 5 games");
        fixture.assert_games(0..20);

        fixture.server.set_handler(serve_file(encode(5..30)));
        fixture.index_url("/games", &[]).assert_exit_code(1).assert_stderr_contains("has changed since it was indexed");
        fixture.assert_games(0..20);
        fixture.index_url("/games", &["--replace"]).assert_success();
        fixture.assert_games(5..30);
        fixture.run(&["remove", "games.aixq", &format!("{}/games", fixture.server.url)]).assert_success();
        fixture.assert_games([]);
    }
}

#[test]
fn interrupted_pgn_keeps_the_games_that_arrived() {
    let file = format_games(0..9000);
    let first_file = file.clone();
    let fixture = Fixture::new(move |request| match request.index {
        0 => Reply::from_file(request, &first_file).cut_after(1_200_000),
        _ => Reply::new(403, ""),
    });
    fixture.index_url("/a.pgn", &[]).assert_exit_code(1).assert_stderr_contains("403 Forbidden");
    fixture.assert_no_index();
    fixture.server.set_handler(serve_file(file));
    fixture.index_url("/a.pgn", &[]).assert_success().assert_stderr_contains("continuing an interrupted download");
    fixture.assert_games(0..9000);
}

#[test]
fn errors_name_the_url_and_the_cause() {
    for (status, body, expected) in [
        (404, "", "/a.pgn: the server replied 404 Not Found"),
        (401, "", "401 Unauthorized"),
        (416, "", "the file is empty"),
        (206, "", "Content-Range"),
        (200, "", "has no readable game"),
        (200, "PAR1", "not in Parquet format"),
    ] {
        let fixture = Fixture::new(move |_| Reply::new(status, body));
        fixture.index_url("/a.pgn", &[]).assert_exit_code(1).assert_stderr_contains(expected);
        assert!(!fixture.sandbox.resolve_path("games.aixq").exists());
    }
    let fixture = Fixture::new(|_| Reply::new(302, "").with_header("Location", "/a.pgn"));
    fixture.index_url("/a.pgn", &[]).assert_exit_code(1).assert_stderr_contains("too many redirects");
    fixture.server.set_handler(|_| Reply::new(429, "").with_header("Retry-After", "7200"));
    fixture.index_url("/a.pgn", &[]).assert_exit_code(1).assert_stderr_contains("try again in 7200 s");
}

#[test]
fn rate_limit_and_server_error_are_retried() {
    let fixture = Fixture::new(|request| match request.index {
        0 => Reply::new(429, "").with_header("Retry-After", "1"),
        1 => Reply::new(502, ""),
        _ => Reply::from_file(request, &format_games(0..3)),
    });
    fixture.index_url("/a.pgn", &[]).assert_success().assert_stderr_contains("429 Too Many Requests; retrying in 1 s");
    fixture.assert_games(0..3);
}

#[test]
fn url_credentials_go_only_to_their_own_host() {
    let mirror = MockServer::start(serve_file(format_games(0..3)));
    let mirror_url = format!("{}/a.pgn?signature={TOKEN}", mirror.url);
    let fixture = Fixture::new(move |request| {
        Reply::new(302, "")
            .with_header("Location", if request.get_path() == "/latest" { "/a.pgn" } else { &mirror_url })
    });
    let url = format!("{}/latest?key={TOKEN}", fixture.server.url.replace("//", &format!("//me:{TOKEN}@")));
    fixture.run(&["index", &url]).assert_success();
    fixture.assert_games(0..3);
    let requests = fixture.server.take_requests();
    assert!(requests.iter().all(|request| request.get_header("authorization").unwrap().starts_with("Basic ")));
    assert_eq!(mirror.take_requests()[0].get_header("authorization"), None);
    assert!(fixture.run(&["info", "games.aixq"]).stdout.contains(&format!("{}/latest (query ", fixture.server.url)));

    mirror.set_handler(|_| Reply::new(404, ""));
    fixture.run(&["index", &url]).assert_exit_code(1);
    fixture.run(&["remove", "games.aixq", &url]).assert_success();
    fixture.run(&["remove", "games.aixq", &url]).assert_exit_code(1);
}

#[test]
fn other_commands_do_not_use_the_network() {
    let fixture = Fixture::new(serve_file(format_games(0..3)));
    let url = format!("{}/a.pgn", fixture.server.url);
    fixture.run(&["index", &url]).assert_success();
    fixture.server.take_requests();
    fixture.run(&["search", &url, "mate"]).assert_exit_code(1);
    fixture.run(&["novelty", "games.aixq", &url]).assert_exit_code(1);
    fixture.run(&["verify", "games.aixq"]).assert_success();
    fixture.run(&["index", CLASSICS]).assert_success();
    assert!(fixture.server.take_requests().is_empty());
}
