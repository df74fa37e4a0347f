//! `task-removed`: a task is gone from a Markdown file.

use super::removed_line::removed_line;
use crate::{
    diff::Change, document::LineKind, policy::Rule, rules::findings::Findings, task::quote,
};

pub fn check(change: Change, findings: &mut Findings) {
    if let Some((entry, line)) = removed_line(findings.policy, change)
        && let LineKind::Task { done } = line.kind
    {
        let state = if done { "finished" } else { "unfinished" };
        let message = || format!("the {state} task {} is gone", quote(entry));
        findings.report_removal(&[Rule::TaskRemoved], &change.location.old, entry, message);
    }
}
