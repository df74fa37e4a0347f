//! Finds the files of a project that have open tasks, and that nothing guards.

use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
};

use jiff::Timestamp;

use super::{
    Listed, Workspace,
    guarded_file::{Rules, has_history},
    listing::Project,
};
use crate::{
    document::{Document, Format},
    file::read_bounded,
    policy::FilePath,
    rules::open_tasks,
};

const MOST_READ: usize = 2000;
const LARGEST: u64 = 1 << 20;
/// A box in a path with one of these words is a sample, or part of a checklist that is used again and again.
const NOT_WORK: [&str; 21] = [
    "archive",
    "archived",
    "build",
    "changelog",
    "checklist",
    "commands",
    "contributing",
    "dist",
    "example",
    "fixture",
    "mock",
    "prompt",
    "readme",
    "sample",
    "skill",
    "snapshot",
    "template",
    "test",
    "testdata",
    "vendor",
    "venv",
];

impl Workspace {
    /// The latest first. `installed` are the folders of tools, which are full of their own samples.
    pub fn unguarded_work(&self, installed: &[&FilePath]) -> Vec<PathBuf> {
        let project = Project {
            root: &self.root,
            file: &self.root,
            store: &self.store_root.path,
        };
        let listed = self.listing.files(&project, Timestamp::now());
        let may_be_work = |file: &&Listed| {
            let inside = file.path.strip_prefix(&self.root).unwrap_or(&file.path);
            file.size <= LARGEST
                && Format::of_path(inside) != Format::JsonOrText
                && !is_sample(inside)
                && !installed
                    .iter()
                    .any(|folder| inside.starts_with(folder.as_str()))
                && !self
                    .config
                    .as_ref()
                    .is_some_and(|config| config.excludes(inside))
                && self.guarded_file(&file.path).is_none()
        };
        let mut files = Vec::from_iter(listed.iter().filter(may_be_work));
        files.sort_by_key(|file| Reverse(file.changed));
        let files = files
            .into_iter()
            .take(MOST_READ)
            .map(|file| file.path.clone());
        files
            .filter(|path| self.has_new_work(path).unwrap_or(false))
            .collect()
    }

    /// A file with a history was guarded once, and somebody has taken it out.
    fn has_new_work(&self, path: &Path) -> Option<bool> {
        let guarded = self.file(path.into(), Rules::Preset);
        let document = Document::read(guarded.format(), read_bounded(path).ok()?.into()).ok()?;
        // Data of any kind may have one record with a status.
        let fewest = if document.format().has_lines() { 1 } else { 2 };
        let policy = guarded.policy(Some(&document)).ok()?;
        Some(open_tasks(&policy, document.root()) >= fewest && !has_history(&guarded))
    }
}

fn is_sample(path: &Path) -> bool {
    let mut folders = path.parent().into_iter().flat_map(Path::iter);
    let name = path.to_string_lossy().to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphabetic());
    let is_listed = |word: &str| {
        NOT_WORK.contains(&word)
            || word
                .strip_suffix('s')
                .is_some_and(|word| NOT_WORK.contains(&word))
    };
    folders.any(|folder| folder.as_encoded_bytes().starts_with(b".")) || words.any(is_listed)
}
