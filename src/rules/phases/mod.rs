//! The rules of a sequence: no going back, no skipping, and no invented value before the end.

mod change;
mod commands;
mod lists_disagree;
mod no_checkpoint;
mod progress;
mod regressed;
mod skipped;
mod unknown;

use self::change::PhaseChange;
pub use self::{
    commands::{advance, restart},
    progress::Progress,
};
use super::findings::Findings;
use crate::diff::{Change, Operation};

pub fn check(change: Change, findings: &mut Findings) {
    let Operation::Within { old, new } = change.operation else {
        return;
    };
    let (policy, location) = (findings.policy, change.location);
    for sequence in policy.sequences() {
        if !old.is_object() || !sequence.field.matches_parent(location.old.steps()) {
            continue;
        }
        if !Progress::differs(sequence, old, new) {
            continue;
        }
        let (before, after) = (Progress::of(sequence, old), Progress::of(sequence, new));
        if after.value.is_none() && policy.allows_removal(&location.old.field(sequence.key())) {
            continue;
        }
        let change = PhaseChange {
            sequence,
            before,
            after,
            location,
        };
        let is_bad_move = change.moves()
            && (unknown::check(&change, findings)
                || regressed::check(&change, findings)
                || skipped::check_field(&change, findings));
        // A move that is not allowed does not count for the lists.
        let position = if is_bad_move {
            change.before.position
        } else {
            change.position_after()
        };
        let has_bad_list = skipped::check_lists(&change, position, findings);
        if !is_bad_move && !has_bad_list {
            lists_disagree::check(&change, findings);
            no_checkpoint::check(&change, new, findings);
        }
    }
}
