//! The folder that holds stores: the user's own, or one that a workspace's group shares.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::{
    catalog::{Catalog, file_of},
    layout::STORES,
};
use crate::{
    document::Digest,
    error::{IoContext, Result},
    os::{self, Access, Folder},
};

/// Clones share all that it holds.
#[derive(Debug, Clone)]
pub struct StoreRoot {
    pub path: Arc<Path>,
    /// Set for a shared store root. Keys are made from paths relative to this folder, since users
    /// may mount the workspace at different paths.
    top: Option<Arc<Path>>,
    catalog: Arc<Mutex<Catalog>>,
}

impl PartialEq for StoreRoot {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, &self.top) == (&other.path, &other.top)
    }
}

/// A short hash of the path, for use as a file name.
pub fn key(path: &Path) -> String {
    Digest::of(path.as_os_str().as_encoded_bytes()).short()
}

impl StoreRoot {
    pub fn personal(path: PathBuf) -> Self {
        Self {
            path: path.into(),
            top: None,
            catalog: Arc::default(),
        }
    }

    pub fn shared(path: PathBuf, top: &Path) -> Self {
        Self {
            top: Some(top.into()),
            ..Self::personal(path)
        }
    }

    pub fn is_shared(&self) -> bool {
        self.top.is_some()
    }

    pub fn key(&self, path: &Path) -> String {
        let inside = |top| path.strip_prefix(top).ok();
        key(self.top.as_ref().and_then(inside).unwrap_or(path))
    }

    fn root(&self) -> io::Result<Folder> {
        match (&self.top, self.path.parent().zip(self.path.file_name())) {
            (Some(_), Some((parent, name))) => {
                Folder::open(parent)?.with_access(Access::Group).sub(name)
            }
            _ => Folder::open(&self.path),
        }
    }

    pub fn open(&self, name: &str) -> io::Result<Folder> {
        if self.is_shared() {
            self.root()?.sub(name)
        } else {
            Folder::open_sub(&self.path, name)
        }
    }

    /// Opens a subfolder, creating it if needed. A missing personal root is created too, but a
    /// shared one is not.
    pub fn make(&self, name: &str) -> Result<Folder> {
        if let Ok(folder) = self.open(name) {
            return Ok(folder);
        }
        let root = self.root().or_else(|error| match self.top {
            None => os::make_folder(&self.path).and_then(|()| self.root()),
            Some(_) => Err(error),
        });
        root.and_then(|root| root.make_sub(name))
            .cannot("open the store at", &self.path.join(name))
    }

    /// The files that have a store here.
    pub fn known_files(&self) -> Vec<PathBuf> {
        let Ok(stores) = self.open(STORES) else {
            return Vec::new();
        };
        let names = stores.names().unwrap_or_default();
        let files = names.iter().filter_map(|name| file_of(&stores, name));
        files.collect()
    }

    /// The same for the files at any depth in `folder`, sorted. Asking again is quick.
    pub fn known_files_in(&self, folder: &Path) -> Vec<PathBuf> {
        let Ok(stores) = self.open(STORES) else {
            return Vec::new();
        };
        let mut catalog = self.catalog.lock();
        catalog.files_in(&stores, |file| self.key(file), folder, Timestamp::now())
    }

    /// Spares the next listing a look into the stores of these files.
    pub fn recognise<'a>(&self, files: impl Iterator<Item = &'a Path>) {
        if let Ok(stores) = self.open(STORES) {
            let named = files.map(|file| (self.key(file).into(), file));
            self.catalog
                .lock()
                .recognise(&stores, named, Timestamp::now());
        }
    }

    /// Creates a shared store root that only `group` may use.
    pub fn establish(&self, group: u32) -> Result<()> {
        let (Some(parent), Some(name)) = (self.path.parent(), self.path.file_name()) else {
            return Ok(());
        };
        let made = Folder::open(parent).and_then(|parent| parent.make_sub(name));
        made.and_then(|_| os::share(&self.path, group))
            .cannot("share", &self.path)?;
        self.root()
            .and_then(|root| root.write(".gitignore", b"*\n"))
            .cannot("write to", &self.path)
    }
}
