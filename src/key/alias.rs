//! The suffix `as NAME`, which names a key or a column.

use aixq_grammar::Mistake;

/// A parsed expression, with its text and its alias.
pub(crate) struct Aliased<'a, T> {
    pub value: T,
    /// The trimmed text without `as NAME`.
    pub expression: &'a str,
    pub alias: Option<&'a str>,
}

/// Splits `EXPRESSION as NAME`, where the name is a word, or any text in double quotes.
fn split_alias(text: &str) -> Option<(&str, &str)> {
    let is_word =
        |name: &str| name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let (rest, name) = match text.trim_end().strip_suffix('"') {
        Some(text) => text.rsplit_once('"').filter(|(_, name)| !name.is_empty() && name.trim() == *name)?,
        None => text.trim_end().rsplit_once(char::is_whitespace).filter(|(_, name)| is_word(name))?,
    };
    Some((rest.trim_end().strip_suffix("as")?.strip_suffix(char::is_whitespace)?, name))
}

/// Parses `text`, which may end with `as NAME`. Text that `parse` accepts whole has no alias, so `as` remains valid as
/// a `let` name and in a comment.
pub(crate) fn parse_aliased<T>(
    text: &str,
    parse: impl Fn(&str) -> Result<T, Mistake>,
) -> Result<Aliased<'_, T>, Mistake> {
    match (parse(text), split_alias(text)) {
        (Err(_), Some((expression, alias))) => {
            Ok(Aliased { value: parse(expression)?, expression: expression.trim(), alias: Some(alias) })
        }
        (Err(mistake), None) if text.get(mistake.span.clone()) == Some("as") => {
            Err(mistake.with_help("after `as`, write one word, or a name in double quotes"))
        }
        (value, _) => Ok(Aliased { value: value?, expression: text.trim(), alias: None }),
    }
}
