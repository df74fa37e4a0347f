//! A file's store and the end of its journal, for one look. A real transaction holds the store's
//! lock, and writes each entry at once. A dry run needs no lock: its entries and versions stay in
//! memory, where every read sees them.

use std::time::Duration;

use super::cache::Cache;
use crate::{
    decide::Plan,
    error::{Error, ErrorKind, Result},
    history::{Backup, Cursor, Entry, EntryId, JournalEnd},
    store::{Journal, Store},
    workspace::{GuardedFile, place},
};

pub struct Transaction {
    store: Store,
    journal: Journal,
    pub end: JournalEnd,
}

impl Transaction {
    pub fn begin(guarded: &GuardedFile, timeout: Duration) -> Result<Self> {
        let store =
            Store::lock(&guarded.store_root, &guarded.path, timeout).map_err(
                |error| match error.kind {
                    ErrorKind::ReadOnly => Error {
                        hint: error.hint
                            + "; in an agent's sandbox, use the MCP server or run this outside it",
                        ..error
                    },
                    _ => error,
                },
            )?;
        let transaction = Self::on(store.of_format(guarded.format()))?;
        if transaction.end.last.is_none() {
            place::remember(&guarded.store_root, guarded.project_root());
        }
        Ok(transaction)
    }

    pub fn begin_dry_run(guarded: &GuardedFile) -> Result<Self> {
        Self::on(guarded.history()?)
    }

    fn on(store: Store) -> Result<Self> {
        let mut journal = store.journal()?;
        let (last, is_torn) = journal.latest()?;
        let mut end = JournalEnd::default();
        if let Some(last) = last {
            end.last_id = last.id;
            end.state = last.state.clone();
            end.last = Some(last).filter(|_| !is_torn);
        }
        if end.last.is_none() {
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

    pub fn is_dry_run(&self) -> bool {
        !self.store.is_locked()
    }

    pub fn has_pending_baseline(&self) -> bool {
        self.store.pending_entries().iter().any(Entry::is_good)
    }

    /// Takes a plan into a dry run.
    pub fn add_pending(&mut self, plan: &Plan) {
        for kept in &plan.keep {
            if let Some(bytes) = &kept.bytes {
                self.store.add_pending_version(kept.digest, bytes.clone());
            }
        }
        for entry in &plan.entries {
            self.store.add_pending_entry(entry);
            self.end.advance(entry);
        }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Ends the transaction, and leaves the store open for reading.
    pub fn unlock(self) -> Store {
        self.store.unlocked()
    }

    pub fn cursor(&self) -> Cursor {
        self.end
            .last
            .as_ref()
            .map(Entry::cursor)
            .unwrap_or_default()
    }

    /// The last good version. If its backup is damaged, the next good one takes its place.
    pub fn baseline(&mut self, cache: &mut Cache) -> Result<Option<Backup>> {
        let Some(named) = self.end.state.baseline else {
            return Ok(None);
        };
        if let Some(backup) = cache.read(&self.store, named) {
            return Ok(Some(backup));
        }
        let found = self.store.newest_whole()?;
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
