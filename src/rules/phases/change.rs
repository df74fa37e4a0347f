//! One step of a sequence, as its rules see it.

use super::progress::Progress;
use crate::{
    diff::Location,
    document::Path,
    policy::{Rule, Sequence, fold},
    rules::findings::{Findings, Undo},
};

/// A change to a sequence's field or to one of its lists.
pub struct PhaseChange<'a, 'walk> {
    pub sequence: &'a Sequence,
    pub before: Progress<'a>,
    pub after: Progress<'a>,
    /// Of the object that holds the field.
    pub location: &'walk Location<'a>,
}

impl PhaseChange<'_, '_> {
    /// False for another spelling of the same value, and from one unknown value to another.
    pub fn moves(&self) -> bool {
        let name = |progress: &Progress| progress.value.map(fold).unwrap_or_default();
        let stays_outside = self.before.is_outside() && self.after.is_outside();
        name(&self.before) != name(&self.after) && !stays_outside
    }

    pub fn position_after(&self) -> usize {
        if !self.moves() {
            self.before.position.max(self.after.position)
        } else if self.after.is_outside() {
            self.sequence.end()
        } else {
            self.after.position
        }
    }

    /// The first required step that the move passes and that is not completed.
    pub fn step_left_out(&self) -> Option<&str> {
        let (from, to) = (self.before.position, self.position_after());
        self.after.first_missing(from, to).filter(|_| to > from + 1)
    }

    pub fn field_path(&self) -> Path<'_> {
        self.location.new.field(self.sequence.key())
    }

    pub fn report_move(&self, rule: Rule, reason: &str, findings: &mut Findings) {
        let message = || format!("{} → {}; {reason}", self.before.quote(), self.after.quote());
        self.report(rule, &self.field_path(), message, findings);
    }

    pub fn report(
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
