//! The byte encoding of [`Annotations`].
//!
//! Empty annotations are zero bytes. Others are a version byte, the main line's annotations, the variations and the tag
//! spellings. Integers are LEB128, and lists and strings are prefixed with their length. The encoding is stored in
//! indexes, so any change to it needs a new version.

use thiserror::Error;

use super::annotations::{Annotations, Comment, LineAnnotations, MAX_NESTING, Nag, Variation};
use super::{Ending, Evaluation, MAX_PLIES, Milliseconds, Ply};

const VERSION: u8 = 1;
/// The endings, in the order of their stored codes.
const ENDINGS: [Ending; 3] = [Ending::Open, Ending::Mate, Ending::Stalemate];

/// The reason why bytes are not valid annotations.
#[derive(Clone, Copy, Debug, Error, PartialEq, Eq)]
#[error("invalid annotations: {0}")]
pub struct InvalidAnnotations(pub(super) &'static str);

type Result<T> = std::result::Result<T, InvalidAnnotations>;

impl Annotations {
    /// Appends the encoding to `output`. Appends nothing if the annotations are empty.
    pub fn encode_into(&self, output: &mut Vec<u8>) {
        if self.is_empty() {
            return;
        }
        output.push(VERSION);
        let mut encoder = Encoder(output);
        encoder.write_line(&self.main_line);
        encoder.write_list(&self.variations, Encoder::write_variation);
        encoder.write_list(&self.tag_spellings, |encoder, (name, value)| {
            encoder.write_text(name);
            encoder.write_text(value);
        });
    }

    /// Decodes the output of [`encode_into`](Annotations::encode_into) without replaying any move, which suffices for
    /// queries on the main line. [`Game::decode_annotations`](super::Game::decode_annotations) also verifies that they
    /// fit the game, as replaying or writing the variations requires.
    pub fn decode(bytes: &[u8]) -> Result<Annotations> {
        let mut decoder = match bytes {
            [] => return Ok(Annotations::default()),
            [VERSION, rest @ ..] => Decoder(rest),
            _ => return Err(InvalidAnnotations("unsupported encoding version")),
        };
        let annotations = Annotations {
            main_line: decoder.read_line()?,
            variations: decoder.read_list(Decoder::read_variation)?,
            tag_spellings: decoder.read_list(|decoder| Ok((decoder.read_text()?, decoder.read_text()?)))?,
        };
        if !decoder.0.is_empty() {
            return Err(InvalidAnnotations("trailing bytes"));
        }
        validate_order(&annotations.variations)?;
        Ok(annotations)
    }
}

/// Verifies that `variations` are in PGN order and within the limits on nesting and plies.
pub(super) fn validate_order(variations: &[Variation]) -> Result<()> {
    let mut path: Vec<usize> = Vec::new();
    for (variation_index, variation) in variations.iter().enumerate() {
        let mut preceding_line = variation.parent;
        while let Some(closed_index) = path.pop_if(|open_index| Some(*open_index) != variation.parent) {
            preceding_line = Some(closed_index);
        }
        if path.last().copied() != variation.parent
            || preceding_line.is_some_and(|line_index| variations[line_index].branch_ply > variation.branch_ply)
        {
            return Err(InvalidAnnotations("variations are out of order"));
        }
        path.push(variation_index);
        if path.len() > MAX_NESTING || variation.branch_ply.saturating_add(variation.plies.len()) > MAX_PLIES {
            return Err(InvalidAnnotations("a variation exceeds the limit on nesting or plies"));
        }
    }
    Ok(())
}

struct Encoder<'a>(&'a mut Vec<u8>);

