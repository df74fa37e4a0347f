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

use super::{GuardedFile, paths::is_temporary, search::is_unsearched};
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
pub(super) struct Listing(Arc<Mutex<Option<(Timestamp, Arc<[Listed]>)>>>);

impl GuardedFile {
    /// The project's other files, as they were at some time after `time`.
    pub fn project_files(&self, time: Timestamp) -> Arc<[Listed]> {
        let (mut latest, now) = (self.listing.0.lock(), Timestamp::now());
        latest.take_if(|(listed, _)| *listed < time.max(now - LIFETIME) || *listed > now);
        let (_, files) = latest.get_or_insert_with(|| (now, list(self).into()));
        files.clone()
    }

    /// Gives the memory of that list back.
    pub fn forget_project_files(&self) {
        self.listing.0.lock().take();
    }
}

fn list(guarded: &GuardedFile) -> Vec<Listed> {
    let mut files = Vec::new();
    let mut folders = VecDeque::from([guarded.root.clone()]);
    let mut entries_left = MOST_ENTRIES;
    while let Some(folder) = folders.pop_front() {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        for entry in entries.take(entries_left) {
            entries_left -= 1;
            let path = entry.path();
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                files.extend(describe(&entry).filter(|_| !is_temporary(&path)));
            } else if guarded.path.starts_with(&path) {
                folders.push_front(path);
            } else if is_searched(guarded, &path) {
                folders.push_back(path);
            }
        }
    }
    files
}

/// Another repository or worktree is a project of its own, and the store has a copy of everything.
fn is_searched(guarded: &GuardedFile, folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    !is_unsearched(name)
        && !HISTORIES.iter().any(|history| name == *history)
        && *folder != *guarded.store_root.path
        && !folder.join(".git").exists()
}

fn describe(entry: &DirEntry) -> Option<Listed> {
    let metadata = entry.metadata().ok().filter(|found| found.is_file())?;
    let changed = stat::changed(&metadata);
    Some(Listed {
        path: entry.path(),
        size: metadata.len(),
        changed,
        was_renamed: changed > Timestamp::try_from(metadata.modified().ok()?).ok()?,
    })
}
