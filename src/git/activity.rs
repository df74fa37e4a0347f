//! Tells from `stat` alone whether git is at work in a repository, or has been.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Repository;
use crate::{
    decide::GitFolder,
    os::{
        Folder, Open,
        lease::{Lease, Refusal},
    },
};

impl Repository {
    /// The files that exist while git, or jj, writes to the work tree.
    pub fn locks(&self) -> Vec<PathBuf> {
        let jj = self.top.join(".jj").join("working_copy");
        let jj = jj.is_dir().then(|| jj.join("working_copy.lock"));
        [self.git_folder.join("index.lock")]
            .into_iter()
            .chain(jj)
            .collect()
    }

    pub fn index(&self) -> PathBuf {
        self.git_folder.join("index")
    }

    pub fn activity(&self) -> GitFolder {
        let mut folder = GitFolder::default();
        for lock in self.locks() {
            // The lock is tested first, so that its removal cannot fall between the two tests.
            if lock.exists() {
                folder.is_locked = true;
                folder.is_lock_held |= is_open_for_writing(&lock);
            }
            folder.changed = folder.changed.max(lock.parent().and_then(modified));
        }
        folder.index_changed = modified(&self.index());
        folder
    }
}

fn modified(path: &Path) -> Option<Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
}

/// As far as a lease can tell.
fn is_open_for_writing(path: &Path) -> bool {
    let Some((folder, name)) = path.parent().zip(path.file_name()) else {
        return false;
    };
    let file = Folder::open(folder).and_then(|folder| folder.file(name, Open::Read));
    file.is_ok_and(|file| Lease::read(&file).err() == Some(Refusal::InUse))
}
