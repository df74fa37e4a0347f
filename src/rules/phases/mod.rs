//! The rules of a sequence: no going back, no skipping, and no invented value before the end.

mod commands;
mod lists_disagree;
mod no_checkpoint;
mod progress;
mod regressed;
mod skipped;
mod unknown;

pub use self::{
    commands::{advance, restart},
    progress::Progress,
};
use super::{Findings, Undo};
use crate::{
    diff::{Change, Location, Operation},
    document::Path,
    policy::{Rule, Sequence, fold},
};

/// A change to a sequence's field or to one of its lists.
struct PhaseChange<'a, 'walk> {
    sequence: &'a Sequence,
    before: Progress<'a>,
    after: Progress<'a>,
    /// Of the object that holds the field.
    location: &'walk Location<'a>,
}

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

impl PhaseChange<'_, '_> {
    /// False for another spelling of the same value, and from one unknown value to another.
    fn moves(&self) -> bool {
        let name = |progress: &Progress| progress.value.map(fold).unwrap_or_default();
        let stays_outside = self.before.is_outside() && self.after.is_outside();
        name(&self.before) != name(&self.after) && !stays_outside
    }

    fn position_after(&self) -> usize {
        if !self.moves() {
            self.before.position.max(self.after.position)
        } else if self.after.is_outside() {
            self.sequence.end()
        } else {
            self.after.position
        }
    }

    /// The first required step that the move passes and that is not completed.
    fn step_left_out(&self) -> Option<&str> {
        let (from, to) = (self.before.position, self.position_after());
        self.after.first_missing(from, to).filter(|_| to > from + 1)
    }

    fn field_path(&self) -> Path<'_> {
        self.location.new.field(self.sequence.key())
    }

    fn report_move(&self, rule: Rule, reason: &str, findings: &mut Findings) {
        let message = || format!("{} → {}; {reason}", self.before.quote(), self.after.quote());
        self.report(rule, &self.field_path(), message, findings);
    }

    fn report(
        &self,
        rule: Rule,
        path: &Path,
        message: impl FnOnce() -> String,
        findings: &mut Findings,
    ) {
        findings.report(rule, path, message, |undo| self.take_back(undo));
    }

    /// The field and the steps in its lists go back together, so that no step drops out of both
    /// lists. Entries that name no step are somebody's own work, and stay.
    fn take_back(&self, undo: &mut Undo) {
        self.before.for_each_part(|part| undo.restore(part));
        self.after.for_each_part(|part| undo.discard(part));
    }
}
