//! The source catalog: the state of each source when it was last read, and the IDs of its games.

use std::path::{Path, PathBuf};

use aixq_index_format::{Fingerprint, SourceEntry};
use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::fingerprint::extend_digest;
use crate::source::Input;

pub(super) fn format_source_name(source: &SourceEntry) -> String {
    source.path.clone().unwrap_or_else(|| Input::Stdin.to_string())
}

/// Returns a hash of the name and the digest, which distinguishes sources with the same name.
pub(super) fn compute_source_hash(source: &SourceEntry) -> String {
    format!("{:012x}", extend_digest(source.digest, xxh3_64(format_source_name(source).as_bytes())) >> 16)
}

/// Whether `source` has no local file.
pub(super) fn is_source_missing(source: &SourceEntry) -> bool {
    source.path.as_ref().is_none_or(|path| !Path::new(path).exists())
}

/// Returns the canonical form of `path` as text. If `path` does not exist, resolves its longest existing ancestor.
pub(super) fn canonicalize_path(path: &Path) -> String {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolve_ancestor = |ancestor: &Path| {
        let suffix = path.strip_prefix(ancestor).ok()?;
        Some(ancestor.canonicalize().ok()?.iter().chain(suffix).collect::<PathBuf>())
    };
    let resolved = path.ancestors().find_map(resolve_ancestor).unwrap_or(path).into_os_string();
    resolved.into_string().unwrap_or_else(|non_utf8| non_utf8.as_encoded_bytes().escape_ascii().to_string())
}

/// The index of a source in the [`Catalog`].
pub(super) type SourceId = usize;

/// The sources in insertion order, with hash maps for lookups by path, fingerprint and digest.
#[derive(Default)]
pub(super) struct Catalog {
    /// A removed source becomes `None`. Map entries can be stale, so each lookup is validated against this vector.
    sources: Vec<Option<SourceEntry>>,
    by_path: HashMap<String, Vec<SourceId>>,
    by_fingerprint: HashMap<Fingerprint, SourceId>,
    by_digest: HashMap<u64, SourceId>,
    file_sizes: HashSet<u64>,
    /// The filter of the transaction. Lookups by path and by fingerprint find only the sources that have it.
    filter: Option<String>,
    other_filter_ids: Vec<SourceId>,
}

impl Catalog {
    pub fn new(sources: Vec<SourceEntry>, filter: Option<String>) -> Catalog {
        let mut catalog = Catalog { filter, ..Catalog::default() };
        sources.into_iter().for_each(|source| catalog.upsert(None, source));
        catalog
    }

    /// Replaces the source `id`, or appends `source` if `id` is `None`.
    pub fn upsert(&mut self, id: Option<SourceId>, source: SourceEntry) {
        let id = id.unwrap_or(self.sources.len());
        if source.filter != self.filter {
            self.other_filter_ids.push(id);
        } else if let Some(path) = &source.path {
            self.by_path.entry(path.clone()).or_default().push(id);
            self.by_fingerprint.extend(source.fingerprint.map(|fingerprint| (fingerprint, id)));
        }
        self.file_sizes.extend(source.fingerprint.map(|fingerprint| fingerprint.byte_count));
        self.by_digest.insert(source.digest, id);
        self.sources.resize(self.sources.len().max(id + 1), None);
        self.sources[id] = Some(source);
    }

    pub fn remove(&mut self, id: SourceId) -> Option<SourceEntry> {
        self.sources[id].take()
    }

    pub fn iter(&self) -> impl Iterator<Item = (SourceId, &SourceEntry)> {
        (0..self.sources.len()).filter_map(|id| self.get(id))
    }

    /// The caller must not change a path, a fingerprint or a digest.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut SourceEntry> {
        self.sources.iter_mut().flatten()
    }

    pub fn get(&self, id: SourceId) -> Option<(SourceId, &SourceEntry)> {
        Some((id, self.sources[id].as_ref()?))
    }

    /// Whether a file of `byte_count` bytes can match a known fingerprint. False positives are possible.
    pub fn has_file_size(&self, byte_count: u64) -> bool {
        self.file_sizes.contains(&byte_count)
    }

    /// Returns the most recent source with the canonical path `path`.
    pub fn find_by_path(&self, path: &str) -> Option<(SourceId, &SourceEntry)> {
        let mut sources = self.by_path.get(path)?.iter().rev().filter_map(|&id| self.get(id));
        sources.find(|(_, source)| source.path.as_deref() == Some(path))
    }

    /// Returns the sources that have `path` or `fingerprint`, and another filter than that of the transaction.
    pub fn find_with_other_filter(
        &self,
        path: &str,
        fingerprint: Option<Fingerprint>,
    ) -> Vec<(SourceId, &SourceEntry)> {
        let is_same_input = |source: &SourceEntry| {
            source.path.as_deref() == Some(path) || (fingerprint.is_some() && source.fingerprint == fingerprint)
        };
        let sources = self.other_filter_ids.iter().filter_map(|&id| self.get(id));
        sources.filter(|(_, source)| source.filter != self.filter && is_same_input(source)).collect()
    }

    pub fn find_by_fingerprint(&self, fingerprint: Fingerprint) -> Option<(SourceId, &SourceEntry)> {
        self.get(*self.by_fingerprint.get(&fingerprint)?).filter(|(_, source)| source.fingerprint == Some(fingerprint))
    }

    #[inline]
    pub fn find_by_digest(&self, digest: u64) -> Option<(SourceId, &SourceEntry)> {
        self.get(*self.by_digest.get(&digest)?).filter(|(_, source)| source.digest == digest)
    }
}
