//! The parameters of an engine. The HTTP server has no operation that takes them.

use std::{
    num::{NonZeroU16, NonZeroU64},
    path::PathBuf,
    time::Duration,
};

use serde::Deserialize;

use crate::{
    Error, Result,
    engine::{EngineOption, EngineSettings, SearchLimit},
};

/// The parameters of a UCI engine.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EngineRequest {
    /// The executable of a UCI engine, such as Stockfish.
    #[cfg_attr(feature = "cli", arg(long, value_name = "PATH"))]
    pub engine: PathBuf,
    /// Search this many nodes in each position. Without any limit, 100000.
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub nodes: Option<NonZeroU64>,
    /// Search each position to this depth.
    #[cfg_attr(feature = "cli", arg(long, value_name = "PLIES"))]
    pub depth: Option<NonZeroU16>,
    /// Search each position for this many milliseconds.
    #[cfg_attr(feature = "cli", arg(long, value_name = "MS"))]
    pub movetime: Option<NonZeroU64>,
    /// Set a UCI option, such as Hash=256.
    #[serde(default)]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME=VALUE"))]
    pub option: Vec<String>,
    /// Fail if the engine reports no progress for this long. The default is 30, and more for a long search.
    #[cfg_attr(feature = "cli", arg(long, value_name = "SECONDS"))]
    pub timeout: Option<f64>,
}

impl EngineRequest {
    /// Parses and validates the parameters. The options are validated when the engine starts.
    pub fn parse(&self) -> Result<EngineSettings> {
        let parse_option = |text: &String| {
            let (name, value) = text.split_once('=').unwrap_or((text, ""));
            EngineOption { name: name.trim().into(), value: value.trim().into() }
        };
        let parse_timeout = |seconds: f64| {
            let message = format!("`timeout` must be a positive number of seconds, found {seconds}");
            let timeout = Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero());
            timeout.ok_or(Error::InvalidParameter { parameter: "timeout", message })
        };
        Ok(EngineSettings {
            path: self.engine.clone(),
            options: self.option.iter().map(parse_option).collect(),
            limit: SearchLimit { nodes: self.nodes, depth: self.depth, movetime: self.movetime },
            timeout: self.timeout.map(parse_timeout).transpose()?,
        })
    }
}
