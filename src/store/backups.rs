//! Reads good versions from the store, checked and parsed.

use std::{collections::HashSet, sync::Arc};

use super::{Journal, Store, VersionKind};
use crate::{
    decide::History,
    document::{Digest, Document},
    error::Result,
    history::{Backup, EarlierVersion, Entry, EntryId, Event, Outcome, Version},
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

    /// The good version that was written to the store last, as that of entry `id`. It needs no journal.
    pub fn last_kept(&self, id: EntryId) -> Result<Option<Version>> {
        let dated = |digest| {
            let file = self
                .version_path(VersionKind::Good, digest)
                .metadata()
                .ok()?;
            let size = file.len();
            Some((file.modified().ok()?, Version { id, digest, size }))
        };
        let all = self
            .digests(VersionKind::Good)?
            .into_iter()
            .filter_map(dated);
        Ok(all
            .max_by_key(|(time, _)| *time)
            .map(|(_, version)| version))
    }

    pub fn last_good(&self) -> Result<Option<Backup>> {
        let baseline = self.journal()?.state().baseline;
        match baseline.and_then(|version| self.backup(version)) {
            None => self.newest_whole(),
            found => Ok(found),
        }
    }

    /// Up to `count` of the good versions that led to the baseline of entry `id`'s time. Where a person
    /// or git went back to an earlier version, they go on from that one, and leave out what was given up.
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
        let mut went_back_to = None;
        for entry in journal.before(id).take(MOST_ENTRIES) {
            if went_back_to.is_some() && (!entry.is_good() || entry.digest() != went_back_to) {
                continue;
            }
            went_back_to = None;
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
            let previous = match origin(&journal, &entry) {
                Origin::Previous(previous) => previous,
                Origin::SameBytes => {
                    went_back_to = entry.digest();
                    continue;
                }
                Origin::Nothing => break,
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

/// What a good version was made from.
enum Origin {
    Previous(Version),
    /// It was put there whole, so it has a past only if it has been the good version before.
    SameBytes,
    Nothing,
}

fn origin(journal: &Journal, entry: &Entry) -> Origin {
    let previous = entry.previous.map_or(Origin::Nothing, Origin::Previous);
    match entry.event {
        _ if !entry.starts_afresh() => previous,
        _ if entry.new_run => Origin::Nothing,
        Event::Baseline | Event::Restarted => Origin::Nothing,
        Event::Overruled => match entry.source.and_then(|id| journal.find(id)) {
            Some(write) if !write.looks_like_restart && !write.looks_like_rewind => previous,
            _ => Origin::SameBytes,
        },
        _ => Origin::SameBytes,
    }
}
