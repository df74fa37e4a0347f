//! Reads a file's history and state. Nothing here takes the lock or changes anything.

use jiff::Timestamp;
use serde_json::Value;

use super::Backup;
use crate::{
    document::Document,
    error::{Error, Result},
    file::read_bounded,
    history::{Cursor, Entry, EntryId, Mode, Outcome, Version},
    report::{
        self, Audience, diff,
        status::{self, State, Status},
    },
    rules::{self, Progress},
    store::{Journal, Store},
    workspace::GuardedFile,
};

/// How far back "recent" reaches, so that a long journal costs no more than a short one.
pub const RECENT: usize = 50;

/// Where its journal ends now.
pub fn end(guarded: &GuardedFile) -> Result<Cursor> {
    Ok(guarded
        .store()?
        .map(|store| store.journal())
        .transpose()?
        .map(|journal| journal.end())
        .unwrap_or_default())
}

pub fn entry(guarded: &GuardedFile, journal: &Journal, id: EntryId) -> Result<Entry> {
    journal.find(id).ok_or_else(|| {
        Error::new(
            format!("{} has no entry {id}", guarded.name()),
            "`stateguard log` lists its entries",
        )
    })
}

pub fn bytes_of(guarded: &GuardedFile, store: &Store, entry: &Entry) -> Result<Vec<u8>> {
    let why = if entry.version.is_some() {
        "its bytes were pruned or are damaged"
    } else {
        "it holds no bytes, being a deletion or a note"
    };
    let gone = || {
        Error::new(
            format!("{} of {} cannot be read: {why}", entry.id, guarded.name()),
            "`stateguard backups` lists what is kept",
        )
    };
    entry
        .version
        .and_then(|version| store.read(version.digest))
        .ok_or_else(gone)
}

pub fn last_good(store: &Store) -> Result<Option<Backup>> {
    let named = store.journal()?.state().baseline;
    match named.and_then(|version| Backup::read(store, version)) {
        None => Backup::newest_whole(store),
        found => Ok(found),
    }
}

pub fn recent_rejections(journal: &Journal) -> Vec<Entry> {
    journal
        .newest_first()
        .take(RECENT)
        .filter(Entry::is_rejection)
        .take(3)
        .collect()
}

/// The work in a refused write that the file lacks.
#[derive(Default)]
pub struct Unsaved {
    /// Whether there is any, be it only an update.
    pub any: bool,
    pub additions: Vec<(String, Value)>,
}

/// With no `current`, this compares with the baseline of the entry's time.
pub fn unsaved(
    guarded: &GuardedFile,
    store: &Store,
    entry: &Entry,
    current: Option<&Value>,
) -> Unsaved {
    let read = || {
        let (policy, base) = (
            guarded.policy().ok()?,
            Backup::read(store, entry.previous?)?.document,
        );
        let write = store.read(entry.version.filter(Version::can_be_judged)?.digest)?;
        let write = Document::parse(&write)
            .ok()
            .map(|write| write.value)
            .or_else(|| Document::rescue(&write))?;
        let current = current.unwrap_or(&base.value);
        let salvaged = rules::salvage(&policy, &base.value, &write, current).value;
        let with_value = |path: String| salvaged.pointer(&path).cloned().map(|value| (path, value));
        let additions = rules::additions(&policy, current, &salvaged)
            .into_iter()
            .filter_map(with_value)
            .collect();
        Some(Unsaved {
            any: salvaged != *current,
            additions,
        })
    };
    read().unwrap_or_default()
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
    if entry.outcome != Some(Outcome::Restored) {
        return described;
    }
    let work = unsaved(guarded, store, entry, None);
    let added: Vec<_> = work.additions.into_iter().map(|(path, _)| path).collect();
    described + &report::entry::advice(entry, &added, work.any, audience)
}

/// What an entry changed, against the baseline of its time or against `other`.
pub fn difference(store: &Store, entry: &Entry, other: Option<Version>) -> String {
    let Some(new) = entry.version else {
        return String::new();
    };
    if !new.can_be_judged() {
        return "It is too large to compare.\n".into();
    }
    let old = other.or(entry.previous);
    match (
        old.map_or(Some(Vec::new()), |old| store.read(old.digest)),
        store.read(new.digest),
    ) {
        (Some(old), Some(new)) => diff::versions(&old, &new),
        _ => "There is no diff, because a version was pruned or is damaged.\n".into(),
    }
}

/// A failure to read anything shows as the status's `problem`.
pub fn status(guarded: &GuardedFile) -> Status {
    let mut status = Status {
        file: guarded.path.to_string_lossy().into(),
        workspace: guarded.root.to_string_lossy().into(),
        shared: guarded.store_root.is_shared(),
        store: Store::path_for(&guarded.store_root, &guarded.path)
            .to_string_lossy()
            .into(),
        ..Status::default()
    };
    if let Err(error) = fill(guarded, &mut status) {
        status.problem = Some(error.to_string());
    }
    status
}

fn fill(guarded: &GuardedFile, status: &mut Status) -> Result<()> {
    let (policy, store) = (guarded.policy()?, guarded.store()?);
    status.on_violation = policy.on_violation();
    let mut good = None;
    if let Some(store) = &store {
        // A guard claims a file only after its first look, so the claim is read before the journal.
        let owner = store.owner(&guarded.store_root);
        let journal = store.journal()?;
        let state = journal.state();
        status.suspended_until = state.suspended_until(Timestamp::now());
        status.guarded = owner.is_some() && state.baseline.is_some() && state.mode != Mode::Dormant;
        status.state = match state.mode {
            Mode::Dormant => State::Dormant,
            _ if status.suspended_until.is_some() => State::Suspended,
            _ if owner.is_none() => State::Unguarded,
            Mode::Conflict => State::Conflict,
            _ if status.guarded => State::Guarded,
            _ => State::Waiting,
        };
        if let Some(owner) = owner {
            (status.pid, status.polling, status.problem) =
                (Some(owner.pid), owner.polling, owner.problem);
        }
        good = last_good(store)?;
        status.baseline = good.as_ref().map(|good| good.version.id);
        status.last_backup = status
            .baseline
            .and_then(|id| journal.find(id))
            .map(|entry| entry.time);
        status.recent_rejections = recent_rejections(&journal);
    }

    let good = good.map(|good| good.document);
    // Under a live guard the baseline is the truth, and opening the file would only get in the way of its lease.
    let on_disk = (!status.guarded && guarded.path.is_file())
        .then(|| read_bounded(&guarded.path))
        .transpose()?
        .map(|bytes| Document::parse(&bytes));
    let fault = match (&good, &on_disk) {
        (Some(good), Some(now)) => rules::judge(&policy, good, now.as_ref())
            .violations
            .first()
            .map(report::agent::reason),
        (Some(_), None) if status.state == State::Unguarded => Some("it is gone".into()),
        (None, Some(Err(damage))) => Some(damage.to_string()),
        _ => None,
    };
    let way_out = if good.is_some() {
        "`stateguard restore` puts the last good version back"
    } else {
        "there is no backup, so mend it by hand"
    };
    status.problem = status.problem.take().or(fault
        .as_ref()
        .map(|fault| format!("the file is not in order ({fault}); {way_out}")));
    let shown = on_disk
        .and_then(|now| now.ok())
        .filter(|_| fault.is_none())
        .map(std::sync::Arc::new)
        .or(good);
    if let Some(progress) = shown
        .as_ref()
        .and_then(|document| Progress::of_run(&policy, &document.value))
    {
        (status.phase, status.steps) = (progress.shown().clone(), status::steps(&progress));
    }
    Ok(())
}
