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
    disk::{
        store::Store,
        workspace::{CONFIG, Target, Workspace, resolve},
    },
    guard::Writers,
};

/// Which paths matter to a post.
#[derive(Default)]
pub struct Interest {
    workspace: Option<Workspace>,
    /// Each guarded file, and where its bytes really are if that is elsewhere.
    files: Vec<(PathBuf, Option<PathBuf>)>,
    claims: Vec<PathBuf>,
    approval: PathBuf,
}

pub enum Meaning {
    Nothing,
    Touched(PathBuf, Option<Writers>),
    Survey(Duration),
}

impl Interest {
    pub fn new<'a>(
        workspace: &Workspace,
        targets: impl Iterator<Item = &'a Target> + Clone,
    ) -> Self {
        let elsewhere = |file: &Path| Some(resolve(file)).filter(|real| real != file);
        Self {
            workspace: Some(workspace.clone()),
            files: targets
                .clone()
                .map(|target| (target.file.clone(), elsewhere(&target.file)))
                .collect(),
            claims: targets
                .map(|target| Store::claim_folder(&target.vault, &target.file))
                .collect(),
            approval: workspace.approval_path(),
        }
    }

    pub fn meaning(&self, path: &Path, kind: EventKind) -> Meaning {
        if let Some((file, _)) = self
            .files
            .iter()
            .find(|(file, real)| file == path || real.as_deref() == Some(path))
        {
            // The two halves of a rename have come already.
            return if kind == EventKind::Modify(ModifyKind::Name(RenameMode::Both)) {
                Meaning::Nothing
            } else {
                Meaning::Touched(file.clone(), writers(kind))
            };
        }
        let Some(workspace) = &self.workspace else {
            return Meaning::Nothing;
        };
        let removed = matches!(kind, EventKind::Remove(_));
        let renamed = matches!(kind, EventKind::Modify(ModifyKind::Name(_)));
        if self
            .claims
            .iter()
            .any(|claim| (removed && path.starts_with(claim)) || (renamed && path == claim))
        {
            // Whoever is deleting the store gets time to finish.
            return Meaning::Survey(Duration::from_millis(100));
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
            && (new_folder || workspace.target_for(path).is_some());
        if on_the_way || may_match || self.approval == path {
            Meaning::Survey(Duration::ZERO)
        } else if path.file_name() == Some(CONFIG.as_ref()) {
            Meaning::Survey(Duration::from_millis(100))
        } else {
            Meaning::Nothing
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
