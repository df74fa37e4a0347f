//! The long-running guard behind `watch` and `daemon`: the only user of notify and tokio.
//!
//! An event only means "look again". Each workspace has a task, whose work runs on a thread of its
//! own, so a slow workspace does not delay the others. An idle daemon sets no timer.

mod alerts;
mod busy_files;
mod caches;
mod departure;
mod due;
mod event_filter;
mod file_worker;
mod late_events;
mod logging;
pub mod notification_failure;
mod panics;
mod shared;
mod throttle;
mod watches;
mod workspace_files;
mod workspace_task;
mod workspace_watches;
mod worktrees;

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::{
    runtime,
    sync::{Notify, mpsc},
    task,
    time::{sleep, timeout},
};

use self::{
    due::{Ending, WorkspaceListener},
    shared::{Daemon, POLL},
    watches::Listener,
    workspace_task::WorkspaceTask,
    worktrees::Worktrees,
};
use crate::{
    error::{Error, Result},
    os,
    store::Runner,
    text::count,
    workspace::home::Home,
};

const TIDY_AFTER: Duration = Duration::from_secs(1);

pub enum Subjects {
    Given(Vec<PathBuf>),
    /// Every path registered with `stateguard add`, now or later, and its git worktrees.
    Added,
}

pub struct Options {
    pub poll: bool,
    pub repair: bool,
}

type Tasks = HashMap<PathBuf, WorkspaceTask>;

pub fn run(home: Home, subjects: Subjects, options: Options) -> Result<()> {
    os::memory::configure();
    panics::install_hook();
    os::process::raise_file_limit();
    let cannot_start = |cause: &dyn std::fmt::Display| {
        let hint = if cfg!(windows) {
            "close some programs, and try again"
        } else {
            "check this user's limits with `ulimit -a`"
        };
        Error::new(format!("cannot start: {cause}"), hint)
    };
    // Idle threads are kept for ever, so that an idle daemon never wakes just to end one.
    let runtime = runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .max_blocking_threads(64)
        .enable_time()
        .thread_keep_alive(Duration::from_secs(u32::MAX.into()))
        .build()
        .map_err(|error| cannot_start(&error))?;
    let stop = Arc::new(Notify::new());
    let stopper = stop.clone();
    os::process::on_stop(move || stopper.notify_one()).map_err(|error| cannot_start(&error))?;

    let runner = match subjects {
        Subjects::Added => Runner::Daemon,
        Subjects::Given(_) => Runner::Watch,
    };
    let daemon = Arc::new(Daemon::new(home, runner, options.poll, options.repair));
    runtime.spawn(tidy_memory(daemon.clone()));
    runtime.block_on(async {
        let mut tasks = Tasks::new();
        tokio::select! {
            () = stop.notified() => {}
            () = serve(&daemon, &subjects, &mut tasks) => {}
        }
        let ending: Vec<_> = tasks
            .into_values()
            .map(|task| task.end(Ending::Stop))
            .collect();
        let all_ended = async {
            for task in ending {
                task.await.ok();
            }
        };
        timeout(Duration::from_secs(3), all_ended).await.ok();
    });
    runtime.shutdown_timeout(Duration::from_millis(500));
    tracing::info!("stopped");
    Ok(())
}

/// Keeps one task running for each workspace or file in `subjects`.
async fn serve(daemon: &Arc<Daemon>, subjects: &Subjects, tasks: &mut Tasks) {
    let registry = Arc::new(Notify::new());
    let worktrees = Worktrees::start(daemon, &registry);
    let mut liveness_lock = None;
    let mut is_first = true;
    loop {
        let (wanted, has_events) = match subjects {
            Subjects::Given(paths) => (paths.clone(), true),
            Subjects::Added => {
                let has_events = watch_registry(daemon, registry.clone());
                worktrees.look_again();
                let mut added = daemon.home.added();
                added.extend(worktrees.roots());
                (added, has_events)
            }
        };
        let all_ready = reassign(daemon, tasks, wanted);
        if matches!(subjects, Subjects::Added) {
            liveness_lock = daemon
                .liveness_lock(&daemon.home.store_root)
                .inspect_err(|error| tracing::error!("{error}"))
                .ok()
                .or(liveness_lock);
        }
        if std::mem::take(&mut is_first) {
            let listeners = tasks.values().map(|task| task.listener.clone()).collect();
            tokio::spawn(report_to_systemd(daemon.clone(), listeners, all_ready));
        }
        if has_events {
            registry.notified().await;
        } else {
            sleep(POLL).await;
        }
    }
}

/// Starts and retires tasks to match `wanted`. The channel closes once all the new ones are ready.
fn reassign(daemon: &Arc<Daemon>, tasks: &mut Tasks, wanted: Vec<PathBuf>) -> mpsc::Receiver<()> {
    let kept: HashSet<_> = wanted.iter().collect();
    for (_, task) in tasks.extract_if(|path, _| !kept.contains(path)) {
        task.end(Ending::Retire);
    }
    let (not_ready, all_ready) = mpsc::channel(1);
    for path in wanted {
        let start = |path: &PathBuf| WorkspaceTask::start(daemon, path, not_ready.clone());
        tasks.entry(path).or_insert_with_key(start);
    }
    all_ready
}

/// Sends systemd "ready" once the files are guarded. Then feeds its watchdog for as long as the
/// timers, the thread pool and the event thread all respond.
async fn report_to_systemd(
    daemon: Arc<Daemon>,
    listeners: Vec<Arc<WorkspaceListener>>,
    mut all_ready: mpsc::Receiver<()>,
) {
    let status = format!("guarding {}", count(listeners.len(), "workspace"));
    // One workspace that hangs must not fail the start of the rest.
    timeout(Duration::from_secs(20), all_ready.recv())
        .await
        .ok();
    daemon.finish_starting();
    for listener in listeners {
        listener.wake_at(Instant::now());
    }
    os::systemd::ready(&status);
    if daemon.runner == Runner::Daemon {
        tracing::info!("{status}");
    }
    while let Some(period) = os::systemd::watchdog_period() {
        let daemon = daemon.clone();
        if task::spawn_blocking(move || daemon.watches.responds())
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

/// Watches the folder that lists the added paths. Returns false if it must be polled instead.
fn watch_registry(daemon: &Daemon, changed: Arc<dyn Listener>) -> bool {
    let folder = daemon.home.registry().into();
    daemon.home.make_registry().is_ok() && daemon.watches.folders.add(&[folder], &changed).is_ok()
}

impl Listener for Notify {
    fn on_event(&self, _: Option<(&Path, notify::EventKind)>) -> bool {
        self.notify_one();
        false
    }
}
