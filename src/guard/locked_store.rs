//! A file's store while this process holds its lock, with the end of its journal.

use std::time::Duration;

use super::{Cache, versions};
use crate::{
    error::Result,
    history::{Backup, Cursor, Entry, EntryId, JournalEnd},
    store::{IdleStore, Journal, JournalTail, Store},
    workspace::{GuardedFile, place},
};

pub struct LockedStore {
    store: Store,
    journal: Journal,
    pub end: JournalEnd,
}

/// The same between two looks.
pub struct UnlockedStore {
    store: IdleStore,
    journal: Journal,
    tail: JournalTail,
    end: JournalEnd,
}

impl UnlockedStore {
    /// Nothing if the lock is held, or if anybody has changed the store meanwhile.
    pub fn try_lock(self) -> Option<LockedStore> {
        let store = self.store.try_lock()?;
        store
            .has_journal(&self.journal, &self.tail)
            .then_some(LockedStore {
                store,
                journal: self.journal,
                end: self.end,
            })
    }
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

    /// Nothing if the next look should read the store afresh, as it should a damaged one.
    pub fn unlock(self) -> Option<UnlockedStore> {
        if self.end.damage.is_some() {
            return None;
        }
        Some(UnlockedStore {
            tail: self.journal.tail()?,
            store: self.store.into_idle()?,
            journal: self.journal,
            end: self.end,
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
    pub fn baseline(&mut self, cache: &mut Option<Box<Cache>>) -> Result<Option<Backup>> {
        let Some(named) = self.end.state.baseline else {
            return Ok(None);
        };
        if let Some(backup) = versions::read_cached(&self.store, cache, named) {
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
