//! Function calls.

use super::state::Parser;
use super::{attributes, headers, lexer};
use crate::mistake::ParseResult;
use crate::reflect::Reflection;
use crate::term::Value;
use crate::*;

type ArgumentParser<'a> = fn(&mut Parser<'a>) -> ParseResult<Value>;

impl<'a> Parser<'a> {
    /// Parses the arguments of `word`, which has been consumed. Returns `None` if `word` is not a function.
    pub(super) fn parse_call(&mut self, word: &str) -> ParseResult<Option<Value>> {
        let parse_arguments: ArgumentParser<'a> = match word {
            "count" => |parser| wrap_number(Number::Count(parser.parse_sequence()?.into_set()?)),
            "points" => |parser| wrap_number(Number::Points(parser.parse_sequence()?.into_set()?)),
            "abs" => |parser| wrap_number(Number::Abs(Box::new(parser.parse_sequence()?.into_number()?))),
            "distance" => Parser::parse_distance,
            "times" => |parser| build_aggregate(Fold::Times, parser.parse_sequence()?.into_condition()?),
            "longest" => |parser| build_aggregate(Fold::Longest, parser.parse_sequence()?.into_condition()?),
            "sum" => |parser| parser.parse_aggregate(Fold::Sum),
            "avg" => |parser| parser.parse_aggregate(Fold::Avg),
            "min" => |parser| parser.parse_aggregate(Fold::Min),
            "max" => |parser| parser.parse_aggregate(Fold::Max),
            "has" => Parser::parse_has,
            "tag" => Parser::parse_tag,
            "ray" => Parser::parse_ray,
            "between" => Parser::parse_between,
            "worth_more" => |parser| Ok(Value::Set(Set::WorthMore(Box::new(parser.parse_sequence()?.into_set()?)))),
            "worth_less" => |parser| Ok(Value::Set(Set::WorthLess(Box::new(parser.parse_sequence()?.into_set()?)))),
            "origin" => |parser| Ok(Value::Set(Set::Origin(parser.parse_square()?))),
            "any" => |parser| parser.parse_quantifier(|set, body| Condition::Any(set, Box::new(body))),
            "all" => |parser| {
                parser.parse_quantifier(|set, body| {
                    negate_condition(Condition::Any(set, Box::new(negate_condition(body))))
                })
            },
            "after" => |parser| parser.parse_shift(Set::After, Condition::After),
            "before" => |parser| parser.parse_shift(Set::Before, Condition::Before),
            "later" => |parser| parser.parse_temporal_call(Condition::Later),
            "earlier" => |parser| parser.parse_temporal_call(Condition::Earlier),
            "ever" => |parser| wrap_condition(Condition::Ever(Box::new(parser.parse_sequence()?.into_pattern()?))),
            "never" => |parser| build_never(parser.parse_sequence()?.into_pattern()?),
            "always" => {
                |parser| build_never(Pattern::Step(negate_condition(parser.parse_sequence()?.into_condition()?), 1))
            }
            "flipcolor" => |parser| parser.parse_reflection(Reflection::Colors),
            "mirror" => |parser| parser.parse_reflection(Reflection::Files),
            _ => return Ok(None),
        };
        self.parse_parenthesized(parse_arguments).map(Some)
    }

    fn parse_temporal_call(&mut self, operator: fn(Box<Condition>) -> Condition) -> ParseResult<Value> {
        wrap_condition(operator(Box::new(self.parse_sequence()?.into_condition()?)))
    }

    /// Parses the argument of `after` or `before`. The result is a set if the argument is one.
    fn parse_shift(
        &mut self,
        shift_set: fn(Box<Set>) -> Set,
        shift_condition: fn(Box<Condition>) -> Condition,
    ) -> ParseResult<Value> {
        let term = self.parse_sequence()?;
        Ok(match *term.value {
            Value::Set(_) | Value::Side(_) => Value::Set(shift_set(Box::new(term.into_set()?))),
            _ => Value::Condition(shift_condition(Box::new(term.into_condition()?))),
        })
    }

    fn parse_between(&mut self) -> ParseResult<Value> {
        let first = self.parse_sequence()?.into_set()?;
        self.expect_symbol(",")?;
        Ok(Value::Set(Set::Between(Box::new([first, self.parse_sequence()?.into_set()?]))))
    }

    fn parse_reflection(&mut self, reflection_kind: Reflection) -> ParseResult<Value> {
        let initial_node_count = self.node_count;
        let term = self.parse_sequence()?;
        self.add_nodes(self.node_count - initial_node_count)?;
        term.union_with_reflection(reflection_kind)
    }

    fn parse_aggregate(&mut self, fold: fn(Number) -> Fold) -> ParseResult<Value> {
        let fold = fold(self.parse_sequence()?.into_number()?);
        build_aggregate(
            fold,
            if self.consume_symbol(",") { self.parse_sequence()?.into_condition()? } else { Condition::Constant(true) },
        )
    }

    fn parse_distance(&mut self) -> ParseResult<Value> {
        let text = self.parse_string()?;
        wrap_number(Number::Distance(Box::new(self.parse_notation(text, notation::parse_placement)?)))
    }

    fn parse_has(&mut self) -> ParseResult<Value> {
        let requirement_count = self.requirements.len();
        let term = self.parse_sequence()?;
        self.requirements.truncate(requirement_count);
        wrap_condition(match *term.value {
            Value::Number(number) => Condition::Has(Box::new(number)),
            Value::Condition(Condition::Compare(number, ..)) if *number == Number::Measure(Measure::BestMove) => {
                Condition::Has(number)
            }
            Value::Header(header) => headers::build_presence_condition(&header),
            Value::Attribute(attribute) => attributes::build_presence_condition(attribute),
            Value::Side(color) => headers::build_presence_condition(&headers::get_player_header(color)),
            _ => return Err(term.build_type_error("a number or a header")),
        })
    }

    fn parse_tag(&mut self) -> ParseResult<Value> {
        let start = self.get_offset();
        let name = lexer::unescape_string(self.parse_string()?.trim());
        if name.is_empty() {
            return Err(Mistake::new(
                "the tag name is empty; expected a name, as in `tag(\"Annotator\")`",
                start..self.end,
            ));
        }
        if let Some(example) = words::get_tag_replacement(&name) {
            let message = format!("the tag {name} is not kept as text");
            return Err(
                Mistake::new(message, start..self.end).with_help(format!("use a condition such as `{example}`"))
            );
        }
        let built_in_header = words::get_header_name_for_tag(&name).and_then(words::lookup_header);
        Ok(built_in_header.unwrap_or(Value::Header(HeaderKey::Text(TextField::Tag(name)))))
    }

    fn parse_ray(&mut self) -> ParseResult<Value> {
        let start = self.get_offset();
        let sets = self.parse_list(|parser| parser.parse_sequence()?.into_set())?;
        if sets.len() < 2 {
            return Err(Mistake::new("`ray` requires at least two sets, as in `ray(B, n, q)`", start..self.end));
        }
        if sets.iter().any(satisfiability::excludes_pieces) {
            return Err(Mistake::new("`ray` meets only pieces, but one of these sets has none", start..self.end)
                .with_help("for the empty squares behind a piece, write `empty attacked_by R through k`"));
        }
        Ok(Value::Set(Set::Ray(sets)))
    }

    fn parse_quantifier(&mut self, quantify: fn(Set, Condition) -> Condition) -> ParseResult<Value> {
        let name = self.parse_new_name()?;
        if !self.consume_keyword("in") {
            return Err(self.build_expected_error("`in`").with_help("write it as in `any(x in N, x attacks q)`"));
        }
        let set = self.parse_set_expression()?.into_set()?;
        self.expect_symbol(",")?;
        self.variables.push(name);
        let body = self.parse_sequence()?.into_condition()?;
        self.variables.pop();
        wrap_condition(quantify(set, body))
    }
}

fn wrap_number(number: Number) -> ParseResult<Value> {
    Ok(Value::Number(number))
}

fn wrap_condition(condition: Condition) -> ParseResult<Value> {
    Ok(Value::Condition(condition))
}

fn negate_condition(condition: Condition) -> Condition {
    if let Condition::Not(inner) = condition { *inner } else { Condition::Not(Box::new(condition)) }
}

fn build_never(pattern: Pattern) -> ParseResult<Value> {
    let required_measures = pattern.collect_measures();
    wrap_condition(Condition::Never(Box::new(pattern), required_measures))
}

fn build_aggregate(fold: Fold, filter: Condition) -> ParseResult<Value> {
    let mut required_measures = filter.collect_measures();
    fold.get_operand().inspect(|number| number.append_measures(&mut required_measures));
    wrap_number(Number::Aggregate(Box::new(Aggregate { fold, filter, required_measures })))
}
