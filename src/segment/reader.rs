//! An open segment. The module of each part adds the methods that read it.

use std::{
    collections::VecDeque,
    path::Path,
    sync::{Arc, Mutex},
};

use aixq_grammar::{TextField, TextHeader, TextPredicate};
use aixq_index_format::{Feature, FeatureSet, PartId, PostingLists, Result, SegmentEntry, SegmentFile};

use super::{
    aliases::{AliasReader, AliasTable},
    match_list::{MatchList, MatchListFile},
};

/// The index of a game within its segment.
pub(crate) type GameId = u32;

/// Whether the values of `field` are the names of players.
pub(crate) fn is_player_field(field: &TextField) -> bool {
    matches!(field, TextField::Header(TextHeader::White | TextHeader::Black))
}

/// The dictionary entries of a field that satisfy a condition.
pub(crate) struct DictionaryScan {
    pub field: TextField,
    pub condition: TextPredicate,
    pub entry_indices: Vec<usize>,
}

/// Reads one immutable segment.
pub(crate) struct SegmentReader {
    pub file: SegmentFile,
    pub entry: SegmentEntry,
    features: FeatureSet,
    /// The alias table of the index that the segment was opened for.
    pub aliases: Option<Arc<AliasTable>>,
    match_lists: Vec<MatchListFile>,
    /// The latest dictionary scans, if there is no token index. The notes on a search repeat the scans of its query.
    pub recent_scans: Mutex<VecDeque<DictionaryScan>>,
}

impl SegmentReader {
    pub fn open(index_directory: &Path, entry: &SegmentEntry) -> Result<SegmentReader> {
        let file = SegmentFile::open(&SegmentEntry::build_path(index_directory, entry.id), entry.file_checksum)?;
        let match_lists = entry.match_lists.iter().map(|&list| MatchListFile::new(index_directory, list)).collect();
        Ok(SegmentReader { match_lists, ..SegmentReader::new(file, entry.clone())? })
    }

    pub(super) fn new(file: SegmentFile, entry: SegmentEntry) -> Result<SegmentReader> {
        let features = entry.resolve_features(&file)?;
        Ok(SegmentReader {
            file,
            entry,
            features,
            aliases: None,
            match_lists: Vec::new(),
            recent_scans: Mutex::default(),
        })
    }

    pub fn with_aliases(self, aliases: Option<Arc<AliasTable>>) -> SegmentReader {
        SegmentReader { aliases, ..self }
    }

    /// Opens the alias table, if there is one and it applies to the values of `field`.
    pub fn open_aliases(&self, field: &TextField) -> Result<Option<AliasReader<'_>>> {
        self.aliases.as_deref().filter(|_| is_player_field(field)).map(AliasTable::open_reader).transpose()
    }

    /// Returns a function from a value of `field` to its canonical form.
    pub fn create_name_resolver<'a>(
        &'a self,
        field: &TextField,
    ) -> Result<impl Fn(&'a str) -> Result<&'a str> + use<'a>> {
        let aliases = self.open_aliases(field)?;
        Ok(move |text| aliases.map_or(Ok(text), |aliases| aliases.resolve_name(text)))
    }

    pub fn game_count(&self) -> usize {
        self.entry.game_count as usize
    }

    pub fn has_feature(&self, feature: Feature) -> bool {
        self.features.contains(feature)
    }

    /// Opens the match list of the pattern with `fingerprint`. Without one, the caller must evaluate the pattern.
    pub fn find_match_list(&self, fingerprint: u64) -> Result<Option<MatchList<'_>>> {
        let alias_fingerprint = self.aliases.as_ref().map(|table| table.fingerprint);
        let list_file =
            self.match_lists.iter().find(|list_file| list_file.entry.is_valid_for(fingerprint, alias_fingerprint));
        list_file.map_or(Ok(None), MatchListFile::open)?.map(MatchList::new).transpose()
    }

    /// Verifies every checksum of the segment and of its match lists.
    pub fn verify_checksums(&self) -> Result<()> {
        self.file.verify_checksums()?;
        self.match_lists
            .iter()
            .try_for_each(|list_file| list_file.open()?.map_or(Ok(()), SegmentFile::verify_checksums))
    }

    /// Opens the posting lists `part`. Returns `None` if the segment lacks `feature`, so that any game may match.
    pub(super) fn open_posting_lists(&self, feature: Feature, part: PartId) -> Result<Option<PostingLists<'_>>> {
        self.has_feature(feature).then(|| PostingLists::new(&self.file, part, self.game_count())).transpose()
    }
}
