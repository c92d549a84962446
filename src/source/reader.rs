//! An opened input, whether local or remote.

use std::{fs::File, ops::ControlFlow, path::Path};

use aixq_index_format::RemoteState;

use super::{
    Error, GameCollector, Input, ReadOptions, Result, RunReport, aix,
    collector::{NoGamesPolicy, read_with_validation},
    filter::{FilteredCollector, FilteredRun, GameFilter},
    format::FileFormat,
    pgn,
    remote::{Download, DownloadCallback},
};

/// Options that apply to an input as a whole.
#[derive(Clone, Default)]
pub struct InputOptions {
    /// If set, only the matching games are read.
    pub filter: Option<GameFilter>,
    /// Receives the events of each download, and can cancel it.
    pub on_download: Option<DownloadCallback>,
}

enum Origin<'a> {
    Path(&'a Path),
    Stdin,
    Remote(Box<Download>),
}

/// An input that is ready to be read once.
pub(crate) struct InputReader<'a> {
    name: String,
    origin: Origin<'a>,
    filter: Option<GameFilter>,
    no_games_policy: NoGamesPolicy,
}

impl<'a> InputReader<'a> {
    /// Sends the first request for a remote file. Any other input is not accessed yet.
    pub fn open(input: &'a Input, options: &InputOptions) -> Result<InputReader<'a>> {
        let origin = match input {
            Input::Path(path) => Origin::Path(path),
            Input::Stdin => Origin::Stdin,
            Input::Remote(remote) => Origin::Remote(Box::new(
                Download::open(remote, options.on_download.clone())
                    .map_err(|cause| Error::new_unreadable(input, cause))?,
            )),
        };
        let is_account = matches!(&origin, Origin::Remote(download) if download.is_account());
        let no_games_policy = if is_account { NoGamesPolicy::Allow } else { NoGamesPolicy::Fail };
        Ok(InputReader { name: input.to_string(), origin, filter: options.filter.clone(), no_games_policy })
    }

    /// Returns a text that changes whenever the content of a remote file does, if the server provides one.
    pub fn get_version(&self) -> Option<String> {
        if let Origin::Remote(download) = &self.origin { download.get_version() } else { None }
    }

    /// Whether the games that were read up to `state` are still the first games of the input.
    pub fn is_continuation_of(&self, state: &RemoteState) -> bool {
        matches!(&self.origin, Origin::Remote(download) if download.is_continuation_of(state))
    }

    /// Omits the games that were read up to `state`. Returns `false`, and has no effect, if that is not possible.
    pub fn try_seek(&mut self, state: &RemoteState) -> bool {
        let Origin::Remote(download) = &mut self.origin else { return false };
        let has_moved = download.try_seek(state);
        if has_moved {
            self.no_games_policy = NoGamesPolicy::Allow;
        }
        has_moved
    }

    /// See [`read`].
    pub fn read<C: GameCollector, E: From<Error> + Send>(
        self,
        options: &ReadOptions,
        collector: &C,
        mut deliver: impl FnMut(C::Run, RunReport) -> Result<ControlFlow<()>, E> + Send,
    ) -> Result<(), E> {
        let InputReader { name, origin, filter, no_games_policy } = self;
        let collector = &FilteredCollector { collector, filter: filter.as_ref() };
        let deliver_matches = |run: FilteredRun<C::Run>, mut report| {
            let run = run.into_run(&mut report)?;
            deliver(run, report)
        };
        read_with_validation(&name, options, no_games_policy, deliver_matches, |deliver| match origin {
            Origin::Path(path) => match FileFormat::from_path(path).unwrap_or(FileFormat::Pgn) {
                FileFormat::Aix => aix::read_file(&name, aix::Storage::Path(path), 0, options, collector, deliver),
                format => {
                    let file = File::open(path).map_err(|cause| Error::new_unreadable(&name, cause))?;
                    pgn::read_file(&name, &file, format, options, collector, deliver)
                }
            },
            Origin::Stdin => pgn::read_stream(&name, &mut std::io::stdin(), None, options, collector, deliver),
            Origin::Remote(download) => download.read(&name, options, collector, deliver),
        })
    }
}

/// Reads the games of `input` into runs, and passes them to `deliver` in file order until it returns `Break`.
///
/// `deliver` runs on a thread of the rayon pool and may use the pool itself. Its error type `E` is also the result's.
///
/// ```
/// use std::ops::ControlFlow;
/// use aixq::source::{self, Input, ReadOptions, VecCollector};
///
/// let input = Input::Path("sample/classics.pgn".into());
/// let mut games = Vec::new();
/// source::read(&input, &ReadOptions::default(), &VecCollector, |run, _report| {
///     games.extend(run);
///     source::Result::<_>::Ok(ControlFlow::Continue(()))
/// })?;
/// assert!(games.len() > 20);
/// # source::Result::<()>::Ok(())
/// ```
pub fn read<C: GameCollector, E: From<Error> + Send>(
    input: &Input,
    options: &ReadOptions,
    collector: &C,
    deliver: impl FnMut(C::Run, RunReport) -> Result<ControlFlow<()>, E> + Send,
) -> Result<(), E> {
    InputReader::open(input, &InputOptions::default())?.read(options, collector, deliver)
}
