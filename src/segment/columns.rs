//! Header columns: integer columns for numeric headers and dictionary-encoded columns for text headers.

use std::io::{self, Write};

use aixq_grammar::TextField;
use aixq_index_format::{IntegerColumn, Offsets, PartId, Result, SegmentWriter, codes};
use jiff::SignedDuration;
use rayon::prelude::*;
use shakmaty::ByColor;

pub(crate) use super::text_column::TextColumn;
use super::{
    GameId, SegmentOptions, SegmentReader,
    flags::encode_flags,
    name_counts::write_name_counts,
    text_column::{EncodedTextColumn, TextBuffer},
    tokens::EncodedTokens,
};
use crate::Cell;
use crate::game::{Date, EPOCH, Game, GameResult, Milliseconds, NumberHeader, Speed, TextHeader};

const MILLISECONDS_PER_SECOND: i64 = 1000;

/// Identifies an integer column. Derived values are stored too, so that every predicate on one is a single column scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Column {
    /// Times are rounded down to whole seconds.
    Header(NumberHeader),
    /// In milliseconds. Only stored if some game of the segment has a fraction of a second.
    ExactTimeInitial,
    /// Like `ExactTimeInitial`.
    ExactTimeIncrement,
    /// A value of [`encode_result`].
    Result,
    /// A value of [`encode_speed`].
    Speed,
    /// A value of [`encode_date`].
    Date,
    Timestamp,
    PgnOffset,
    /// A bit for each [`GameFlag`](super::flags::GameFlag), or null if none is set.
    Flags,
}

impl Column {
    /// Returns the column that has the exact value of `header`.
    pub fn from_header(header: NumberHeader) -> Column {
        match header {
            NumberHeader::TimeInitial => Column::ExactTimeInitial,
            NumberHeader::TimeIncrement => Column::ExactTimeIncrement,
            _ => Column::Header(header),
        }
    }

    /// For a column in milliseconds, returns the corresponding column in whole seconds.
    pub fn to_whole_seconds(self) -> Option<Column> {
        match self {
            Column::ExactTimeInitial => Some(Column::Header(NumberHeader::TimeInitial)),
            Column::ExactTimeIncrement => Some(Column::Header(NumberHeader::TimeIncrement)),
            _ => None,
        }
    }

    /// Number of stored units in one unit of a query.
    #[inline(always)]
    pub fn get_scale(self) -> f64 {
        if self.to_whole_seconds().is_some() { MILLISECONDS_PER_SECOND as f64 } else { 1.0 }
    }

    /// Converts the stored `value` to hundredths, with NaN for a missing value.
    #[inline(always)]
    pub fn to_hundredths(self, value: Option<i64>) -> f64 {
        let hundredfold = value.map_or(f64::NAN, |value| 100.0 * value as f64);
        if self.to_whole_seconds().is_some() { hundredfold / self.get_scale() } else { hundredfold }
    }

