//! The long-running guard behind `watch` and `daemon`: the only user of notify and tokio.
//!
//! An event only means "look again". Each workspace has a worker that runs on a pool thread, so a
//! slow workspace does not delay the others. Only what is sure to be quick is done on the thread
//! that hears the event. An idle daemon sets no timer.

mod alerts;
mod event_filter;
mod file_worker;
mod hurry;
mod logging;
mod panics;
mod queue;
mod throttle;
mod watches;
mod workspace_files;
mod workspace_watches;
mod workspace_worker;
mod worktrees;

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use tokio::{
    runtime,
    sync::{Notify, Semaphore},
    time::{sleep, timeout},
};

use self::{
    alerts::Alerts,
    hurry::{Caches, TimeBudget},
    queue::Queue,
    watches::{Listener, Watches},
    workspace_worker::WorkspaceWorker,
    worktrees::Worktrees,
};
use crate::{
    error::{Error, Result},
    os,
    store::{LivenessLock, Runner, StoreRoot},
    text::count,
    workspace::home::Home,
};

/// How often a file is read when file events are not available.
const POLL: Duration = Duration::from_millis(500);

const TIDY_AFTER: Duration = Duration::from_secs(1);

pub enum Subjects {
    Given(Vec<PathBuf>),
    /// Every path registered with `stateguard add`, now or later, and its git worktrees.
    Added,
}

/// The state that all workspace workers share.
struct Daemon {
    home: Home,
    runner: Runner,
    runtime: runtime::Handle,
    watches: Watches,
    repairs: bool,
    /// Until the first workspaces are all guarded, what can wait does.
    is_starting: AtomicBool,
    /// Notified after work that may have freed memory.
    worked: Notify,
    alerts: Alerts,
    caches: Caches,
    event_threads_time: Mutex<TimeBudget>,
    queue: Arc<Queue>,
    background: Semaphore,
    liveness_locks: Mutex<HashMap<Arc<Path>, Weak<LivenessLock>>>,
}

pub struct Options {
    pub poll: bool,
    pub repair: bool,
}

pub fn run(home: Home, subjects: Subjects, options: Options) -> Result<()> {
    panics::install_hook();
    os::process::raise_file_limit();
    let cannot_start = |cause: &dyn std::fmt::Display| {
        Error::new(
            format!("cannot start: {cause}"),
            "check this user's limits with `ulimit -a`",
        )
    };
    let mut builder = runtime::Builder::new_current_thread();
    // Keep idle pool threads forever, so that an idle daemon never wakes just to end one.
    builder
        .enable_time()
        .max_blocking_threads(64)
        .thread_keep_alive(Duration::from_secs(u32::MAX.into()));
    let runtime = builder.build().map_err(|error| cannot_start(&error))?;
    let stop = Arc::new(Notify::new());
    let stopper = stop.clone();
    os::process::on_stop(move || stopper.notify_one()).map_err(|error| cannot_start(&error))?;

    let is_daemon = matches!(subjects, Subjects::Added);
    let daemon = Arc::new(Daemon {
        alerts: Alerts::start(&home, is_daemon),
        home,
        runner: if is_daemon {
            Runner::Daemon
        } else {
            Runner::Watch
        },
        runtime: runtime.handle().clone(),
        watches: Watches::new(options.poll),
        repairs: options.repair,
        is_starting: AtomicBool::new(true),
        worked: Notify::new(),
        caches: Caches::default(),
        event_threads_time: Mutex::new(TimeBudget::new(Instant::now())),
        queue: Arc::default(),
        background: Semaphore::new(1),
        liveness_locks: Mutex::default(),
    });
    let workers = Arc::new(Mutex::new(HashMap::new()));
    runtime.spawn(serve(daemon.clone(), subjects, workers.clone()));
    daemon.queue.start(&runtime);
    runtime.spawn(tidy_memory(daemon.clone()));
    runtime.block_on(async {
        stop.notified().await;
        let workers: Vec<_> = lock(&workers).drain().map(|(_, worker)| worker).collect();
        let leaving =
            tokio::task::spawn_blocking(move || workers.iter().for_each(|worker| worker.finish()));
        timeout(Duration::from_secs(3), leaving).await.ok();
    });
    runtime.shutdown_timeout(Duration::from_millis(500));
    tracing::info!("stopped");
    Ok(())
}

/// Keeps one worker running for each workspace or file in `subjects`.
async fn serve(
    daemon: Arc<Daemon>,
    subjects: Subjects,
    workers: Arc<Mutex<HashMap<PathBuf, Arc<WorkspaceWorker>>>>,
) {
    let registry = Arc::new(Registry::default());
    let worktrees = Worktrees::start(&daemon, &registry);
    let (mut liveness_lock, mut ready) = (None, false);
    loop {
        let (wanted, has_events) = match &subjects {
            Subjects::Given(paths) => (paths.clone(), true),
            Subjects::Added => {
                let has_events = daemon.watch_registry(&registry);
                worktrees.look_again();
                let mut added = daemon.home.added();
                added.extend(worktrees.roots());
                (added, has_events)
            }
        };
        let started = reassign(&daemon, &mut lock(&workers), wanted);
        if matches!(subjects, Subjects::Added) {
            liveness_lock = daemon
                .liveness_lock(&daemon.home.store_root)
                .inspect_err(|error| tracing::error!("{error}"))
                .ok()
                .or(liveness_lock);
        }
        if !std::mem::replace(&mut ready, true) {
            tokio::spawn(report_to_systemd(daemon.clone(), started));
        }
        if has_events {
            registry.changed.notified().await;
        } else {
            sleep(POLL).await;
        }
    }
}

