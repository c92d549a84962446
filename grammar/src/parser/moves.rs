//! `plays`, `move`, `legal` and `route`.

use shakmaty::Color;

use super::lexer;
use super::state::Parser;
use crate::mistake::{ParseResult, get_span};
use crate::notation::{self, CaptureMatching, PROMOTIONS};
use crate::{AttributePredicate, Condition, MOVE_MARKS, Mistake, MoveFact, Pieces};

impl Parser<'_> {
    pub(super) fn parse_plays(&mut self, side: Option<Color>) -> ParseResult<Condition> {
        let text = self.parse_notation_token("a move such as `Nf3`")?;
        let facts = self.parse_notation(text, |text| notation::parse_san(text, side, CaptureMatching::NonCaptures))?;
        let mark = &text.trim_end()[text.trim_end().trim_end_matches(['!', '?']).len()..];
        match MOVE_MARKS.iter().zip(1..).find(|(known_mark, _)| **known_mark == mark) {
            Some((_, code)) => {
                let has_mark = Condition::Attribute(AttributePredicate::Nag(vec![code]));
                Ok(Condition::And(vec![Condition::Move(facts), has_mark]))
            }
            None if mark.is_empty() => Ok(Condition::Move(facts)),
            None => Err(Mistake::new("unknown move mark", get_span(self.text, mark))
                .with_help("the marks are `!`, `?`, `!!`, `??`, `!?` and `?!`")),
        }
    }

    pub(super) fn parse_move_clauses(&mut self) -> ParseResult<Condition> {
        let mut facts = Vec::new();
        loop {
            let word = self.peek_word();
            let build_fact = match word {
                "from" => MoveFact::From,
                "to" => MoveFact::To,
                "captures" => MoveFact::Captures,
                "promotes" => {
                    facts.push(self.parse_promotes()?);
                    continue;
                }
                _ => return Ok(Condition::Move(facts)),
            };
            self.advance(word.len());
            facts.push(build_fact(self.parse_nested(Parser::parse_atom)?.into_set()?));
        }
    }

    fn parse_promotes(&mut self) -> ParseResult<MoveFact> {
        self.consume_keyword("promotes");
        let start = self.get_offset();
        let pieces = self.parse_pieces()?;
        let roles = PROMOTIONS.into_iter().filter(|&role| pieces & Pieces::from_role(role) != Pieces::NONE);
        match roles.collect::<Vec<_>>() {
            roles if roles.is_empty() => Err(Mistake::new("a pawn promotes to `Q`, `R`, `B` or `N`", start..self.end)),
            roles => Ok(MoveFact::Promotes(roles)),
        }
    }

    /// Parses the operand of `legal`. `legal (A and B)` requires a single move that satisfies both A and B.
    pub(super) fn parse_legal(&mut self) -> ParseResult<Condition> {
        let term = self.parse_nested(Parser::parse_atom)?;
        let span = term.span.clone();
        let conjuncts = match term.into_condition() {
            Ok(Condition::And(conjuncts)) => conjuncts,
            result => vec![result.unwrap_or(Condition::Constant(false))],
        };
        let mut facts = Vec::new();
        for conjunct in conjuncts {
            if matches!(conjunct, Condition::Attribute(AttributePredicate::Nag(_))) {
                return Err(Mistake::new("only a move that is played has a mark", span).with_help("leave out the mark"));
            }
            let Condition::Move(conjunct_facts) = conjunct else {
                return Err(Mistake::new("`legal` requires a condition on a move", span)
                    .with_help("write it as in `legal gives_mate`, `legal plays O-O` or `legal move captures q`"));
            };
            facts.extend(conjunct_facts);
        }
        Ok(Condition::Legal(facts))
    }

    pub(super) fn parse_route(&mut self) -> ParseResult<Condition> {
        let pieces = self.parse_pieces()?;
        let mut squares = vec![self.parse_square()?, self.parse_square()?];
        while lexer::lex_squares(self.rest).is_ok() {
            self.add_nodes(1)?;
            squares.push(self.parse_square()?);
        }
        Ok(Condition::Route(pieces, squares))
    }
}
