//! Reads good versions from the store, checked and parsed.

use std::{collections::HashSet, sync::Arc};

use super::Cache;
use crate::{
    decide::History,
    document::{Digest, Document},
    error::Result,
    history::{Backup, EarlierVersion, EntryId, Event, Outcome, Version},
    store::Store,
};

/// A search for the version that a write was made from goes no further back than this many
/// versions, or than this many bytes once it has one.
const MOST_VERSIONS: usize = 48;
const MOST_BYTES: u64 = 4 << 20;
const MOST_ENTRIES: usize = 200;
const MOST_REPAIRED: usize = 3;

/// Nothing if it is damaged or missing.
pub fn document(store: &Store, digest: Digest) -> Option<Document> {
    Document::read(store.format, store.read(digest)?.into()).ok()
}

pub fn read(store: &Store, version: Version) -> Option<Backup> {
    let bytes = store.read(version.digest)?;
    Some(Backup {
        version,
        document: Arc::new(Document::read_stored(store.format, bytes.into()).ok()?),
    })
}

pub fn read_cached(
    store: &Store,
    cache: &mut Option<Box<Cache>>,
    version: Version,
) -> Option<Backup> {
    match cache {
        Some(cache) => cache.read(store, version),
        None => read(store, version),
    }
}

pub fn newest_whole(store: &Store) -> Result<Option<Backup>> {
    Ok(store.newest_whole_backup()?.and_then(|(version, bytes)| {
        Some(Backup {
            version,
            document: Arc::new(Document::read_stored(store.format, bytes.into()).ok()?),
        })
    }))
}

pub fn last_good(store: &Store) -> Result<Option<Backup>> {
    match store
        .journal()?
        .state()
        .baseline
        .and_then(|version| read(store, version))
    {
        None => newest_whole(store),
        found => Ok(found),
    }
}

/// Up to `count` of the good versions that came before the baseline of entry `id`'s time. They end
/// where git or a person last set the file to something else, since that began another line of work.
pub fn history(store: &Store, id: EntryId, count: usize) -> History {
    history_cached(store, &mut None, id, count)
}

pub fn history_cached(
    store: &Store,
    cache: &mut Option<Box<Cache>>,
    id: EntryId,
    count: usize,
) -> History {
    let mut history = History {
        is_complete: true,
        ..History::default()
    };
    let Ok(journal) = store.journal() else {
        return history;
    };
    let (mut seen, mut size) = (HashSet::new(), 0);
    let mut is_past_last_write = false;
    for entry in journal.before(id).take(MOST_ENTRIES) {
        if let Some(write) = entry.version
            && entry.event != Event::Repaired
        {
            if !is_past_last_write && entry.was_undone_only_as_stale() {
                history.undone_as_stale =
                    document(store, write.digest).map(|write| write.root().fingerprint());
            }
            is_past_last_write = true;
        }
        if let Some(write) = entry
            .version
            .filter(|_| entry.outcome == Some(Outcome::Repaired))
            && history.repaired.len() < MOST_REPAIRED
            && size + write.size <= MOST_BYTES
        {
            size += write.size;
            history
                .repaired
                .extend(read_cached(store, cache, write).map(EarlierVersion::from));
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
                .extend(read_cached(store, cache, previous).map(EarlierVersion::from));
        }
    }
    history
}
