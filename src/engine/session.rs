//! The UCI dialogue with one engine process: the handshake, the options and the searches.

use std::{
    fmt::Display,
    time::{Duration, Instant},
};

use shakmaty::{CastlingMode, Chess, EnPassantMode, Move, Position, fen::Fen, uci::UciMove};

use super::{
    EngineOption, EngineSettings,
    declared_options::DeclaredOption,
    process::{EngineProcess, Output},
    protocol::{Info, Message},
    timer::Timer,
};
use crate::{Error, Options, Result, game::Evaluation};

/// The interval between checks for cancellation.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The maximum number of consecutive lines without a UCI command.
const MAX_UNKNOWN_LINES: usize = 10_000;
/// The maximum number of characters of output that an error message quotes.
const MAX_QUOTED_CHARS: usize = 200;

const MULTIPV: &str = "MultiPV";
const CHESS960: &str = "UCI_Chess960";
/// The options that are set before those of the settings, if the engine has them.
const DEFAULT_OPTIONS: [(&str, &str); 4] =
    [("Threads", "1"), ("OwnBook", "false"), ("UCI_AnalyseMode", "true"), (MULTIPV, "1")];

/// Whether `position` passes strict validation. An engine may crash on surplus material or an impossible check.
pub(crate) fn is_searchable(position: &Chess) -> bool {
    position.to_setup(EnPassantMode::Legal).position::<Chess>(position.castles().mode()).is_ok()
}

/// The result of a search.
pub(crate) struct SearchResult {
    pub best_move: Move,
    /// The evaluation of `best_move`. It can be `None` only if there is no other legal move.
    pub evaluation: Option<Evaluation>,
    pub depth: Option<u16>,
    /// The evaluations of the next best moves, in order. It ends before the first that the engine did not report.
    pub alternatives: Vec<Evaluation>,
}

/// The latest scored `info` commands of one MultiPV rank.
#[derive(Clone, Copy, Default)]
struct RankedLine {
    last_exact: Option<Info>,
    last: Option<Info>,
}

impl RankedLine {
    /// Returns the last exact score, unless `is_current` rejects its move and accepts that of a later bound.
    fn select_info(self, is_current: impl Fn(UciMove) -> bool) -> Option<Info> {
        [self.last_exact, self.last].into_iter().flatten().find(|info| info.first_move.is_none_or(&is_current))
    }
}

/// A running engine.
pub(crate) struct Engine<'a> {
    pub settings: &'a EngineSettings,
    /// The name that the engine reports.
    pub name: String,
    /// The deadline and the cancellation flag.
    pub(super) options: Options,
    process: EngineProcess,
    declared_options: Vec<DeclaredOption>,
    castling_mode: CastlingMode,
    line_count: usize,
    /// Whether the engine has replied to every command.
    is_idle: bool,
    /// The last line without a UCI command, since the last one with a command.
    last_unknown_line: Option<String>,
}

