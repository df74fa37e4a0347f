//! Whose write was it? This goes by what git holds and by the order of events. `docs/git.md` gives
//! the rule for users.

mod facts;
mod own_values;
#[cfg(test)]
mod tests;

use std::{fmt, sync::Arc, time::Duration};

pub use self::facts::{GitAnswer, GitFacts, GitVersion, Held};
use super::{GitSigns, Judgement, Observation};
use crate::{
    diff::Diff,
    document::{Digest, Document, ParseError},
    history::{Backup, Mode},
    merge,
    policy::Policy,
    rules,
};

/// libgit2 takes no lock while it writes a file, and writes the index straight afterwards.
const INDEX_AT_ONCE: Duration = Duration::from_millis(100);

pub enum Author {
    Git,
    /// It is a conflict, or its owner's work on one.
    Conflict,
    /// Git wrote this version unseen, and the write was made from it.
    AfterGit(Arc<Document>),
    /// This version was written and committed unseen, before the write.
    AfterCommit(Arc<Document>),
    Other,
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Git => "git",
            Self::Conflict => "the owner of a conflict",
            Self::AfterGit(_) => "another program, after a checkout",
            Self::AfterCommit(_) => "another program, after a commit",
            Self::Other => "another program",
        })
    }
}

pub fn author(
    policy: &Policy,
    mode: Mode,
    seen: &Observation,
    judgement: &Judgement,
    answer: &GitAnswer,
) -> Author {
    let signs = seen.git;
    let has_markers = matches!(
        judgement.document,
        Some(Err(ParseError::MergeMarkers { .. }))
    );
    let is_being_resolved = mode == Mode::Conflict && judgement.document.is_some();
    let (GitAnswer::Facts(facts), Some(baseline)) = (answer, seen.last_good()) else {
        // With no content to go by, only a strong sign keeps a write from being undone.
        return if has_markers || is_being_resolved || mode == Mode::Resolving {
            Author::Conflict
        } else if signs.by_git && (signs.is_witnessed || signs.index_delay.is_some()) {
            Author::Git
        } else {
            Author::Other
        };
    };
    let question = Question {
        policy,
        signs,
        facts,
        baseline,
    };
    let is_known_to_git = facts.is_tracked || facts.was_tracked || question.is_baseline_safe();
    if facts.is_ignored || !is_known_to_git {
        return Author::Other;
    }
    let write = seen.file.write().map(|write| write.digest);
    let is_gits = match write {
        Some(digest) => question.is_checkout(digest, judgement.whole().map(Arc::as_ref)),
        None => question.is_removal(),
    };
    let is_concluded =
        mode == Mode::Resolving && facts.holds(baseline.version.digest) > Held::Staged;
    let is_unseen_resolution = facts.has_resolution
        && facts.resolution_moved
        && !is_concluded
        && (signs.after_git || !signs.is_witnessed);
    let is_aborted = signs.after_git && !facts.has_resolution && judgement.whole().is_some();
    if is_gits {
        Author::Git
    } else if facts.is_unmerged
        || is_unseen_resolution
        || (has_markers && signs.by_git)
        || (is_being_resolved && !is_aborted)
    {
        Author::Conflict
    } else if signs.is_caught_up {
        Author::Other
    } else if let Some(version) = question.unseen_commit(write) {
        Author::AfterCommit(version.document.clone())
    } else if let Some(version) =
        question.unseen_checkout(write, judgement.whole().map(Arc::as_ref))
    {
        Author::AfterGit(version.document.clone())
    } else {
        Author::Other
    }
}

struct Question<'a> {
    policy: &'a Policy,
    signs: GitSigns,
    facts: &'a GitFacts,
    baseline: &'a Backup,
}

