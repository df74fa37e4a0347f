//! Where the record of a workspace's `setup` is kept. `cli/setup/record.rs` says what it holds.

use std::{
    fs,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{home::Home, place};
use crate::{
    error::{IoContext, Result},
    os::optional,
    store::{key, write_json},
};

const SETUPS: &str = "setups";

pub fn path(home: &Home, root: &Path) -> PathBuf {
    home.store_root.path.join(SETUPS).join(name(root))
}

pub fn write(home: &Home, root: &Path, record: &impl Serialize) -> Result<()> {
    // Only a workspace whose place is known can be followed, or listed as gone.
    place::remember(&home.store_root, root);
    let folder = home.store_root.make(SETUPS)?;
    write_json(&folder, &name(root), record)?;
    folder.sync_file(&name(root)).cannot("sync", folder.path())
}

/// Gives the record, if there is one, to the workspace's new path.
pub fn relocate(home: &Home, from: &Path, to: &Path) -> Result<()> {
    let old = path(home, from);
    optional(fs::rename(&old, path(home, to))).cannot("move", &old)?;
    Ok(())
}

pub fn remove(home: &Home, root: &Path) -> Result<()> {
    let file = path(home, root);
    optional(fs::remove_file(&file)).cannot("remove", &file)?;
    Ok(())
}

fn name(root: &Path) -> String {
    format!("{}.json", key(root))
}
