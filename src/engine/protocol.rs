//! Parses the lines that an engine sends. As UCI requires, unknown tokens are skipped and any whitespace separates.

use shakmaty::{Color, uci::UciMove};

use super::declared_options::DeclaredOption;
use crate::game::Evaluation;

/// One command from the engine.
#[derive(Debug, PartialEq)]
pub(super) enum Message {
    Name(String),
    Option(DeclaredOption),
    UciOk,
    ReadyOk,
    Info(Info),
    /// The token after `bestmove`.
    BestMove(String),
    CopyProtectionError,
    RegistrationError,
    /// A valid command that needs no reaction.
    Other,
}

/// A score from the perspective of the side to move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Score {
    Centipawns(i64),
    /// The number of moves to mate. It is negative if the side to move is mated.
    Mate(i64),
}

impl Score {
    /// Returns the score from White's perspective, or `None` for a mate in 0.
    pub fn to_evaluation(self, turn: Color) -> Option<Evaluation> {
        let sign = turn.fold_wb(1, -1);
        match self {
            Score::Centipawns(centipawns) => Evaluation::from_pawns(centipawns as f64 * f64::from(sign) / 100.0),
            Score::Mate(move_count) => Evaluation::from_mate_distance(move_count.clamp(-511, 511) as i16 * sign),
        }
    }
}

/// The fields of an `info` command.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Info {
    pub depth: Option<u16>,
    pub node_count: Option<u64>,
    /// The rank of the principal variation, from 1.
    pub multipv: Option<usize>,
    pub score: Option<Score>,
    /// Whether `score` is only a lower or an upper bound.
    pub is_bound: bool,
    /// The first move of the principal variation.
    pub first_move: Option<UciMove>,
}

impl Message {
    /// Returns `None` if `line` has no command.
    pub fn parse(line: &str) -> Option<Message> {
        let mut tokens = line.split_whitespace();
        loop {
            return Some(match tokens.next()? {
                "id" if tokens.next() == Some("name") => Message::Name(Vec::from_iter(tokens).join(" ")),
                "option" => DeclaredOption::parse(&Vec::from_iter(tokens)).map_or(Message::Other, Message::Option),
                "uciok" => Message::UciOk,
                "readyok" => Message::ReadyOk,
                "info" => Message::Info(parse_info(tokens)),
                "bestmove" => Message::BestMove(tokens.next().unwrap_or_default().into()),
                "copyprotection" if tokens.next() == Some("error") => Message::CopyProtectionError,
                "registration" if tokens.next() == Some("error") => Message::RegistrationError,
                "id" | "copyprotection" | "registration" => Message::Other,
                _ => continue,
            });
        }
    }
}

fn parse_info<'a>(mut tokens: impl Iterator<Item = &'a str>) -> Info {
    let mut info = Info::default();
    while let Some(token) = tokens.next() {
        match token {
            "depth" => info.depth = parse_next(&mut tokens),
            "nodes" => info.node_count = parse_next(&mut tokens),
            "multipv" => info.multipv = parse_next(&mut tokens),
            "cp" => info.score = parse_next(&mut tokens).map(Score::Centipawns),
            "mate" => info.score = parse_next(&mut tokens).map(Score::Mate),
            "lowerbound" | "upperbound" => info.is_bound = true,
            "pv" => info.first_move = parse_next(&mut tokens),
            "string" => break,
            _ => {}
        }
    }
    info
}

fn parse_next<'a, T: std::str::FromStr>(tokens: &mut impl Iterator<Item = &'a str>) -> Option<T> {
    tokens.next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_tokens_are_skipped() {
        assert_eq!(Message::parse("joho \t uciok"), Some(Message::UciOk));
        assert_eq!(Message::parse("Engine 1.0 by its authors"), None);
        let expected = Info {
            depth: Some(7),
            multipv: Some(2),
            score: Some(Score::Mate(-3)),
            is_bound: true,
            first_move: "e7e8q".parse().ok(),
            node_count: None,
        };
        let line = "info seldepth 9 depth 7 multipv 2 score mate -3 upperbound wdl 0 0 1000 pv e7e8q a1a2";
        assert_eq!(Message::parse(line), Some(Message::Info(expected)));
    }

    #[test]
    fn text_after_string_is_not_parsed() {
        assert_eq!(Message::parse("info string depth 3 score cp 5 bestmove"), Some(Message::Info(Info::default())));
    }

    #[test]
    fn scores_are_converted_to_the_perspective_of_white() {
        assert_eq!(Score::Centipawns(29).to_evaluation(Color::Black), Some(Evaluation(-29)));
        assert_eq!(Score::Mate(-2).to_evaluation(Color::Black), Evaluation::from_mate_distance(2));
        assert_eq!(Score::Mate(0).to_evaluation(Color::White), None);
        assert_eq!(Score::Centipawns(i64::MIN).to_evaluation(Color::Black).unwrap().to_mate_distance(), None);
    }
}
