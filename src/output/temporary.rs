//! A process-wide registry of temporary files and directories. A destructor does not run when a signal terminates the
//! process, so the command's signal handler removes whatever is registered. The library installs no handler.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
};

/// Called before each temporary file is created, so that a command without one does not pay for a signal handler.
pub(crate) static BEFORE_CREATE_HOOK: OnceLock<fn() -> io::Result<()>> = OnceLock::new();

fn lock_registry() -> MutexGuard<'static, Vec<PathBuf>> {
    static REGISTRY: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a path in the registry. It must be dropped after the file is removed or renamed.
pub(crate) struct Registration(PathBuf);

impl Registration {
    /// Calls `create`, and registers the path that `get_path` returns for its result, atomically.
    pub fn create<T>(
        create: impl FnOnce() -> io::Result<T>,
        get_path: fn(&T) -> &Path,
    ) -> io::Result<(T, Registration)> {
        BEFORE_CREATE_HOOK.get().map_or(Ok(()), |hook| hook())?;
        let mut registry = lock_registry();
        let created = create()?;
        let path = get_path(&created).to_owned();
        registry.push(path.clone());
        Ok((created, Registration(path)))
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        lock_registry().retain(|path| *path != self.0);
    }
}

/// Removes all registered paths and calls `exit`. Other threads block if they create or drop a [`Registration`] meanwhile.
pub(crate) fn remove_all_and_exit(exit: impl FnOnce()) {
    // Another thread may still be adding files to a directory.
    const MAX_ATTEMPTS: usize = 10;
    let registry = lock_registry();
    for path in registry.iter() {
        let remove_path = || if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        let _ = (0..MAX_ATTEMPTS).any(|_| remove_path().is_ok());
    }
    exit();
}
