//! Whose write was it? This goes by what git holds and by the order of events. `docs/git.md` gives
//! the rule for users.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    ops::ControlFlow,
    sync::Arc,
    time::Duration,
};

use super::{GitSigns, Judgement, Observation};
use crate::{
    diff::{Diff, Operation},
    document::{Child, Digest, Document, Node, ParseError, Step, hash},
    history::{Backup, Mode},
    merge::{self, Side, Versions},
    policy::Policy,
    rules,
};

/// libgit2 takes no lock while it writes a file, and writes the index straight afterwards.
const INDEX_AT_ONCE: Duration = Duration::from_millis(100);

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
}

pub enum Author {
    Git,
    /// It is a conflict, or its owner's work on one.
    Conflict,
    /// Git wrote this version unseen, and the write was made from it.
    AfterGit(Arc<Document>),
    Other,
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Git => "git",
            Self::Conflict => "the owner of a conflict",
            Self::AfterGit(_) => "another program, after a checkout",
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
    let (GitAnswer::Facts(facts), Some(baseline)) = (answer, &seen.baseline) else {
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

impl GitFacts {
    fn holds(&self, digest: Digest) -> Held {
        let is_a_version = self.versions.iter().any(|version| version.digest == digest);
        let otherwise = if is_a_version { Held::Before } else { Held::No };
        self.held.get(&digest).copied().unwrap_or(otherwise)
    }

    fn in_index(&self) -> Option<&GitVersion> {
        self.versions.iter().find(|version| version.is_in_index)
    }

    /// Whether the index has this document. Git may keep other line ends than the file has.
    fn has_in_index(&self, document: &Document) -> bool {
        self.in_index()
            .is_some_and(|version| version.document.root().has_same_value(document.root()))
    }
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
        let had_the_file = facts.was_tracked || facts.stash_moved || signs.is_witnessed;
        !facts.is_tracked && had_the_file && (signs.by_git || facts.has_switched)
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
        let candidates: Vec<_> = facts
            .versions
            .iter()
            .filter(|version| {
                Some(version.digest) != write && (version.is_latest || signs.is_witnessed)
            })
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
                            && version.is_new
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
        let is_certain = signs.is_witnessed
            || ((version.is_new || facts.stash_moved) && self.is_baseline_safe());
        (is_certain || document.is_some_and(|document| self.passes(&version.document, document)))
            .then_some(version)
    }

    fn passes(&self, old: &Document, new: &Document) -> bool {
        rules::judge(self.policy, old, Ok(new)).passes()
    }

    /// Whether the write sets a value that none of git's other versions has under that key.
    fn has_own_values(&self, write: &Document) -> bool {
        const SAMPLE: usize = 1000;
        let mut own = HashSet::new();
        Diff::new(self.policy, self.baseline.document.root(), write.root()).try_for_each(
            |change| {
                let value = match change.operation {
                    Operation::Add(Child { value, .. }) | Operation::Replace { new: value, .. } => {
                        value
                    }
                    _ => return ControlFlow::Continue(()),
                };
                let mut keys = change
                    .location
                    .new
                    .steps()
                    .iter()
                    .filter(|step| matches!(step, Step::Key(_)));
                for_each_scalar(value, hash(keys.next_back()), &mut |scalar| {
                    if own.len() < SAMPLE {
                        own.insert(scalar);
                    }
                });
                if own.len() < SAMPLE {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            },
        );
        for version in &self.facts.versions {
            if !version.document.root().has_same_value(write.root()) {
                for_each_scalar(version.document.root(), 0, &mut |scalar| {
                    own.remove(&scalar);
                });
            }
        }
        !own.is_empty()
    }
}

/// Visits a hash of each scalar together with the key that it is under.
fn for_each_scalar(value: Node, key_hash: u64, visit: &mut dyn FnMut(u64)) {
    if !value.is_container() {
        return visit(hash((key_hash, value.fingerprint())));
    }
    for child in value.children() {
        let key_hash = child
            .name()
            .map_or(key_hash, |name| hash(Some(&Step::Key(name))));
        for_each_scalar(child.value, key_hash, visit);
    }
}

impl GitAnswer {
    /// If the baseline has uncommitted work that `checked_out` lacks, the version that this work
    /// was done on.
    pub(super) fn base_of_discarded_work(
        &self,
        policy: &Policy,
        baseline: &Backup,
        checked_out: &Document,
    ) -> Option<Digest> {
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
        (!Diff::new(policy, checked_out.root(), merged.tree.root()).is_empty()).then_some(base.1)
    }
}
