//! The files of a project that an agent keeps in its own folder, such as its memory. Only `setup` and the
//! hooks write down where they are, and only for a built-in preset, so no configuration can reach them.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{approval::APPROVED, home::Home};
use crate::{
    error::{IoContext, Result},
    store::{Lock, StoreRoot, key, read_json, write_json},
};

/// For each place, the root of its project.
const OWNERS: &str = "outside";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OutsideFiles {
    /// The project's own folders.
    pub own: Vec<Place>,
    /// The folders that it shares with other projects.
    pub shared: Vec<Place>,
    /// What its conversations have written there, oldest first.
    pub claimed: Vec<Place>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub preset: String,
    pub folder: PathBuf,
    /// One file of the folder, if it is not about all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

impl Place {
    /// Whether it is noted for a project other than this one, which is still there.
    pub fn is_of_another(&self, home: &Home, root: &Path) -> bool {
        project_of(home, &self.path()).is_some_and(|owner| owner != root && owner.exists())
    }

    pub fn path(&self) -> PathBuf {
        self.folder
            .iter()
            .chain(self.name.iter().map(AsRef::as_ref))
            .collect()
    }
}

fn name(root: &Path) -> String {
    format!("{}.outside", key(root))
}

/// It is beside the approved configuration, so whoever watches that sees it change.
pub fn path(personal: &StoreRoot, root: &Path) -> PathBuf {
    personal.path.join(APPROVED).join(name(root))
}

impl OutsideFiles {
    pub fn read(personal: &StoreRoot, root: &Path) -> Self {
        let folder = personal.open(APPROVED).ok();
        folder
            .and_then(|folder| read_json(&folder, &name(root)))
            .unwrap_or_default()
    }

    /// Changes the record under a lock.
    pub fn update(personal: &StoreRoot, root: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let folder = personal.make(APPROVED)?;
        let busy = || "is still noting an agent's file".into();
        let _lock = Lock::take(&folder, Duration::from_secs(2), busy)?;
        let old = Self::read(personal, root);
        let mut new = old.clone();
        change(&mut new);
        if new == old {
            return Ok(());
        }
        let owners = personal.make(OWNERS)?;
        for place in new
            .places()
            .filter(|place| !old.places().any(|other| other == *place))
        {
            write_json(&owners, &key(&place.path()), &root)?;
        }
        for place in old
            .places()
            .filter(|place| !new.places().any(|other| other == *place))
        {
            let name = key(&place.path());
            if read_json::<PathBuf>(&owners, &name).is_some_and(|owner| owner == root) {
                owners.remove(name).ok();
            }
        }
        match new == Self::default() {
            true => folder.remove(name(root)).cannot("write to", folder.path()),
            false => write_json(&folder, &name(root), &new),
        }
    }

    /// Gives the record to the project's new path.
    pub fn relocate(personal: &StoreRoot, from: &Path, to: &Path) -> Result<()> {
        let moving = Self::read(personal, from);
        if moving == Self::default() {
            return Ok(());
        }
        Self::update(personal, to, |record| *record = moving)?;
        Self::clear(personal, from)
    }

    pub fn clear(personal: &StoreRoot, root: &Path) -> Result<()> {
        match path(personal, root).exists() {
            true => Self::update(personal, root, |record| *record = Self::default()),
            false => Ok(()),
        }
    }

    /// Those that are guarded.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.own.iter().chain(&self.claimed)
    }
}

/// The root of the project that this file is noted for.
pub fn project_of(home: &Home, file: &Path) -> Option<PathBuf> {
    let owners = home.store_root.open(OWNERS).ok()?;
    file.ancestors()
        .find_map(|place| read_json(&owners, &key(place)))
}
