//! `task-reopened`: finished tasks are open again. One alone is a change of mind. Several at once, or
//! one beside other progress, is what a save of an old copy looks like.

use std::ops::Range;

use super::{
    change::{changed_state, line_of},
    finished_lines::FinishedLines,
};
use crate::{
    diff::{Change, Diff},
    document::Line,
    policy::{Level, Rule},
    rules::findings::Findings,
    task::{DONE_KEYS, STATUS_KEYS, Words},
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

/// A task that is reopened with its subtasks counts as one, and so does a task with its row in a table.
/// One that gains words as it is reopened does not count, since its writer has said why.
pub fn is_suspect(diff: Diff, lines: &FinishedLines) -> bool {
    // The words of each, and where it is, as lines of a text or as offsets.
    let mut reopened: Vec<(Words, Range<usize>)> = Vec::new();
    let mut has_progress = false;
    diff.for_each(|change| {
        let Some((old, new)) = changed_state(diff.policy, change) else {
            return;
        };
        has_progress |= !old.is_done;
        if !old.is_done || new.words.len() > old.words.len() {
            return;
        }
        let path = &change.location.old;
        let line = line_of(diff.policy, path);
        let place = line.map_or(old.value.span(), |line| lines.outline().whole(line));
        let words = Words::of(old.chief_words());
        let is_row = Line::task(old.value).is_some_and(|line| line.is_row());
        while reopened
            .pop_if(|(_, last)| place.contains(&last.start))
            .is_some()
        {}
        let is_counted = reopened.last().is_some_and(|(other, last)| {
            last.contains(&place.start) || (is_row && other.likeness(&words) >= Words::CONTAINED)
        });
        if !is_counted {
            reopened.push((words, place));
        }
    });
    reopened.len() >= if has_progress { 1 } else { SEVERAL }
}
