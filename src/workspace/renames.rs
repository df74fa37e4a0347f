//! The guarded files that were renamed. Each stays guarded by the rules for its first name, though the
//! configuration does not name it.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use super::approval::APPROVED;
use crate::{
    error::Result,
    store::{Lock, StoreRoot, read_json, write_json},
};

/// The first name of each file, by its present one. Both are relative to the workspace.
pub type Renames = BTreeMap<PathBuf, PathBuf>;

/// It is beside the approved configuration, so whoever watches that sees it change.
pub fn path(store_root: &StoreRoot, root: &Path) -> PathBuf {
    store_root.path.join(APPROVED).join(name(store_root, root))
}

fn name(store_root: &StoreRoot, root: &Path) -> String {
    format!("{}.renamed", store_root.key(root))
}

pub(super) fn read(store_root: &StoreRoot, root: &Path) -> Renames {
    let folder = store_root.open(APPROVED).ok();
    let renames = folder.and_then(|folder| read_json(&folder, &name(store_root, root)));
    renames.unwrap_or_default()
}

pub fn add(store_root: &StoreRoot, root: &Path, from: &Path, to: &Path) -> Result<()> {
    let folder = store_root.make(APPROVED)?;
    let busy = || "is still noting a file's new name".into();
    let _lock = Lock::take(&folder, Duration::from_secs(10), busy)?;
    let mut renames = read(store_root, root);
    let first = renames.remove(from).unwrap_or(from.to_owned());
    renames.insert(to.to_owned(), first);
    write_json(&folder, &name(store_root, root), &renames)
}