    /// Decodes the stored integer `value` of this column.
    #[inline]
    pub fn decode_cell(self, value: Option<i64>) -> Cell<'static> {
        match (self, value) {
            (Column::Result, _) => decode_result(value).name().into(),
            (_, None) => Cell::Missing,
            (Column::Speed, Some(speed)) => decode_speed(speed).map(Speed::name).into(),
            (Column::Date, Some(date)) => decode_date(date).to_string().into(),
            (Column::Timestamp, Some(seconds)) => EPOCH
                .checked_add(SignedDuration::from_secs(seconds))
                .ok()
                .map(|timestamp| format!("{timestamp}Z"))
                .into(),
            (Column::ExactTimeInitial | Column::ExactTimeIncrement, Some(milliseconds)) => {
                Cell::Number(milliseconds as f64 / self.get_scale())
            }
            (Column::Header(_) | Column::PgnOffset | Column::Flags, Some(number)) => Cell::Number(number as f64),
        }
    }

    /// The columns that are not a [`NumberHeader`].
    const EXTRA: [Column; 8] = [
        Column::Result,
        Column::Speed,
        Column::Date,
        Column::Timestamp,
        Column::PgnOffset,
        Column::Flags,
        Column::ExactTimeInitial,
        Column::ExactTimeIncrement,
    ];
    const COUNT: usize = NumberHeader::ALL.len() + Column::EXTRA.len();

    pub fn iter_all() -> impl Iterator<Item = Column> {
        NumberHeader::ALL.into_iter().map(Column::Header).chain(Column::EXTRA)
    }

    /// The name in a query.
    pub fn name(self) -> &'static str {
        match self {
            Column::Header(header) => header.name(),
            Column::ExactTimeInitial => NumberHeader::TimeInitial.name(),
            Column::ExactTimeIncrement => NumberHeader::TimeIncrement.name(),
            Column::Result => "result",
            Column::Speed => "speed",
            Column::Date => "date",
            Column::Timestamp => "utc_timestamp",
            Column::PgnOffset => "pgn_offset",
            Column::Flags => "flags",
        }
    }

    fn to_part_id(self) -> PartId {
        match self {
            Column::Header(NumberHeader::WhiteRating) => PartId::WhiteRating,
            Column::Header(NumberHeader::BlackRating) => PartId::BlackRating,
            Column::Header(NumberHeader::WhiteRatingDiff) => PartId::WhiteRatingDiff,
            Column::Header(NumberHeader::BlackRatingDiff) => PartId::BlackRatingDiff,
            Column::Header(NumberHeader::TimeInitial) => PartId::TimeInitial,
            Column::Header(NumberHeader::TimeIncrement) => PartId::TimeIncrement,
            Column::Header(NumberHeader::PlyCount) => PartId::PlyCount,
            Column::Header(NumberHeader::AverageRating) => PartId::AverageRating,
            Column::Header(NumberHeader::Year) => PartId::Year,
            Column::Header(NumberHeader::Hour) => PartId::Hour,
            Column::Header(NumberHeader::Weekday) => PartId::Weekday,
            Column::Result => PartId::Result,
            Column::Speed => PartId::Speed,
            Column::Date => PartId::Date,
            Column::Timestamp => PartId::Timestamp,
            Column::PgnOffset => PartId::PgnOffset,
            Column::Flags => PartId::Flags,
            Column::ExactTimeInitial => PartId::ExactTimeInitial,
            Column::ExactTimeIncrement => PartId::ExactTimeIncrement,
        }
    }

    /// A column in milliseconds gives `None` for a whole number of seconds, so that it is usually not buffered.
    fn extract_value(self, game: &Game) -> Option<i64> {
        let encode_fractional = |duration: Option<Milliseconds>| {
            duration.filter(|duration| duration.has_fraction()).map(|duration| duration.0.cast_signed())
        };
        match self {
            Column::Header(NumberHeader::PlyCount) => Some(game.plies.len() as i64),
            Column::Header(header) => game.headers.get_number(header),
            Column::Result => Some(encode_result(game.headers.result)),
            Column::Speed => game.headers.get_speed().map(encode_speed),
            Column::Date => game.headers.date.map(encode_date),
            Column::Timestamp => game.headers.utc_timestamp,
            Column::PgnOffset => game.offset.map(u64::cast_signed),
            Column::Flags => encode_flags(game),
            Column::ExactTimeInitial => encode_fractional(game.headers.get_time_initial()),
            Column::ExactTimeIncrement => encode_fractional(game.headers.get_time_increment()),
        }
    }
}

/// Encodes `date` as an order-preserving integer. A partial date sorts just before the days that it covers.
pub(crate) fn encode_date(date: Date) -> i64 {
    (i64::from(date.year) * 13 + i64::from(date.month)) * 32 + i64::from(date.day)
}

/// Clears the day of the encoded date `value`.
pub(crate) fn truncate_to_month(value: i64) -> i64 {
    value - value % 32
}

