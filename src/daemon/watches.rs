//! Shares one file watcher (inotify on Linux) among all workspace workers, and routes each event to
//! the listeners of its folder.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock, mpsc::Sender},
};

use notify::{
    Config, ErrorKind, Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, RecursiveMode,
    UpdatePathsError, WatchPathConfig, Watcher, WatcherKind,
};
use parking_lot::Mutex;

use super::{busy_files, late_events};
use crate::{
    os::{
        stat,
        system::{self, System},
    },
    text,
};

pub trait Listener: Send + Sync {
    /// Called on notify's thread, so it must be quick. `None` means that events were lost.
    /// Returns whether the event is a finished write to a guarded file, or may be.
    fn on_event(&self, event: Option<(&Path, EventKind)>) -> bool;
}

pub struct Watches {
    pub folders: Routes,
    /// The folders above a workspace. Only renames matter here: one moves the workspace away, and
    /// the watches inside the workspace get no event for it.
    pub ancestors: Routes,
    /// Made only once a guarded file is in a repository.
    git_reads: OnceLock<Routes>,
}

/// Each folder's listeners are sorted by their address, since thousands can have one in common.
type Listeners = Mutex<HashMap<Arc<Path>, Vec<Arc<dyn Listener>>>>;

pub struct Routes {
    /// The error says why there is no watcher.
    watcher: Result<Mutex<RecommendedWatcher>, String>,
    listeners: Arc<Listeners>,
}

impl Watches {
    pub fn new(poll: bool) -> Self {
        // Opens are left out, or the guard's own reads would wake it in a loop.
        let mut writes = EventKindMask::CORE;
        writes.set(EventKindMask::ACCESS_CLOSE, system::is_linux());
        // Only inotify needs these. macOS reports the rename of a watched folder's ancestor by
        // itself, so its imitation has them too, and Windows refuses such a rename.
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
            watcher.lock().watch(stores, depth).ok();
        }
    }

    /// Whether the thread that delivers events is running. This blocks if it is stuck.
    pub fn responds(&self) -> bool {
        self.folders.watcher.as_ref().map_or(true, |watcher| {
            watcher.lock().configure(Config::default()).is_ok()
        })
    }
}

impl Routes {
    fn new(kinds: Option<EventKindMask>) -> Self {
        let listeners = Arc::<Listeners>::default();
        let watcher = kinds.ok_or("of --poll".to_owned()).and_then(|kinds| {
            let listeners = listeners.clone();
            let busy = (system::current() == System::MacOs).then(|| {
                let listeners = listeners.clone();
                busy_files::start(move |event| route(&listeners, Ok(event), None))
            });
            let deliver = move |event| route(&listeners, event, busy.as_ref());
            let config = Config::default().with_event_kinds(kinds);
            let watcher = if system::is_imitated() {
                RecommendedWatcher::new(late_events::delay(deliver), config)
            } else {
                RecommendedWatcher::new(deliver, config)
            };
            watcher
                .map(Mutex::new)
                .map_err(|error| format!("no file events are to be had ({error})"))
        });
        Self { watcher, listeners }
    }

    /// Adds a listener that may have some of the folders already. Their watches are set again, since
    /// a folder may have been replaced by another of the same name. The error says why polling is
    /// needed.
    pub fn add(&self, folders: &[Arc<Path>], listener: &Arc<dyn Listener>) -> Result<(), String> {
        let mut watcher = self.watcher.as_ref()?.lock();
        let config = WatchPathConfig::new(depth(RecommendedWatcher::kind()));
        let mut failure = None;
        let mut watches = Vec::new();
        for folder in folders {
            // A hung network mount would block notify's only thread.
            if let Some(why) = stat::why_no_events(folder) {
                failure.get_or_insert(why);
                continue;
            }
            let mut listeners = self.listeners.lock();
            let known = listeners
                .entry(folder.clone())
                .or_insert_with(|| Vec::with_capacity(1));
            if let Err(place) = find(known, listener) {
                known.insert(place, listener.clone());
            }
            watches.push(PathOp::Watch(folder.to_path_buf(), config.clone()));
        }
        while !watches.is_empty() {
            let Err(error) = watcher.update_paths(watches) else {
                break;
            };
            failure.get_or_insert_with(|| why_not_watched(&error));
            watches = error.origin.map_or(Vec::new(), |_| error.remaining);
        }
        failure.map_or(Ok(()), Err)
    }

    pub fn remove(&self, folder: &Path, listener: &Arc<dyn Listener>) {
        let Ok(mut watcher) = self.watcher.as_ref().map(Mutex::lock) else {
            return;
        };
        let mut listeners = self.listeners.lock();
        let Some(known) = listeners.get_mut(folder) else {
            return;
        };
        if let Ok(place) = find(known, listener) {
            known.remove(place);
        }
        if known.is_empty() {
            listeners.remove(folder);
            // notify's thread needs this lock to deliver events, and must be free to answer.
            drop(listeners);
            watcher.unwatch(folder).ok();
        }
    }
}

fn find(known: &[Arc<dyn Listener>], listener: &Arc<dyn Listener>) -> Result<usize, usize> {
    let address = |listener: &Arc<dyn Listener>| Arc::as_ptr(listener).addr();
    known.binary_search_by_key(&address(listener), address)
}

fn why_not_watched(error: &UpdatePathsError) -> String {
    if matches!(error.source.kind, ErrorKind::MaxFilesWatch) {
        return limit_reached(RecommendedWatcher::kind()).into();
    }
    let folder = error
        .origin
        .as_ref()
        .map(|watch| text::path(watch.as_path()));
    format!(
        "{} cannot be watched ({})",
        folder.unwrap_or("a folder".into()),
        text::plain(&error.source.to_string())
    )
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

fn route(listeners: &Listeners, event: notify::Result<Event>, busy: Option<&Sender<PathBuf>>) {
    let listeners = listeners.lock();
    // A queue overflow comes as an ordinary event with a flag.
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
        return listeners
            .values()
            .flatten()
            .for_each(|listener| _ = listener.on_event(None));
    };
    for path in &event.paths {
        let folders = path.parent().into_iter().chain([path.as_path()]);
        let routes = folders.filter_map(|folder| listeners.get(folder));
        for listener in routes.flatten() {
            if let (true, Some(busy)) = (listener.on_event(Some((path, event.kind))), busy) {
                busy.send(path.clone()).ok();
            }
        }
    }
}

#[cfg(test)]
mod tests {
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
            fn on_event(&self, event: Option<(&Path, EventKind)>) -> bool {
                self.0.lock().push(event.unwrap().0.to_owned());
                false
            }
        }
        let heard = Arc::new(Heard::default());
        let listener: Arc<dyn Listener> = heard.clone();
        let listeners = Mutex::new(HashMap::from([(Path::new("/shop").into(), vec![listener])]));
        for path in ["/shop/target/debug/build", "/shop/plan.md"] {
            route(&listeners, Ok(Event::default().add_path(path.into())), None);
        }
        assert_eq!(*heard.0.lock(), [Path::new("/shop/plan.md")]);
    }
}
