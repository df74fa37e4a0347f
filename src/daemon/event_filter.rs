//! What an event means to one workspace. That is decided on notify's thread, which sees the events
//! in order.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use notify::{
    EventKind,
    event::{AccessKind, CreateKind, ModifyKind, RenameMode},
};

use crate::{
    decide::Writers,
    guard::Capture,
    store::Store,
    workspace::{CONFIG, GuardedFile, Workspace, resolve},
};

/// Time for an editor to finish saving the configuration, or for `rm` to finish deleting a store.
const FINISHING_TIME: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct EventFilter {
    workspace: Option<Workspace>,
    files: Vec<WatchedFile>,
    /// The files that say what is guarded.
    approvals: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct WatchedFile {
    pub path: PathBuf,
    /// `path` with symlinks resolved, if it has any.
    pub link_target: Option<Box<Path>>,
    pub owner_folder: Box<Path>,
    /// Set if the file is in a repository, and its events can be trusted.
    git: Option<Box<GitFiles>>,
    pub capture: Arc<Capture>,
}

#[derive(Clone)]
struct GitFiles {
    locks: Vec<PathBuf>,
    index: Option<PathBuf>,
}

pub enum Reaction {
    Nothing,
    /// A writer has closed this file.
    Closed(PathBuf, Arc<Capture>),
    /// Look at this file. The event may have said something of its writers.
    Touched(PathBuf, Option<Writers>),
    /// Look at every file once git has finished, to record git's new state.
    GitRan,
    /// Work out afresh what is guarded and watched, after this long.
    Rescan(Duration),
    /// Rescan now if this is or was a folder. The event for a rename does not say.
    RescanIfFolder(PathBuf),
}

impl WatchedFile {
    pub fn new(workspace: &Workspace, guarded: &GuardedFile, capture: Arc<Capture>) -> Self {
        let real_path = resolve(&guarded.path);
        // Only inotify gives the events of two folders in the order in which they happened.
        let repository = real_path
            .parent()
            .filter(|_| cfg!(target_os = "linux"))
            .and_then(|folder| workspace.repository_holding(folder));
        let in_real_folder = |path: PathBuf| Some(resolve(path.parent()?).join(path.file_name()?));
        let git = repository.map(|repository| GitFiles {
            locks: repository
                .locks()
                .into_iter()
                .filter_map(in_real_folder)
                .collect(),
            index: in_real_folder(repository.index()),
        });
        Self {
            path: guarded.path.clone(),
            link_target: (real_path != guarded.path).then(|| real_path.into()),
            owner_folder: Store::owner_folder(&guarded.store_root, &guarded.path).into(),
            git: git.map(Box::new),
            capture,
        }
    }

    pub fn git_locks(&self) -> &[PathBuf] {
        self.git.as_ref().map_or(&[], |git| &git.locks)
    }

    /// The paths that an event may name it by.
    fn paths(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(self.path.as_path()).chain(self.link_target.as_deref())
    }

    /// Notes an event in one of git's folders. Returns false for any other.
    fn note_git_event(&self, path: &Path, kind: EventKind) -> bool {
        let Some(git) = &self.git else {
            return false;
        };
        if let Some(index) = git.locks.iter().position(|lock| lock == path) {
            match kind {
                EventKind::Create(_) => self.capture.events.lock().lock_changed(index, true),
                EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From)) => {
                    self.capture.events.lock().lock_changed(index, false);
                }
                _ => {}
            }
        } else if is_open(kind) && git.index.as_deref() == Some(path) {
            self.capture.events.lock().index_opened(Instant::now());
        }
        git.locks.iter().any(|lock| lock.parent() == path.parent())
    }
}

impl EventFilter {
    pub fn new(workspace: &Workspace, files: Vec<WatchedFile>) -> Self {
        Self {
            workspace: Some(workspace.clone()),
            files,
            approvals: [
                workspace.approval_path(),
                workspace.renames_path(),
                workspace.outside_path(),
            ]
            .into_iter()
            .chain(workspace.original_approval_path())
            .collect(),
        }
    }

