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
/// moment later, and the guard must not restore it. In `temp-sensor.md`, the word is only a word.
pub(super) fn is_temporary(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let mut start = 0;
    let is_mark = |word: &str| {
        let (before, after) = (&name[..start], &name[start + word.len()..]);
        start += word.len() + 1;
        let word = word.trim_end_matches(char::is_numeric).to_lowercase();
        ["tmp", "temp", "swp"].contains(&&*word) && is_set_apart(file, before, &word, after)
    };
    name.starts_with(".#") || name.ends_with('~') || name.split(SEPARATORS).any(is_mark)
}

const SEPARATORS: [char; 4] = ['.', '-', '_', ' '];

/// Whether a word such as `tmp` is no part of a title: it stands between dots, with at most a random
/// ending, or was added to the name of a file beside it.
fn is_set_apart(file: &Path, before: &str, word: &str, after: &str) -> bool {
    // A name that is hidden, or has no extension after the word, is not one that a person chose.
    let Some(dot) = after.find('.').filter(|_| !before.starts_with('.')) else {
        return true;
    };
    let is_random = |part: &str| {
        let is_mixed = part.chars().skip(1).any(|c| !c.is_lowercase());
        part.chars().all(char::is_numeric) || (is_mixed && word != "temp")
    };
    let is_beside = |name: &str| file.with_file_name(name).is_file();
    if !after[..dot].split(SEPARATORS).all(is_random) {
        let is_adjective = word == "temp" && !after.starts_with('_');
        return before.is_empty() && !is_adjective && is_beside(&after[1..]);
    }
    before.is_empty()
        || before.ends_with('.')
        || is_beside(&[before.trim_end_matches(SEPARATORS), &after[dot..]].concat())
}

/// Whether it is a folder that no search goes into. A glob may still name it.
pub(super) fn is_unsearched(name: &std::ffi::OsStr) -> bool {
    [".git", ".stateguard", "node_modules", "target"]
        .iter()
        .any(|unsearched| name == *unsearched)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_in_a_title_makes_no_temporary_file() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["plan.json", "sensor.md"] {
            std::fs::write(folder.path().join(name), "{}").unwrap();
        }
        let drafts = "plan.tmp.json a.TEMP.md a.json.tmp42 a.json.tmp-abc .temp-a.json .a_tmp.md a.tmp-4f2a.md \
            tmp.Xy3k.json tmp_x7kq.json temp.md temp-12.json plan-tmp.json plan_temp_81.json temp_plan.json \
            tmp-plan.json a.json~ .#a.md .a.md.swp";
        let titles = "temp-sensor.md fix-temp-files.md read-temp.md tmp-cleanup.md temp_sensor.json \
            1.2.temp-sensor.md 003-temp.md temp-ds18b20.md template.md olá-temp-água.md";
        for (names, is_draft) in [(drafts, true), (titles, false)] {
            for name in names.split(' ') {
                assert_eq!(is_temporary(&folder.path().join(name)), is_draft, "{name}");
            }
        }
    }
}
