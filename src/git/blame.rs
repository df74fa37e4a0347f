//! Whether git made a write. No marker file is reliable, so times rule git out cheaply, and content decides.

use std::{
    fs,
    path::Path,
    time::{Duration, SystemTime},
};

use super::{
    Repository,
    traces::{Action, Indexed, Move, REFLOG, Staged},
};
use crate::{decide::Git, error::Result, os::stat};

/// A rebase or a stash is several steps, with gaps between them.
const QUIET: Duration = Duration::from_millis(150);
/// How soon after making a stash `git stash -p` takes it out of the work tree.
const PATCHING: Duration = Duration::from_secs(2);
/// The tree that the latest merge, revert or stash left in the work tree.
const MERGED: &str = "AUTO_MERGE";

/// A write that the rules would reject.
pub struct Change<'a> {
    pub file: &'a Path,
    /// Nothing if the file was deleted.
    pub bytes: Option<&'a [u8]>,
    pub time: SystemTime,
    /// Git always makes a new file, so it did not write to one that was there before.
    pub in_place: bool,
    /// When the guard last knew what the file held.
    pub since: SystemTime,
    /// The length of the reflog then.
    pub reflog: u64,
}

pub enum Explanation {
    Unrelated,
    CheckedOut,
    Unmerged,
    /// Git put this version in the file unseen, and the write was made on top of it.
    Follows(Vec<u8>),
    /// The same, unless the reset that moved HEAD left the work tree alone.
    MayFollow(Vec<u8>),
}

impl Repository {
    /// Git holds `index.lock` while it writes to the work tree. So if it made a write, that lock is still there, or
    /// its removal has changed git's folder since. The lock is tested first, so that its removal cannot be missed.
    fn was_active(&self, change: &Change) -> bool {
        !change.in_place && (self.is_locked() || self.folder_changed() >= Some(change.time))
    }

    /// A first opinion, from a few `stat` calls.
    pub fn suspicion(&self, change: &Change) -> Git {
        if self.was_active(change) {
            let recent = self
                .folder_changed()
                .and_then(|time| time.elapsed().ok())
                .is_some_and(|age| age < QUIET);
            match recent || self.is_locked() {
                true if self.is_lock_held() => Git::Working,
                true => Git::Running,
                false => Git::Suspected,
            }
        } else if !change.in_place
            && (self.changed("index").max(self.stashed()) > Some(change.since)
                || self.moves_after(change.reflog).iter().any(Move::may_write))
        {
            Git::Suspected
        } else {
            Git::Unrelated
        }
    }

    pub fn explain(&self, change: &Change) -> Explanation {
        let (name, moves) = (self.name_of(change.file), self.moves_after(change.reflog));
        self.ask(change, &name, &moves).unwrap_or_else(|_| {
            // With no git to ask, a move of HEAD is reason enough not to undo anything.
            let moved = self.was_active(change) && moves.iter().any(Move::may_write);
            if moved {
                Explanation::CheckedOut
            } else {
                Explanation::Unrelated
            }
        })
    }

    fn ask(&self, change: &Change, name: &str, moves: &[Move]) -> Result<Explanation> {
        let staged = match self.indexed(name)? {
            Indexed::Unmerged => return Ok(Explanation::Unmerged),
            Indexed::Staged(staged) => Some(staged),
            Indexed::Absent => None,
        };
        if self.changed("MERGE_MSG").max(self.changed(MERGED)) > Some(change.since)
            && self.was_resolved(name)?
        {
            return Ok(Explanation::Unmerged);
        }
        let just_moved = moves
            .last()
            .filter(|_| self.changed(REFLOG) >= Some(change.time));
        let by_git = self.was_active(change)
            && match change.bytes {
                Some(bytes) => self.checked_out(change, name, bytes, staged.as_ref())?,
                // A reset, which a stash ends with, also takes away a file that was never committed.
                None => {
                    staged.is_none()
                        && (just_moved.is_some_and(|step| step.action == Action::Reset)
                            || self.removed(change, name, moves))
                }
            };
        match by_git {
            true => Ok(Explanation::CheckedOut),
            false if change.in_place => Ok(Explanation::Unrelated),
            false => self.underneath(change, name, staged.as_ref(), moves),
        }
    }

