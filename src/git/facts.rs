//! Asks git what it holds for one path. What that means is for `decide` to say.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{GitCommand, GitError, Repository};
use crate::{
    decide::{GitFacts, GitVersion, Held},
    document::{Digest, Document, Format},
};

/// The time for all the calls of one question.
const DEADLINE: Duration = Duration::from_secs(3);
/// The part of it for searching the history, which in a huge repository is cut off.
const SEARCH_DEADLINE: Duration = Duration::from_secs(1);
const MOST_COMMITS: &str = "--max-count=500";
/// Versions are read until there are this many, or two of them take this much memory.
const MOST_VERSIONS: usize = 24;
const MOST_VERSION_BYTES: usize = 4 << 20;

/// Where git stood with a path at one time, as object ids.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Position {
    head: Option<String>,
    /// The path's blob in the index.
    index: Option<String>,
    is_unmerged: bool,
    /// The path's blob as the latest merge, revert or stash left it in the work tree.
    merged: Option<String>,
    stash: Option<String>,
    /// The sides of a conflict that has been marked as resolved.
    resolution: String,
}

impl Position {
    pub fn is_unmerged(&self) -> bool {
        self.is_unmerged
    }

    fn is_tracked(&self) -> bool {
        self.index.is_some() || self.is_unmerged
    }
}

/// A version of the file to ask about.
pub struct Subject {
    pub digest: Digest,
    pub bytes: Bytes,
    /// When it was written, if it is still to be judged.
    pub written: Option<Timestamp>,
}

/// The calls about one path, under one deadline.
pub struct Inquiry<'a> {
    repository: &'a Repository,
    name: String,
    format: Format,
    deadline: Instant,
}

/// A commit, and the path's blob in it.
struct Commit {
    blob: String,
    seconds: i64,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// `git commit` made it since the last look.
    WorkTree,
    Other,
    /// No reflog says.
    Unknown,
}

impl<'a> Inquiry<'a> {
    pub fn new(repository: &'a Repository, file: &std::path::Path, format: Format) -> Self {
        Self {
            repository,
            name: repository.name_of(file),
            format,
            deadline: Instant::now() + DEADLINE,
        }
    }

