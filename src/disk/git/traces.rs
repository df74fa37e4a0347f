//! The two records that git leaves of its work: the log of HEAD, and a file's entry in the index.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    time::{Duration, SystemTime},
};

use super::Repository;
use crate::pure::error::Result;

pub const REFLOG: &str = "logs/HEAD";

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
        let mut ids =
            line.split(' ').map(|id| id.bytes().all(|digit| digit.is_ascii_hexdigit()).then(|| id.to_owned()));
        let action = match line.split_once('\t') {
            Some((_, message)) if message.starts_with("commit") => Action::Commit,
            Some((_, message)) if message.starts_with("reset") => Action::Reset,
            _ => Action::Other,
        };
        Some(Self { from: ids.next()??, to: ids.next()??, action })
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
        self.git_folder.join(REFLOG).metadata().map_or(0, |reflog| reflog.len())
    }

    pub(super) fn moves_after(&self, offset: u64) -> Vec<Move> {
        let mut tail = Vec::new();
        let read = File::open(self.git_folder.join(REFLOG)).and_then(|mut reflog| {
            reflog.seek(SeekFrom::Start(offset))?;
            reflog.read_to_end(&mut tail)
        });
        read.map_or(Vec::new(), |_| String::from_utf8_lossy(&tail).lines().filter_map(Move::parse).collect())
    }

    pub(super) fn indexed(&self, name: &str) -> Result<Indexed> {
        let listing = self.text(&["ls-files", "--stage", "--debug", "--", name])?;
        // Git does not promise the form of `--debug`. Without the time, an unseen reset is not recognised.
        let written = listing.lines().find_map(|line| {
            let (seconds, nanoseconds) = line.trim().strip_prefix("ctime: ")?.split_once(':')?;
            Some(Duration::new(seconds.parse::<u32>().ok()?.into(), nanoseconds.parse().ok()?))
        });
        let written = SystemTime::UNIX_EPOCH + written.unwrap_or_default();
        Ok(match listing.split_whitespace().collect::<Vec<_>>()[..] {
            [] => Indexed::Absent,
            [_, id, "0", ..] => Indexed::Staged(Staged { id: id.to_owned(), written }),
            _ => Indexed::Unmerged,
        })
    }

    pub fn is_unmerged(&self, file: &std::path::Path) -> bool {
        matches!(self.indexed(&self.name_of(file)), Ok(Indexed::Unmerged))
    }
}
