//! All that a decision goes by, apart from the rules and the end of the journal.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use bytes::Bytes;
use jiff::Timestamp;

use super::{GitAnswer, Writers};
use crate::{
    document::{Digest, Document, Format, ParseError},
    history::{Backup, EarlierVersion, FileIdentity, JournalEnd, Mode},
    rules::{Elsewhere, Stage},
};

pub struct Observation {
    /// Waits go by this clock, so that a change of the date shortens none.
    pub now: Instant,
    pub time: Timestamp,
    pub file: FileStatus,
    /// False for a write that was read, and then overwritten before it could be judged.
    pub is_current: bool,
    /// When the file was first seen like this.
    pub since: Instant,
    pub writers: Writers,
    pub identity: FileIdentity,
    /// Whether the file is still in the folder that the baseline came from.
    pub continues: bool,
    /// Nothing if the file is unchanged, or starts afresh.
    pub baseline: Option<Backup>,
    /// The last good version, where the file does not continue from it. It is only for the patch.
    pub former_baseline: Option<Backup>,
    /// Whether the store has a whole copy of a file that is unchanged.
    pub has_backup: bool,
    /// The baseline is a repair that another write overtook, so no writer can have read it.
    pub baseline_was_never_written: bool,
    /// A valid write came after the baseline, and the store could not keep it.
    pub baseline_is_outdated: bool,
    /// Other users can edit a shared journal, so no symlink or mode is taken from what it says.
    pub trusts_journal: bool,
    pub git: GitSigns,
    /// These two are costly, and are gathered only once a decision has asked for them.
    pub git_answer: Option<Arc<GitAnswer>>,
    pub history: Option<History>,
    /// The earlier version that the writer last read, if a hook knows of one.
    pub last_read: Option<Backup>,
    /// Whether the write is exactly an earlier good version.
    pub is_earlier_version: bool,
    /// Whether a hook saw all of its text before it was written.
    pub is_announced: bool,
    pub is_workspace_gone: bool,
    /// When the file last changed, or for one that is gone, its folder.
    pub changed: Option<Timestamp>,
    pub whereabouts: Whereabouts,
}

/// What to look for in the project's other files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Wanted {
    /// The file itself, under another name.
    File,
    /// That, or any of its work.
    Work,
}

/// Where the work that the file lacks has gone. It is empty until a decision has asked for a search.
#[derive(Default)]
pub struct Whereabouts {
    pub searched: Option<Wanted>,
    pub elsewhere: Elsewhere,
    /// Where the file now is, relative to the workspace.
    pub new_path: Option<PathBuf>,
    /// Whether it is to be guarded there, which it is not in an archive.
    pub is_renamed: bool,
    /// If its folder is gone, how far the work of the guarded files in that had come.
    pub folder_stage: Option<Stage>,
}

#[derive(Clone)]
pub enum FileStatus {
    /// A writer has it open.
    Busy,
    /// No regular file is there. The text says what is.
    Missing(&'static str),
    Present(Write),
}

#[derive(Clone)]
pub struct Write {
    /// Nothing if the file is too large to load.
    pub bytes: Option<Bytes>,
    pub format: Format,
    pub digest: Digest,
    pub size: u64,
    pub changed: Timestamp,
}

/// The good versions before the baseline, newest first.
#[derive(Clone, Default)]
pub struct History {
    pub versions: Vec<EarlierVersion>,
    /// The writes among them that were repaired. A writer may go on from its own copy.
    pub repaired: Vec<EarlierVersion>,
    /// The fingerprint of the last write's values, if the guard undid that write only as stale.
    pub undone_as_stale: Option<u64>,
    /// Whether asking for more would give no more.
    pub is_complete: bool,
}

/// What can be told about git without running it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct GitSigns {
    pub in_repository: bool,
    /// Git has its lock, or has only just finished a step.
    pub is_busy: bool,
    /// A live process has that lock open.
    pub is_lock_held: bool,
    /// A running guard saw the order of events, so that the next two are facts and not guesses.
    pub is_witnessed: bool,
    /// The file was written while git had its lock.
    pub by_git: bool,
    /// Git wrote the file earlier, and the guard did not read that version.
    pub after_git: bool,
    /// A running guard saw the file removed at about the time that git ran. That is nearly as good as the order.
    pub was_removed_near_git: bool,
    /// A program opened the index before the write, and has taken no lock yet. libgit2 does that
    /// until it has written all the files of a checkout.
    pub may_lock_later: bool,
    /// An unseen version has been taken in for this write. A second could take turns with it for ever.
    pub is_caught_up: bool,
    /// Git has run since the write.
    pub git_ran_since: bool,
    /// How long after the write the index was written.
    pub index_delay: Option<Duration>,
    /// Git ran just before the write or, with no guard running, since the last look.
    pub git_ran_before: bool,
}

