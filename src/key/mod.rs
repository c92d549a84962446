//! Keys: expressions that are evaluated at the last moment of a match, for grouping, sorting or display.
//!
//! A key compiles to a [`KeyReader`], which encodes its value at each match as a 64-bit code. Grouping by codes is
//! cheap, and only the codes that appear in a result are decoded to [`Cell`](crate::Cell)s.

mod alias;
mod cursor;
mod decode;
mod matches;
mod moves;
pub(crate) mod perspective;
mod position;
mod random;
mod reader;
mod text;

use std::{fmt, str::FromStr};

use aixq_grammar::{self as grammar, HeaderKey, Mistake, ParsedKey, PlayerUsage, SeriesRequirement, ValueType};
use serde::{Deserialize, Serialize};

pub(crate) use alias::{Aliased, parse_aliased};
pub(crate) use matches::{Match, Matches};
pub(crate) use moves::MoveEndpoint;
pub(crate) use perspective::{Perspective, Perspectives};
pub(crate) use position::PackedPlacement;
pub(crate) use reader::KeyReader;

use crate::{
    CellKind, Error, Result,
    plan::{PatternExpr, PlayerScope, Predicate, QueryPlan},
};

/// A header, number, condition or other value of a match, such as `eco`, `bucket(clock, 10)` or `move`.
///
/// It serializes as its source text. `docs/stats.md` lists the keys.
///
/// ```
/// let key = aixq::Key::parse("bucket(white_rating, 100)")?;
/// assert_eq!(key.kind(), aixq::CellKind::Integer);
/// # Ok::<(), aixq::Mistake>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Key {
    /// The source text without the alias.
    expression: String,
    alias: Option<String>,
    pub(crate) expr: grammar::Key,
    requirements: Vec<SeriesRequirement>,
    player_usage: PlayerUsage<grammar::Key>,
    /// The part of a request's node limit that the key uses.
    pub(crate) node_count: usize,
}

impl Key {
    /// Parses a key, which may end with `as NAME`. The span of an error refers to `text`.
    pub fn parse(text: &str) -> Result<Key, Mistake> {
        let Aliased { value, alias, .. } = parse_aliased(text, Key::parse_expression)?;
        Ok(Key { alias: alias.map(Into::into), ..value })
    }

    /// Parses a key without an alias.
    pub(crate) fn parse_expression(text: &str) -> Result<Key, Mistake> {
        let ParsedKey { key, requirements, player_usage, node_count } = grammar::parse_key(text)?;
        Ok(Key { expression: text.trim().into(), alias: None, expr: key, requirements, player_usage, node_count })
    }

    /// The key's column name: its alias, or else its source text.
    pub fn name(&self) -> &str {
        self.alias().unwrap_or(&self.expression)
    }

    /// The name after `as`.
    pub fn alias(&self) -> Option<&str> {
        self.alias.as_deref()
    }

    /// The key's source text without its alias.
    pub fn expression(&self) -> &str {
        &self.expression
    }

    /// The type of the key's values.
    pub fn kind(&self) -> CellKind {
        match self.expr.get_value_type() {
            ValueType::Bool => CellKind::Bool,
            ValueType::Integer => CellKind::Integer,
            ValueType::Decimal => CellKind::Decimal,
            ValueType::Square | ValueType::Text => CellKind::Text,
        }
    }

    /// Whether the key's values are squares.
    pub fn is_square(&self) -> bool {
        self.expr.get_value_type() == ValueType::Square
    }

    /// Whether the key is `player`.
    pub(crate) fn is_player(&self) -> bool {
        self.expr == grammar::Key::Header(HeaderKey::Player)
    }

    /// Whether one match can have several values.
    pub(crate) fn is_multi_valued(&self) -> bool {
        use grammar::Key::*;
        matches!(self.expr, Square(_) | Header(HeaderKey::Player) | Attribute(grammar::Attribute::Nag))
    }

    /// Returns the key `start_ply`.
    pub fn new_start_ply() -> Key {
        Key::parse("start_ply").expect("`start_ply` is a built-in key")
    }

