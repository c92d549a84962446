//! The headers and series that a search reads, and whether games have them.

use aixq_grammar::{NumberHeader, SeriesKind, TextField, TextHeader, TextPredicate};
use aixq_index_format::with_codes;
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    plan::{Lowering, text::TextMatcher},
    segment::{
        GameId, SegmentReader,
        columns::{Column, TextColumn},
    },
    source::Field,
};

/// The maximum number of tags to check, since each check scans a dictionary.
const MAX_TAG_COUNT: usize = 8;
/// The number of games whose codes are read, and so verified, at a time.
const GAMES_PER_CHUNK: usize = 4096;

/// Data that a game may lack.
#[derive(Clone, PartialEq)]
pub(super) enum DataKind {
    Text(TextField),
    Integer(Column),
    Series(SeriesKind),
}

/// The serializable name of a [`DataKind`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum DataName {
    /// A header or tag, as a query names it.
    Header(String),
    Clocks,
    Evaluations,
}

pub(super) fn format_field(field: &TextField) -> String {
    match field {
        TextField::Header(header) => header.name().to_owned(),
        TextField::Tag(name) => format!("tag(\"{name}\")"),
    }
}

impl DataKind {
    /// Lists the data whose absence would explain a result with `match_count` matches.
    pub fn list_required(lowering: &Lowering, match_count: u64) -> Vec<DataKind> {
        let options = &lowering.read_options;
        let to_data_kind = |field: &Field| match *field {
            // `spent` reads these too, but recorded move times do not need them.
            Field::Text(TextHeader::LichessId) if options.clocks => None,
            Field::Number(NumberHeader::TimeInitial | NumberHeader::TimeIncrement)
                if options.clocks && match_count > 0 =>
            {
                None
            }
            Field::Text(header) => Some(DataKind::Text(TextField::Header(header))),
            Field::Number(header) => Some(DataKind::Integer(Column::Header(header))),
            Field::Speed => Some(DataKind::Integer(Column::Speed)),
            Field::Date => Some(DataKind::Integer(Column::Date)),
            Field::Timestamp => Some(DataKind::Integer(Column::Timestamp)),
            Field::Result | Field::Tags => None,
        };
        let mut kinds = Vec::new();
        for TextMatcher { field, .. } in &lowering.text_matchers {
            let kind = DataKind::Text(field.clone());
            if matches!(field, TextField::Tag(_)) && kinds.len() < MAX_TAG_COUNT && !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        kinds.extend(options.headers.iter().flatten().filter_map(to_data_kind));
        kinds.extend(options.clocks.then_some(DataKind::Series(SeriesKind::Clocks)));
        kinds.extend(options.evaluations.then_some(DataKind::Series(SeriesKind::Evaluations)));
        kinds
    }

    pub fn is_series(&self) -> bool {
        matches!(self, DataKind::Series(_))
    }

    pub fn to_name(&self) -> DataName {
        match self {
            DataKind::Text(field) => DataName::Header(format_field(field)),
            DataKind::Integer(column) => DataName::Header(column.name().into()),
            DataKind::Series(SeriesKind::Clocks) => DataName::Clocks,
            DataKind::Series(SeriesKind::Evaluations) => DataName::Evaluations,
            DataKind::Series(SeriesKind::BestMoves) => DataName::Header("best_move".into()),
        }
    }

    /// Whether any game of `segment` has this data.
    pub fn occurs_in(&self, segment: &SegmentReader) -> Result<bool> {
        Ok(match self {
            DataKind::Text(field @ TextField::Tag(_)) => {
                let matcher = TextMatcher::new(field, &TextPredicate::Present);
                segment.open_tags()?.pairs.dictionary.iter_texts()?.any(|pair| matcher.extract_value(pair).is_some())
            }
            DataKind::Text(TextField::Header(header)) => !segment.open_text_column(*header)?.codes.is_empty(),
            DataKind::Integer(column) => !segment.open_integer_column(*column)?.is_empty(),
            DataKind::Series(kind) => segment.has_series(*kind)?,
        })
    }

    /// Whether any game has both this data and one of the dictionary entries of `column` at `entry_indices`.
    pub fn occurs_with(&self, segment: &SegmentReader, column: &TextColumn, entry_indices: &[usize]) -> Result<bool> {
        let mut code_matches = vec![false; column.dictionary.entry_count() + 1];
        entry_indices.iter().for_each(|index| code_matches[index + 1] = true);
        let test_games = |has_data: &dyn Fn(GameId) -> Result<bool>| {
            for start in (0..segment.game_count()).step_by(GAMES_PER_CHUNK) {
                let rows = start..segment.game_count().min(start + GAMES_PER_CHUNK);
                with_codes!(column.codes.get_codes(rows)?, codes => {
                    for (game_id, &code) in (start as GameId..).zip(codes) {
                        if code_matches.get(Into::<u64>::into(code) as usize) == Some(&true) && has_data(game_id)? {
                            return Ok(true);
                        }
                    }
                });
            }
            Ok(false)
        };
        match self {
            DataKind::Text(TextField::Tag(name)) => {
                let tags = segment.open_tags()?;
                test_games(&|game_id| {
                    tags.iter_game_tags(game_id)?
                        .try_fold(false, |is_found, tag| Ok(is_found || tag?.0.eq_ignore_ascii_case(name)))
                })
            }
            DataKind::Text(TextField::Header(header)) => {
                let codes = segment.open_text_column(*header)?.codes;
                test_games(&|game_id| Ok(codes.get(game_id as usize)?.is_some()))
            }
            DataKind::Integer(column) => {
                let values = segment.open_integer_column(*column)?;
                test_games(&|game_id| Ok(values.get(game_id as usize)?.is_some()))
            }
            DataKind::Series(SeriesKind::Clocks) => {
                let offsets = segment.open_series()?.clock_offsets;
                let time_spent = segment.open_time_spent()?;
                test_games(&|game_id| {
                    Ok(!offsets.get_range(game_id as usize)?.is_empty() || time_spent.has_row(game_id)?)
                })
            }
            DataKind::Series(SeriesKind::BestMoves) => {
                let best_moves = segment.open_best_moves()?;
                test_games(&|game_id| Ok(best_moves.has_row(game_id)?))
            }
            DataKind::Series(SeriesKind::Evaluations) => {
                let series = segment.open_series()?;
                test_games(&|game_id| Ok(!series.get_evaluations(game_id)?.is_empty()))
            }
        }
    }
}
