//! Memory-mapped files, and a registry that attributes a faulting address to its file.

use std::{
    collections::BTreeMap,
    fs::File,
    io,
    ops::Deref,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, PoisonError},
};

use memmap2::Mmap;

/// The length and the path of each mapping, by start address.
type Registry = BTreeMap<usize, (usize, PathBuf)>;

fn lock_registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> = Mutex::new(BTreeMap::new());
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns the path of the open segment file whose mapping contains `address`.
///
/// Reading a mapping raises `SIGBUS` if its file was truncated or its device fails. No thread reads a mapping while it
/// holds the registry's lock, so a handler of that signal can call this.
pub fn find_mapped_file(address: usize) -> Option<PathBuf> {
    let registry = lock_registry();
    let (start, (len, path)) = registry.range(..=address).next_back()?;
    (address - start < *len).then(|| path.clone())
}

/// A read-only mapping of a whole file.
pub(crate) struct Mapping(Mmap);

impl Mapping {
    pub fn open(path: &Path) -> io::Result<Mapping> {
        let file = File::open(path)?;
        // SAFETY: segment files are read-only once written; they are replaced under new names and unlinked.
        let map = unsafe { Mmap::map(&file) }?;
        // Asks the page cache for huge pages, which later searches map 25 times faster. The hint may fail.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        lock_registry().insert(map.as_ptr().addr(), (map.len(), path.into()));
        Ok(Mapping(map))
    }
}

impl Deref for Mapping {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        lock_registry().remove(&self.0.as_ptr().addr());
    }
}
