//! `restore`, `accept` and `salvage`. Each is one more entry, so each can be undone by a `restore`.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    Guard, Written,
    commands::Intent,
    inspect,
    missing::{self, Leniency, Unavailable},
    needs, versions,
};
use crate::{
    document::{Digest, Document},
    edit,
    error::{Error, Hint, Result},
    file::read_bounded,
    history::{Backup, Entry, EntryId, Event, Fate, Mode, with_fates},
    merge::{self, Conflict, Merged, Side, Versions},
    os,
    policy::{OnViolation, Rule},
    report::missing::Cause,
    rules::{self, Violation},
    store::{Journal, Store},
    text,
    workspace::GuardedFile,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recovery {
    Restore,
    Accept,
    Salvage,
}

/// Which entries to recover.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    /// The last good version, or the last write that lost work.
    Latest,
    Entry(EntryId),
    /// All whose work is missing. This is only for a salvage.
    All,
}

impl From<Option<EntryId>> for Selection {
    fn from(id: Option<EntryId>) -> Self {
        id.map_or(Self::Latest, Self::Entry)
    }
}

/// What a recovery writes.
#[derive(Default)]
pub struct Recovered {
    /// The entry that it comes from. There is none for a write that no guard has seen yet, nor
    /// for a salvage of all.
    pub source: Option<EntryId>,
    /// Nothing if the write to be accepted was a deletion.
    pub document: Option<Arc<Document>>,
    /// A salvage has nothing to bring back, so it writes nothing, whatever the file holds.
    pub leaves_file_alone: bool,
    /// What a salvage could not bring back.
    pub left_out: Vec<Violation>,
    pub conflicts: Vec<Conflict>,
}

impl Recovery {
    /// Works out what to write from the store as it is, and changes nothing.
    fn prepare(
        self,
        guarded: &GuardedFile,
        store: &Store,
        selection: Selection,
    ) -> Result<Recovered> {
        let journal = store.journal()?;
        if self == Self::Salvage && journal.state().mode == Mode::Conflict {
            return Err(Error::new(
                format!(
                    "{} has a git conflict, which a salvage would overwrite",
                    guarded.name()
                ),
                "resolve the conflict, and then salvage",
            ));
        }
        let last_good = || versions::last_good(store)?.ok_or_else(|| guarded.no_history());
        let entry = match (self, selection) {
            (_, Selection::All) => return salvage_all(guarded, store, &last_good()?, None),
            (_, Selection::Entry(id)) => inspect::entry(guarded, &journal, id)?,
            (Self::Restore, Selection::Latest) => {
                let good = last_good()?;
                return Ok(Recovered {
                    source: Some(good.version.id),
                    document: Some(good.document),
                    ..Recovered::default()
                });
            }
            (_, Selection::Latest) => match self.latest_entry(guarded, &journal) {
                Some((entry, Fate::OfEarlierRun)) => return Err(self.earlier_run(guarded, &entry)),
                Some((entry, _)) => entry,
                None => {
                    let message = format!("no write to {} has been rejected", guarded.name());
                    return Err(Error::new(
                        message,
                        Hint::stateguard("log") + " shows what happened",
                    ));
                }
            },
        };
        self.check_kind(guarded, &entry)?;
        let id = Some(entry.id);
        let recovered = match self {
            Self::Salvage if entry.event == Event::Dormant => {
                let deleted = Entry {
                    version: entry.previous,
                    ..entry.clone()
                };
                // It came back, and was then taken away for another reason, such as a checkout.
                let mut later = journal.after(entry.id).into_iter();
                let is_outdated = selection == Selection::Latest
                    && later.any(|later| later.event == Event::Dormant);
                if journal.state().mode == Mode::Dormant && (guarded.path.exists() || is_outdated) {
                    return Err(would_overwrite(guarded, &journal));
                }
                if guarded.path.exists() {
                    return Err(Error::new(
                        format!(
                            "{} has been written anew since {}",
                            guarded.name(),
                            entry.id
                        ),
                        Hint::stateguard("backups")
                            + " lists the deleted version, and "
                            + Hint::stateguard("restore ID")
                            + " puts it back",
                    ));
                }
                whole(guarded, id, inspect::bytes_of(guarded, store, &deleted)?)?
            }
            Self::Salvage => {
                let current = last_good()?.document;
                let policy = guarded.policy(Some(&current))?;
                let merged = missing::bring_back(&policy, store, &entry, &current, Leniency::Any);
                let merged = merged.map_err(|why| match why {
                    Unavailable::Deletion => Error {
                        hint: Hint::stateguard("salvage --all")
                            + " brings back what other writes lost",
                        ..cannot_salvage(guarded, id, &why)
                    },
                    _ => cannot_salvage(guarded, id, &why),
                })?;
                salvaged(
                    guarded,
                    id,
                    &current,
                    merged,
                    &texts_of(store, std::slice::from_ref(&entry)),
                )?
            }
            Self::Accept if entry.version.is_none() => Recovered::default(),
            Self::Accept | Self::Restore => {
                let entry = Entry {
                    version: entry.version.or(entry.state.baseline),
                    ..entry.clone()
                };
                let backup = entry.version.filter(|_| entry.is_good());
                match backup.and_then(|version| versions::read(store, version)) {
                    Some(backup) if backup.document.is_unread() => Recovered {
                        document: Some(backup.document),
                        ..Recovered::default()
                    },
                    _ => whole(guarded, id, inspect::bytes_of(guarded, store, &entry)?)?,
                }
            }
        };
        Ok(Recovered {
            source: Some(entry.id),
            ..recovered
        })
    }

