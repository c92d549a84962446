//! The fields by which duplicate detection compares games, in a form that takes a few bytes for each game.

use shakmaty::{EnPassantMode, fen::Fen};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};
use zerocopy::IntoBytes;

use crate::{
    game::{
        Date, Game, TextHeader,
        text::{normalize_text_into, split_words},
    },
    segment::columns::{encode_date, encode_result},
};

/// Packed, because the deduplicator holds one for every game of the index.
#[derive(Clone, Copy, Default)]
#[repr(Rust, packed(2))]
pub(super) struct GameIdentity {
    /// A hash of the start position, the moves, the surnames and the result.
    pub moves_hash: u64,
    /// A hash of the start position, the first move, the surnames, the result, the event, the date and the round. It
    /// is 0 if the game has no moves or if one of these headers is incomplete.
    pub pairing_hash: u32,
    pub details: Details,
    pub annotation_level: AnnotationLevel,
}

/// How much a game has beyond its moves, in ascending order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AnnotationLevel {
    #[default]
    None,
    /// Clocks or evaluations.
    Series,
    /// Comments, NAGs or variations.
    Commentary,
}

impl AnnotationLevel {
    fn from_game(game: &Game) -> AnnotationLevel {
        let line = &game.annotations.main_line;
        if !line.comments.is_empty() || !line.nags.is_empty() || !game.annotations.variations.is_empty() {
            AnnotationLevel::Commentary
        } else if !game.clocks.is_empty() || !game.evaluations.is_empty() {
            AnnotationLevel::Series
        } else {
            AnnotationLevel::None
        }
    }
}

/// The headers that a copy of a game may omit or abbreviate: the date, the time, the Lichess ID and the first names.
/// A byte is 0 if its component is unknown.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Details(pub [u8; 16]);

impl Details {
    /// Whether no component is known in both with different values.
    pub fn is_compatible_with(self, other: Details) -> bool {
        self.0.into_iter().zip(other.0).all(|(left, right)| left == right || left == 0 || right == 0)
    }

    /// Returns the components that are known in either of two compatible values.
    pub fn merge(self, other: Details) -> Details {
        Details(std::array::from_fn(|index| self.0[index].max(other.0[index])))
    }
}

/// Returns two non-zero bytes that depend on `bytes`, or zeros for `None`.
fn hash_component(bytes: Option<&[u8]>) -> [u8; 2] {
    bytes.map(xxh3_64).map_or([0; 2], |hash| [hash, hash >> 32].map(|bits| (bits % 255) as u8 + 1))
}

fn encode_date_components(Date { year, month, day }: Date) -> [u8; 4] {
    [(year / 100) as u8 + 1, (year % 100) as u8 + 1, month, day]
}

/// A first name of one or two letters is an abbreviation, so only its letters are known.
fn encode_first_name(first_name: &str) -> [u8; 4] {
    let mut letters = first_name.chars().map(|letter| (u32::from(letter) % 255) as u8 + 1);
    let [first, second] = [(); 2].map(|()| letters.next().unwrap_or(0));
    let [low, high] = hash_component(letters.next().map(|_| first_name.as_bytes()));
    [first, second, low, high]
}

#[derive(Debug, PartialEq)]
struct PlayerName<'a> {
    surname: &'a str,
    /// Empty if unknown.
    first_name: &'a str,
}

impl PlayerName<'_> {
    /// The surname is the last word before any comma that is not an initial: `tal` for `tal, mikhail`, `tal m.` and
    /// `mikhail tal`. A `name` without a space or a comma, such as a username, is not split into words.
    fn parse(name: &str) -> PlayerName<'_> {
        if !name.contains([' ', ',']) {
            return PlayerName { surname: name, first_name: "" };
        }
        let (before_comma, after_comma) = name.split_once(',').unwrap_or((name, ""));
        let words = || split_words(before_comma);
        let surname = words().enumerate().filter(|(_, word)| word.chars().nth(1).is_some()).last();
        let (surname_index, surname) = surname.unwrap_or((0, before_comma.trim()));
        let leading_word = words().next().filter(|_| surname_index > 0 && after_comma.is_empty());
        let first_name = split_words(after_comma).next().or_else(|| words().nth(surname_index + 1)).or(leading_word);
        PlayerName { surname, first_name: first_name.unwrap_or_default() }
    }
}

