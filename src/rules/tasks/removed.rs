//! `task-removed`: an unfinished task is gone, and its words are nowhere else.

use super::change::line_of;
use crate::{
    diff::{Change, Operation},
    document::{Line, Node, Step},
    policy::{Level, Rule},
    rules::{additions::Additions, findings::Findings},
    task::{Found, Task, Words, for_each_task_in},
    text::json,
};

/// A task was reworded, split or joined with another if new phrases have this percentage of its telling
/// words. Each must have two of them or more.
const REWORDED: usize = 50;
/// A numbered task of so few words needs them all, since one word may be all that tells it from the next.
const FEW_WORDS: usize = 4;
/// Fewer will do for a new task with the same id.
const REWORDED_UNDER_ITS_ID: usize = 25;

/// Returns how many unfinished tasks the change has lost, which `work-wiped` goes by.
pub fn check(
    change: Change,
    additions: &Additions,
    is_finished_line: impl Fn(usize) -> bool,
    findings: &mut Findings,
) -> usize {
    let (policy, path) = (findings.policy, &change.location.old);
    let is_line = policy.has_lines_at(path.parent());
    let removed = match change.operation {
        Operation::Remove(child) => child.value,
        Operation::Replace { old, .. } if old.is_container() && !is_line => old,
        _ => return 0,
    };
    let is_counted = policy.level(Rule::WorkWiped) != Level::Off;
    let is_wanted = is_counted || policy.level(Rule::TaskRemoved) != Level::Off;
    // `entry-removed` speaks for the entries of a log.
    if policy.is_append_only(path.parent()) || !is_wanted {
        return 0;
    }
    // Where another rule has reported this very removal, this one would only say it again.
    let is_reported = findings.has_reported_since_mark();
    let mut lost = 0;
    for_each_task_in(policy, path, removed, |found| {
        let Found { task, path, .. } = &found;
        let is_finished = found.is_finished || line_of(policy, path).is_some_and(&is_finished_line);
        let level = findings.lowered_unless(!is_finished, Rule::TaskRemoved, path);
        if !(findings.is_on(level) || is_counted)
            || is_still_there(task, change, additions, findings)
        {
            return;
        }
        lost += usize::from(!is_finished);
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

/// Whether the task was moved, renamed, reworded or split, or was only a template's sample.
fn is_still_there(task: &Task, change: Change, additions: &Additions, findings: &Findings) -> bool {
    let is_sample =
        Line::task(task.value).is_some_and(|line| line.is_placeholder() || line.is_stand_in());
    let has_moved = || task.value.is_container() && additions.find(task.value).is_some();
    let is_likely_there = || {
        is_reworded(task, additions)
            || keeps_its_number(change)
            || findings.elsewhere.has_task(task)
    };
    is_sample
        || has_moved()
        || (!findings.policy.is_declared(Rule::TaskRemoved) && is_likely_there())
}

/// Whether the write has added the task in other words, be it as several tasks or as plain text.
pub fn is_reworded(task: &Task, additions: &Additions) -> bool {
    let (phrases, words) = (additions.phrases(), additions.telling_words(task));
    let coverage = phrases.coverage(&words);
    // Two writers may give two tasks one id. But `T4a` is made from `T4` by someone who has seen that.
    let is_its_heir = |(id, new): &(Option<String>, Words)| {
        let shared = words.shared(new);
        *id != task.id || (shared >= 2 && shared * 100 >= words.count() * REWORDED_UNDER_ITS_ID)
    };
    let is_short = task.id.is_some() && words.count() <= FEW_WORDS;
    phrases.has(&task.words)
        || coverage.in_several >= if is_short { 100 } else { REWORDED }
        || additions.with_id_of(task).is_some_and(is_its_heir)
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
