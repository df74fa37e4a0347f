//! What one look at a file leaves for the next, so that it need not parse the same versions again.

use std::{collections::VecDeque, sync::Arc};

use crate::{
    document::{Digest, Document},
    git::Repository,
    history::{Backup, Version},
    policy::Policy,
    store::Store,
};

/// A larger version is not cached, so that an idle guard holds little memory.
pub const SMALL_BYTES: u64 = 32 << 10;
/// The baseline, and the versions that a repair usually compares a write with.
const MOST_DOCUMENTS: usize = 8;

/// It holds for one configuration, and must be dropped when that changes.
#[derive(Default)]
pub struct Cache {
    /// The last one used comes first.
    documents: VecDeque<(Digest, Arc<Document>)>,
    /// The rules that go with the baseline of this digest.
    pub(super) policy: Option<(Digest, Arc<Policy>)>,
    pub(super) repository: Option<Repository>,
}

impl Cache {
    /// Nothing if the version is not cached, and is damaged or missing in the store.
    pub(super) fn read(&mut self, store: &Store, version: Version) -> Option<Backup> {
        let place = self
            .documents
            .iter()
            .position(|(digest, _)| *digest == version.digest);
        let document = match place.and_then(|place| self.documents.remove(place)) {
            Some((_, document)) => document,
            None => store.backup(version)?.document,
        };
        // YAML's aliases can make a tree far larger than its file.
        if version.size <= SMALL_BYTES && document.tree().json().len() as u64 <= 2 * SMALL_BYTES {
            self.documents.truncate(MOST_DOCUMENTS - 1);
            self.documents
                .push_front((version.digest, document.clone()));
        }
        Some(Backup { version, document })
    }
}
