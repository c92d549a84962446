//! Encodes the value of a key at each match as a 64-bit code.

use std::convert::identity;

use aixq_grammar::{
    Attribute, AttributePredicate, Condition, GameNumber, HeaderKey, Key, Number, Outcome, Phase, PlayerAttribute,
    TextField, TextHeader,
};
use aixq_index_format::Interner;
use fearless_simd::Level;
use shakmaty::Bitboard;

use super::{
    matches::{Match, Matches},
    moves::{MoveAttribute, encode_best_moves},
    position::PositionAttribute,
    random::RandomKey,
    text::{TextAttribute, read_nag_codes},
};
use crate::{
    Result,
    plan::{NumericExpr, PatternExpr, Predicate, QueryPlan, SquareSetExpr},
    segment::{GameId, columns::Column},
    simd::vectorized,
    source::Field,
};

/// A compiled key. Code 0 is the missing value, for keys that can be missing.
pub(crate) enum KeyReader {
    /// Uses the column's stored codes.
    Column(Column),
    FlippedResult,
    Number(NumericExpr),
    /// A numeric key, and the bucket width in hundredths.
    Bucket(Box<KeyReader>, f64),
    Condition(Predicate),
    Text(TextHeader),
    Tag(String),
    /// Packs the codes of both player names, with White's in the low 32 bits.
    Players,
    /// The code is a bitboard. In this variant and the next two, the flag is whether colors are flipped.
    Squares(SquareSetExpr, bool),
    Move(MoveAttribute, bool),
    Position(PositionAttribute, bool),
    /// The code is that of a move in SAN. The flag is whether colors are flipped.
    BestMove(bool),
    /// The code is 1 plus an index into the interner.
    Interned(TextAttribute),
    /// The code has a NAG in each byte. The flag is whether colors are flipped.
    Nags(bool),
    /// The predicates of the middlegame and the endgame. The code is an index into [`Phase::ALL`].
    Phase(Box<[Predicate; 2]>),
    /// The pattern of the search.
    StartPly(PatternExpr),
    Random(RandomKey),
    Game,
    Constant(&'static str),
    /// A header predicate for each of [`Outcome::ALL`]. The code is 1 plus the index of the one that is true.
    Outcome(Box<[Predicate; 3]>),
}

impl KeyReader {
    /// If `flipped` is set, the caller must already have applied `flip_colors` to `key`. The flag covers the keys that
    /// this rewrite cannot express.
    pub fn new(key: &Key, flipped: bool, plan: &mut QueryPlan) -> KeyReader {
        let lowering = &mut plan.lowering;
        let mut require_fields = |fields: &[Field], reader| {
            fields.iter().for_each(|&field| lowering.require_field(field));
            reader
        };
        match key {
            Key::Header(HeaderKey::Text(TextField::Header(header))) => {
                require_fields(&[Field::Text(*header)], KeyReader::Text(*header))
            }
            Key::Header(HeaderKey::Text(TextField::Tag(name))) => {
                require_fields(&[Field::Tags], KeyReader::Tag(name.clone()))
            }
            Key::Header(HeaderKey::Player) => {
                require_fields(&[TextHeader::White, TextHeader::Black].map(Field::Text), KeyReader::Players)
            }
            Key::Header(HeaderKey::Result) if flipped => require_fields(&[Field::Result], KeyReader::FlippedResult),
            Key::Header(HeaderKey::Result) => require_fields(&[Field::Result], KeyReader::Column(Column::Result)),
            Key::Header(HeaderKey::Speed) => require_fields(&[Field::Speed], KeyReader::Column(Column::Speed)),
            Key::Header(HeaderKey::Date) => require_fields(&[Field::Date], KeyReader::Column(Column::Date)),
            Key::Header(HeaderKey::Timestamp) => {
                require_fields(&[Field::Timestamp], KeyReader::Column(Column::Timestamp))
            }
            Key::Number(Number::Header(header)) => {
                require_fields(&[Field::Number(*header)], KeyReader::Column(Column::from_header(*header)))
            }
            Key::Number(number) => KeyReader::Number(lowering.lower_number(number)),
            Key::Bucket(number, width) => {
                KeyReader::Bucket(Box::new(KeyReader::new(&Key::Number(number.clone()), flipped, plan)), *width)
            }
            Key::Condition(condition) => KeyReader::Condition(lowering.lower_condition(condition)),
            Key::Square(set) => KeyReader::Squares(lowering.lower_set(set), flipped),
            Key::Move => KeyReader::Move(MoveAttribute::San { with_suffix: false }, flipped),
            Key::San => KeyReader::Move(MoveAttribute::San { with_suffix: true }, flipped),
            Key::BestMove => KeyReader::BestMove(flipped),
            Key::Piece => KeyReader::Move(MoveAttribute::Piece, flipped),
            Key::Captured => KeyReader::Move(MoveAttribute::Captured, flipped),
            Key::Promoted => KeyReader::Move(MoveAttribute::Promoted, flipped),
            Key::From => KeyReader::Move(MoveAttribute::From, flipped),
            Key::To => KeyReader::Move(MoveAttribute::To, flipped),
            Key::Origin => KeyReader::Move(MoveAttribute::Origin, flipped),
            Key::Material => KeyReader::Position(PositionAttribute::Material { with_pawns: true }, flipped),
            Key::Pieces => KeyReader::Position(PositionAttribute::Material { with_pawns: false }, flipped),
            Key::Pawns => KeyReader::Position(PositionAttribute::Pawns, flipped),
            Key::Fen => KeyReader::Position(PositionAttribute::Fen, flipped),
            Key::CapturedOrigin => KeyReader::Move(MoveAttribute::CapturedOrigin, flipped),
            Key::Line => KeyReader::Interned(TextAttribute::Line),
            Key::StartPly => KeyReader::StartPly(plan.pattern.clone()),
            Key::Attribute(Attribute::OpeningName) => KeyReader::Interned(TextAttribute::OpeningName),
            Key::Attribute(Attribute::Variation) => KeyReader::Interned(TextAttribute::Variation),
            Key::Attribute(Attribute::Comment) => KeyReader::Interned(TextAttribute::Comment),
            Key::Attribute(Attribute::Nag) => KeyReader::Nags(flipped),
            Key::Attribute(Attribute::Phase) => {
                KeyReader::Phase(Box::new([Phase::Middlegame, Phase::Endgame].map(|phase| {
                    lowering.lower_condition(&Condition::Attribute(AttributePredicate::Phase(vec![phase])))
                })))
            }
            Key::Attribute(Attribute::Player(attribute)) => KeyReader::from_player_attribute(*attribute, plan),
            Key::Random(seed) => KeyReader::Random(RandomKey { seed: *seed, is_per_moment: plan.reports_each_moment }),
            Key::Game => KeyReader::Game,
        }
    }

