//! Finds the version that a write was made from.

use std::ops::ControlFlow;

use super::{lines::says_the_same, take_back::take_back};
use crate::{
    diff::{Change, Diff, Operation},
    document::{Node, Tree},
    policy::Policy,
    rules::Undo,
    task::{identifier, is_finished},
};

/// Versions that differ by more changes than this count as equally far apart.
const FAR: usize = 10_000;

pub struct Nearest {
    pub index: usize,
    /// The later candidates that are just as near.
    pub ties: Vec<usize>,
    /// Whether the last candidate was as near as any, so that an older one could be nearer still.
    pub is_open_ended: bool,
}

/// The candidate from which the fewest changes lead to `write`. Of equals, it is the first.
pub fn nearest<'a>(
    policy: &Policy,
    write: Node,
    candidates: impl IntoIterator<Item = Node<'a>>,
) -> Option<Nearest> {
    let (mut found, mut fewest) = (None, FAR);
    for (index, candidate) in candidates.into_iter().enumerate() {
        let changes = count_changes(Diff::new(policy, candidate, write), fewest + 1);
        let nearest = found.get_or_insert(Nearest {
            index,
            ties: Vec::new(),
            is_open_ended: false,
        });
        nearest.is_open_ended = changes <= fewest;
        if changes < fewest {
            nearest.index = index;
            nearest.ties.clear();
            fewest = changes;
        } else if changes == fewest && changes < FAR {
            nearest.ties.push(index);
        }
    }
    found
}

/// A line counts once, however many of its parts have changed, and not at all for its spelling.
fn count_changes(diff: Diff, most: usize) -> usize {
    let mut count = 0;
    diff.try_for_each(|change| {
        let steps = change.location.old.steps();
        let counts = match change.operation {
            _ if steps.len() > 2 && diff.policy.has_lines_at(&steps[..1]) => false,
            Operation::Within { .. } if !diff.policy.has_lines_at(change.location.old.parent()) => {
                false
            }
            _ => !is_respelling(diff.policy, change),
        };
        count += usize::from(counts);
        if count < most {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    count
}

/// Whether the change is to a line that still says the same, or only puts a number in quotes or takes
/// them off, as Task Master does with its ids.
pub fn is_respelling(policy: &Policy, change: Change) -> bool {
    if let Operation::Replace { old, new } = change.operation
        && old.kind() != new.kind()
        && identifier(old).is_some_and(|id| Some(id) == identifier(new))
    {
        return true;
    }
    let (steps, parents) = (change.location.old.steps(), &change.location.parents);
    let line = parents.get(2).copied().or(change.values());
    steps.len() >= 2
        && policy.has_lines_at(&steps[..1])
        && line.is_some_and(|(old, new)| says_the_same(old, new))
}

/// What two candidates have in common, for when either may be the base. A merge from there takes no
/// task or tick of either side for one that the other side removed, and so keeps the work of both.
pub fn common_base(policy: &Policy, newer: Node, older: Node) -> Tree {
    let (diff, mut undo) = (Diff::new(policy, newer, older), Undo::default());
    diff.for_each(|change| match change.operation {
        Operation::Add(child) => undo.discard(child.value),
        Operation::Replace { old, new } if new.raw() == b"true" || is_finished(new) => {
            undo.restore(old)
        }
        _ => {}
    });
    take_back(diff, &undo).tree
}
