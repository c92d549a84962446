//! `aixq alias`.

use crate::support::Sandbox;

#[test]
fn aliases_are_stored_listed_and_cleared() {
    let sandbox = Sandbox::with_classics();
    let table = "alias,name\n\"Morphy, Paul\",'=Pride\n";
    sandbox.write_file("aliases.csv", table);
    sandbox.run(&["alias", "games.aixq", "aliases.csv"]).assert_success().assert_stderr_contains("stored 1 name");
    assert_eq!(sandbox.run_stdout(&["alias", "games.aixq"]), table);
    assert_eq!(sandbox.run_json(&["info", "games.aixq", "--format", "json"])["aliases"]["names"], 1);
    assert!(sandbox.run_stdout(&["info", "games.aixq"]).contains("aliases   1 name with 1 other spelling"));
    let export = sandbox.run_stdout(&["search", "games.aixq", r#"white = "=Pride""#, "--format", "pgn"]);
    assert!(export.contains(r#"[White "Morphy, Paul"]"#), "{export}");

    for (contents, message) in [("a,b,c", "aliases.csv: line 1"), ("", "has no aliases")] {
        sandbox.write_file("aliases.csv", contents);
        sandbox.run(&["alias", "games.aixq", "aliases.csv"]).assert_exit_code(1).assert_stderr_contains(message);
        assert_eq!(sandbox.run_stdout(&["alias", "games.aixq"]), table);
    }
    sandbox.write_file("games.aixq/aliases", "corrupt");
    sandbox.run(&["verify", "games.aixq"]).assert_exit_code(1).assert_stderr_contains("aliases");
    sandbox.run(&["alias", "games.aixq", "--clear"]).assert_success();
    assert_eq!(sandbox.run_stdout(&["alias", "games.aixq"]), "alias,name\n");
}
