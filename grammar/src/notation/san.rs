//! Converts a move in SAN to the facts that a matching move must satisfy.

use shakmaty::san::{San, SanPlus, Suffix};
use shakmaty::{Bitboard, Color, Role};

use crate::mistake::{ParseResult, format_excerpt};
use crate::{Mistake, MoveFact, Pieces, Set};

pub(crate) const PROMOTIONS: [Role; 4] = [Role::Knight, Role::Bishop, Role::Rook, Role::Queen];

/// The moves that SAN without `x` matches.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CaptureMatching {
    NonCaptures,
    AllMoves,
}

/// Parses one move. Also accepts castling written with zeros or in lower case.
pub(super) fn parse_san_token(text: &str) -> Option<SanPlus> {
    let text = text.trim().trim_end_matches(['!', '?']);
    if text.starts_with(['0', 'o']) { text.replace(['0', 'o'], "O").parse().ok() } else { text.parse().ok() }
}

pub(crate) fn parse_san(
    text: &str,
    side: Option<Color>,
    capture_matching: CaptureMatching,
) -> ParseResult<Vec<MoveFact>> {
    let SanPlus { san, suffix } = parse_san_token(text).ok_or_else(|| build_invalid_san_error(text))?;
    let mut facts = Vec::with_capacity(6);
    facts.extend(side.map(MoveFact::By));
    match san {
        San::Castle(castling_side) => facts.push(MoveFact::Castle(Some(castling_side))),
        San::Normal { role, file, rank, capture, to, promotion } => {
            let movers = Set::Pieces(Pieces::from_role(role) & side.map_or(Pieces::ALL, Pieces::from_color));
            let origin = file.map_or(Bitboard::FULL, Bitboard::from) & rank.map_or(Bitboard::FULL, Bitboard::from);
            let is_unconstrained = origin == Bitboard::FULL;
            facts.push(MoveFact::From(if is_unconstrained {
                movers
            } else {
                Set::Intersection(vec![movers, Set::Squares(origin)])
            }));
            facts.push(MoveFact::To(Set::Squares(to.into())));
            facts.extend(
                (capture || capture_matching == CaptureMatching::NonCaptures).then_some(MoveFact::Capture(capture)),
            );
            facts.extend(promotion.map(|role| MoveFact::Promotes(vec![role])));
            facts.extend((role == Role::King).then_some(MoveFact::NoCastle));
        }
        San::Put { .. } | San::Null => return Err(build_invalid_san_error(text)),
    }
    facts.extend(suffix.map(|suffix| if suffix == Suffix::Check { MoveFact::Check } else { MoveFact::Mate }));
    Ok(facts)
}

fn build_invalid_san_error(text: &str) -> Mistake {
    let mistake = Mistake::new(format!("`{}` is not a move in SAN", format_excerpt(text)), 0..text.len());
    let lowercase = format_excerpt(text).to_ascii_lowercase().replace('-', "");
    let capitalised = lowercase.split_at_checked(1).map(|(piece, rest)| piece.to_ascii_uppercase() + rest);
    match [Some(lowercase), capitalised].into_iter().flatten().find(|corrected| parse_san_token(corrected).is_some()) {
        Some(corrected) if corrected != text => mistake.with_help(format!("did you mean `{corrected}`?")),
        _ => mistake.with_help("write a move such as `Nf3`, `exd5`, `O-O` or `e8=Q+`"),
    }
}
