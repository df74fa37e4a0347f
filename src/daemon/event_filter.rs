//! What an event means to one workspace. That is decided on notify's thread, which sees the events
//! in order.

use std::{
    collections::{BTreeMap, BTreeSet},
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
    os::{
        names,
        system::{self, System},
    },
    store::Store,
    workspace::{CONFIG, GuardedFile, Workspace, follow_links},
};

/// Time for an editor to finish saving the configuration, or for `rm` to finish deleting a store.
const FINISHING_TIME: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct EventFilter {
    workspace: Option<Workspace>,
    files: Vec<WatchedFile>,
    /// The index of each file, after each of its paths. Those are folded, since an event may spell one otherwise.
    by_path: BTreeSet<(PathBuf, usize)>,
    owner_folders: BTreeSet<Box<Path>>,
    /// The indexes of the files in each repository.
    repositories: BTreeMap<GitFiles, Vec<usize>>,
    /// The files that say what is guarded.
    approvals: Vec<PathBuf>,
}

#[derive(Clone)]
pub struct WatchedFile {
    pub path: PathBuf,
    /// `path` with symlinks resolved, if it has any.
    pub link_target: Option<Box<Path>>,
    pub owner_folder: Box<Path>,
    /// Set if the file is in a repository.
    git: Option<Box<GitFiles>>,
    pub capture: Arc<Capture>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct GitFiles {
    locks: Vec<PathBuf>,
    index: Option<PathBuf>,
}

pub enum Reaction {
    Nothing,
    /// A writer has closed this file, or may have.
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
        let real_path = follow_links(&guarded.path);
        let repository = real_path
            .parent()
            .and_then(|folder| workspace.repository_holding(folder));
        let in_real_folder =
            |path: PathBuf| Some(follow_links(path.parent()?).join(path.file_name()?));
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
}

impl GitFiles {
    /// Tells these files of the repository what an event in one of its folders shows.
    fn note<'a>(&self, path: &Path, kind: EventKind, files: impl Iterator<Item = &'a WatchedFile>) {
        let events = files.map(|file| file.capture.events.lock());
        if let Some(lock) = self.locks.iter().position(|lock| lock == path) {
            let is_held = match kind {
                EventKind::Create(_) => true,
                EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From)) => {
                    false
                }
                _ => return,
            };
            events.for_each(|mut events| events.lock_changed(lock, is_held));
        } else if is_open(kind) && self.index.as_deref() == Some(path) {
            let now = Instant::now();
            events.for_each(|mut events| events.index_opened(now));
        }
    }

    fn folders(&self) -> impl Iterator<Item = &Path> {
        self.locks.iter().filter_map(|lock| lock.parent())
    }
}

impl EventFilter {
    pub fn new(workspace: &Workspace, files: Vec<WatchedFile>) -> Self {
        let (mut by_path, mut repositories) = (BTreeSet::new(), BTreeMap::<_, Vec<_>>::new());
        for (index, file) in files.iter().enumerate() {
            by_path.extend(file.paths().map(|path| (names::fold_path(path), index)));
            if let Some(git) = &file.git {
                repositories
                    .entry(GitFiles::clone(git))
                    .or_default()
                    .push(index);
            }
        }
        Self {
            workspace: Some(workspace.clone()),
            by_path,
            owner_folders: files.iter().map(|file| file.owner_folder.clone()).collect(),
            repositories,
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

    /// The files at or under a path in any spelling, each with its own spelling.
    fn files_under(&self, path: &Path) -> impl Iterator<Item = (&Path, &WatchedFile)> {
        let folded = names::fold_path(path);
        let later = self.by_path.range((folded.clone(), 0)..);
        let under = later.take_while(move |(known, _)| known.starts_with(&folded));
        let files = under.map(|(_, index)| &self.files[*index]);
        files.flat_map(|file| file.paths().map(move |known| (known, file)))
    }

    pub fn react(&self, path: &Path, kind: EventKind) -> Reaction {
        let mut files = self.files_under(path);
        if let Some((_, file)) = files.find(|(known, _)| names::are_same(known, path)) {
            // Both halves of this rename have already arrived as separate events.
            if kind == EventKind::Modify(ModifyKind::Name(RenameMode::Both)) {
                return Reaction::Nothing;
            }
            if let Some(writers) = writers(kind) {
                let mut events = file.capture.events.lock();
                events.file_written(writers, Instant::now(), Timestamp::now());
                if writers == Writers::Unknown && kind.is_remove() {
                    events.file_removed();
                }
            }
            // On Windows, a read just now could make the next write fail.
            if writers(kind) == Some(Writers::Closed) || system::current() == System::MacOs {
                return Reaction::Closed(file.path.clone(), file.capture.clone());
            }
            file.capture.mark_changed();
            return Reaction::Touched(file.path.clone(), writers(kind));
        }
        let mut is_gits = false;
        for (git, files) in &self.repositories {
            is_gits |= git.folders().any(|folder| Some(folder) == path.parent());
            // Only inotify gives the events of two folders in the order in which they happened.
            if system::is_linux() {
                git.note(path, kind, files.iter().map(|index| &self.files[*index]));
            }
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
        let is_owner_gone = (is_removed
            && path.ancestors().any(|it| self.owner_folders.contains(it)))
            || (is_renamed && self.owner_folders.contains(path));
        // Windows reports a change inside a folder as a change of that folder too.
        let is_only_inside = kind == EventKind::Modify(ModifyKind::Any);
        let is_on_the_way = !is_only_inside
            && (workspace.root.starts_with(path)
                || self
                    .files_under(path)
                    .any(|(known, _)| names::is_within(known, path)));
        let may_be_new_folder = is_renamed
            || matches!(
                kind,
                EventKind::Create(CreateKind::Folder | CreateKind::Any)
            );
        let is_new_file = workspace.awaits_files() && workspace.guarded_file(path).is_some();
        let mut git_folders = self.repositories.keys().flat_map(GitFiles::folders);
        let is_repository = [".git", ".jj"].iter().any(|name| path.ends_with(name))
            || path.parent().is_some_and(|folder| folder.ends_with(".git"))
            || git_folders.any(|folder| folder == path);

        let is_approval = self.approvals.iter().any(|approval| approval == path);
        if is_owner_gone {
            Reaction::Rescan(FINISHING_TIME)
        } else if is_on_the_way || is_new_file || is_approval {
            Reaction::Rescan(Duration::ZERO)
        } else if (is_repository && !is_only_inside) || path.file_name() == Some(CONFIG.as_ref()) {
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
        _ if !system::is_linux() => Some(Writers::Unknown),
        EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(_)) | EventKind::Remove(_) => {
            Some(Writers::Closed)
        }
        EventKind::Create(_) | EventKind::Modify(ModifyKind::Data(_)) => Some(Writers::Open),
        _ => None,
    }
}
