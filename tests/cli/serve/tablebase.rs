//! `--syzygy` on the command line and on the server.

use serde_json::json;

use super::Server;
use crate::{support::Sandbox, syzygy::write_tables};

const PGN: &str = "[FEN \"r3k3/8/8/8/8/8/8/4K3 b - - 0 1\"]\n\n1... Ra2 2. Kd1 Rd2+ 3. Kxd2 *\n";

#[test]
fn only_the_operator_names_the_tables() {
    let sandbox = Sandbox::new();
    sandbox.write_file("games.pgn", PGN);
    write_tables(&sandbox.resolve_path("tables"));
    let run_search =
        |flags: &[&str]| sandbox.run(&[&["search", "games.pgn", "wdl = -1", "--each", "-c"], flags].concat());
    assert_eq!(run_search(&["--syzygy", "tables"]).assert_success().stdout, "3\n");
    run_search(&[]).assert_exit_code(2).assert_stderr_contains("`wdl` needs Syzygy tables; name their directory");
    run_search(&["--syzygy", "absent"]).assert_exit_code(1).assert_stderr_contains("Syzygy tables from absent");

    let server = Server::start(sandbox, "games.pgn", &["--syzygy", "tables"]);
    let response = server.post("/api/stats", json!({ "q": "true", "each": true, "by": ["wdl"] })).expect_json(200);
    assert_eq!(json!([response["groups"][0]["wdl"], response["groups"][0]["count"]]), json!([-1, 3]));
    server.get("/api/count?q=has(wdl)&syzygy=tables").expect_json(400);
    let response = Server::from_pgn(PGN).get("/api/count?q=has(dtz)").expect_json(400);
    assert_eq!(response["error"], "`dtz` needs Syzygy tables");
}
