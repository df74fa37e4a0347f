//! What all runs of `setup` have changed in one workspace, kept in the user's store for `--undo`.
//! On the disk its paths are relative to the workspace, so that it holds after a move.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::agents::Installation;
use crate::{
    agents::{
        Agent,
        install::{Change, HooksFile, Part},
    },
    error::{Error, IoContext, Result},
    git::merge_driver::Registration,
    os::optional,
    text,
    workspace::{CONFIG, ConfigSource, Workspace, home::Home, resolve, setup_record},
};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Oldest first. A file is here once for each run that changed it.
    pub changes: Vec<Change>,
    pub installations: Vec<Installation>,
    pub approval: Option<Approval>,
    pub merge_driver: Option<Driver>,
    pub added_workspace: bool,
    pub installed_service: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Approval {
    pub before: Option<ConfigSource>,
    /// Each configuration that a run approved.
    pub given: Vec<ConfigSource>,
}

#[derive(Serialize, Deserialize)]
pub struct Driver {
    pub before: Registration,
    pub patterns: Vec<String>,
}

impl Record {
    pub fn read(home: &Home, root: &Path) -> Result<Option<Self>> {
        let file = setup_record::path(home, root);
        let Some(bytes) = optional(std::fs::read(&file)).cannot("read", &file)? else {
            return Ok(None);
        };
        let mut record: Self = serde_json::from_slice(&bytes).map_err(|_| {
            let file = text::path(&file);
            Error::new(
                format!("the record of an earlier setup, {file}, is damaged"),
                "delete it; `--undo` then cannot take back what that setup did",
            )
        })?;
        for path in record.paths() {
            *path = root.join(&path);
        }
        Ok(Some(record))
    }

    /// The agents that it gave hooks.
    pub fn hooked(&self) -> Vec<Agent> {
        let has_hooks = |agent: &Agent| {
            self.installations
                .iter()
                .any(|it| it.agent == *agent && it.part == Part::Hooks)
        };
        Agent::ALL.iter().copied().filter(has_hooks).collect()
    }

    pub fn write(mut self, home: &Home, root: &Path) -> Result<()> {
        for path in self.paths() {
            if let Ok(relative) = path.strip_prefix(root) {
                *path = relative.to_owned();
            }
        }
        setup_record::write(home, root, &self)
    }

    fn paths(&mut self) -> Vec<&mut PathBuf> {
        let mut paths = Vec::new();
        for change in &mut self.changes {
            paths.push(&mut change.path);
            paths.push(&mut change.kept_folder);
        }
        for installation in &mut self.installations {
            paths.push(&mut installation.file);
        }
        paths
    }
}

/// What `setup` wrote and is no longer there, as after `git clean`. Running it again brings that back.
pub fn what_is_gone(home: &Home, workspace: &Workspace) -> Vec<String> {
    let mut gone = Vec::from_iter(
        workspace
            .has_lost_configuration()
            .then(|| CONFIG.to_owned()),
    );
    let record = Record::read(home, &workspace.root)
        .ok()
        .flatten()
        .filter(|_| workspace.root.is_dir());
    for agent in record.iter().flat_map(Record::hooked) {
        let has_hooks = |file: &HooksFile| !matches!(file.installed(), Ok(None));
        if HooksFile::all(agent, &workspace.root).is_ok_and(|files| !files.iter().any(has_hooks)) {
            gone.push(format!("{}'s hooks", agent.title()));
        }
    }
    gone
}

/// Whether `setup` has installed any agent's hooks.
pub fn has_hooked(home: &Home, root: &Path) -> bool {
    let record = Record::read(home, root).ok().flatten();
    record.is_some_and(|record| !record.hooked().is_empty())
}

/// For hooks that a person has taken out of these files, so that they are not missed.
pub fn forget_hooks(home: &Home, root: &Path, files: &[PathBuf]) -> Result<()> {
    let Some(mut record) = Record::read(home, root)? else {
        return Ok(());
    };
    let is_cleared = |file: &PathBuf| files.iter().any(|other| resolve(other) == resolve(file));
    record
        .installations
        .retain(|it| it.part != Part::Hooks || !is_cleared(&it.file));
    // Hooks that come into the user's own settings from now on are another project's.
    record
        .changes
        .retain(|change| change.path.starts_with(root) || !is_cleared(&change.path));
    record.write(home, root)
}
