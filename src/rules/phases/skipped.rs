//! `phase-skipped`: the field, or one of its lists, leaves a required step out.

use super::change::PhaseChange;
use crate::{document::Step, policy::Rule, rules::findings::Findings};

/// Returns whether the rule is broken.
pub fn check_field(change: &PhaseChange, findings: &mut Findings) -> bool {
    let Some(step) = change.step_left_out() else {
        return false;
    };
    change.report_move(
        Rule::PhaseSkipped,
        &format!("{step} is not completed"),
        findings,
    );
    true
}

/// `position` is where the run stands after the write. Returns whether the rule is broken.
pub fn check_lists(change: &PhaseChange, position: usize, findings: &mut Findings) -> bool {
    let PhaseChange {
        sequence,
        before,
        after,
        location,
    } = change;
    let mut is_broken = false;
    if let Some(list) = &sequence.completed {
        for step in after
            .completed
            .iter()
            .filter(|step| !before.has_completed(step.position))
        {
            if let Some(missing) = after.first_missing(before.position, step.position) {
                let path = location.new.field(list).join(Step::Index(step.index));
                let message = || {
                    format!(
                        "{} is marked completed, but {missing} is not",
                        step.entry.quote()
                    )
                };
                change.report(Rule::PhaseSkipped, &path, message, findings);
                is_broken = true;
            }
        }
    }
    if let Some(list) = sequence
        .pending
        .as_ref()
        .filter(|_| after.pending_list.is_some())
    {
        for step in &before.pending {
            let has_left = !after.is_pending(step.position) && !after.has_completed(step.position);
            if has_left && step.position >= position + 2 && sequence.is_required(step.position) {
                let path = location.old.field(list).join(Step::Index(step.index));
                let message = || {
                    format!(
                        "{} left the plan without being completed",
                        step.entry.quote()
                    )
                };
                change.report(Rule::PhaseSkipped, &path, message, findings);
                is_broken = true;
            }
        }
    }
    is_broken
}