pub(crate) fn decode_date(value: i64) -> Date {
    Date { year: (value / 32 / 13) as u16, month: (value / 32 % 13) as u8, day: (value % 32) as u8 }
}

#[inline]
pub(crate) fn encode_result(result: GameResult) -> i64 {
    match result {
        GameResult::WhiteWins => codes::result::WHITE_WINS,
        GameResult::Draw => codes::result::DRAW,
        GameResult::BlackWins => codes::result::BLACK_WINS,
        GameResult::Unfinished => codes::result::UNFINISHED,
    }
}

#[inline]
pub(crate) fn decode_result(value: Option<i64>) -> GameResult {
    match value {
        Some(codes::result::WHITE_WINS) => GameResult::WhiteWins,
        Some(codes::result::DRAW) => GameResult::Draw,
        Some(codes::result::BLACK_WINS) => GameResult::BlackWins,
        _ => GameResult::Unfinished,
    }
}

pub(crate) fn encode_speed(speed: Speed) -> i64 {
    match speed {
        Speed::UltraBullet => codes::speed::ULTRABULLET,
        Speed::Bullet => codes::speed::BULLET,
        Speed::Blitz => codes::speed::BLITZ,
        Speed::Rapid => codes::speed::RAPID,
        Speed::Classical => codes::speed::CLASSICAL,
        Speed::Correspondence => codes::speed::CORRESPONDENCE,
    }
}

pub(crate) fn decode_speed(value: i64) -> Option<Speed> {
    Speed::ALL.into_iter().find(|&speed| encode_speed(speed) == value)
}

fn to_text_part_id(header: TextHeader) -> PartId {
    match header {
        TextHeader::White => PartId::White,
        TextHeader::Black => PartId::Black,
        TextHeader::WhiteTitle => PartId::WhiteTitle,
        TextHeader::BlackTitle => PartId::BlackTitle,
        TextHeader::Event => PartId::Event,
        TextHeader::Site => PartId::Site,
        TextHeader::Round => PartId::Round,
        TextHeader::Eco => PartId::Eco,
        TextHeader::Opening => PartId::Opening,
        TextHeader::Termination => PartId::Termination,
        TextHeader::Tournament => PartId::Tournament,
        TextHeader::LichessId => PartId::LichessId,
    }
}

/// The headers of a batch of games.
#[derive(Clone, Default)]
pub(super) struct HeaderBatch {
    /// `i64::MIN` represents null. Trailing nulls are omitted.
    integers: [Vec<i64>; Column::COUNT],
    texts: [TextBuffer; TextHeader::ALL.len()],
    /// One row for each tag without a dedicated column: its name, a NUL byte and its value.
    tags: TextBuffer,
    /// For each game, its number of rows in `tags`.
    tag_counts: Vec<usize>,
}

impl HeaderBatch {
    fn game_count(&self) -> usize {
        self.tag_counts.len()
    }

    pub fn add_game(&mut self, game: &Game) {
        let row = self.game_count();
        for (column, values) in Column::iter_all().zip(&mut self.integers) {
            if let Some(value) = column.extract_value(game) {
                values.resize(row, i64::MIN);
                values.push(value);
            }
        }
        self.texts.iter_mut().zip(&game.headers.text).for_each(|(buffer, text)| buffer.set_row(row, text.as_bytes()));
        for (name, value) in &game.headers.tags {
            self.tags.push_row(&[name.as_bytes(), &[0], value.as_bytes()]);
        }
        self.tag_counts.push(game.headers.tags.len());
    }

    /// Returns a function from a row index to the value of `column` in that row.
    pub fn make_column_getter(&self, column: Column) -> impl Fn(usize) -> Option<i64> + Copy {
        let values = &self.integers[Column::iter_all().take_while(|&candidate| candidate != column).count()][..];
        move |row| values.get(row).copied().filter(|&value| value != i64::MIN)
    }

