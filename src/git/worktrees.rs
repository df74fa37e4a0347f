//! Lists the work trees of a repository, from git's own files. This starts no process.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::os::names;

/// The folder in which git keeps a folder for each work tree that `git worktree add` made.
pub const WORKTREES: &str = "worktrees";

/// The top of the first work tree. A bare repository has none.
pub fn main_top(common_folder: &Path) -> Option<&Path> {
    common_folder
        .parent()
        .filter(|_| common_folder.ends_with(".git"))
}

/// The git folders of the other work trees.
pub fn linked_git_folders(common_folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(common_folder.join(WORKTREES));
    let entries = entries.into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).collect();
    folders.sort();
    folders
}

/// The tops of those work trees that still exist.
pub fn linked_tops(common_folder: &Path) -> Vec<PathBuf> {
    linked_git_folders(common_folder)
        .iter()
        .filter_map(|folder| Some(path_in(folder, "gitdir")?.parent()?.to_owned()))
        .collect()
}

/// The path that one of git's files holds, with links resolved. It may be relative to `folder`.
pub(super) fn path_in(folder: &Path, name: &str) -> Option<PathBuf> {
    names::canonicalize(&folder.join(first_line(&folder.join(name))?)).ok()
}

pub(super) fn first_line(file: &Path) -> Option<String> {
    // Reading a pipe would never end.
    let bytes = fs::read(Some(file).filter(|file| file.is_file())?).ok()?;
    Some(String::from_utf8_lossy(&bytes).lines().next()?.to_owned())
}
