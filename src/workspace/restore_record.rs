//! The latest `restore` of many files that was run in a workspace. It is written before any file is, so that
//! `status` can say how to finish or undo one that a crash has cut short.

use std::{fs, path::Path};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::home::Home;
use crate::{
    error::{IoContext, Result},
    os::optional,
    store::{key, read_json, write_json},
};

const RESTORES: &str = "restores";

#[derive(Serialize, Deserialize)]
pub struct RestoreRecord {
    pub began: Timestamp,
    /// The arguments that repeat it from any folder, quoted for a shell.
    pub arguments: String,
    pub is_finished: bool,
}

impl RestoreRecord {
    pub fn read(home: &Home, root: &Path) -> Option<Self> {
        read_json(&home.store_root.open(RESTORES).ok()?, &name(root))
    }

    pub fn write(&self, home: &Home, root: &Path) -> Result<()> {
        let folder = home.store_root.make(RESTORES)?;
        write_json(&folder, &name(root), self)?;
        folder.sync_file(&name(root)).cannot("sync", folder.path())
    }

    pub fn remove(home: &Home, root: &Path) -> Result<()> {
        let file = home.store_root.path.join(RESTORES).join(name(root));
        optional(fs::remove_file(&file))
            .cannot("remove", &file)
            .map(drop)
    }

    pub fn undo_arguments(&self) -> String {
        format!("--undo {}", self.began)
    }
}

fn name(root: &Path) -> String {
    format!("{}.json", key(root))
}
