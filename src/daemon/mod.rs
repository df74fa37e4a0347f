//! The long-running guard behind `watch` and `daemon`: the only user of notify and tokio.
//!
//! An event only means "look again". Each workspace has a post, which does its looking on a pool thread, so a slow
//! one holds up no other. With nothing to do, no timer is set.

mod alerts;
mod interest;
mod logging;
mod pacer;
mod post;
mod sentry;
mod survey;
mod watches;

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    time::Duration,
};

use tokio::{
    runtime,
    sync::{Notify, Semaphore},
    time::{sleep, timeout},
};

use self::{
    alerts::Alerts,
    post::Post,
    watches::{Listener, Watches},
};
use crate::{
    disk::{
        home::Home,
        store::{Presence, Runner, Vault},
    },
    pure::{
        error::{Error, Result},
        text::count,
    },
    sys,
};

/// How often a file is read where no events come.
const POLL: Duration = Duration::from_millis(500);

pub enum Subjects {
    Given(Vec<PathBuf>),
    /// Whatever has been added, now and later.
    Added,
}

/// What all posts share.
struct Station {
    home: Home,
    runner: Runner,
    runtime: runtime::Handle,
    watches: Watches,
    alerts: Alerts,
    /// Work that no write is waiting for queues here, so that a thousand posts do not start a thousand threads.
    gate: Semaphore,
    background: Semaphore,
    presences: Mutex<HashMap<Vault, Weak<Presence>>>,
}

pub fn run(home: Home, subjects: Subjects, poll: bool) -> Result<()> {
    let _log = logging::start();
    // A post that died would leave its files unguarded in silence. The service restarts a process that dies.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::abort();
    }));
    sys::process::raise_file_limit();
    let cannot_start = |cause: &dyn std::fmt::Display| {
        Error::new(
            format!("cannot start: {cause}"),
            "check this user's limits with `ulimit -a`",
        )
    };
    let mut builder = runtime::Builder::new_current_thread();
    // A pool thread that never expires is never woken just to exit.
    builder
        .enable_time()
        .max_blocking_threads(64)
        .thread_keep_alive(Duration::from_secs(u32::MAX.into()));
    let runtime = builder.build().map_err(|error| cannot_start(&error))?;
    let stop = Arc::new(Notify::new());
    let stopper = stop.clone();
    sys::process::on_stop(move || stopper.notify_one()).map_err(|error| cannot_start(&error))?;

    let is_daemon = matches!(subjects, Subjects::Added);
    let station = Arc::new(Station {
        alerts: Alerts::start(&home, is_daemon),
        home,
        runner: if is_daemon {
            Runner::Daemon
        } else {
            Runner::Watch
        },
        runtime: runtime.handle().clone(),
        watches: Watches::new(poll),
        gate: Semaphore::new(2),
        background: Semaphore::new(1),
        presences: Mutex::default(),
    });
    let posts = Arc::new(Mutex::new(HashMap::new()));
    runtime.spawn(serve(station.clone(), subjects, posts.clone()));
    runtime.block_on(async {
        stop.notified().await;
        let posts: Vec<_> = lock(&posts).drain().map(|(_, post)| post).collect();
        let leaving =
            tokio::task::spawn_blocking(move || posts.iter().for_each(|post| post.finish()));
        timeout(Duration::from_secs(3), leaving).await.ok();
    });
    runtime.shutdown_timeout(Duration::from_millis(500));
    tracing::info!("stopped");
    Ok(())
}

