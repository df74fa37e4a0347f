//! The three-way merge behind `repair`, `salvage` and the git merge driver.
//!
//! *Ours* is the version in the file now. *Theirs* is a write that was made from the *base*, and
//! knew nothing of what has happened since.

mod added_lines;
mod base;
mod combine;
mod for_git;
#[cfg(test)]
mod line_tests;
mod rows;
mod stale;
mod take_back;
#[cfg(test)]
mod tests;
mod write;

use std::fmt;

use serde::Serialize;

use self::take_back::take_back;
pub use self::{
    base::nearest,
    combine::combine,
    for_git::{Markers, merge_for_git},
    stale::stale_write,
    write::{completed, is_error_reply, with_hidden_work},
};
use crate::{
    diff::Diff,
    document::{Node, Tree},
    policy::{Level, Policy},
    rules::{self, Violation},
};

/// Taking one change back can uncover a violation in another. A few rounds settle that.
const ROUNDS: usize = 8;
const MOST_CONFLICTS: usize = 1000;

#[derive(Clone, Copy)]
pub struct Versions<'a> {
    /// With no base, all that theirs has counts as added, and it removes and replaces nothing.
    pub base: Option<Node<'a>>,
    pub ours: Node<'a>,
    pub theirs: Node<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Ours,
    Theirs,
}

/// A place where the result can follow only one side.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Conflict {
    pub path: String,
    pub kind: ConflictKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ConflictKind {
    BothChanged,
    BothAdded,
    /// Ours removed what theirs changed.
    RemovedByOurs,
    /// Theirs removed what ours changed.
    RemovedByTheirs,
    BothReordered,
    /// Both replaced the same lines of a text. The result has both new passages.
    BothRewrote,
    /// One began a new run, and the other went on with the old one.
    DifferentRuns,
    /// Only the merge driver reports this.
    BreaksSchema,
}

impl fmt::Display for ConflictKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::BothChanged => "both changed it",
            Self::BothAdded => "both added it",
            Self::RemovedByOurs | Self::RemovedByTheirs => {
                "one removed it, and the other changed it"
            }
            Self::BothReordered => "both reordered it",
            Self::BothRewrote => "both rewrote the same lines",
            Self::BreaksSchema => "together, the changes break the schema",
            Self::DifferentRuns => "they belong to different runs",
        })
    }
}

pub struct Merged {
    pub tree: Tree,
    /// The first thousand.
    pub conflicts: Vec<Conflict>,
    /// The parts of theirs that broke a rule, or lost something with a warning.
    pub left_out: Vec<Violation>,
}

impl Merged {
    /// Takes the result of a further merge, and keeps the reports of both.
    pub fn add(&mut self, next: Self) {
        self.tree = next.tree;
        for conflict in next.conflicts {
            if self.conflicts.len() < MOST_CONFLICTS && !self.conflicts.contains(&conflict) {
                self.conflicts.push(conflict);
            }
        }
        for violation in next.left_out {
            if self.left_out.len() < MOST_CONFLICTS && !self.left_out.contains(&violation) {
                self.left_out.push(violation);
            }
        }
    }
}

/// Carries over to ours what theirs changed, but for what breaks a rule and for the losses that the
/// rules warn of. The result always passes when it is judged against ours. `winner` settles conflicts.
pub fn merge(policy: &Policy, versions: Versions, winner: Side) -> Merged {
    merge_without(Level::Warn, policy, versions, winner)
}

/// The same where theirs was not rejected. It wins each conflict, and its warned losses stand.
pub fn merge_valid_write(policy: &Policy, versions: Versions) -> Merged {
    merge_without(Level::Reject, policy, versions, Side::Theirs)
}

/// Leaves out what the rules report at level `from` or above.
fn merge_without(from: Level, policy: &Policy, versions: Versions, winner: Side) -> Merged {
    let mut left_out = Vec::new();
    let allowed = versions
        .base
        .map(|base| without_findings(from, policy, base, versions.theirs.tree(), &mut left_out));
    let theirs = allowed.as_ref().map_or(versions.theirs, Tree::root);
    let combined = combine(policy, Versions { theirs, ..versions }, winner);
    drop(allowed);
    let tree = if versions
        .base
        .is_some_and(|base| base.raw() == versions.ours.raw())
    {
        combined.tree
    } else {
        without_findings(from, policy, versions.ours, &combined.tree, &mut left_out)
    };
    Merged {
        tree,
        conflicts: combined.conflicts,
        left_out,
    }
}

/// `new`, with each change since `old` that breaks a rule taken back.
pub fn without_violations(
    policy: &Policy,
    old: Node,
    new: &Tree,
    left_out: &mut Vec<Violation>,
) -> Tree {
    without_findings(Level::Reject, policy, old, new, left_out)
}

fn without_findings(
    from: Level,
    policy: &Policy,
    old: Node,
    new: &Tree,
    left_out: &mut Vec<Violation>,
) -> Tree {
    let mut new = new.clone();
    for _ in 0..ROUNDS {
        let diff = Diff::new(policy, old, new.root());
        let (verdict, undo) = rules::judge_for_undo(diff, from);
        let mut reasons = verdict.violations;
        if from == Level::Warn {
            reasons.extend(verdict.warnings.into_iter().filter(Violation::is_harm));
        }
        if reasons.is_empty() {
            return new;
        }
        let fixed = take_back(diff, &undo);
        if from == Level::Warn && fixed.json() == new.json() {
            break;
        }
        left_out.extend(reasons);
        new = fixed;
    }
    match from {
        // A loss that cannot be taken back must not cost the write all of its work.
        Level::Warn => without_violations(policy, old, &new, left_out),
        _ => old.tree().clone(),
    }
}

/// `new`, with all that it lost of `old` put back, even where the rules only warn of that.
pub fn without_losses(policy: &Policy, old: Node, new: Node) -> Tree {
    let diff = Diff::new(policy, old, new);
    let (_, undo) = rules::judge_for_undo(diff, Level::Warn);
    take_back(diff, &undo)
}
