//! Assembles a game from the values of one row.
//!
//! Which columns are read depends on the query, but which rows are games must not. A defect in any column other than
//! the moves, `FEN` and `Variant` is therefore a warning, and only its value is omitted.

use std::{borrow::Cow, fmt::NumBuffer};

use jiff::{SignedDuration, civil::DateTime};

use super::column_batch::{Cursor, Value};
use super::movedata;
use super::schema::{Column, ColumnKind, Unit};
use crate::game::{EPOCH, Evaluation, Game, MAX_TAGS, Tag, TagReader, format_tag_limit_error, quote_for_message};
use crate::source::pgn::{ParseWarning, parse_movetext};
use crate::source::{MAX_TAG_BYTES, WarningKind};

#[derive(Default)]
pub(super) struct RowReader {
    pub game: Game,
    /// The defects of `game`.
    pub warnings: Vec<ParseWarning>,
    tag_reader: TagReader,
    list_buffer: Vec<i32>,
    other_tag_count: usize,
    /// Whether the row has a `TimeControl`, even an unknown one.
    has_time_control: bool,
}

impl RowReader {
    /// Reads the next row into `self.game`. Every cursor advances even if the row is invalid.
    pub(super) fn read_row(&mut self, cursors: &mut [(&Column, Cursor<'_>)]) -> Result<(), String> {
        self.tag_reader.begin_game(&mut self.game);
        self.warnings.clear();
        self.other_tag_count = 0;
        self.has_time_control = false;
        let mut result = Ok(());
        for (column, cursor) in cursors {
            if let (Err(cause), Ok(())) = (self.read_value(column, cursor), &result) {
                result = Err(cause);
            }
        }
        if self.has_time_control {
            self.game.infer_time_control_unit();
        }
        result
    }

    #[inline]
    fn read_value(&mut self, column: &Column, cursor: &mut Cursor<'_>) -> Result<(), String> {
        let ply_count = self.game.plies.len();
        let game = &mut self.game;
        match column.kind {
            ColumnKind::Movedata | ColumnKind::Movetext => {
                let Some(Value::Bytes(moves)) = cursor.next_value() else {
                    return Err(format!("{} is null", column.name));
                };
                self.tag_reader.has_null_time_initial &= !self.has_time_control;
                self.tag_reader.finish_headers(game)?;
                match column.kind {
                    ColumnKind::Movedata => movedata::decode_movedata(moves, game)?,
                    _ => self.warnings.extend(parse_movetext(moves, game)?),
                }
            }
            ColumnKind::Clocks(color) => {
                let list = cursor.next_list(&mut self.list_buffer);
                let first_ply = usize::from(color != game.turn_at(0));
                scatter_series(list, &mut game.clocks, (first_ply..ply_count).step_by(2), |seconds| {
                    seconds.try_into().ok()
                });
            }
            ColumnKind::Evaluations => {
                let list = cursor.next_list(&mut self.list_buffer);
                scatter_series(list, &mut game.evaluations, 0..ply_count, |value| {
                    value.try_into().ok().map(Evaluation)
                });
            }
            ColumnKind::Tag(tag) => match cursor.next_value() {
                Some(Value::Text(text)) => self.set_tag(tag, &column.name, text)?,
                Some(Value::Bytes(text)) => self.set_tag(tag, &column.name, &String::from_utf8_lossy(text))?,
                Some(Value::Integer(number)) => self.set_integer_tag(tag, column, number)?,
                Some(Value::Float(number)) if number.is_finite() => {
                    self.set_tag(tag, &column.name, &number.to_string())?
                }
                Some(Value::Bool(value)) => self.set_tag(tag, &column.name, &value.to_string())?,
                _ => self.tag_reader.has_null_time_initial |= tag == Tag::TimeInitial,
            },
            ColumnKind::Annotations => {
                if let Some(Value::Bytes(movetext)) = cursor.next_value()
                    && let Err(cause) = self.apply_annotations(movetext)
                {
                    self.warn_omitted_value(format!("invalid {}: {cause}", column.name));
                }
            }
            ColumnKind::OtherTags | ColumnKind::PlyCount => {
                if let Some(Value::Bytes(json)) = cursor.next_value() {
                    self.set_json_tags(column, json)?;
                }
            }
        }
        Ok(())
    }

    /// Takes the clocks, evaluations and annotations from `movetext`, which must have the moves of `self.game`.
    fn apply_annotations(&mut self, movetext: &[u8]) -> Result<(), String> {
        let game = &mut self.game;
        let mut parsed = Game { start: game.start.clone(), ..Game::default() };
        let warnings = parse_movetext(movetext, &mut parsed)?;
        if parsed.plies != game.plies {
            return Err("its moves differ from those in movedata".to_owned());
        }
        game.clocks = parsed.clocks;
        game.evaluations = parsed.evaluations;
        game.annotations.main_line = parsed.annotations.main_line;
        game.annotations.variations = parsed.annotations.variations;
        self.warnings.extend(warnings);
        Ok(())
    }

    #[cold]
    fn warn_omitted_value(&mut self, cause: String) {
        self.warnings.push(ParseWarning { offset: 0, kind: WarningKind::OmittedValue, cause });
    }

    fn set_tag(&mut self, tag: Tag, name: &str, value: &str) -> Result<(), String> {
        self.has_time_control |= tag == Tag::TimeControl;
        self.other_tag_count += usize::from(tag == Tag::Other && !value.is_empty());
        if name.len().max(value.len()) > MAX_TAG_BYTES {
            let cause = format!("the tag {} exceeds the limit of {MAX_TAG_BYTES} bytes", quote_for_message(name));
            if matches!(tag, Tag::Fen | Tag::Variant) {
                return Err(cause);
            }
            self.warn_omitted_value(cause);
        } else if tag != Tag::Other || self.other_tag_count <= MAX_TAGS {
            self.tag_reader.set_tag(&mut self.game, tag, name, value);
        } else if self.other_tag_count == MAX_TAGS + 1 && !value.is_empty() {
            self.warn_omitted_value(format_tag_limit_error());
        }
        if std::mem::take(&mut self.tag_reader.has_unresolved_date) {
            let cause = format!("the date {} can be day first or month first", quote_for_message(value));
            self.warnings.push(ParseWarning { offset: 0, kind: WarningKind::AmbiguousDate, cause });
        }
        Ok(())
    }

    fn set_integer_tag(&mut self, tag: Tag, column: &Column, number: i64) -> Result<(), String> {
        let format_seconds = |seconds: i64, format_datetime: fn(DateTime) -> String| {
            EPOCH.checked_add(SignedDuration::from_secs(seconds)).map(format_datetime).unwrap_or_default()
        };
        let format_date = |datetime: DateTime| datetime.date().to_string();
        let mut digits = NumBuffer::new();
        let text = match (column.unit, tag) {
            (Unit::Plain, _) => Cow::from(number.format_into(&mut digits)),
            (Unit::Timestamp(ticks_per_second), Tag::Timestamp) => {
                number.div_euclid(ticks_per_second).format_into(&mut digits).into()
            }
            (Unit::Timestamp(ticks_per_second), Tag::Date | Tag::UtcDate) => {
                format_seconds(number.div_euclid(ticks_per_second), format_date).into()
            }
            (Unit::Timestamp(ticks_per_second), _) => {
                format_seconds(number.div_euclid(ticks_per_second), |datetime| datetime.to_string()).into()
            }
            (Unit::Days, _) => format_seconds(number.saturating_mul(86_400), format_date).into(),
            (Unit::TimeOfDay(ticks_per_second), _) => {
                format_seconds(number / ticks_per_second, |datetime| datetime.time().to_string()).into()
            }
        };
        self.set_tag(tag, &column.name, &text)
    }

    fn set_json_tags(&mut self, column: &Column, json: &[u8]) -> Result<(), String> {
        let Ok(serde_json::Value::Object(tags)) = serde_json::from_slice(json) else {
            return self.set_tag(Tag::Other, &column.name, &String::from_utf8_lossy(json));
        };
        tags.iter().filter(|(name, _)| !name.is_empty()).try_for_each(|(name, value)| {
            self.set_tag(Tag::from_name(name.as_bytes()), &Tag::sanitize_name(name), value.as_str().unwrap_or_default())
        })
    }
}

/// Stores the converted elements of `list` in `values` at `ply_indices`. Trailing missing values are not stored.
#[inline]
fn scatter_series<T: Copy>(
    list: &[i32],
    values: &mut Vec<Option<T>>,
    ply_indices: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone,
    convert: impl Fn(i32) -> Option<T>,
) {
    let pairs = ply_indices.zip(list);
    if let Some((last_ply, _)) = pairs.clone().rfind(|&(_, &number)| convert(number).is_some()) {
        values.resize(values.len().max(last_ply + 1), None);
        pairs.take_while(|&(ply, _)| ply <= last_ply).for_each(|(ply, &number)| values[ply] = convert(number));
    }
}
