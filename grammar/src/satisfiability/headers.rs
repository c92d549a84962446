//! Satisfiability of header predicates.

use super::conflict::ConflictKind;
use crate::{Comparison, Condition, Date, HeaderPredicate, TextPredicate};

pub(super) fn check_headers(conditions: &[&Condition]) -> Result<(), ConflictKind> {
    let iter_predicates = || {
        conditions
            .iter()
            .filter_map(|condition| if let Condition::Header(predicate) = condition { Some(predicate) } else { None })
    };
    if iter_predicates().any(|first| iter_predicates().any(|second| are_disjoint(first, second))) {
        Err(ConflictKind::HeaderValues)
    } else {
        Ok(())
    }
}

fn are_disjoint(first: &HeaderPredicate, second: &HeaderPredicate) -> bool {
    use HeaderPredicate::*;
    match (first, second) {
        (Result(first), Result(second)) => !first.iter().any(|result| second.contains(result)),
        (Speed(first), Speed(second)) => !first.iter().any(|speed| second.contains(speed)),
        (Date(first, from), Date(second, to)) => {
            get_allowed_range(*first, get_day_range(*from)).0 > get_allowed_range(*second, get_day_range(*to)).1
        }
        (&Timestamp(first, first_start, first_end), &Timestamp(second, second_start, second_end)) => {
            get_allowed_range(first, (first_start, first_end)).0
                > get_allowed_range(second, (second_start, second_end)).1
        }
        (Text(field, first), Text(second_field, second)) if field == second_field => {
            are_text_predicates_disjoint(first, second)
        }
        _ => false,
    }
}

/// Returns the first and last day of a partial date as `YYYYMMDD` keys. An unknown component is 0 and 99 respectively.
fn get_day_range(Date { year, month, day }: Date) -> (i64, i64) {
    let encode_day = |month: u8, day: u8| i64::from(year) * 10_000 + i64::from(month) * 100 + i64::from(day);
    let or_max = |component: u8| if component == 0 { 99 } else { component };
    (encode_day(month, day), encode_day(or_max(month), or_max(day)))
}

fn get_allowed_range(comparison: Comparison, (first, last): (i64, i64)) -> (i64, i64) {
    match comparison {
        Comparison::Equal => (first, last),
        Comparison::NotEqual => (i64::MIN, i64::MAX),
        Comparison::Less => (i64::MIN, first - 1),
        Comparison::AtMost => (i64::MIN, last),
        Comparison::Greater => (last + 1, i64::MAX),
        Comparison::AtLeast => (first, i64::MAX),
    }
}

/// Compares only ASCII values, because accent folding is defined by the index.
fn are_text_predicates_disjoint(first: &TextPredicate, second: &TextPredicate) -> bool {
    let fold_case = |text: &str| text.is_ascii().then(|| text.trim().to_ascii_lowercase());
    let compare_text = |first: &str, second: &str| Some(fold_case(first)?.cmp(&fold_case(second)?));
    match (first, second) {
        _ if std::ptr::eq(first, second) && !matches!(first, TextPredicate::Between(..)) => false,
        // One text can equal two values that differ by an `e`, as `ü` equals `u` and `ue`.
        (TextPredicate::OneOf(first), TextPredicate::OneOf(second)) => {
            let drop_e = |text: &String| text.replace(['e', 'E'], "");
            let differ = |left, right| compare_text(&drop_e(left), &drop_e(right)).is_some_and(|order| order.is_ne());
            first.iter().all(|left| second.iter().all(|right| differ(left, right)))
        }
        (TextPredicate::OneOf(values), TextPredicate::Differs(excluded)) => {
            values.iter().all(|value| value == excluded)
        }
        (TextPredicate::Between(from, _), TextPredicate::Between(_, to)) => {
            compare_text(from, to).is_some_and(|order| order.is_gt())
        }
        _ => false,
    }
}