    pub fn estimate_memory(&self) -> usize {
        let integer_size = self.integers.iter().map(|values| 8 * values.capacity()).sum::<usize>();
        let text_size = self.texts.iter().chain([&self.tags]).map(TextBuffer::estimate_memory).sum::<usize>();
        integer_size + text_size + 8 * self.tag_counts.len()
    }
}

pub(super) fn write_columns(
    batches: &[&HeaderBatch],
    options: SegmentOptions,
    writer: &mut SegmentWriter<impl Write>,
) -> io::Result<()> {
    for (index, column) in Column::iter_all().enumerate() {
        if batches.iter().all(|batch| batch.integers[index].is_empty()) {
            continue;
        }
        let iter_values = |column| {
            batches.iter().flat_map(move |batch| (0..batch.game_count()).map(batch.make_column_getter(column)))
        };
        match column.to_whole_seconds() {
            None => writer.write_integer_column(column.to_part_id(), iter_values(column))?,
            Some(seconds_column) => {
                let pairs = iter_values(column).zip(iter_values(seconds_column));
                let values =
                    pairs.map(|(exact, seconds)| exact.or(seconds.map(|seconds| seconds * MILLISECONDS_PER_SECOND)));
                writer.write_integer_column(column.to_part_id(), values)?;
            }
        }
    }
    let header_columns = TextHeader::ALL.map(|header| {
        let chunks = batches.iter().map(|batch| (&batch.texts[header as usize], batch.game_count()));
        (to_text_part_id(header), Vec::from_iter(chunks))
    });
    let tag_column = (PartId::Tags, batches.iter().map(|batch| (&batch.tags, batch.tags.row_count())).collect());
    let columns: Vec<_> = header_columns.into_iter().chain([tag_column]).collect();
    let encode_column = |(id, chunks): &(PartId, Vec<_>)| {
        let column = EncodedTextColumn::new(*id, chunks);
        let tokens = options.build_posting_lists.then(|| EncodedTokens::new(*id, &column.entries)).flatten();
        (column, tokens)
    };
    for (column, tokens) in columns.par_iter().with_max_len(1).map(encode_column).collect::<Vec<_>>() {
        column.write(writer)?;
        write_name_counts(&column, writer)?;
        tokens.iter().try_for_each(|tokens| tokens.write(writer))?;
    }
    if batches.iter().any(|batch| batch.tags.row_count() > 0) {
        writer.write_offsets(PartId::TagOffsets, batches.iter().flat_map(|batch| batch.tag_counts.iter().copied()))?;
    }
    Ok(())
}

/// Reads the tags that have no dedicated column.
#[derive(Clone, Copy)]
pub(crate) struct TagReader<'a> {
    /// For each game, its range of rows in `pairs`.
    pub offsets: Offsets<'a>,
    pub pairs: TextColumn<'a>,
}

impl<'a> TagReader<'a> {
    /// Splits the dictionary entry `pair` into the tag's name and value.
    pub fn split_pair(pair: &str) -> (&str, &str) {
        pair.split_once('\0').unwrap_or_default()
    }

    pub fn iter_game_tags(&self, game_id: GameId) -> Result<impl Iterator<Item = Result<(&'a str, &'a str)>>> {
        let rows = self.offsets.get_range(game_id as usize)?;
        Ok(rows.map(|row| Ok(TagReader::split_pair(self.pairs.get_text(row as u32)?.unwrap_or_default()))))
    }
}

/// Reads all header columns of a segment.
pub(crate) struct HeaderReader<'a> {
    integer_columns: Vec<(Column, IntegerColumn<'a>)>,
    pub text_columns: Vec<TextColumn<'a>>,
    pub tags: TagReader<'a>,
}

