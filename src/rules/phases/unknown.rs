//! `phase-unknown`: the field has left the sequence before the run was finished.

use super::change::PhaseChange;
use crate::{policy::Rule, rules::findings::Findings};

/// Returns whether the rule is broken.
pub fn check(change: &PhaseChange, findings: &mut Findings) -> bool {
    if !change.after.is_outside() {
        return false;
    }
    let reason = if change.sequence.finished.is_none() {
        format!("the steps are {}", change.sequence.steps.join(", "))
    } else if let Some(step) = change.step_left_out() {
        format!("that is not in the sequence, and {step} is not completed")
    } else {
        return false;
    };
    change.report_move(Rule::PhaseUnknown, &reason, findings);
    true
}
