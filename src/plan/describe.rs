//! Human-readable descriptions of lookups, for `--explain`.

use aixq_grammar::TextField;
use shakmaty::CastlingSide;

use super::{GamePredicate, Lookup, text::TextMatcher};
use crate::{game::Ending, segment::facts::Fact};

const MAX_LISTED_ITEMS: usize = 4;

/// Joins the first [`MAX_LISTED_ITEMS`] of `items` with `separator`, followed by the number of omitted items.
fn join_truncated(mut items: Vec<String>, separator: &str) -> String {
    items.dedup();
    let omitted_count = items.len().saturating_sub(MAX_LISTED_ITEMS);
    items.truncate(MAX_LISTED_ITEMS);
    items.extend((omitted_count > 0).then(|| format!("{omitted_count} more")));
    items.join(separator)
}

impl Lookup<'_> {
    pub fn format_description(&self, text_matchers: &[TextMatcher]) -> String {
        let join_operands = |operands: &[Lookup], separator| {
            join_truncated(
                operands.iter().map(|operand| operand.format_description(text_matchers)).collect(),
                separator,
            )
        };
        match self {
            Lookup::Facts(facts) if facts.is_empty() => "nothing that can happen".into(),
            Lookup::Facts(facts) => match facts.last() {
                Some(&Fact::StartSquare(..)) => {
                    join_truncated(facts.iter().filter_map(describe_start_fact).collect(), " or ")
                }
                _ => join_truncated(facts.iter().map(describe_fact).collect(), " or "),
            },
            Lookup::Material(..) | Lookup::Signature(_) => "the material".into(),
            Lookup::MatchList(..) => "the matches of a materialized query".into(),
            Lookup::Position(_) => "the position's hash".into(),
            Lookup::PositionSet(_) => "the hashes of the position set".into(),
            Lookup::Pawns(_) => "the pawn structure's hash".into(),
            Lookup::Header(GamePredicate::Ranges(column, _)) => format!("the header {}", column.name()),
            Lookup::Header(GamePredicate::Formula(..)) => "arithmetic on headers".into(),
            Lookup::Header(GamePredicate::Text(matcher_index)) => match &text_matchers[*matcher_index].field {
                TextField::Header(header) => format!("the header {}", header.name()),
                TextField::Tag(name) => format!("the tag {name:?}"),
            },
            Lookup::And(operands) if operands.is_empty() => "any game".into(),
            Lookup::And(operands) => join_operands(operands, " and "),
            Lookup::Or(operands) => format!("either {}", join_operands(operands, "; or ")),
            Lookup::Not(operand) => format!("not ({})", operand.format_description(text_matchers)),
            Lookup::Inexact(operand) => operand.format_description(text_matchers),
        }
    }
}

fn describe_start_fact(fact: &Fact) -> Option<String> {
    if let Fact::StartSquare(piece, square) = fact { Some(format!("{} on {square}", piece.char())) } else { None }
}

fn describe_fact(fact: &Fact) -> String {
    match *fact {
        Fact::Destination { piece, to, capture: true } => format!("{} takes on {to}", piece.char()),
        Fact::Destination { piece, to, capture: false } => format!("{} goes to {to}", piece.char()),
        Fact::Promotion { piece, file, .. } => format!("promotion to {} on the {file}-file", piece.char()),
        Fact::EnPassant(side, file) => format!("{side} takes en passant on the {file}-file"),
        Fact::Castling(side, CastlingSide::KingSide) => format!("{side} castles short"),
        Fact::Castling(side, CastlingSide::QueenSide) => format!("{side} castles long"),
        Fact::Move { piece, victim: Some(role), .. } => {
            format!("{} takes {}", piece.char(), role.of(!piece.color).char())
        }
        Fact::Move { piece, victim: None, .. } => format!("{} moves", piece.char()),
        Fact::Ending(side, Ending::Mate) => format!("{side} is mated"),
        Fact::Ending(side, _) => format!("{side} is stalemated"),
        Fact::Clocks => "games with clocks".into(),
        Fact::Evaluations => "games with evaluations".into(),
        Fact::StandardStart => "the usual start".into(),
        Fact::StartSquare(..) => describe_start_fact(fact).unwrap_or_default(),
    }
}
