//! `file-emptied`: nothing is left in a file that had content. A JSON object that becomes `{}` has
//! `field-removed` for each of its fields instead.

use super::findings::Findings;
use crate::{
    diff::Diff,
    document::{Format, Node},
    policy::{Level, Policy, Rule},
    task::is_finished,
};

/// Returns whether it reported anything.
pub fn check(diff: Diff, findings: &mut Findings) -> bool {
    let policy = diff.policy;
    // No accident leaves `[]`, so an array of finished work may be archived that way.
    let is_archived = || {
        policy.format.is_none_or(Format::is_json)
            && diff.old.is_array()
            && diff.new.is_blank()
            && diff.old.entries().all(is_finished)
    };
    if policy.keeps_every_field(diff.old)
        || is_archived()
        || policy.level(Rule::FileEmptied) == Level::Off
    {
        return false;
    }
    let is_emptied = is_empty(policy, diff.new) && !is_empty(policy, diff.old);
    if is_emptied {
        let message = || "nothing is left in the file".to_owned();
        findings.report(Rule::FileEmptied, "", message, |undo| {
            undo.restore(diff.old)
        });
    }
    is_emptied
}

fn is_empty(policy: &Policy, root: Node) -> bool {
    if !policy.format.is_some_and(Format::has_lines) {
        return root.is_blank();
    }
    let is_blank_line = |line: Node| line.as_str().is_some_and(|line| line.trim().is_empty());
    root.children().all(|part| {
        part.value.is_blank() || (part.value.is_array() && part.value.entries().all(is_blank_line))
    })
}
