//! Collects one workspace's events, and decides when its work runs. At most one thread works for a
//! workspace at a time.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use notify::EventKind;
use tokio::{task::AbortHandle, time};

use super::{
    Daemon,
    event_filter::{EventFilter, Reaction},
    lock,
    watches::Listener,
    workspace_files::WorkspaceFiles,
};
use crate::decide::Writers;

/// How long to wait after git's last event before checking the files.
const AFTER_GIT: Duration = Duration::from_millis(150);

/// Most writers close the file within this time, and that brings an event of its own.
const WRITING_TIME: Duration = Duration::from_millis(5);

pub struct WorkspaceWorker {
    daemon: Arc<Daemon>,
    inbox: Mutex<Inbox>,
    files: Mutex<WorkspaceFiles>,
}

#[derive(Default)]
struct Inbox {
    event_filter: EventFilter,
    touched: Vec<PathBuf>,
    possible_folders: HashSet<PathBuf>,
    /// The time of git's last event, until the files have been checked after it.
    git_ran: Option<Instant>,
    rescan: bool,
    again: bool,
    running: bool,
    ready: bool,
    retired: bool,
    timer: Option<(Instant, AbortHandle)>,
}

impl Inbox {
    fn is_idle(&self) -> bool {
        !self.running && !self.rescan
    }
}

impl WorkspaceWorker {
    pub fn start(daemon: &Arc<Daemon>, subject: &Path) -> Arc<Self> {
        let worker = Arc::new(Self {
            daemon: daemon.clone(),
            inbox: Mutex::default(),
            files: Mutex::new(WorkspaceFiles::new(subject)),
        });
        lock(&worker.inbox).rescan = true;
        daemon.queue.push(worker.clone());
        worker
    }

    /// Whether each file has been checked once, and no grace period is running.
    pub fn is_ready(&self) -> bool {
        lock(&self.inbox).ready
    }

    /// Does its work on this thread. If another is at it already, that one looks again.
    pub fn run_if_idle(self: Arc<Self>) {
        let mut inbox = lock(&self.inbox);
        inbox.timer.take_if(|(when, _)| *when <= Instant::now());
        inbox.again = true;
        if !std::mem::replace(&mut inbox.running, true) {
            drop(inbox);
            self.run();
        }
    }

    pub fn retire(self: &Arc<Self>) {
        let mut inbox = lock(&self.inbox);
        inbox.retired = true;
        self.wake(&mut inbox);
    }

    /// Waits for the current run to end, then syncs new journal entries to the disk.
    pub fn finish(&self) {
        lock(&self.inbox).running = true;
        lock(&self.files).finish();
    }

    pub fn set_event_filter(&self, event_filter: EventFilter) {
        lock(&self.inbox).event_filter = event_filter;
    }

    fn rescan_after(self: &Arc<Self>, inbox: &mut Inbox, delay: Duration) {
        inbox.rescan = true;
        self.wake_at(inbox, Instant::now() + delay);
    }

    fn wake(self: &Arc<Self>, inbox: &mut Inbox) {
        inbox.again = true;
        if !std::mem::replace(&mut inbox.running, true) {
            let worker = self.clone();
            self.daemon.runtime.spawn_blocking(move || worker.run());
        }
    }

    /// Sets the timer, unless it is already set for an earlier time.
    fn wake_at(self: &Arc<Self>, inbox: &mut Inbox, when: Instant) {
        if inbox.timer.as_ref().is_some_and(|(set, _)| *set <= when) {
            return;
        }
        let worker = self.clone();
        let timer = self.daemon.runtime.spawn(async move {
            time::sleep_until(when.into()).await;
            worker.daemon.queue.push(worker.clone());
        });
        if let Some((_, later)) = inbox.timer.replace((when, timer.abort_handle())) {
            later.abort();
        }
    }

    /// Waking a thread of the pool takes a third as long as a restore, so the event thread first
    /// tries by itself. If it cannot, it at least reads the write before the next one comes.
    fn meet_write(&self, inbox: &Inbox, file: &Path) {
        let (mut budget, start) = (lock(&self.daemon.event_threads_time), Instant::now());
        if !budget.has_time_to_read(start) {
            return;
        }
        let may_hurry = inbox.is_idle() && budget.has_time(start);
        let files = may_hurry.then(|| self.files.try_lock().ok()).flatten();
        if !files.is_some_and(|mut files| files.look_in_a_hurry(&self.daemon, file)) {
            inbox.event_filter.call_lookout(file);
        }
        budget.spend(start, Instant::now());
    }

    fn run(self: Arc<Self>) {
        let mut files = lock(&self.files);
        loop {
            let mut inbox = lock(&self.inbox);
            if inbox.retired {
                drop(inbox);
                return files.retire(&self.daemon, &self);
            }
            if !std::mem::take(&mut inbox.again) {
                inbox.running = false;
                inbox.ready |= files.is_ready();
                let after_git = inbox.git_ran.map(|time| time + AFTER_GIT);
                if let Some(when) = files.next_due().into_iter().chain(after_git).min() {
                    self.wake_at(&mut inbox, when);
                }
                // The next event must find the files free.
                drop(files);
                drop(inbox);
                return self.daemon.worked.notify_one();
            }
            let touched = std::mem::take(&mut inbox.touched);
            let rescan = std::mem::take(&mut inbox.rescan);
            let possible_folders = std::mem::take(&mut inbox.possible_folders);
            if inbox
                .git_ran
                .take_if(|time| time.elapsed() >= AFTER_GIT)
                .is_some()
            {
                files.touch_all();
            }
            drop(inbox);
            let rescan = rescan
                || possible_folders
                    .iter()
                    .any(|path| files.is_or_was_folder(path));
            files.run(&self.daemon, &self, &touched, rescan);
        }
    }
}

impl Listener for WorkspaceWorker {
    fn on_event(self: Arc<Self>, event: Option<(&Path, EventKind)>) {
        let mut inbox = lock(&self.inbox);
        let Some((path, kind)) = event else {
            inbox.event_filter.note_lost_events();
            return self.rescan_after(&mut inbox, Duration::ZERO);
        };
        match inbox.event_filter.react(path, kind) {
            Reaction::Nothing => {}
            Reaction::Rescan(delay) => self.rescan_after(&mut inbox, delay),
            Reaction::RescanIfFolder(path) => {
                inbox.possible_folders.insert(path);
                self.wake(&mut inbox);
            }
            Reaction::GitRan => {
                let now = Instant::now();
                inbox.git_ran = Some(now);
                self.wake_at(&mut inbox, now + AFTER_GIT);
            }
            Reaction::Touched(file, writers) => {
                if writers == Some(Writers::Closed) {
                    self.meet_write(&inbox, &file);
                }
                if !inbox.touched.contains(&file) {
                    inbox.touched.push(file);
                }
                if inbox.is_idle() && writers == Some(Writers::Open) {
                    self.wake_at(&mut inbox, Instant::now() + WRITING_TIME);
                } else {
                    self.wake(&mut inbox);
                }
            }
        }
    }
}
