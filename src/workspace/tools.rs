//! Finds the tools that a project uses, and the files that they keep or will keep.

use std::path::Path;

use crate::{
    document::{Document, Format},
    file::read_bounded,
    policy::{
        FilePath,
        preset::{MovedFolder, Preset, Tool},
    },
};

/// A path or a glob in the project, and the rules for it.
pub struct ToolFile<'a> {
    pub path: String,
    pub preset: &'a Preset,
}

/// The files of each installation of the tool under `root`.
pub fn installed_files<'a>(root: &Path, tool: &'a Tool) -> Vec<ToolFile<'a>> {
    let is_there = |folder: &&String| {
        tool.found_by
            .iter()
            .any(|sign| root.join(folder).join(sign).exists())
    };
    let folders = tool.folders.iter().filter(is_there);
    folders
        .flat_map(|folder| files_in(root, folder, tool))
        .collect()
}

/// The files that the tool keeps if it is installed in `folder`.
pub fn files_in<'a>(root: &Path, folder: &str, tool: &'a Tool) -> Vec<ToolFile<'a>> {
    let moves: Vec<_> = tool
        .moved
        .iter()
        .filter_map(|moved| Some((&moved.folder, new_place(root, moved)?)))
        .collect();
    let file = |preset: &'a Preset| {
        let usual = preset.policy.path.as_ref()?.as_str();
        let moved = moves.iter().find_map(|(from, to)| {
            Some(format!("{to}/{}", usual.strip_prefix(&format!("{from}/"))?))
        });
        let path = format!("{folder}/{}", moved.as_deref().unwrap_or(usual));
        Some(ToolFile {
            path: path.trim_start_matches('/').into(),
            preset,
        })
    };
    tool.presets.iter().filter_map(file).collect()
}

/// Where the tool's settings put a folder, if that is a plain path inside the project.
fn new_place(root: &Path, moved: &MovedFolder) -> Option<String> {
    let file = root.join(&moved.file);
    let bytes = read_bounded(Some(&file).filter(|file| file.is_file())?).ok()?;
    let settings = Document::read(Format::of_path(&file), bytes.into()).ok()?;
    let written = settings.root().pointer(&moved.pointer)?.as_str()?;
    let relative = written
        .trim_start_matches("{project-root}/")
        .trim_end_matches('/');
    let path = FilePath::try_from(relative.to_owned()).ok()?;
    // Braces may be a variable of the tool's own, and then no folder has that name.
    let is_plain = !relative.contains(['*', '{']) || root.join(relative).is_dir();
    is_plain.then(|| FilePath::escape(path.as_str()))
}