    fn git<'b>(&'b self, arguments: &'b [&'b str]) -> GitCommand<'b> {
        self.repository.git(arguments).deadline(Some(self.deadline))
    }

    /// The id of each object that exists, in the order asked.
    fn ids(&self, objects: &[String]) -> Result<Vec<Option<String>>, GitError> {
        let input: String = objects
            .iter()
            .map(|object| format!("{}\n", object.replace('\n', " ")))
            .collect();
        let check = self.git(&["cat-file", "--batch-check=%(objectname)"]);
        let output = check.input(input.as_bytes()).text()?;
        let is_id =
            |line: &str| !line.is_empty() && line.bytes().all(|digit| digit.is_ascii_hexdigit());
        let mut lines = output.lines();
        Ok(objects
            .iter()
            .map(|_| lines.next().filter(|line| is_id(line)).map(str::to_owned))
            .collect())
    }

    fn blob_in(&self, revision: &str) -> String {
        format!("{revision}:{}", self.name)
    }

    pub fn position(&self) -> Result<Position, GitError> {
        let mut objects = vec!["HEAD".to_owned(), "refs/stash".to_owned()];
        objects
            .extend([":0", "AUTO_MERGE", ":1", ":2", ":3"].map(|revision| self.blob_in(revision)));
        let mut ids = self.ids(&objects)?.into_iter();
        let mut next = || ids.next().flatten();
        let resolved = ["ls-files", "--resolve-undo", "--", &self.name];
        Ok(Position {
            head: next(),
            stash: next(),
            index: next(),
            merged: next(),
            is_unmerged: [next(), next(), next()].iter().any(Option::is_some),
            resolution: self.git(&resolved).text()?,
        })
    }

    /// `before` is the position at the last look. `wants_history` has older versions read too.
    pub fn facts(
        &self,
        before: Option<&Position>,
        subjects: &[Subject],
        wants_history: bool,
    ) -> Result<GitFacts, GitError> {
        let now = self.position()?;
        let moves = self.moves_of_head(before);
        let commits = self.commits(&moves)?;
        let is_own = |commit: &String| moves.origins.get(commit) == Some(&Origin::WorkTree);
        let has_switched = before.is_some_and(|before| before.head != now.head)
            && (moves.has_switched || !now.head.as_ref().is_some_and(is_own));
        let mut facts = GitFacts {
            is_tracked: now.is_tracked(),
            was_tracked: before.map_or(!commits.is_empty(), Position::is_tracked),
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
        if !is_known && self.is_ignored()? {
            facts.is_ignored = true;
            return Ok(facts);
        }

        let hash = ["hash-object", "--stdin", "--path", &self.name];
        let blob_of = |subject: &Subject| self.git(&hash).input(&subject.bytes).text();
        let blobs: Vec<_> = subjects.iter().map(blob_of).collect::<Result<_, _>>()?;
        for ((subject, blob), stored) in subjects.iter().zip(&blobs).zip(self.ids(&blobs)?) {
            let held = match stored {
                Some(_) => held(blob, subject.written, &now, before, &commits),
                None => Held::No,
            };
            facts.held.insert(subject.digest, held);
        }

        // Once the work tree has been staged, the index no longer shows what git checked out.
        let checked_out = moves.checked_out.as_deref().unwrap_or("HEAD");
        let in_commits = self.ids(&[self.blob_in("HEAD"), self.blob_in(checked_out)])?;
        let is_write_staged = now.index.as_ref().is_some_and(|index| {
            let mut with_blobs = subjects.iter().zip(&blobs);
            with_blobs.any(|(subject, blob)| subject.written.is_some() && blob == index)
        });
        let mut latest = Vec::from_iter(&now.index);
        if before.is_none_or(|before| before.merged != now.merged) {
            latest.extend(&now.merged);
        }
        if is_write_staged {
            latest.extend(in_commits.iter().flatten());
        }
        let mut older = Vec::from_iter(now.merged.iter().chain(in_commits.iter().flatten()));
        if wants_history {
            older.extend(commits.iter().map(|commit| &commit.blob));
        }
        let latest = latest.into_iter().map(|blob| (blob, true));
        let candidates = latest.chain(older.into_iter().map(|blob| (blob, false)));
        facts.versions = self.read_versions(candidates, &now, before)?;
        Ok(facts)
    }

    fn read_versions<'b>(
        &self,
        blobs: impl Iterator<Item = (&'b String, bool)>,
        now: &Position,
        before: Option<&Position>,
    ) -> Result<Vec<GitVersion>, GitError> {
        let (mut versions, mut seen, mut size) = (Vec::new(), HashSet::new(), 0);
        let distinct = blobs.filter(|(blob, _)| seen.insert(*blob));
        for (blob, is_latest) in distinct.take(MOST_VERSIONS) {
            if versions.len() > 1 && size > MOST_VERSION_BYTES {
                break;
            }
            let deadline = Some(self.deadline);
            let bytes = match self.repository.filtered_blob(blob, &self.name, deadline) {
                // An old version may be missing from a partial clone, or fail in today's filter.
                Err(GitError::Failed { .. }) => continue,
                bytes => bytes?,
            };
            size += bytes.len();
            let digest = Digest::of(&bytes);
            if let Ok(document) = Document::read(self.format, bytes.into()) {
                versions.push(GitVersion {
                    document: Arc::new(document),
                    digest,
                    is_in_index: now.index.as_ref() == Some(blob),
                    is_latest,
                    is_new: before.is_some_and(|before| before.index.as_ref() != Some(blob)),
                });
            }
        }
        Ok(versions)
    }

    fn is_ignored(&self) -> Result<bool, GitError> {
        if self.repository.top.join(&self.name).exists() {
            let ignored = ["ls-files", "--others", "--ignored", "--exclude-standard"];
            let arguments = [&ignored[..], &["--", &self.name]].concat();
            return Ok(!self.git(&arguments).text()?.is_empty());
        }
        let path = format!("./{}", self.name);
        let arguments = ["--no-literal-pathspecs", "check-ignore", "--", &path];
        Ok(self.git(&arguments).look_up()?.is_some())
    }

    /// The newest commits that changed the path, on any branch or in any stash or reflog.
    fn commits(&self, moves: &Moves) -> Result<Vec<Commit>, GitError> {
        let everywhere = ["rev-list", "--all", "--reflog", "--full-history"];
        let arguments = [everywhere, ["--timestamp", MOST_COMMITS, "--", &self.name]].concat();
        let deadline = self.deadline.min(Instant::now() + SEARCH_DEADLINE);
        let output = match self.git(&arguments).deadline(Some(deadline)).run() {
            Ok(output) | Err(GitError::TimedOut { output, .. }) => output,
            // A partial clone may lack the trees of old commits.
            Err(_) => Vec::new(),
        };
        let output = String::from_utf8_lossy(&output);
        let listed = || output.lines().filter_map(|line| line.split_once(' '));
        let objects: Vec<_> = listed().map(|(_, commit)| self.blob_in(commit)).collect();
        let with_blobs = listed().zip(self.ids(&objects)?);
        let commits = with_blobs.filter_map(|((seconds, commit), blob)| {
            Some(Commit {
                blob: blob?,
                seconds: seconds.parse().ok()?,
                origin: *moves.origins.get(commit).unwrap_or(&Origin::Unknown),
            })
        });
        Ok(commits.collect())
    }

    /// Reads the reflog of HEAD, which may be empty or turned off.
    fn moves_of_head(&self, before: Option<&Position>) -> Moves {
        let reflog = ["log", "--walk-reflogs", "--format=%H %gs"];
        let arguments = [reflog, [MOST_COMMITS, "HEAD", "--"]].concat();
        let log = self.git(&arguments).text().unwrap_or_default();
        let mut moves = Moves::default();
        let mut is_since_last_look = before.is_some();
        for (commit, message) in log.lines().filter_map(|line| line.split_once(' ')) {
            is_since_last_look &= before.and_then(|before| before.head.as_deref()) != Some(commit);
            // A commit that ends a merge or a cherry-pick holds what git wrote.
            let is_plain_commit = ["commit:", "commit (amend)", "commit (initial)"]
                .iter()
                .any(|start| message.starts_with(start));
            if is_since_last_look && is_plain_commit {
                moves.origins.insert(commit.into(), Origin::WorkTree);
            } else {
                moves.origins.entry(commit.into()).or_insert(Origin::Other);
            }
        }
        let commits = log.lines().filter_map(|line| line.split(' ').next());
        let mut not_own =
            commits.filter(|commit| moves.origins.get(*commit) != Some(&Origin::WorkTree));
        moves.checked_out = not_own.next().map(str::to_owned);
        moves.has_switched = moves.checked_out.is_some()
            && moves.checked_out != before.and_then(|before| before.head.clone());
        moves
    }
}

#[derive(Default)]
struct Moves {
    origins: HashMap<String, Origin>,
    /// Where HEAD was before the latest commits from the work tree.
    checked_out: Option<String>,
    has_switched: bool,
}

/// How git came to have a blob that it has.
fn held(
    blob: &String,
    written: Option<Timestamp>,
    now: &Position,
    before: Option<&Position>,
    commits: &[Commit],
) -> Held {
    let in_commit = |commit: &Commit| match (commit.origin, written) {
        (Origin::WorkTree, _) => Held::Committed,
        (Origin::Unknown, Some(written)) if commit.seconds > written.as_second() => Held::Committed,
        (Origin::Unknown, Some(written)) if commit.seconds == written.as_second() => {
            Held::MaybeCommitted
        }
        _ => Held::Before,
    };
    let with_blob = commits.iter().filter(|commit| commit.blob == *blob);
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
