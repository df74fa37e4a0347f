//! Sums up one workspace's events as the work that is due, and wakes the workspace's task for it.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use notify::EventKind;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{
    event_filter::{EventFilter, Reaction},
    watches::Listener,
};
use crate::decide::Writers;

/// How long to wait after git's last event before checking the files.
const AFTER_GIT: Duration = Duration::from_millis(150);
/// Most writers close the file within this time, and that brings an event of its own.
const WRITING_TIME: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct WorkspaceListener {
    event_filter: Mutex<EventFilter>,
    work: Mutex<Work>,
    /// Notified when work comes due sooner than it was.
    pub changed: Notify,
}

#[derive(Default)]
pub struct Work {
    pub touched: HashSet<PathBuf>,
    pub touches_all: bool,
    pub possible_folders: HashSet<PathBuf>,
    pub rescan: bool,
    due: Due,
    /// The time of git's last event, until the files have been checked after it.
    git_ran: Option<Instant>,
}

#[derive(Clone, Copy, Default)]
pub struct Due {
    pub at: Option<Instant>,
    /// A write waits for its verdict.
    pub is_urgent: bool,
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy)]
pub enum Ending {
    /// The workspace is no longer to be guarded.
    Retire,
    /// The daemon is stopping.
    Stop,
}

impl WorkspaceListener {
    pub fn set_event_filter(&self, event_filter: EventFilter) {
        *self.event_filter.lock() = event_filter;
    }

    pub fn due(&self) -> Due {
        self.work.lock().due
    }

    pub fn take_work(&self) -> Work {
        let mut next = self.work.lock();
        let mut work = std::mem::take(&mut *next);
        work.touches_all = work
            .git_ran
            .take_if(|time| time.elapsed() >= AFTER_GIT)
            .is_some();
        next.git_ran = work.git_ran;
        next.due.at = work.git_ran.map(|time| time + AFTER_GIT);
        next.due.ending = work.due.ending;
        work
    }

    /// The files with a write that waits, so that a look at thousands of others need not come first.
    pub fn take_urgent(&self) -> HashSet<PathBuf> {
        let mut work = self.work.lock();
        let is_urgent = work.due.is_urgent;
        if is_urgent {
            std::mem::take(&mut work.touched)
        } else {
            Default::default()
        }
    }

    pub fn wake_at(&self, when: Instant) {
        let due = &mut self.work.lock().due;
        if due.at.is_none_or(|at| when < at) {
            due.at = Some(when);
            self.changed.notify_one();
        }
    }

    pub fn rescan_after(&self, delay: Duration) {
        self.work.lock().rescan = true;
        self.wake_at(Instant::now() + delay);
    }

    pub fn end(&self, ending: Ending) {
        self.work.lock().due.ending = Some(ending);
        self.wake_at(Instant::now());
    }

    fn wake_now(&self) {
        self.work.lock().due.is_urgent = true;
        self.changed.notify_one();
    }
}

impl Listener for WorkspaceListener {
    fn on_event(&self, event: Option<(&Path, EventKind)>) -> bool {
        let Some((path, kind)) = event else {
            self.event_filter.lock().note_lost_events();
            self.rescan_after(Duration::ZERO);
            return false;
        };
        let reaction = self.event_filter.lock().react(path, kind);
        let (now, is_write) = (Instant::now(), matches!(reaction, Reaction::Closed(..)));
        match reaction {
            Reaction::Nothing => {}
            Reaction::Rescan(delay) => self.rescan_after(delay),
            Reaction::RescanIfFolder(path) => {
                self.work.lock().possible_folders.insert(path);
                self.wake_at(now);
            }
            Reaction::GitRan => {
                self.work.lock().git_ran = Some(now);
                self.wake_at(now + AFTER_GIT);
            }
            Reaction::Closed(file, capture) => {
                // Were the file marked sooner, a guard that is awake could take its former reading for this write.
                capture.take_in(|| {
                    self.work.lock().touched.insert(file);
                    self.wake_now();
                });
            }
            Reaction::Touched(file, writers) => {
                self.work.lock().touched.insert(file);
                match writers {
                    Some(Writers::Open) => self.wake_at(now + WRITING_TIME),
                    _ => self.wake_now(),
                }
            }
        }
        is_write
    }
}
