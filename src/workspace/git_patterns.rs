//! Names guarded files in the way of git's attributes, for the merge driver.

use std::path::Path;

use super::GuardedFile;
use crate::{
    git::{Repository, merge_driver::literal_pattern},
    policy::FilePath,
};

/// Nothing for a file outside the repository.
pub fn of_file(repository: &Repository, guarded: &GuardedFile) -> Option<String> {
    let is_inside = guarded.path.starts_with(&repository.top);
    is_inside.then(|| literal_pattern(&repository.name_of(&guarded.path)))
}

/// The pattern for a path in the configuration of the workspace at `root`. It also covers files
/// that are made later. Nothing for a glob with `{a,b}`, which git does not support.
pub fn of_section(repository: &Repository, root: &Path, path: &FilePath) -> Option<String> {
    if path.as_str().contains('{') || !root.starts_with(&repository.top) {
        return None;
    }
    let root = literal_pattern(&repository.name_of(root));
    let pattern = format!("{root}/{}", path.as_str());
    Some(pattern.trim_start_matches('/').to_owned())
}
