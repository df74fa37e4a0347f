//! `task-reopened`: finished tasks are open again. One alone is a change of mind. Several at once, or
//! one beside other progress, is what a save of an old copy looks like.

use super::{FinishedLines, removed::line_of};
use crate::{
    diff::{Change, Diff},
    policy::{Level, Policy, Rule},
    rules::findings::Findings,
    task::{DONE_KEYS, STATUS_KEYS, Task, task_of},
    text::json,
};

const SEVERAL: usize = 2;

pub fn check(change: Change, findings: &mut Findings, is_suspect: impl FnOnce() -> bool) {
    let policy = findings.policy;
    if policy.level(Rule::TaskReopened) == Level::Off || findings.has_reported_since_mark() {
        return;
    }
    let Some((old, new)) = changed_state(policy, change).filter(|(old, _)| old.is_done) else {
        return;
    };
    let level = policy.level_unless_meant(Rule::TaskReopened, is_suspect());
    let message = || format!("{} was done, and is open again", json(&new.name()));
    let path = &change.location.new;
    findings.add(level, Rule::TaskReopened, path, message, |undo| {
        if !old.value.is_object() {
            return undo.restore(old.value);
        }
        // The task keeps its new words.
        let keys = DONE_KEYS.iter().chain(&STATUS_KEYS).chain(&["mark"]);
        keys.filter_map(|key| old.value.get(key))
            .for_each(|state| undo.restore(state));
    });
}

/// The task before and after, if this change finishes or reopens one.
pub(super) fn changed_state<'a>(
    policy: &Policy,
    change: Change<'a, '_>,
) -> Option<(Task<'a>, Task<'a>)> {
    let (old, new) = change.values()?;
    let old = task_of(policy, &change.location.old, old)?;
    let new = task_of(policy, &change.location.new, new)?;
    (old.is_done != new.is_done).then_some((old, new))
}

/// A task that is reopened with its subtasks counts as one.
pub fn is_suspect(diff: Diff, lines: &FinishedLines) -> bool {
    // Where the last reopened task is, as lines of a text or as offsets.
    let mut reopened: Vec<std::ops::Range<usize>> = Vec::new();
    let mut has_progress = false;
    diff.for_each(|change| {
        let Some((old, _)) = changed_state(diff.policy, change) else {
            return;
        };
        has_progress |= !old.is_done;
        if !old.is_done {
            return;
        }
        let line = line_of(&change.location.old)
            .filter(|_| diff.policy.has_lines_at(change.location.old.parent()));
        let place = line.map_or(old.value.span(), |line| lines.outline().whole(line));
        while reopened
            .pop_if(|last| place.contains(&last.start))
            .is_some()
        {}
        if !reopened
            .last()
            .is_some_and(|last| last.contains(&place.start))
        {
            reopened.push(place);
        }
    });
    has_progress || reopened.len() >= SEVERAL
}
