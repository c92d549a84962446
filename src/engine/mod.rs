//! Runs chess engines that implement the Universal Chess Interface (UCI). `docs/engine.md` describes their use.

mod declared_options;
mod pool;
mod process;
mod protocol;
mod session;
mod settings;
mod timer;

pub(crate) use pool::EnginePool;
pub(crate) use session::{Engine, is_searchable};
pub use settings::{EngineOption, EngineSettings, SearchLimit};
