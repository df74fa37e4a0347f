//! What all runs of `setup` have changed in one workspace, kept in the user's store for `--undo`.
//! On the disk its paths are relative to the workspace, so that it holds after a move.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Plan, agents::Installation, service::ServicePlan};
use crate::{
    agents::install::Change,
    error::{Error, IoContext, Result},
    git::merge_driver::Registration,
    os::optional,
    text,
    workspace::{ConfigSource, home::Home, setup_record},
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

    /// Adds a run. How things stood before the first run is never replaced.
    pub fn note(&mut self, plan: &Plan) {
        self.changes.extend(plan.file_changes());
        self.installations.extend(plan.agents.installations.clone());
        if plan.approves() {
            let approval = self.approval.get_or_insert_with(|| Approval {
                before: plan.approved_before.clone(),
                given: Vec::new(),
            });
            approval.given.push(plan.configuration.clone());
        }
        if let Some(planned) = &plan.merge_driver {
            let driver = self.merge_driver.get_or_insert_with(|| Driver {
                before: planned.before.clone(),
                patterns: Vec::new(),
            });
            driver.patterns.extend(planned.patterns.clone());
        }
        self.added_workspace |= plan.adds_workspace;
        self.installed_service |= matches!(plan.service, ServicePlan::Install(_));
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
