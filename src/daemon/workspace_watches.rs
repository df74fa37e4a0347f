//! Works out which folders one workspace needs watched, and keeps its watches on them.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    event_filter::WatchedFile,
    watches::{Listener, Routes, Watches},
};
use crate::{
    git::Repository,
    os::{
        stat,
        system::{self, System},
    },
    workspace::{Workspace, follow_links, home::Home},
};

#[derive(Default)]
pub struct WorkspaceWatches {
    folders: Vec<Arc<Path>>,
    ancestors: Vec<Arc<Path>>,
    /// The git folders of the repositories that hold the guarded files.
    git_folders: Vec<Arc<Path>>,
}

/// The folders to watch for a workspace, apart from those above it and git's.
pub struct WantedFolders {
    folders: Vec<Arc<Path>>,
    /// Whether more may be needed by the time that these are watched: one is missing, a link may
    /// lead elsewhere by then, or a glob may have a new folder to look into.
    pub may_grow: bool,
    /// Whether one is missing, and no event will say that it is back.
    pub needs_polling: bool,
}

impl WantedFolders {
    /// Folders are watched instead of files, because a rename replaces a file. Their ancestors are
    /// watched too, because deleting and recreating a folder silently ends its watch.
    pub fn of(workspace: &Workspace, files: &[WatchedFile]) -> Self {
        let mut may_grow = workspace.awaits_files();
        let mut wanted = BTreeSet::from_iter(workspace.awaited_folders());
        wanted.insert(workspace.root.clone());
        wanted.insert(workspace.approval_folder());
        for file in files {
            let above = file.path.ancestors().skip(1);
            let inside = above.take_while(|folder| folder.starts_with(&workspace.root));
            match &file.link_target {
                None => wanted.extend(inside.map(Path::to_owned)),
                Some(target) => {
                    may_grow = true;
                    wanted.extend(
                        inside
                            .map(follow_links)
                            .chain(target.parent().map(Into::into)),
                    );
                }
            }
        }
        let mut is_there = |folder: &&Path| {
            let is_there = folder.is_dir();
            may_grow |= !is_there;
            is_there
        };
        let nearest = wanted.iter().map(PathBuf::as_path);
        let mut folders: BTreeSet<_> = nearest
            .filter_map(|folder| folder.ancestors().find(&mut is_there))
            .collect();
        // On macOS a watch covers a whole tree, such as all of the home folder.
        let count = folders.len();
        if system::current() == System::MacOs {
            folders
                .retain(|folder| wanted.contains(*folder) || !is_above_projects(workspace, folder));
        }
        let needs_polling = folders.len() < count;
        // Git passes over a `.git` that is empty, but `git init` may be about to fill it.
        let unfinished: Vec<_> = folders
            .iter()
            .filter(|folder| folder.join(".git").is_dir() && Repository::at(folder).is_none())
            .map(|folder| folder.join(".git"))
            .collect();
        folders.extend(unfinished.iter().map(PathBuf::as_path));
        let owner_folders = files.iter().map(|file| &*file.owner_folder);
        folders.extend(owner_folders.filter(is_there));
        Self {
            folders: folders.into_iter().map(Arc::from).collect(),
            may_grow,
            needs_polling,
        }
    }
}

fn is_above_projects(workspace: &Workspace, folder: &Path) -> bool {
    workspace.root.starts_with(folder)
        || Home::of_user().is_ok_and(|user| follow_links(&user).starts_with(folder))
}

impl WorkspaceWatches {
    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    pub fn has(&self, folder: &Path) -> bool {
        self.folders.iter().any(|watched| **watched == *folder)
    }

    pub fn are_on(&self, wanted: &WantedFolders) -> bool {
        self.folders == wanted.folders
    }

    /// Returns why polling is needed, if it is.
    pub fn set(
        &mut self,
        watches: &Watches,
        listener: &Arc<dyn Listener>,
        root: &Path,
        files: &[WatchedFile],
        wanted: WantedFolders,
    ) -> Option<String> {
        let rewatch = |routes, watched, wanted| rewatch(routes, listener, watched, wanted);
        let is_remote = stat::why_no_events(root).is_some();
        let above = root.ancestors().skip(1);
        let ancestors = above
            .skip_while(|folder| !folder.is_dir())
            .filter(|folder| !is_remote && folder.parent().is_some());
        let ancestors = ancestors.map(Arc::from).collect();
        rewatch(&watches.ancestors, &mut self.ancestors, ancestors);
        let polling = rewatch(&watches.folders, &mut self.folders, wanted.folders).or_else(|| {
            let mut paths = files.iter().map(|file| &file.path);
            paths.find_map(|path| stat::why_no_events_for_file(path))
        });
        self.watch_git(watches, listener, files, polling.is_none());
        polling
    }

    pub fn clear(&mut self, watches: &Watches, listener: &Arc<dyn Listener>) {
        let clear = |routes, watched| rewatch(routes, listener, watched, Vec::new());
        clear(&watches.folders, &mut self.folders);
        clear(&watches.ancestors, &mut self.ancestors);
        self.watch_git(watches, listener, &[], false);
    }

    /// If git's folders cannot be watched, the guard falls back on file times, as a hook does.
    fn watch_git(
        &mut self,
        watches: &Watches,
        listener: &Arc<dyn Listener>,
        files: &[WatchedFile],
        has_events: bool,
    ) {
        let locks = files.iter().flat_map(WatchedFile::git_locks);
        let folders = locks.filter_map(|lock| lock.parent().filter(|_| has_events));
        let wanted = Vec::from_iter(BTreeSet::from_iter(folders).into_iter().map(Arc::from));
        if wanted.is_empty() && self.git_folders.is_empty() {
            return;
        }
        if system::is_linux() {
            let (reads, former) = (watches.git_reads(), &mut self.git_folders.clone());
            rewatch(reads, listener, former, wanted.clone());
        }
        let writes = &watches.folders;
        let failure = rewatch(writes, listener, &mut self.git_folders, wanted);
        for file in files {
            let locks = file.git_locks().iter();
            let locks = locks.filter(|_| has_events && failure.is_none() && system::is_linux());
            // Check git's lock files while holding the mutex, so that no event is recorded between
            // the check and the restart.
            let mut events = file.capture.events.lock();
            events.restart(&locks.map(|lock| lock.exists()).collect::<Vec<_>>());
        }
    }
}

/// Changes the watched folders to `wanted`. Returns the first reason why one is not watched.
fn rewatch(
    routes: &Routes,
    listener: &Arc<dyn Listener>,
    watched: &mut Vec<Arc<Path>>,
    wanted: Vec<Arc<Path>>,
) -> Option<String> {
    let former = std::mem::replace(watched, wanted);
    watched.shrink_to_fit();
    let kept = HashSet::<_>::from_iter(watched.iter());
    for folder in former.iter().filter(|folder| !kept.contains(folder)) {
        routes.remove(folder, listener);
    }
    routes
        .add(watched, listener)
        .err()
        .filter(|_| !watched.is_empty())
}
