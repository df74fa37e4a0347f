//! Keeps a salvage from bringing back tasks that have only moved to another file.

use super::take_back::take_back;
use crate::{
    diff::{Diff, Operation},
    document::{LINES, Node, Tree},
    policy::Policy,
    rules::{Elsewhere, Undo, line_of},
    task::{Outline, task_of},
};

/// `salvaged`, without those of the tasks that it adds to `current` which are elsewhere.
pub fn without_moved(
    policy: &Policy,
    current: Node,
    salvaged: &Tree,
    elsewhere: &Elsewhere,
) -> Tree {
    let (diff, mut undo) = (Diff::new(policy, current, salvaged.root()), Undo::default());
    let mut moved_lines = Vec::new();
    diff.for_each(|change| {
        let path = &change.location.new;
        if let Operation::Add(child) = change.operation
            && task_of(policy, path, child.value).is_some_and(|task| elsewhere.has_task(&task))
        {
            undo.discard(child.value);
            moved_lines.extend(line_of(policy, path));
        }
    });
    if let Some(lines) = salvaged
        .root()
        .get(LINES)
        .filter(|_| !moved_lines.is_empty())
    {
        let (outline, all) = (Outline::of(lines), Vec::from_iter(lines.entries()));
        let nested = moved_lines.into_iter().flat_map(|line| outline.whole(line));
        nested.for_each(|line| undo.discard(all[line]));
    }
    if undo.reaches_into(None, Some(salvaged.root())) {
        take_back(diff, &undo).tree
    } else {
        salvaged.clone()
    }
}
