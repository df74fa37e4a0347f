//! Opens a store, for reading or under its lock.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::Duration,
};

use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    StoreRoot,
    layout::{
        FORMAT, JOURNAL, LABEL, Label, STORES, overwrite_json, read_json, try_read_json, write_json,
    },
    lock::{LOCK, Lock},
};
use crate::{
    document::{Digest, Format},
    error::{Error, IoContext, Result},
    history::Entry,
    os::{Folder, Open, optional},
    text,
};

/// How long a command waits for the store's lock.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

/// The first read of a journal or a version that the system refused. Those who only show history
/// carry on without what it held. Those who rewrite or delete must `check` first.
#[derive(Clone, Default)]
pub(super) struct FailedRead(Arc<OnceLock<Error>>);

impl FailedRead {
    pub fn note<T>(&self, read: Result<T>) -> Option<T> {
        read.map_err(|error| self.0.set(error).ok()).ok()
    }

    pub fn check(&self) -> Result<()> {
        self.0.get().cloned().map_or(Ok(()), Err)
    }
}

pub struct Store {
    pub(super) folder: Folder,
    /// Held from `lock` until the store is dropped.
    lock: Option<Lock>,
    /// How its versions are read.
    pub format: Format,
    /// What a dry run would have added. Every read sees it, and it is never written.
    pending_entries: Vec<Entry>,
    pub(super) pending_versions: HashMap<Digest, Bytes>,
    pub(super) failed_read: FailedRead,
}

impl Store {
    /// The folder that holds every store under this root.
    pub fn parent_folder(store_root: &StoreRoot) -> PathBuf {
        store_root.path.join(STORES)
    }

    pub fn path_for(store_root: &StoreRoot, file: &Path) -> PathBuf {
        Self::parent_folder(store_root).join(store_root.key(file))
    }

    pub fn journal_path(store_root: &StoreRoot, file: &Path) -> PathBuf {
        Self::path_for(store_root, file).join(JOURNAL)
    }

    fn in_folder(folder: Folder) -> Self {
        Self {
            folder,
            lock: None,
            format: Format::default(),
            pending_entries: Vec::new(),
            pending_versions: HashMap::new(),
            failed_read: FailedRead::default(),
        }
    }

    pub fn unlocked(self) -> Self {
        Self { lock: None, ..self }
    }

    pub fn is_locked(&self) -> bool {
        self.lock.is_some()
    }

    pub fn pending_entries(&self) -> &[Entry] {
        &self.pending_entries
    }

    /// It takes the place of any entry that has its id.
    pub fn add_pending_entry(&mut self, entry: &Entry) {
        self.pending_entries.retain(|other| other.id != entry.id);
        self.pending_entries.push(entry.clone());
    }

    pub fn add_pending_version(&mut self, digest: Digest, bytes: Bytes) {
        self.pending_versions.insert(digest, bytes);
    }

    pub fn of_format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Opens it for reading, if it exists.
    pub fn open(store_root: &StoreRoot, file: &Path) -> Result<Option<Self>> {
        let folder = store_root
            .open(STORES)
            .and_then(|stores| stores.sub(store_root.key(file)));
        let path = Self::path_for(store_root, file);
        let Some(folder) = optional(folder).cannot("open the store at", &path)? else {
            return Ok(None);
        };
        let store = Self::in_folder(folder);
        store.label()?;
        Ok(Some(store))
    }

    /// Opens it for changing, making it if need be, and waits for whoever is changing it now.
    pub fn lock(store_root: &StoreRoot, file: &Path, timeout: Duration) -> Result<Self> {
        // Every project would share the store of a relative path, and no command would find it.
        if !file.has_root() {
            return Err(Error::new(
                format!("cannot tell which folder {} is in", text::path(file)),
                "go to a folder that exists, or give the whole path",
            ));
        }
        let folder = store_root
            .make(STORES)?
            .make_sub(store_root.key(file))
            .cannot("open the store at", &Self::path_for(store_root, file))?;
        let mut store = Self::in_folder(folder);
        if !matches!(store.folder.look(LOCK), Ok(Some(_))) {
            // A store of a newer format must not get even a lock file.
            store.label()?;
        }
        let busy = || format!("keeps the store of {} locked", text::path(file));
        store.lock = Some(Lock::take(&store.folder, timeout, busy)?);
        // Read under the lock, since the store may have gone to another path during the wait.
        match store.label()? {
            Some(label) if label.has_left(file) => {
                let message = format!(
                    "the history of {} has moved to {}",
                    text::path(file),
                    text::plain(&label.file)
                );
                return Err(Error::new(message, "run the command there"));
            }
            Some(_) => {}
            None => store.write_json(LABEL, &Label::new(file, None))?,
        }
        Ok(store)
    }

    pub(super) fn label(&self) -> Result<Option<Label>> {
        match try_read_json::<Label>(&self.folder, LABEL)? {
            Some(label) if label.format > FORMAT => Err(Error::new(
                format!(
                    "the store at {} has format {}, and this release knows format {FORMAT}",
                    text::path(self.path()),
                    label.format
                ),
                "upgrade stateguard; the store was not changed",
            )),
            label => Ok(label),
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Fails if anything that was read from it so far may have been incomplete.
    pub fn check_reads(&self) -> Result<()> {
        self.failed_read.check()
    }

    /// Returns `None` for a file that cannot be read, so use it only for small files that can be
    /// rebuilt.
    pub fn read_json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        read_json(&self.folder, name)
    }

    /// For a file that is written often, and can be done without. A disk writes one block all at once.
    pub fn write_note(&self, name: &str, value: &impl Serialize) -> Result<()> {
        const BLOCK: usize = 4096;
        let in_place = overwrite_json(&self.folder, name, Open::Keep, value, BLOCK);
        in_place.or_else(|_| self.write_json(name, value))
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        write_json(&self.folder, name, value)
    }
}

/// That a valid write could not be kept must be recorded on a disk that has no room for anything.
/// Changing the length of a file takes neither a block nor an inode, so the record is that the
/// lock file is not empty.
impl Store {
    /// Whether the file has held a valid version that is newer than the last backup.
    pub fn has_missed_a_write(&self) -> bool {
        let metadata = match &self.lock {
            Some(lock) => lock.file.metadata().ok(),
            None => self.folder.look(LOCK).ok().flatten(),
        };
        metadata.is_some_and(|lock| lock.is_file() && lock.len() > 0)
    }

    /// The store must be locked.
    pub fn set_missed_a_write(&self, has_missed: bool) -> Result<()> {
        let Some(lock) = &self.lock else {
            return Ok(());
        };
        let changed = lock.file.set_len(has_missed.into());
        changed.cannot("write", &self.path().join(LOCK))
    }
}
