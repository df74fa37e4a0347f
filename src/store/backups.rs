//! Reads good versions from the store, checked and parsed.

use std::{collections::HashSet, sync::Arc};

use super::Store;
use crate::{
    decide::History,
    document::{Digest, Document},
    error::Result,
    history::{Backup, EarlierVersion, EntryId, Event, Outcome, Version},
};

/// A search for the version that a write was made from goes no further back than this many
/// versions, or than this many bytes once it has one.
const MOST_VERSIONS: usize = 48;
const MOST_BYTES: u64 = 4 << 20;
const MOST_ENTRIES: usize = 200;
const MOST_REPAIRED: usize = 3;

impl Store {
    /// Nothing if it is damaged or missing.
    pub fn document(&self, digest: Digest) -> Option<Document> {
        Document::read(self.format, self.read(digest)?.into()).ok()
    }

    pub fn backup(&self, version: Version) -> Option<Backup> {
        let bytes = self.read(version.digest)?;
        let document = Arc::new(Document::read_stored(self.format, bytes.into()).ok()?);
        Some(Backup { version, document })
    }

    pub fn newest_whole(&self) -> Result<Option<Backup>> {
        Ok(self.newest_whole_backup()?.and_then(|(version, bytes)| {
            let document = Arc::new(Document::read_stored(self.format, bytes.into()).ok()?);
            Some(Backup { version, document })
        }))
    }

    pub fn last_good(&self) -> Result<Option<Backup>> {
        let baseline = self.journal()?.state().baseline;
        match baseline.and_then(|version| self.backup(version)) {
            None => self.newest_whole(),
            found => Ok(found),
        }
    }

    /// Up to `count` of the good versions that came before the baseline of entry `id`'s time. They
    /// end where git or a person last set the file to something else, since that began another line
    /// of work.
    pub fn history(
        &self,
        id: EntryId,
        count: usize,
        mut read: impl FnMut(Version) -> Option<Backup>,
    ) -> History {
        let mut history = History {
            is_complete: true,
            ..History::default()
        };
        let Ok(journal) = self.journal() else {
            return history;
        };
        let (mut seen, mut size) = (HashSet::new(), 0);
        let mut is_past_last_write = false;
        for entry in journal.before(id).take(MOST_ENTRIES) {
            if let Some(write) = entry.version
                && !matches!(entry.event, Event::Repaired | Event::Denied)
            {
                if !is_past_last_write && entry.was_undone_only_as_stale() {
                    history.undone_as_stale = self
                        .document(write.digest)
                        .map(|write| write.root().fingerprint());
                }
                is_past_last_write = true;
            }
            if let Some(write) = entry.version
                && entry.outcome == Some(Outcome::Repaired)
                && entry.may_be_a_copy()
                && history.repaired.len() < MOST_REPAIRED
                && size + write.size <= MOST_BYTES
            {
                size += write.size;
                history
                    .repaired
                    .extend(read(write).map(EarlierVersion::from));
            }
            if !entry.is_good() {
                continue;
            }
            let Some(previous) = entry.previous.filter(|_| !entry.starts_afresh()) else {
                break;
            };
            size += previous.size;
            if history.versions.len() >= MOST_VERSIONS
                || (!history.versions.is_empty() && size > MOST_BYTES)
            {
                break;
            }
            if history.versions.len() >= count {
                history.is_complete = false;
                break;
            }
            if seen.insert(previous.digest) {
                history
                    .versions
                    .extend(read(previous).map(EarlierVersion::from));
            }
        }
        history
    }
}
