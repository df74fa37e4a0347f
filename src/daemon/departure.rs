//! Watches the place that a workspace has moved to, and says when work goes on there.
//!
//! The history does not follow before that, since the folder may only have been set aside for a fresh
//! clone, which then takes over its history and its guard.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use notify::{
    EventKind,
    event::{ModifyKind, RenameMode},
};

use super::{due::WorkspaceListener, shared::Daemon, watches::Listener};
use crate::{moves::search, os::disk, workspace::place::Place};

#[derive(Default)]
pub struct Departure {
    /// A workspace that was deleted is looked for only once.
    is_lost: bool,
    found: Option<NewPlace>,
}

struct NewPlace {
    root: PathBuf,
    folders: Vec<Arc<Path>>,
    writes: Arc<Writes>,
}

struct Writes {
    are_seen: AtomicBool,
    workspace: Arc<WorkspaceListener>,
}

impl Departure {
    /// The new root of the workspace that was at `root`, once something has been written there.
    pub fn new_root_in_use(
        &mut self,
        daemon: &Daemon,
        listener: &Arc<WorkspaceListener>,
        root: &Path,
    ) -> Option<PathBuf> {
        let home = &daemon.home;
        let Some(place) = Place::read(&home.store_root, root).filter(|it| !it.is_in_place()) else {
            self.clear(daemon);
            return None;
        };
        let files = home.store_root.known_files_in(root);
        let files = Vec::from_iter(files.iter().filter_map(|file| file.strip_prefix(root).ok()));
        let is_there = |found: &NewPlace| disk::fingerprint(&found.root) == place.fingerprint;
        if !self.is_lost && !self.found.as_ref().is_some_and(is_there) {
            self.clear(daemon);
            self.found =
                search::new_root(&place).map(|new| NewPlace::watch(daemon, listener, new, &files));
            self.is_lost = self.found.is_none();
        }
        let found = self.found.as_ref()?;
        // A write may have come before the watches were set.
        let has_changed =
            |file: &&Path| search::has_changed(home, &root.join(file), &found.root.join(file));
        let is_in_use =
            found.writes.are_seen.load(Ordering::Relaxed) || files.iter().any(has_changed);
        is_in_use.then(|| found.root.clone())
    }

    pub fn clear(&mut self, daemon: &Daemon) {
        if let Some(found) = std::mem::take(self).found {
            let writes: Arc<dyn Listener> = found.writes;
            for folder in &found.folders {
                daemon.watches.folders.remove(folder, &writes);
            }
        }
    }
}

impl NewPlace {
    /// `files` are relative to the root.
    fn watch(
        daemon: &Daemon,
        listener: &Arc<WorkspaceListener>,
        root: PathBuf,
        files: &[&Path],
    ) -> Self {
        let folders = files
            .iter()
            .filter_map(|file| Some(root.join(file).parent()?.to_owned()));
        let folders = BTreeSet::from_iter(folders.chain([root.clone()]).filter(|it| it.is_dir()));
        let folders = Vec::from_iter(folders.into_iter().map(Arc::from));
        let writes = Arc::new(Writes {
            are_seen: AtomicBool::new(false),
            workspace: listener.clone(),
        });
        // Where there are no events, the workspace is polled.
        let routes = &daemon.watches.folders;
        routes
            .add(&folders, &(writes.clone() as Arc<dyn Listener>))
            .ok();
        Self {
            root,
            folders,
            writes,
        }
    }
}

impl Listener for Writes {
    fn on_event(&self, event: Option<(&Path, EventKind)>) -> bool {
        if let Some((
            _,
            EventKind::Create(_)
            | EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Name(RenameMode::To)),
        )) = event
        {
            self.are_seen.store(true, Ordering::Relaxed);
        }
        self.workspace.rescan_after(Duration::ZERO);
        false
    }
}
