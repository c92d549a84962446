//! The query language of aixq: parses query text and Scoutfish JSON into a syntax tree. It does not depend on the
//! index.
//!
//! ```
//! let query = aixq_grammar::parse(r#"material KRP*vKRP* for 10 and result = "1-0""#)?;
//! assert!(matches!(query.pattern, aixq_grammar::Pattern::Where(..)));
//!
//! let mistake = aixq_grammar::parse("whte_rating > 2000").unwrap_err();
//! assert_eq!(mistake.help.as_deref(), Some("did you mean `white_rating`?"));
//! # Ok::<(), aixq_grammar::Mistake>(())
//! ```

mod ast;
mod attribute;
mod comparison;
mod date;
mod header;
mod inspect;
mod limits;
mod mistake;
mod notation;
mod parser;
mod patterns;
mod pieces;
mod player;
mod player_terms;
mod properties;
mod reflect;
mod satisfiability;
mod scoutfish;
mod table;
mod term;
mod words;

pub use ast::*;
pub use attribute::*;
pub use comparison::Comparison;
pub use header::*;
pub use limits::{MAX_NESTING, MAX_NODE_COUNT};
pub use mistake::{Mistake, sanitize_for_terminal};
pub use notation::{parse_line, parse_position};
pub use parser::{parse, parse_key};
pub use patterns::{NamedPattern, get_named_patterns};
pub use pieces::*;
pub use player::*;
pub use properties::*;
pub use scoutfish::parse_scoutfish;
pub use table::TERMS;
pub use words::list_words;
