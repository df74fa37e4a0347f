//! Combines the changes of two sides. It honours a removal, and does not judge.

use super::{
    ids::renumber,
    merged::{ConflictKind, Merged, shown},
    replace::built,
    task_lists::{close_finished, gather_moved},
    values::Merger,
    versions::{Settlement, Side, Versions},
};
use crate::{
    document::{Node, Path},
    policy::Policy,
    rules::changed_run_marker,
};

/// Where both sides changed one value and no rule says how to join them, `winner` has its way.
pub fn combine(policy: &Policy, versions: Versions, winner: Side) -> Merged {
    let settlement = Settlement {
        winner,
        keeps_both: true,
    };
    combine_as(settlement, policy, versions)
}

pub fn combine_as(settlement: Settlement, policy: &Policy, versions: Versions) -> Merged {
    // Usually nothing has happened since the base, and then no copy of the tree is needed.
    if versions.is_untouched(Side::Ours) {
        return Merged::of(versions.theirs.tree());
    }
    let mut merged = Merged::of(versions.on(settlement.winner).tree());
    if let Some(path) = differing_run(policy, versions) {
        let lost = shown(versions.on(settlement.winner.other()));
        merged.report(ConflictKind::DifferentRuns, &path, None, Some(lost));
        return merged;
    }
    let [ours, theirs] = gather_moved(policy, versions, settlement, &mut merged);
    let gathered = Versions {
        base: versions.base,
        ours: ours.root(),
        theirs: theirs.root(),
    };
    let json = Merger::json(policy, Path::default(), gathered, settlement, &mut merged);
    merged.tree = built(json, versions.ours.tree());
    tidy(policy, versions.ours, versions.theirs, &mut merged);
    merged
}

/// Sees to it that each task of the result has an id of its own, and one state.
pub fn tidy(policy: &Policy, ours: Node, theirs: Node, merged: &mut Merged) {
    merged.tree = close_finished(policy, ours, &merged.tree);
    renumber(policy, ours, theirs, merged);
}

/// Two runs can use the same ids for different things, so the work of one never goes into the other.
fn differing_run(policy: &Policy, versions: Versions) -> Option<String> {
    let path = changed_run_marker(policy, versions.ours, versions.theirs)?;
    Side::BOTH
        .iter()
        .all(|&side| !versions.is_unchanged(side))
        .then_some(path)
}
