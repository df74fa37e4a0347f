//! Remembers what the guard has read of the file and has not judged yet.
//!
//! While the guard waits for git, the file can change several times. Each version is kept with the
//! signs that it had, and they are then judged in turn.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use jiff::Timestamp;

use super::{Events, FileStatus, GitSigns, Write};
use crate::document::{Format, MAX_BYTES, ParseError};

/// A rebase or a stash is several steps, with gaps between them.
const GIT_QUIET: Duration = Duration::from_millis(100);
/// libgit2 takes no lock while it writes files, but opens the index at most this long before.
const AFTER_INDEX_OPENED: Duration = Duration::from_secs(1);
/// A guard that is running reads a version within this time, so it cannot have missed an earlier one.
const NEAR_GIT: Duration = Duration::from_secs(1);
const MOST_WAITING: usize = 64;

/// What `stat` says of a repository now.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct GitFolder {
    pub is_locked: bool,
    pub is_lock_held: bool,
    /// When a lock last came or went, or another of git's files did.
    pub changed: Option<Timestamp>,
    pub index_changed: Option<Timestamp>,
}

/// How things compare with the last time that the file was in order.
#[derive(Debug, Clone, Copy)]
pub struct LastLook {
    /// The git command always makes a new file, so it did not write to one that was there before.
    pub is_same_file: bool,
    pub is_same_index: bool,
    pub is_same_git_folder: bool,
}

/// One state of the file.
#[derive(Clone)]
pub struct Reading {
    pub file: FileStatus,
    /// When it was first seen.
    pub since: Instant,
    pub signs: GitSigns,
    /// `Events::git_writes` just before it was last read.
    git_writes: u64,
}

#[derive(Default)]
pub struct Readings {
    /// Versions that were overwritten before they were judged, oldest first.
    overwritten: VecDeque<Reading>,
    current: Option<Reading>,
    /// Whether another process has moved the journal on since the file was last read.
    is_outdated: bool,
    /// The git writes up to this count are accounted for by the versions before the current one.
    git_writes_seen: u64,
    /// When the version before the current one was written.
    previous_write: Option<Timestamp>,
}

impl Readings {
    /// Takes in what has just been read. `before` is the events as they were before the reading.
    pub fn note(&mut self, file: FileStatus, before: &Events, now: Instant) {
        let identity = |file: &FileStatus| file.write().map(|write| write.digest);
        let was_outdated = std::mem::take(&mut self.is_outdated);
        if let Some(current) = self
            .current
            .as_mut()
            .filter(|current| identity(&current.file) == identity(&file))
        {
            current.file = file;
            current.git_writes = before.git_writes;
            return;
        }
        let new = Reading {
            file,
            since: now,
            signs: GitSigns::default(),
            git_writes: before.git_writes,
        };
        let later = new.file.clone();
        let Some(former) = self.current.replace(new) else {
            return;
        };
        if former
            .file
            .write()
            .is_some_and(|write| is_finished(write, later.write()))
        {
            self.git_writes_seen = former.git_writes;
            self.previous_write = former.file.write().map(|write| write.changed);
            if !was_outdated {
                self.wait(former);
            }
        }
    }

    /// Takes in that the file has been as it is since this time. Returns whether that is news.
    pub fn backdate(&mut self, since: Instant) -> bool {
        let later = self
            .current
            .as_mut()
            .filter(|current| current.since > since);
        later.map(|current| current.since = since).is_some()
    }

    /// Takes in a write that came out of the file's place when the guard replaced it.
    pub fn note_raced(&mut self, write: Write, now: Instant) {
        if write.parse().is_ok() {
            let file = FileStatus::Present(write);
            self.wait(Reading {
                file,
                since: now,
                signs: GitSigns::default(),
                git_writes: 0,
            });
        }
    }

    fn wait(&mut self, reading: Reading) {
        self.overwritten.push_back(reading);
        while self.overwritten.len() > MOST_WAITING || self.waiting_bytes() > MAX_BYTES {
            self.overwritten.pop_front();
        }
    }

    fn waiting_bytes(&self) -> u64 {
        self.overwritten
            .iter()
            .filter_map(|reading| reading.file.write())
            .map(|write| write.size)
            .sum()
    }

