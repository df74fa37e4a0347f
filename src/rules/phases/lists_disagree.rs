//! `phase-lists-disagree`: the field and its lists matched before, and no longer do.

use super::{change::PhaseChange, progress::Progress};
use crate::{policy::Rule, rules::findings::Findings};

pub fn check(change: &PhaseChange, findings: &mut Findings) {
    if disagreement(&change.before).is_none()
        && let Some(message) = disagreement(&change.after)
    {
        change.report(
            Rule::PhaseListsDisagree,
            &change.field_path(),
            || message,
            findings,
        );
    }
}

fn disagreement(progress: &Progress) -> Option<String> {
    progress.completed_list?;
    let sequence = progress.sequence;
    (1..sequence.end()).find_map(|at| {
        let (step, is_required) = (sequence.step(at)?, sequence.is_required(at));
        Some(
            match (progress.has_completed(at), progress.is_pending(at)) {
                (true, true) => format!("{step} is both completed and pending"),
                (true, _) if at > progress.position => {
                    format!(
                        "{step} is completed, but the run is at {}",
                        progress.quote()
                    )
                }
                (false, _) if is_required && at < progress.position => {
                    format!(
                        "the run is at {}, but {step} is not completed",
                        progress.quote()
                    )
                }
                (false, false) if is_required && progress.pending_list.is_some() => {
                    format!("{step} is neither completed nor pending")
                }
                _ => return None,
            },
        )
    })
}
