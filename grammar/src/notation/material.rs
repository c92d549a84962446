//! Parser for material patterns such as `KRP*vKR`.

use nom::Parser;
use nom::character::complete::{anychar, one_of};
use nom::combinator::{iterator, map_opt, opt};
use shakmaty::{ByColor, ByRole, Role};

use crate::mistake::{ParseResult, get_span};
use crate::{Condition, CountRange, Material, Mistake};

pub(crate) fn parse_material(text: &str) -> ParseResult<Condition> {
    parse_sides(text).map(Condition::Material)
}

pub(crate) fn parse_imbalance(text: &str) -> ParseResult<Condition> {
    let sides = parse_sides(text)?;
    let is_on_both_sides = |&role: &Role| role != Role::King && sides.iter().all(|side| *side.get(role).start() > 0);
    let Some(role) = Role::ALL.into_iter().rfind(is_on_both_sides) else { return Ok(Condition::Imbalance(sides)) };
    let name = ["pawn", "knight", "bishop", "rook", "queen"][role as usize - 1];
    let message = format!("both sides have a {name}, but equal pieces cancel in an imbalance");
    let format_surplus = |own: &ByRole<CountRange>, opponent: &ByRole<CountRange>| -> String {
        let get_surplus_count =
            |role: Role| usize::from(own.get(role).start().saturating_sub(*opponent.get(role).start()));
        Role::ALL[..5]
            .iter()
            .rev()
            .flat_map(|&role| std::iter::repeat_n(role.upper_char(), get_surplus_count(role)))
            .collect()
    };
    let white = format_surplus(&sides.white, &sides.black);
    let black = format_surplus(&sides.black, &sides.white);
    let help = format!("write `imbalance {white}v{black}`, or `material` for all the pieces on the board");
    Err(Mistake::new(message, 0..text.len()).with_help(help))
}

/// Parses the piece counts of both sides. Without a `v`, Black's pieces start at the second `K`, as in Scoutfish.
fn parse_sides(text: &str) -> ParseResult<Material> {
    let split_at_second_king = || text.match_indices(['K', 'k']).nth(1).map(|(offset, _)| text.split_at(offset));
    let (white, black) = text.split_once(['v', 'V']).or_else(split_at_second_king).ok_or_else(|| {
        Mistake::new("expected White's pieces, `v` and Black's pieces", 0..text.len())
            .with_help("write it as in `material KRPvKR` or `imbalance RvBP`")
    })?;
    Ok(ByColor { white: parse_side(text, white)?, black: parse_side(text, black)? })
}

fn parse_side(text: &str, letters: &str) -> ParseResult<ByRole<CountRange>> {
    let mut counts = ByRole::new_with(|_| 0..=0u8);
    let piece = map_opt(anychar::<_, ()>, Role::from_char).and(opt(one_of("?*+")));
    let mut pieces = iterator(letters, piece);
    for (role, quantifier) in &mut pieces {
        let (min_count, max_count) = match quantifier {
            None => (1, 1),
            Some('?') => (0, 1),
            Some('*') => (0, u8::MAX),
            Some(_) => (1, u8::MAX),
        };
        let range = counts.get_mut(role);
        *range = range.start().saturating_add(min_count)..=range.end().saturating_add(max_count);
    }
    let rest = pieces.finish().map_or(letters, |(rest, ())| rest);
    if let Some(c) = rest.chars().next() {
        let mistake = Mistake::new(format!("{c:?} is not a piece"), get_span(text, &rest[..c.len_utf8()]));
        return Err(mistake.with_help("write a letter of `KQRBNP` for each piece; `?`, `*` or `+` may follow one"));
    }
    if *counts.king.start() > 1 {
        return Err(Mistake::new("a side cannot have more than one king", get_span(text, letters)));
    }
    counts.king = 0..=0;
    Ok(counts)
}
