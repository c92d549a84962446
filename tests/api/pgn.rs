//! PGN reading and writing, including non-standard syntax, encodings and malformed input.

use std::io::Read;
use std::ops::ControlFlow;

use aixq::game::{Chessboard, Date, Evaluation, Game, GameResult, Headers, TextHeader, random::RandomGames};
use aixq::source::{self, ReadOptions, RunReport, SourceLocation, VecCollector};
use shakmaty::Position;

use crate::sources::{assert_same_games, to_pgn};

/// Returns the games, the merged report of all runs, and the message of the fatal error, if any.
pub fn try_parse_pgn(pgn: impl Read + Send) -> (Vec<Game>, RunReport, Option<String>) {
    let mut games = Vec::new();
    let mut merged_report = RunReport::default();
    let result = source::read_pgn("a.pgn", pgn, &ReadOptions::default(), &VecCollector, |run, report| {
        games.extend(run);
        merged_report.skipped.extend(report.skipped);
        merged_report.warnings.extend(report.warnings);
        source::Result::<_>::Ok(ControlFlow::Continue(()))
    });
    (games, merged_report, result.err().map(|error| error.to_string()))
}

/// Parses `pgn`, asserts that no game is skipped, and returns the games with `offset` cleared.
pub fn parse_pgn(pgn: impl AsRef<[u8]>) -> Vec<Game> {
    let (games, report, error) = try_parse_pgn(pgn.as_ref());
    assert_eq!(
        (report.skipped, error),
        (vec![], None),
        "{}",
        String::from_utf8_lossy(&pgn.as_ref()[..pgn.as_ref().len().min(500)])
    );
    games.into_iter().map(|game| Game { offset: None, ..game }).collect()
}

pub fn format_moves(game: &Game) -> String {
    let mut board = Chessboard::new(game.start.as_ref());
    let apply_and_format = |&ply| {
        let san = board.to_san(ply);
        board.apply_ply(ply);
        san.to_string()
    };
    game.plies.iter().map(apply_and_format).collect::<Vec<_>>().join(" ")
}

fn parse_movetexts(pgn: &str) -> Vec<String> {
    parse_pgn(pgn).iter().map(format_moves).collect()
}

fn parse_headers(tags: &str) -> Headers {
    let [game] = parse_pgn(format!("{tags}\n\n1. e4 *")).try_into().unwrap();
    game.headers
}

/// Parses `pgn` between two valid games, asserts that only it is skipped, and returns the cause.
fn get_skip_cause(pgn: &str) -> String {
    let (games, mut report, _) =
        try_parse_pgn(format!("[Round \"1\"]\n\n1. a3 *\n\n{pgn}\n\n[Round \"3\"]\n\n1. h3 *").as_bytes());
    assert_eq!(
        (games.iter().map(format_moves).collect::<Vec<_>>(), report.skipped.len()),
        (vec!["a3".into(), "h3".into()], 1)
    );
    report.skipped.remove(0).cause
}

pub fn assert_legal(game: &Game) {
    let mut position = game.start.clone().unwrap_or_default();
    for ply in &game.plies {
        position = position.clone().play(ply.to_move(position.turn())).unwrap();
        assert_eq!(ply.gives_check(), position.is_check());
    }
    assert!(game.clocks.len().max(game.evaluations.len()) <= game.plies.len());
}

#[test]
fn games_round_trip_through_pgn() {
    let games: Vec<_> = RandomGames::new(1).take(1500).collect();
    let pgn = to_pgn(&games);
    assert!(pgn.len() > 2 << 20 && pgn.split(|&byte| byte == b'\n').all(|line| line.len() < 90));
    assert_same_games(&parse_pgn(&pgn), &games);
    assert_eq!(to_pgn(&parse_pgn(&pgn)), pgn);
}

#[test]
fn comment_is_sanitized_and_written_at_given_ply() {
    let game = parse_pgn("1. f3 e5 {[%clk 0:00:09]} 2. g4 Qh4 0-1").remove(0);
    let mut pgn = Vec::new();
    source::write_pgn(&game, Some((3, "see} 2.\n\n[Event \"x\"]")), &mut pgn);
    assert!(pgn.ends_with(b"1. f3 e5 {[%clk 0:00:09]} 2. g4 {see) 2.  [Event \"x\"]} 2... Qh4# 0-1\n\n"));
    assert_eq!(parse_pgn(pgn)[0].plies, game.plies);
}

