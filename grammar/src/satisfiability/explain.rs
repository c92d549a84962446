//! Converts a conflict to an error message that quotes the query and suggests a fix.

use super::conflict::{Conflict, ConflictKind, get_conjuncts};
use super::interval::Interval;
use crate::mistake::{Span, format_excerpt, get_span};
use crate::term::Term;
use crate::{Comparison, Condition, Mistake, SeriesKind};

/// Maps the conditions of a query to their spans in the text.
#[derive(Default)]
pub(crate) struct SpanMap(Vec<(Condition, Span)>);

impl SpanMap {
    #[cold]
    pub fn record_term(&mut self, term: &Term) {
        self.0.extend(term.clone().into_condition().ok().map(|condition| (condition, term.span.clone())));
    }

    /// Returns the innermost spans that contain `target`. For a conjunction without a span of its own, returns the span
    /// that covers its operands.
    fn find_spans(&self, target: &Condition) -> Vec<Span> {
        let contains_target = |condition: &Condition| condition == target || get_conjuncts(condition).contains(target);
        let spans: Vec<&Span> =
            self.0.iter().filter(|(condition, _)| contains_target(condition)).map(|(_, span)| span).collect();
        let has_inner = |outer: &Span| {
            spans.iter().any(|&span| span != outer && outer.start <= span.start && span.end <= outer.end)
        };
        match target {
            Condition::And(operands) if spans.is_empty() => {
                self.select_spans(&operands.iter().collect::<Vec<_>>()).map(get_covering_span).into_iter().collect()
            }
            _ => spans.iter().filter(|span| !has_inner(span)).map(|&span| span.clone()).collect(),
        }
    }

    /// Returns one span for each of `conditions`. If a condition occurs more than once, selects the spans that are
    /// closest together.
    fn select_spans(&self, conditions: &[&Condition]) -> Option<Vec<Span>> {
        let candidates: Vec<_> = conditions.iter().map(|condition| self.find_spans(condition)).collect();
        if let [single] = &candidates[..] {
            return single.first().map(|first| vec![first.clone()]);
        }
        let select_near = |last: Span| {
            let find_nearest = |spans: &Vec<Span>| {
                spans.iter().min_by_key(|span| (span.start >= last.start, span.start.abs_diff(last.start))).cloned()
            };
            candidates[..candidates.len() - 1]
                .iter()
                .map(find_nearest)
                .chain([Some(last.clone())])
                .collect::<Option<Vec<_>>>()
        };
        candidates.last()?.iter().cloned().filter_map(select_near).min_by_key(|spans| {
            (!spans.is_sorted_by(|left, right| left.start < right.start), get_covering_span(spans).len())
        })
    }
}

fn get_covering_span(spans: impl AsRef<[Span]>) -> Span {
    let spans = spans.as_ref().iter();
    spans.clone().map(|span| span.start).min().unwrap_or(0)..spans.map(|span| span.end).max().unwrap_or(0)
}

