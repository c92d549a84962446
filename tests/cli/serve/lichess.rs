use serde_json::{Value, json};

use super::{Server, extract_column};

/// Two Lichess games whose ids differ only in case, a game from 1851, and a game without a date.
pub(super) const GAMES: &str = r#"
[Event "Rated Blitz game"] [Site "https://lichess.org/abcdEFGH"] [White "one"] [Black "two"] [Result "1-0"]
[UTCDate "2020.03.05"] [UTCTime "10:00:00"] [WhiteElo "1790"] [BlackElo "1809"] [TimeControl "180+0"]

1. e4 {[%eval 0.2] [%clk 0:03:00]} e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O Nf6 5. Bxf7+ Kxf7 6. Ng5+ Kg8 7. d3 Bxf2+ 1-0

[Event "Rated Bullet game"] [Site "https://lichess.org/ABCDefgh"] [White "three"] [Black "four"] [Result "0-1"]
[UTCDate "2020.05.01"] [UTCTime "10:00:00"] [WhiteElo "2900"] [BlackElo "2950"] [TimeControl "15+0"]

1. e4 c5 0-1

[White "Old"] [Black "Older"] [Date "1851.??.??"] [Result "1/2-1/2"]

1. d4 d5 1/2-1/2

[White "Undated"] [Result "1-0"]

1. c4 e5 1-0
"#;

fn get_totals(server: &Server, path: &str) -> Value {
    let response = server.get(path).expect_json(200);
    json!([response["white"], response["draws"], response["black"]])
}

#[test]
fn only_specified_filters_exclude_games() {
    let server = Server::from_pgn(GAMES);
    for (path, expected) in [
        ("/masters", [2, 1, 1]),
        ("/master?source=analysis&fen=&play=&since=", [2, 1, 1]),
        ("/lichess?variant=standard", [2, 1, 1]),
        ("/masters?since=1851", [1, 1, 1]),
        ("/masters?until=1851", [0, 1, 0]),
        ("/masters?since=2020&until=2019", [0, 0, 0]),
        ("/lichess?since=2020-04", [0, 0, 1]),
        ("/lichess?since=2020-03&until=2020-03", [1, 0, 0]),
        ("/lichess?speeds=ultraBullet", [0, 0, 1]),
        ("/lichess?speeds=blitz,rapid&speeds=ultraBullet", [1, 0, 1]),
        ("/lichess?ratings=1600", [1, 0, 0]),
        ("/lichess?ratings=0,1800,2200", [0, 0, 0]),
        ("/lichess?ratings=2500", [0, 0, 1]),
        ("/lichess?ratings=2500&speeds=blitz", [0, 0, 0]),
        ("/lichess?fen=rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR%20b%20KQkq%20e3%200%201&play=e7e5", [1, 0, 0]),
        ("/masters?play=e2e4,e7e5,g1f3,b8c6,f1c4,f8c5,e1g1", [1, 0, 0]),
        ("/masters?play=e2e4,e7e5,g1f3,b8c6,f1c4,f8c5,e1h1", [1, 0, 0]),
    ] {
        assert_eq!(get_totals(&server, path), json!(expected), "{path}");
    }
    for invalid_param in [
        "variant=atomic",
        "speeds=fast",
        "ratings=high",
        "since=2020-13",
        "until=20",
        "play=e4",
        "moves=x",
        "history=2",
    ] {
        let error = server.get(&format!("/lichess?{invalid_param}")).expect_json(400);
        assert_eq!(error["parameter"], invalid_param.split('=').next().unwrap());
    }
}

#[test]
fn responses_contain_the_requested_lists() {
    let server = Server::from_pgn(GAMES);
    let masters = server.get("/masters?moves=1&topGames=1").expect_json(200);
    assert_eq!(extract_column(&masters["moves"], "uci"), json!(["e2e4"]));
    assert_eq!(extract_column(&masters["topGames"], "id"), json!(["ABCDefgh"]));
    assert_eq!(masters.get("recentGames"), None);

    let lichess = server.get("/lichess?play=e2e4&history=True&topGames=0").expect_json(200);
    assert_eq!(lichess["opening"]["eco"], "B00");
    assert_eq!(extract_column(&lichess["history"], "month"), json!(["2020-03", "2020-04", "2020-05"]));
    assert_eq!(extract_column(&lichess["recentGames"], "speed"), json!(["ultraBullet", "blitz"]));
}

#[test]
fn each_listed_game_has_its_pgn() {
    let server = Server::from_pgn(GAMES);
    let games = server.get("/masters").expect_json(200)["topGames"].take();
    assert_eq!(games.as_array().unwrap().len(), 4);
    for game in games.as_array().unwrap() {
        let response = server.get(&format!("/masters/pgn/{}", game["id"].as_str().unwrap()));
        assert!(response.body.contains(&format!("[White {}]", game["white"]["name"])), "{response:#?}");
        assert_eq!(server.get(&format!("/master/pgn/{}", game["game"])).body, response.body);
    }
    server.get("/masters/pgn/abcdefgh").expect_json(404);
}

#[test]
fn history_endpoint_has_the_months_and_no_lists() {
    let server = Server::from_pgn(GAMES);
    let response = server.get("/lichess/history?play=e2e4&until=2020-04&moves=5&history=false").expect_json(200);
    assert_eq!(response["history"], json!([{ "month": "2020-03", "white": 1, "draws": 0, "black": 0 }]));
    assert_eq!(json!([response["moves"], response["topGames"], response["recentGames"]]), json!([[], [], []]));
    assert_eq!((&response["white"], &response["opening"]["eco"]), (&json!(1), &json!("B00")));
}

#[test]
fn chess960_games_are_selected_by_their_position() {
    let fen = "bbqnnrkr/pppppppp/8/8/8/8/PPPPPPPP/BBQNNRKR w HFhf - 0 1";
    let server = Server::from_pgn(&format!("{GAMES}\n[Variant \"Chess960\"] [FEN \"{fen}\"]\n\n1. e4 e5 0-1\n"));
    for variant in ["chess", "standard", "chess960", "fromPosition", "Standard", "Chess960", "From+Position"] {
        assert_eq!(get_totals(&server, &format!("/lichess?variant={variant}")), json!([2, 1, 1]));
        for fen in [fen.into(), fen.replace("HFhf", "KQkq")] {
            let path = format!("/lichess?variant={variant}&fen={}", fen.replace(' ', "+"));
            assert_eq!(get_totals(&server, &path), json!([0, 0, 1]), "{path}");
        }
    }
}
