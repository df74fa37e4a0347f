//! A table of what git holds and of the order of events, with the author that follows from them.

use std::time::Instant;

use jiff::Timestamp;

use super::*;
use crate::{
    decide::{FileStatus, Write, Writers},
    document::Format,
    history::{EntryId, FileIdentity, Version},
    samples::policy,
};

const OLD: &str = r#"{"a": 1}"#;
const BASELINE: &str = r#"{"a": 1, "b": 2, "c": 3}"#;
const OLD_AND_NEW_WORK: &str = r#"{"a": 1, "d": 4}"#;
const MARKERS: &str = "{\n<<<<<<< HEAD\n\"a\": 1\n=======\n\"a\": 2\n>>>>>>> other\n}";

/// By default: a tracked file, an uncommitted baseline, and a write that drops two of its fields.
struct Row {
    write: Option<&'static str>,
    mode: Mode,
    signs: GitSigns,
    /// Nothing if git fails.
    facts: Option<GitFacts>,
}

fn digest(text: &str) -> Digest {
    Digest::of(text.as_bytes())
}

fn document(text: &str) -> Arc<Document> {
    Document::parse(text.as_bytes()).unwrap().into()
}

impl Row {
    fn new(write: &'static str) -> Self {
        Self {
            write: Some(write),
            mode: Mode::Guarding,
            signs: GitSigns::default(),
            facts: Some(GitFacts {
                is_tracked: true,
                was_tracked: true,
                ..GitFacts::default()
            }),
        }
    }

    fn deleted() -> Self {
        Self {
            write: None,
            ..Self::new(OLD)
        }
    }

    fn signs(mut self, change: impl FnOnce(&mut GitSigns)) -> Self {
        change(&mut self.signs);
        self
    }

    fn facts(mut self, change: impl FnOnce(&mut GitFacts)) -> Self {
        change(self.facts.as_mut().unwrap());
        self
    }

    fn mode(self, mode: Mode) -> Self {
        Self { mode, ..self }
    }

    fn git_fails(self) -> Self {
        Self {
            facts: None,
            ..self
        }
    }

    fn witnessed(self) -> Self {
        self.signs(|signs| signs.is_witnessed = true)
    }

    fn under_lock(self) -> Self {
        self.signs(|signs| signs.by_git = true)
    }

    fn after_git(self) -> Self {
        self.signs(|signs| signs.after_git = true)
    }

    fn index_written_after(self, millis: u64) -> Self {
        self.signs(|signs| signs.index_delay = Some(Duration::from_millis(millis)))
    }

    fn holds(self, text: &str, held: Held) -> Self {
        self.facts(|facts| _ = facts.held.insert(digest(text), held))
    }

    /// The index has this version. It `is_new` if git put it there since the last look.
    fn index(self, text: &str, is_new: bool) -> Self {
        self.facts(|facts| {
            facts.versions.push(GitVersion {
                held: Held::Before,
                document: document(text),
                digest: digest(text),
                is_in_index: true,
                is_latest: true,
                is_new,
                is_a_side: false,
                was_read: false,
            });
        })
    }

    fn author(self) -> String {
        let policy = policy("", "");
        let file = match self.write {
            Some(text) => FileStatus::Present(Write {
                bytes: Some(text.into()),
                format: Format::Json,
                digest: digest(text),
                size: text.len() as u64,
                changed: Timestamp::UNIX_EPOCH,
            }),
            None => FileStatus::Missing("the file was deleted"),
        };
        let version = Version {
            id: EntryId::default(),
            digest: digest(BASELINE),
            size: BASELINE.len() as u64,
        };
        let seen = Observation {
            now: Instant::now(),
            time: Timestamp::UNIX_EPOCH,
            file,
            is_current: true,
            since: Instant::now(),
            writers: Writers::Closed,
            identity: FileIdentity::default(),
            continues: true,
            baseline: Some(Backup {
                version,
                document: document(BASELINE),
            }),
            former_baseline: None,
            has_backup: true,
            baseline_was_never_written: false,
            baseline_is_outdated: false,
            trusts_journal: true,
            git: self.signs,
            git_answer: None,
            history: None,
            last_read: None,
            changed: None,
            is_earlier_version: false,
            is_announced: false,
            is_workspace_gone: false,
            whereabouts: crate::decide::Whereabouts {
                searched: Some(crate::decide::Wanted::Work),
                ..Default::default()
            },
        };
        let judgement = Judgement::of(&policy, &Default::default(), &seen).unwrap();
        assert!(!judgement.verdict.passes());
        let answer = self.facts.map_or(GitAnswer::Failed, GitAnswer::Facts);
        match author(&policy, self.mode, &seen, &judgement, &answer) {
            Author::AfterCommit(_) => "after a commit".into(),
            Author::Git => "git".into(),
            Author::Conflict => "conflict".into(),
            Author::AfterGit(version) => format!("after {}", version.root().abridged(100)),
            Author::Other => "other".into(),
        }
    }
}

fn check<const N: usize>(table: [(&str, Row, &str); N]) {
    for (name, row, expected) in table {
        assert_eq!(row.author(), expected, "{name}");
    }
}

#[test]
fn a_version_that_git_had_and_wrote_is_gits() {
    let old = || Row::new(OLD).index(OLD, false);
    check([
        (
            "a checkout, seen live",
            old().witnessed().under_lock(),
            "git",
        ),
        (
            "a checkout, with no guard running",
            old().under_lock(),
            "git",
        ),
        ("a stale copy of the same bytes", old().witnessed(), "other"),
        (
            "a stale copy, and `git status` a second later",
            old().witnessed().index_written_after(1000),
            "other",
        ),
        (
            "libgit2, which writes the index at once",
            old().witnessed().index_written_after(5),
            "git",
        ),
        (
            "a slow libgit2 that moved the index",
            old()
                .index_written_after(1000)
                .facts(|facts| facts.index_moved = true),
            "git",
        ),
        (
            "a file that git ignores",
            old()
                .witnessed()
                .under_lock()
                .facts(|facts| facts.is_ignored = true),
            "other",
        ),
    ]);
}