    /// The entry that `accept` or `salvage` takes when none is named. A loss may have been meant, so
    /// a rejected write whose work is still missing comes before any later loss.
    pub fn latest_entry(self, guarded: &GuardedFile, journal: &Journal) -> Option<(Entry, Fate)> {
        let is_loss =
            |entry: &Entry| entry.warns_of_loss() || (entry.is_good() && entry.took_work_away());
        let mut entries = with_fates(journal.newest_first());
        let (latest, fate) = entries.find(|(entry, _)| {
            entry.event == Event::Rejected || (self == Self::Salvage && is_loss(entry))
        })?;
        if latest.event == Event::Rejected {
            return Some((latest, fate));
        }
        let missing = needs::missing_work(guarded);
        match missing.iter().rfind(|work| work.cause == Cause::Rejected) {
            Some(work) => Some((journal.find(work.entry)?, Fate::Open)),
            None => Some((latest, fate)),
        }
    }

    fn earlier_run(self, guarded: &GuardedFile, entry: &Entry) -> Error {
        let verb = if self == Self::Accept {
            "accept"
        } else {
            "salvage"
        };
        Error::new(
            format!(
                "no write to {} has been rejected in this run",
                guarded.name()
            ),
            match entry.event {
                Event::Dormant => {
                    Hint::stateguard("backups") + " lists the versions of earlier runs"
                }
                _ => {
                    Hint::from(format!("{} is from an earlier run; ", entry.id))
                        + Hint::stateguard(format!("{verb} {}", entry.id.number()))
                        + " takes it all the same"
                }
            },
        )
    }

    /// A good version is restored, and any other write is accepted or salvaged.
    pub fn check_kind(self, guarded: &GuardedFile, entry: &Entry) -> Result<()> {
        let (id, number, name) = (entry.id, entry.id.number(), guarded.name());
        let was_refused =
            entry.event == Event::Rejected || (entry.version.is_some() && !entry.is_good());
        match self {
            _ if entry.event == Event::Denied => Err(Error::new(
                format!("{id} of {name} is an edit that was denied, and so never written"),
                "to let it through, run "
                    + Hint::stateguard("suspend")
                    + " and have the agent make it again",
            )),
            Self::Restore if was_refused => Err(Error::new(
                format!("{id} of {name} is not a good version"),
                Hint::stateguard(format!("accept {number}"))
                    + " lets it through; "
                    + Hint::stateguard("backups")
                    + " lists the good versions",
            )),
            Self::Salvage if entry.warns_of_loss() => Ok(()),
            Self::Accept | Self::Salvage
                if !was_refused && entry.violations.is_empty() && !entry.took_work_away() =>
            {
                let current = needs::journal(guarded).and_then(|journal| journal.state().baseline);
                let mut hint = Hint::stateguard("log --rejected") + " lists those";
                if entry.state.baseline.map(|then| then.digest) != current.map(|now| now.digest) {
                    hint = hint
                        + "; "
                        + Hint::stateguard(format!("restore {number}"))
                        + " puts that good version back";
                }
                Err(Error::new(
                    format!("{id} of {name} is not a rejected write"),
                    hint,
                ))
            }
            _ => Ok(()),
        }
    }

