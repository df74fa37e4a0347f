//! A file's store while this process holds its lock, with the end of its journal.

use std::time::Duration;

use super::versions;
use crate::{
    error::Result,
    history::{Backup, Cursor, Entry, EntryId, JournalEnd},
    store::{Journal, Store, VersionKind},
    workspace::{GuardedFile, place},
};

pub struct LockedStore {
    store: Store,
    journal: Journal,
    pub end: JournalEnd,
}

impl LockedStore {
    pub fn open(guarded: &GuardedFile, timeout: Duration) -> Result<Self> {
        let store =
            Store::lock(&guarded.store_root, &guarded.path, timeout)?.of_format(guarded.format());
        let mut journal = store.journal()?;
        let (last, is_torn) = journal.latest()?;
        let mut end = JournalEnd::default();
        if let Some(last) = last {
            end.last_id = last.id;
            end.state = last.state.clone();
            end.last = Some(last).filter(|_| !is_torn);
        }
        if end.last.is_none() {
            place::remember(&guarded.store_root, &guarded.root);
            // The lost lines may have named a newer good version than the last line that is left.
            end.last_id = end.last_id.max(store.indexed_through());
            if let Some((newest, _)) = store.newest_whole_backup()?
                && end.state.baseline.is_none_or(|known| newest.id > known.id)
            {
                end.state.baseline = Some(newest);
            }
            if is_torn || end.last_id > EntryId::default() {
                end.damage = Some("the end of the journal was damaged or missing".into());
            }
        }
        Ok(Self {
            store,
            journal,
            end,
        })
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn cursor(&self) -> Cursor {
        self.end
            .last
            .as_ref()
            .map(Entry::cursor)
            .unwrap_or_default()
    }

    /// The last good version. If its backup is damaged, the next good one takes its place.
    /// `known` saves parsing it again.
    pub fn baseline(&mut self, known: Option<Backup>) -> Result<Option<Backup>> {
        let Some(named) = self.end.state.baseline else {
            return Ok(None);
        };
        let known = known.filter(|known| {
            known.version == named
                && known.document.format() == self.store.format
                && self.store.has_whole(VersionKind::Good, named.digest)
        });
        if let Some(backup) = known.or_else(|| versions::read(&self.store, named)) {
            return Ok(Some(backup));
        }
        let found = versions::newest_whole(&self.store)?;
        let instead = match &found {
            Some(backup) => format!("{} is used instead", backup.version.id),
            None => "no other is whole".to_owned(),
        };
        self.end.damage = Some(format!(
            "backup {} is damaged or missing; {instead}",
            named.id
        ));
        self.end.state.baseline = found.as_ref().map(|backup| backup.version);
        Ok(found)
    }

    /// Appends the entry, or writes it over the last one if it has that one's id.
    pub fn record(&mut self, entry: &Entry) -> Result<()> {
        if self
            .end
            .last
            .as_ref()
            .is_some_and(|last| last.id == entry.id)
        {
            self.journal.amend(entry)?;
        } else {
            self.journal.append(entry)?;
        }
        self.end.advance(entry);
        Ok(())
    }

    /// Takes back the entry just recorded. `before` is the end as it was until then.
    pub fn retract(&mut self, before: JournalEnd) -> Result<()> {
        self.journal.retract()?;
        self.end = before;
        Ok(())
    }
}
