//! The records that git leaves of its work: the log of HEAD, a file's entry in the index, and its own files' times.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    time::{Duration, SystemTime},
};

use super::Repository;
use crate::{
    error::Result,
    os::{
        Folder, Open,
        lease::{Lease, Refusal},
    },
};

pub const REFLOG: &str = "logs/HEAD";
const LOCK: &str = "index.lock";

/// One line of the reflog.
pub struct Move {
    pub from: String,
    pub to: String,
    pub action: Action,
}

#[derive(PartialEq, Eq)]
pub enum Action {
    Commit,
    /// The log does not say whether it was a hard one.
    Reset,
    Other,
}

impl Move {
    fn parse(line: &str) -> Option<Self> {
        let mut ids = line.split(' ').map(|id| {
            id.bytes()
                .all(|digit| digit.is_ascii_hexdigit())
                .then(|| id.to_owned())
        });
        let action = match line.split_once('\t') {
            // Such a commit ends a merge, whose writes have no line of their own.
            Some((_, message))
                if message.starts_with("commit (merge)")
                    || message.starts_with("commit (cherry-pick)") =>
            {
                Action::Other
            }
            Some((_, message)) if message.starts_with("commit") => Action::Commit,
            Some((_, message)) if message.starts_with("reset") => Action::Reset,
            _ => Action::Other,
        };
        Some(Self {
            from: ids.next()??,
            to: ids.next()??,
            action,
        })
    }

    /// A commit leaves the work tree alone.
    pub fn may_write(&self) -> bool {
        self.action != Action::Commit
    }
}

pub enum Indexed {
    Absent,
    Unmerged,
    Staged(Staged),
}

pub struct Staged {
    pub id: String,
    /// The file's time of change when git last wrote it or found it equal to the blob; the epoch if it never has.
    pub written: SystemTime,
}

impl Repository {
    pub fn reflog_length(&self) -> u64 {
        self.git_folder
            .join(REFLOG)
            .metadata()
            .map_or(0, |reflog| reflog.len())
    }

    pub(super) fn moves_after(&self, offset: u64) -> Vec<Move> {
        if self.reflog_length() <= offset {
            return Vec::new();
        }
        let mut tail = Vec::new();
        let read = File::open(self.git_folder.join(REFLOG)).and_then(|mut reflog| {
            reflog.seek(SeekFrom::Start(offset))?;
            reflog.read_to_end(&mut tail)
        });
        read.map_or(Vec::new(), |_| {
            String::from_utf8_lossy(&tail)
                .lines()
                .filter_map(Move::parse)
                .collect()
        })
    }

    pub(super) fn indexed(&self, name: &str) -> Result<Indexed> {
        let listing = self.text(&["ls-files", "--stage", "--debug", "--", name])?;
        // Git does not promise the form of `--debug`. Without the time, an unseen reset is not recognised.
        let written = listing.lines().find_map(|line| {
            let (seconds, nanoseconds) = line.trim().strip_prefix("ctime: ")?.split_once(':')?;
            Some(Duration::new(
                seconds.parse::<u32>().ok()?.into(),
                nanoseconds.parse().ok()?,
            ))
        });
        let written = SystemTime::UNIX_EPOCH + written.unwrap_or_default();
        Ok(match listing.split_whitespace().collect::<Vec<_>>()[..] {
            [] => Indexed::Absent,
            [_, id, "0", ..] => Indexed::Staged(Staged {
                id: id.to_owned(),
                written,
            }),
            _ => Indexed::Unmerged,
        })
    }

    /// Whether the index remembers a conflict in this file that has been marked as resolved.
    pub(super) fn was_resolved(&self, name: &str) -> Result<bool> {
        Ok(!self
            .text(&["ls-files", "--resolve-undo", "--", name])?
            .is_empty())
    }

    pub(super) fn changed(&self, name: &str) -> Option<SystemTime> {
        self.git_folder
            .join(name)
            .metadata()
            .and_then(|file| file.modified())
            .ok()
    }

    pub(super) fn folder_changed(&self) -> Option<SystemTime> {
        self.changed(".")
    }

    /// Worktrees share the stash, two folders up.
    pub(super) fn stashed(&self) -> Option<SystemTime> {
        let is_worktree = self
            .git_folder
            .parent()
            .is_some_and(|parent| parent.ends_with("worktrees"));
        self.changed(if is_worktree {
            "../../logs/refs/stash"
        } else {
            "logs/refs/stash"
        })
    }

    pub(super) fn is_locked(&self) -> bool {
        self.changed(LOCK).is_some()
    }

    /// Whether a live git has the lock open, as far as a lease can tell.
    pub(super) fn is_lock_held(&self) -> bool {
        let lock = Folder::open(&self.git_folder).and_then(|folder| folder.file(LOCK, Open::Read));
        lock.is_ok_and(|lock| Lease::read(&lock).err() == Some(Refusal::InUse))
    }

    pub fn is_unmerged(&self, file: &std::path::Path) -> bool {
        matches!(self.indexed(&self.name_of(file)), Ok(Indexed::Unmerged))
    }
}
