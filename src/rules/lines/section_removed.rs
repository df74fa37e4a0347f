//! `section-removed`: a heading is gone from a Markdown file. For a table of YAML or TOML, see
//! `field_removed`.

use super::removed_line;
use crate::{
    diff::Change,
    document::{Line, LineKind},
    policy::Rule,
    rules::{Findings, quote},
};

pub fn check(change: Change, findings: &mut Findings) {
    let Some((heading, line)) = removed_line(findings.policy, change) else {
        return;
    };
    let (path, Some((lines, _))) = (&change.location.old, change.location.parents.last()) else {
        return;
    };
    if line.kind != LineKind::Heading {
        return;
    }
    let level = findings.policy.removal_level(Rule::SectionRemoved, path);
    let message = || format!("the section {} is gone", quote(heading));
    findings.add(level, Rule::SectionRemoved, path, message, |undo| {
        undo.restore(heading);
        let is_in_section =
            |entry: &_| Line::of(*entry).is_none_or(|line| line.kind != LineKind::Heading);
        for entry in lines.entries_after(heading).take_while(is_in_section) {
            undo.restore_if_removed(entry);
        }
    });
}
