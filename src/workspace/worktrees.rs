//! A git worktree of an added workspace is guarded too. It has a history of its own, and obeys the
//! configuration that was approved in the added workspace, which is called its original.

use std::path::{Path, PathBuf};

use super::home::Home;
use crate::git::{Repository, worktrees};

/// The added workspace that is at the same place as `root`, in another work tree.
pub fn original_of(home: &Home, root: &Path, repository: &Repository) -> Option<PathBuf> {
    let common_folder = &repository.common_folder;
    if *common_folder == repository.git_folder {
        return None;
    }
    // Any folder can claim to belong to a repository, so the repository must agree.
    let linked = worktrees::linked_tops(common_folder);
    if !linked.contains(&repository.top) {
        return None;
    }
    worktrees::main_top(common_folder)
        .into_iter()
        .chain(linked.iter().map(PathBuf::as_path))
        .filter(|top| *top != repository.top)
        .filter_map(|top| same_place(root, repository, top))
        .find(|other| home.is_added(other))
}

/// For a linked work tree, the same place in the first one.
pub(super) fn in_main_tree(root: &Path, repository: &Repository) -> Option<PathBuf> {
    let top = worktrees::main_top(&repository.common_folder)?;
    same_place(root, repository, top).filter(|other| other != root)
}

/// The same workspace in each linked work tree that has it.
pub fn copies_of(root: &Path, repository: &Repository) -> Vec<PathBuf> {
    let common_folder = &repository.common_folder;
    // The folder of a work tree that was deleted by hand may hold another repository by now.
    let belongs = |copy: &PathBuf| {
        Repository::holding(copy).is_some_and(|other| other.common_folder == *common_folder)
    };
    worktrees::linked_tops(common_folder)
        .iter()
        .filter_map(|top| same_place(root, repository, top))
        .filter(|copy| copy != root && copy.is_dir() && belongs(copy))
        .collect()
}

fn same_place(root: &Path, repository: &Repository, other_top: &Path) -> Option<PathBuf> {
    let inside = root.strip_prefix(&repository.top).ok()?;
    Some(other_top.iter().chain(inside).collect())
}
