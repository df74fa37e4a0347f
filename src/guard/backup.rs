//! A good version, read from the store and checked.

use std::sync::{Arc, Mutex};

use crate::{
    document::{Digest, Document},
    error::Result,
    history::Version,
    store::Store,
};

/// The latest baseline stays parsed, since the next write is most likely to the same file. It is one for the whole
/// process, and a small one, so that memory does not grow with the workspaces.
static LATEST: Mutex<Option<(Digest, Arc<Document>)>> = Mutex::new(None);
const LARGEST_REMEMBERED: u64 = 128 << 10;

pub struct Backup {
    pub version: Version,
    pub bytes: Vec<u8>,
    pub document: Arc<Document>,
}

impl Backup {
    /// Nothing if it is damaged or missing.
    pub fn read(store: &Store, version: Version) -> Option<Self> {
        Self::of(version, store.read(version.digest)?)
    }

    pub fn newest_whole(store: &Store) -> Result<Option<Self>> {
        Ok(store
            .newest_whole_backup()?
            .and_then(|(version, bytes)| Self::of(version, bytes)))
    }

    fn of(version: Version, bytes: Vec<u8>) -> Option<Self> {
        let known = LATEST
            .lock()
            .ok()
            .and_then(|latest| latest.clone())
            .filter(|(digest, _)| *digest == version.digest);
        let document = match known {
            Some((_, document)) => document,
            None => remember(version, Document::parse(&bytes).ok()?.into()),
        };
        Some(Self {
            version,
            bytes,
            document,
        })
    }
}

pub fn remember(version: Version, document: Arc<Document>) -> Arc<Document> {
    if version.size <= LARGEST_REMEMBERED
        && let Ok(mut latest) = LATEST.lock()
    {
        *latest = Some((version.digest, document.clone()));
    }
    document
}