    fn from_player_attribute(attribute: PlayerAttribute, plan: &mut QueryPlan) -> KeyReader {
        let side = plan.lowering.read_player_side();
        let match_outcomes = match attribute {
            PlayerAttribute::Color => return KeyReader::Constant(side.fold_wb("white", "black")),
            PlayerAttribute::Opponent => {
                let name = TextField::Header(side.fold_wb(TextHeader::Black, TextHeader::White));
                return KeyReader::new(&Key::Header(HeaderKey::Text(name)), false, plan);
            }
            PlayerAttribute::Outcome => Outcome::match_current,
            PlayerAttribute::PreviousOutcome => Outcome::match_previous,
        };
        KeyReader::Outcome(Box::new(
            Outcome::ALL.map(|outcome| plan.lowering.lower_condition(&match_outcomes(&[outcome]))),
        ))
    }

    /// Whether the key can be evaluated only by replaying the game.
    pub fn needs_moments(&self) -> bool {
        match self {
            KeyReader::Number(value) => !value.is_header_only(),
            KeyReader::Bucket(number, _) => number.needs_moments(),
            KeyReader::Condition(predicate) => !predicate.is_header_only(),
            KeyReader::Squares(..) | KeyReader::Move(..) | KeyReader::Position(..) | KeyReader::BestMove(_) => true,
            KeyReader::Nags(_) | KeyReader::Phase(_) | KeyReader::StartPly(_) => true,
            KeyReader::Interned(attribute) => attribute.needs_moments(),
            KeyReader::Random(random) => random.is_per_moment,
            KeyReader::Column(_) | KeyReader::FlippedResult | KeyReader::Game | KeyReader::Constant(_) => false,
            KeyReader::Text(_) | KeyReader::Tag(_) | KeyReader::Players | KeyReader::Outcome(_) => false,
        }
    }

