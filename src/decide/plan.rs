//! Everything that is to be done about a write: which bytes to keep, which entries to add to the
//! journal, and what to write to the file.

use std::time::Instant;

use bytes::Bytes;

use super::Wanted;
use crate::{document::Digest, history::Entry};

#[derive(Debug)]
pub enum Decision {
    Idle,
    /// The file is in doubt. Observe it again at this time, or when it changes.
    WaitUntil(Instant),
    /// Observe again, with git's answer.
    AskGit,
    /// Observe again, with up to this many earlier versions.
    ReadHistory(usize),
    /// Observe again, after a search of the project.
    Search(Wanted),
    Carry(Box<Plan>),
}

impl From<Plan> for Decision {
    fn from(plan: Plan) -> Self {
        Self::Carry(Box::new(plan))
    }
}

/// Carried out in this order, so that bytes are always kept before they are overwritten.
#[derive(Debug, Default)]
pub struct Plan {
    pub keep: Vec<Kept>,
    /// One with the id of the journal's last entry takes that entry's place. The last one holds the
    /// guard's next state.
    pub entries: Vec<Entry>,
    pub action: Option<FileAction>,
    /// Whether the write in hand is still to be judged, against the baseline that this plan sets.
    pub judge_again: bool,
}

impl Plan {
    pub fn has_new_baseline(&self) -> bool {
        self.entries.iter().any(Entry::is_good)
    }
}

#[derive(Debug)]
pub struct Kept {
    pub is_good: bool,
    pub digest: Digest,
    /// Nothing for a file that is too large to load, which is copied from the disk.
    pub bytes: Option<Bytes>,
}

/// Each is done only if the file still holds what was observed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FileAction {
    /// Put the baseline back.
    Restore(Bytes),
    /// Put back the symlink that a writer replaced.
    RestoreLink(String),
    /// Write the merge that the last entry records. If another write comes first, the merge stays
    /// the baseline, so that its work is not lost.
    Repair(Bytes),
    /// Write what a command made. If that fails, the last entry is taken back.
    Write(Bytes),
    Delete,
}
