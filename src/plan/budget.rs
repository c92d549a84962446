//! The limits on compiling a search: its deadline, its cancellation flag and the size of the result.

use aixq_grammar::Condition;

use crate::{Error, Options, Result};

/// The maximum estimated size of the compiled query and keys of one search.
const MAX_COMPILED_BYTES: usize = 256 << 20;
/// The number of compiled bytes between two checks for an interruption.
const CHECK_INTERVAL_BYTES: usize = 256 << 10;
/// The estimated size of one compiled condition or number, with its lookup and its state during evaluation.
pub(super) const NODE_BYTES: usize = 1 << 10;

/// Accounts for the nodes that are compiled. After a limit is exceeded it refuses all further nodes.
pub(super) struct CompileBudget {
    pub options: Options,
    byte_count: usize,
    error: Option<Error>,
}

impl CompileBudget {
    pub fn new(options: &Options) -> CompileBudget {
        CompileBudget { options: options.clone(), byte_count: 0, error: None }
    }

    /// Returns whether a node of `byte_count` bytes may be compiled.
    pub fn try_reserve(&mut self, byte_count: usize) -> bool {
        let previous_interval = self.byte_count / CHECK_INTERVAL_BYTES;
        self.byte_count += byte_count;
        if self.error.is_none() && self.byte_count > MAX_COMPILED_BYTES {
            self.error = Some(Error::Request(format!(
                "the query is too large: compiled together with its keys, it exceeds {} MiB",
                MAX_COMPILED_BYTES >> 20
            )));
        } else if self.error.is_none() && self.byte_count / CHECK_INTERVAL_BYTES > previous_interval {
            self.error = self.options.check_interrupted().err();
        }
        self.error.is_none()
    }

    /// Refuses all further nodes because of `error`.
    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    /// Returns the reason for which nodes were refused, if any were.
    pub fn take_error(&mut self) -> Result<()> {
        self.error.take().map_or(Ok(()), Err)
    }
}

/// Estimates the compiled size of `condition` without its operands.
pub(super) fn estimate_compiled_bytes(condition: &Condition) -> usize {
    match condition {
        Condition::Position(_) | Condition::Pawns { .. } => 6 * NODE_BYTES,
        Condition::Material(_) | Condition::Imbalance(_) => 3 * NODE_BYTES,
        Condition::Route(_, squares) => squares.len() * NODE_BYTES,
        Condition::And(_) | Condition::Or(_) | Condition::Not(_) | Condition::Compare(..) => 0,
        _ => NODE_BYTES,
    }
}
