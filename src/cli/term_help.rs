//! Help text for the terms and keys of the query language, generated from the grammar's table.

use aixq_grammar::{Category, TERMS};

/// Lists the keys that are not terms.
pub(super) fn format_keys() -> String {
    format_section("Keys, read where the match ends; any header, number or condition is also a key", Category::Key)
}

/// Lists the terms of a query, in one section for each category.
pub(super) fn format_terms() -> String {
    let sections = [
        ("Conditions", Category::Condition),
        ("Sets of squares", Category::Set),
        ("Numbers", Category::Number),
        ("Annotations and other text", Category::Attribute),
        ("Headers", Category::Header),
    ];
    sections.map(|(heading, category)| format_section(heading, category)).join("\n\n")
}

fn format_section(heading: &str, category: Category) -> String {
    let terms = TERMS.iter().filter(|term| term.category == category);
    let width = terms.clone().map(|term| term.name.len() + term.arguments.len()).max().unwrap_or(0);
    let lines = terms.map(|term| format!("\n  {:width$}  {}", [term.name, term.arguments].concat(), term.help));
    format!("{heading}:{}", lines.collect::<String>())
}
