//! Puts back what a write lost, beside the work that it added.

use std::collections::HashSet;

use super::{merged::Merged, take_back::take_back};
use crate::{
    diff::{Change, Diff, Operation},
    document::{Child, Line, LineKind, Node, is_stand_in},
    policy::{Level, Policy},
    rules::{self, Undo},
    task::{is_finished, spelling},
};

/// `new`, with all that it lost of `old` put back, even where the rules only warn of that. If it has
/// done nothing but lose things, the result is `old` itself.
pub fn without_losses(policy: &Policy, old: Node, new: Node) -> Merged {
    if only_loses(Diff::new(policy, old, new)) {
        return Merged::of(old.tree());
    }
    let diff = Diff::new(policy, old, new);
    let mut undo = rules::judge_for_undo(diff, Level::Quiet).1;
    undo_stand_ins(diff, &mut undo);
    let mut merged = take_back(diff, &undo);
    if only_loses(Diff::new(policy, old, merged.tree.root())) {
        merged.tree = old.tree().clone();
    }
    merged
}

/// Has each new value such as "... (unchanged)" give way to what it replaced: the old value, or what
/// has gone from beside it. `RestoredLines` does that for lines.
pub fn undo_stand_ins(diff: Diff, undo: &mut Undo) {
    let is_text = |value: Node| value.as_str().is_some_and(|text| is_stand_in(&text));
    let (mut added, mut removed, mut shortened) = (Vec::new(), Vec::new(), HashSet::new());
    diff.for_each(|change| {
        let steps = change.location.old.steps();
        let Some((parent, _)) = change.location.parents.last() else {
            return;
        };
        let parent = parent.span().start;
        match change.operation {
            _ if steps.len() >= 2 && diff.policy.has_lines_at(&steps[..1]) => {}
            Operation::Remove(child) => removed.push((parent, child.value)),
            Operation::Add(child)
                if is_text(child.value) || child.name().is_some_and(|key| is_stand_in(&key)) =>
            {
                added.push((parent, child.value))
            }
            Operation::Replace { old, new } if is_text(new) && !is_text(old) => {
                undo.restore(old);
                shortened.insert(parent);
            }
            _ => {}
        }
    });
    shortened.extend(added.iter().map(|&(parent, _)| parent));
    removed.retain(|(parent, _)| shortened.contains(parent));
    let has_lost = HashSet::<usize>::from_iter(removed.iter().map(|&(parent, _)| parent));
    added.retain(|(parent, _)| has_lost.contains(parent));
    removed.into_iter().for_each(|(_, old)| undo.restore(old));
    added.into_iter().for_each(|(_, new)| undo.discard(new));
}

fn only_loses(diff: Diff) -> bool {
    let mut only_loses = true;
    diff.for_each(|change| only_loses = only_loses && is_loss(diff.policy, change));
    only_loses
}

/// Whether the change has nothing in it that anyone would want to keep.
fn is_loss(policy: &Policy, change: Change) -> bool {
    let steps = change.location.old.steps();
    let is_in_lines = steps.len() >= 2 && policy.has_lines_at(&steps[..1]);
    match change.operation {
        // A line is judged as a whole.
        _ if is_in_lines && steps.len() > 2 => true,
        Operation::Remove(_) => true,
        Operation::Move { entry, .. } | Operation::Add(Child { value: entry, .. }) => {
            is_in_lines
                && Line::of(entry).is_some_and(|line| line.is_filler() || line.is_stand_in())
        }
        Operation::Replace { old, new } | Operation::Within { old, new } if is_in_lines => {
            Line::of(old)
                .zip(Line::of(new))
                .is_some_and(|(before, after)| {
                    let is_reopened = before.kind == LineKind::Task { done: true }
                        && after.is_task()
                        && after.kind != before.kind;
                    let is_cut = before.written().starts_with(&*after.written());
                    is_cut
                        || after.is_stand_in()
                        || (is_reopened && spelling(&before) == spelling(&after))
                })
        }
        Operation::Within { .. } => true,
        Operation::Replace { old, new } => {
            let is_cut = old
                .as_str()
                .zip(new.as_str())
                .is_some_and(|(old, new)| old.starts_with(&*new));
            let parents = change.location.parents.last();
            let is_reopened = match old.raw() {
                b"true" => parents.is_some_and(|&(old, new)| is_finished(old) && !is_finished(new)),
                _ => is_finished(old) && !is_finished(new),
            };
            new.is_blank() || is_cut || is_reopened
        }
    }
}