impl GitSigns {
    /// Whether it is worth asking git. If not, a bad write is undone at once.
    pub fn are_suspicious(&self) -> bool {
        self.by_git || self.after_git || self.git_ran_since || self.git_ran_before
    }
}

impl FileStatus {
    pub fn write(&self) -> Option<&Write> {
        match self {
            Self::Present(write) => Some(write),
            _ => None,
        }
    }
}

impl Write {
    /// For bytes that are not read from the file.
    pub fn of(bytes: Bytes, format: Format, changed: Timestamp) -> Self {
        Self {
            digest: Digest::of(&bytes),
            size: bytes.len() as u64,
            bytes: Some(bytes),
            format,
            changed,
        }
    }

    pub fn parse(&self) -> Result<Document, ParseError> {
        Document::read(self.format, self.bytes.clone().ok_or(ParseError::TooLarge)?)
    }

    /// Reads it in the format of the version before it, if there is one.
    pub fn parse_after(&self, baseline: Option<&Backup>) -> Result<Document, ParseError> {
        match (baseline, &self.bytes) {
            (Some(baseline), Some(bytes)) => baseline.document.read_next(bytes.clone()),
            _ => self.parse(),
        }
    }

    /// Whether it has these bytes and more.
    pub fn extends(&self, start: &[u8]) -> bool {
        self.bytes
            .as_ref()
            .is_some_and(|bytes| bytes.len() > start.len() && bytes.starts_with(start))
    }
}

impl Observation {
    /// The last good version, if its folder has been removed or replaced since the last look.
    pub fn removed_with_folder(&self, end: &JournalEnd) -> Option<&Backup> {
        let is_news = end.state.is_active() && !self.is_workspace_gone;
        self.former_baseline.as_ref().filter(|_| is_news)
    }

    pub fn last_good(&self) -> Option<&Backup> {
        self.baseline.as_ref().or(self.former_baseline.as_ref())
    }

    /// Whether the file has the bytes of the last good version.
    pub fn holds_baseline(&self, end: &JournalEnd) -> bool {
        let both = self.file.write().zip(end.state.baseline);
        both.is_some_and(|(write, baseline)| write.digest == baseline.digest)
    }

    /// Whether fewer people may read the file than the journal says. A restore must know that.
    pub fn was_made_private(&self, end: &JournalEnd) -> bool {
        let both = end.state.identity.attributes.zip(self.identity.attributes);
        self.trusts_journal && both.is_some_and(|(known, now)| known.exposes_more_than(now))
    }

    /// Whether there is nothing to record. Even the baseline's own bytes are recorded after a damaged
    /// journal, and when they end a conflict.
    pub fn is_unchanged(&self, end: &JournalEnd) -> bool {
        self.continues
            && self.holds_baseline(end)
            && end.last.is_some()
            && end.state.mode != Mode::Conflict
            && self.identity.link == end.state.identity.link
            && !self.was_made_private(end)
    }
}