impl Conflict<'_> {
    #[cold]
    pub fn explain(&self, text: &str, span_map: &SpanMap) -> Mistake {
        let spans = span_map.select_spans(&self.conditions).unwrap_or_default();
        let mut excerpts: Vec<String> = spans.iter().map(|span| format_excerpt(&text[span.clone()])).collect();
        excerpts.resize(self.conditions.len(), "…".to_owned());
        let is_single_expression = self.conditions.len() == 1 || spans.len() == 2 && spans[0] == spans[1];
        let (message, help) = self.describe_temporal_conflict(&excerpts).unwrap_or_else(|| {
            if is_single_expression { self.describe_single_condition() } else { self.describe_conjunction(&excerpts) }
        });
        let span = if spans.is_empty() { get_span(text, text.trim()) } else { get_covering_span(spans) };
        Mistake { message, span, help }
    }

    fn describe_temporal_conflict(&self, excerpts: &[String]) -> Option<(String, Option<String>)> {
        let (message, help) = match self.kind {
            ConflictKind::TurnAfterNext(turn) => {
                let message =
                    format!("the last step cannot match: {} is to move at that moment", turn.fold_wb("White", "Black"));
                let help = match self.conditions.first().is_some_and(|step| get_conjuncts(step).iter().any(is_move)) {
                    true => "the sides take turns: `next true next` skips the reply, and `then` any number of moves",
                    false => "a position and the move played from it are one moment: write `and` for `next`",
                };
                return Some((message, Some(help.to_owned())));
            }
            ConflictKind::StateAfterNext => (
                "the last step cannot follow the move before it",
                "check and mate come a moment after the move that gives them".to_owned(),
            ),
            ConflictKind::StepAfterEnd => {
                ("the game ends here, so no step can follow", format!("make `{}` the last step", excerpts.concat()))
            }
            ConflictKind::StepBeforeStart => {
                ("`start` is the first moment, so it cannot follow a step", "make it the first step".to_owned())
            }
            ConflictKind::NotRepeatable => (
                "this cannot be true at two consecutive moments, and `for` counts the moments of both sides",
                format!("to count the moments at which it is true, write `times({}) >= …`", excerpts.concat()),
            ),
            _ => return None,
        };
        Some((message.to_owned(), Some(help)))
    }

    fn describe_single_condition(&self) -> (String, Option<String>) {
        let (message, help) = match self.kind {
            ConflictKind::OutOfRange(interval) if self.conditions.len() == 1 => {
                return self.describe_out_of_range(interval);
            }
            ConflictKind::OutOfRange(_) | ConflictKind::HeaderValues => {
                ("this range is empty", Some("write the lower end first"))
            }
            ConflictKind::Move if matches!(self.conditions[..], [Condition::Route(..)]) => {
                ("no such piece can make each of these moves", Some("list every square on which it stops"))
            }
            ConflictKind::Move => (
                "no legal move matches this condition",
                Some("check the side (upper case is White), the piece, the squares and the `x` of a capture"),
            ),
            ConflictKind::Placement => (
                "no position matches this condition",
                Some("a square holds one piece, and no pawn stands on rank 1 or 8; `[X, Y]` is either set"),
            ),
            _ => ("this condition is never true", None),
        };
        (message.to_owned(), help.map(str::to_owned))
    }

    fn describe_out_of_range(&self, Interval { min, max, is_integer }: Interval) -> (String, Option<String>) {
        let min = min / 100.0 + 0.0;
        let max = max / 100.0 + 0.0;
        let kind = if is_integer { "a whole number" } else { "a number" };
        let values = match (min.is_finite(), max.is_finite()) {
            _ if min == max => format!("always {min}"),
            (true, true) => format!("{kind} from {min} to {max}"),
            (true, false) => format!("{kind}, at least {min}"),
            (false, true) => format!("{kind}, at most {max}"),
            (false, false) => kind.to_owned(),
        };
        let measures = self.conditions.iter().flat_map(|condition| condition.collect_measures());
        let is_in_pawns = !is_integer
            && measures.into_iter().any(|measure| measure.get_series_kind() == Some(SeriesKind::Evaluations));
        let help = is_in_pawns.then(|| "`eval` and `loss` are in pawns, not centipawns: write 3 for 300".to_owned());
        (format!("this condition is never true: the value is {values}"), help)
    }

    fn describe_conjunction(&self, excerpts: &[String]) -> (String, Option<String>) {
        let find_text = |predicate: fn(&Condition) -> bool| {
            self.conditions.iter().position(|condition| predicate(condition)).map(|index| &excerpts[index])
        };
        let format_ever_help = || {
            let calls: Vec<_> = excerpts.iter().map(|text| format!("ever({text})")).collect();
            format!("to find them in one game, write `{}`, or join them by `then`", calls.join(" and "))
        };
        let placement_text = find_text(|condition| {
            matches!(condition, Condition::NotEmpty(_) | Condition::Board(_) | Condition::Pawns { .. })
        });
        let (message, help) = match (self.kind, placement_text) {
            _ if self.conditions.iter().all(|condition| condition.is_whole_game()) => {
                ("no game matches all of these conditions", self.format_disjunction_help())
            }
            (ConflictKind::SideToMove, _) => (
                "these conditions cannot be true at the same moment: one requires White to move, and another Black",
                format_ever_help(),
            ),
            (ConflictKind::NoMove, _) if self.conditions.contains(&&Condition::Mate) => {
                ("no move is played from a mate", "write `gives_mate` for the move that mates".to_owned())
            }
            (ConflictKind::NoMove, _) if self.conditions.contains(&&Condition::Stalemate) => (
                "no move is played from a stalemate",
                "write `after(stalemate)` for the move that stalemates".to_owned(),
            ),
            (ConflictKind::NoMove, _) => {
                ("no move is played at the end of a game", "write `after(end)` for the last move".to_owned())
            }
            (ConflictKind::MomentState, _)
                if self.conditions.contains(&&Condition::Check) && find_text(is_move).is_some() =>
            {
                ("this move cannot be played in check", "write `gives_check` for a move that checks".to_owned())
            }
            (ConflictKind::Move, Some(placement_text)) => (
                "these conditions conflict, because squares are evaluated in the position before the move",
                format!("write `after({placement_text})` for the position after it"),
            ),
            (ConflictKind::Move, None)
                if find_text(|condition| matches!(condition, Condition::Position(_))).is_some() =>
            {
                ("no such move can be played from this position", "for a later move write `then` for `and`".to_owned())
            }
            _ => ("these conditions cannot be true at the same moment", format_ever_help()),
        };
        (message.to_owned(), Some(help))
    }

    fn format_disjunction_help(&self) -> String {
        let is_bound =
            |condition: &&Condition| matches!(condition, Condition::Compare(_, sign, _) if *sign != Comparison::Equal);
        match self.conditions.iter().all(is_bound) {
            true => "reverse a comparison, or write `or` for `and`".to_owned(),
            false => "to match either condition, write `or` for `and`".to_owned(),
        }
    }
}

fn is_move(condition: &Condition) -> bool {
    matches!(condition, Condition::Move(_) | Condition::Route(..))
}
