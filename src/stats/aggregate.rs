//! The columns that a request adds to the keys and outcomes.

use aixq_grammar::{self as grammar, Mistake};
use serde::{Deserialize, Serialize};

use crate::{
    CellKind, Key,
    key::{Aliased, parse_aliased},
};

/// The request parameter that adds a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Parameter {
    Avg,
    Sum,
    Rate,
    Min,
    Max,
    Median,
    CountDistinct,
    Show,
}

/// What a column computes for each group.
#[derive(Clone, Debug)]
pub(super) enum Statistic {
    Avg(Key),
    Sum(Key),
    Rate(Key),
    Min(Key),
    Max(Key),
    Median(Key),
    CountDistinct(Key),
    Share,
    Margin,
    ExpectedScore,
}

impl Statistic {
    fn parse(parameter: Parameter, text: &str) -> Result<Statistic, Mistake> {
        let reject = |message, help| Err(Mistake::new(message, 0..text.len()).with_help(help));
        let parse_key = || Key::parse_expression(text);
        let parse_number = || match parse_key()? {
            key if is_number(&key) => Ok(key),
            _ => Err(Mistake::new("an average, a sum or a median needs a number", 0..text.len())
                .with_help("for how often a condition holds, use a rate")),
        };
        Ok(match (parameter, text.trim()) {
            (Parameter::Avg, _) => Statistic::Avg(parse_number()?),
            (Parameter::Sum, _) => Statistic::Sum(parse_number()?),
            (Parameter::Median, _) => Statistic::Median(parse_number()?),
            // A bare `move` or `best_move` would parse as the key, so parenthesize it to get the condition.
            (Parameter::Rate, word @ ("move" | "best_move")) => {
                Statistic::Rate(Key::parse_expression(&format!("({word})"))?)
            }
            (Parameter::Rate, _) => match parse_key()? {
                key if key.kind() == CellKind::Bool => Statistic::Rate(key),
                _ => return reject("a rate needs a condition", "write one such as `loss >= 2` or `capture`"),
            },
            (Parameter::Min, _) => Statistic::Min(parse_key()?),
            (Parameter::Max, _) => Statistic::Max(parse_key()?),
            (Parameter::CountDistinct, _) => Statistic::CountDistinct(parse_key()?),
            (Parameter::Show, "share") => Statistic::Share,
            (Parameter::Show, "margin") => Statistic::Margin,
            (Parameter::Show, "expected_score") => Statistic::ExpectedScore,
            (Parameter::Show, _) => return reject("unknown column", "expected `share`, `margin` or `expected_score`"),
        })
    }

    fn get_argument(&self) -> Option<&Key> {
        use Statistic::*;
        match self {
            Avg(key) | Sum(key) | Rate(key) | Min(key) | Max(key) | Median(key) | CountDistinct(key) => Some(key),
            Share | Margin | ExpectedScore => None,
        }
    }

    /// Whether each group has an accumulator for the column. The others follow from the outcomes.
    pub fn has_accumulator(&self) -> bool {
        !matches!(self, Statistic::Share | Statistic::Margin)
    }
}

/// Whether `key` can be read as an array of numbers.
pub(super) fn is_number(key: &Key) -> bool {
    use grammar::Key::{Game, Number, StartPly};
    matches!(key.expr, Number(_) | Game | StartPly)
}

/// A column that is computed over the matches of each group. It serializes as a pair such as `["avg", "loss"]`.
///
/// The text of each constructor may end with `as NAME`, which names the column.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "(Parameter, String)", into = "(Parameter, String)")]
pub struct AggregateExpr {
    parameter: Parameter,
    text: String,
    pub(super) statistic: Statistic,
    /// The column name without an alias, such as `avg(loss)`.
    pub(super) expression: String,
    alias: Option<String>,
}

impl AggregateExpr {
    fn parse(parameter: Parameter, text: &str) -> Result<AggregateExpr, Mistake> {
        let Aliased { value, expression, alias } = parse_aliased(text, |text| Statistic::parse(parameter, text))?;
        let function_names = ["avg", "sum", "rate", "min", "max", "median", "count_distinct"];
        let expression =
            function_names.get(parameter as usize).map_or(expression.into(), |name| format!("{name}({expression})"));
        Ok(AggregateExpr { parameter, text: text.into(), statistic: value, expression, alias: alias.map(Into::into) })
    }

    /// The mean of a number, over the matches that have it.
    pub fn avg(number: &str) -> Result<AggregateExpr, Mistake> {
        AggregateExpr::parse(Parameter::Avg, number)
    }

    /// The sum of a number.
    pub fn sum(number: &str) -> Result<AggregateExpr, Mistake> {
        AggregateExpr::parse(Parameter::Sum, number)
    }

    /// The fraction of matches at which `condition` is true, among those that have the clocks or evaluations that it
    /// reads.
    pub fn rate(condition: &str) -> Result<AggregateExpr, Mistake> {
        AggregateExpr::parse(Parameter::Rate, condition)
    }

    /// The least value of a key, such as a number or `date`.
    pub fn min(key: &str) -> Result<AggregateExpr, Mistake> {
        AggregateExpr::parse(Parameter::Min, key)
    }

    /// The greatest value of a key.
    pub fn max(key: &str) -> Result<AggregateExpr, Mistake> {
        AggregateExpr::parse(Parameter::Max, key)
    }

    /// The exact median of a number. For an even count of values it is the mean of the middle two.
    pub fn median(number: &str) -> Result<AggregateExpr, Mistake> {
        AggregateExpr::parse(Parameter::Median, number)
    }

    /// The exact number of distinct values of a key, other than the missing value.
    pub fn count_distinct(key: &str) -> Result<AggregateExpr, Mistake> {
        AggregateExpr::parse(Parameter::CountDistinct, key)
    }

    /// The column `share`, `margin` or `expected_score`, as `docs/stats.md` defines them.
    pub fn show(column: &str) -> Result<AggregateExpr, Mistake> {
        AggregateExpr::parse(Parameter::Show, column)
    }

    /// The column name: the alias, or else a name such as `avg(loss)`.
    pub fn name(&self) -> &str {
        self.alias.as_ref().unwrap_or(&self.expression)
    }

    /// The type of the column's cells.
    pub fn kind(&self) -> CellKind {
        match &self.statistic {
            Statistic::Sum(key) | Statistic::Min(key) | Statistic::Max(key) => key.kind(),
            Statistic::CountDistinct(_) => CellKind::Integer,
            _ => CellKind::Decimal,
        }
    }

    pub(super) fn is_margin(&self) -> bool {
        matches!(self.statistic, Statistic::Margin)
    }

    /// The key that the column aggregates, if it has one.
    pub(crate) fn get_argument(&self) -> Option<&Key> {
        self.statistic.get_argument()
    }

    /// The part of a request's node limit that the column uses.
    pub(crate) fn count_nodes(&self) -> usize {
        self.get_argument().map_or(1, |key| key.node_count)
    }
}

impl TryFrom<(Parameter, String)> for AggregateExpr {
    type Error = Mistake;

    fn try_from((parameter, text): (Parameter, String)) -> Result<AggregateExpr, Mistake> {
        AggregateExpr::parse(parameter, &text)
    }
}

impl From<AggregateExpr> for (Parameter, String) {
    fn from(aggregate: AggregateExpr) -> (Parameter, String) {
        (aggregate.parameter, aggregate.text)
    }
}
