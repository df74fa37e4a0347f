//! What the tasks of all workspaces share.

use std::{
    collections::HashMap,
    path::Path,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    sync::{Notify, Semaphore},
    task::{self, JoinHandle},
    time::timeout,
};

use super::{alerts::Alerts, caches::Caches, watches::Watches};
use crate::{
    error::Result,
    os,
    store::{LivenessLock, Runner, StoreRoot},
    workspace::home::Home,
};

/// How often a file is read when file events are not available.
pub const POLL: Duration = Duration::from_millis(500);
const TURNS: usize = 4;

pub struct Daemon {
    pub home: Home,
    pub runner: Runner,
    pub watches: Watches,
    pub repairs: bool,
    /// False for the log of a service, which other people may read.
    pub log_is_private: bool,
    /// Notified after work that may have freed memory.
    pub worked: Notify,
    pub alerts: Alerts,
    pub caches: Caches,
    /// Work that is not the answer to a write takes turns, so that a thousand workspaces do not
    /// start a thousand threads.
    pub turns: Semaphore,
    pub turns_taken: AtomicUsize,
    is_starting: AtomicBool,
    background: Semaphore,
    liveness_locks: Mutex<HashMap<Arc<Path>, Weak<LivenessLock>>>,
}

impl Daemon {
    pub fn new(home: Home, runner: Runner, polls: bool, repairs: bool) -> Self {
        Self {
            alerts: Alerts::start(&home, runner == Runner::Daemon),
            home,
            runner,
            watches: Watches::new(polls),
            repairs,
            log_is_private: runner == Runner::Watch && os::systemd::journal().is_none(),
            worked: Notify::new(),
            caches: Caches::default(),
            turns: Semaphore::new(TURNS),
            turns_taken: AtomicUsize::new(0),
            is_starting: AtomicBool::new(true),
            background: Semaphore::new(1),
            liveness_locks: Mutex::default(),
        }
    }

    /// The search for another user's guard waits until every workspace is guarded, so that it does
    /// not slow the start.
    pub fn is_starting(&self) -> bool {
        self.is_starting.load(Ordering::Relaxed)
    }

    pub fn finish_starting(&self) {
        self.is_starting.store(false, Ordering::Relaxed);
    }

    pub fn liveness_lock(&self, store_root: &StoreRoot) -> Result<Arc<LivenessLock>> {
        let in_use = |locks: &HashMap<_, Weak<_>>| locks.get(&store_root.path)?.upgrade();
        let known: Option<Arc<LivenessLock>> = in_use(&self.liveness_locks.lock());
        if let Some(liveness_lock) = known.clone().filter(|known| known.is_visible()) {
            return Ok(liveness_lock);
        }
        // The mutex is not held during disk I/O, so another worker may acquire a liveness lock
        // meanwhile. If one did, use that lock.
        let fresh = Arc::new(LivenessLock::acquire(store_root, self.runner)?);
        let mut liveness_locks = self.liveness_locks.lock();
        let rival = in_use(&liveness_locks)
            .filter(|rival| known.is_none_or(|known| !Arc::ptr_eq(&known, rival)));
        let liveness_lock = rival.unwrap_or(fresh);
        liveness_locks.insert(store_root.path.clone(), Arc::downgrade(&liveness_lock));
        Ok(liveness_lock)
    }

    /// Runs slow jobs on the pool, one at a time. If a job hangs, the next starts after a second.
    pub fn in_background(self: &Arc<Self>, job: impl FnOnce() + Send + 'static) -> JoinHandle<()> {
        let daemon = self.clone();
        tokio::spawn(async move {
            let permit = daemon.background.acquire().await;
            let mut job = task::spawn_blocking(job);
            if timeout(Duration::from_secs(1), &mut job).await.is_err() {
                drop(permit);
                job.await.ok();
            }
            daemon.worked.notify_one();
        })
    }
}
