use super::{Response, Server};

fn get_info(server: &Server, headers: &[&str]) -> Response {
    Response::read(server.send("GET /api/info", headers, ""))
}

#[test]
fn only_loopback_hosts_and_same_origin_are_allowed() {
    let server = Server::with_classics(&[]);
    for host in ["host: localhost:1", "host: LOCALHOST", "host: [::1]:9002", "host: 127.0.0.1"] {
        assert_eq!(get_info(&server, &[host]).status, 200, "{host}");
    }
    assert_eq!(get_info(&server, &[&format!("origin: http://{}", server.address)]).status, 200);
    assert_eq!(get_info(&server, &["sec-fetch-site: cross-site", "sec-fetch-dest: document"]).status, 200);
    for (header, flag) in [
        ("host: chess.test", "--allow-host"),
        ("host: localhost.chess.test", "--allow-host"),
        ("host: 127.0.0.1.chess.test", "--allow-host"),
        ("host: 192.0.2.1", "--allow-host"),
        ("host: ", "--allow-host"),
        ("origin: https://chess.test", "--allow-origin"),
        ("origin: http://localhost:1", "--allow-origin"),
        ("origin: null", "--allow-origin"),
        ("sec-fetch-site: cross-site", "--allow-origin"),
    ] {
        let response = get_info(&server, &[header]);
        assert!(response.expect_json(403)["help"].as_str().unwrap().contains(flag), "{header}");
        assert_eq!(response.get_header("access-control-allow-origin"), None);
    }
}

#[test]
fn hosts_and_origins_can_be_allowed() {
    let server = Server::with_classics(&["--allow-host", "chess.test", "--allow-origin", "https://club.test/"]);
    assert_eq!(get_info(&server, &["host: chess.test:80"]).status, 200);
    assert_eq!(
        get_info(&server, &["origin: https://club.test"]).get_header("access-control-allow-origin"),
        Some("https://club.test")
    );
    assert_eq!(get_info(&server, &["origin: http://club.test"]).status, 403);
    let preflight = Response::read(server.send("OPTIONS /api/search", &["origin: https://club.test"], ""));
    assert_eq!((preflight.status, preflight.get_header("access-control-allow-methods")), (204, Some("GET, POST")));

    let permissive_server = Server::with_classics(&["--allow-host", "*", "--allow-origin", "*"]);
    assert_eq!(get_info(&permissive_server, &["host: any.test", "origin: https://other.test"]).status, 200);
}

#[test]
fn writes_and_file_system_access_are_rejected() {
    let server = Server::with_classics(&[]);
    Response::read(server.send("DELETE /api/games/0", &[], "")).expect_json(405);
    server.get("/js/../../games.aixq").expect_json(404);
    assert!(!server.get("/api/info").body.contains("classics"));
}

#[test]
fn the_page_loads_only_from_the_server() {
    let server = Server::with_classics(&[]);
    let page = server.get("/");
    assert!(page.get_header("content-security-policy").unwrap().starts_with("default-src 'none'"));
    let links = ["href=\"", "src=\""].into_iter().flat_map(|name| page.body.split(name).skip(1));
    for link in links.map(|rest| rest.split('"').next().unwrap().trim_start_matches("./")) {
        assert_eq!(server.get(&format!("/{link}")).status, 200, "{link}");
    }
}

#[test]
fn invalid_flags_and_port_in_use_are_reported() {
    let server = Server::with_classics(&[]);
    let run_serve = |flags: &[&str]| server.sandbox.run(&[&["serve", "games.aixq"], flags].concat());
    run_serve(&["--listen", &server.address]).assert_exit_code(1).assert_stderr_contains("--listen picks another");
    run_serve(&["--listen", "9002"]).assert_exit_code(2).assert_stderr_contains("127.0.0.1:9002");
    run_serve(&["--deadline", "0"]).assert_exit_code(2).assert_stderr_contains("above 0");
    run_serve(&["--allow-origin", "club.test"]).assert_exit_code(2).assert_stderr_contains("scheme");
    server.sandbox.run(&["serve", "nowhere.aixq"]).assert_exit_code(1).assert_stderr_contains("no index");
}
