//! What an event means to one post. That is decided on notify's thread, without touching the disk.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use notify::{
    EventKind,
    event::{CreateKind, ModifyKind, RenameMode},
};

use crate::{
    guard::Writers,
    store::Store,
    workspace::{CONFIG, GuardedFile, Workspace, resolve},
};

/// Which paths matter to a post.
#[derive(Default)]
pub struct EventFilter {
    workspace: Option<Workspace>,
    /// Each guarded file, and where its bytes really are if that is elsewhere.
    files: Vec<(PathBuf, Option<PathBuf>)>,
    owner_folders: Vec<PathBuf>,
    approval: PathBuf,
}

pub enum Reaction {
    Nothing,
    Touched(PathBuf, Option<Writers>),
    Rescan(Duration),
}

impl EventFilter {
    pub fn new<'a>(
        workspace: &Workspace,
        guarded_files: impl Iterator<Item = &'a GuardedFile> + Clone,
    ) -> Self {
        let elsewhere = |file: &Path| Some(resolve(file)).filter(|real| real != file);
        Self {
            workspace: Some(workspace.clone()),
            files: guarded_files
                .clone()
                .map(|guarded| (guarded.path.clone(), elsewhere(&guarded.path)))
                .collect(),
            owner_folders: guarded_files
                .map(|guarded| Store::owner_folder(&guarded.store_root, &guarded.path))
                .collect(),
            approval: workspace.approval_path(),
        }
    }

    pub fn reaction(&self, path: &Path, kind: EventKind) -> Reaction {
        if let Some((file, _)) = self
            .files
            .iter()
            .find(|(file, real)| file == path || real.as_deref() == Some(path))
        {
            // The two halves of a rename have come already.
            return if kind == EventKind::Modify(ModifyKind::Name(RenameMode::Both)) {
                Reaction::Nothing
            } else {
                Reaction::Touched(file.clone(), writers(kind))
            };
        }
        let Some(workspace) = &self.workspace else {
            return Reaction::Nothing;
        };
        let removed = matches!(kind, EventKind::Remove(_));
        let renamed = matches!(kind, EventKind::Modify(ModifyKind::Name(_)));
        if self
            .owner_folders
            .iter()
            .any(|owner| (removed && path.starts_with(owner)) || (renamed && path == owner))
        {
            // Whoever is deleting the store gets time to finish.
            return Reaction::Rescan(Duration::from_millis(100));
        }
        let leads_to = |file: &PathBuf| file.starts_with(path);
        let on_the_way = leads_to(&workspace.root)
            || self
                .files
                .iter()
                .any(|(file, real)| leads_to(file) || real.iter().any(leads_to));
        let new_folder = renamed
            || matches!(
                kind,
                EventKind::Create(CreateKind::Folder | CreateKind::Any)
            );
        let may_match = workspace.has_globs()
            && path.starts_with(&workspace.root)
            && (new_folder || workspace.guarded_file(path).is_some());
        if on_the_way || may_match || self.approval == path {
            Reaction::Rescan(Duration::ZERO)
        } else if path.file_name() == Some(CONFIG.as_ref()) {
            Reaction::Rescan(Duration::from_millis(100))
        } else {
            Reaction::Nothing
        }
    }
}

/// Only inotify reports a close.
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
