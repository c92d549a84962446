//! Syzygy endgame tablebases.

use std::{
    fmt, fs,
    path::{Path, PathBuf},
};

use shakmaty::{ByColor, ByRole, Chess, Position, Role};
use shakmaty_syzygy::{Metric, ProbeError, Syzygy, SyzygyError, Wdl};

use crate::{Error, Result};

/// The number of pieces of each kind.
type Material = ByColor<ByRole<u8>>;

/// The Syzygy tables that `wdl` and `dtz` read. See [`Options::tablebase`](crate::Options::tablebase).
///
/// The files are memory-mapped when they are first probed, and must not be modified while this value exists.
pub struct Tablebase {
    tables: shakmaty_syzygy::Tablebase<Chess>,
    /// The WDL file for each material, in both orders of the sides.
    wdl_paths: foldhash::HashMap<Material, PathBuf>,
    /// Likewise for the DTZ files.
    dtz_paths: foldhash::HashMap<Material, PathBuf>,
}

impl fmt::Debug for Tablebase {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Tablebase").field("max_piece_count", &self.max_piece_count()).finish_non_exhaustive()
    }
}

/// Parses the name of a table, such as `KRPvKR`.
fn parse_material(name: &str) -> Option<Material> {
    let parse_side = |letters: &str| {
        let counts = ByRole::new_with(|role: Role| letters.matches(role.upper_char()).count() as u8);
        (counts.king == 1 && counts.iter().copied().map(usize::from).sum::<usize>() == letters.len()).then_some(counts)
    };
    let (white, black) = name.split_once('v').filter(|_| name.len() <= Chess::MAX_PIECES + 1)?;
    Some(ByColor { white: parse_side(white)?, black: parse_side(black)? })
}

fn build_error(path: &Path, cause: impl ToString) -> Error {
    Error::Tablebase { path: path.into(), cause: cause.to_string() }
}

impl Tablebase {
    /// Opens the `.rtbw` and `.rtbz` files in `directories`. Fails if a directory has none, or if a file is truncated.
    pub fn open(directories: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Tablebase> {
        // SAFETY: The documentation of the type requires that the files are not modified, as for those of an index.
        let tables = unsafe { shakmaty_syzygy::Tablebase::with_mmap_filesystem() };
        let mut tablebase = Tablebase { tables, wdl_paths: Default::default(), dtz_paths: Default::default() };
        for directory in directories {
            let directory = directory.as_ref();
            let mut has_table = false;
            for entry in fs::read_dir(directory).map_err(|cause| build_error(directory, cause))? {
                has_table |= tablebase.add_file(&entry.map_err(|cause| build_error(directory, cause))?.path())?;
            }
            if !has_table {
                return Err(build_error(directory, "the directory has no .rtbw or .rtbz file"));
            }
        }
        Ok(tablebase)
    }

    /// Adds the file at `path` if it has the name of a table. Returns whether it has.
    fn add_file(&mut self, path: &Path) -> Result<bool> {
        let paths = match path.extension() {
            Some(extension) if extension == Chess::TBW.ext => &mut self.wdl_paths,
            Some(extension) if extension == Chess::TBZ.ext => &mut self.dtz_paths,
            _ => return Ok(false),
        };
        let Some(material) = path.file_stem().and_then(|stem| parse_material(stem.to_str()?)) else { return Ok(false) };
        self.tables.add_file(path).map_err(|cause| build_error(path, cause))?;
        paths.extend([material, material.into_swapped()].map(|material| (material, path.to_owned())));
        Ok(true)
    }

    /// The number of pieces in the largest table, including the kings.
    pub fn max_piece_count(&self) -> usize {
        self.tables.max_pieces()
    }

    /// Fails unless there is a table of each kind that probing `metric` reads.
    pub(crate) fn check_metric(&self, metric: Metric) -> Result<()> {
        let (word, extension) = match metric {
            Metric::Dtz if self.dtz_paths.is_empty() => ("dtz", Chess::TBZ.ext),
            Metric::Dtz if self.wdl_paths.is_empty() => ("dtz", Chess::TBW.ext),
            Metric::Wdl if self.wdl_paths.is_empty() => ("wdl", Chess::TBW.ext),
            _ => return Ok(()),
        };
        Err(Error::Request(format!("`{word}` needs .{extension} files, but the Syzygy tables include none")))
    }

    /// Returns the value of `wdl` or `dtz` in `position`, or `None` if no table covers it.
    pub(crate) fn probe(&self, position: &Chess, metric: Metric) -> Result<Option<i32>> {
        let material = position.board().material();
        let has_tables =
            self.wdl_paths.contains_key(&material) && (metric == Metric::Wdl || self.dtz_paths.contains_key(&material));
        if position.castles().any() || !(has_tables || position.board().occupied().count() == 2) {
            return Ok(None);
        }
        let convert_error = |error| self.convert_error(error, position);
        let value = match (self.tables.probe_wdl_after_zeroing(position).map_err(convert_error)?, metric) {
            (Wdl::BlessedLoss | Wdl::Draw | Wdl::CursedWin, _) => 0,
            (wdl, Metric::Wdl) => wdl.signum(),
            (_, Metric::Dtz) => self.tables.probe_dtz(position).map_err(convert_error)?.ignore_rounding().0,
        };
        Ok(Some(position.turn().fold_wb(value, -value)))
    }

    /// Names the file that is at fault. A probe also reads the tables that a capture or a promotion leads to.
    fn convert_error(&self, error: SyzygyError, position: &Chess) -> Error {
        let own_path = self.wdl_paths.get(&position.board().material()).map_or(Path::new(""), PathBuf::as_path);
        let SyzygyError::ProbeFailed { metric, material, error } = error else { return build_error(own_path, error) };
        let paths = if metric == Metric::Wdl { &self.wdl_paths } else { &self.dtz_paths };
        let path = parse_material(&material.to_string()).and_then(|material| paths.get(&material));
        let path = path.map_or(own_path, PathBuf::as_path);
        match *error {
            ProbeError::Read { error } => build_error(path, error),
            ProbeError::Magic { .. } => build_error(path, "the file is not a Syzygy table: its magic number is wrong"),
            ProbeError::CorruptedTable { .. } => build_error(path, "the file is corrupt"),
        }
    }
}
