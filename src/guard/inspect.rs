//! Reads a file's history and state. Nothing here takes the lock or changes anything.

use std::sync::Arc;

use jiff::Timestamp;

pub use super::versions::{document, last_good};
use super::{git_problem, health, missing, versions};
use crate::{
    document::Document,
    error::{Error, Hint, Result},
    file::read_bounded,
    history::{Cursor, Entry, EntryId, Mode, Outcome, Version, with_fates},
    policy::Policy,
    report::{
        self, Audience, diff,
        missing::MissingWork,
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
            Hint::stateguard("log") + " lists its entries",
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
            Hint::stateguard("backups") + " lists what is kept",
        )
    };
    entry
        .version
        .and_then(|version| store.read(version.digest))
        .ok_or_else(gone)
}

/// The rules, for a file whose last good version is in this store.
pub fn policy(guarded: &GuardedFile, store: &Store) -> Result<Arc<Policy>> {
    let good = last_good(store)?;
    guarded.policy(good.as_ref().map(|good| &*good.document))
}

/// What is in the file, if that is a valid write which the guard has not been able to keep, as when
/// the store is full.
pub fn unkept_version(guarded: &GuardedFile, good: &Document) -> Option<Document> {
    let bytes = read_bounded(Some(&guarded.path).filter(|path| path.is_file())?).ok()?;
    let now = good.read_next(bytes.into()).ok()?;
    let policy = guarded.policy(Some(good)).ok()?;
    (now.bytes() != good.bytes() && rules::judge(&policy, good, Ok(&now)).passes()).then_some(now)
}

/// The recent rejections that no person has dealt with.
pub fn open_rejections(journal: &Journal) -> Vec<Entry> {
    with_fates(journal.newest_first().take(RECENT))
        .filter(|(entry, _)| entry.is_rejection())
        .take(3)
        .filter(|(_, fate)| fate.is_undecided())
        .map(|(entry, _)| entry)
        .collect()
}

pub fn recent_rejections(journal: &Journal) -> Vec<Entry> {
    journal
        .newest_first()
        .take(RECENT)
        .filter(Entry::is_rejection)
        .take(3)
        .collect()
}

/// The work that an entry took out of the file, as of that time.
pub fn work_taken(guarded: &GuardedFile, store: &Store, entry: &Entry) -> Option<MissingWork> {
    let then = entry.state.baseline.filter(|_| entry.took_work_away())?;
    let then = versions::document(store, then.digest)?;
    missing::of_entry(&*guarded.policy(Some(&then)).ok()?, store, entry, &then)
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
    } else if entry.is_good()
        && !entry.discarded
        && let Some(work) = work_taken(guarded, store, entry)
    {
        described + &report::entry::loss(&work, audience)
    } else if entry.is_good() && entry.warns_of_loss() && !entry.discarded {
        described + &report::entry::way_back(entry, audience)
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
    match (
        old.map_or(Some(Vec::new()), |old| store.read(old.digest)),
        store.read(new.digest),
    ) {
        (Some(old), Some(new)) => diff::versions(policy, store.format, &old, &new),
        _ => match entry.patch.as_ref().filter(|_| other.is_none()) {
            Some(patch) => report::entry::stored_patch(patch, entry.patch_clipped),
            None => "There is no diff, because a version was pruned or is damaged.\n".into(),
        },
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
        status.problem = Some(error);
    }
    status
}

/// The same, with what takes longer to find out: missing work, and whether git answers.
pub fn full_status(guarded: &GuardedFile) -> Status {
    let mut status = status(guarded);
    let store = guarded.store().ok().flatten();
    status.git_problem = git_problem(guarded, store.as_ref(), status.pid.is_some());
    let missing = || {
        let store = store.as_ref()?;
        let good = last_good(store).ok()??.document;
        Some(missing::all(
            &*guarded.policy(Some(&good)).ok()?,
            store,
            &good,
        ))
    };
    status.missing = Some(missing().unwrap_or_default());
    status
}

fn fill(guarded: &GuardedFile, status: &mut Status) -> Result<()> {
    let store = guarded.store()?;
    status.on_violation = guarded.policy(None)?.on_violation();
    let mut good = None;
    if let Some(store) = &store {
        // A guard claims a file only after its first look, so the claim is read before the journal.
        let owner = store.owner(&guarded.store_root);
        let journal = store.journal()?;
        let state = journal.state();
        status.suspended_until = state.suspended_until(Timestamp::now());
        status.problem = health::problem(guarded, store, owner.as_ref());
        let is_working = owner.is_some() && status.problem.is_none();
        status.guarded = is_working && state.is_active();
        status.state = match state.mode {
            Mode::Dormant => State::Dormant,
            _ if status.suspended_until.is_some() => State::Suspended,
            _ if !is_working => State::Unguarded,
            Mode::Conflict => State::Conflict,
            _ if status.guarded => State::Guarded,
            _ => State::Waiting,
        };
        if let Some(owner) = owner {
            status.pid = Some(owner.pid);
            status.polling = owner.polling;
            if owner.repairs {
                status.on_violation = guarded.policy(None)?.repairing().on_violation();
            }
        }
        good = last_good(store)?;
        status.baseline = good.as_ref().map(|good| good.version.id);
        status.last_backup = status
            .baseline
            .and_then(|id| journal.find(id))
            .map(|entry| entry.time);
        status.recent_rejections = recent_rejections(&journal);
    }

    let has_troubled_guard = status.pid.is_some() && status.problem.is_some();
    status.problem = status.problem.take().or_else(|| health::rival(guarded));

    let good = good.map(|good| good.document);
    // Under a live guard the baseline is the truth, and opening the file would only get in the way of its lease.
    let on_disk = (!status.guarded && !has_troubled_guard && guarded.path.is_file())
        .then(|| read_bounded(&guarded.path))
        .transpose()?
        .map(|bytes| match &good {
            Some(good) => good.read_next(bytes.into()),
            None => Document::read(guarded.format(), bytes.into()),
        });
    let whole = on_disk.as_ref().and_then(|now| now.as_ref().ok());
    let policy = guarded.policy(good.as_deref().or(whole))?;
    let fault = match (&good, &on_disk) {
        (Some(good), Some(now)) => rules::judge(&policy, good, now.as_ref())
            .violations
            .first()
            .map(report::agent::reason),
        (Some(_), None) if status.state == State::Unguarded => Some("it is gone".into()),
        (None, Some(Err(damage))) => Some(damage.to_string()),
        _ => None,
    };
    let way_out = if !guarded.root.exists() {
        report::WORKSPACE_IS_GONE.into()
    } else if good.is_some() {
        Hint::stateguard("restore") + " puts the last good version back"
    } else {
        "there is no backup, so correct it by hand".into()
    };
    status.problem = status.problem.take().or(fault
        .as_ref()
        .map(|fault| Error::new(format!("the file is not in order ({fault})"), way_out)));
    let shown = on_disk
        .and_then(|now| now.ok())
        .filter(|_| fault.is_none())
        .map(Arc::new)
        .or(good);
    if let Some(progress) = shown
        .as_ref()
        .and_then(|document| Progress::of_run(&policy, document.root()))
    {
        status.phase = progress.shown();
        status.steps = status::steps(&progress);
    }
    Ok(())
}
