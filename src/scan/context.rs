//! The state of one search in one segment, and the evaluation of header predicates, which the planner and the evaluator
//! share.

use std::{
    borrow::Cow,
    ops::RangeInclusive,
    sync::{Arc, LazyLock, OnceLock},
};

use aixq_grammar::{GameNumber, NumberHeader, TextField};
use aixq_index_format::{IntegerColumn, with_codes};
use fearless_simd::Level;
use shakmaty::{Board, Position};

use super::{GameSet, LineInfo};
use crate::{
    Options, Result,
    plan::{GamePredicate, NumericExpr, ScanCutoff, Term, text::TextMatcher},
    segment::{
        GameId, SegmentReader,
        columns::{Column, TextColumn, decode_date},
    },
    simd::{build_bitmask, iter_set_bits, vectorized},
};

/// For each text predicate of a search, the matching dictionary codes of its column in one segment. Initialized lazily.
pub(crate) type TextCache = Vec<OnceLock<CodePredicate>>;

/// Up to this many matching codes, vector comparisons scan a column faster than table lookups.
const MAX_COMPARED_CODE_COUNT: usize = 16;

pub(crate) struct Context<'a> {
    pub level: Level,
    pub options: &'a Options,
    pub segment: &'a Arc<SegmentReader>,
    /// The index-wide ID of the segment's first game.
    pub base_game_id: u64,
    /// The point after which the rest of a game is not replayed.
    pub scan_cutoff: ScanCutoff,
    pub text_matchers: &'a [TextMatcher],
    pub text_cache: &'a TextCache,
    /// If the games of `segment` are the lines of another segment's games, the origin of each. `base_game_id` is then
    /// that of the other segment.
    pub lines: Option<&'a [LineInfo]>,
}

/// A predicate on the stored code of a game in one column.
#[derive(Clone)]
pub(crate) enum CodePredicate {
    Ranges(Vec<RangeInclusive<u64>>),
    Table(Vec<bool>),
}

impl CodePredicate {
    /// Matches the codes of the dictionary entries at `entry_indices`, which must be ascending.
    fn from_entries(entry_indices: &[usize]) -> CodePredicate {
        let codes = entry_indices.iter().map(|&index| index + 1);
        if entry_indices.len() <= MAX_COMPARED_CODE_COUNT {
            return CodePredicate::Ranges(codes.map(|code| code as u64..=code as u64).collect());
        }
        let mut code_matches = vec![false; codes.clone().next_back().unwrap_or(0) + 1];
        codes.for_each(|code| code_matches[code] = true);
        CodePredicate::Table(code_matches)
    }

    #[inline(always)]
    fn matches(&self, code: u64) -> bool {
        match self {
            CodePredicate::Ranges(ranges) => {
                ranges.iter().fold(false, |is_match, range| is_match | range.contains(&code))
            }
            CodePredicate::Table(code_matches) => code_matches.get(code as usize) == Some(&true),
        }
    }

    #[inline(always)]
    fn build_match_mask<T: Copy + Ord + Into<u64> + TryFrom<u64>>(&self, codes: &[T]) -> u64 {
        let (CodePredicate::Ranges(ranges), Some(codes)) = (self, codes.first_chunk::<64>()) else {
            return codes.iter().rfold(0, |bits, &code| bits << 1 | u64::from(self.matches(code.into())));
        };
        let mut bits = 0;
        for range in ranges {
            if let (Ok(low), Ok(high)) = (T::try_from(*range.start()), T::try_from(*range.end())) {
                bits |= build_bitmask(codes, |code| (low <= code) & (code <= high));
            }
        }
        bits
    }
}

impl<'a> Context<'a> {
    /// Returns the offset from `base_game_id` of the indexed game that `game_id` is, or is a line of.
    #[inline]
    pub fn get_source_game_id(&self, game_id: GameId) -> u64 {
        self.lines.map_or(game_id, |lines| lines[game_id as usize].source_game_id).into()
    }

