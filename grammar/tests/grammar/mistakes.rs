//! Each kind of `Mistake` has the expected span and message, and satisfiable queries are accepted.

use crate::{expect_parse_error, parse_pattern};

/// Each case is a query with the expected span between `‹` and `›`, and a substring of the expected `message` or
/// `help`.
#[track_caller]
fn assert_diagnostics(cases: &[(&str, &str)]) {
    for (marked_query, expected_text) in cases {
        let query = marked_query.replace(['‹', '›'], "");
        let mistake = expect_parse_error(&query);
        let expected_span = marked_query.find('‹').unwrap()..marked_query.find('›').unwrap() - '‹'.len_utf8();
        let diagnostic = format!("{} {}", mistake.message, mistake.help.as_deref().unwrap_or(""));
        assert!(
            mistake.span == expected_span && diagnostic.contains(expected_text),
            "{marked_query}\n{}",
            mistake.render(&query)
        );
    }
}

#[test]
fn typos_and_syntax_of_other_languages_are_diagnosed() {
    assert_diagnostics(&[
        ("‹blak_rating› > 1", "`black_rating`"),
        ("let sharp = check; ‹shrap›", "`sharp`"),
        ("‹greek_gfit›", "`greek_gift`"),
        ("‹BlackElo› > 1", "`black_rating`"),
        ("‹checkmate›", "`mate`"),
        ("tag(‹\"TimeControl\"›) = \"60+0\"", "time_initial"),
        ("has(tag(‹\"fen\"›))", "start and"),
        ("tag(‹\"UTCDate\"›) ~ \"2024\"", "utc_timestamp"),
        ("ply ‹==› 1", "write `=`"),
        ("check ‹&&› capture", "write `and`"),
        ("check ‹OR› capture", "`or`"),
        ("‹!›check", "write `not`"),
        ("event ~ ‹“›Hastings”", "plain quotes"),
        ("opening = ‹Ruy Lopez› and check", "\"Ruy Lopez\""),
        ("event = ‹\"Hastings›", "never closed"),
        ("ever‹(›check", "add `)`"),
        ("year > ‹\"›2000\"", "no quotes"),
        ("1 < ply ‹<› 5", "range"),
        ("white ‹to› move", "`white_to_move`"),
        ("‹Bxh7›+", "plays Bxh7+"),
        ("plays ‹qxf7›", "`Qxf7`"),
        ("N on ‹D5›", "`d5`"),
        ("‹QR› on d1", "[QR]"),
        ("‹KRvKB›", "material KRvKB"),
        ("‹›", "empty"),
        ("check and‹›", "ends"),
    ]);
}

#[test]
fn type_errors_are_diagnosed() {
    assert_diagnostics(&[
        ("‹count(N)› and check", "compare it"),
        ("‹N› >= 2", "count("),
        ("‹move from N› on f3", "parentheses"),
        ("(Q then R) and ‹(B then N)›", "ever(…) and ever(…)"),
        ("Q for 3 and ‹check›", "whole game"),
        ("Q for 3 ‹or› R", "parentheses"),
        ("after(‹Q next R›)", "ever("),
        ("Q then without R ‹or› B N", "parentheses"),
        ("Q for ‹0›", "from 1"),
        ("legal ‹check›", "move"),
        ("white ‹rook_ending›", "leave out"),
    ]);
}

#[test]
fn invalid_literals_are_diagnosed() {
    assert_diagnostics(&[
        ("result = ‹\"draw\"›", "\"1/2-1/2\""),
        ("speed in (\"blitz\", ‹\"slow\"›)", "\"classical\""),
        ("date < ‹\"2023-02-30\"›", "not a date"),
        ("site = ‹\"?\"›", "has("),
        ("line \"1. d4 d5 2. ‹Bc4›\"", "not a legal move for White at move 2"),
        ("1. Nf3 d5 2. d3 e6 3. ‹Nd2›", "more than one"),
        ("board \"8/8/‹ppp6›/8/8/8/8/8\"", "rank 6 has 9 files"),
        ("‹8/8/8/8/8/8/8› w", "has 7"),
        ("fen \"k7/8/8/8/8/8/8/K7 ‹x›\"", "side to move"),
        ("fen \"‹8/8/8/8/8/8/8/K7›\"", "board"),
        ("imbalance ‹RRBvRN›", "imbalance RBvN"),
        ("material KR‹X›vK", "not a piece"),
        ("{\"‹streek›\": []}", "`streak`"),
        ("{\"stm\": \"‹blck›\"}", "\"black\""),
        ("{\"sub-fen\": [\"8/8/8/8/8/8/8/8\", \"8/8/8/‹7›/8/8/8/8\"]}", "rank 5"),
        ("{\"stm\" ‹\"›white\"}", "JSON"),
    ]);
}