impl SegmentReader {
    pub fn open_integer_column(&self, column: Column) -> Result<IntegerColumn<'_>> {
        let part = self.file.get_part(column.to_part_id())?;
        match column.to_whole_seconds().filter(|_| part.is_empty()) {
            Some(seconds_column) => Ok(self.open_integer_column(seconds_column)?.with_scale(MILLISECONDS_PER_SECOND)),
            None => IntegerColumn::new(part),
        }
    }

    pub fn open_text_column(&self, header: TextHeader) -> Result<TextColumn<'_>> {
        TextColumn::new(&self.file, to_text_part_id(header))
    }

    pub fn open_tags(&self) -> Result<TagReader<'_>> {
        Ok(TagReader {
            offsets: Offsets(self.file.get_part(PartId::TagOffsets)?),
            pairs: TextColumn::new(&self.file, PartId::Tags)?,
        })
    }

    /// Opens the column whose dictionary contains the values of `field`.
    pub fn open_field_column(&self, field: &TextField) -> Result<TextColumn<'_>> {
        if let TextField::Header(header) = field { self.open_text_column(*header) } else { Ok(self.open_tags()?.pairs) }
    }

    pub fn open_headers(&self) -> Result<HeaderReader<'_>> {
        Ok(HeaderReader {
            integer_columns: Column::iter_all()
                .map(|column| Ok((column, self.open_integer_column(column)?)))
                .collect::<Result<_>>()?,
            text_columns: TextHeader::ALL
                .into_iter()
                .map(|header| self.open_text_column(header))
                .collect::<Result<_>>()?,
            tags: self.open_tags()?,
        })
    }
}

impl HeaderReader<'_> {
    #[inline]
    pub fn get_integer_column(&self, column: Column) -> &IntegerColumn<'_> {
        let index = match column {
            Column::Header(header) => header as usize,
            _ => NumberHeader::ALL.len() + Column::EXTRA.iter().take_while(|&&candidate| candidate != column).count(),
        };
        &self.integer_columns[index].1
    }

    pub fn read(&self, game_id: GameId, game: &mut Game) -> Result<()> {
        let headers = &mut game.headers;
        let ByColor { white, black } = &mut headers.rating;
        let diff = &mut headers.rating_diff;
        let to_i16 = |value| value as i16;
        let to_u32 = |value| value as u32;
        for (column, values) in &self.integer_columns {
            let read_value = || values.get(game_id as usize);
            match column {
                Column::Header(NumberHeader::WhiteRating) => *white = read_value()?.map(to_i16),
                Column::Header(NumberHeader::BlackRating) => *black = read_value()?.map(to_i16),
                Column::Header(NumberHeader::WhiteRatingDiff) => diff.white = read_value()?.map(to_i16),
                Column::Header(NumberHeader::BlackRatingDiff) => diff.black = read_value()?.map(to_i16),
                Column::Header(NumberHeader::TimeInitial) => headers.time_initial = read_value()?.map(to_u32),
                Column::Header(NumberHeader::TimeIncrement) => headers.time_increment = read_value()?.map(to_u32),
                Column::Result => headers.result = decode_result(read_value()?),
                Column::Date => headers.date = read_value()?.map(decode_date),
                Column::Timestamp => headers.utc_timestamp = read_value()?,
                Column::PgnOffset => game.offset = read_value()?.map(i64::cast_unsigned),
                Column::Speed => {
                    headers.is_untimed =
                        headers.time_initial.is_none() && read_value()? == Some(encode_speed(Speed::Correspondence));
                }
                Column::Header(_) | Column::Flags | Column::ExactTimeInitial | Column::ExactTimeIncrement => {}
            }
        }
        for (text, column) in headers.text.iter_mut().zip(&self.text_columns) {
            column.get_text(game_id)?.unwrap_or_default().clone_into(text);
        }
        headers.tags.clear();
        for tag in self.tags.iter_game_tags(game_id)? {
            headers.tags.push(tag.map(|(name, value)| (name.into(), value.into()))?);
        }
        Ok(())
    }
}
