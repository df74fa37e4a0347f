//! Keeps the list of the added workspaces' git worktrees up to date.
//!
//! This reads inside workspaces, where a file system may hang. So it has a task of its own, and
//! never holds up `add` and `remove`.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use notify::EventKind;
use parking_lot::Mutex;
use tokio::{sync::Notify, task, time::timeout};

use super::{
    shared::{Daemon, POLL},
    watches::Listener,
};
use crate::{
    git::{
        Repository,
        worktrees::{WORKTREES, linked_git_folders},
    },
    workspace::worktrees::copies_of,
};

/// What git writes or removes as it adds or moves a work tree. `locked` goes after the checkout.
const SIGNS: [&str; 5] = [WORKTREES, "gitdir", "commondir", "HEAD", "locked"];

#[derive(Default)]
pub struct Worktrees {
    roots: Mutex<BTreeSet<PathBuf>>,
    watched: Mutex<BTreeSet<PathBuf>>,
    changed: Notify,
}

impl Worktrees {
    /// Starts to follow them. `registry` is woken whenever the list changes.
    pub fn start(daemon: &Arc<Daemon>, registry: &Arc<Notify>) -> Arc<Self> {
        let worktrees = Arc::new(Self::default());
        tokio::spawn(worktrees.clone().follow(daemon.clone(), registry.clone()));
        worktrees
    }

    pub fn roots(&self) -> BTreeSet<PathBuf> {
        self.roots.lock().clone()
    }

    pub fn look_again(&self) {
        self.changed.notify_one();
    }

    async fn follow(self: Arc<Self>, daemon: Arc<Daemon>, registry: Arc<Notify>) {
        let mut has_events = true;
        loop {
            if has_events {
                self.changed.notified().await;
            } else {
                timeout(4 * POLL, self.changed.notified()).await.ok();
            }
            let before = self.roots();
            let (worktrees, daemon) = (self.clone(), daemon.clone());
            let look = task::spawn_blocking(move || worktrees.look(&daemon));
            has_events = look.await.unwrap_or(false);
            if self.roots() != before {
                registry.notify_one();
            }
        }
    }

    /// Returns false if a folder sends no events, and must be polled.
    fn look(self: Arc<Self>, daemon: &Daemon) -> bool {
        let listener: Arc<dyn Listener> = self.clone();
        let mut roots = BTreeSet::new();
        let mut watched = BTreeSet::new();
        let mut has_events = true;
        let mut watch = |folder: PathBuf| {
            if folder.is_dir() {
                let routes = &daemon.watches.folders;
                has_events &= routes.add(&[folder.as_path().into()], &listener).is_ok();
                watched.insert(folder);
            }
        };
        for root in daemon.home.added().iter().filter(|root| root.is_dir()) {
            let Some(repository) = Repository::holding(root) else {
                continue;
            };
            // Each folder is watched before it is read, so that no change in between is missed.
            let common = repository.common_folder.clone();
            watch(common.clone());
            watch(common.join(WORKTREES));
            linked_git_folders(&common).into_iter().for_each(&mut watch);
            roots.extend(copies_of(root, &repository));
        }
        let mut former = self.watched.lock();
        for folder in former.difference(&watched) {
            daemon.watches.folders.remove(folder, &listener);
        }
        *former = watched;
        *self.roots.lock() = roots;
        has_events
    }
}

impl Listener for Worktrees {
    fn on_event(&self, event: Option<(&Path, EventKind)>) -> bool {
        let matters = |path: &Path| {
            SIGNS.iter().any(|sign| path.ends_with(sign))
                || path
                    .parent()
                    .is_some_and(|above| above.ends_with(WORKTREES))
        };
        if event.is_none_or(|(path, _)| matters(path)) {
            self.look_again();
        }
        false
    }
}