/// Computes [`GameIdentity`] values, reusing a scratch buffer.
#[derive(Default)]
pub(super) struct IdentityHasher {
    normalized: String,
}

impl IdentityHasher {
    pub fn compute_identity(&mut self, game: &Game) -> GameIdentity {
        let headers = &game.headers;
        let start_fen = game.start.as_ref().map(|start| Fen::from_position(start, EnPassantMode::Legal).to_string());
        let mut common_hash =
            xxh3_64_with_seed(start_fen.unwrap_or_default().as_bytes(), encode_result(headers.result) as u64);
        let [white, black] = [TextHeader::White, TextHeader::Black].map(|player| {
            normalize_text_into(headers.get(player).unwrap_or_default(), &mut self.normalized);
            let name = PlayerName::parse(&self.normalized);
            common_hash = xxh3_64_with_seed(name.surname.as_bytes(), common_hash);
            encode_first_name(name.first_name)
        });
        let [id_low, id_high] = hash_component(headers.get(TextHeader::LichessId).map(str::as_bytes));
        let [time_low, time_high] = hash_component(headers.utc_timestamp.as_ref().map(IntoBytes::as_bytes));
        let date = headers.date.map_or([0; 4], encode_date_components);

        let event_hash = [TextHeader::Event, TextHeader::Round].into_iter().fold(common_hash, |hash, header| {
            normalize_text_into(headers.get(header).unwrap_or_default(), &mut self.normalized);
            xxh3_64_with_seed(self.normalized.as_bytes(), hash)
        });
        // Only the event and the round distinguish games without moves, such as forfeits.
        let moves_hash =
            xxh3_64_with_seed(game.plies.as_bytes(), if game.plies.is_empty() { event_hash } else { common_hash });
        GameIdentity {
            moves_hash: xxh3_64_with_seed(game.annotations.main_line.remainder.as_bytes(), moves_hash),
            pairing_hash: hash_pairing(game, event_hash).unwrap_or(0),
            details: Details(zerocopy::transmute!([date, [id_low, id_high, time_low, time_high], white, black])),
            annotation_level: AnnotationLevel::from_game(game),
        }
    }
}

/// Returns [`GameIdentity::pairing_hash`], given a hash of all its fields but the date and the first move.
fn hash_pairing(game: &Game, event_hash: u64) -> Option<u32> {
    let has_header = |header| game.headers.get(header).is_some_and(|text| text != "-");
    let has_headers =
        [TextHeader::White, TextHeader::Black, TextHeader::Event, TextHeader::Round].into_iter().all(has_header);
    let date = game.headers.date.filter(|date| date.day > 0 && has_headers)?;
    let fields = [encode_date(date), game.plies.first()?.bits().into()];
    Some((xxh3_64_with_seed(fields.as_bytes(), event_hash) as u32).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_split_into_surname_and_first_name() {
        for (name, surname, first_name) in [
            ("tal, mikhail n.", "tal", "mikhail"),
            ("tal,m", "tal", "m"),
            ("tal m.", "tal", "m"),
            ("m. tal", "tal", "m"),
            ("mikhail tal", "tal", "mikhail"),
            ("van wely, loek", "wely", "loek"),
            ("van wely l.", "wely", "l"),
            ("loek van wely", "wely", "loek"),
            ("knight_1", "knight_1", ""),
        ] {
            assert_eq!(PlayerName::parse(name), PlayerName { surname, first_name });
        }
    }
}