impl Question<'_> {
    /// Whether git could bring the baseline back.
    fn is_baseline_safe(&self) -> bool {
        self.facts.holds(self.baseline.version.digest) > Held::No
    }

    fn is_checkout(&self, digest: Digest, document: Option<&Document>) -> bool {
        let (signs, facts) = (self.signs, self.facts);
        let held = facts.holds(digest);
        let by_git_command = signs.by_git
            && match held {
                Held::No => false,
                Held::Before | Held::MaybeCommitted => true,
                Held::Staged => signs.is_witnessed,
                // `revert -n` and `merge --squash` end in a plain commit. They refuse to touch
                // uncommitted work, and they make up no values.
                Held::Committed => {
                    signs.is_witnessed
                        || (self.is_baseline_safe()
                            && document.is_some_and(|write| !self.has_own_values(write)))
                }
            };
        let Some(document) = document.filter(|_| !by_git_command) else {
            return by_git_command;
        };
        let by_libgit2 = held == Held::Before
            && facts.has_in_index(document)
            && signs
                .index_delay
                .is_some_and(|delay| facts.index_moved || delay < INDEX_AT_ONCE);
        // `stash -p` takes no lock, and what it leaves need not be a version that git has.
        let by_partial_stash = facts.stash_moved
            && signs.git_ran_before
            && facts
                .in_index()
                .is_some_and(|index| self.passes(&index.document, document));
        // Git took the file away, so whatever is there now starts afresh.
        let after_removal =
            signs.after_git && facts.has_switched && facts.was_tracked && !facts.is_tracked;
        by_libgit2 || by_partial_stash || after_removal
    }

    fn is_removal(&self) -> bool {
        let (signs, facts) = (self.signs, self.facts);
        let had_the_file = facts.was_tracked
            || facts.stash_moved
            || signs.is_witnessed
            || self.facts.holds(self.baseline.version.digest) > Held::Staged;
        // `stash -u` takes no lock while it removes the file.
        let was_stashed = facts.stash_moved && self.is_baseline_safe();
        !facts.is_tracked && had_the_file && (signs.by_git || facts.has_switched || was_stashed)
    }

    /// A commit from the work tree proves that the file held its version. If that was a valid write,
    /// a restore must not go back further.
    fn unseen_commit(&self, write: Option<Digest>) -> Option<&GitVersion> {
        let baseline = &*self.baseline.document;
        let version = self.facts.in_index().filter(|version| {
            version.is_new
                && !version.was_read
                && version.held == Held::Committed
                && Some(version.digest) != write
                && !version.document.root().has_same_value(baseline.root())
        })?;
        let verdict = rules::judge(self.policy, baseline, Ok(&version.document));
        (!self.signs.is_witnessed && verdict.passes() && !verdict.loses_something())
            .then_some(version)
    }

    /// The version that git left in the file before the write in hand, if the guard missed it.
    fn unseen_checkout(
        &self,
        write: Option<Digest>,
        document: Option<&Document>,
    ) -> Option<&GitVersion> {
        let (signs, facts) = (self.signs, self.facts);
        let by_libgit2 = !signs.is_witnessed && facts.has_switched && facts.index_moved;
        if !signs.after_git && !by_libgit2 {
            return None;
        }
        let is_seen = signs.is_witnessed || signs.was_removed_near_git;
        let candidates: Vec<_> = facts
            .versions
            .iter()
            .filter(|version| Some(version.digest) != write && (version.is_latest || is_seen))
            .collect();
        let version = match document {
            Some(document) => {
                let roots = candidates.iter().map(|version| version.document.root());
                let roots = [self.baseline.document.root()].into_iter().chain(roots);
                let nearest = merge::nearest(self.policy, document.root(), roots)?;
                match nearest.index.checked_sub(1) {
                    Some(index) => candidates[index],
                    // The write ignores what git did, such as a pull. A restore must not undo that.
                    None => candidates.into_iter().find(|version| {
                        !signs.is_witnessed
                            && version.is_latest
                            && version.is_new
                            && !(version.was_read && version.held == Held::Committed)
                            && self.passes(&self.baseline.document, &version.document)
                    })?,
                }
            }
            // Text that cannot be read shows nothing of what it was made from.
            None => candidates
                .into_iter()
                .find(|version| version.is_new && self.is_baseline_safe())?,
        };
        if version
            .document
            .root()
            .has_same_value(self.baseline.document.root())
        {
            return None;
        }
        // If the index was only refreshed, git may never have touched the file. The doubt then
        // saves a write that is valid on top of git's version, and excuses nothing else.
        let is_certain =
            is_seen || ((version.is_new || facts.stash_moved) && self.is_baseline_safe());
        (is_certain || document.is_some_and(|document| self.passes(&version.document, document)))
            .then_some(version)
    }

    fn passes(&self, old: &Document, new: &Document) -> bool {
        rules::judge(self.policy, old, Ok(new)).passes()
    }

    fn has_own_values(&self, write: &Document) -> bool {
        let diff = Diff::new(self.policy, self.baseline.document.root(), write.root());
        own_values::has_own_values(diff, &self.facts.versions)
    }
}
