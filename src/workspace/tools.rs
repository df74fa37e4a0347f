//! Finds the tools that a project uses, and where their settings have put their folders.

use std::{collections::BTreeMap, path::Path};

use super::{paths::join, search::matches_in};
use crate::{
    document::{Document, Format},
    file::read_bounded,
    policy::{
        FilePath,
        preset::{MovedFolder, Tool},
    },
};

pub fn is_used(root: &Path, tool: &Tool) -> bool {
    let is_in = |folder: &String| {
        tool.found_by
            .iter()
            .any(|sign| has_match(&join(root, folder), sign))
    };
    tool.folders.iter().any(is_in)
}

pub fn has_match(root: &Path, path: &FilePath) -> bool {
    match path.is_glob() {
        true => matches_in(root, path).next().is_some(),
        false => join(root, path.as_str()).exists(),
    }
}

/// The place of each folder that is not at its usual one.
pub fn moved_folders(root: &Path, tool: &Tool) -> BTreeMap<String, FilePath> {
    let place = |moved: &MovedFolder| Some((moved.folder.clone(), new_place(root, moved)?));
    let places = tool.moved.iter().filter_map(place);
    places
        .filter(|(usual, actual)| usual != actual.as_str())
        .collect()
}

/// The text at a pointer in another program's settings.
pub fn setting(file: &Path, pointer: &str) -> Option<String> {
    let bytes = read_bounded(Some(file).filter(|file| file.is_file())?).ok()?;
    let settings = Document::read(Format::of_path(file), bytes.into()).ok()?;
    Some(settings.root().pointer(pointer)?.as_str()?.into())
}

/// Where the tool's settings put a folder, if that is a plain path inside the project.
fn new_place(root: &Path, moved: &MovedFolder) -> Option<FilePath> {
    let written = setting(&root.join(&moved.file), &moved.pointer)?;
    let relative = written
        .trim_start_matches("{project-root}/")
        .trim_end_matches('/');
    // Braces may be a variable of the tool's own, and then no folder has that name.
    let is_plain = !relative.contains(['*', '{']) || root.join(relative).is_dir();
    FilePath::try_from(FilePath::escape(relative))
        .ok()
        .filter(|_| is_plain)
}
