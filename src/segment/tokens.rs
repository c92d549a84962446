//! The token index of a text column: for each word, a posting list of the dictionary entries that contain it.
//!
//! A key is a hash of the first bytes of a normalized word, so that it also serves a search for a prefix. A list has
//! false positives, which the caller eliminates by matching the entries.

use std::io::{self, Write};

use aixq_index_format::{Interner, PartId, PostingLists, PostingListsBuilder, Result, SegmentFile, SegmentWriter};

use super::counting_sort::Buckets;
use crate::game::text::{UmlautSpelling, append_normalized, split_words};

/// Number of leading bytes of a word that its key depends on. It is part of the index format.
pub(crate) const TOKEN_PREFIX_LENGTH: usize = 4;
/// The approximate number of dictionary entries for each key.
const ENTRIES_PER_KEY: usize = 16;

/// Returns the part with the token index of the text column `column_part`, if such a column has one.
pub(super) fn get_token_part(column_part: PartId) -> Option<PartId> {
    match column_part {
        PartId::White => Some(PartId::WhiteTokens),
        PartId::Black => Some(PartId::BlackTokens),
        PartId::Event => Some(PartId::EventTokens),
        PartId::Site => Some(PartId::SiteTokens),
        PartId::Opening => Some(PartId::OpeningTokens),
        PartId::AliasNames => Some(PartId::AliasNameTokens),
        _ => None,
    }
}

/// Returns the key of the normalized `word`, which is below `key_count`. The function is part of the index format.
fn compute_key(word: &str, key_count: usize) -> usize {
    let prefix = word.bytes().take(TOKEN_PREFIX_LENGTH).fold(0u32, |prefix, byte| prefix << 8 | u32::from(byte));
    ((u64::from(prefix.wrapping_mul(0x9e37_79b1)) * key_count as u64) >> 32) as usize
}

/// A token index that is ready to be written.
pub(super) struct EncodedTokens {
    part: PartId,
    lists: PostingListsBuilder,
}

impl EncodedTokens {
    /// Indexes the dictionary `entries` of the text column `column_part`, unless it is empty or has no token index.
    pub fn new(column_part: PartId, entries: &Interner) -> Option<EncodedTokens> {
        let entry_count = entries.iter().count();
        let part = get_token_part(column_part).filter(|_| entry_count > 0)?;
        let key_count = entry_count.div_ceil(ENTRIES_PER_KEY);
        let mut postings = Vec::new();
        let mut normalized = String::new();
        for (entry_index, entry) in (0u32..).zip(entries.iter()) {
            let text = String::from_utf8_lossy(entry);
            let spelling_count = if text.is_ascii() { 1 } else { UmlautSpelling::ALL.len() };
            for &spelling in &UmlautSpelling::ALL[..spelling_count] {
                normalized.clear();
                append_normalized(&text, spelling, &mut normalized);
                postings
                    .extend(split_words(&normalized).map(|word| (compute_key(word, key_count) as u32, entry_index)));
            }
        }
        let mut buckets = Buckets::default();
        buckets.sort_items(key_count, postings.iter().map(|&(key, entry_index)| (key as usize, entry_index)));
        let mut lists = PostingListsBuilder::new(entry_count);
        let mut entry_indices = Vec::new();
        for key in 0..key_count {
            buckets.get(key).clone_into(&mut entry_indices);
            entry_indices.dedup();
            lists.push(&entry_indices);
        }
        Some(EncodedTokens { part, lists })
    }

    pub fn write(&self, writer: &mut SegmentWriter<impl Write>) -> io::Result<()> {
        writer.write_posting_lists(self.part, std::slice::from_ref(&self.lists))
    }
}

/// Returns the union of the lists of `tokens` in the token index `part`, as a bit set of `entry_count` entries.
pub(super) fn read_token_entries(
    file: &SegmentFile,
    part: PartId,
    entry_count: usize,
    tokens: &[&str],
) -> Result<Vec<u64>> {
    let lists = PostingLists::new(file, part, entry_count)?;
    let mut entries = vec![0; entry_count.div_ceil(64)];
    for token in tokens.iter().filter(|_| entry_count > 0) {
        lists.union_into(lists.get_list(compute_key(token, lists.key_count()))?, &mut entries)?;
    }
    Ok(entries)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::text::normalize_spelling;

    /// A change to the keys or to the normalization needs a new `Feature`, because stored lists would miss entries.
    #[test]
    fn keys_of_the_index_format_do_not_change() {
        assert_eq!(["carlsen", "carl", "so"].map(|word| compute_key(word, 1000)), [10, 10, 522]);
        let text = "HÜBNER, Łø-Đı ß Réti's";
        let spellings = UmlautSpelling::ALL.map(|spelling| normalize_spelling(text, spelling));
        let tokens = spellings.each_ref().map(|normalized| Vec::from_iter(split_words(normalized)).join(" "));
        assert_eq!(tokens, ["hubner lo di ss reti s", "huebner lo di ss reti s"]);
    }
}
