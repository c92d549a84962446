//! An alias table in memory, in which no spelling stands for two names.

use foldhash::HashMap;

use crate::segment::aliases::{AliasGroup, compute_alias_key};

/// The spellings of players' names that stand for canonical names. The default is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Aliases {
    pub(super) groups: Vec<AliasGroup>,
    /// Spellings are compared without these characters, and without case and accents.
    pub(super) ignored_characters: String,
    pub(super) ambiguous_count: usize,
}

/// One spelling of a file. `alias` equals `name` on a line that only declares a name.
pub(super) struct AliasLine {
    pub line_number: u64,
    pub alias: String,
    pub name: String,
}

/// The treatment of an alias that stands for two names.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnConflict {
    Fail,
    OmitAlias,
}

/// The meaning of a key.
struct KeyUse {
    group_index: usize,
    line_number: u64,
    is_name: bool,
    is_ambiguous: bool,
}

impl Aliases {
    /// Groups `lines` by name. Names with equal keys are one name, in the first of their spellings.
    pub(super) fn new(
        lines: &[AliasLine],
        ignored_characters: String,
        on_conflict: OnConflict,
    ) -> Result<Aliases, String> {
        let compute_key = |spelling: &str| compute_alias_key(spelling, &ignored_characters);
        let mut groups: Vec<AliasGroup> = Vec::new();
        let mut key_uses = HashMap::<String, KeyUse>::default();
        let mut group_indices = Vec::new();
        for &AliasLine { line_number, ref name, .. } in lines {
            let key_use = key_uses.entry(compute_key(name)).or_insert_with(|| {
                groups.push(AliasGroup { name: name.clone(), aliases: Vec::new() });
                KeyUse { group_index: groups.len() - 1, line_number, is_name: true, is_ambiguous: false }
            });
            group_indices.push(key_use.group_index);
        }
        for (&AliasLine { line_number, ref alias, ref name }, group_index) in lines.iter().zip(group_indices) {
            let key_use = key_uses.entry(compute_key(alias)).or_insert_with(|| {
                groups[group_index].aliases.push(alias.clone());
                KeyUse { group_index, line_number, is_name: false, is_ambiguous: false }
            });
            key_use.is_ambiguous |= key_use.group_index != group_index;
            if key_use.is_ambiguous && on_conflict == OnConflict::Fail {
                let other_name = &groups[key_use.group_index].name;
                let other_use = if key_use.is_name { "a name".into() } else { format!("an alias of {other_name:?}") };
                return Err(format!(
                    "line {line_number}: {alias:?} is an alias of {name:?}, but {other_use} in line {}",
                    key_use.line_number
                ));
            }
        }
        for group in &mut groups {
            group.aliases.retain(|alias| !key_uses[&compute_key(alias)].is_ambiguous);
        }
        let ambiguous_count = key_uses.values().filter(|key_use| key_use.is_ambiguous).count();
        Ok(Aliases { groups, ignored_characters, ambiguous_count })
    }

    /// The canonical names with their aliases, in the order of the file.
    pub fn groups(&self) -> &[AliasGroup] {
        &self.groups
    }

    /// The number of aliases, which excludes the canonical names.
    pub fn count_aliases(&self) -> usize {
        self.groups.iter().map(|group| group.aliases.len()).sum()
    }

    /// The number of aliases of a Scid spelling file that were omitted because they stand for several players.
    pub fn ambiguous_count(&self) -> usize {
        self.ambiguous_count
    }
}
