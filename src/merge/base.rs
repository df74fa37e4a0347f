//! Finds the version that a write was made from, and so tells a stale copy from a change of mind.

use super::{Side, Versions, combine};
use crate::{
    diff::{Diff, Operation},
    document::{Node, Step},
    policy::{Policy, Rule},
    rules::Violation,
    text::{clip, some_of},
};

/// Versions that differ by more changes than this count as equally far apart.
const FAR: usize = 10_000;

pub struct Nearest {
    pub index: usize,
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
        let changes = Diff::new(policy, candidate, write).count(fewest + 1);
        let nearest = found.get_or_insert(Nearest {
            index,
            is_open_ended: false,
        });
        nearest.is_open_ended = changes <= fewest;
        if changes < fewest {
            nearest.index = index;
            fewest = changes;
        }
    }
    found
}

/// The rule `stale-write`: `write` was made from `earlier`, since it has nothing of what changed
/// from there to `baseline`, and it takes several values back. One value alone, or the values of
/// one entry in a list, may well be changed back on purpose, as when a task is reopened.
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
    let merged = combine(policy, versions, Side::Theirs);
    let (mut taken_back, mut places) = (0, Vec::new());
    Diff::new(policy, write, merged.tree.root()).for_each(|change| {
        if matches!(
            change.operation,
            Operation::Within { .. } | Operation::Move { .. }
        ) {
            return;
        }
        taken_back += 1;
        if places.len() < 100 {
            let mut place = change.location.new.clone();
            // A field of an entry counts as that entry.
            while place
                .steps()
                .iter()
                .any(|step| matches!(step, Step::Index(_)))
                && matches!(place.steps().last(), Some(Step::Key(_)))
            {
                place.pop();
            }
            places.push(clip(&place.to_string(), 100));
            places.dedup();
        }
    });
    let accounted_for = taken_back + merged.conflicts.len();
    let changed_since = Diff::new(policy, earlier, baseline).count(accounted_for + 1);
    (places.len() > 1 && changed_since <= accounted_for).then(|| {
        let message = format!(
            "it was made from an older copy, and takes back {}",
            some_of(&places, 5)
        );
        Violation::new(Rule::StaleWrite, "", message)
    })
}