    /// Whether the key reads plies after the move played. Predicates and numbers report this to their [`Lowering`]
    /// instead.
    pub fn needs_lookahead(&self) -> bool {
        matches!(self, KeyReader::Move(MoveAttribute::San { with_suffix: true }, _))
    }

    /// Whether the key can have several values for one match.
    pub fn is_multi_valued(&self) -> bool {
        matches!(self, KeyReader::Squares(..) | KeyReader::Players | KeyReader::Nags(_))
    }

    /// Calls `visit` with the code of each value that is packed in the match's `code`.
    #[inline]
    pub fn for_each_value(&self, code: u64, mut visit: impl FnMut(u64)) {
        match self {
            KeyReader::Squares(..) => Bitboard(code).into_iter().for_each(|square| visit(square as u64)),
            KeyReader::Players => [code as u32, (code >> 32) as u32].into_iter().zip(0..).for_each(|(name, side)| {
                visit(2 * u64::from(name) + side);
            }),
            KeyReader::Nags(_) => {
                code.to_le_bytes().into_iter().take_while(|&nag| nag != 0).for_each(|nag| visit(nag.into()));
            }
            _ => visit(code),
        }
    }

    /// Returns the code of each match. Values wider than 64 bits are stored in `interner`.
    pub fn read_codes(&self, matches: Matches, interner: &mut Interner) -> Result<Vec<u64>> {
        let segment = matches.context.segment;
        let read_text_codes = |header| matches.read_column(segment.open_text_column(header)?.codes, identity);
        match self {
            KeyReader::Column(column) => matches.read_column(segment.open_integer_column(*column)?, identity),
            KeyReader::FlippedResult => matches.read_column(segment.open_integer_column(Column::Result)?, identity),
            KeyReader::Number(_) | KeyReader::StartPly(_) | KeyReader::Random(_) => {
                Ok(encode_numbers(matches.context.level, &self.read_numbers(matches)?, |value| value / 100.0))
            }
            KeyReader::Bucket(number, width) => {
                let width = *width;
                Ok(encode_numbers(matches.context.level, &number.read_numbers(matches)?, move |value| {
                    (value / width).floor()
                }))
            }
            KeyReader::Condition(predicate) => {
                Ok(matches.evaluate_predicate(predicate)?.into_iter().map(u64::from).collect())
            }
            KeyReader::Text(header) => read_text_codes(*header),
            KeyReader::Tag(name) => matches.read_tag_codes(name),
            KeyReader::Players => {
                let pairs = read_text_codes(TextHeader::White)?.into_iter().zip(read_text_codes(TextHeader::Black)?);
                Ok(pairs.map(|(white, black)| white | black << 32).collect())
            }
            KeyReader::Squares(set, _) => {
                let (evaluator, selection) = matches.expect_replay();
                let sets = evaluator.evaluate_squares(set, selection)?;
                Ok(matches.locations.iter().map(|location| sets[location.moment_index as usize]).collect())
            }
            KeyReader::Move(attribute, _) => {
                Ok(attribute.read_codes(matches.expect_replay().0.batch, matches.locations))
            }
            KeyReader::Position(attribute, _) => {
                Ok(attribute.read_codes(matches.expect_replay().0.batch, matches.locations, interner))
            }
            KeyReader::Interned(attribute) => attribute.read_codes(matches, interner),
            KeyReader::BestMove(_) => encode_best_moves(matches),
            KeyReader::Nags(_) => read_nag_codes(matches),
            KeyReader::Phase(predicates) => {
                let is_middlegame = matches.evaluate_predicate(&predicates[0])?.into_iter();
                let pairs = is_middlegame.zip(matches.evaluate_predicate(&predicates[1])?);
                Ok(pairs
                    .map(|(is_middlegame, is_endgame)| u64::from(is_middlegame) + 2 * u64::from(is_endgame))
                    .collect())
            }
            KeyReader::Game => Ok(matches
                .iter_game_ids()
                .map(|game_id| matches.context.get_source_game_id(game_id as GameId))
                .collect()),
            KeyReader::Outcome(predicates) => {
                let mut codes = vec![0; matches.locations.len()];
                for (outcome_code, predicate) in (1..).zip(&**predicates) {
                    let pairs = codes.iter_mut().zip(matches.evaluate_predicate(predicate)?);
                    pairs.for_each(|(code, is_match)| *code += outcome_code * u64::from(is_match));
                }
                Ok(codes)
            }
            KeyReader::Constant(_) => Ok(vec![0; matches.locations.len()]),
        }
    }

