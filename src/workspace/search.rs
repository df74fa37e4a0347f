//! Finds the files that a workspace guards now, and the folders in which more could appear.

use std::{
    collections::HashSet,
    path::{Component, Path, PathBuf},
};

use walkdir::{DirEntry, WalkDir};

use super::{
    CONFIG, ConfigSource, GuardedFile, Workspace, exists_or_has_history, follow_links,
    guarded_file::was_renamed, home::Home, join, names_a_file, outside::Place,
    paths::is_unsearched,
};
use crate::{
    error::{Error, Hint, Result},
    policy::{FilePath, preset},
    store::Store,
    text,
};

impl Workspace {
    /// Every guarded file. An optional file or a glob's match is one only if it exists or has
    /// history.
    pub fn files(&self) -> Vec<GuardedFile> {
        let mut files = self.files_and_former_names();
        files.retain(|guarded| self.renames.is_empty() || !was_renamed(guarded));
        files
    }

    /// The same, and the names that files had before they were renamed.
    pub fn files_and_former_names(&self) -> Vec<GuardedFile> {
        let mut files = self.files_inside();
        files.extend(self.files_outside());
        self.git
            .answers
            .set_files(files.iter().map(|it| it.path.clone()).collect());
        files
    }

    fn files_inside(&self) -> Vec<GuardedFile> {
        let Some(config) = &self.config else {
            let default = self.guarded_file(&join(&self.root, preset::DEFAULT_PATH));
            return Vec::from_iter(default);
        };
        let mut paths = Vec::new();
        let mut required = HashSet::new();
        for section in &config.sections {
            let path = join(&self.root, section.path.as_str());
            if section.path.is_glob() {
                let found = search(&self.root, &section.path);
                let files = found.filter(|entry| !entry.file_type().is_dir());
                paths.extend(files.map(DirEntry::into_path));
                // A file of this very name may be where a glob does not search.
                paths.extend(path.is_file().then_some(path));
                continue;
            }
            if !section.policy.is_optional() && !self.is_removed_worktree() {
                required.insert(self.own_spelling(&path));
            }
            paths.push(path);
        }
        if self.awaited_paths().any(FilePath::is_glob) {
            // A match that was deleted can be found only by its store.
            paths.extend(self.store_root.known_files_in(&self.root));
        }
        paths.extend(self.renames.keys().map(|path| self.root.join(path)));
        let (mut seen, mut spelt) = (HashSet::new(), HashSet::new());
        paths
            .iter()
            .filter(|path| seen.insert(path.as_os_str()))
            .filter(|path| !path.components().any(|part| part == Component::ParentDir))
            .filter_map(|path| self.guarded_file(path))
            .filter(|guarded| spelt.insert(guarded.path.clone()))
            .filter(|guarded| required.contains(&guarded.path) || exists_or_has_history(guarded))
            .collect()
    }

    /// What a path given to `watch` or `add` stands for: a workspace's files, or one file.
    pub fn of_subject(home: &Home, path: &Path) -> Result<(Self, Vec<GuardedFile>)> {
        if names_a_file(path) {
            return Self::of_file(home, path)
                .map(|(workspace, guarded)| (workspace, vec![guarded]));
        }
        let workspace = Self::at(home, path)?;
        let guarded_files = workspace.files();
        Ok((workspace, guarded_files))
    }

    /// Its files. Fails if all that makes it a workspace is a configuration that nobody approved.
    pub fn approved_files(&self) -> Result<Vec<GuardedFile>> {
        let files = self.files();
        let has_default = || {
            files.iter().any(|guarded| {
                guarded.folder().exists()
                    || Store::path_for(&guarded.store_root, &guarded.path).exists()
            })
        };
        if self.config.is_none() && self.root.join(CONFIG).exists() && !has_default() {
            ConfigSource::read(&self.root, &self.configs)?;
            let file = text::path(&self.root.join(CONFIG));
            let hint = "read it, then run " + Hint::stateguard("approve");
            return Err(Error::new(format!("nobody has approved {file}"), hint));
        }
        Ok(files)
    }

    /// Whether more files can come to be guarded with no change to the configuration.
    pub fn awaits_files(&self) -> bool {
        self.awaited_paths().next().is_some()
            || !self.renames.is_empty()
            || self.outside.places().next().is_some()
    }

    /// The folders in which such a file, or a folder on the way to one, could appear. Some may not
    /// exist yet.
    pub fn awaited_folders(&self) -> Vec<PathBuf> {
        // A file may be made anew under the name that another has left.
        let left = self
            .renames
            .values()
            .flat_map(|first| first.ancestors().skip(1));
        let mut folders = Vec::from_iter(
            left.filter(|it| *it != Path::new(""))
                .map(|folder| self.root.join(folder)),
        );
        folders.extend(self.folders_outside());
        for path in self.awaited_paths() {
            let (top, depth) = path.reach();
            let top = join(&self.root, &top);
            let inside = top.ancestors().take_while(|folder| *folder != self.root);
            folders.extend(inside.map(Path::to_owned));
            if depth > 1 {
                let below = search(&self.root, path)
                    .filter(|entry| entry.file_type().is_dir() && entry.depth() < depth);
                folders.extend(below.map(DirEntry::into_path));
            }
        }
        folders
    }

    /// Whether a folder at this path could hold such a file, at any depth. This does not touch the
    /// disk.
    pub fn awaits_files_under(&self, folder: &Path) -> bool {
        let is_on_the_way = |place: &Place| {
            place.folder.starts_with(folder)
                || (place.name.is_none() && folder.starts_with(&place.folder))
        };
        self.outside.places().any(is_on_the_way)
            || self.awaited_paths().any(|path| {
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
}

/// The files and folders under `root` that the glob matches.
pub(super) fn matches_in(root: &Path, glob: &FilePath) -> impl Iterator<Item = PathBuf> {
    let paths = search(root, glob).map(DirEntry::into_path);
    paths.filter(move |path| {
        path.strip_prefix(root)
            .is_ok_and(|inside| glob.matches(inside))
    })
}

/// All that is where the glob's matches could be.
fn search(root: &Path, glob: &FilePath) -> impl Iterator<Item = DirEntry> + use<> {
    let (top, depth) = glob.reach();
    let top = join(root, &top);
    let depth = if follow_links(&top).starts_with(root) {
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
