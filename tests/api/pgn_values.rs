//! Evaluations, times, dates and piece letters as other programs write them.

use aixq::game::{Evaluation, Game, Milliseconds, Speed};
use aixq::source::WarningKind;

use crate::pgn::{format_moves, parse_pgn, try_parse_pgn};
use crate::sources::to_pgn;

/// Parses one game, and asserts that it round-trips.
fn parse_game(pgn: &str) -> Game {
    let [game] = parse_pgn(pgn).try_into().unwrap();
    assert_eq!(parse_pgn(to_pgn(std::slice::from_ref(&game)))[0], game, "{pgn}");
    game
}

#[test]
fn evaluation_spellings_are_read_with_their_depth() {
    let mate = Evaluation::from_mate_distance;
    for (comment, evaluation, depth) in [
        ("[%eval -35,18]", Some(Evaluation(-35)), Some(18)),
        ("[%eval 2]", Some(Evaluation(200)), None),
        ("[%eval 0.21/14]", Some(Evaluation(21)), Some(14)),
        ("[%eval -#3,30]", mate(-3), Some(30)),
        ("[%eval 29997,9]", mate(2), Some(9)),
        ("[%eval 32767,0]", None, None),
        ("+0.24/17 0.9s", Some(Evaluation(-24)), Some(17)),
        ("-M4/20 0.1s, tl=9.5s, n=12", mate(2), Some(20)),
        ("d=27, sd=50, mt=61000, tl=5340000, wv=0.35,", Some(Evaluation(35)), Some(27)),
        ("a score of 0.50/10", None, None),
    ] {
        let game = parse_game(&format!("1. e4 e5 {{{comment}}} *"));
        assert_eq!((game.evaluations.get(1).copied().flatten(), game.get_depth(1)), (evaluation, depth), "{comment}");
    }
    let game = parse_game("{[%evp 0,3,20,-\n33,32767,41]} 1. e4 e5 2. d4 {[%eval 1.5]} *");
    assert_eq!(game.evaluations, [Some(Evaluation(-33)), None, Some(Evaluation(150))]);
}

#[test]
fn time_controls_in_words_are_read() {
    for (text, initial, increment) in [
        ("10 min + 5 sec/move", 600.0, 5.0),
        ("90'+30''", 5400.0, 30.0),
        ("90'/40+30'+30\"", 5400.0, 30.0),
        ("1h30m + 30s", 5400.0, 30.0),
        ("G/90;d5", 5400.0, 0.0),
        ("G/25+10", 1500.0, 10.0),
        ("40 moves in 2 hours, 30 minutes", 7200.0, 0.0),
        ("90 minutes for 40 moves + 30 minutes, with 30 seconds per move from move 1", 5400.0, 30.0),
        ("3 days per move", 259_200.0, 0.0),
        ("10.5+0.125", 10.5, 0.125),
    ] {
        let headers = parse_game(&format!("[TimeControl \"{text}\"]\n*")).headers;
        let times = [headers.get_time_initial(), headers.get_time_increment()];
        assert_eq!(times.map(|time| time.map(Milliseconds::to_seconds)), [Some(initial), Some(increment)], "{text}");
    }
}

/// Returns the seconds spent on White's moves, given White's clocks. Black's clock equals White's.
fn compute_white_spent(tags: &str, clocks: &[u32]) -> Vec<Option<f64>> {
    let moves = [("Nf3", "Nf6"), ("Ng1", "Ng8")].into_iter().cycle().zip(clocks);
    let movetext: String = moves
        .map(|((white, black), clock)| format!("{white} {{[%clk {clock}]}} {black} {{[%clk {clock}]}} "))
        .collect();
    let spent = parse_game(&format!("{tags}\n{movetext}*")).compute_time_spent();
    spent.into_iter().step_by(2).map(|time| time.map(Milliseconds::to_seconds)).collect()
}

#[test]
fn time_spent_follows_the_time_control() {
    for (control, clocks, expected) in [
        ("60+2", &[60, 59, 70][..], &[None, Some(3.0), Some(0.0)][..]),
        ("60+1", &[30, 29], &[None, Some(2.0)]),
        ("10+0.5", &[10, 9], &[None, Some(1.5)]),
        ("1/600", &[500, 590], &[Some(100.0), Some(10.0)]),
        ("2/600:300+30", &[600, 840, 850], &[None, Some(60.0), Some(20.0)]),
        ("2/600:300", &[600, 500, 10, 290], &[None, None, Some(490.0), Some(20.0)]),
        ("2/600", &[600, 840, 830], &[None, None, Some(10.0)]),
        ("2/10:5", &[600, 840], &[None, Some(60.0)]),
    ] {
        assert_eq!(compute_white_spent(&format!("[TimeControl \"{control}\"]"), clocks), expected, "{control}");
    }
    let lichess_tags = "[Site \"https://lichess.org/AAAAAAAA\"]\n[TimeControl \"45+1\"]";
    assert_eq!(compute_white_spent(lichess_tags, &[23, 22]), [None, Some(1.0)]);
    assert_eq!(compute_white_spent(lichess_tags, &[45, 44]), [None, Some(2.0)]);
}

