//! What git holds for one path, as the `git` module gathers it.

use std::{collections::HashMap, sync::Arc};

use crate::{
    diff::{Diff, Operation},
    document::{Digest, Document},
    history::Backup,
    merge::{self, Side, Versions},
    policy::Policy,
    rules::{self, Verdict, Violation},
    task::TaskNames,
    text::clip,
};

pub enum GitAnswer {
    Facts(GitFacts),
    /// Git is missing, refused the repository, or did not answer in time.
    Failed,
}

/// What git says about one path. "Moved" means since the guard last found the file in order.
#[derive(Default)]
pub struct GitFacts {
    pub is_tracked: bool,
    pub was_tracked: bool,
    /// The index had the file and the branch did not, as in a merge that brings it.
    pub was_only_staged: bool,
    pub is_ignored: bool,
    pub is_unmerged: bool,
    /// The index remembers a conflict in the file that has been marked as resolved.
    pub has_resolution: bool,
    pub resolution_moved: bool,
    pub index_moved: bool,
    pub stash_moved: bool,
    /// HEAD has moved by something other than a commit of the work tree.
    pub has_switched: bool,
    /// How git holds the baseline, and each write that is to be judged.
    pub held: HashMap<Digest, Held>,
    /// The one in the index comes first.
    pub versions: Vec<GitVersion>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Held {
    #[default]
    No,
    /// Only in the index, as `git add` leaves any write.
    Staged,
    /// Only in commits that were made from the work tree after the last look.
    Committed,
    /// Only in commits that are no older than the write, and no reflog says how they were made.
    MaybeCommitted,
    /// Git had it to check out.
    Before,
}

pub struct GitVersion {
    pub document: Arc<Document>,
    pub digest: Digest,
    pub is_in_index: bool,
    /// Git's latest commands would have left it in the work tree.
    pub is_latest: bool,
    /// It is there only since the last look.
    pub is_new: bool,
    /// It is ours or theirs in a conflict.
    pub is_a_side: bool,
    /// The guard has a backup of it.
    pub was_read: bool,
    pub held: Held,
}

impl GitFacts {
    pub fn holds(&self, digest: Digest) -> Held {
        let is_a_version = self.versions.iter().any(|version| version.digest == digest);
        let otherwise = if is_a_version { Held::Before } else { Held::No };
        self.held.get(&digest).copied().unwrap_or(otherwise)
    }

    pub(super) fn in_index(&self) -> Option<&GitVersion> {
        self.versions.iter().find(|version| version.is_in_index)
    }

    /// Whether a conflict's resolution lacks something that both sides had. To choose between them loses nothing.
    pub fn both_sides_had(
        &self,
        policy: &Policy,
        resolution: &Document,
        verdict: &Verdict,
    ) -> bool {
        let sides = self.versions.iter().filter(|version| version.is_a_side);
        let verdicts =
            Vec::from_iter(sides.map(|side| rules::judge(policy, &side.document, Ok(resolution))));
        // The same task can be at another path on each side.
        let is_shared = |lost: &Violation| {
            let is_same =
                |other: &Violation| other.rule == lost.rule && other.message == lost.message;
            verdicts.iter().all(|side| side.all().any(is_same))
        };
        verdicts.len() >= 2 && verdict.all().any(|lost| lost.is_harm() && is_shared(lost))
    }

    /// Whether the index has this document. Git may keep other line ends than the file has.
    pub(super) fn has_in_index(&self, document: &Document) -> bool {
        self.in_index()
            .is_some_and(|version| version.document.root().has_same_value(document.root()))
    }
}

pub struct DiscardedWork {
    /// The version that the work was done on.
    pub base: Digest,
    /// The first hundred, each by its task if it is in one.
    pub paths: Vec<String>,
}

impl GitAnswer {
    /// The uncommitted work of the baseline that `checked_out` lacks, if there is any.
    pub fn discarded_work(
        &self,
        policy: &Policy,
        baseline: &Backup,
        checked_out: &Document,
    ) -> Option<DiscardedWork> {
        let mut base = (checked_out, Digest::of(checked_out.bytes()));
        if let Self::Facts(facts) = self {
            // Staged work is gone from the index once git has written over it.
            let held = facts.holds(baseline.version.digest);
            if held > Held::Staged
                || (held == Held::Staged && facts.has_in_index(&baseline.document))
            {
                return None;
            }
            let others: Vec<_> = facts
                .versions
                .iter()
                .filter(|version| version.digest != baseline.version.digest)
                .collect();
            let roots = others.iter().map(|version| version.document.root());
            if let Some(nearest) = merge::nearest(policy, baseline.document.root(), roots) {
                base = (
                    &others[nearest.index].document,
                    others[nearest.index].digest,
                );
            }
        }
        let versions = Versions {
            base: Some(base.0.root()),
            ours: checked_out.root(),
            theirs: baseline.document.root(),
        };
        let merged = merge::combine(policy, versions, Side::Theirs);
        let (mut paths, names) = (Vec::new(), TaskNames::of(policy, merged.tree.root()));
        Diff::new(policy, checked_out.root(), merged.tree.root()).for_each(|change| {
            if !matches!(change.operation, Operation::Within { .. }) && paths.len() < 100 {
                paths.push(clip(&names.place(&change.location.new.to_string()), 100));
                paths.dedup();
            }
        });
        (!paths.is_empty()).then_some(DiscardedWork {
            base: base.1,
            paths,
        })
    }
}
