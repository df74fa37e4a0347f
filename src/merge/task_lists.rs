//! A task is in one list at a time, even if one side moved it while the other worked on it.

use std::{
    cell::LazyCell,
    collections::{HashMap, HashSet},
};

use super::{
    merged::{ConflictKind, Merged},
    replace::Replacements,
    values::Merger,
    versions::{Settlement, Side, Versions},
};
use crate::{
    document::{Format, Node, Step, Tree, hash},
    policy::{Policy, TaskState},
    task::{Found, Task, for_each_task},
};

/// A record that is a task, and the list that it is in.
#[derive(Clone, Copy)]
struct Place<'a> {
    list: u64,
    value: Node<'a>,
}

/// By the tasks' identities. It is nothing where two tasks have the same.
type Places<'a> = HashMap<u64, Option<Place<'a>>>;

fn is_movable(found: &Found) -> bool {
    let is_entry = matches!(found.path.steps().last(), Some(Step::Index(_)));
    is_entry && !found.is_subtask && !found.task.words.is_empty() && found.task.value.is_object()
}

fn places<'a>(policy: &Policy, root: Node<'a>) -> Places<'a> {
    let mut places = Places::new();
    for_each_task(policy, root, |found| {
        if is_movable(&found) {
            let (list, value) = (found.list, found.task.value);
            let place = places.entry(found.task.identity());
            place
                .and_modify(|twice| *twice = None)
                .or_insert(Some(Place { list, value }));
        }
    });
    places
}

/// The tasks that are in another list in `new` than in `old`, as each version has them.
pub fn moved_tasks<'a>(policy: &Policy, old: Node<'a>, new: Node<'a>) -> Vec<[Node<'a>; 2]> {
    let new = places(policy, new);
    let moved = places(policy, old)
        .into_iter()
        .filter_map(|(identity, old)| {
            let (old, new) = old.zip(*new.get(&identity)?)?;
            (old.list != new.list).then_some([old.value, new.value])
        });
    moved.collect()
}

/// Ours and theirs, with the work of both on a moved task gathered in its new list. The side that did
/// not move it has it as it was, so that the merge of its old list honours the removal.
pub fn gather_moved(
    policy: &Policy,
    versions: Versions,
    settlement: Settlement,
    merged: &mut Merged,
) -> [Tree; 2] {
    let mut replacements = [Replacements::default(), Replacements::default()];
    let sides = Side::BOTH.map(|side| match policy.format {
        Some(Format::Jsonl | Format::Markdown | Format::Text) => Places::new(),
        _ => places(policy, versions.on(side)),
    });
    let lists: HashSet<_> = sides
        .iter()
        .flat_map(Places::values)
        .flatten()
        .map(|place| place.list)
        .collect();
    let movers = if lists.len() > 1 {
        &Side::BOTH[..]
    } else {
        &[]
    };
    let old = LazyCell::new(|| {
        versions
            .base
            .map(|base| places(policy, base))
            .unwrap_or_default()
    });
    for &mover in movers {
        for_each_task(policy, versions.on(mover), |found| {
            let identity = found.task.identity();
            let on = |side: Side| sides[side as usize].get(&identity).copied();
            if !is_movable(&found) || on(mover).flatten().is_none() {
                return;
            }
            let other = match on(mover.other()) {
                Some(Some(other)) if other.list != found.list => other,
                None if matches!(old.get(&identity), Some(Some(base)) if base.list != found.list) =>
                {
                    let kind = ConflictKind::removed_by(mover.other());
                    return merged.report(kind, found.path, Some(found.task.name()), None);
                }
                _ => return,
            };
            let (ours, theirs) = match mover {
                Side::Ours => (found.task.value, other.value),
                Side::Theirs => (other.value, found.task.value),
            };
            let base = old.get(&identity).copied();
            let has_its_way = match base {
                Some(Some(base)) => {
                    found.list != base.list
                        && (other.list == base.list || mover == settlement.winner)
                }
                Some(None) => false,
                // Two new lists may each have a task "Write tests", but not under one id as well.
                None => {
                    let is_one = |other: Task| other.id.is_some() && other.id == found.task.id;
                    mover == Side::Ours && Task::of(other.value).is_some_and(is_one)
                }
            };
            if !has_its_way {
                return;
            }
            let task = Versions {
                base: base.flatten().map(|base| base.value),
                ours,
                theirs,
            };
            let json = Merger::json(policy, found.path.clone(), task, settlement, merged);
            replacements[mover as usize].set(found.task.value, json);
            let others = &mut replacements[mover.other() as usize];
            match base.flatten() {
                Some(base) if base.list == other.list => others.set(other.value, base.value.raw()),
                Some(_) => {
                    merged.report(
                        ConflictKind::BothReordered,
                        found.path,
                        Some(found.task.name()),
                        None,
                    );
                    others.remove(other.value);
                }
                None => others.remove(other.value),
            }
        });
    }
    Side::BOTH.map(|side| replacements[side as usize].applied_to(versions.on(side).tree()))
}

/// The entries of lists of open tasks that a list of finished tasks beside them has too, each with a
/// hash that finds it in another version.
fn open_and_done<'a>(policy: &Policy, root: Node<'a>) -> Vec<(u64, Node<'a>)> {
    let each_in = |state: TaskState, visit: &mut dyn FnMut(u64, Node<'a>)| {
        for (pattern, _) in policy.tasks.iter().filter(|(_, its)| **its == state) {
            pattern.for_each_match(root, &mut |path, task| {
                let holder = path.parent().split_last().map(|(_, holder)| holder);
                visit(hash((holder, task.fingerprint())), task);
            });
        }
    };
    let (mut done, mut both) = (HashSet::new(), Vec::new());
    each_in(TaskState::Done, &mut |key, _| _ = done.insert(key));
    each_in(TaskState::Open, &mut |key, task| {
        both.extend(done.contains(&key).then_some((key, task)))
    });
    both
}

/// A task that is finished is no longer open. What ours had in both lists already is not the merge's
/// to put right.
pub fn close_finished(policy: &Policy, ours: Node, tree: &Tree) -> Tree {
    let known: HashSet<_> = open_and_done(policy, ours)
        .into_iter()
        .map(|(key, _)| key)
        .collect();
    let mut replacements = Replacements::default();
    for (key, task) in open_and_done(policy, tree.root()) {
        if !known.contains(&key) {
            replacements.remove(task);
        }
    }
    replacements.applied_to(tree)
}
