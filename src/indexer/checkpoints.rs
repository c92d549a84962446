//! The list of interrupted downloads in an index directory.

use std::{fs, path::Path};

use aixq_index_format::{Checkpoint, CheckpointKey};

/// A JSON array of [`Checkpoint`]s.
pub(super) const CHECKPOINT_FILE: &str = "writer.checkpoints";

/// At most one checkpoint for each source name.
pub(super) struct Checkpoints {
    entries: Vec<Checkpoint>,
    /// The names of the sources whose checkpoints the commit makes obsolete.
    expired_names: Vec<String>,
}

impl Checkpoints {
    /// An unreadable file counts as empty, since its games can be downloaded again.
    pub fn read(directory: &Path) -> Checkpoints {
        let bytes = fs::read(directory.join(CHECKPOINT_FILE)).unwrap_or_default();
        Checkpoints { entries: serde_json::from_slice(&bytes).unwrap_or_default(), expired_names: Vec::new() }
    }

    /// Returns `None` if there is no checkpoint.
    pub fn to_json(&self) -> Option<String> {
        (!self.entries.is_empty()).then(|| serde_json::json!(self.entries).to_string())
    }

    pub fn find(&self, key: &CheckpointKey) -> Option<&Checkpoint> {
        self.entries.iter().find(|entry| entry.key == *key)
    }

    pub fn iter_segment_ids(&self) -> impl Iterator<Item = u64> {
        self.entries.iter().flat_map(|entry| &entry.segments).map(|segment| segment.id)
    }

    pub fn insert(&mut self, checkpoint: Checkpoint) {
        self.remove(&checkpoint.key.name);
        self.entries.push(checkpoint);
    }

    pub fn remove(&mut self, name: &str) {
        self.entries.retain(|entry| entry.key.name != name);
    }

    /// Marks the checkpoint of `name` for removal at the commit. Returns whether there is one.
    pub fn expire(&mut self, name: &str) -> bool {
        self.expired_names.push(name.into());
        self.entries.iter().any(|entry| entry.key.name == name)
    }

    pub fn remove_expired(&mut self) {
        self.entries.retain(|entry| !self.expired_names.contains(&entry.key.name));
    }
}