#[test]
fn unsatisfiable_queries_are_diagnosed() {
    assert_diagnostics(&[
        ("Q and ‹move from N and black_to_move›", "ever(move from N) and ever(black_to_move)"),
        ("‹white plays e4 and white plays d4›", "ever("),
        ("capture then ‹capture and mate›", "gives_mate"),
        ("‹stalemate and promotion›", "after(stalemate)"),
        ("‹castle and check›", "gives_check"),
        ("flipcolor(‹black plays Bxf2 and b on f2›)", "after(b on f2)"),
        ("‹line \"1. d4\" next black plays d5›", "`and` for `next`"),
        ("‹white plays e4 next true next black plays d5›", "White is to move"),
        ("‹gives_mate› then capture", "ends"),
        ("‹white plays e4› for 2", "times("),
        ("check then ‹start›", "first"),
        ("ever(‹P on a1›)", "no pawn"),
        ("‹K on g1 and K on c1›", "ever("),
        ("‹material KRvKR and count(Q) > 0›", "ever("),
        ("‹plays Ra1=Q›", "no legal move"),
        ("‹move from P captures Q›", "upper case"),
        ("‹route N g1 g3›", "every square"),
        ("‹loss > 200›", "in pawns"),
        ("‹min(eval) < -150›", "in pawns"),
        ("‹weekday = 0›", "from 1 to 7"),
        ("‹count(R on a1-8) > 8›", "from 0 to 8"),
        ("‹year in 2020..2010›", "lower end"),
        ("‹eco in \"C00\"..\"B00\"›", "lower end"),
        ("‹result = \"1-0\" then result = \"0-1\"›", "`or` for `and`"),
        ("‹ever(castle) and never(castle)›", "no game"),
        ("‹count(k) > 1› or count(K) > 1", "always 1"),
    ]);
}

#[test]
fn satisfiable_queries_are_accepted() {
    for query in [
        "not (mate and capture)",
        "check or (mate and capture)",
        "never(eval > 300)",
        "times(white_to_move and black_to_move) = 0",
        "flipcolor(white plays O-O) and black_to_move",
        "flipcolor(white plays e4) next white plays d4",
        "start and black_to_move",
        "ply = 1 and white_to_move",
        "count(P) = 9",
        "white plays O-O and R on g1",
        "white plays Nd5 and N on f4 and after(N on d5)",
        "en_passant and move to empty captures p",
        "legal white plays e4 and white plays d4",
        "legal capture and end",
        "check next check",
        "white_to_move and not move",
        "capture for 2 next capture and white_to_move",
        "avg(count(P)) = 1.5",
        "ever(not eval > 0) and never(not eval > 0)",
        "all(x in P on a1, x on dark)",
        "white = \"Réti\" and white = \"Reti\"",
        "date >= \"2020-06\" and date <= \"2020\"",
    ] {
        parse_pattern(query);
    }
}

#[test]
fn rendered_error_is_truncated_aligned_and_sanitized() {
    let query = format!("{}\n white = \"王\u{1b}[2J\" and\tchek {}", "check or ".repeat(500), "or check ".repeat(500));
    let rendered = expect_parse_error(&query).render(&query);
    let lines: Vec<_> = rendered.lines().collect();
    assert_eq!(lines[1], "2 |  white = \"王\u{fffd}[2J\" and chek or check or check or check or check or …");
    assert_eq!(lines[2], "  |                       ^^^^");
}
