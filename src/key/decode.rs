//! Decodes the codes of a key to its values.

use aixq_grammar::{Outcome, Phase, TextField, TextHeader, swap_nag_colors};
use aixq_index_format::Interner;

use super::{KeyReader, Matches, moves::decode_square, reader::decode_number, text::decode_text};
use crate::{
    Cell, Result,
    segment::{
        SegmentReader,
        columns::{Column, TagReader, TextColumn, decode_result},
    },
};

/// Decodes a code that [`KeyReader::for_each_value`] yields.
pub(crate) type Decoder<'a> = Box<dyn Fn(u64) -> Result<Cell<'a>> + 'a>;

fn get_dictionary_text<'a>(column: &TextColumn<'a>, code: u64) -> Result<Option<&'a str>> {
    Ok(column
        .codes
        .decode_value(code)
        .map(|entry_index| column.dictionary.get_text(entry_index as usize))
        .transpose()?)
}

/// Creates a decoder for the codes of `header`. It yields the canonical name of a player.
fn create_text_decoder(segment: &SegmentReader, header: TextHeader) -> Result<Decoder<'_>> {
    let column = segment.open_text_column(header)?;
    let resolve_name = segment.create_name_resolver(&TextField::Header(header))?;
    Ok(Box::new(move |code| Ok(get_dictionary_text(&column, code)?.map(&resolve_name).transpose()?.into())))
}

impl KeyReader {
    /// Creates a decoder for codes that were read from `segment` with `interner`.
    pub fn create_decoder<'a>(
        &'a self,
        segment: &'a SegmentReader,
        base_game_id: u64,
        interner: &'a Interner,
    ) -> Result<Decoder<'a>> {
        Ok(match self {
            KeyReader::Column(column) => {
                let values = segment.open_integer_column(*column)?;
                Box::new(move |code| Ok(column.decode_cell(values.decode_value(code))))
            }
            KeyReader::FlippedResult => {
                let values = segment.open_integer_column(Column::Result)?;
                Box::new(move |code| Ok(decode_result(values.decode_value(code)).swap_colors().name().into()))
            }
            KeyReader::Number(_) | KeyReader::StartPly(_) | KeyReader::Random(_) => {
                Box::new(|code| Ok(decode_number(code).into()))
            }
            KeyReader::Bucket(_, width) => Box::new(move |code| Ok((decode_number(code) * width / 100.0).into())),
            KeyReader::Condition(_) => Box::new(|code| Ok(Cell::Bool(code != 0))),
            KeyReader::Text(header) => create_text_decoder(segment, *header)?,
            KeyReader::Tag(_) => {
                let pairs = segment.open_tags()?.pairs;
                Box::new(move |code| {
                    Ok(get_dictionary_text(&pairs, code)?.map(|pair| TagReader::split_pair(pair).1).into())
                })
            }
            KeyReader::Players => {
                let decoders = [
                    create_text_decoder(segment, TextHeader::White)?,
                    create_text_decoder(segment, TextHeader::Black)?,
                ];
                Box::new(move |code| decoders[code as usize % 2](code / 2))
            }
            KeyReader::Squares(_, flipped) => Box::new(|code| Ok(decode_square(code, *flipped))),
            KeyReader::Move(attribute, flipped) => Box::new(|code| Ok(attribute.decode_cell(code, *flipped))),
            KeyReader::BestMove(flipped) => {
                Box::new(|code| Ok(super::moves::MoveAttribute::San { with_suffix: false }.decode_cell(code, *flipped)))
            }
            KeyReader::Position(attribute, flipped) => {
                Box::new(|code| Ok(attribute.decode_cell(code, *flipped, interner)))
            }
            KeyReader::Interned(_) => Box::new(|code| Ok(decode_text(code, interner).into())),
            KeyReader::Nags(true) => Box::new(|code| Ok(swap_nag_colors(code as u8).to_string().into())),
            KeyReader::Nags(false) => Box::new(|code| Ok(code.to_string().into())),
            KeyReader::Phase(_) => Box::new(|code| Ok(Phase::ALL[code as usize].name().into())),
            KeyReader::Outcome(_) => {
                Box::new(|code| Ok(code.checked_sub(1).map(|index| Outcome::ALL[index as usize].name()).into()))
            }
            KeyReader::Game => Box::new(move |code| Ok((base_game_id + code).into())),
            KeyReader::Constant(text) => Box::new(|_| Ok((*text).into())),
        })
    }

    /// Returns the value at each match. The values of a multi-valued key are joined into one string.
    pub fn read_cells(&self, matches: Matches) -> Result<Vec<Cell<'static>>> {
        let mut interner = Interner::default();
        let codes = self.read_codes(matches, &mut interner)?;
        let decode = self.create_decoder(matches.context.segment, matches.context.base_game_id, &interner)?;
        let decode_cell = |code| {
            if !self.is_multi_valued() {
                return decode(code).map(Cell::into_owned);
            }
            let mut values = Vec::new();
            self.for_each_value(code, |code| values.push(decode(code).map(|value| value.to_string())));
            let mut values = values.into_iter().collect::<Result<Vec<_>>>()?;
            if matches!(self, KeyReader::Players) {
                return Ok(values.join(" - ").into());
            }
            if matches!(self, KeyReader::Squares(..)) {
                values.sort_unstable();
            }
            Ok((!values.is_empty()).then(|| values.join(" ")).into())
        };
        codes.into_iter().map(decode_cell).collect()
    }
}
