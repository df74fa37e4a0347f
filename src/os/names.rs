//! Says when two spellings of a path are one file.
//!
//! Windows, macOS and some mounts on Linux ignore the case of letters, and macOS also ignores whether
//! an accent is composed. Each disk, and even each folder, may differ, so the file system is asked.

use std::{
    ffi::{OsStr, OsString},
    io,
    path::{Component, Path, PathBuf},
};

use crate::text::fold;

pub fn fold_path(path: &Path) -> PathBuf {
    fold(&path.to_string_lossy()).into()
}

/// It reads the disk only if the two differ in nothing but spelling. Neither has to exist.
pub fn are_same(one: &Path, other: &Path) -> bool {
    if one == other || fold_path(one) != fold_path(other) {
        return one == other;
    }
    let mut folder = PathBuf::new();
    one.components().zip(other.components()).all(|(a, b)| {
        let is_same = a == b || is_one_entry(&folder, a.as_os_str(), b.as_os_str());
        folder.push(a);
        is_same
    })
}

/// The same as `path.starts_with(folder)`, in any spelling.
pub fn is_within(path: &Path, folder: &Path) -> bool {
    let start: PathBuf = path
        .components()
        .take(folder.components().count())
        .collect();
    are_same(&start, folder)
}

fn is_one_entry(folder: &Path, a: &OsStr, b: &OsStr) -> bool {
    match (exists(folder, a), exists(folder, b)) {
        (true, true) => entries(folder).filter(|it| it == a || it == b).count() < 2,
        (false, false) => ignores_case(folder),
        _ => false,
    }
}

/// It tries a name in the folder, or in the nearest one above that has any.
pub fn ignores_case(folder: &Path) -> bool {
    let try_name = |folder: &Path, name: OsString| {
        let other = in_other_case(&name)?;
        let is_same = exists(folder, &other) && is_one_entry(folder, &name, &other);
        // A file that has gone meanwhile shows nothing.
        (is_same || exists(folder, &name)).then_some(is_same)
    };
    let try_folder = |folder| entries(folder).find_map(|name| try_name(folder, name));
    folder.ancestors().find_map(try_folder).unwrap_or(false)
}

/// The path as its folders list it, as far as it exists.
pub fn as_listed(path: &Path) -> PathBuf {
    as_listed_below(Path::new(""), path)
}

/// The same, for a path inside a folder whose own spelling is settled.
pub fn as_listed_below(folder: &Path, path: &Path) -> PathBuf {
    let mut listed = folder.to_owned();
    for part in path.strip_prefix(folder).unwrap_or(path).components() {
        let spelt = match part {
            Component::Normal(name) => listed_name(&listed, name),
            _ => None,
        };
        listed.push(spelt.as_deref().unwrap_or(part.as_os_str()));
    }
    listed
}

fn listed_name(folder: &Path, name: &OsStr) -> Option<OsString> {
    // Reading a large folder is slow, and one that tells spellings apart shows that at once.
    if (name.is_ascii() && !exists(folder, &in_other_case(name)?)) || !exists(folder, name) {
        return None;
    }
    let folded = fold(name.to_str()?);
    let alike = entries(folder).filter(|it| it.to_str().is_some_and(|it| fold(it) == folded));
    alike.max_by_key(|it| it == name)
}

fn in_other_case(name: &OsStr) -> Option<OsString> {
    let spellings = [name.to_ascii_uppercase(), name.to_ascii_lowercase()];
    spellings.into_iter().find(|other| other != name)
}

fn exists(folder: &Path, name: &OsStr) -> bool {
    folder.join(name).symlink_metadata().is_ok()
}

fn entries(folder: &Path) -> impl Iterator<Item = OsString> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name())
}

/// Windows answers with `\\?\C:\…`, which people and other programs do not use. The prefix is
/// dropped wherever that leaves the same path, however long, so that a file is always under its folder.
pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    let plain = real.to_str().and_then(|real| real.strip_prefix(r"\\?\"));
    let is_same =
        |plain: &&str| std::path::absolute(plain).is_ok_and(|it| it.as_os_str() == *plain);
    Ok(plain.filter(is_same).map_or(real.clone(), Into::into))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is right depends on the disk that the test runs on, so a read through the other name decides.
    #[test]
    fn two_spellings_are_the_same_file_just_where_the_file_system_says_so() {
        for (name, other) in [("Plan.md", "plan.MD"), ("a\u{e7}o.md", "ac\u{327}o.md")] {
            let scratch = tempfile::tempdir().unwrap();
            let folder = canonicalize(scratch.path()).unwrap();
            let (name, other) = (folder.join(name), folder.join(other));
            std::fs::write(&name, "one").unwrap();
            let is_shared = other.exists();
            assert_eq!(are_same(&name, &other), is_shared);
            assert_eq!(as_listed(&other) == name, is_shared);
            std::fs::write(&other, "two").unwrap();
            assert_eq!(are_same(&name, &other), is_shared);
            assert_eq!(as_listed(&other) == name, is_shared);
            assert!(!are_same(&name, &folder.join("other.md")));
        }
    }
}
