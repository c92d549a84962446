//! The examples with remote inputs in README.md and docs/remote.md.

use serde_json::json;

use super::*;

fn serve_all_services(request: &Request) -> Reply {
    let format_pgn = |number| format_game(number).replace("opponent", "DrNykterstein");
    let body = match request.get_path() {
        "/api/games/user/drnykterstein" => json!({ "id": "a", "createdAt": 1, "status": "mate", "pgn": format_pgn(0) }),
        "/pub/player/hikaru/games/archives" => json!({ "archives": ["/pub/player/hikaru/games/2025/12"] }),
        "/pub/player/hikaru/games/2025/12" => json!({ "games": [{ "url": "a", "pgn": format_pgn(1) }] }),
        "/games.pgn.zst" => return Reply::new(200, zstd::encode_all(&format_games(0..3)[..], 1).unwrap()),
        _ => return Reply::from_file(request, &encode_parquet(0..3)),
    };
    Reply::new(200, body.to_string())
}

#[test]
fn documented_examples_succeed() {
    for page in [include_str!("../../../README.md"), include_str!("../../../docs/remote.md")] {
        let fixture = Fixture::new(serve_all_services);
        for command in page.lines().filter_map(|line| line.strip_prefix("aixq ")) {
            let command = command.replace("https://example.org", &fixture.server.url);
            assert!(!command.contains("https:"), "{command}");
            let parts = command.split('\'').zip([false, true].into_iter().cycle());
            let words = parts
                .flat_map(|(part, is_quoted)| if is_quoted { vec![part] } else { part.split_whitespace().collect() });
            fixture.run(&Vec::from_iter(words)).assert_success();
        }
        assert!(!fixture.server.take_requests().is_empty());
    }
}
