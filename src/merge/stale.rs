//! The rule `stale-write`, which tells an old copy from a change of mind.

use std::collections::HashSet;

use super::{
    base::is_respelling,
    combine::combine,
    merged::Conflict,
    versions::{Side, Versions},
};
use crate::{
    diff::{Change, Diff, Operation},
    document::{Format, Line, Node, Path, Step},
    policy::{Policy, Rule},
    rules::Violation,
    task::{Task, TaskNames, is_finished},
    text::{clip, some_of},
};

const MOST_PLACES: usize = 100;
const MOST_OWN_CHANGES: usize = 12;
/// No more of the write's own list entries than this are remembered.
const MOST_OWN_ENTRIES: usize = 10_000;

/// `write` is nearer to `earlier` than to `baseline`. It is stale if it takes back work in several
/// places, or in one task, and shows no sign of having seen that work.
///
/// A write that only goes back is an undo, and the other rules say whether that is a loss. In a file
/// of state they cannot tell which values are work, so there it counts too.
pub fn stale_write(
    policy: &Policy,
    earlier: Node,
    baseline: Node,
    write: Node,
) -> Option<Violation> {
    let versions = Versions {
        base: Some(earlier),
        ours: baseline,
        theirs: write,
    };
    let is_state = policy.is_json_object(baseline);
    if !is_state && only_prunes(Diff::new(policy, baseline, write)) {
        return None;
    }
    let merged = combine(policy, versions, Side::Theirs);
    let own_entries = added_entries(Diff::new(policy, earlier, write));
    let (mut taken_back, mut places, mut is_in_a_task) = (0, Vec::new(), false);
    let names = TaskNames::of(policy, merged.tree.root());
    Diff::new(policy, write, merged.tree.root()).for_each(|change| {
        match change.operation {
            Operation::Within { .. } | Operation::Move { .. } => return,
            _ if is_respelling(policy, change) => return,
            // The write has moved this entry to another list, so its writer saw it.
            Operation::Add(child) if own_entries.contains(&identity(child.value)) => return,
            _ => taken_back += 1,
        }
        // A tool may drop its own bookkeeping at any time, which is no sign of an old copy.
        let may_be_dropped = matches!(change.operation, Operation::Add(_))
            && policy.allows_removal(&change.location.new);
        if !may_be_dropped && places.len() < MOST_PLACES && is_work(policy, change) {
            is_in_a_task |= places.is_empty() && is_tasks_own(&names, change);
            places.push(place_of(change));
            places.dedup();
        }
    });
    let mut places = outermost(&places);
    places.retain(|place| !has_conflict(&merged.conflicts, place));

    // Two writers can set one value alike, such as today's date. But a write that has much of what
    // came since, or nothing of its own, was made from the newer version.
    let accounted_for = taken_back + merged.conflicts.len();
    let shared = Diff::new(policy, earlier, baseline)
        .count(2 * accounted_for + 1)
        .saturating_sub(accounted_for);
    let has_own_work = || Diff::new(policy, earlier, write).count(shared + 1) > shared;
    // Elsewhere a rewrite often drops the latest text too, but it also changes much of the rest.
    let is_mostly_a_copy =
        || is_state || Diff::new(policy, earlier, write).count(MOST_OWN_CHANGES) < MOST_OWN_CHANGES;
    let is_old_copy = ((shared == 0 && is_state) || (shared * 2 <= taken_back && has_own_work()))
        && is_mostly_a_copy();
    let is_task_overwritten = is_in_a_task && shared == 0 && !places.is_empty() && has_own_work();
    // Whoever reopens a task leaves the other tasks alone. Whoever works on another task from an old
    // copy takes back all that was done to this one.
    let is_one_entry_overwritten = || {
        taken_back > 1
            && !policy.format.is_some_and(Format::has_lines)
            && places
                .iter()
                .any(|place| changes_sibling(Diff::new(policy, earlier, write), place))
    };
    (is_old_copy && (places.len() > 1 || is_task_overwritten || is_one_entry_overwritten())).then(
        || {
            let name = |place: &String| names.place(place);
            let message = format!(
                "it was made from an older copy, and takes back {}",
                some_of(&Vec::from_iter(places.iter().map(name)), 5)
            );
            Violation::new(Rule::StaleWrite, "", message)
        },
    )
}