/// Starts and retires workers to match `wanted`. Returns the ones that it started.
fn reassign(
    daemon: &Arc<Daemon>,
    workers: &mut HashMap<PathBuf, Arc<WorkspaceWorker>>,
    wanted: Vec<PathBuf>,
) -> Vec<Arc<WorkspaceWorker>> {
    let kept: std::collections::HashSet<_> = wanted.iter().collect();
    workers
        .extract_if(|path, _| !kept.contains(path))
        .for_each(|(_, worker)| worker.retire());
    let mut started = Vec::new();
    for path in wanted {
        workers.entry(path).or_insert_with_key(|path| {
            started.push(WorkspaceWorker::start(daemon, path));
            started[started.len() - 1].clone()
        });
    }
    started
}

/// Sends systemd "ready" once the files are guarded. Then feeds its watchdog for as long as the
/// timers, the thread pool and the event thread all respond.
async fn report_to_systemd(daemon: Arc<Daemon>, workers: Vec<Arc<WorkspaceWorker>>) {
    let status = format!("guarding {}", count(workers.len(), "workspace"));
    let all_ready = async {
        for worker in &workers {
            while !worker.is_ready() {
                sleep(Duration::from_millis(5)).await;
            }
        }
    };
    // One workspace that hangs must not fail the start of the rest.
    timeout(Duration::from_secs(20), all_ready).await.ok();
    daemon.is_starting.store(false, Ordering::Relaxed);
    // Each now does what it put off.
    workers
        .into_iter()
        .for_each(|worker| daemon.queue.push(worker));
    os::systemd::ready(&status);
    if daemon.runner == Runner::Daemon {
        tracing::info!("{status}");
    }
    while let Some(period) = os::systemd::watchdog_period() {
        let daemon = daemon.clone();
        if tokio::task::spawn_blocking(move || daemon.watches.responds())
            .await
            .unwrap_or(false)
        {
            os::systemd::alive();
        }
        sleep(period / 3).await;
    }
}

/// Gives freed memory back to the system each time that work comes to an end.
async fn tidy_memory(daemon: Arc<Daemon>) {
    loop {
        daemon.worked.notified().await;
        while timeout(TIDY_AFTER, daemon.worked.notified()).await.is_ok() {}
        os::memory::give_back();
    }
}

impl Daemon {
    fn is_starting(&self) -> bool {
        self.is_starting.load(Ordering::Relaxed)
    }

    fn liveness_lock(&self, store_root: &StoreRoot) -> Result<Arc<LivenessLock>> {
        let known = lock(&self.liveness_locks)
            .get(&store_root.path)
            .and_then(Weak::upgrade);
        if let Some(liveness_lock) = known
            .clone()
            .filter(|liveness_lock| liveness_lock.is_visible())
        {
            return Ok(liveness_lock);
        }
        // The mutex is not held during disk I/O, so another worker may acquire a liveness lock
        // meanwhile. If one did, use that lock.
        let fresh = Arc::new(LivenessLock::acquire(store_root, self.runner)?);
        let mut liveness_locks = lock(&self.liveness_locks);
        let rival = liveness_locks
            .get(&store_root.path)
            .and_then(Weak::upgrade)
            .filter(|rival| known.is_none_or(|known| !Arc::ptr_eq(&known, rival)));
        let liveness_lock = rival.unwrap_or(fresh);
        liveness_locks.insert(store_root.path.clone(), Arc::downgrade(&liveness_lock));
        Ok(liveness_lock)
    }

    /// Runs slow jobs on the pool, one at a time. If a job hangs, the next starts after a second.
    fn in_background(self: &Arc<Self>, job: impl FnOnce() + Send + 'static) {
        let daemon = self.clone();
        self.runtime.spawn(async move {
            let _permit = daemon.background.acquire().await;
            timeout(Duration::from_secs(1), tokio::task::spawn_blocking(job))
                .await
                .ok();
            daemon.worked.notify_one();
        });
    }

    /// Watches the folder that lists the added paths. Returns false if it must be polled instead.
    fn watch_registry(&self, registry: &Arc<Registry>) -> bool {
        let folder = self.home.registry();
        let made = self.home.make_registry().is_ok() && os::stat::why_no_events(&folder).is_none();
        made && self
            .watches
            .folders
            .add(&folder, &(registry.clone() as Arc<dyn Listener>))
            .is_ok()
    }
}

#[derive(Default)]
struct Registry {
    changed: Notify,
}

impl Listener for Registry {
    fn on_event(self: Arc<Self>, _: Option<(&Path, notify::EventKind)>) {
        self.changed.notify_one();
    }
}

/// Ignores poisoning: all state that matters is on the disk, so a panic cannot corrupt it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
