//! Whether git made a write. No marker file is reliable, so times rule git out cheaply, and content decides.

use std::{
    fs::{self, File},
    io::{Read, Seek, SeekFrom},
    path::Path,
    time::{Duration, SystemTime},
};

use super::Repository;
use crate::{
    pure::{decision::Git, error::Result},
    sys::stat,
};

/// A rebase or a stash is several steps, with gaps between them.
const QUIET: Duration = Duration::from_millis(150);
const REFLOG: &str = "logs/HEAD";

/// A write that the rules would reject.
pub struct Change<'a> {
    pub file: &'a Path,
    /// Nothing if the file was deleted.
    pub bytes: Option<&'a [u8]>,
    pub time: SystemTime,
    /// Git always makes a new file, so it did not write to one that was there before.
    pub in_place: bool,
    /// The length of the reflog at the last entry of the journal.
    pub reflog: u64,
}

pub enum Explanation {
    Unrelated,
    CheckedOut,
    Unmerged,
    /// Git brought this version unseen, and the write may have been made on top of it.
    MayFollow(Vec<u8>),
}

/// One line of the reflog.
struct Move {
    from: String,
    to: String,
    /// A commit leaves the work tree alone; every other move may have changed it.
    is_commit: bool,
}

impl Repository {
    pub fn reflog_length(&self) -> u64 {
        self.git_folder.join(REFLOG).metadata().map_or(0, |reflog| reflog.len())
    }

    fn moves_after(&self, offset: u64) -> Vec<Move> {
        let mut tail = Vec::new();
        let read = File::open(self.git_folder.join(REFLOG)).and_then(|mut reflog| {
            reflog.seek(SeekFrom::Start(offset))?;
            reflog.read_to_end(&mut tail)
        });
        let parse = |line: &str| {
            let mut ids =
                line.split(' ').map(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| id.to_owned()));
            let is_commit = line.split_once('\t').is_some_and(|(_, action)| action.starts_with("commit"));
            Some(Move { from: ids.next()??, to: ids.next()??, is_commit })
        };
        read.map_or(Vec::new(), |_| String::from_utf8_lossy(&tail).lines().filter_map(parse).collect())
    }

    fn changed(&self, name: &str) -> Option<SystemTime> {
        self.git_folder.join(name).metadata().and_then(|file| file.modified()).ok()
    }

    /// Git holds `index.lock` while it writes to the work tree. So if it made a write, that lock is still there, or
    /// its removal has changed git's folder since. The lock is tested first, so that its removal cannot be missed.
    fn was_active(&self, change: &Change) -> bool {
        !change.in_place && (self.changed("index.lock").is_some() || self.changed("") >= Some(change.time))
    }

    /// A first opinion, from a few `stat` calls.
    pub fn suspicion(&self, change: &Change) -> Git {
        if self.was_active(change) {
            let recent = self.changed("").and_then(|time| time.elapsed().ok()).is_some_and(|age| age < QUIET);
            if recent || self.changed("index.lock").is_some() { Git::Running } else { Git::Suspected }
        } else if self.reflog_length() > change.reflog
            && self.moves_after(change.reflog).iter().any(|step| !step.is_commit)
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
            let moved = self.was_active(change) && moves.iter().any(|step| !step.is_commit);
            if moved { Explanation::CheckedOut } else { Explanation::Unrelated }
        })
    }

    fn ask(&self, change: &Change, name: &str, moves: &[Move]) -> Result<Explanation> {
        let index = self.text(&["ls-files", "--stage", "--", name])?;
        let staged = match index.split_whitespace().collect::<Vec<_>>()[..] {
            [_, id, "0", ..] => Some(id),
            [] => None,
            _ => return Ok(Explanation::Unmerged),
        };
        let checkouts: Vec<_> = moves.iter().filter(|step| !step.is_commit).collect();
        let just_moved = !checkouts.is_empty() && self.changed(REFLOG) >= Some(change.time);
        let by_git = self.was_active(change)
            && match change.bytes {
                Some(bytes) => self.checked_out(change, name, bytes, staged, just_moved)?,
                None => staged.is_none() && (just_moved || self.removed(change, name, moves)),
            };
        if by_git {
            return Ok(Explanation::CheckedOut);
        }
        Ok(match checkouts.first().zip(checkouts.last()) {
            Some((first, last)) if self.blob_id(&first.from, name) != self.blob_id(&last.to, name) => {
                self.blob(&last.to, name)?.map_or(Explanation::Unrelated, Explanation::MayFollow)
            }
            _ => Explanation::Unrelated,
        })
    }

    fn checked_out(
        &self,
        change: &Change,
        name: &str,
        bytes: &[u8],
        staged: Option<&str>,
        just_moved: bool,
    ) -> Result<bool> {
        let id =
            String::from_utf8_lossy(&self.run(&["hash-object", "--stdin", "--path", name], bytes)?).trim().to_owned();
        let is_in = |revision| self.blob_id(revision, name).as_ref() == Some(&id);
        if (just_moved && is_in("HEAD") && self.moves_after(change.reflog).last().is_some_and(|step| !step.is_commit))
            || is_in("AUTO_MERGE")
        {
            return Ok(true);
        }
        // A checkout copies a blob that git had before. `git add` writes or touches the blob after the file.
        let loose = self
            .top
            .join(self.text(&["rev-parse", "--git-path", "objects"])?)
            .join(&id[..2.min(id.len())])
            .join(&id[2.min(id.len())..]);
        if fs::metadata(loose).and_then(|blob| blob.modified()).is_ok_and(|time| time >= change.time) {
            return Ok(false);
        }
        let find = format!("--find-object={id}");
        let in_history =
            || self.text(&["log", "--all", "--reflog", "-m", "-1", "-s", "--format=%h", &find, "--", name]);
        Ok(staged == Some(&id) || (self.text(&["cat-file", "-e", &id]).is_ok() && !in_history()?.is_empty()))
    }

    /// Whether a file that is not in the index was taken out by `git rm`, or its removal has been committed.
    fn removed(&self, change: &Change, name: &str, moves: &[Move]) -> bool {
        if self.blob_id("HEAD", name).is_none() {
            return moves.iter().any(|step| self.blob_id(&step.from, name).is_some());
        }
        // The index starts life as the lock, so that of `git rm` is older than the removal; that of `git add` is not.
        let born = self.git_folder.join("index").metadata().ok().and_then(|index| stat::born(&index));
        born <= change.time.try_into().ok()
    }
}
