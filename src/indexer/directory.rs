//! Write access to an index directory: locking, the order of writes and fsyncs, and the removal of orphaned files.
//!
//! The rename of the temporary manifest is the only operation that readers observe. The segments that the new manifest
//! references are durable before the rename, and unreferenced segments are removed after it.

use std::{
    collections::HashSet,
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use aixq_index_format::{Checkpoint, Manifest, SegmentEntry};

use super::checkpoints::{CHECKPOINT_FILE, Checkpoints};
use crate::{Error, Result, segment::aliases::AliasTable};

const LOCK_FILE: &str = "writer.lock";

/// The next manifest or alias table. In a directory without a manifest, it also marks the segments as an uncommitted
/// initial build.
const TEMP_MANIFEST: &str = "manifest.draft";

/// The next list of checkpoints.
const TEMP_CHECKPOINT_FILE: &str = "checkpoints.draft";

/// An exclusively locked index directory. Dropping it removes the segments that no manifest or checkpoint references.
pub(super) struct IndexDirectory {
    pub path: PathBuf,
    pub checkpoints: Checkpoints,
    lock_file: File,
    /// Whether this writer created the directory.
    is_new: bool,
}

impl IndexDirectory {
    /// Locks `path`, which must be an index, an empty directory or nonexistent. Also returns the manifest, if any.
    pub fn lock(path: &Path) -> Result<(IndexDirectory, Option<Manifest>)> {
        // Validate first, so that no lock file is created in an unrelated directory.
        read_manifest(path)?;
        let is_new = !path.exists();
        fs::create_dir_all(path).map_err(to_write_error(path))?;
        let lock_path = path.join(LOCK_FILE);
        let lock_file = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(&lock_path)
            .map_err(to_write_error(&lock_path))?;
        match lock_file.try_lock() {
            // A failed initial build unlinks its lock file, and a lock on an unlinked file excludes no other writer.
            Ok(()) if lock_path.exists() => {}
            Ok(()) | Err(TryLockError::WouldBlock) => return Err(Error::Locked(path.into())),
            Err(TryLockError::Error(cause)) => return Err(to_write_error(&lock_path)(cause)),
        }
        let directory = IndexDirectory { path: path.into(), checkpoints: Checkpoints::read(path), lock_file, is_new };
        let manifest = directory.remove_orphans()?;
        if manifest.is_none() {
            let temp_path = path.join(TEMP_MANIFEST);
            File::create(&temp_path).map_err(to_write_error(&temp_path))?;
            sync_directory(path)?;
            match sync_directory(&path.join("..")) {
                // A directory can be writable without being readable, and then cannot be opened for fsync.
                Err(Error::Write { cause, .. }) if cause.kind() == ErrorKind::PermissionDenied => {}
                result => result?,
            }
        }
        Ok((directory, manifest))
    }

    /// Creates the file of the segment or match list `segment_id`, fills it with `write`, and fsyncs it. On Unix the file is read-only,
    /// because overwriting it would break every process that has it mapped. Windows refuses to truncate a mapped file,
    /// and its read-only attribute would keep other programs from deleting the index.
    pub fn write_segment<T>(&self, segment_id: u64, write: impl FnOnce(File) -> io::Result<(File, T)>) -> Result<T> {
        let path = SegmentEntry::build_path(&self.path, segment_id);
        let write_file = || {
            let (file, entry) = write(File::create_new(&path)?)?;
            let mut permissions = file.metadata()?.permissions();
            permissions.set_readonly(cfg!(unix));
            // Some file systems, such as FAT, have no permissions.
            drop(file.set_permissions(permissions));
            file.sync_all().map(|()| entry)
        };
        write_file().map_err(to_write_error(&path))
    }

    /// Atomically replaces the manifest file with `manifest`.
    pub fn commit_manifest(&self, manifest: &Manifest) -> Result<()> {
        self.replace_file(&Manifest::build_path(&self.path), TEMP_MANIFEST, &manifest.to_bytes())
    }

    /// Atomically replaces the alias table with `table`, or removes it.
    pub fn commit_aliases(&self, table: Option<&[u8]>) -> Result<()> {
        let path = AliasTable::build_path(&self.path);
        match table {
            Some(bytes) => self.replace_file(&path, TEMP_MANIFEST, bytes),
            None if path.exists() => {
                fs::remove_file(&path).map_err(to_write_error(&path))?;
                sync_directory(&self.path)
            }
            None => Ok(()),
        }
    }

    /// Durably replaces any checkpoint of the same source with `checkpoint`.
    pub fn save_checkpoint(&mut self, checkpoint: Checkpoint) -> Result<()> {
        self.checkpoints.insert(checkpoint);
        self.write_checkpoints()
    }

    pub fn remove_expired_checkpoints(&mut self) -> Result<()> {
        self.checkpoints.remove_expired();
        self.write_checkpoints()
    }

    fn write_checkpoints(&self) -> Result<()> {
        let path = self.path.join(CHECKPOINT_FILE);
        match self.checkpoints.to_json() {
            Some(json) => self.replace_file(&path, TEMP_CHECKPOINT_FILE, json.as_bytes()),
            None if path.exists() => fs::remove_file(&path).map_err(to_write_error(&path)),
            None => Ok(()),
        }
    }

    fn replace_file(&self, path: &Path, temp_name: &str, bytes: &[u8]) -> Result<()> {
        let temp_path = self.path.join(temp_name);
        let write_bytes = |mut file: File| file.write_all(bytes).and_then(|()| file.sync_all());
        File::create(&temp_path).and_then(write_bytes).map_err(to_write_error(&temp_path))?;
        sync_directory(&self.path)?;
        fs::rename(&temp_path, path).map_err(to_write_error(path))?;
        sync_directory(&self.path)
    }

    /// Removes the segments that neither the committed manifest nor a checkpoint references, and then the temporary
    /// files. Returns the committed manifest.
    fn remove_orphans(&self) -> Result<Option<Manifest>> {
        let manifest = read_manifest(&self.path)?;
        let committed_ids =
            manifest.iter().flat_map(|manifest| &manifest.segments).flat_map(SegmentEntry::iter_file_ids);
        let live_ids: HashSet<u64> = committed_ids.chain(self.checkpoints.iter_segment_ids()).collect();
        let mut orphans = list_files(&self.path).map_err(to_write_error(&self.path))?;
        orphans.retain(|file| parse_segment_id(file).is_some_and(|id| !live_ids.contains(&id)));
        orphans.extend(
            [TEMP_CHECKPOINT_FILE, TEMP_MANIFEST]
                .map(|name| self.path.join(name))
                .into_iter()
                .filter(|path| path.exists()),
        );
        for file in orphans {
            // A crash can revert a rename that is not yet durable, and the previous manifest references this file.
            sync_directory(&self.path)?;
            match fs::remove_file(&file) {
                // Windows may refuse to delete a replaced segment that a reader has mapped. A later writer retries.
                Err(_) if cfg!(windows) && manifest.is_some() => {}
                result => result.map_err(to_write_error(&file))?,
            }
        }
        Ok(manifest)
    }
}

impl Drop for IndexDirectory {
    fn drop(&mut self) {
        // Errors are ignored, because the next writer repeats the cleanup.
        if let Ok(None) = self.remove_orphans()
            && fs::remove_file(self.path.join(LOCK_FILE)).is_ok()
            && self.is_new
        {
            drop(fs::remove_dir(&self.path));
        }
        // Closing does not release the lock while a forked child process holds a duplicate of the file descriptor.
        drop(self.lock_file.unlock());
    }
}

/// Returns the manifest in `directory`, or `None` if a new index may be created there.
fn read_manifest(directory: &Path) -> Result<Option<Manifest>> {
    let files = match list_files(directory) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
        Err(cause) if cause.kind() == ErrorKind::NotADirectory => return Err(Error::NotAnIndex(directory.into())),
        files => files.map_err(to_write_error(directory))?,
    };
    if Manifest::build_path(directory).exists() {
        let manifest = Manifest::read(directory)?;
        manifest.check_writable(directory)?;
        return Ok(Some(manifest));
    }
    let is_build_marker = |file: &Path| file.ends_with(TEMP_MANIFEST) || file.ends_with(CHECKPOINT_FILE);
    let has_build_marker = files.iter().any(|file| is_build_marker(file));
    let is_hidden = |file: &Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_index_file = |file: &Path| {
        file.ends_with(LOCK_FILE)
            || file.ends_with(TEMP_CHECKPOINT_FILE)
            || is_build_marker(file)
            || has_build_marker && parse_segment_id(file).is_some()
    };
    if files.iter().all(|file| is_index_file(file) || is_hidden(file)) {
        Ok(None)
    } else {
        Err(Error::NotAnIndex(directory.into()))
    }
}

fn list_files(directory: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect()
}

fn parse_segment_id(file: &Path) -> Option<u64> {
    let id = file.file_stem()?.to_str()?.parse().ok()?;
    (SegmentEntry::build_path(file.parent()?, id) == file).then_some(id)
}

/// Makes the entries of `directory` durable. A no-op except on Unix, where a directory can be opened for fsync.
fn sync_directory(directory: &Path) -> Result<()> {
    if cfg!(unix) {
        File::open(directory).and_then(|file| file.sync_all()).map_err(to_write_error(directory))
    } else {
        Ok(())
    }
}

fn to_write_error(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Write { path: path.into(), cause }
}
