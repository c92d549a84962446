//! The options that an engine declares. An engine silently ignores an invalid value, so values are validated here.

use std::ops::RangeInclusive;

/// One `option` command.
#[derive(Debug, PartialEq)]
pub(super) struct DeclaredOption {
    pub name: String,
    kind: OptionKind,
}

#[derive(Debug, PartialEq)]
enum OptionKind {
    /// The type `spin`.
    Integer(RangeInclusive<i64>),
    /// The types `check` and `combo`, with their values.
    Choice(Vec<String>),
    Button,
    Text,
}

impl DeclaredOption {
    /// Parses the `tokens` after `option`.
    pub fn parse(tokens: &[&str]) -> Option<DeclaredOption> {
        let (name, definition) = tokens.split_at(tokens.iter().position(|&token| token == "type")?);
        let find_bound = |keyword| definition.windows(2).find(|pair| pair[0] == keyword)?[1].parse().ok();
        let kind = match *definition.get(1)? {
            "spin" => {
                OptionKind::Integer(find_bound("min").unwrap_or(i64::MIN)..=find_bound("max").unwrap_or(i64::MAX))
            }
            "check" => OptionKind::Choice(vec!["true".into(), "false".into()]),
            "combo" => {
                let values = definition.split(|&token| token == "var").skip(1);
                OptionKind::Choice(values.map(|words| words.join(" ")).collect())
            }
            "button" => OptionKind::Button,
            _ => OptionKind::Text,
        };
        Some(DeclaredOption { name: name.strip_prefix(&["name"])?.join(" "), kind })
    }

    /// Returns the command that sets the option to `value`, or else a description of the valid values.
    pub fn format_command(&self, value: &str) -> Result<String, String> {
        let value = match &self.kind {
            OptionKind::Button if value.is_empty() => return Ok(format!("setoption name {}", self.name)),
            OptionKind::Button => return Err("no value".into()),
            OptionKind::Integer(range) if value.parse().is_ok_and(|number: i64| range.contains(&number)) => value,
            OptionKind::Integer(range) => return Err(format!("an integer from {} to {}", range.start(), range.end())),
            OptionKind::Choice(choices) => {
                choices.iter().find(|choice| choice.eq_ignore_ascii_case(value)).ok_or_else(|| choices.join(" or "))?
            }
            OptionKind::Text if value.contains(char::is_control) => {
                return Err("text without control characters".into());
            }
            OptionKind::Text if value.is_empty() => "<empty>",
            OptionKind::Text => value,
        };
        Ok(format!("setoption name {} value {value}", self.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_validated_by_type() {
        for (declaration, value, expected) in [
            ("name Skill Level type spin default 2 min -1 max 4", "-1", Ok("setoption name Skill Level value -1")),
            ("name Skill Level type spin default 2 min -1 max 4", "5", Err("an integer from -1 to 4")),
            ("name Ponder type check default true", "False", Ok("setoption name Ponder value false")),
            ("name Style type combo default A var A var Very Risky", "x", Err("A or Very Risky")),
            ("name Clear Hash type button", "", Ok("setoption name Clear Hash")),
            ("name Path type string default <empty>", "a\nquit", Err("text without control characters")),
        ] {
            let option = DeclaredOption::parse(&Vec::from_iter(declaration.split(' '))).unwrap();
            assert_eq!(option.format_command(value), expected.map(String::from).map_err(String::from));
        }
    }
}
