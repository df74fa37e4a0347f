//! What a running guard has learnt from file events, in the order in which they came.

use std::time::{Duration, Instant};

use jiff::Timestamp;

/// How long an event is believed about the file's writers. Not every change is followed by a
/// close: `truncate(2)` is not, nor is a write from another machine.
const EVENT_LIFE: Duration = Duration::from_secs(30);

/// Whether a writer has the file open.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Writers {
    #[default]
    Unknown,
    Open,
    Closed,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Events {
    pub(super) last_write: Option<WriteEvent>,
    /// Whether events of git's locks come too, and in order with those of the file.
    pub(super) covers_git: bool,
    /// One bit for each of the repository's locks.
    held_locks: u8,
    /// How many times a lock was taken and the file written under it. One checkout is several
    /// events, and its version may be read before the last of them has come.
    pub(super) git_writes: u64,
    /// When git's index was last opened, be it by the guard's own call of git.
    pub(super) index_opened: Option<Instant>,
    /// When another program surely opened it, unless a lock has come or gone since.
    pub(super) index_opened_without_lock: Option<Instant>,
    /// Until then, an open may be the guard's own.
    own_opens_until: Option<Instant>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct WriteEvent {
    pub at: Instant,
    pub time: Timestamp,
    pub writers: Writers,
    pub under_lock: bool,
    /// Whether a lock has been taken since.
    pub is_followed_by_lock: bool,
}

impl Events {
    pub fn file_written(&mut self, writers: Writers, at: Instant, time: Timestamp) {
        let under_lock = self.is_locked();
        let is_counted = self
            .last_write
            .is_some_and(|last| last.under_lock && !last.is_followed_by_lock);
        self.git_writes += u64::from(under_lock && !is_counted);
        self.last_write = Some(WriteEvent {
            at,
            time,
            writers,
            under_lock,
            is_followed_by_lock: false,
        });
    }

    /// For events that come in no order. Git removes a file before it writes it, and few other programs do.
    pub fn file_removed(&mut self) {
        self.git_writes += 1;
    }

    pub fn lock_changed(&mut self, lock: usize, is_held: bool) {
        self.index_opened_without_lock = None;
        if !is_held {
            self.held_locks &= !(1 << lock);
            return;
        }
        self.held_locks |= 1 << lock;
        if let Some(write) = &mut self.last_write {
            write.is_followed_by_lock = true;
        }
    }

    pub fn index_opened(&mut self, at: Instant) {
        self.index_opened = Some(at);
        if self.own_opens_until.is_none_or(|until| at > until) {
            self.index_opened_without_lock = Some(at);
        }
    }

    /// The guard's own calls of git open the index too.
    pub fn expect_own_opens_until(&mut self, until: Instant) {
        self.own_opens_until = Some(until);
    }

    /// Starts anew, after the watches were set or events were lost. `locks` says which are held,
    /// and is empty if they are not watched.
    pub fn restart(&mut self, locks: &[bool]) {
        self.covers_git = !locks.is_empty();
        self.held_locks = 0;
        for (lock, &is_held) in locks.iter().enumerate() {
            self.lock_changed(lock, is_held);
        }
    }

    /// Events were lost, so the last one that came may not be the last write.
    pub fn lost(&mut self) {
        self.last_write = None;
        self.covers_git = false;
    }

    /// The events that speak of a version that was read after `before`. A write that has come since
    /// may be a later one, and so says nothing of who wrote that version.
    pub fn about_reading(self, before: Self) -> Self {
        if self.last_write_at() == before.last_write_at() {
            self
        } else {
            before
        }
    }

    pub(super) fn is_locked(&self) -> bool {
        self.held_locks != 0
    }

    pub fn was_written_by_git(&self) -> bool {
        self.last_write.is_some_and(|write| write.under_lock)
    }

    pub fn last_write_at(&self) -> Option<Instant> {
        self.last_write.map(|write| write.at)
    }

    pub fn writers(&self, now: Instant) -> Writers {
        let fresh = self.last_write.filter(|write| now < write.at + EVENT_LIFE);
        fresh.map_or(Writers::Unknown, |write| write.writers)
    }
}
