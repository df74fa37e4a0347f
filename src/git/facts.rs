//! Sums up what git holds for one path. What that means is for `decide` to say.

use std::sync::Arc;

use bytes::Bytes;
use jiff::Timestamp;

use super::{
    GitError, Holdings, Inquiry, Position,
    holdings::Commit,
    reflog::{Moves, Origin},
};
use crate::{
    decide::{GitFacts, GitVersion, Held},
    document::{Digest, Document, Format},
};

/// A version of the file to ask about.
pub struct Subject {
    pub digest: Digest,
    pub bytes: Bytes,
    /// When it was written, if it is still to be judged.
    pub written: Option<Timestamp>,
}

impl Inquiry<'_> {
    /// `before` is the position at the last look.
    pub fn facts(
        &self,
        holdings: &Holdings,
        before: Option<&Position>,
        subjects: &[Subject],
        format: Format,
    ) -> Result<GitFacts, GitError> {
        let (now, moves) = (&holdings.position, holdings.reflog.moves_since(before));
        let is_own = |commit: &String| moves.origin(commit) == Origin::WorkTree;
        let has_switched = before.is_some_and(|before| before.head != now.head)
            && (moves.has_switched || !now.head.as_ref().is_some_and(is_own));
        let mut facts = GitFacts {
            is_tracked: now.is_tracked(),
            was_tracked: before.map_or(!holdings.commits.is_empty(), Position::is_tracked),
            was_only_staged: before.is_some_and(Position::is_tracked)
                && holdings.in_commits.is_empty(),
            is_unmerged: now.is_unmerged,
            has_resolution: !now.resolution.is_empty(),
            resolution_moved: before.is_some_and(|before| before.resolution != now.resolution),
            index_moved: before.is_none_or(|before| before.index != now.index),
            stash_moved: before.is_some_and(|before| before.stash != now.stash)
                && now.stash.is_some(),
            has_switched,
            ..GitFacts::default()
        };
        let is_known = facts.is_tracked || before.is_some_and(Position::is_tracked);
        if !is_known && self.is_ignored(&holdings.name)? {
            facts.is_ignored = true;
            return Ok(facts);
        }

        let held = |blob: &String, written| held(blob, written, holdings, before, &moves);
        let mut is_write_staged = false;
        for subject in subjects {
            let blob = self.stored_blob(holdings, subject)?;
            is_write_staged |= subject.written.is_some() && blob.is_some() && blob == now.index;
            let held = blob.map_or(Held::No, |blob| held(&blob, subject.written));
            facts.held.insert(subject.digest, held);
        }

        let mut latest = Vec::from_iter(&now.index);
        if before.is_none_or(|before| before.merged != now.merged) {
            latest.extend(&now.merged);
        }
        if is_write_staged {
            latest.extend(&holdings.in_commits);
        }
        let version = |(blob, bytes): &(String, Bytes)| {
            Some(GitVersion {
                document: Arc::new(Document::read(format, bytes.clone()).ok()?),
                digest: Digest::of(bytes),
                is_in_index: now.index.as_ref() == Some(blob),
                is_latest: latest.contains(&blob),
                is_new: before.is_some_and(|before| before.index.as_ref() != Some(blob)),
                is_a_side: now.sides.contains(blob),
                was_read: false,
                held: held(blob, None),
            })
        };
        facts.versions = holdings.versions.iter().filter_map(version).collect();
        facts.versions.sort_by_key(|version| !version.is_latest);
        Ok(facts)
    }

    /// The id of the subject as git would store it, if git has that.
    fn stored_blob(
        &self,
        holdings: &Holdings,
        subject: &Subject,
    ) -> Result<Option<String>, GitError> {
        let bytes = &subject.bytes;
        if let Some((blob, _)) = holdings.versions.iter().find(|(_, known)| known == bytes) {
            return Ok(Some(blob.clone()));
        }
        // For a baseline, a blob that nothing refers to does not count. So a reset of many files starts no git for each.
        if subject.written.is_none() && !holdings.may_include(bytes) {
            return Ok(None);
        }
        let hash = ["hash-object", "--stdin", "--path", &holdings.name];
        let blob = self.git(&hash).input(bytes).text()?;
        Ok(self.objects(&[blob])?.pop().flatten().map(|blob| blob.id))
    }

    fn is_ignored(&self, name: &str) -> Result<bool, GitError> {
        let path = format!("./{name}");
        let arguments = ["--no-literal-pathspecs", "check-ignore", "--", &path];
        if !self.repository.top.join(name).exists() {
            return Ok(self.git(&arguments).look_up()?.is_some());
        }
        let arguments = [
            "ls-files",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--",
            name,
        ];
        Ok(!self.git(&arguments).text()?.is_empty())
    }
}

/// How git came to have a blob that it has.
fn held(
    blob: &String,
    written: Option<Timestamp>,
    holdings: &Holdings,
    before: Option<&Position>,
    moves: &Moves,
) -> Held {
    let in_commit = |commit: &Commit| match (moves.origin(&commit.id), written) {
        (Origin::WorkTree, _) => Held::Committed,
        (Origin::Unknown, Some(written)) if commit.seconds > written.as_second() => Held::Committed,
        (Origin::Unknown, Some(written)) if commit.seconds == written.as_second() => {
            Held::MaybeCommitted
        }
        _ => Held::Before,
    };
    let now = &holdings.position;
    let with_blob = holdings
        .commits
        .iter()
        .filter(|commit| commit.blob == *blob);
    let is_in_index = |position: &Position| position.index.as_ref() == Some(blob);
    let was_gits = now.merged.as_ref() == Some(blob) || before.is_some_and(is_in_index);
    match with_blob.map(in_commit).max() {
        _ if written.is_some() && was_gits => Held::Before,
        Some(held) => held,
        None if is_in_index(now) => Held::Staged,
        None if written.is_some() => Held::Before,
        // A blob that nothing refers to is no safe copy of the baseline.
        None => Held::No,
    }
}
