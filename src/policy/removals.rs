//! How seriously a removal is taken, where a configuration, a preset and a format all have a say.

use std::collections::BTreeSet;

use super::{Level, Pattern, Rule};
use crate::document::Path;

/// What one table says of removals.
#[derive(Debug, Clone, Default)]
pub(super) struct Removals {
    pub never: Vec<Pattern>,
    pub allowed: Vec<Pattern>,
    pub warned: Vec<Pattern>,
    /// The rules whose level the table sets.
    pub levels: BTreeSet<Rule>,
}

/// The level for the loss of what is at `path`. The first table that speaks of it decides, so a
/// configuration can both loosen and tighten its preset. `level` is the rule's own.
pub(super) fn level(
    tables: &[Removals],
    rule: Rule,
    level: Level,
    is_never_blank: bool,
    path: &Path,
) -> Level {
    let steps = path.steps();
    let mut is_level_set = false;
    for table in tables {
        if Pattern::any_matches(&table.never, steps) {
            return if is_level_set || rule == Rule::SectionRemoved {
                level
            } else {
                Level::Reject
            };
        }
        if table.allowed.iter().any(|pattern| pattern.covers(steps)) {
            return Level::Off;
        }
        let is_warned = Pattern::any_matches(&table.warned, steps)
            && !(is_never_blank && level == Level::Reject);
        if is_warned && !is_level_set {
            return if level == Level::Off {
                level
            } else {
                Level::Warn
            };
        }
        is_level_set |= table.levels.contains(&rule);
    }
    level
}

/// What the first table that speaks of `path` says: whether it may go, or may never go.
pub(super) fn is_allowed(tables: &[Removals], path: &Path) -> Option<bool> {
    tables.iter().find_map(|table| {
        if Pattern::any_matches(&table.never, path.steps()) {
            return Some(false);
        }
        table
            .allowed
            .iter()
            .any(|pattern| pattern.covers(path.steps()))
            .then_some(true)
    })
}