    /// For `--dry-run`. It allows for a write that is on the disk and that no guard has seen yet.
    pub fn rehearse(self, guarded: &GuardedFile, selection: Selection) -> Result<Recovered> {
        let store = guarded.history()?;
        if self == Self::Salvage && is_left_out_of_order(guarded, &store)? {
            let recovered = self.prepare(guarded, &store, selection)?;
            let in_file = read_if_there(guarded)?.map(|bytes| Digest::of(&bytes));
            return spare_the_file(guarded, &store, in_file, recovered);
        }
        let is_named = matches!(selection, Selection::Entry(_));
        if let Some(good) =
            versions::last_good(&store)?.filter(|_| !is_named && guarded.path.is_file())
        {
            let now = read_bounded(&guarded.path)?;
            let policy = guarded.policy(Some(&good.document))?;
            let passes = rules::judge(
                &policy,
                &good.document,
                good.document.read_next(now.clone().into()).as_ref(),
            )
            .passes();
            match self {
                Self::Restore if passes && now != *good.document.bytes() => {
                    return whole(guarded, None, now);
                }
                Self::Accept if !passes => return whole(guarded, None, now),
                Self::Salvage if selection == Selection::All && passes => {
                    let document = good
                        .document
                        .read_next(now.into())
                        .map_or(good.document, Arc::new);
                    return salvage_all(guarded, &store, &Backup { document, ..good }, None);
                }
                Self::Salvage if selection == Selection::All => {
                    return salvage_all(guarded, &store, &good, Some(now));
                }
                Self::Salvage if !passes => {
                    let id = store.journal()?.end().id.next();
                    let merged = missing::salvage(
                        &policy,
                        &store,
                        id,
                        Some(good.version),
                        now,
                        &good.document,
                        Leniency::Any,
                    );
                    return salvaged(
                        guarded,
                        None,
                        &good.document,
                        merged.map_err(|why| cannot_salvage(guarded, None, &why))?,
                        &[],
                    );
                }
                _ => {}
            }
        }
        self.prepare(guarded, &store, selection)
    }
}

/// A salvage builds on the last good version, so it must not replace a file that holds something
/// else, nor create one that was taken away. `in_file` is the digest of what the file holds instead.
fn spare_the_file(
    guarded: &GuardedFile,
    store: &Store,
    in_file: Option<Digest>,
    mut salvage: Recovered,
) -> Result<Recovered> {
    let journal = store.journal()?;
    let source = salvage.source.and_then(|id| journal.find(id));
    let is_about_the_file = source.is_some_and(|source| match in_file {
        Some(digest) => source.version.is_some_and(|write| write.digest == digest),
        None => source.event == Event::Dormant,
    });
    let brings_deleted_file_back = is_about_the_file && in_file.is_none();
    let good = versions::last_good(store)?;
    let adds_nothing = salvage.document.as_ref().map(|document| document.bytes())
        == good.as_ref().map(|good| good.document.bytes());
    salvage.leaves_file_alone = adds_nothing && !brings_deleted_file_back;
    if salvage.leaves_file_alone || is_about_the_file {
        Ok(salvage)
    } else {
        Err(would_overwrite(guarded, &journal))
    }
}