    /// Works out the signs for the current reading. `changed` is when the file last changed.
    pub fn note_git(
        &mut self,
        folder: GitFolder,
        events: &Events,
        last_look: impl FnOnce() -> LastLook,
        changed: Timestamp,
        (now, time): (Instant, Timestamp),
    ) {
        let Some(current) = &mut self.current else {
            return;
        };
        let is_recent =
            |changed: Timestamp| time.duration_since(changed).unsigned_abs() < GIT_QUIET;
        let index_delay = folder
            .index_changed
            .and_then(|index| index.duration_since(changed).try_into().ok());
        let mut signs = GitSigns {
            in_repository: true,
            is_busy: folder.is_locked || folder.changed.is_some_and(is_recent),
            is_lock_held: folder.is_lock_held,
            ..GitSigns::default()
        };
        // An event that came before the file last changed is about an earlier write.
        match events
            .last_write
            .filter(|write| events.covers_git && write.time >= changed)
        {
            Some(write) => {
                let is_soon_after = |opened: Instant| write.at < opened + AFTER_INDEX_OPENED;
                let may_be_libgit2 = events.index_opened.is_some_and(is_soon_after);
                signs.is_busy |=
                    events.is_locked() || (may_be_libgit2 && now < write.at + GIT_QUIET);
                // This sign makes the guard call git, so its own opens would renew the sign for ever.
                signs.may_lock_later = !write.under_lock
                    && !write.is_followed_by_lock
                    && events.index_opened_without_lock.is_some_and(is_soon_after);
                signs.is_witnessed = true;
                signs.by_git = write.under_lock;
                signs.after_git = events.git_writes > self.git_writes_seen;
                signs.git_ran_since = write.is_followed_by_lock;
                // A step of git's that came before the previous write has nothing to do with this one.
                let is_just_before = |git: Timestamp| {
                    changed.duration_since(git).unsigned_abs() < GIT_QUIET
                        && Some(git) >= self.previous_write
                };
                signs.git_ran_before =
                    current.signs.git_ran_before || folder.changed.is_some_and(is_just_before);
                signs.index_delay = index_delay.filter(|_| write.is_followed_by_lock);
            }
            None => {
                let last_look = last_look();
                signs.git_ran_since = folder.is_locked || folder.changed >= Some(changed);
                signs.git_ran_before = !last_look.is_same_git_folder;
                signs.by_git = signs.git_ran_since && !last_look.is_same_file;
                let is_near = |git: Timestamp| {
                    changed.duration_since(git).unsigned_abs() < NEAR_GIT
                        && Some(git) >= self.previous_write
                };
                signs.was_removed_near_git =
                    events.git_writes > self.git_writes_seen && folder.changed.is_some_and(is_near);
                signs.after_git = signs.was_removed_near_git
                    || (!last_look.is_same_index && !last_look.is_same_file);
                signs.index_delay = index_delay;
            }
        }
        current.signs = signs;
    }

    /// The oldest reading that is still to be judged, and whether it is the current one. Whether
    /// git is at work is a matter of the present, for any of them.
    pub fn next(&self) -> Option<(Reading, bool)> {
        let current = self.current.as_ref()?;
        let Some(oldest) = self.overwritten.front() else {
            return Some((current.clone(), true));
        };
        let signs = GitSigns {
            is_busy: current.signs.is_busy,
            ..oldest.signs
        };
        Some((
            Reading {
                signs,
                ..oldest.clone()
            },
            false,
        ))
    }

    pub fn has_overwritten(&self) -> bool {
        !self.overwritten.is_empty()
    }

    /// The versions that git is to be asked about.
    pub fn writes(&self) -> impl Iterator<Item = &Write> {
        self.overwritten
            .iter()
            .chain(&self.current)
            .filter_map(|reading| reading.file.write())
    }

    pub fn any_follows_git(&self) -> bool {
        self.overwritten
            .iter()
            .chain(&self.current)
            .any(|reading| reading.signs.after_git || reading.signs.by_git)
    }

    /// The reading that `next` gave has been dealt with. It must say whether that was the current
    /// one, since a raced write may have joined the others meanwhile.
    pub fn mark_judged(&mut self, is_current: bool) {
        if !is_current {
            self.overwritten.pop_front();
        } else if let Some(current) = self.current.take() {
            self.git_writes_seen = current.git_writes;
            self.previous_write = current.file.write().map(|write| write.changed);
        }
    }

    /// Another process has moved the journal on. What was read before that must not be judged
    /// against a baseline that came after it, unless it is still in the file.
    pub fn mark_outdated(&mut self) {
        self.overwritten.clear();
        self.is_outdated = true;
    }
}

/// Whether it is a version that somebody meant to write, and not half of one.
fn is_finished(write: &Write, later: Option<&Write>) -> bool {
    let bytes = write.bytes.as_deref().unwrap_or_default();
    let was_continued = bytes.is_empty()
        || (write.format != Format::Json && later.is_some_and(|later| later.extends(bytes)));
    !was_continued && matches!(write.parse(), Ok(_) | Err(ParseError::MergeMarkers { .. }))
}