impl Encoder<'_> {
    fn write_integer(&mut self, value: u64) {
        leb128::write::unsigned(self.0, value).expect("writing to a `Vec` cannot fail");
    }

    fn write_text(&mut self, text: &str) {
        self.write_integer(text.len() as u64);
        self.0.extend_from_slice(text.as_bytes());
    }

    fn write_list<T>(&mut self, items: &[T], mut write_item: impl FnMut(&mut Self, &T)) {
        self.write_integer(items.len() as u64);
        items.iter().for_each(|item| write_item(self, item));
    }

    /// Writes 0 for a missing value, and otherwise 1 more than its code.
    fn write_series<T: Copy>(&mut self, values: &[Option<T>], to_code: fn(T) -> u64) {
        self.write_list(values, |encoder, value| {
            encoder.write_integer(value.map_or(0, |value| to_code(value).saturating_add(1)));
        });
    }

    fn write_line(&mut self, line: &LineAnnotations) {
        self.write_list(&line.comments, |encoder, comment| {
            encoder.write_integer(comment.ply_count as u64);
            encoder.write_text(&comment.content);
        });
        self.write_list(&line.nags, |encoder, nag| {
            encoder.write_integer(nag.ply_count as u64);
            encoder.write_integer(nag.code.into());
        });
        self.write_series(&line.depths, u64::from);
        self.write_series(&line.clock_fractions, u64::from);
        self.write_series(&line.move_times, |time| time.0);
        self.write_text(&line.remainder);
    }

    fn write_variation(&mut self, variation: &Variation) {
        self.write_integer(variation.parent.map_or(0, |parent| (parent as u64).saturating_add(1)));
        self.write_integer(variation.branch_ply as u64);
        self.write_list(&variation.plies, |encoder, ply| encoder.0.extend(ply.bits().to_le_bytes()));
        self.write_integer(ENDINGS.iter().take_while(|&&ending| ending != variation.ending).count() as u64);
        self.write_series(&variation.clocks, u64::from);
        self.write_series(&variation.evaluations, |evaluation| evaluation.0.cast_unsigned().into());
        self.write_line(&variation.annotations);
    }
}

struct Decoder<'a>(&'a [u8]);

const UNEXPECTED_END: InvalidAnnotations = InvalidAnnotations("unexpected end of the bytes");
const OUT_OF_RANGE: InvalidAnnotations = InvalidAnnotations("an integer is out of range");

impl Decoder<'_> {
    fn read_integer<T: TryFrom<u64>>(&mut self) -> Result<T> {
        leb128::read::unsigned(&mut self.0).map_err(|_| UNEXPECTED_END)?.try_into().map_err(|_| OUT_OF_RANGE)
    }

    fn read_text(&mut self) -> Result<String> {
        let length: usize = self.read_integer()?;
        let bytes = self.0.split_off(..length).ok_or(UNEXPECTED_END)?;
        Ok(str::from_utf8(bytes).map_err(|_| InvalidAnnotations("a string is not UTF-8"))?.to_owned())
    }

    /// Every item consumes at least one byte, so the input's length bounds time and memory.
    fn read_list<T>(&mut self, mut read_item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let length: usize = self.read_integer()?;
        (0..length).map(|_| read_item(self)).collect()
    }

    fn read_series<Code: TryFrom<u64>, T>(&mut self, from_code: fn(Code) -> T) -> Result<Vec<Option<T>>> {
        self.read_list(|decoder| {
            let code = decoder.read_integer::<u64>()?.checked_sub(1);
            code.map(|code| code.try_into().map(from_code).map_err(|_| OUT_OF_RANGE)).transpose()
        })
    }

    fn read_ply(&mut self) -> Result<Ply> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or(UNEXPECTED_END)?;
        self.0 = rest;
        Ok(zerocopy::transmute!(u16::from_le_bytes(*bytes)))
    }

    fn read_line(&mut self) -> Result<LineAnnotations> {
        let line = LineAnnotations {
            comments: self.read_list(|decoder| {
                Ok(Comment { ply_count: decoder.read_integer()?, content: decoder.read_text()? })
            })?,
            nags: self
                .read_list(|decoder| Ok(Nag { ply_count: decoder.read_integer()?, code: decoder.read_integer()? }))?,
            depths: self.read_series(|depth: u16| depth)?,
            clock_fractions: self.read_series(|milliseconds: u16| milliseconds)?,
            move_times: self.read_series(Milliseconds)?,
            remainder: self.read_text()?,
        };
        if !line.comments.is_sorted_by_key(|comment| comment.ply_count)
            || !line.nags.is_sorted_by_key(|nag| nag.ply_count)
        {
            return Err(InvalidAnnotations("comments or NAGs are out of order"));
        }
        Ok(line)
    }

    fn read_variation(&mut self) -> Result<Variation> {
        Ok(Variation {
            parent: self.read_integer::<usize>()?.checked_sub(1),
            branch_ply: self.read_integer()?,
            plies: self.read_list(Decoder::read_ply)?,
            ending: *ENDINGS.get(self.read_integer::<usize>()?).ok_or(OUT_OF_RANGE)?,
            clocks: self.read_series(|clock: u32| clock)?,
            evaluations: self.read_series(|code: u16| Evaluation(code.cast_signed()))?,
            annotations: self.read_line()?,
        })
    }
}
