//! Remembers where git stood when a file was last in order. If a note is lost, more writes are in doubt
//! until the next look.
//!
//! Each store has its file's note. A commit outdates them all, so a hook writes one list instead for
//! the files that it knows to be unchanged. Whichever is newer counts.

use std::{collections::HashMap, path::Path, sync::Arc};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::Position;
use crate::{
    decide::{GitFolder, LastLook},
    error::Result,
    os::stat::{self, Signature},
    store::{QUIET, Store, StoreRoot, read_json, write_json},
};

const NOTE: &str = "git.json";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GitNote {
    pub position: Option<Position>,
    folder_changed: Option<Timestamp>,
    index_changed: Option<Timestamp>,
    pub file_id: Option<String>,
    /// Why git last failed, until it next answers.
    pub problem: Option<String>,
}

impl GitNote {
    /// The store's own, which the workspace's list may outdate.
    pub fn read(store: &Store) -> Self {
        store.read_json(NOTE).unwrap_or_default()
    }

    /// A note that cannot be written costs only certainty, so that is no error.
    pub fn write(&self, store: &Store) {
        if let Err(error) = store.write_json(NOTE, self) {
            debug!("{error}");
        }
    }

    /// Whether git has not run since.
    pub fn is_current(&self, activity: GitFolder) -> bool {
        (activity.changed, activity.index_changed) == (self.folder_changed, self.index_changed)
    }

    /// `activity` is from before git was asked for the position.
    pub fn move_to(&mut self, activity: GitFolder, position: Result<Position>) {
        self.problem = position.as_ref().err().map(ToString::to_string);
        self.position = position.ok().or(self.position.take());
        (self.folder_changed, self.index_changed) = (activity.changed, activity.index_changed);
    }

    pub fn compare(&self, activity: GitFolder, file_id: Option<&str>) -> LastLook {
        LastLook {
            is_same_git_folder: activity.changed == self.folder_changed,
            is_same_file: file_id.is_some() && file_id == self.file_id.as_deref(),
            is_same_index: activity.index_changed == self.index_changed,
        }
    }
}

/// By the key of each file's store.
type Notes = HashMap<String, GitNote>;

/// One workspace's list, as this process last read it.
#[derive(Default)]
pub struct NoteList(Mutex<Option<(Signature, Arc<Notes>)>>);

impl NoteList {
    pub fn file_name(store_root: &StoreRoot, root: &Path) -> String {
        format!("{}.git", store_root.key(root))
    }

    fn read(&self, store_root: &StoreRoot, root: &Path) -> Option<Arc<Notes>> {
        let (folder, name) = (
            store_root.open(QUIET).ok()?,
            Self::file_name(store_root, root),
        );
        let signature = stat::signature(&folder.look(&name).ok()??);
        let mut known = self.0.lock();
        if known.as_ref().is_none_or(|(known, _)| *known != signature) {
            *known = Some((signature, read_json::<Notes>(&folder, &name)?.into()));
        }
        known.as_ref().map(|(_, notes)| notes.clone())
    }

    /// The newer of a file's own note and the list's.
    pub fn newer(&self, store_root: &StoreRoot, root: &Path, file: &Path, own: GitNote) -> GitNote {
        let notes = self.read(store_root, root);
        match notes
            .as_ref()
            .and_then(|notes| notes.get(&store_root.key(file)))
        {
            Some(listed) if listed.folder_changed > own.folder_changed => GitNote {
                file_id: own.file_id,
                position: listed.position.clone().or(own.position),
                ..listed.clone()
            },
            _ => own,
        }
    }

    /// `change` gets the index and the note of each file.
    pub fn update<'a>(
        &self,
        store_root: &StoreRoot,
        root: &Path,
        files: impl Iterator<Item = &'a Path>,
        change: impl Fn(usize, &mut GitNote),
    ) -> Result<()> {
        let former = self.read(store_root, root);
        self.forget();
        let mut notes = former.map(Arc::unwrap_or_clone).unwrap_or_default();
        for (index, file) in files.enumerate() {
            change(index, notes.entry(store_root.key(file)).or_default());
        }
        write_json(
            &store_root.make(QUIET)?,
            &Self::file_name(store_root, root),
            &notes,
        )
    }

    pub fn forget(&self) {
        self.0.lock().take();
    }
}