impl<'a> Engine<'a> {
    /// Starts the engine and sets its options. The calling thread must outlive it.
    pub fn start(settings: &'a EngineSettings, options: &Options) -> Result<Engine<'a>> {
        let process = EngineProcess::spawn(&settings.path)
            .map_err(|cause| settings.make_error(format_args!("cannot be started: {cause}")))?;
        let mut engine = Engine {
            settings,
            name: String::new(),
            options: options.clone(),
            process,
            declared_options: Vec::new(),
            castling_mode: CastlingMode::Standard,
            line_count: 1,
            is_idle: false,
            last_unknown_line: None,
        };
        engine.process.write_line("uci");
        let mut timer = Timer::start(settings.get_reply_timeout());
        loop {
            match engine.read_message("uciok", &mut timer)? {
                Message::Name(name) => engine.name = name,
                Message::Option(option) => engine.declared_options.push(option),
                Message::UciOk => break,
                _ => {}
            }
        }
        for (name, value) in DEFAULT_OPTIONS {
            if let Some(Ok(command)) = engine.find_option(name).map(|option| option.format_command(value)) {
                engine.process.write_line(&command);
            }
        }
        for EngineOption { name, value } in &settings.options {
            if [MULTIPV, CHESS960].iter().any(|automatic_name| automatic_name.eq_ignore_ascii_case(name)) {
                return Err(Error::Request(format!("the engine option {name:?} is set automatically")));
            }
            engine.set_option(name, value).map_err(|cause| Error::Request(settings.make_error(cause).to_string()))?;
        }
        engine.wait_until_ready()?;
        engine.is_idle = true;
        Ok(engine)
    }

    fn find_option(&self, name: &str) -> Option<&DeclaredOption> {
        self.declared_options.iter().find(|option| option.name.eq_ignore_ascii_case(name))
    }

    /// Returns the cause as an error if the engine does not accept the option.
    fn set_option(&mut self, name: &str, value: &str) -> Result<(), String> {
        let Some(option) = self.find_option(name) else {
            let names = Vec::from_iter(self.declared_options.iter().map(|option| &option.name));
            return Err(format!("has no option {name:?}; its options are {names:?}"));
        };
        let command = option.format_command(value).map_err(|expected| {
            format!("expects {} for the option {name:?}, found {value:?}", expected.escape_debug())
        })?;
        self.process.write_line(&command);
        Ok(())
    }

    fn wait_until_ready(&mut self) -> Result<()> {
        self.process.write_line("isready");
        let mut timer = Timer::start(self.settings.get_reply_timeout());
        while self.read_message("readyok", &mut timer)? != Message::ReadyOk {}
        Ok(())
    }

    /// Returns the next command. Fails once `timer` has expired. `expected` names the awaited reply.
    fn read_message(&mut self, expected: &str, timer: &mut Timer) -> Result<Message> {
        let mut unknown_line_count = 0;
        loop {
            self.options.check_interrupted()?;
            if timer.check_expired(Instant::now()) {
                let timeout = timer.timeout;
                return Err(
                    self.make_output_error(format_args!("sent no {expected} within the timeout of {timeout:?}"))
                );
            }
            let line = match self.process.read_line(POLL_INTERVAL) {
                Output::Line(line) => line,
                Output::Pending => continue,
                Output::Closed => {
                    let exit_status = self.process.wait_for_exit().map_err(|cause| self.settings.make_error(cause))?;
                    return Err(
                        self.make_output_error(format_args!("exited ({exit_status}) before it sent {expected}"))
                    );
                }
            };
            match Message::parse(&line) {
                Some(Message::CopyProtectionError) => {
                    return Err(self.settings.make_error("failed its copy protection check"));
                }
                Some(Message::RegistrationError) => self.process.write_line("register later"),
                Some(message) => {
                    self.last_unknown_line = None;
                    return Ok(message);
                }
                None => {
                    self.last_unknown_line = Some(line);
                    unknown_line_count += 1;
                }
            }
            if unknown_line_count >= MAX_UNKNOWN_LINES {
                return Err(self.make_output_error(format_args!("sent {MAX_UNKNOWN_LINES} lines that are not UCI")));
            }
        }
    }

    /// Returns an error that also quotes the last output that is not UCI.
    fn make_output_error(&self, cause: impl Display) -> Error {
        match self.last_unknown_line.as_ref().or(self.process.last_stderr_line.as_ref()) {
            Some(line) => self.settings.make_error(format_args!("{cause}; its last output was {}", quote_output(line))),
            None => self.settings.make_error(cause),
        }
    }

    /// Searches the best `line_count` moves of `position`, which must have a legal move. The search starts as a new
    /// game, so that its result does not depend on earlier searches.
    pub fn search_position(&mut self, position: &Chess, line_count: usize) -> Result<SearchResult> {
        let fen = Fen::from_position(position, EnPassantMode::Legal);
        self.is_idle = false;
        let result = self.run_search(position, &fen, line_count).map_err(|error| match error {
            Error::Engine { path, cause } => Error::Engine { path, cause: format!("{cause}; the position was {fen}") },
            error => error,
        })?;
        self.is_idle = true;
        Ok(result)
    }

    fn run_search(&mut self, position: &Chess, fen: &Fen, line_count: usize) -> Result<SearchResult> {
        let settings = self.settings;
        let castling_mode = CastlingMode::detect(fen.as_setup());
        if std::mem::replace(&mut self.castling_mode, castling_mode) != castling_mode {
            let value = castling_mode.is_chess960().to_string();
            self.set_option(CHESS960, &value).map_err(|cause| settings.make_error(cause))?;
        }
        if std::mem::replace(&mut self.line_count, line_count) != line_count {
            self.set_option(MULTIPV, &line_count.to_string()).map_err(|cause| settings.make_error(cause))?;
        }
        self.process.write_line("ucinewgame");
        self.wait_until_ready()?;
        self.process.write_line(&format!("position fen {fen}\ngo {}", settings.limit));

        let mut lines = vec![RankedLine::default(); line_count];
        let mut progress = Info::default();
        let mut timer = Timer::start(settings.get_search_timeout());
        let token = loop {
            match self.read_message("bestmove", &mut timer)? {
                Message::BestMove(token) => break token,
                Message::Info(mut info) => {
                    if info.depth > progress.depth || info.node_count > progress.node_count {
                        timer = Timer::start(timer.timeout);
                    }
                    progress.depth = progress.depth.max(info.depth);
                    progress.node_count = progress.node_count.max(info.node_count);
                    info.depth = info.depth.or(progress.depth);
                    let line = lines.get_mut(info.multipv.unwrap_or(1).saturating_sub(1));
                    if let Some(line) = line.filter(|_| info.score.is_some()) {
                        line.last = Some(info);
                        line.last_exact = if info.is_bound { line.last_exact } else { Some(info) };
                    }
                }
                _ => {}
            }
        };

        let to_legal_move = |uci: UciMove| uci.to_move(position).ok();
        let best_move = token.parse().ok().and_then(to_legal_move).ok_or_else(|| {
            settings.make_error(format_args!("sent the bestmove {}, which is not a legal move", quote_output(&token)))
        })?;
        let is_best = |uci| to_legal_move(uci) == Some(best_move);
        let get_evaluation = |info: Info| info.score?.to_evaluation(position.turn());
        let best_info = lines[0].select_info(is_best).or(lines[0].last_exact).or(lines[0].last);
        let evaluation = best_info.and_then(get_evaluation);
        // Some engines play a forced move without a search.
        if evaluation.is_none() && position.legal_moves().len() > 1 {
            return Err(settings.make_error("sent a bestmove without a valid score"));
        }
        let alternatives = lines[1..].iter().map_while(|line| get_evaluation(line.select_info(|uci| !is_best(uci))?));
        let depth = best_info.and_then(|info| info.depth);
        Ok(SearchResult { best_move, evaluation, depth, alternatives: alternatives.collect() })
    }
}

impl Drop for Engine<'_> {
    fn drop(&mut self) {
        if self.is_idle {
            self.process.write_line("quit");
            drop(self.process.wait_for_exit());
        }
    }
}

/// Truncates `output` and escapes its control characters.
fn quote_output(output: &str) -> String {
    format!("{:?}", String::from_iter(output.chars().take(MAX_QUOTED_CHARS)))
}
