//! One folder for each guarded file: its journal and its versions. `docs/store.md` describes the
//! layout.

mod backups;
mod catalog;
mod journal;
mod lock;
mod losses;
mod owner;
mod relocation;
mod retention;
mod root;
mod versions;

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use bytes::Bytes;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use self::lock::Lock;
pub use self::{
    journal::Journal,
    owner::{LivenessLock, Owner, Runner},
    relocation::path_aside,
    root::{StoreRoot, key},
    versions::VersionKind,
};
use crate::{
    document::{Digest, Format},
    error::{Error, IoContext, Result},
    history::Entry,
    os::{Folder, optional},
    text,
};

/// How long a command waits for the store's lock.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
const FORMAT: u64 = 1;
const STORES: &str = "files";
const LABEL: &str = "store.json";

#[derive(Serialize, Deserialize)]
struct Label {
    format: u64,
    #[serde(default)]
    file: String,
    /// The file that it belonged to before it was last moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    moved_from: Option<String>,
}

impl Label {
    /// Whether the store that was opened for `file` has been given to another path.
    fn has_left(&self, file: &Path) -> bool {
        self.moved_from.is_some() && Path::new(&self.file) != file
    }
}

pub struct Store {
    folder: Folder,
    /// Held from `lock` until the store is dropped.
    lock: Option<Lock>,
    /// How its versions are read.
    pub format: Format,
    /// What a dry run would have added. Every read sees it, and it is never written.
    pending_entries: Vec<Entry>,
    pending_versions: HashMap<Digest, Bytes>,
}

impl Store {
    /// The folder that holds every store under this root.
    pub fn parent_folder(store_root: &StoreRoot) -> PathBuf {
        store_root.path.join(STORES)
    }

    pub fn path_for(store_root: &StoreRoot, file: &Path) -> PathBuf {
        Self::parent_folder(store_root).join(store_root.key(file))
    }

    /// Whatever is added to the store or replaced in it changes one of these.
    pub fn paths_that_change(store_root: &StoreRoot, file: &Path) -> [PathBuf; 2] {
        let folder = Self::path_for(store_root, file);
        [folder.join(journal::JOURNAL), folder]
    }

    fn in_folder(folder: Folder) -> Self {
        Self {
            folder,
            lock: None,
            format: Format::default(),
            pending_entries: Vec::new(),
            pending_versions: HashMap::new(),
        }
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
        let folder = optional(
            store_root
                .open(STORES)
                .and_then(|stores| stores.sub(store_root.key(file))),
        );
        let Some(folder) = folder.cannot("open the store at", &Self::path_for(store_root, file))?
        else {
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
        if !matches!(store.folder.look("lock"), Ok(Some(_))) {
            // A store of a newer format must not get even a lock file.
            store.label()?;
        }
        store.lock = Some(Lock::take(&store.folder, file, timeout)?);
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
            None => store.write_json(
                LABEL,
                &Label {
                    format: FORMAT,
                    file: file.to_string_lossy().into(),
                    moved_from: None,
                },
            )?,
        }
        Ok(store)
    }

    fn label(&self) -> Result<Option<Label>> {
        match self.read_json::<Label>(LABEL) {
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

    /// Returns `None` for a file that cannot be read, so use it only for small files that can be
    /// rebuilt.
    pub fn read_json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        read_json(&self.folder, name)
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        write_json(&self.folder, name, value)
    }

    /// Copies the history of `other` into this store, unless it has one of its own.
    pub fn inherit(&self, other: &Self) -> Result<()> {
        if self.journal()?.newest_first().next().is_some() {
            return Ok(());
        }
        for kept in other.retention_index()?.kept {
            if let Some(bytes) = other.read(kept.version.digest) {
                self.keep(VersionKind::of(kept.good), kept.version.digest, &bytes)?;
            }
        }
        self.replace_journal(other.journal()?.oldest_first())
    }
}

pub fn read_json<T: DeserializeOwned>(folder: &Folder, name: &str) -> Option<T> {
    serde_json::from_slice(&folder.read(name, 64 << 20).ok()??).ok()
}

pub fn write_json(folder: &Folder, name: &str, value: &impl Serialize) -> Result<()> {
    let bytes = serde_json::to_vec(value).map_err(io::Error::from);
    bytes
        .and_then(|bytes| folder.write(name, &bytes))
        .cannot("write", &folder.path().join(name))
}