    /// Returns the key `variation`.
    pub(crate) fn new_variation() -> Key {
        Key::parse("variation").expect("`variation` is a built-in key")
    }

    /// Compiles the key for matches that are read from `perspective`.
    pub(crate) fn compile_reader(&self, plan: &mut QueryPlan, perspective: Perspective) -> Result<KeyReader> {
        plan.key_requirements
            .extend(self.requirements.iter().map(|requirement| (requirement.kind, self.expression.clone())));
        self.compile_tree(plan, perspective, |tree, plan| KeyReader::new(tree, perspective.flipped, plan))
    }

    /// For a condition, compiles the predicate that is true where no measure that it reads is missing. A condition on the
    /// whole game, or on its later or earlier moments, needs them at one of those moments.
    pub(crate) fn compile_presence(&self, plan: &mut QueryPlan, perspective: Perspective) -> Result<Predicate> {
        self.compile_tree(plan, perspective, |tree, plan| {
            let grammar::Key::Condition(condition) = tree else { return Predicate::Constant(true) };
            let is_present = Predicate::and([
                plan.lowering.match_described_moments(condition.describes_mover()),
                plan.lowering.match_present_measures(&condition.collect_measures()),
            ]);
            match condition {
                _ if is_present.is_game_level() => is_present,
                grammar::Condition::Later(_) => Predicate::Later(Box::new(is_present)),
                grammar::Condition::Earlier(_) => Predicate::Earlier(Box::new(is_present)),
                _ if condition.is_whole_game() => Predicate::Ever(Box::new(PatternExpr::Step(is_present, 1))),
                _ => is_present,
            }
        })
    }

    /// Calls `compile` with the syntax tree for `perspective`, while `plan` lowers for the player's side in it.
    fn compile_tree<T>(
        &self,
        plan: &mut QueryPlan,
        perspective: Perspective,
        compile: impl FnOnce(&grammar::Key, &mut QueryPlan) -> T,
    ) -> Result<T> {
        let PlayerUsage { first_word, names_side, own_tree } = &self.player_usage;
        let mut tree = &self.expr;
        if let Some(side) = perspective.player {
            tree = own_tree.as_deref().unwrap_or(tree);
            plan.lowering.player_scope =
                PlayerScope { side, describes_only_player: plan.describes_only_player && !names_side };
        } else if let Some(word) = first_word {
            return Err(Error::PlayerRequired(word.clone()));
        }
        let compiled = if perspective.flipped { compile(&tree.flip_colors(), plan) } else { compile(tree, plan) };
        plan.lowering.player_scope = PlayerScope::NO_PLAYER;
        plan.lowering.check_budget()?;
        Ok(compiled)
    }
}

impl FromStr for Key {
    type Err = Mistake;
    fn from_str(text: &str) -> Result<Key, Mistake> {
        Key::parse(text)
    }
}

impl TryFrom<String> for Key {
    type Error = Mistake;
    fn try_from(text: String) -> Result<Key, Mistake> {
        Key::parse(&text)
    }
}

impl From<Key> for String {
    fn from(key: Key) -> String {
        // The expression may end with a comment.
        key.alias.map_or(key.expression.clone(), |alias| format!("{}\nas \"{alias}\"", key.expression))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.name().fmt(formatter)
    }
}

/// A sort key and its direction. Missing values sort last in both directions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sort<By = Key> {
    /// A key or, for statistics, a column name.
    pub by: By,
    /// Whether the greatest value sorts first.
    pub descending: bool,
}

/// Parses `KEY`, `KEY:asc` or `KEY:desc`.
impl<By: FromStr> FromStr for Sort<By> {
    type Err = By::Err;
    fn from_str(text: &str) -> Result<Sort<By>, By::Err> {
        let (by, direction) = text.rsplit_once(':').unwrap_or((text, ""));
        let is_direction = |word| direction.trim().eq_ignore_ascii_case(word);
        Ok(Sort {
            by: if is_direction("desc") || is_direction("asc") { by } else { text }.parse()?,
            descending: is_direction("desc"),
        })
    }
}
