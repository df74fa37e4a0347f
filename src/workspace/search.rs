//! Finds the files that a workspace guards now, and the folders in which more could appear.

use std::{
    collections::HashSet,
    path::{Component, Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use super::{GuardedFile, Workspace, join, resolve};
use crate::{
    policy::{FilePath, preset},
    store::Store,
};

/// A glob does not search these unless it names them.
const UNSEARCHED: [&str; 4] = [".git", ".stateguard", "node_modules", "target"];

/// A store that cannot be read counts as history, so that its fault is reported.
pub fn exists_or_has_history(guarded: &GuardedFile) -> bool {
    if guarded.path.symlink_metadata().is_ok() {
        return true;
    }
    match guarded.store() {
        Ok(Some(store)) => store.journal().map_or(true, |journal| journal.size() > 0),
        Ok(None) => false,
        Err(_) => true,
    }
}

impl Workspace {
    /// Every guarded file. An optional file or a glob's match is one only if it exists or has
    /// history.
    pub fn files(&self) -> Vec<GuardedFile> {
        let Some(config) = &self.config else {
            return self
                .guarded_file(&join(&self.root, preset::DEFAULT_PATH))
                .into_iter()
                .collect();
        };
        let mut paths = Vec::new();
        let mut required = HashSet::new();
        for section in &config.sections {
            let path = join(&self.root, section.path.as_str());
            if section.path.is_glob() {
                let found = self.search(&section.path);
                let files = found.filter(|entry| !entry.file_type().is_dir());
                paths.extend(files.map(DirEntry::into_path));
                // A file of this very name may be where a glob does not search.
                paths.extend(path.is_file().then_some(path));
                continue;
            }
            if !section.policy.is_optional() {
                required.insert(path.clone());
            }
            paths.push(path);
        }
        if self.awaited_paths().any(FilePath::is_glob) {
            // A match that was deleted can be found only by its store.
            paths.extend(Store::known_files_in(&self.store_root, &self.root));
        }
        let mut seen = HashSet::new();
        paths
            .iter()
            .filter(|path| seen.insert(*path))
            .filter(|path| !path.components().any(|part| part == Component::ParentDir))
            .filter_map(|path| self.guarded_file(path))
            .filter(|guarded| required.contains(&guarded.path) || exists_or_has_history(guarded))
            .collect()
    }

    /// Whether more files can come to be guarded with no change to the configuration.
    pub fn awaits_files(&self) -> bool {
        self.awaited_paths().next().is_some()
    }

    /// The folders in which such a file, or a folder on the way to one, could appear. Some may not
    /// exist yet.
    pub fn awaited_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for path in self.awaited_paths() {
            let (top, depth) = path.reach();
            let top = join(&self.root, &top);
            let inside = top.ancestors().take_while(|folder| *folder != self.root);
            folders.extend(inside.map(Path::to_owned));
            if depth > 1 {
                let below = self
                    .search(path)
                    .filter(|entry| entry.file_type().is_dir() && entry.depth() < depth);
                folders.extend(below.map(DirEntry::into_path));
            }
        }
        folders
    }

    /// Whether a folder at this path could hold such a file, at any depth. This does not touch the
    /// disk.
    pub fn awaits_files_under(&self, folder: &Path) -> bool {
        self.awaited_paths().any(|path| {
            let (top, depth) = path.reach();
            let top = join(&self.root, &top);
            match folder.strip_prefix(&top) {
                Ok(below) => below.iter().count() < depth && !below.iter().any(is_unsearched),
                Err(_) => top.starts_with(folder),
            }
        })
    }

    /// The globs, and the paths of optional files.
    fn awaited_paths(&self) -> impl Iterator<Item = &FilePath> {
        self.config
            .iter()
            .flat_map(|config| &config.sections)
            .filter(|section| section.path.is_glob() || section.policy.is_optional())
            .map(|section| &section.path)
    }

    fn search(&self, glob: &FilePath) -> impl Iterator<Item = DirEntry> + use<> {
        let (top, depth) = glob.reach();
        let top = join(&self.root, &top);
        let depth = if resolve(&top).starts_with(&self.root) {
            depth
        } else {
            0
        };
        WalkDir::new(top)
            .max_depth(depth)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !is_unsearched(entry.file_name()))
            .flatten()
    }
}

fn is_unsearched(name: &std::ffi::OsStr) -> bool {
    UNSEARCHED.iter().any(|unsearched| name == *unsearched)
}
