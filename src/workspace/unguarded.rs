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
    git::Repository,
    policy::FilePath,
    rules::open_tasks,
};

const MOST_READ: usize = 2000;
const MOST_ASKED: usize = 200;
const LARGEST: u64 = 1 << 20;
/// A box in a file or folder with one of these words is a sample, or is ticked anew at each use.
const SAMPLES: [&str; 8] = [
    "changelog",
    "contributing",
    "example",
    "fixture",
    "readme",
    "sample",
    "skill",
    "template",
];
/// The same for a folder alone.
const FOLDERS: [&str; 13] = [
    "archive",
    "archived",
    "build",
    "checklist",
    "command",
    "dist",
    "mock",
    "prompt",
    "snapshot",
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
        let mut files =
            Vec::from_iter(files.filter(|path| self.has_new_work(path).unwrap_or(false)));
        // The configuration is committed, and must not give away the name of a private file.
        if let Some(repository) = Repository::holding(&self.root) {
            let names = Vec::from_iter(
                files
                    .iter()
                    .take(MOST_ASKED)
                    .map(|file| repository.name_of(file)),
            );
            let mut arguments = vec![
                "ls-files",
                "-z",
                "--cached",
                "--others",
                "--exclude-standard",
                "--",
            ];
            arguments.extend(names.iter().map(String::as_str));
            let known = names
                .first()
                .and_then(|_| repository.git(&arguments).text().ok())
                .unwrap_or_default();
            files.retain(|file| {
                known
                    .split('\0')
                    .any(|name| name == repository.name_of(file))
            });
        }
        files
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
    let has_word = |path: &Path, listed: &[&str]| {
        let text = path.to_string_lossy().to_lowercase();
        let mut words = text.split(|c: char| !c.is_alphabetic());
        words.any(|word| listed.contains(&word.strip_suffix('s').unwrap_or(word)))
    };
    let folder = path.parent().unwrap_or(path);
    folder
        .iter()
        .any(|part| part.as_encoded_bytes().starts_with(b"."))
        || has_word(path, &SAMPLES)
        || has_word(folder, &FOLDERS)
}
