//! The workspaces whose folder is no longer there, and what is still kept for them.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use super::transfer::Transfers;
use crate::{
    document::Digest,
    error::{IoContext, Result},
    file::read_bounded,
    os::{disk, optional},
    store::Store,
    workspace::{
        Workspace, approval, home::Home, outside::OutsideFiles, place::Place, resolve,
        restore_record::RestoreRecord, setup_record,
    },
};

pub struct GoneWorkspace {
    pub root: PathBuf,
    /// Those of its files that have a store.
    pub files: Vec<PathBuf>,
    /// Whether the folder may come back when a disk is mounted.
    pub may_be_unmounted: bool,
}

/// Sorted by path.
pub fn list(home: &Home) -> Vec<GoneWorkspace> {
    let store_root = &home.store_root;
    let mut files_by_root: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
    for place in Place::all(store_root) {
        files_by_root.entry(place.root).or_default();
    }
    for file in store_root.known_files() {
        // A label cannot hold a path that is not UTF-8, so such a file only seems to be missing.
        if is_missing(&file) && Store::path_for(store_root, &file).exists() {
            files_by_root
                .entry(root_of(home, &file))
                .or_default()
                .push(file);
        }
    }
    files_by_root
        .into_iter()
        .filter(|(root, files)| is_missing(root) && is_worth_listing(home, root, files))
        .map(|(root, files)| GoneWorkspace {
            may_be_unmounted: root.is_absolute() && may_be_unmounted(home, &root),
            root,
            files,
        })
        .collect()
}

/// A guard that was still looking at a moved workspace's old path may leave an empty store there.
fn is_worth_listing(home: &Home, root: &Path, files: &[PathBuf]) -> bool {
    let is_empty = |file: &PathBuf| {
        let store = Store::open(&home.store_root, file).ok().flatten();
        store.is_some_and(|store| store.is_empty().unwrap_or(false))
    };
    Place::read(&home.store_root, root).is_some()
        || home.is_added(root)
        || !files.iter().all(is_empty)
}

/// A path that cannot be looked at, as for lack of permission, is not known to be missing.
///
/// A store whose label has a relative path belongs to no workspace, but may hold the only copy of a
/// write. So it counts as gone, and stays until a person deletes it.
fn is_missing(path: &Path) -> bool {
    use io::ErrorKind::{NotADirectory, NotFound};
    path.is_relative()
        || path
            .metadata()
            .is_err_and(|error| matches!(error.kind(), NotFound | NotADirectory))
}

/// The nearest folder on record that is gone too. A store from before there were records is judged
/// by its path alone.
fn root_of(home: &Home, file: &Path) -> PathBuf {
    if file.is_relative() {
        return file.to_owned();
    }
    let mut missing_folders = file
        .ancestors()
        .skip(1)
        .take_while(|folder| is_missing(folder));
    if let Some(root) = missing_folders.find(|root| Place::read(&home.store_root, root).is_some()) {
        return root.to_owned();
    }
    match Workspace::of_file(home, file) {
        Ok((workspace, _)) => workspace.root,
        Err(_) => file.parent().unwrap_or(file).to_owned(),
    }
}

fn may_be_unmounted(home: &Home, root: &Path) -> bool {
    let Some(nearest) = root.ancestors().find(|folder| folder.is_dir()) else {
        return true;
    };
    match Place::read(&home.store_root, root).and_then(|place| place.mount_point) {
        Some(recorded) => disk::mount_point(&resolve(nearest)) != Some(recorded),
        // With no record, go by what an unmounted disk leaves: an empty folder, or none.
        None => {
            let has_entries = fs::read_dir(nearest).is_ok_and(|mut names| names.next().is_some());
            Some(nearest) != root.parent() || !has_entries
        }
    }
}

impl GoneWorkspace {
    /// Whether a file under `root` holds the very bytes that it last held in this workspace.
    pub fn resembles(&self, home: &Home, root: &Path) -> bool {
        let is_same = |old: &PathBuf| {
            let new = root.join(old.strip_prefix(&self.root).ok()?);
            let store = Store::open(&home.store_root, old).ok()??;
            let baseline = store.journal().ok()?.state().baseline?;
            let is_same_size = new.is_file() && new.metadata().ok()?.len() == baseline.size;
            Some(is_same_size && Digest::of(&read_bounded(&new).ok()?) == baseline.digest)
        };
        self.files.iter().any(|old| is_same(old) == Some(true))
    }

    /// How many bytes its stores hold.
    pub fn size(&self, home: &Home) -> u64 {
        let open = |file: &PathBuf| Store::open(&home.store_root, file).ok()?;
        self.files
            .iter()
            .filter_map(open)
            .map(|store| store.size())
            .sum()
    }

    /// Deletes its stores, its approval and the record of its setup, and takes it off the daemon's
    /// list.
    pub fn delete(&self, home: &Home) -> Result<()> {
        let _transfers = Transfers::begin(home)?;
        // The daemon lets go first, or it would make the stores again.
        for path in self.files.iter().chain([&self.root]) {
            home.remove(path)?;
        }
        for file in &self.files {
            Store::delete(&home.store_root, file)?;
        }
        let approval = approval::path(&home.store_root, &self.root);
        optional(fs::remove_file(&approval)).cannot("delete", &approval)?;
        setup_record::remove(home, &self.root)?;
        OutsideFiles::clear(&home.store_root, &self.root)?;
        RestoreRecord::remove(home, &self.root)?;
        match Place::read(&home.store_root, &self.root) {
            Some(place) => place.remove(&home.store_root),
            None => Ok(()),
        }
    }
}
