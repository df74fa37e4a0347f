//! Finds the lines of configuration that would have let a refused write stand. They are tried before they
//! are offered.

use crate::{
    document::without_indexes,
    history::Entry,
    policy::{
        Rule,
        config_text::{Allowance, with_allowances},
    },
    rules::{self, Elsewhere, Violation},
    text,
    workspace::{ConfigSource, GuardedFile, Workspace},
};

/// More removals than this are allowed by their rule, and not one by one.
const MOST_PATTERNS: usize = 5;

/// What to write into `stateguard.toml`.
pub struct Lines {
    /// The `path` of the `[[file]]` that they go into. Nothing if they are a whole new table.
    pub table: Option<String>,
    pub lines: Vec<String>,
}

/// Nothing if no lines would do, as when the owner has forbidden that very removal.
pub fn allowance(workspace: &Workspace, guarded: &GuardedFile, entry: &Entry) -> Option<Lines> {
    let store = guarded.store().ok()??;
    let old = store.document(entry.previous_digest()?)?;
    let new = entry
        .digest()
        .map_or(Some(None), |it| store.document(it).map(Some))?;
    let (source, index, table) = match (workspace.obeyed().ok()?, workspace.section_of(guarded)) {
        (Some(source), Some((index, section))) if section.tool_preset.is_none() => {
            (source, index, Some(section.path.as_str().to_owned()))
        }
        (_, Some((_, section))) => {
            let table = new_table(
                section.path.as_str(),
                section.tool_preset.as_deref()?,
                "optional = true\n",
            );
            (table, 0, None)
        }
        // No configuration reaches an agent's own files.
        _ if guarded.owner.is_some() => return None,
        _ => (
            new_table(
                &guarded.pattern(),
                &guarded.preset(Some(&old)).ok()?.name,
                "",
            ),
            0,
            None,
        ),
    };
    // These rules need more than the two versions, so judging again does not find them.
    let needs_more = |rule: Rule| rule.is_about_an_old_copy() || rule == Rule::SubagentWrite;
    let mut violations = entry.violations.clone();
    let mut allowances = Vec::new();
    for attempt in 0..4 {
        violations.first()?;
        allowances.extend(allowances_for(&violations, attempt == 0));
        let (text, mut lines) = with_allowances(&source.text, index, &allowances)?;
        let loosened = ConfigSource {
            text,
            ..source.clone()
        };
        let config = loosened.parse(&workspace.root, &workspace.configs).ok()?;
        let policy = guarded.with_rules(config.sections.get(index)?.policy.clone());
        let policy = policy.policy(Some(&old)).ok()?;
        let verdict = match &new {
            Some(new) => rules::judge(&policy, &old, Ok(new)),
            None => rules::judge_deletion(&policy, Some(&old), "", &Elsewhere::default()),
        };
        violations = verdict.violations;
        violations.retain(|violation| !needs_more(violation.rule));
        if violations.is_empty() {
            if table.is_none() {
                lines.splice(..0, source.text.lines().map(String::from));
            }
            return Some(Lines { table, lines });
        }
    }
    None
}

/// For a file that has no table yet.
fn new_table(path: &str, preset: &str, more: &str) -> ConfigSource {
    let (path, preset) = (text::json(&path), text::json(&preset));
    ConfigSource {
        text: format!("[[file]]\npath = {path}\npreset = {preset}\n{more}"),
        schemas: Default::default(),
    }
}

/// To allow one removal is narrower than to turn its rule off, so that is tried first.
fn allowances_for(violations: &[Violation], may_name_paths: bool) -> Vec<Allowance> {
    let has_a_place = |violation: &&Violation| {
        may_name_paths
            && violation.rule.is_a_removal()
            && !violation.path.is_empty()
            && !violation.path.starts_with("/lines")
    };
    let mut patterns = Vec::from_iter(
        violations
            .iter()
            .filter(has_a_place)
            .map(|it| without_indexes(&it.path)),
    );
    patterns.sort();
    patterns.dedup();
    if patterns.len() > MOST_PATTERNS {
        return allowances_for(violations, false);
    }
    let others = violations
        .iter()
        .filter(|violation| !has_a_place(violation));
    let rules = others.map(|violation| Allowance::RuleOff(violation.rule.to_string()));
    patterns
        .into_iter()
        .map(Allowance::MayRemove)
        .chain(rules)
        .collect()
}