/// Keeps one post for each subject.
async fn serve(
    station: Arc<Station>,
    subjects: Subjects,
    posts: Arc<Mutex<HashMap<PathBuf, Arc<Post>>>>,
) {
    let registry = Arc::new(Registry::default());
    let (mut presence, mut ready) = (None, false);
    loop {
        let (wanted, has_events) = match &subjects {
            Subjects::Given(paths) => (paths.clone(), true),
            Subjects::Added => {
                let has_events = station.watch_registry(&registry);
                (station.home.added(), has_events)
            }
        };
        let started = reassign(&station, &mut lock(&posts), wanted);
        if matches!(subjects, Subjects::Added) {
            presence = station
                .presence(&station.home.vault)
                .inspect_err(|error| tracing::error!("{error}"))
                .ok()
                .or(presence);
        }
        if !std::mem::replace(&mut ready, true) {
            tokio::spawn(report_to_systemd(station.clone(), started));
        }
        if has_events {
            registry.changed.notified().await;
        } else {
            sleep(POLL).await;
        }
    }
}

/// Returns the posts that it started.
fn reassign(
    station: &Arc<Station>,
    posts: &mut HashMap<PathBuf, Arc<Post>>,
    wanted: Vec<PathBuf>,
) -> Vec<Arc<Post>> {
    let kept: std::collections::HashSet<_> = wanted.iter().collect();
    posts
        .extract_if(|path, _| !kept.contains(path))
        .for_each(|(_, post)| post.retire());
    let mut started = Vec::new();
    for path in wanted {
        posts.entry(path).or_insert_with_key(|path| {
            started.push(Post::start(station, path));
            started[started.len() - 1].clone()
        });
    }
    started
}

/// Says "ready" once the files are guarded, then "alive" for as long as the timers, the pool and the events all run.
async fn report_to_systemd(station: Arc<Station>, posts: Vec<Arc<Post>>) {
    let status = format!("guarding {}", count(posts.len(), "workspace"));
    let all_ready = async {
        for post in posts {
            while !post.is_ready() {
                sleep(Duration::from_millis(5)).await;
            }
        }
    };
    // One workspace that hangs must not fail the start of the rest.
    timeout(Duration::from_secs(20), all_ready).await.ok();
    sys::systemd::ready(&status);
    if station.runner == Runner::Daemon {
        tracing::info!("{status}");
    }
    while let Some(period) = sys::systemd::watchdog_period() {
        let station = station.clone();
        if tokio::task::spawn_blocking(move || station.watches.responds())
            .await
            .unwrap_or(false)
        {
            sys::systemd::alive();
        }
        sleep(period / 3).await;
    }
}

impl Station {
    fn presence(&self, vault: &Vault) -> Result<Arc<Presence>> {
        let known = lock(&self.presences).get(vault).and_then(Weak::upgrade);
        if let Some(presence) = known.clone().filter(|presence| presence.is_visible()) {
            return Ok(presence);
        }
        // The disk is not touched under the lock, so another post may have announced meanwhile.
        let fresh = Arc::new(Presence::announce(vault, self.runner)?);
        let mut presences = lock(&self.presences);
        let rival = presences
            .get(vault)
            .and_then(Weak::upgrade)
            .filter(|rival| known.is_none_or(|known| !Arc::ptr_eq(&known, rival)));
        let presence = rival.unwrap_or(fresh);
        presences.insert(vault.clone(), Arc::downgrade(&presence));
        Ok(presence)
    }

    /// Runs slow work on the pool, a little at a time. One job that hangs gives up its place.
    fn in_background(self: &Arc<Self>, job: impl FnOnce() + Send + 'static) {
        let station = self.clone();
        self.runtime.spawn(async move {
            let _turn = station.background.acquire().await;
            timeout(Duration::from_secs(1), tokio::task::spawn_blocking(job))
                .await
                .ok();
        });
    }

    /// Returns whether events will tell of changes to it.
    fn watch_registry(&self, registry: &Arc<Registry>) -> bool {
        let folder = self.home.registry();
        let made = self.home.make_registry().is_ok() && sys::stat::eventless(&folder).is_none();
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
    fn hear(self: Arc<Self>, _: Option<(&std::path::Path, notify::EventKind)>) {
        self.changed.notify_one();
    }
}

/// No invariant spans a panic here: all that matters is on the disk.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
