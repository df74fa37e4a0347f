//! `task-reopened`: a task in a Markdown file has lost its tick.

use crate::{
    diff::Change,
    document::{Line, LineKind},
    policy::Rule,
    rules::findings::Findings,
    task::quote,
};

pub fn check(change: Change, findings: &mut Findings) {
    let location = change.location;
    let kind = |line| Line::of(line).map(|line| line.kind);
    if findings.policy.has_lines_at(location.old.parent())
        && let Some((old, new)) = change.values()
        && kind(old) == Some(LineKind::Task { done: true })
        && kind(new) == Some(LineKind::Task { done: false })
    {
        let message = || format!("{} was done, and is now open", quote(new));
        findings.report(Rule::TaskReopened, &location.new, message, |undo| {
            // The task keeps its new words.
            old.get("done")
                .into_iter()
                .chain(old.get("mark"))
                .for_each(|tick| undo.restore(tick));
        });
    }
}