/// Whether all that it does is to take finished tasks out, which may well leave what an old copy had.
fn only_prunes(diff: Diff) -> bool {
    let mut only_prunes = true;
    diff.for_each(|change| {
        only_prunes &= match change.operation {
            Operation::Remove(child) => {
                Task::of(child.value).is_some_and(|task| task.is_done)
                    || Line::of(child.value).is_some_and(|line| line.is_filler())
            }
            operation => matches!(operation, Operation::Within { .. }),
        };
    });
    only_prunes
}

/// `change` leads from the write to the newer values. To reopen a task or to remove something is no work,
/// so a write that undoes that has mended something.
fn is_work(policy: &Policy, change: Change) -> bool {
    let is_line = policy.has_lines_at(change.location.new.parent());
    match change.operation {
        Operation::Add(child) => {
            !is_line || Line::of(child.value).is_some_and(|line| !line.is_filler())
        }
        Operation::Replace { old, .. } => {
            let holder = change.location.parents.last();
            !is_finished(old)
                && !holder.is_some_and(|&(old, new)| is_finished(old) && !is_finished(new))
        }
        _ => false,
    }
}

/// Whether it is a task's tick, or something that was added to a task.
fn is_tasks_own(names: &TaskNames, change: Change) -> bool {
    let holder = change.location.parents.last();
    let is_tick = holder.is_some_and(|&(old, new)| !is_finished(old) && is_finished(new));
    (is_tick || matches!(change.operation, Operation::Add(_)))
        && names.task_at(&change.location.new.to_string()).is_some()
}

/// A conflict inside an entry means that the write gave it a value that no version had, such as a new
/// `updatedAt`. Its writer was at work on that entry, so what it set back there is taken as meant.
fn has_conflict(conflicts: &[Conflict], entry: &str) -> bool {
    conflicts
        .iter()
        .any(|conflict| is_inside(&conflict.path, entry))
}

fn is_inside(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer)
        .is_some_and(|rest| rest.starts_with('/'))
}

/// Whether the diff changes another entry of the list that has the entry at `place`.
fn changes_sibling(diff: Diff, place: &str) -> bool {
    let list_of = |place: &str| {
        let (list, index) = place.rsplit_once('/')?;
        index.parse::<usize>().is_ok().then(|| list.to_owned())
    };
    let (list, mut has_changed) = (list_of(place), false);
    diff.for_each(|change| {
        if !has_changed && list.is_some() && !matches!(change.operation, Operation::Within { .. }) {
            let own = place_of(change);
            has_changed = own != place && list_of(&own) == list;
        }
    });
    has_changed
}

/// A task may get another id as it moves.
fn identity(entry: Node) -> u64 {
    Task::of(entry).map_or_else(|| entry.fingerprint(), |task| task.identity())
}

fn added_entries(diff: Diff) -> HashSet<u64> {
    let mut entries = HashSet::new();
    diff.for_each(|change| {
        if let Operation::Add(child) = change.operation
            && child.key.is_none()
            && entries.len() < MOST_OWN_ENTRIES
        {
            entries.insert(identity(child.value));
        }
    });
    entries
}

/// A field of an entry counts as that entry, and a plain value in a list as that list.
fn place_of(change: Change) -> String {
    let mut place: Path = change.location.new.clone();
    let is_index = |step: &Step| matches!(step, Step::Index(_));
    let is_plain_entry = match change.operation {
        Operation::Add(child) | Operation::Remove(child) => {
            child.key.is_none() && !child.value.is_container()
        }
        _ => false,
    };
    if is_plain_entry {
        place.pop();
    }
    while place.steps().iter().any(is_index) && !place.steps().last().is_some_and(is_index) {
        place.pop();
    }
    clip(&place.to_string(), 100)
}

/// A subtask that goes back along with its task counts as that task.
fn outermost(places: &[String]) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for place in places {
        let is_entry = |other: &&String| other.ends_with(|last: char| last.is_ascii_digit());
        let mut entries = places.iter().filter(is_entry);
        let is_inside_another = entries.any(|other| is_inside(place, other));
        if !is_inside_another && !kept.contains(place) {
            kept.push(place.clone());
        }
    }
    kept
}