#[test]
fn time_control_is_in_minutes_only_if_both_clocks_show_it() {
    for (clocks, expected) in [([5420, 5380], 5400), ([5420, 100], 90), ([120, 120], 90)] {
        let pgn = format!("[TimeControl \"90+30\"]\n1. e4 {{[%clk {}]}} e5 {{[%clk {}]}} *", clocks[0], clocks[1]);
        assert_eq!(parse_game(&pgn).headers.time_initial, Some(expected));
    }
}

#[test]
fn only_a_lichess_game_without_a_clock_is_correspondence() {
    let site = "[Site \"https://lichess.org/AAAAAAAA\"]";
    let get_speed = |tags: &str| parse_game(&format!("{tags}\n*")).headers.get_speed();
    assert_eq!(get_speed(&format!("{site}[TimeControl \"-\"]")), Some(Speed::Correspondence));
    assert_eq!((get_speed(site), get_speed("[TimeControl \"-\"]")), (None, None));
}

#[test]
fn piece_letters_are_decided_by_legality() {
    for movetext in [
        "1. e4 e5 2. Cf3 Cc6 3. Fb5 De7 4. Re2 Tb8",
        "1. e4 e5 2. Cf3 Cc6 3. Ab5 De7 4. Re2 Tb8",
        "1. e4 e5 2. Pf3 Pc6 3. Lb5 De7 4. Ke2 Tb8",
        "1. e4 e5 2. S f3 Sc6 3. Lb5 De7 4. Ke2 Tb81-0",
        "1. e4 e5 2. Jf3 Jc6 3. Sb5 De7 4. Ke2 Vb8",
        "1. e4 e5 2. Кf3 Кc6 3. Сb5 Фe7 4. Крe2 Лb8",
        "1. Pe4 Pe5 2. N f3 N c6 3. Bb5 Qe7 4. Ke2 Rb8½-½",
    ] {
        assert_eq!(format_moves(&parse_game(movetext)), "e4 e5 Nf3 Nc6 Bb5 Qe7 Ke2 Rb8", "{movetext}");
    }
    assert!(parse_game("1. e4 e5 2. Rf3 *").is_truncated());
    let pgn = encoding_rs::WINDOWS_1251.encode("[White \"Ботвинник, Михаил Моисеевич\"]\n\n1. Кf3 Кf6 *").0;
    assert_eq!(format_moves(&parse_pgn(pgn)[0]), "Nf3 Nf6");
}

#[test]
fn ambiguous_date_takes_the_order_of_the_whole_file() {
    let padding = format!("[Round \"1\"]\n\n1. e4 {{{}}} *\n\n", "x".repeat(500_000)).repeat(5);
    for (other_dates, expected) in [
        (&["25.03.2023"][..], "2024-03-05"),
        (&["3/25/2023"], "2024-05-03"),
        (&["25.03.2023", "3/25/2023"], "2024"),
        (&["2023.03.25", "3 May 2023"], "2024"),
    ] {
        let others: String = other_dates.iter().map(|date| format!("[Date \"{date}\"]\n\n*\n\n")).collect();
        let ambiguous = "[Date \"05.03.2024\"]\n\n*\n\n";
        for pgn in [format!("{ambiguous}{padding}{others}"), format!("{others}{padding}{ambiguous}")] {
            let (games, report, _) = try_parse_pgn(pgn.as_bytes());
            let dates: Vec<_> = games.iter().filter_map(|game| game.headers.date).collect();
            assert_eq!((games.len(), dates.len()), (6 + other_dates.len(), 1 + other_dates.len()));
            assert_eq!(dates.iter().find(|date| date.year == 2024).unwrap().to_string(), expected);
            let kinds = report.warnings.iter().map(|warning| warning.kind);
            assert!(kinds.eq((expected == "2024").then_some(WarningKind::AmbiguousDate)));
        }
    }
}

#[test]
fn every_written_tag_name_reads_back_as_a_custom_tag() {
    for name in ["_batch", "#", "", "white rating"] {
        let mut game = parse_game("1. e4 *");
        game.headers.tags.push((name.to_owned(), "7".to_owned()));
        let [parsed] = parse_pgn(to_pgn(&[game])).try_into().unwrap();
        assert_eq!((parsed.headers.tags.len(), parsed.plies.len()), (1, 1), "{name}");
    }
}
