//! Reads one change of a diff in terms of tasks.

use crate::{
    diff::Change,
    document::{Path, Step},
    policy::Policy,
    task::{Task, task_of},
};

/// The index of the line at this path, in a text.
pub fn line_of(policy: &Policy, path: &Path) -> Option<usize> {
    match path.steps() {
        [_, Step::Index(line)] if policy.has_lines_at(path.parent()) => Some(*line),
        _ => None,
    }
}

/// The task before and after, if this change finishes or reopens one.
pub fn changed_state<'a>(policy: &Policy, change: Change<'a, '_>) -> Option<(Task<'a>, Task<'a>)> {
    let (old, new) = change.values()?;
    let old = task_of(policy, &change.location.old, old)?;
    let new = task_of(policy, &change.location.new, new)?;
    (old.is_done != new.is_done).then_some((old, new))
}
