//! Integration tests of the grammar's public API.

mod fuzz;
mod limits;
mod mistakes;
mod trees;

use aixq_grammar::{Mistake, Pattern, parse};

#[track_caller]
fn parse_pattern(query: &str) -> Pattern {
    parse(query).unwrap_or_else(|mistake| panic!("{}", mistake.render(query))).pattern
}

#[track_caller]
fn expect_parse_error(query: &str) -> Mistake {
    parse(query).err().unwrap_or_else(|| panic!("expected a parse error for `{query}`"))
}