    /// What git put in the file after the guard last looked, and before the write in hand.
    fn underneath(
        &self,
        change: &Change,
        name: &str,
        staged: Option<&Staged>,
        moves: &[Move],
    ) -> Result<Explanation> {
        let is_fresh =
            |staged: &Staged| staged.written > change.since && staged.written <= change.time;
        let checked_out = match staged.filter(|staged| is_fresh(staged)) {
            Some(staged) if !self.was_stored_after(&staged.id, staged.written)? => {
                Some(staged.written)
            }
            _ => None,
        };
        let follows = |revision| {
            Ok(self
                .blob(revision, name)?
                .map_or(Explanation::Unrelated, Explanation::Follows))
        };
        let merged = self
            .changed(MERGED)
            .filter(|&time| time > change.since && Some(time) >= self.changed(REFLOG));
        // A merge that is not committed, such as a stash that was popped.
        if merged.is_some()
            && merged >= checked_out
            && self.blob_id(MERGED, name) != self.blob_id("HEAD", name)
        {
            return follows(MERGED);
        }
        if checked_out.is_some() {
            return follows("");
        }

        // A later `git add` has wiped that trace from the index, so only the moves of HEAD are left to go by.
        let checkouts: Vec<_> = moves.iter().filter(|step| step.may_write()).collect();
        let Some((first, last)) = checkouts.first().zip(checkouts.last()) else {
            return Ok(if self.was_patched_by_stash(change, name) {
                Explanation::CheckedOut
            } else {
                Explanation::Unrelated
            });
        };
        let (before, after) = (
            self.blob_id(&first.from, name),
            self.blob_id(&last.to, name),
        );
        let was_reset = checkouts.iter().any(|step| step.action == Action::Reset);
        let only_reset = checkouts.iter().all(|step| step.action == Action::Reset);
        let untouched = (only_reset || before == after)
            && staged.is_some_and(|staged| staged.written <= change.since);
        if untouched || (before == after && !was_reset) {
            return Ok(Explanation::Unrelated);
        }
        Ok(match (self.blob(&last.to, name)?, was_reset) {
            (Some(bytes), true) => Explanation::MayFollow(bytes),
            (Some(bytes), false) => Explanation::Follows(bytes),
            (None, true) => Explanation::Unrelated,
            // Git took the file away, so whatever is there now starts afresh.
            (None, false) => Explanation::CheckedOut,
        })
    }

    /// `git stash -p` takes no lock and logs no move, and what it leaves need be no blob.
    fn was_patched_by_stash(&self, change: &Change, name: &str) -> bool {
        let stashed = self.stashed().filter(|&time| time > change.since);
        stashed
            .and_then(|time| change.time.duration_since(time).ok())
            .is_some_and(|gap| gap < PATCHING)
            && self.blob_id("refs/stash", name) != self.blob_id("refs/stash^", name)
    }

    /// A checkout copies a blob that git had before. `git add` writes or touches the blob after the file.
    fn was_stored_after(&self, id: &str, time: SystemTime) -> Result<bool> {
        let (folder, name) = id.split_at_checked(2).unwrap_or_default();
        let loose = self
            .top
            .join(self.text(&["rev-parse", "--git-path", "objects"])?)
            .join(folder)
            .join(name);
        Ok(fs::metadata(loose)
            .and_then(|blob| blob.modified())
            .is_ok_and(|stored| stored >= time))
    }

    fn checked_out(
        &self,
        change: &Change,
        name: &str,
        bytes: &[u8],
        staged: Option<&Staged>,
    ) -> Result<bool> {
        let id =
            String::from_utf8_lossy(&self.run(&["hash-object", "--stdin", "--path", name], bytes)?)
                .trim()
                .to_owned();
        if self.blob_id(MERGED, name).as_ref() == Some(&id) {
            return Ok(true);
        }
        if self.was_stored_after(&id, change.time)? {
            return Ok(false);
        }
        let find = format!("--find-object={id}");
        let in_history = || {
            self.text(&[
                "log",
                "--all",
                "--reflog",
                "-m",
                "-1",
                "-s",
                "--format=%h",
                &find,
                "--",
                name,
            ])
        };
        Ok(staged.is_some_and(|staged| staged.id == id)
            || (self.text(&["cat-file", "-e", &id]).is_ok() && !in_history()?.is_empty()))
    }

    /// Whether a file that is not in the index was taken out by `git rm`, or its removal has been committed.
    fn removed(&self, change: &Change, name: &str, moves: &[Move]) -> bool {
        if self.blob_id("HEAD", name).is_none() {
            return moves
                .iter()
                .any(|step| self.blob_id(&step.from, name).is_some());
        }
        // The index starts life as the lock, so that of `git rm` is older than the removal; that of `git add` is not.
        let born = self
            .git_folder
            .join("index")
            .metadata()
            .ok()
            .and_then(|index| stat::born(&index));
        born <= change.time.try_into().ok()
    }
}
