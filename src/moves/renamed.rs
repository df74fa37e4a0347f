//! Gives a renamed file its history and its guard.

use std::path::Path;

use jiff::Timestamp;

use crate::{
    error::Result,
    history::{Entry, Event},
    os::Folder,
    store::{LOCK_TIMEOUT, Store},
    workspace::{GuardedFile, renames},
};

/// `store` is the locked store of the old name, and `to` is relative to the workspace. This can be
/// repeated after a crash.
pub fn follow_rename(guarded: &GuardedFile, store: &Store, to: &Path) -> Result<()> {
    let (from, new_path) = (guarded.relative_path(), guarded.root.join(to));
    if let (Some(last), _) = store.journal()?.latest()? {
        let mut arrival = Entry::new(last.id.next(), Timestamp::now(), Event::Moved, last.state);
        arrival.renamed_from = Some(from.to_string_lossy().into());
        arrival.remark(format!("it was {}", guarded.name()));
        let folder = new_path.parent().and_then(|it| Folder::open(it).ok());
        let identity = folder.and_then(|folder| folder.identity("").ok());
        arrival.state.identity.folder = identity.map(|it| it.id).unwrap_or_default();
        Store::lock(&guarded.store_root, &new_path, LOCK_TIMEOUT)?.continue_from(store, arrival)?;
    }
    renames::add(&guarded.store_root, &guarded.root, from, to)
}
