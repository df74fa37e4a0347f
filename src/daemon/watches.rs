//! Shares one file watcher (inotify on Linux) among all workspace workers, and routes each event to
//! the listeners of its folder.

use std::{
    collections::HashMap,
    path::Path,
    sync::{Arc, Mutex, OnceLock},
};

use notify::{
    Config, ErrorKind, Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, RecursiveMode,
    WatchPathConfig, Watcher, WatcherKind,
};

use super::lock;
use crate::{os::stat, text};

pub trait Listener: Send + Sync {
    /// Called on notify's thread, so it must be quick. `None` means that events were lost.
    fn on_event(self: Arc<Self>, event: Option<(&Path, EventKind)>);
}

pub struct Watches {
    pub folders: Routes,
    /// The folders above a workspace. Only renames matter here: one moves the workspace away, and
    /// the watches inside the workspace get no event for it.
    pub ancestors: Routes,
    /// Made only once a guarded file is in a repository.
    git_reads: OnceLock<Routes>,
}

type Listeners = Mutex<HashMap<Arc<Path>, Route>>;

#[derive(Default)]
struct Route {
    listeners: Vec<Arc<dyn Listener>>,
    /// Whether the last try to set its watch succeeded.
    is_watched: bool,
}

pub struct Routes {
    /// The error says why there is no watcher.
    watcher: Result<Mutex<RecommendedWatcher>, String>,
    listeners: Arc<Listeners>,
}

impl Watches {
    pub fn new(poll: bool) -> Self {
        // Opens are left out, or the guard's own reads would wake it in a loop.
        let writes = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        // On other platforms, watching an ancestor reports every event below it, or keeps it from
        // being renamed.
        let ancestors = cfg!(target_os = "linux") && !poll;
        Self {
            folders: Routes::new((!poll).then_some(writes)),
            ancestors: Routes::new(ancestors.then_some(EventKindMask::MODIFY_NAME)),
            git_reads: OnceLock::new(),
        }
    }

    /// Watches git's own folders for opens: an open of the index is the only sign that libgit2 is
    /// about to write. This needs its own watcher, since a watcher has one mask for all its
    /// folders.
    pub fn git_reads(&self) -> &Routes {
        self.git_reads
            .get_or_init(|| Routes::new(Some(EventKindMask::ACCESS_OPEN)))
    }

    /// Where one watch covers all the folders below it, spends one on the folder of all stores, so
    /// that no store needs its own. If that fails, each store is watched by itself.
    pub fn cover_stores(&self, stores: &Path) {
        let depth = depth(RecommendedWatcher::kind());
        if depth == RecursiveMode::Recursive
            && stat::why_no_events(stores).is_none()
            && let Ok(watcher) = &self.folders.watcher
        {
            lock(watcher).watch(stores, depth).ok();
        }
    }

    /// Whether the thread that delivers events is running. This blocks if it is stuck.
    pub fn responds(&self) -> bool {
        self.folders.watcher.as_ref().map_or(true, |watcher| {
            lock(watcher).configure(Config::default()).is_ok()
        })
    }
}

impl Routes {
    fn new(kinds: Option<EventKindMask>) -> Self {
        let listeners = Arc::<Listeners>::default();
        let watcher = kinds.ok_or("of --poll".to_owned()).and_then(|kinds| {
            let listeners = listeners.clone();
            let watcher = RecommendedWatcher::new(
                move |event| route(&listeners, event),
                Config::default().with_event_kinds(kinds),
            );
            watcher
                .map(Mutex::new)
                .map_err(|error| format!("no file events are to be had ({error})"))
        });
        Self { watcher, listeners }
    }

    /// Adds a listener that may have the folder already, and sets the watch again, since the folder
    /// may have been replaced by another of the same name. The error says why polling is needed.
    pub fn add(&self, folder: &Path, listener: &Arc<dyn Listener>) -> Result<(), String> {
        let mut watcher = lock(self.watcher.as_ref()?);
        {
            let mut listeners = lock(&self.listeners);
            let known = &mut listeners.entry(folder.into()).or_default().listeners;
            if !known.iter().any(|known| Arc::ptr_eq(known, listener)) {
                known.push(listener.clone());
            }
        }
        let watched = watcher.watch(folder, depth(RecommendedWatcher::kind()));
        self.note_watched(folder, watched.is_ok());
        watched.map_err(|error| match error.kind {
            ErrorKind::MaxFilesWatch => limit_reached(RecommendedWatcher::kind()).into(),
            _ => format!(
                "{} cannot be watched ({})",
                text::path(folder),
                text::plain(&error.to_string())
            ),
        })
    }