    /// Returns the value of a numeric key at each match, in hundredths, with NaN for a missing value.
    pub fn read_numbers(&self, matches: Matches) -> Result<Vec<f64>> {
        Ok(match (self, matches.replay) {
            (KeyReader::Column(column), _) => {
                let values = matches.context.segment.open_integer_column(*column)?;
                matches.read_column(values, |code| column.to_hundredths(values.decode_value(code)))?
            }
            (KeyReader::Number(value), Some((evaluator, selection))) => {
                let values = evaluator.evaluate_value(value, selection)?;
                matches
                    .locations
                    .iter()
                    .map(|location| values.get_value(location.game_index as usize, location.moment_index as usize))
                    .collect()
            }
            (KeyReader::Number(value), None) => {
                matches.gather_game_values(&matches.context.evaluate_formula(value, matches.game_ids)?)
            }
            (KeyReader::Random(random), _) => random.read_numbers(matches),
            (KeyReader::Game, _) => {
                matches.gather_game_values(&matches.context.compute_game_numbers(GameNumber::Id, matches.game_ids)?)
            }
            (KeyReader::StartPly(pattern), Some((evaluator, _))) => {
                let trace = evaluator.trace_pattern(pattern, &evaluator.batch.all_moments)?;
                let find_start = |location: &Match| {
                    let span = evaluator.batch.get_span(location.game_index as usize);
                    100.0 * trace.get_start_ply(&span, location.moment_index as usize) as f64
                };
                matches.locations.iter().map(find_start).collect()
            }
            _ => vec![f64::NAN; matches.locations.len()],
        })
    }
}

/// Encodes each `transform(value)`: NaN as 0, an integer in `0..2^32` as itself plus 1, and any other number as its
/// IEEE 754 bits, which are far above that range.
fn encode_numbers(level: Level, values: &[f64], transform: impl Fn(f64) -> f64 + Copy) -> Vec<u64> {
    // Adding 2^52 rounds to an integer and leaves it in the low mantissa bits. A cast would not be vectorized.
    const ROUNDING_BIAS: f64 = (1u64 << 52) as f64;
    let mut codes = vec![0; values.len()];
    vectorized!(level, {
        let transform = { transform };
        for (code, &value) in codes.iter_mut().zip(values) {
            let number = transform(value);
            let integer = (number + ROUNDING_BIAS).to_bits().wrapping_sub(ROUNDING_BIAS.to_bits());
            let is_small = (integer < 1 << 32) & (number + ROUNDING_BIAS - ROUNDING_BIAS == number);
            let fallback_code = if number.is_nan() { 0 } else { number.to_bits() };
            *code = if is_small { integer.wrapping_add(1) } else { fallback_code };
        }
    });
    codes
}

pub(super) fn decode_number(code: u64) -> f64 {
    match code {
        0 => f64::NAN,
        1..=0x1_0000_0000 => (code - 1) as f64,
        _ => f64::from_bits(code),
    }
}