    pub fn get_line_name(&self, game_id: GameId) -> &'a str {
        self.lines.map_or("main", |lines| &lines[game_id as usize].name)
    }

    /// Returns the column that the text matcher at `matcher_index` reads, and a predicate for its matching codes.
    fn get_text_matches(&self, matcher_index: usize) -> Result<(TextColumn<'a>, &'a CodePredicate)> {
        let matcher = &self.text_matchers[matcher_index];
        let cached = &self.text_cache[matcher_index];
        let column = self.segment.open_field_column(&matcher.field)?;
        if let Some(predicate) = cached.get() {
            return Ok((column, predicate));
        }
        let predicate = CodePredicate::from_entries(&self.segment.find_matching_entries(matcher, &column)?);
        Ok((column, cached.get_or_init(|| predicate)))
    }

    /// Translates `predicate` to a column and a predicate on its codes, or returns `None` if it has no such form.
    fn to_code_predicate(
        &self,
        predicate: &GamePredicate,
    ) -> Result<Option<(IntegerColumn<'a>, Cow<'a, CodePredicate>)>> {
        Ok(match predicate {
            GamePredicate::Ranges(column, ranges) => {
                let column = self.segment.open_integer_column(*column)?;
                let codes =
                    ranges.iter().map(|range| column.encode_range(range.clone())).filter(|codes| !codes.is_empty());
                Some((column, Cow::Owned(CodePredicate::Ranges(codes.collect()))))
            }
            GamePredicate::Text(matcher_index)
                if matches!(self.text_matchers[*matcher_index].field, TextField::Header(_)) =>
            {
                let (column, predicate) = self.get_text_matches(*matcher_index)?;
                Some((column.codes, Cow::Borrowed(predicate)))
            }
            _ => None,
        })
    }

    /// Evaluates `predicate` for each of `game_ids`.
    pub fn evaluate_game_predicate(&self, predicate: &GamePredicate, game_ids: &[GameId]) -> Result<Vec<bool>> {
        let evaluate_games = |evaluate: &dyn Fn(usize) -> Result<bool>| {
            game_ids.iter().map(|&game_id| evaluate(game_id as usize)).collect()
        };
        match (self.to_code_predicate(predicate)?, predicate) {
            (Some((column, predicate)), _) => {
                Ok(column
                    .map_codes(game_ids.iter().map(|&game_id| game_id as usize), |code| predicate.matches(code))?)
            }
            (_, GamePredicate::Formula(value, interval)) => {
                Ok(self.evaluate_formula(value, game_ids)?.into_iter().map(|value| interval.contains(value)).collect())
            }
            (_, GamePredicate::Text(matcher_index)) => {
                let rows = self.segment.open_tags()?.offsets;
                let (pairs, pair_predicate) = self.get_text_matches(*matcher_index)?;
                evaluate_games(&|game_id| {
                    Ok(with_codes!(pairs.codes.get_codes(rows.get_range(game_id)?)?, codes => {
                        codes.iter().any(|&code| pair_predicate.matches(code.into()))
                    }))
                })
            }
            (None, GamePredicate::Ranges(..)) => unreachable!("`to_code_predicate` translates every range predicate"),
        }
    }

    /// Removes from `games` those for which `predicate` is false.
    pub fn retain_games(&self, predicate: &GamePredicate, games: &mut GameSet) -> Result<()> {
        let Some((column, predicate)) = self.to_code_predicate(predicate)? else {
            for (first_game_id, words) in (0..).step_by(64 * 64).zip(games.words.chunks_mut(64)) {
                let game_ids: Vec<GameId> =
                    iter_set_bits(words).map(|game_id| first_game_id + game_id as GameId).collect();
                for (game_id, is_match) in game_ids.iter().zip(self.evaluate_game_predicate(predicate, &game_ids)?) {
                    words[(game_id - first_game_id) as usize / 64] ^= u64::from(!is_match) << (game_id % 64);
                }
            }
            return Ok(());
        };
        let predicate = &*predicate;
        if column.is_empty() || matches!(predicate, CodePredicate::Ranges(ranges) if ranges.is_empty()) {
            games.words.fill(0);
        }
        let game_count = self.segment.game_count();
        vectorized!(self.level, {
            for (word_index, word) in games.words.iter_mut().enumerate().filter(|(_, word)| **word != 0) {
                let game_range = 64 * word_index..game_count.min(64 * word_index + 64);
                *word &= with_codes!(column.get_codes(game_range)?, codes => predicate.build_match_mask(codes));
            }
            Ok(())
        })
    }

    /// Reads `header` for each of `game_ids`, in hundredths, with NaN for a missing value.
    pub fn read_header_values(&self, header: NumberHeader, game_ids: &[GameId]) -> Result<Vec<f64>> {
        let column = Column::from_header(header);
        let values = self.segment.open_integer_column(column)?;
        let to_hundredths = |code| column.to_hundredths(values.decode_value(code));
        Ok(values.map_codes(game_ids.iter().map(|&game_id| game_id as usize), to_hundredths)?)
    }

    /// Computes `number` for each of `game_ids`, in hundredths, with NaN for a missing value.
    pub fn compute_game_numbers(&self, number: GameNumber, game_ids: &[GameId]) -> Result<Vec<f64>> {
        static CHESS960_NUMBERS: LazyLock<foldhash::HashMap<Board, u32>> =
            LazyLock::new(|| (0..960).map(|number| (Board::chess960(number), number)).collect());
        const STANDARD_CHESS960_NUMBER: u32 = 518;
        let to_hundredths = |value: Option<u64>| value.map_or(f64::NAN, |value| 100.0 * value as f64);
        match number {
            GameNumber::Id => {
                let ids = game_ids.iter().map(|&game_id| self.base_game_id + self.get_source_game_id(game_id));
                Ok(ids.map(Some).map(to_hundredths).collect())
            }
            GameNumber::MyRating | GameNumber::OpponentRating => unreachable!("`{number:?}` is lowered to a header"),
            GameNumber::PreviousScore | GameNumber::SecondsSincePreviousGame | GameNumber::Streak => {
                let history = self.options.player_history.as_deref();
                let ids = game_ids.iter().map(|&game_id| self.base_game_id + self.get_source_game_id(game_id));
                Ok(ids
                    .map(|id| 100.0 * history.and_then(|history| history.get_number(number, id)).unwrap_or(f64::NAN))
                    .collect())
            }
            GameNumber::Month => {
                let dates = self.segment.open_integer_column(Column::Date)?;
                let decode_month = |code| dates.decode_value(code).map(|date| decode_date(date).month.into());
                let convert = |code| to_hundredths(decode_month(code).filter(|&month| month > 0));
                Ok(dates.map_codes(game_ids.iter().map(|&game_id| game_id as usize), convert)?)
            }
            GameNumber::Chess960 => {
                let moves = self.segment.open_moves()?;
                let find_number = |&game_id| {
                    let number = moves.read_start_position(game_id)?.map_or(Some(STANDARD_CHESS960_NUMBER), |start| {
                        let is_initial = start.turn().is_white() && start.castles().castling_rights().count() == 4;
                        CHESS960_NUMBERS.get(start.board()).copied().filter(|_| is_initial)
                    });
                    Ok(to_hundredths(number.map(u64::from)))
                };
                game_ids.iter().map(find_number).collect()
            }
        }
    }

    /// Evaluates `value` for each of `game_ids`. It must depend on headers only.
    pub fn evaluate_formula(&self, value: &NumericExpr, game_ids: &[GameId]) -> Result<Vec<f64>> {
        let mut sums = vec![value.constant; game_ids.len()];
        for (sign, term) in &value.terms {
            let values = match term {
                Term::Header(header) => self.read_header_values(*header, game_ids)?,
                Term::Abs(value) => self.evaluate_formula(value, game_ids)?.into_iter().map(f64::abs).collect(),
                Term::Game(number) => self.compute_game_numbers(*number, game_ids)?,
                Term::Binary(operator, operands) => {
                    let left = self.evaluate_formula(&operands[0], game_ids)?.into_iter();
                    let pairs = left.zip(self.evaluate_formula(&operands[1], game_ids)?);
                    pairs.map(|(left, right)| operator.apply(left, right)).collect()
                }
                Term::PieceSquareSum(_) | Term::Count(_) | Term::Measure(_) | Term::Turn(_) | Term::Aggregate(_) => {
                    vec![f64::NAN; game_ids.len()]
                }
            };
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += sign * value);
        }
        Ok(sums)
    }
}
