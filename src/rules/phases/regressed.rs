//! `phase-regressed`: the field has moved back.

use super::change::PhaseChange;
use crate::{policy::Rule, rules::findings::Findings};

/// Returns whether the rule is broken.
pub fn check(change: &PhaseChange, findings: &mut Findings) -> bool {
    let is_back = change.position_after() < change.before.position;
    if is_back {
        change.report_move(Rule::PhaseRegressed, "that is a step back", findings);
        let PhaseChange {
            sequence,
            before,
            after,
            ..
        } = change;
        let was_finished = sequence.required().all(|step| step < before.position);
        let is_at_start =
            after.position <= 1 || (after.completed_list.is_some() && after.completed.is_empty());
        // `restart` resets the whole run, and not the sequence of one record.
        findings.verdict.looks_like_restart |=
            was_finished && is_at_start && !sequence.field.has_wildcard();
    }
    is_back
}