    pub fn note_lost_events(&self) {
        for file in &self.files {
            file.capture.events.lock().lost();
        }
    }

    pub fn react(&self, path: &Path, kind: EventKind) -> Reaction {
        let is_named = |file: &&WatchedFile| file.paths().any(|known| known == path);
        if let Some(file) = self.files.iter().find(is_named) {
            // Both halves of this rename have already arrived as separate events.
            if kind == EventKind::Modify(ModifyKind::Name(RenameMode::Both)) {
                return Reaction::Nothing;
            }
            if let Some(writers) = writers(kind) {
                let mut events = file.capture.events.lock();
                events.file_written(writers, Instant::now(), Timestamp::now());
            }
            if writers(kind) == Some(Writers::Closed) {
                return Reaction::Closed(file.path.clone(), file.capture.clone());
            }
            file.capture.mark_changed();
            return Reaction::Touched(file.path.clone(), writers(kind));
        }
        let mut is_gits = false;
        for file in &self.files {
            is_gits |= file.note_git_event(path, kind);
        }
        match &self.workspace {
            Some(_) if is_open(kind) => Reaction::Nothing,
            Some(_) if is_gits => Reaction::GitRan,
            Some(workspace) => self.react_to_other_path(workspace, path, kind),
            None => Reaction::Nothing,
        }
    }

    fn react_to_other_path(&self, workspace: &Workspace, path: &Path, kind: EventKind) -> Reaction {
        let is_removed = matches!(kind, EventKind::Remove(_));
        let is_renamed = matches!(kind, EventKind::Modify(ModifyKind::Name(_)));
        let is_owner_gone = self.files.iter().any(|file| {
            (is_removed && path.starts_with(&file.owner_folder))
                || (is_renamed && *path == *file.owner_folder)
        });
        let mut known = self.files.iter().flat_map(WatchedFile::paths);
        let is_on_the_way =
            workspace.root.starts_with(path) || known.any(|it| it.starts_with(path));
        let may_be_new_folder = is_renamed
            || matches!(
                kind,
                EventKind::Create(CreateKind::Folder | CreateKind::Any)
            );
        let is_new_file = workspace.awaits_files() && workspace.guarded_file(path).is_some();
        let mut locks = self.files.iter().flat_map(WatchedFile::git_locks);
        let is_repository = [".git", ".jj"].iter().any(|name| path.ends_with(name))
            || path.parent().is_some_and(|folder| folder.ends_with(".git"))
            || locks.any(|lock| lock.parent() == Some(path));

        let is_approval = self.approvals.iter().any(|approval| approval == path);
        if is_owner_gone {
            Reaction::Rescan(FINISHING_TIME)
        } else if is_on_the_way || is_new_file || is_approval {
            Reaction::Rescan(Duration::ZERO)
        } else if is_repository || path.file_name() == Some(CONFIG.as_ref()) {
            Reaction::Rescan(FINISHING_TIME)
        } else if may_be_new_folder && workspace.awaits_files_under(path) {
            Reaction::RescanIfFolder(path.to_owned())
        } else {
            Reaction::Nothing
        }
    }
}

fn is_open(kind: EventKind) -> bool {
    matches!(kind, EventKind::Access(AccessKind::Open(_)))
}

/// What an event shows about the file's writers, or `None` if it is not a write. Only inotify
/// reports a close.
fn writers(kind: EventKind) -> Option<Writers> {
    match kind {
        _ if !cfg!(target_os = "linux") => Some(Writers::Unknown),
        EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(_)) | EventKind::Remove(_) => {
            Some(Writers::Closed)
        }
        EventKind::Create(_) | EventKind::Modify(ModifyKind::Data(_)) => Some(Writers::Open),
        _ => None,
    }
}