    /// Adds a listener that has none of the folders yet, with at most one call of the watcher. It
    /// trusts the watches that are set already, so it is only for the daemon's start. Returns false
    /// if any folder is not watched.
    pub fn add_first(&self, folders: &mut [Arc<Path>], listener: &Arc<dyn Listener>) -> bool {
        let is_watched = |folder: &Path| {
            let listeners = lock(&self.listeners);
            listeners.get(folder).is_some_and(|route| route.is_watched)
        };
        let is_local =
            |folder: &Arc<Path>| is_watched(folder) || stat::why_no_events(folder).is_none();
        if !folders.iter().all(is_local) {
            return false;
        }
        let Ok(mut watcher) = self.watcher.as_ref().map(lock) else {
            return false;
        };
        let mut unwatched = Vec::new();
        {
            let mut listeners = lock(&self.listeners);
            for folder in folders {
                if let Some((shared, _)) = listeners.get_key_value(folder) {
                    // Thousands of workspaces can have a folder in common, and one copy will do.
                    *folder = shared.clone();
                }
                let route = listeners.entry(folder.clone()).or_default();
                if route.listeners.is_empty() {
                    route.listeners.reserve_exact(1);
                }
                route.listeners.push(listener.clone());
                unwatched.extend((!route.is_watched).then(|| folder.clone()));
            }
        }
        let config = WatchPathConfig::new(depth(RecommendedWatcher::kind()));
        let watch = |folder: &Arc<Path>| PathOp::Watch(folder.to_path_buf(), config.clone());
        let are_watched = unwatched.is_empty()
            || watcher
                .update_paths(unwatched.iter().map(watch).collect())
                .is_ok();
        for folder in &unwatched {
            self.note_watched(folder, are_watched);
        }
        are_watched
    }

    fn note_watched(&self, folder: &Path, is_watched: bool) {
        if let Some(route) = lock(&self.listeners).get_mut(folder) {
            route.is_watched = is_watched;
        }
    }

    pub fn remove(&self, folder: &Path, listener: &Arc<dyn Listener>) {
        let Ok(mut watcher) = self.watcher.as_ref().map(lock) else {
            return;
        };
        let mut listeners = lock(&self.listeners);
        let Some(Route {
            listeners: known, ..
        }) = listeners.get_mut(folder)
        else {
            return;
        };
        known.retain(|known| !Arc::ptr_eq(known, listener));
        if known.is_empty() {
            listeners.remove(folder);
            // notify's thread needs this lock to deliver events, and must be free to answer.
            drop(listeners);
            watcher.unwatch(folder).ok();
        }
    }
}

/// FSEvents reports on whole trees in any case, and takes only some 850 paths. notify does not
/// count a path that lies under a recursive watch, so with those a workspace costs one. `route`
/// drops the events of folders that nobody listens to.
fn depth(watcher: WatcherKind) -> RecursiveMode {
    match watcher {
        WatcherKind::Fsevent => RecursiveMode::Recursive,
        _ => RecursiveMode::NonRecursive,
    }
}

/// Completes "polling because …".
fn limit_reached(watcher: WatcherKind) -> &'static str {
    match watcher {
        WatcherKind::Inotify => {
            "the limit on inotify watches is reached (raise fs.inotify.max_user_watches)"
        }
        WatcherKind::Fsevent => {
            "the limit on FSEvents paths is reached (remove workspaces that you no longer use)"
        }
        _ => "the limit on watched folders is reached (remove workspaces that you no longer use)",
    }
}

fn route(listeners: &Listeners, event: notify::Result<Event>) {
    let listeners = lock(listeners);
    // A queue overflow comes as an ordinary event with a flag.
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
        return listeners
            .values()
            .flat_map(|route| &route.listeners)
            .for_each(|listener| listener.clone().on_event(None));
    };
    for path in &event.paths {
        let folders = path.parent().into_iter().chain([path.as_path()]);
        let routes = folders.filter_map(|folder| listeners.get(folder));
        for listener in routes.flat_map(|route| &route.listeners) {
            listener.clone().on_event(Some((path, event.kind)));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use super::*;

    #[test]
    fn only_inotify_gets_advice_about_inotify() {
        assert!(limit_reached(WatcherKind::Inotify).contains("fs.inotify.max_user_watches"));
        for other in [
            WatcherKind::Fsevent,
            WatcherKind::ReadDirectoryChangesWatcher,
        ] {
            assert!(!limit_reached(other).contains("inotify"));
        }
    }

    #[test]
    fn a_recursive_watch_wakes_a_listener_only_for_its_own_folder() {
        #[derive(Default)]
        struct Heard(Mutex<Vec<PathBuf>>);
        impl Listener for Heard {
            fn on_event(self: Arc<Self>, event: Option<(&Path, EventKind)>) {
                lock(&self.0).push(event.unwrap().0.to_owned());
            }
        }
        let heard = Arc::new(Heard::default());
        let listener: Arc<dyn Listener> = heard.clone();
        let listeners = Mutex::new(HashMap::from([(
            Path::new("/shop").into(),
            Route {
                listeners: vec![listener],
                is_watched: true,
            },
        )]));
        for path in ["/shop/target/debug/build", "/shop/plan.md"] {
            route(&listeners, Ok(Event::default().add_path(path.into())));
        }
        assert_eq!(*lock(&heard.0), [Path::new("/shop/plan.md")]);
    }
}
