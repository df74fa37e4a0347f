//! Copies a store, gives it to another path, or deletes it. The last two are only for the user's own stores.
//!
//! A store moves in two steps: its label takes the new path, and then its folder is renamed. If the
//! program dies in between, the label says what is left to do.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    Store, StoreRoot, VersionKind,
    layout::{CONVERSATIONS, LABEL, LOSSES, Label, RETENTION_INDEX, STORES, read_json},
};
use crate::{
    error::{IoContext, Result},
    history::{Entry, Event},
    os::optional,
};

const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// A path that nothing has, for history that must make room at `path`.
pub fn path_aside(path: &Path) -> PathBuf {
    let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.6f");
    let mut aside = path.as_os_str().to_owned();
    aside.push(format!(".replaced-{now}"));
    aside.into()
}

impl Store {
    /// Copies the history of `other` into this store, unless it has one of its own.
    pub fn inherit(&self, other: &Self) -> Result<()> {
        if self.journal()?.newest_first().next().is_some() {
            return Ok(());
        }
        self.copy_history(other, &[])
    }

    /// Puts the history of a file that was renamed before this store's own. `arrival` is the entry that
    /// joins them. A store with an earlier history of another file stays as it is.
    pub fn continue_from(&self, former: &Self, arrival: Entry) -> Result<()> {
        let is_own = |entry: &Entry| entry.renamed_to.is_none();
        let mut own = Vec::from_iter(self.journal()?.newest_first().take_while(is_own));
        own.reverse();
        let is_earlier =
            |entry: &Entry| entry.event == Event::Dormant || entry.renamed_from.is_some();
        if own.iter().any(is_earlier) {
            return Ok(());
        }
        // A guard has taken the file as a new one. If that is all, it is now judged as an edit.
        if own.len() == 1 {
            own.clear();
        }
        let first = own.first().map(|entry| entry.id).unwrap_or_default();
        for entry in &mut own {
            entry.renumber(first, arrival.id.next());
        }
        if let Some(first) = own
            .first_mut()
            .filter(|entry| entry.event == Event::Baseline)
        {
            first.event = Event::Accepted;
            first.previous = arrival.state.baseline;
        }
        own.insert(0, arrival);
        // These name entries by their numbers, which hold in the former history.
        for name in [RETENTION_INDEX, LOSSES, CONVERSATIONS] {
            match former.read_json::<serde_json::Value>(name) {
                Some(summary) => self.write_json(name, &summary)?,
                None => self
                    .folder
                    .remove(name)
                    .cannot("delete", &self.path().join(name))?,
            }
        }
        self.copy_history(former, &own)
    }

    fn copy_history(&self, other: &Self, later: &[Entry]) -> Result<()> {
        self.check_reads()?;
        for kept in other.retention_index()?.kept {
            if let Some(bytes) = other.read(kept.version.digest) {
                self.keep(VersionKind::of(kept.good), kept.version.digest, &bytes)?;
            }
        }
        self.replace_journal(other.journal()?, |_| true, later)
    }

    /// Makes the history of `from` that of `to`. Any history that `to` had is set aside.
    pub fn relocate(store_root: &StoreRoot, from: &Path, to: &Path) -> Result<()> {
        let Some(store) = Self::open(store_root, from)? else {
            return Ok(());
        };
        if let Some(label) = store.label()?.filter(|label| label.has_left(from)) {
            return Self::rename(store_root, from, label.file.as_ref());
        }
        let store = Self::lock(store_root, from, LOCK_TIMEOUT)?;
        // A guard that waits for a file leaves an empty store, which must not displace a full one.
        if store.is_empty()? {
            drop(store);
            return Self::delete(store_root, from);
        }
        store.set_owner(None)?;
        store.write_json(LABEL, &Label::new(to, Some(from)))?;
        store.folder.sync_file(LABEL).cannot("sync", store.path())?;
        // Windows renames no folder that holds an open file. The label now keeps other users of the
        // old path out.
        drop(store);
        Self::rename(store_root, from, to)
    }

    /// Renames each store whose label took a new path just before the program died.
    pub fn finish_relocations(store_root: &StoreRoot) -> Result<()> {
        let Ok(stores) = store_root.open(STORES) else {
            return Ok(());
        };
        for name in stores.names().cannot("read", stores.path())? {
            let folder = stores.sub(&name).ok();
            let label = folder.and_then(|folder| read_json::<Label>(&folder, LABEL));
            if let Some(label) = label
                && let Some(from) = &label.moved_from
                && name == *store_root.key(from.as_ref())
            {
                Self::relocate(store_root, from.as_ref(), label.file.as_ref())?;
            }
        }
        Ok(())
    }

    fn rename(store_root: &StoreRoot, from: &Path, to: &Path) -> Result<()> {
        Self::relocate(store_root, to, &path_aside(to))?;
        let stores = store_root.make(STORES)?;
        stores
            .rename(store_root.key(from), store_root.key(to))
            .and_then(|()| stores.sync())
            .cannot("move the store at", &Self::path_for(store_root, from))
    }

    /// The label goes last, so that a store that is half deleted can still be found.
    pub fn delete(store_root: &StoreRoot, file: &Path) -> Result<()> {
        let Some(store) = Self::open(store_root, file)? else {
            return Ok(());
        };
        for name in store.folder.names().cannot("read", store.path())? {
            let path = store.path().join(&name);
            if store.folder.sub(&name).is_ok() {
                fs::remove_dir_all(&path).cannot("delete", &path)?;
            } else if name != LABEL {
                store.folder.remove(&name).cannot("delete", &path)?;
            }
        }
        optional(fs::remove_dir_all(store.path())).cannot("delete", store.path())?;
        Ok(())
    }

    /// Whether it has neither an entry nor a backup.
    pub fn is_empty(&self) -> Result<bool> {
        let is_empty = self.journal()?.size() == 0 && self.newest_whole_backup()?.is_none();
        self.check_reads()?;
        Ok(is_empty)
    }

    /// How many bytes its files hold.
    pub fn size(&self) -> u64 {
        let entries = walkdir::WalkDir::new(self.path()).into_iter().flatten();
        entries
            .filter_map(|entry| entry.metadata().ok())
            .filter(|metadata| metadata.is_file())
            .map(|file| file.len())
            .sum()
    }
}
