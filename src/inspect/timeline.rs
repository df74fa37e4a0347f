//! Reads the entries of a file's journal, and says what each did.

use std::sync::Arc;

use crate::{
    error::{Error, Hint, Result},
    history::{Cause, Cursor, Entry, EntryId, Event, Outcome, Version},
    losses,
    policy::Policy,
    report::{self, Audience, diff, missing::MissingWork},
    store::{Journal, Store},
    workspace::GuardedFile,
};

/// Nothing if there is no store, or it cannot be read.
pub fn journal(guarded: &GuardedFile) -> Option<Journal> {
    guarded.journal().ok()?
}

/// Where its journal ends now.
pub fn end(guarded: &GuardedFile) -> Result<Cursor> {
    let end = guarded.journal()?.map(|journal| journal.end());
    Ok(end.unwrap_or_default())
}

pub fn entry(guarded: &GuardedFile, journal: &Journal, id: EntryId) -> Result<Entry> {
    journal.find(id).ok_or_else(|| no_entry(guarded, id))
}

pub fn no_entry(guarded: &GuardedFile, id: EntryId) -> Error {
    let message = format!("{} has no entry {id}", guarded.name());
    Error::new(message, Hint::stateguard("log") + " lists its entries")
}

pub fn bytes_of(guarded: &GuardedFile, store: &Store, entry: &Entry) -> Result<Vec<u8>> {
    let why = if entry.version.is_some() {
        "its bytes were pruned or are damaged"
    } else {
        "it holds no bytes, being a deletion or a note"
    };
    let bytes = entry.digest().and_then(|digest| store.read(digest));
    bytes.ok_or_else(|| {
        let message = format!("{} of {} cannot be read: {why}", entry.id, guarded.name());
        Error::new(message, Hint::stateguard("backups") + " lists what is kept")
    })
}

/// The rules, for a file whose last good version is in this store.
pub fn policy(guarded: &GuardedFile, store: &Store) -> Result<Arc<Policy>> {
    let good = store.last_good()?;
    guarded.policy(good.as_ref().map(|good| &*good.document))
}

/// The entry with what it changed. One of an earlier release does not say, but its versions may.
pub fn with_changes(guarded: &GuardedFile, store: &Store, mut entry: Entry) -> Entry {
    if entry.changes.is_some() || !(entry.is_good() || entry.is_loss) {
        return entry;
    }
    let read = |version: Option<Version>| {
        version.map_or(Some(None), |it| store.document(it.digest).map(Some))
    };
    if let Some(new) = read(entry.version)
        && let Some(old) = read(entry.previous)
        && let Ok(policy) = guarded.policy(new.as_ref().or(old.as_ref()))
    {
        entry.set_changes(&policy, old.as_ref(), new.as_ref());
    }
    entry
}

/// The work that an entry took out of the file, as of that time.
pub fn work_taken(guarded: &GuardedFile, store: &Store, entry: &Entry) -> Option<MissingWork> {
    Cause::of(entry).filter(|cause| *cause != Cause::Warned)?;
    let then = store.document(entry.state.baseline?.digest)?;
    losses::of_entry(&*guarded.policy(Some(&then)).ok()?, store, entry, &then)
}

/// An entry with at most `most` of its reasons, and what can be done about it.
pub fn explain(
    guarded: &GuardedFile,
    store: &Store,
    entry: &Entry,
    audience: &Audience,
    most: usize,
) -> String {
    let described = report::entry::describe(entry, audience, most);
    if entry.outcome == Some(Outcome::Restored) {
        described
            + &report::entry::advice(entry, work_taken(guarded, store, entry).as_ref(), audience)
    } else if (entry.is_good() || entry.is_loss)
        && !entry.discarded
        && let Some(work) = work_taken(guarded, store, entry)
    {
        described + &report::entry::loss(entry, &work, audience)
    } else if entry.is_good() && matches!(Cause::of(entry), Some(Cause::Warned | Cause::StaleWrite))
    {
        described + &report::entry::way_back(entry, audience)
    } else if entry.event == Event::Denied && entry.can_be_accepted() {
        described + &report::entry::how_to_accept(entry, audience)
    } else {
        described
    }
}

/// What an entry changed, against the baseline of its time or against `other`.
pub fn difference(policy: &Policy, store: &Store, entry: &Entry, other: Option<Version>) -> String {
    let Some(new) = entry.version else {
        return String::new();
    };
    if !new.can_be_judged() {
        return "It is too large to compare.\n".into();
    }
    let old = other.or(entry.previous);
    let old = old.map_or(Some(Vec::new()), |old| store.read(old.digest));
    match (old, store.read(new.digest)) {
        (Some(old), Some(new)) => diff::versions(policy, store.format, &old, &new),
        _ => match entry.patch.as_ref().filter(|_| other.is_none()) {
            Some(patch) => report::entry::stored_patch(patch, entry.patch_clipped),
            None => "There is no diff, because a version was pruned or is damaged.\n".into(),
        },
    }
}