#[test]
fn an_unrelated_git_command_excuses_nothing() {
    let bad = || Row::new(OLD_AND_NEW_WORK);
    let untracked = |facts: &mut GitFacts| {
        facts.is_tracked = false;
        facts.was_tracked = false;
    };
    check([
        (
            "a bad write while git has its lock",
            bad().witnessed().under_lock(),
            "other",
        ),
        (
            "a bad write that is then staged",
            bad().under_lock().holds(OLD_AND_NEW_WORK, Held::Staged),
            "other",
        ),
        (
            "a bad write that is then committed",
            bad()
                .under_lock()
                .holds(BASELINE, Held::Before)
                .holds(OLD_AND_NEW_WORK, Held::Committed),
            "other",
        ),
        (
            "a file that git never tracked",
            bad()
                .witnessed()
                .under_lock()
                .holds(OLD_AND_NEW_WORK, Held::Before)
                .facts(untracked),
            "other",
        ),
    ]);
}

#[test]
fn what_git_put_together_is_gits_though_it_was_committed_by_hand() {
    let revert = || Row::new(OLD).under_lock().holds(OLD, Held::Committed);
    check([
        (
            "`revert -n` and a commit, seen live",
            revert().witnessed(),
            "git",
        ),
        (
            "the same with no guard running",
            revert().holds(BASELINE, Held::Before),
            "git",
        ),
        (
            "`revert` refuses to touch uncommitted work",
            revert(),
            "other",
        ),
        (
            "`stash -p` leaves a version that git does not have",
            Row::new(OLD_AND_NEW_WORK)
                .index(OLD, false)
                .signs(|signs| signs.git_ran_before = true)
                .facts(|facts| facts.stash_moved = true),
            "git",
        ),
    ]);
}

#[test]
fn a_deletion_is_gits_only_if_git_dropped_the_file() {
    let dropped = || Row::deleted().facts(|facts| facts.is_tracked = false);
    check([
        ("`git rm`", dropped().witnessed().under_lock(), "git"),
        (
            "a switch to a branch without it",
            dropped().facts(|facts| facts.has_switched = true),
            "git",
        ),
        (
            "`rm`, and then `git add -A`",
            dropped().witnessed(),
            "other",
        ),
        (
            "`rm` while git is at work",
            Row::deleted().witnessed().under_lock(),
            "other",
        ),
    ]);
}

#[test]
fn a_write_after_a_missed_checkout_is_judged_against_that_checkout() {
    let after = |write| Row::new(write).after_git().index(OLD, true);
    let old = r#"after {"a":1}"#;
    check([
        ("a valid write on top of it", after(OLD_AND_NEW_WORK), old),
        (
            "a bad write, seen live",
            after(r#"{"d": 4}"#).witnessed(),
            old,
        ),
        (
            "a bad write, where git has the baseline",
            after(r#"{"d": 4}"#).holds(BASELINE, Held::Before),
            old,
        ),
        (
            "a bad write, where the checkout is in doubt",
            after(r#"{"d": 4}"#),
            "other",
        ),
        (
            "a write that was made from the baseline",
            after(r#"{"b": 2, "c": 3}"#).witnessed(),
            "other",
        ),
        (
            "no checkout came first",
            Row::new(OLD_AND_NEW_WORK).index(OLD, false),
            "other",
        ),
    ]);
}

#[test]
fn a_conflict_belongs_to_its_owner() {
    let unmerged = |facts: &mut GitFacts| facts.is_unmerged = true;
    check([
        (
            "markers in an unmerged file",
            Row::new(MARKERS).facts(unmerged),
            "conflict",
        ),
        (
            "any edit of an unmerged file",
            Row::new(OLD_AND_NEW_WORK).facts(unmerged),
            "conflict",
        ),
        (
            "markers that git wrote",
            Row::new(MARKERS).under_lock(),
            "conflict",
        ),
        (
            "markers that an agent pasted",
            Row::new(MARKERS).witnessed(),
            "other",
        ),
        (
            "a resolution, staged already",
            Row::new(OLD_AND_NEW_WORK).mode(Mode::Conflict),
            "conflict",
        ),
        (
            "a conflict that came and went with no guard running",
            Row::new(OLD_AND_NEW_WORK).facts(|facts| {
                facts.has_resolution = true;
                facts.resolution_moved = true;
            }),
            "conflict",
        ),
        (
            "a bad write after `merge --abort`",
            Row::new(OLD_AND_NEW_WORK)
                .mode(Mode::Conflict)
                .witnessed()
                .after_git(),
            "other",
        ),
    ]);
}

#[test]
fn when_git_fails_only_a_strong_sign_counts() {
    let row = |write| Row::new(write).git_fails();
    check([
        ("markers", row(MARKERS), "conflict"),
        (
            "an edit of a known conflict",
            row(OLD).mode(Mode::Resolving),
            "conflict",
        ),
        (
            "a write under git's lock",
            row(OLD).witnessed().under_lock(),
            "git",
        ),
        (
            "a write that git only followed",
            row(OLD).under_lock(),
            "other",
        ),
        ("any other write", row(OLD).witnessed(), "other"),
    ]);
}