fn would_overwrite(guarded: &GuardedFile, journal: &Journal) -> Error {
    let name = guarded.name();
    if !guarded.path.exists() {
        Error::new(
            format!("{name} was taken away, and a salvage would create it"),
            "switch to a branch that has it, or bring it back with "
                + Hint::stateguard("restore")
                + "; then salvage",
        )
    } else if journal.state().mode == Mode::Dormant {
        Error::new(
            format!(
                "{name} is too large or too damaged to guard, and a salvage would overwrite it"
            ),
            "shorten or correct it, and then salvage a write that "
                + Hint::stateguard("log --rejected")
                + " lists",
        )
    } else {
        Error::new(
            format!("{name} holds an edit that cannot be read, which a salvage would overwrite"),
            "correct the edit, or drop it with " + Hint::stateguard("restore") + "; then salvage",
        )
    }
}

/// Whether the file is gone or cannot be read, and the guard would not put it back.
fn is_left_out_of_order(guarded: &GuardedFile, store: &Store) -> Result<bool> {
    let Some(good) = versions::last_good(store)? else {
        return Ok(false);
    };
    let journal = store.journal()?;
    let (state, last) = (journal.state(), journal.newest_first().next());
    let is_left_alone = state.mode != Mode::Guarding
        || state.suspended_until(Timestamp::now()).is_some()
        || last.is_some_and(|last| last.event == Event::Tolerated)
        || guarded.policy(Some(&good.document))?.on_violation() == OnViolation::Observe;
    if !is_left_alone {
        return Ok(false);
    }
    let bytes = read_if_there(guarded)?;
    Ok(bytes.is_none_or(|bytes| good.document.read_next(bytes.into()).is_err()))
}

fn read_if_there(guarded: &GuardedFile) -> Result<Option<Vec<u8>>> {
    if !guarded.path.is_file() {
        return Ok(None);
    }
    read_bounded(&guarded.path).map(Some)
}

/// Brings back the work of every source, oldest first, and then that of a write not yet seen.
fn salvage_all(
    guarded: &GuardedFile,
    store: &Store,
    good: &Backup,
    unseen: Option<Vec<u8>>,
) -> Result<Recovered> {
    let (policy, journal) = (guarded.policy(Some(&good.document))?, store.journal()?);
    let mut all = Merged {
        tree: good.document.tree().clone(),
        conflicts: Vec::new(),
        left_out: Vec::new(),
    };
    // Each write is merged with the file first, so that the file's newer values stay. Between two
    // writes, the later one wins.
    let current = good.document.tree();
    // That first merge has settled which records a write may replace.
    let joining = policy.without_warning(Rule::RecordsReplaced);
    let mut add = |one: Merged| {
        let versions = Versions {
            base: Some(current.root()),
            ours: all.tree.root(),
            theirs: one.tree.root(),
        };
        let both = merge::merge(&joining, versions, Side::Theirs);
        all.add(one);
        all.add(both);
    };
    let sources = missing::sources(&journal);
    for entry in &sources {
        if let Ok(merged) =
            missing::bring_back(&policy, store, entry, &good.document, Leniency::OwnFileOnly)
            && !missing::was_redone(&policy, store, entry, &merged)
        {
            add(merged);
        }
    }
    if let Some(bytes) = unseen {
        let id = journal.end().id.next();
        if let Ok(merged) = missing::salvage(
            &policy,
            store,
            id,
            Some(good.version),
            bytes,
            &good.document,
            Leniency::OwnFileOnly,
        ) {
            add(merged);
        }
    }
    // Removals that are each too small for a warning can add up to a loss.
    let versions = Versions {
        base: Some(current.root()),
        ours: current.root(),
        theirs: all.tree.root(),
    };
    let without_losses = merge::merge(&joining, versions, Side::Ours);
    all.add(without_losses);
    salvaged(
        guarded,
        None,
        &good.document,
        all,
        &texts_of(store, &sources),
    )
}

/// `id` is the entry that the bytes come from, if they come from one.
fn whole(guarded: &GuardedFile, id: Option<EntryId>, bytes: Vec<u8>) -> Result<Recovered> {
    let format = guarded.format();
    let document = Document::read(format, bytes.into()).map_err(|error| {
        Error::new(
            format!(
                "that version of {} cannot be a baseline: {error}",
                guarded.name()
            ),
            match id.map(|id| id.number()) {
                Some(id) => {
                    Hint::stateguard(format!("show --raw {id}"))
                        + " prints it, and "
                        + Hint::stateguard(format!("salvage {id}"))
                        + " tries to keep what can be read"
                }
                None => Hint::stateguard("salvage") + " tries to keep what can be read of it",
            },
        )
    })?;
    Ok(Recovered {
        document: Some(document.into()),
        ..Recovered::default()
    })
}

