//! Finds the dictionary entries of a text column that a predicate accepts. A player's name is tested in its canonical
//! form.

use std::sync::PoisonError;

use aixq_grammar::TextPredicate;
use aixq_index_format::Feature;

use crate::{
    Result,
    game::text::split_words,
    plan::text::TextMatcher,
    segment::{
        DictionaryScan, SegmentReader,
        aliases::{AliasReader, compute_alias_key},
        columns::TextColumn,
        tokens::TOKEN_PREFIX_LENGTH,
    },
    simd::iter_set_bits,
};

/// A segment retains this many dictionary scans, each with at most [`MAX_RETAINED_ENTRY_COUNT`] matching entries.
const MAX_RETAINED_SCAN_COUNT: usize = 8;
const MAX_RETAINED_ENTRY_COUNT: usize = 1024;

impl SegmentReader {
    /// Returns the indices of the dictionary entries of `column` that `matcher` accepts, in ascending order.
    pub(crate) fn find_matching_entries(&self, matcher: &TextMatcher, column: &TextColumn) -> Result<Vec<usize>> {
        if self.has_feature(Feature::TokenIndex) || matcher.list_operands().len() != 1 {
            return self.evaluate_matcher(matcher, column);
        }
        let TextMatcher { field, condition, .. } = matcher;
        let lock_scans = || self.recent_scans.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(scan) = lock_scans().iter().find(|scan| scan.field == *field && scan.condition == *condition) {
            return Ok(scan.entry_indices.clone());
        }
        let entry_indices = self.evaluate_matcher(matcher, column)?;
        if entry_indices.len() <= MAX_RETAINED_ENTRY_COUNT {
            let mut scans = lock_scans();
            scans.truncate(MAX_RETAINED_SCAN_COUNT - 1);
            scans.push_front(DictionaryScan {
                field: field.clone(),
                condition: condition.clone(),
                entry_indices: entry_indices.clone(),
            });
        }
        Ok(entry_indices)
    }

    fn evaluate_matcher(&self, matcher: &TextMatcher, column: &TextColumn) -> Result<Vec<usize>> {
        let mut buffer = String::new();
        let Some(aliases) = self.open_aliases(&matcher.field)? else {
            let accepts = |entry: &str| Ok(matcher.matches_entry(entry, &mut buffer));
            return self.filter_entries(column, matcher.list_tokens().as_deref(), accepts);
        };
        let mut alias_matcher = AliasMatcher::new(matcher, aliases)?;
        let tokens = alias_matcher.list_tokens(column.dictionary.entry_count())?;
        let tokens = tokens.as_ref().map(|tokens| Vec::from_iter(tokens.iter().map(String::as_str)));
        self.filter_entries(column, tokens.as_deref(), |entry| alias_matcher.matches_entry(entry))
    }

    /// Lists the entries that `accepts`, all of which must have one of `tokens`.
    fn filter_entries(
        &self,
        column: &TextColumn,
        tokens: Option<&[&str]>,
        mut accepts: impl FnMut(&str) -> Result<bool>,
    ) -> Result<Vec<usize>> {
        let mut entry_indices = Vec::new();
        if let Some(candidates) = tokens.map_or(Ok(None), |tokens| self.find_token_entries(column, tokens))? {
            for index in iter_set_bits(&candidates) {
                entry_indices.extend(accepts(column.dictionary.get_text(index)?)?.then_some(index));
            }
        } else {
            for (index, entry) in column.dictionary.iter_texts()?.enumerate() {
                entry_indices.extend(accepts(entry)?.then_some(index));
            }
        }
        Ok(entry_indices)
    }
}

/// A predicate on a player's name, in an index with an alias table.
struct AliasMatcher<'a> {
    matcher: &'a TextMatcher,
    aliases: AliasReader<'a>,
    /// The ascending indices of the names that an operand is an alias of.
    operand_name_indices: Vec<usize>,
    buffer: String,
}

impl<'a> AliasMatcher<'a> {
    fn new(matcher: &'a TextMatcher, aliases: AliasReader<'a>) -> Result<AliasMatcher<'a>> {
        let mut operand_name_indices = Vec::new();
        for operand in matcher.list_operands() {
            let has_wildcard = matches!(matcher.condition, TextPredicate::Words(_)) && operand.contains('*');
            operand_name_indices.extend(aliases.find_name_index(operand)?.filter(|_| !has_wildcard));
        }
        operand_name_indices.sort_unstable();
        Ok(AliasMatcher { matcher, aliases, operand_name_indices, buffer: String::new() })
    }

    fn matches_name(&mut self, name_index: usize) -> Result<bool> {
        if self.operand_name_indices.binary_search(&name_index).is_ok() {
            return Ok(!matches!(self.matcher.condition, TextPredicate::Differs(_)));
        }
        Ok(self.matcher.matches_entry(self.aliases.names.get_text(name_index)?, &mut self.buffer))
    }

    fn matches_entry(&mut self, entry: &str) -> Result<bool> {
        match self.aliases.find_name_index(entry)? {
            Some(name_index) => self.matches_name(name_index),
            None => Ok(self.matcher.matches_entry(entry, &mut self.buffer)),
        }
    }

    /// Like [`TextMatcher::list_tokens`], and also covers the aliases of the matching names. Returns `None` if a scan of
    /// `entry_count` entries is cheaper.
    fn list_tokens(&mut self, entry_count: usize) -> Result<Option<Vec<String>>> {
        let Some(tokens) = self.matcher.list_tokens() else { return Ok(None) };
        let candidates = self.aliases.find_token_entries(&tokens)?;
        if iter_set_bits(&candidates).count() > 4 * entry_count {
            return Ok(None);
        }
        let mut tokens = Vec::from_iter(tokens.into_iter().map(String::from));
        for name_index in iter_set_bits(&candidates).chain(self.operand_name_indices.clone()) {
            if !self.matches_name(name_index)? {
                continue;
            }
            for spelling in self.aliases.list_spellings(name_index)? {
                let key = compute_alias_key(spelling, self.aliases.ignored_characters);
                let Some(word) = split_words(&key).next() else { return Ok(None) };
                // The key may lack the separator after an entry's first word, so that word can be any prefix of it.
                let prefix_ends = word.char_indices().take_while(|&(start, _)| start < TOKEN_PREFIX_LENGTH);
                tokens.extend(prefix_ends.map(|(start, character)| word[..start + character.len_utf8()].into()));
            }
        }
        tokens.sort_unstable();
        tokens.dedup();
        Ok(Some(tokens))
    }
}
