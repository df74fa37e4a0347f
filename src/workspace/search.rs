//! Finds the files that a workspace guards now, and the folders in which more could appear.

use std::{
    collections::HashSet,
    path::{Component, Path, PathBuf},
    sync::Arc,
};

use super::{
    CONFIG, ConfigSource, GuardedFile, Workspace, exists_or_has_history, guarded_file::was_renamed,
    home::Home, join, names_a_file, outside::Place, paths::is_unsearched, walk::Walk,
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
        self.find_files(&mut Walk::default())
    }

    /// The same, with the [awaited folders](Self::awaited_folders).
    pub fn files_and_folders(&self) -> (Vec<GuardedFile>, Vec<PathBuf>) {
        let mut walk = Walk::default();
        (self.find_files(&mut walk), self.find_folders(&mut walk))
    }

    /// Its files, and the names that they had before they were renamed.
    pub fn files_and_former_names(&self) -> Vec<GuardedFile> {
        self.find_all_names(&mut Walk::default())
    }

    fn find_files(&self, walk: &mut Walk) -> Vec<GuardedFile> {
        let mut files = self.find_all_names(walk);
        files.retain(|guarded| self.renames.is_empty() || !was_renamed(guarded));
        files
    }

    fn find_all_names(&self, walk: &mut Walk) -> Vec<GuardedFile> {
        let mut files = self.files_inside(walk);
        files.extend(self.files_outside());
        let paths: Arc<[_]> = files.iter().map(|guarded| guarded.path.clone()).collect();
        self.git.answers.set_files(paths.clone());
        self.sighting.set_files(paths);
        files
    }

    fn files_inside(&self, walk: &mut Walk) -> Vec<GuardedFile> {
        let Some(config) = &self.config else {
            let default = self.guarded_file(&join(&self.root, preset::DEFAULT_PATH));
            return Vec::from_iter(default);
        };
        // Each with whether a search has just found it there, and with no link on its way.
        let mut paths: Vec<(PathBuf, bool)> = Vec::new();
        let mut seen = HashSet::new();
        let mut add = |path: &Path, is_plain| {
            if !seen.contains(path.as_os_str()) {
                seen.insert(path.as_os_str().to_owned());
                paths.push((path.into(), is_plain));
            }
        };
        let mut required = HashSet::new();
        for section in &config.sections {
            let path = join(&self.root, section.path.as_str());
            if section.path.is_glob() {
                walk.search(&self.root, &section.path, &mut |found| {
                    if !found.is_folder {
                        add(found.path, !found.is_linked);
                    }
                });
            } else if !section.policy.is_optional() && !self.is_removed_worktree() {
                required.insert(self.own_spelling(&path));
            }
            // A file of a glob's very name may be where that does not search.
            if !section.path.is_glob() || path.is_file() {
                add(&path, false);
            }
        }
        // A match that was deleted can be found only by its store.
        let mut others = Vec::new();
        if self.awaited_paths().any(FilePath::is_glob) {
            self.store_root
                .recognise(paths.iter().map(|(path, _)| path.as_path()));
            others = self.store_root.known_files_in(&self.root);
        }
        others.extend(self.renames.keys().map(|path| self.root.join(path)));
        others.retain(|path| {
            !seen.contains(path.as_os_str())
                && !path.components().any(|it| it == Component::ParentDir)
        });
        paths.extend(others.into_iter().map(|path| (path, false)));

        let is_meant = |guarded: &GuardedFile| {
            required.contains(&guarded.path) || exists_or_has_history(guarded)
        };
        let guarded = |(path, is_plain): &(PathBuf, bool)| match is_plain {
            true => Some(self.file_inside(path)?.0),
            false => self.guarded_file(path).filter(is_meant),
        };
        let mut spelt = HashSet::new();
        let files = paths.iter().filter_map(guarded);
        files
            .filter(|it| spelt.insert(it.path.clone().into_os_string()))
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
        self.find_folders(&mut Walk::default())
    }

    fn find_folders(&self, walk: &mut Walk) -> Vec<PathBuf> {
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
                walk.search(&self.root, path, &mut |found| {
                    if found.is_folder && found.levels_left > 0 {
                        folders.push(found.path.into());
                    }
                });
            }
        }
        folders.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        folders.dedup_by(|one, other| one.as_os_str() == other.as_os_str());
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
    let mut paths = Vec::new();
    Walk::default().search(root, glob, &mut |found| {
        if found
            .path
            .strip_prefix(root)
            .is_ok_and(|inside| glob.matches(inside))
        {
            paths.push(found.path.to_owned());
        }
    });
    paths.into_iter()
}
