//! Lists all of a project's files, to find out where work has moved. That is done only when a guarded
//! file seems to have lost some.

use std::{
    collections::VecDeque,
    fs::DirEntry,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::paths::{is_temporary, is_unsearched};
use crate::os::stat;

/// The folders near the top come first, so that a huge one further down hides nothing.
const MOST_ENTRIES: usize = 20_000;
const LIFETIME: SignedDuration = SignedDuration::from_secs(1);
/// Editors and agents keep copies of everything here, which nobody meant as an archive.
const HISTORIES: [&str; 2] = [".history", ".specstory"];

pub struct Listed {
    pub path: PathBuf,
    pub size: u64,
    pub changed: Timestamp,
    /// Whether it changed after it was last written, as it does when it is renamed.
    pub was_renamed: bool,
}

/// The latest list, which a workspace's files share, since one `rm -r` can remove hundreds of them.
#[derive(Clone, Default)]
pub(super) struct Listing(Arc<Mutex<Option<List>>>);

struct List {
    time: Timestamp,
    files: Arc<[Listed]>,
}

/// Where to look.
pub(super) struct Project<'a> {
    pub root: &'a Path,
    /// The folders on the way to this file come first.
    pub file: &'a Path,
    pub store: &'a Path,
}

impl Listing {
    pub fn files(&self, project: &Project, not_before: Timestamp) -> Arc<[Listed]> {
        let (mut latest, now) = (self.0.lock(), Timestamp::now());
        latest.take_if(|latest| latest.time < not_before.max(now - LIFETIME) || latest.time > now);
        let list = || List {
            time: now,
            files: list(project).into(),
        };
        latest.get_or_insert_with(list).files.clone()
    }

    pub fn forget(&self) {
        self.0.lock().take();
    }
}

fn list(project: &Project) -> Vec<Listed> {
    let mut files = Vec::new();
    let mut folders = VecDeque::from([project.root.to_owned()]);
    let mut entries_left = MOST_ENTRIES;
    while let Some(folder) = folders.pop_front() {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        for entry in entries.take(entries_left) {
            entries_left -= 1;
            let path = entry.path();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.extend(describe(&entry).filter(|_| !is_temporary(&path)));
            } else if project.file.starts_with(&path) {
                folders.push_front(path);
            } else if is_searched(project, &path) {
                folders.push_back(path);
            }
        }
    }
    files
}

/// Another repository or worktree is a project of its own, and the store has a copy of everything.
fn is_searched(project: &Project, folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    !is_unsearched(name)
        && !HISTORIES.iter().any(|history| name == *history)
        && folder != project.store
        && !folder.join(".git").exists()
}

fn describe(entry: &DirEntry) -> Option<Listed> {
    let metadata = entry.metadata().ok().filter(|found| found.is_file())?;
    let changed = stat::changed_or_renamed(&entry.path(), &metadata);
    Some(Listed {
        path: entry.path(),
        size: metadata.len(),
        changed,
        was_renamed: changed > Timestamp::try_from(metadata.modified().ok()?).ok()?,
    })
}
