//! Remembers which folder each workspace is, so that it can be recognised under another path.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{home::Home, resolve, worktrees};
use crate::{
    error::{IoContext, Result},
    git::{NoteList, Repository},
    os::{Folder, disk},
    store::{QUIET, StoreRoot, key, read_json, write_json},
};

pub const PLACES: &str = "places";
/// For each fingerprint, the root that has it. This spares a search through all places.
const FINGERPRINTS: &str = "fingerprints";
/// For each workspace, a folder with the roots of its worktrees, including those that are gone.
const WORKTREES: &str = "worktrees";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    pub root: PathBuf,
    pub fingerprint: Option<String>,
    /// Tells a deleted folder from one on a disk that is not mounted.
    pub mount_point: Option<PathBuf>,
    /// For a git worktree, the workspace that it is a copy of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<PathBuf>,
    /// Whether another folder was at this path before.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_made_anew: bool,
    /// For a worktree that is gone: whether none of its work is missing, so that nobody need look again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_settled: bool,
    /// Set from the start of a move, so that a move that is cut short can be finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moving: Option<Destination>,
    /// For a workspace that was set aside: what of it had been added, relative to its root.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub was_added: Vec<PathBuf>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Destination {
    pub to: PathBuf,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// The folder at the new path has the workspace's fingerprint.
    Recognised,
    /// A person said where the workspace is now.
    Named,
    /// Another workspace has moved onto its path.
    SetAside,
}

fn file_name(path: impl AsRef<Path>) -> String {
    format!("{}.json", key(path.as_ref()))
}

impl Place {
    /// As the folder is now.
    pub fn observe(store_root: &StoreRoot, root: &Path) -> Self {
        Self {
            original: original_to_note(store_root, root),
            root: root.to_owned(),
            fingerprint: disk::fingerprint(root),
            mount_point: disk::mount_point(root),
            ..Self::default()
        }
    }

    pub fn read(store_root: &StoreRoot, root: &Path) -> Option<Self> {
        read_json(&store_root.open(PLACES).ok()?, &file_name(root))
    }

    pub fn all(store_root: &StoreRoot) -> Vec<Self> {
        let Ok(places) = store_root.open(PLACES) else {
            return Vec::new();
        };
        let names = places.names().unwrap_or_default();
        names
            .iter()
            .filter_map(|name| name.to_str().filter(|name| name.ends_with(".json")))
            .filter_map(|name| read_json(&places, name))
            .collect()
    }

    /// The place on record for the folder that is now at this path, wherever that place is.
    pub fn of_folder(store_root: &StoreRoot, folder: &Path) -> Option<Self> {
        let index = store_root.open(FINGERPRINTS).ok()?;
        let fingerprint = disk::fingerprint(folder)?;
        let root: PathBuf = read_json(&index, &file_name(&fingerprint))?;
        Self::read(store_root, &root).filter(|place| place.fingerprint == Some(fingerprint))
    }

    /// Whether the folder on record is still at its path. A link left behind does not count.
    pub fn is_in_place(&self) -> bool {
        self.fingerprint == disk::fingerprint(&self.root) && resolve(&self.root) == self.root
    }

    pub fn write(&self, store_root: &StoreRoot) -> Result<()> {
        write_json(&store_root.make(PLACES)?, &file_name(&self.root), self)?;
        if let Some(original) = &self.original {
            let all = store_root.make(WORKTREES)?;
            let copies = all.make_sub(key(original)).cannot("write to", all.path())?;
            write_json(&copies, &key(&self.root), &self.root)?;
        }
        if let Some(fingerprint) = &self.fingerprint {
            let index = store_root.make(FINGERPRINTS)?;
            write_json(&index, &file_name(fingerprint), &self.root)?;
        }
        Ok(())
    }

    /// Waits until what was written is on the disk.
    pub fn sync(&self, store_root: &StoreRoot) -> Result<()> {
        let places = store_root.make(PLACES)?;
        places
            .sync_file(&file_name(&self.root))
            .and_then(|()| places.sync())
            .cannot("sync", places.path())
    }

    pub fn remove(&self, store_root: &StoreRoot) -> Result<()> {
        if let Some(fingerprint) = &self.fingerprint {
            let (index, name) = (store_root.make(FINGERPRINTS)?, file_name(fingerprint));
            if read_json(&index, &name).as_ref() == Some(&self.root) {
                index.remove(&name).cannot("write to", index.path())?;
            }
        }
        if let Some(copies) = self
            .original
            .as_ref()
            .and_then(|it| worktree_list(store_root, it))
        {
            copies.remove(key(&self.root)).ok();
        }
        if let Ok(notes) = store_root.open(QUIET) {
            notes.remove(key(&self.root)).ok();
            notes
                .remove(NoteList::file_name(store_root, &self.root))
                .ok();
        }
        let places = store_root.make(PLACES)?;
        places
            .remove(file_name(&self.root))
            .cannot("write to", places.path())
    }
}

fn original_to_note(store_root: &StoreRoot, root: &Path) -> Option<PathBuf> {
    let repository = Repository::holding(root)?;
    let added = worktrees::original_of(&Home::in_folder(&store_root.path), root, &repository);
    added.or_else(|| worktrees::in_main_tree(root, &repository))
}

fn worktree_list(store_root: &StoreRoot, original: &Path) -> Option<Folder> {
    store_root.open(WORKTREES).ok()?.sub(key(original)).ok()
}

/// The added workspace that had a worktree at this path, which is gone.
pub(super) fn original_of_removed(home: &Home, root: &Path) -> Option<PathBuf> {
    let place = (!root.exists()).then(|| Place::read(&home.store_root, root))??;
    place.original.filter(|original| home.is_added(original))
}

/// The roots of all the worktrees that this workspace is known to have had.
pub fn worktrees_of(store_root: &StoreRoot, original: &Path) -> Vec<PathBuf> {
    let Some(copies) = worktree_list(store_root, original) else {
        return Vec::new();
    };
    let names = copies.names().unwrap_or_default();
    let mut roots = Vec::from_iter(
        names
            .iter()
            .filter_map(|name| read_json(&copies, name.to_str()?)),
    );
    roots.sort();
    roots.dedup();
    roots
}

/// Records the folder at `root`, unless the path is on record already.
pub fn remember(store_root: &StoreRoot, root: &Path) {
    if !store_root.is_shared() && Place::read(store_root, root).is_none() {
        record(store_root, root);
    }
}

/// For a folder that was only there for a moment. A record that stays does no harm.
pub fn forget(store_root: &StoreRoot, root: &Path) {
    if let Some(place) = Place::read(store_root, root) {
        place.remove(store_root).ok();
    }
}

/// Records the folder at `root`, in place of any other. A failure is no error: it costs only that
/// a later move must be named by hand.
pub fn record(store_root: &StoreRoot, root: &Path) {
    // A folder that is on record under another path has history that is yet to follow it.
    if !root.is_dir() || Place::of_folder(store_root, root).is_some() {
        return;
    }
    let former = Place::read(store_root, root);
    let place = Place {
        is_made_anew: former.is_some(),
        ..Place::observe(store_root, root)
    };
    let removed = former.map_or(Ok(()), |former| former.remove(store_root));
    if let Err(error) = removed.and_then(|()| place.write(store_root)) {
        tracing::debug!("{error}");
    }
}
