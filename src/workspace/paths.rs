//! Gives a path its one spelling, and tells a file's path from a workspace's.

use std::path::{Component, Path, PathBuf};

use crate::{
    document::Format,
    error::{Error, Result},
    os::names,
    text,
};

/// The one spelling of a path that a person or an agent gave: absolute, with links resolved, and in
/// the disk's letter case, as far as it exists.
pub fn resolve(path: &Path) -> PathBuf {
    let real = follow_links(path);
    // The other systems answer in the disk's letter case by themselves.
    if cfg!(target_os = "linux") {
        names::as_listed(&real)
    } else {
        real
    }
}

/// An absolute path with links resolved, as far as it exists.
pub fn follow_links(path: &Path) -> PathBuf {
    // `absolute` refuses an empty path, which means the current folder.
    let path = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.to_owned());
    let last = path.components().next_back();
    match (names::canonicalize(&path), path.parent(), last) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(Component::ParentDir)) => follow_links(parent)
            .parent()
            .map_or(path.clone(), Path::to_owned),
        (_, Some(parent), Some(last)) => follow_links(parent).join(last),
        _ => path,
    }
}

/// A path that does not exist yet is a file if it ends like one of the formats, and otherwise a workspace.
pub fn names_a_file(path: &Path) -> bool {
    match path.metadata() {
        Ok(found) if found.is_file() || found.is_dir() => found.is_file(),
        _ => Format::of_path(path) != Format::JsonOrText,
    }
}

/// Fails for a missing workspace, which is probably a typo. A missing file is fine, since the guard
/// can wait for it.
pub fn check_subject(path: &Path) -> Result<()> {
    if path.exists() || names_a_file(path) {
        return Ok(());
    }
    Err(Error::new(
        format!("there is no folder {}", text::path(path)),
        "check the path",
    ))
}

/// Joins with the platform's separator, so that a file's path has only one spelling.
pub(super) fn join(root: &Path, relative: &str) -> PathBuf {
    relative
        .split('/')
        .filter(|part| !part.is_empty())
        .fold(root.to_owned(), |path, part| path.join(part))
}

/// Whether this looks like a writer's temporary file, such as `plan.tmp.json`. It is renamed away a
/// moment later, and the guard must not restore it.
pub(super) fn is_temporary(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default();
    let name = name.to_string_lossy().to_lowercase();
    let is_draft =
        |word: &str| ["tmp", "temp", "swp"].contains(&word.trim_end_matches(char::is_numeric));
    name.starts_with(".#")
        || name.ends_with('~')
        || name.split(|c: char| !c.is_alphanumeric()).any(is_draft)
}

/// Whether it is a folder that no search goes into. A glob may still name it.
pub(super) fn is_unsearched(name: &std::ffi::OsStr) -> bool {
    [".git", ".stateguard", "node_modules", "target"]
        .iter()
        .any(|unsearched| name == *unsearched)
}