#[test]
fn encodings_and_layouts_parse_to_equal_games() {
    let text = "[Event \"Göteborg, Städtekampf für Österreich\"]\n[White \"Müller, Jürgen\"]\n\n1. e4 e5 1/2-1/2\n\n"
        .repeat(2);
    let typographic = text.replace(' ', "\u{a0}").replace("1/2-1/2", "½–½").replace("e5", "1…e5");
    let encode_utf16 =
        |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect();
    let encode_windows_1252 = |text: &str| encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    let variants = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace('\n', "\n\n"),
        text.replace('\n', " "),
        text.replace("\n\n", "\n"),
        text.replace("\n\n[Event", "[Event"),
        text.replace("[Event", "\u{feff}[Event"),
        text.replace("[White ", "[ wHITE\t").replace("\"]", " \" ]"),
        text.replace(" \"", " “").replace("\"]", "”]"),
        text.replace("\"]", "]"),
        text.replace("[White", "% escaped\n[White"),
        format!("Club games [Round 3]\n3. Runde\n05.03.2024\n=====\n\n{text}\nThe end\u{1a}"),
        typographic.clone(),
    ];
    let encoded = [
        encode_utf16(u16::to_le_bytes),
        encode_utf16(u16::to_be_bytes),
        encode_windows_1252(&text),
        encode_windows_1252(&typographic),
    ];
    for variant in variants.into_iter().map(String::into_bytes).chain(encoded) {
        assert_eq!(parse_pgn(&variant), parse_pgn(&text), "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn code_page_is_detected_after_long_ascii_prefix() {
    let ascii_prefix = "[White \"Plain\"]\n\n1. e4 *\n\n".repeat(90_000);
    let name = "Ботвинник, Михаил Моисеевич";
    let game = format!("[White \"{name}\"]\n\n1. e4 *\n\n");
    let games =
        parse_pgn([ascii_prefix.as_bytes(), &encoding_rs::WINDOWS_1251.encode(&game).0, game.as_bytes()].concat());
    assert!(games[90_000..].iter().map(|game| game.headers.get(TextHeader::White)).eq([Some(name); 2]));
}

#[test]
fn unambiguous_nonstandard_notation_is_accepted() {
    for (movetext, expected_san) in [
        ("1.e4 d5 2.ed5 Qd5+ 3.Nxc3# qe5", "e4 d5 exd5 Qxd5 Nc3 Qe5"),
        ("e2e4 d7-d5 Pe4:d5 Ng8-f6 Bf1b5+ c6 dc bxc6", "e4 d5 exd5 Nf6 Bb5 c6 dxc6 bxc6"),
        ("1 e4, e5 2 ♘f3 ♞c6 3 bc4 bc5 4 0–0 Nf6 5 d3 e8g8", "e4 e5 Nf3 Nc6 Bc4 Bc5 O-O Nf6 d3 O-O"),
        (
            "1. e4 a6 2. e5 f5 3. exf6ep a5 4. fxg7 ± a4 5. gxh8(N) a3 6. h3 axb2 7. h4 bxa1=r",
            "e4 a6 e5 f5 exf6 a5 fxg7 a4 gxh8=N a3 h3 axb2 h4 bxa1=R",
        ),
        ("1. d4 e6 2. Nc3 Bb4 3. e3 a6 4. Ne2 +/= a5 N 5. a3 (=) White resigns", "d4 e6 Nc3 Bb4 e3 a6 Ne2 a5 a3"),
        ("1. e4 (1. d4 {)} (1. c4 ; )\n) *) 1. ... e5 [diagram] $3 2.Nf3{x}Nc6", "e4 e5 Nf3 Nc6"),
    ] {
        assert_eq!(parse_movetexts(movetext), [expected_san], "{movetext}");
    }
}

#[test]
fn game_is_truncated_at_a_move_that_cannot_be_replayed() {
    for (pgn, expected_cause) in [
        ("1. d4 d5 2. Nf3 Nf6 3. Nd2 0-0 *", "\"Nd2\" is ambiguous at move 3 of White: it matches Nbd2, Nfd2"),
        ("[FEN \"4k3/P7/8/8/8/8/8/4K3 w - -\"]\n1. a8 *", "it matches a8=Q, a8=R, a8=B, a8=N"),
        ("[FEN \"4k3/8/8/8/8/8/8/4K2R w K -\"]\n1. Kg1 *", "\"Kg1\" is illegal"),
        ("[FEN \"4k3/8/8/8/8/8/8/5KR1 w K -\"]\n1. Kg1 *", "\"Kg1\" is illegal"),
        ("[Round \"2\"]\n1. Bd3 e5 2. 0-0 d5 3. e4 *", "\"Bd3\" is illegal at move 1 of White"),
        ("1. e4 d5 2. d5 *", "\"d5\" is illegal"),
        ("1. e4 e5 2. Xh5 *", "\"Xh5\" is not a move"),
        ("1. e4 e5 2. Nf *", "\"Nf\" is not a move"),
        ("1. e4 -- 2. d4 *", "null move"),
    ] {
        let (games, report, _) = try_parse_pgn(pgn.as_bytes());
        assert!(games[0].is_truncated() && report.warnings[0].cause.contains(expected_cause), "{report:?}");
        assert_eq!(parse_pgn(to_pgn(&games))[0].annotations, games[0].annotations);
    }
}

#[test]
fn remainder_with_an_open_quote_in_brackets_round_trips() {
    for pgn in ["1. e4 e5 2. -- x[note \"90+3", "1. e4 e5 2. -- x[note \"90+3]\n*"] {
        let games = parse_pgn(pgn);
        assert_eq!(games[0].plies.len(), 2, "{pgn}");
        assert_same_games(&parse_pgn(to_pgn(&games)), &games);
    }
}

#[test]
fn invalid_game_is_skipped_with_cause() {
    for (pgn, expected_cause) in [
        ("23. Nf3 d5 *", "do not start at move 1"),
        ("[Variant \"King of the\u{1b}Hill\"]\n1. e4 *", "\"King of the Hill\" is neither"),
        ("[FEN \"8/8/8/8/8/8/8/4K3 w - -\"]\n*", "one king of each side"),
        ("[FEN \"4k3/8/8/8/8/NN6/PPPPPPPP/RNBQKBNR w - -\"]\n*", "over 16 pieces"),
        ("[FEN \"8/8/9 w\"]\n*", "cannot be parsed"),
    ] {
        assert!(get_skip_cause(pgn).contains(expected_cause), "{}", get_skip_cause(pgn));
    }
}

#[test]
fn game_boundaries_are_detected_without_results_tags_or_closed_comments() {
    for (pgn, expected_movetexts) in [
        ("1. e4\n\n1. d4 d5\n1. c4 {x}\n1... c5", &["e4", "d4 d5", "c4 c5"][..]),
        ("e4 e5 * d4 {x} *", &["e4 e5", "d4"]),
        ("[White \"A\"]\n\n[White \"B\"]\n1. e4\n[White \"C\"]\n0-0", &["", "e4", ""]),
        ("[Event \"a long\nname\"]\n[White \"B\"]\n\n1. e4 *", &["e4"]),
        ("1. e4 {open e5 *\n\n[White \"B\"]\n\n1. d4 {shut} *", &["e4", "d4"]),
        ("1. e4 {open e5 1-0\n[White \"B\"]\n1. d4 {open", &["e4", "d4"]),
    ] {
        assert_eq!(parse_movetexts(pgn), expected_movetexts, "{pgn}");
    }
}

#[test]
fn tag_values_are_parsed_into_typed_headers() {
    for (value, expected_time_control) in [
        ("300+2", Some((300, 2))),
        ("600", Some((600, 0))),
        ("40/5400+30:1800+30", Some((5400, 30))),
        ("1/259200", Some((259_200, 0))),
        ("10.5+0.1", Some((10, 0))),
        ("G/90", Some((5400, 0))),
        ("-", None),
    ] {
        let headers = parse_headers(&format!("[TimeControl \"{value}\"]"));
        assert_eq!(headers.time_initial.zip(headers.time_increment), expected_time_control, "{value}");
    }
    let ratings = ["2400", "0", "-", "?", "24x0", "99999", "2,400"];
    let ratings = ratings.map(|value| parse_headers(&format!("[WhiteElo \"{value}\"]")).rating.white);
    assert_eq!(ratings, [Some(2400), None, None, None, None, None, None]);
    assert_eq!(parse_headers(r#"[Site "C:\"] "#).get(TextHeader::Site), Some(r"C:\"));
    assert_eq!(parse_headers(r#"[Site "a "b" \"c\"] \\"]"#).get(TextHeader::Site), Some(r#"a "b" "c"] \"#));
    assert_eq!(parse_headers("[Date \"2024.03.05\0\0\"]"), parse_headers("[Date \"2024.03.05\"]"));
    let first_tags = "[Date \"2024.??.16\"]\n[TimeControl \"60\"]\n";
    let last_tags = "[Date \"1994\"]\n[TimeControl \"9+1\"]";
    assert_eq!(parse_headers(&format!("{first_tags}{last_tags}")), parse_headers(last_tags));
    assert_eq!(parse_pgn("[Result \"?\"]\n1. e4 0:1")[0].headers.result, GameResult::BlackWins);

    let lichess = parse_headers(
        "[Event \"Arena https://lichess.org/tournament/Ab12\"]\n[Site \"https://lichess.org/abcd1234/black\"]\n\
         [Date \"2020.01.01\"]\n[UTCDate \"2020.01.02\"]\n[UTCTime \"00:00:05\"]\n[BlackRatingDiff \"+7\"]",
    );
    assert_eq!(
        (lichess.get(TextHeader::Tournament), lichess.get(TextHeader::LichessId)),
        (Some("Ab12"), Some("abcd1234"))
    );
    assert_eq!(
        (lichess.utc_timestamp, lichess.date),
        (Some(1_577_923_205), Some(Date { year: 2020, month: 1, day: 2 }))
    );
    assert_eq!((lichess.get_speed(), lichess.rating_diff.black), (None, Some(7)));
}

#[test]
fn lossily_parsed_tag_is_written_verbatim() {
    let pgn =
        String::from_utf8(to_pgn(&parse_pgn("[Date \"1998.??.16\"]\n[TimeControl \"40/7200:3600\"]\n*"))).unwrap();
    assert!(pgn.contains("\n[Date \"1998.??.16\"]\n") && pgn.contains("\n[TimeControl \"40/7200:3600\"]\n"));
    assert_eq!((pgn.matches("[Date").count(), pgn.matches("[TimeControl").count()), (1, 1));
    let games_without_time = parse_pgn("[Date \"spring\"]\n[UTCDate \"2020.01.02\"]\n*");
    assert_eq!(games_without_time[0].headers.date, Date::parse("2020.01.02"));
    assert_eq!(parse_pgn(to_pgn(&games_without_time)), games_without_time);
}

#[test]
fn clocks_and_evaluations_attach_to_preceding_move() {
    let pgn = "1. e4 {[%clk 100:00:01.9][%eval -0.5,20]} e5 2. d4 {[%eval #2]} {[%clk 1:05]} d5 {[%eval 999]} *";
    let games = parse_pgn(pgn);
    assert_eq!(games[0].clocks, [Some(360_001), None, Some(65)]);
    assert_eq!(
        games[0].evaluations,
        [Some(Evaluation(-50)), None, Evaluation::from_mate_distance(2), Evaluation::from_pawns(400.0)]
    );
    assert_eq!(games[0].evaluations[3].unwrap().to_mate_distance(), None);
    assert_eq!(games[0].get_clock(0).unwrap().0, 360_001_900);
    let games = parse_pgn("{[%clk 0:00:09]} 1. e4 (1. d4 {[%clk 0:00:09]}) *");
    assert!(games[0].clocks.is_empty() && games[0].annotations.variations[0].clocks == [Some(9)]);
}

#[test]
fn line_numbers_and_offsets_are_correct_across_runs() {
    for (game, line_count, last_line_end) in [
        ("[Round \"1\"]\r\n\r\n1. e4 e5 1-0\r\n\r\n", 4, 29),
        ("[Round \"1\"]\r\r1. e4 {open\r\r", 4, 25),
        ("1. e4 e5 2. Nf3 Nc6\n\n", 2, 20),
        ("[Round \"1\"] 1. e4 e5 2. Nf3 * ", 0, 30),
    ] {
        let (games, report, _) = try_parse_pgn([game.repeat(100_000), game.replace("e4", "e5")].concat().as_bytes());
        let get_expected_offset =
            |game_index: usize| (game_index * game.len()).saturating_sub(game.len() - last_line_end) as u64;
        assert!(
            games
                .iter()
                .take(100_000)
                .map(|game| game.offset)
                .eq((0..100_000).map(|game_index| Some(get_expected_offset(game_index)))),
            "{game}"
        );
        assert_eq!(
            report.warnings[0].location,
            SourceLocation::Line(100_000 * line_count + if line_count == 4 { 3 } else { 1 })
        );
    }
}

#[test]
fn input_exceeding_a_limit_is_rejected() {
    let tags: String = (0..=aixq::game::MAX_TAGS).map(|tag_index| format!("[T{tag_index} \"x\"]\n")).collect();
    let build_nested_variations = |depth| format!("1. e4 {}{} *", "(".repeat(depth), ")".repeat(depth));
    for (pgn, expected_cause) in [
        (format!("1. {} *", "Nf3 Nf6 Ng1 Ng8 ".repeat(5001)), "exceeds the limit of 20000 plies"),
        (format!("[Site \"{}\"]\n*", "x".repeat(source::MAX_TAG_BYTES + 1)), "a tag exceeds the limit of"),
        (format!("1. e4 {{{}}} *", "x".repeat(source::MAX_COMMENT_BYTES + 1)), "a comment exceeds the limit of"),
        (build_nested_variations(source::MAX_NESTING + 1), "variations exceed the nesting limit of"),
        (tags + "*", "exceeds the limit of 1000 tags"),
    ] {
        assert!(get_skip_cause(&pgn).contains(expected_cause), "{expected_cause}");
    }
    assert_eq!(parse_movetexts(&build_nested_variations(source::MAX_NESTING)), ["e4"]);
    for byte in *b" [{1a" {
        let (.., error) = try_parse_pgn(b"1. e4 ".chain(std::io::repeat(byte)));
        assert!(error.unwrap().contains("a.pgn: at or after line 1: a game exceeds the limit of"));
    }
}

#[test]
fn game_over_the_tag_limit_is_skipped_whichever_headers_are_required() {
    let tags: String = (0..=aixq::game::MAX_TAGS).map(|tag_index| format!("[T{tag_index} \"x\"]\n")).collect();
    let options = ReadOptions { headers: Some(Vec::new()), ..ReadOptions::default() };
    let mut game_count = 0;
    source::read_pgn("a.pgn", format!("{tags}\n*\n\n1. e4 *").as_bytes(), &options, &VecCollector, |run, _| {
        game_count += run.len();
        source::Result::<_>::Ok(ControlFlow::Continue(()))
    })
    .unwrap();
    assert_eq!(game_count, 1);
}

/// Each input takes minutes if the parser is quadratic in the input length.
#[test]
fn repetitive_input_is_parsed_in_linear_time() {
    for pattern in
        ["0", "1", "1…", ".\n", "[", "[a \"x] ", "[a ", "x [a \"b\"] ", "{[", "([", "\n[", "1\n", "e4\n.", ";["]
    {
        for prefix in ["", "[Round \"1\"]\n", "1. e4 "] {
            let pgn = format!("{prefix}{}}}\n\n[Round \"2\"]\n\n1. h3 *", pattern.repeat(600_000 / pattern.len()));
            assert_eq!(
                try_parse_pgn(pgn.as_bytes()).0.last().map(format_moves).as_deref(),
                Some("h3"),
                "{prefix}{pattern}"
            );
        }
    }
}

#[test]
fn fuzzed_pgn_yields_legal_games_that_round_trip() {
    let mut rng = fastrand::Rng::with_seed(2);
    let valid_pgn = to_pgn(&RandomGames::new(2).take(4).collect::<Vec<_>>());
    for _ in 0..3000 {
        let mut pgn = valid_pgn.clone();
        for _ in 0..rng.usize(1..8) {
            let offset = rng.usize(..=pgn.len());
            let length = rng.usize(..4);
            let inserted_byte = rng.choice(*b"[]{}()\"\\\n\r;%$.-/01x \xc2\xa0\xff").filter(|_| rng.bool());
            pgn.splice(offset..pgn.len().min(offset + length), inserted_byte);
        }
        let (games, ..) = try_parse_pgn(&pgn[..]);
        games.iter().for_each(assert_legal);
        let (reparsed_games, ..) = try_parse_pgn(&to_pgn(&games)[..]);
        let have_equal_plies = reparsed_games.iter().map(|game| &game.plies).eq(games.iter().map(|game| &game.plies));
        assert!(have_equal_plies, "{}", pgn.escape_ascii());
    }
}
