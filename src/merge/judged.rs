//! The merge that leaves out whatever the rules object to.

use super::{
    combine::combine,
    losses::undo_stand_ins,
    merged::{Merged, add_new},
    take_back::take_back,
    versions::{Side, Versions},
};
use crate::{
    diff::Diff,
    document::Node,
    policy::{Level, Policy, Rule},
    rules::{self, Violation},
};

/// Taking one change back can uncover a violation in another. A few rounds settle that.
const ROUNDS: usize = 8;

/// Which of a version's changes are not carried over.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Refused {
    Violations,
    /// Those, and the losses that the rules warn of.
    Losses,
    /// The same, unless it has put a whole new list of tasks in the place of the old one.
    LossesOfOnePlan,
}

/// Carries over to ours what theirs changed, but for what breaks a rule and for the losses that the
/// rules warn of. The result always passes when it is judged against ours. `winner` settles conflicts.
pub fn merge(policy: &Policy, versions: Versions, winner: Side) -> Merged {
    merge_without(Refused::Losses, policy, versions, winner)
}

/// The same where theirs was once a good version. If it had replaced a plan, it does so again.
pub fn merge_good_version(policy: &Policy, versions: Versions, winner: Side) -> Merged {
    merge_without(Refused::LossesOfOnePlan, policy, versions, winner)
}

/// The same where theirs did no wrong to its base, so that what it removed stays removed.
pub fn merge_valid_write(policy: &Policy, versions: Versions, winner: Side) -> Merged {
    merge_without(Refused::Violations, policy, versions, winner)
}

/// Brings into `current` what a merge of `versions` left out because `winner` had its way. A value
/// that has changed again since then stays.
pub fn with_lost_work(policy: &Policy, versions: Versions, winner: Side, current: Node) -> Merged {
    let [made, other_way] =
        [winner, winner.other()].map(|side| merge_valid_write(policy, versions, side).tree);
    let versions = Versions {
        base: Some(made.root()),
        ours: current,
        theirs: other_way.root(),
    };
    merge_without(Refused::Violations, policy, versions, Side::Ours)
}

fn merge_without(refused: Refused, policy: &Policy, versions: Versions, winner: Side) -> Merged {
    let mut merged = Merged::of(versions.theirs.tree());
    if let Some(base) = versions.base {
        leave_out(refused, policy, base, &mut merged);
    }
    if !versions.is_untouched(Side::Ours) {
        let theirs = merged.tree.root();
        merged.add(combine(policy, Versions { theirs, ..versions }, winner));
        leave_out(refused, policy, versions.ours, &mut merged);
    }
    merged
}

/// `new`, with each change since `old` that breaks a rule taken back.
#[cfg(test)]
pub fn without_violations(policy: &Policy, old: Node, new: Node) -> crate::document::Tree {
    let mut merged = Merged::of(new.tree());
    leave_out(Refused::Violations, policy, old, &mut merged);
    merged.tree
}

fn leave_out(refused: Refused, policy: &Policy, old: Node, merged: &mut Merged) {
    let from = if refused == Refused::Violations {
        Level::Reject
    } else {
        Level::Quiet
    };
    for _ in 0..ROUNDS {
        let new = merged.tree.clone();
        let diff = Diff::new(policy, old, new.root());
        let (verdict, mut undo) = rules::judge_for_undo(diff, from);
        let is_new_plan = verdict
            .warnings
            .iter()
            .any(|warning| warning.rule == Rule::RecordsReplaced);
        if refused == Refused::LossesOfOnePlan && is_new_plan {
            break;
        }
        let mut reasons = verdict.violations;
        if from == Level::Quiet {
            reasons.extend(verdict.warnings.into_iter().filter(Violation::is_harm));
        }
        if reasons.is_empty() {
            return;
        }
        if from == Level::Quiet {
            undo_stand_ins(diff, &mut undo);
        }
        let fixed = take_back(diff, &undo);
        if from == Level::Quiet && fixed.tree.json() == new.json() {
            break;
        }
        add_new(&mut merged.left_out, reasons);
        merged.add(fixed);
    }
    match from {
        // A loss that cannot be taken back must not cost the write all of its work.
        Level::Quiet => leave_out(Refused::Violations, policy, old, merged),
        _ => merged.tree = old.tree().clone(),
    }
}
