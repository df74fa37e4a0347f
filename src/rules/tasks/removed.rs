//! `task-removed`: an unfinished task is gone, and its words are nowhere else.

use super::FinishedLines;
use crate::{
    diff::{Change, Operation},
    document::{Line, Node, Path, Step},
    policy::{Level, Rule},
    rules::{additions::Additions, findings::Findings},
    task::{Found, Likeness, Task, Words, for_each_task_in},
    text::json,
};

// Each is a percentage of a task's telling words.
/// One new phrase with this many is the task, reworded.
const REWORDED: usize = 60;
/// Fewer will do for a new task with the same id.
const REWORDED_UNDER_ITS_ID: usize = 25;
/// Several new phrases with this many are the task, split.
const SPLIT: usize = 70;
/// With this many anywhere in the new text, its writer has rather revised the task than forgotten it.
const REVISED: usize = 50;

/// Returns how many unfinished tasks the change has lost.
pub fn check<'a>(
    change: Change<'a, '_>,
    additions: &Additions,
    lines: &FinishedLines,
    findings: &mut Findings,
) -> usize {
    let (policy, path) = (findings.policy, &change.location.old);
    let is_line = policy.has_lines_at(path.parent());
    let removed = match change.operation {
        Operation::Remove(child) => child.value,
        Operation::Replace { old, .. } if old.is_container() && !is_line => old,
        _ => return 0,
    };
    // `entry-removed` speaks for the entries of a log.
    if policy.is_append_only(path.parent()) || policy.level(Rule::TaskRemoved) == Level::Off {
        return 0;
    }
    // Where another rule has reported this very removal, this one would only say it again.
    let is_reported = findings.has_reported_since_mark();
    let mut lost = 0;
    let mut finished_until = 0;
    for_each_task_in(policy, path, removed, |Found { task, path, .. }| {
        if task.is_done {
            finished_until = finished_until.max(task.value.span().end);
        }
        let is_finished = task.value.span().start < finished_until
            || (is_line && line_of(path).is_some_and(|line| lines.has(line)));
        let level_if = |is_suspect| findings.lowered_unless(is_suspect, Rule::TaskRemoved, path);
        if !findings.is_on(level_if(!is_finished)) {
            return;
        }
        let is_suspect = match whereabouts(&task, change, additions, findings) {
            Likeness::Same => return,
            Likeness::InDoubt => false,
            Likeness::Different => !is_finished,
        };
        let level = level_if(is_suspect);
        lost += usize::from(is_suspect);
        if !is_reported {
            let state = if task.is_done {
                "finished"
            } else {
                "unfinished"
            };
            let message = || format!("the {state} task {} is gone", json(&task.name()));
            findings.add(level, Rule::TaskRemoved, path, message, |undo| {
                undo.restore(removed)
            });
        }
    });
    lost
}

pub(super) fn line_of(path: &Path) -> Option<usize> {
    match path.steps() {
        [_, Step::Index(line)] => Some(*line),
        _ => None,
    }
}

/// It is the same if it was moved, renamed, reworded or split. A template's sample is no loss either.
fn whereabouts(
    task: &Task,
    change: Change,
    additions: &Additions,
    findings: &Findings,
) -> Likeness {
    let is_sample = Line::task(task.value).is_some_and(|line| line.is_placeholder());
    if is_sample || (task.value.is_container() && additions.find(task.value).is_some()) {
        Likeness::Same
    } else if findings.policy.is_declared(Rule::TaskRemoved) {
        Likeness::Different
    } else if keeps_its_number(change) || findings.elsewhere.has_task(task) {
        Likeness::Same
    } else {
        likeness_to_additions(task, additions)
    }
}

/// Whether the write has added the task in other words, be it as several tasks or as plain text.
pub fn likeness_to_additions(task: &Task, additions: &Additions) -> Likeness {
    let (phrases, words) = (additions.phrases(), additions.telling_words(task));
    let coverage = phrases.coverage(&words);
    let is_alike = |new: &Words| {
        words.shared(new) >= 2 && words.shared(new) * 100 >= words.count() * REWORDED_UNDER_ITS_ID
    };
    if phrases.has(&task.words)
        || coverage.in_one >= REWORDED
        || coverage.in_several >= SPLIT
        || additions.with_id_of(task).is_some_and(is_alike)
    {
        Likeness::Same
    } else if coverage.anywhere >= REVISED && words.count() > 2 {
        Likeness::InDoubt
    } else {
        Likeness::Different
    }
}

/// Whether a key such as `1-2-charts` has given way to a new one with the same number.
fn keeps_its_number(change: Change) -> bool {
    let number = |key: &str| {
        let end = key.find(char::is_alphabetic).unwrap_or(key.len());
        Some(key[..end].to_owned()).filter(|number| number.contains(char::is_numeric))
    };
    let (Some(Step::Key(key)), Some(&(old, new))) = (
        change.location.old.steps().last(),
        change.location.parents.last(),
    ) else {
        return false;
    };
    let has_it = |object: Node, other: Node, own: &str| {
        let mut keys = object
            .children()
            .take(1000)
            .filter_map(|field| field.name());
        keys.any(|key| number(&key).as_deref() == Some(own) && other.get(&key).is_none())
    };
    number(key).is_some_and(|own| has_it(new, old, &own))
}