/// The small versions that the entries' work comes from.
fn texts_of(store: &Store, entries: &[Entry]) -> Vec<Vec<u8>> {
    let versions = entries.iter().filter_map(|entry| {
        if entry.is_good() {
            entry.previous
        } else {
            entry.version
        }
    });
    let small = versions.filter(|version| version.size < 1 << 20).take(8);
    small
        .filter_map(|version| store.read(version.digest))
        .collect()
}

fn salvaged(
    guarded: &GuardedFile,
    id: Option<EntryId>,
    current: &Document,
    merged: Merged,
    donors: &[Vec<u8>],
) -> Result<Recovered> {
    let donors: Vec<_> = donors.iter().map(Vec::as_slice).collect();
    let document = edit::carry_over(current, merged.tree.root(), &donors)
        .map_err(|error| cannot_salvage(guarded, id, &error))?;
    Ok(Recovered {
        source: None,
        document: Some(document.into()),
        leaves_file_alone: false,
        left_out: merged.left_out,
        conflicts: merged.conflicts,
    })
}

fn cannot_salvage(
    guarded: &GuardedFile,
    id: Option<EntryId>,
    why: &dyn std::fmt::Display,
) -> Error {
    let message = format!("cannot salvage that write to {}: {why}", guarded.name());
    Error::new(
        message,
        match id.map(|id| id.number()) {
            Some(id) => {
                Hint::stateguard(format!("show --raw {id}")) + " prints its bytes, if they are kept"
            }
            None => {
                Hint::stateguard("log --rejected") + " lists the writes, to salvage one at a time"
            }
        },
    )
}

impl Guard {
    pub fn recover(
        &mut self,
        recovery: Recovery,
        selection: Selection,
    ) -> Result<(Recovered, Written)> {
        self.guarded.history()?;
        let by = os::process::user_name();
        let event = match recovery {
            Recovery::Restore => Event::Restored,
            Recovery::Accept => Event::Overruled,
            Recovery::Salvage => Event::Salvaged,
        };
        let mut recovered = Recovered::default();
        let written = self.run(|situation| {
            recovered = recovery.prepare(situation.guarded, situation.store, selection)?;
            if recovery == Recovery::Salvage && !situation.seen.holds_baseline(situation.end) {
                let in_file = situation.seen.file.write().map(|write| write.digest);
                let salvage = std::mem::take(&mut recovered);
                recovered = spare_the_file(situation.guarded, situation.store, in_file, salvage)?;
            }
            if recovered.leaves_file_alone {
                return Ok(Intent::Answer(Written::Already));
            }
            let fill = |entry: &mut Entry| {
                entry.source = recovered.source;
                entry.by = Some(by.clone());
                // So that the way back outlives pruning.
                entry.pin_previous();
            };
            let (planner, in_file) = (situation.planner(), situation.seen.file.write());
            let Some(document) = &recovered.document else {
                if in_file.is_none() {
                    return Ok(Intent::Answer(Written::Already));
                }
                let hint = format!("remove {} yourself", text::path(&situation.guarded.path));
                situation.current().map_err(|error| error.with_hint(hint))?;
                let mut entry = planner.entry(event);
                fill(&mut entry);
                return Ok(Intent::Carry(planner.delete(entry)));
            };
            let is_in_file =
                in_file.is_some_and(|write| write.bytes.as_ref() == Some(document.bytes()));
            if is_in_file && situation.seen.holds_baseline(situation.end) {
                return Ok(Intent::Answer(Written::Already));
            }
            Ok(Intent::Carry(planner.write(event, document, fill)))
        })?;
        Ok((recovered, written))
    }

    /// Records that the missing work is not wanted, so that it is no longer reported.
    pub fn dismiss_missing_work(&mut self) -> Result<Entry> {
        self.guarded.history()?;
        self.add_entry(Event::Dismissed, |_, _| Ok(()))
    }
}
