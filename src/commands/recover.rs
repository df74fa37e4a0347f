//! `restore`, `accept` and `salvage`. Each is one more entry, so each can be undone by a `restore`.

use std::sync::Arc;

use super::{
    replay::replay,
    run::{Intent, Written, add_entry, author, run},
    salvage::{self, Salvaged},
};
use crate::{
    document::Document,
    error::{Error, Hint, Result},
    guard::{Guard, Situation},
    history::{Cause, Entry, EntryId, Event, Fate, Mode},
    inspect,
    losses::{Leniency, Losses},
    merge::{Conflict, Lost, Renumbered},
    report::missing::Missing,
    rules::Violation,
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

/// What a recovery has done, or in a dry run would do.
#[derive(Default)]
pub struct Outcome {
    /// Nothing if the recovery had nothing to add.
    pub entry: Option<Entry>,
    /// The entries that it took to settle the file first, as when no guard was running.
    pub settled_by: Vec<Entry>,
    /// The entry that it comes from. There is none for a salvage of all.
    pub source: Option<EntryId>,
    /// What the file held before and holds afterwards. Only a dry run keeps these.
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    /// What a salvage could not bring back.
    pub left_out: Vec<Violation>,
    pub conflicts: Vec<Conflict>,
    pub lost: Vec<Lost>,
    pub renumbered: Vec<Renumbered>,
    /// For a salvage of all, what was missing before it.
    pub missing: Missing,
}

/// What a recovery does to the file.
enum Change {
    Nothing,
    Write(Arc<Document>),
    Delete,
}

pub fn recover(guard: &mut Guard, recovery: Recovery, selection: Selection) -> Result<Outcome> {
    guard.guarded.history()?;
    let (by, is_dry_run) = (author(guard), guard.is_dry_run());
    let event = match recovery {
        Recovery::Restore => Event::Restored,
        Recovery::Accept => Event::Overruled,
        Recovery::Salvage => Event::Salvaged,
    };
    let mut outcome = Outcome::default();
    let written = run(guard, |situation| {
        outcome.settled_by.extend_from_slice(&situation.settled_by);
        let change = recovery.prepare(situation, selection, &mut outcome)?;
        let in_file = situation.seen.file.write();
        let in_file_bytes = in_file.and_then(|write| write.bytes.as_ref());
        if is_dry_run {
            outcome.before = situation.bytes_on_disk().map(Vec::from);
            outcome.after = match &change {
                Change::Nothing => in_file_bytes.map(|bytes| bytes.to_vec()),
                Change::Write(document) => Some(document.bytes().to_vec()),
                Change::Delete => None,
            };
        }
        let fill = |entry: &mut Entry| {
            entry.source = outcome.source;
            entry.by = Some(by.clone());
            // So that the way back outlives pruning.
            entry.pin_previous();
        };
        let planner = situation.planner();
        Ok(match change {
            Change::Write(document)
                if !situation.holds_baseline() || in_file_bytes != Some(document.bytes()) =>
            {
                Intent::Carry(planner.write(event, &document, fill))
            }
            Change::Delete if in_file.is_some() => {
                let hint = format!("remove {} yourself", text::path(&situation.guarded.path));
                situation.current().map_err(|error| error.with_hint(hint))?;
                let mut entry = planner.entry(event);
                fill(&mut entry);
                Intent::Carry(planner.delete(entry))
            }
            _ => Intent::Answer(Written::Already),
        })
    })?;
    if let Written::Done(entry) = written {
        outcome.entry = Some(*entry);
    }
    Ok(outcome)
}

/// Records that the work of one loss, or of all, is not wanted, so that it is no longer reported.
pub fn dismiss(guard: &mut Guard, id: Option<EntryId>) -> Result<Entry> {
    guard.guarded.history()?;
    add_entry(guard, Event::Dismissed, |situation, entry| {
        entry.source = id;
        match id {
            Some(id) if !situation.losses()?.is_reported(id) => Err(Error::new(
                format!("{id} of {} is no missing work", situation.guarded.name()),
                Hint::stateguard("status") + " lists what is missing",
            )),
            _ => Ok(()),
        }
    })
}

impl Recovery {
    /// Its command.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Restore => "restore",
            Self::Accept => "accept",
            Self::Salvage => "salvage",
        }
    }

    fn prepare(
        self,
        situation: &Situation,
        selection: Selection,
        outcome: &mut Outcome,
    ) -> Result<Change> {
        let guarded = &situation.guarded;
        if self == Self::Salvage && situation.end().state.mode == Mode::Conflict {
            let name = guarded.name();
            let message = format!("{name} has a git conflict, which a salvage would overwrite");
            let hint = "resolve the conflict, and then salvage";
            return Err(Error::new(message, hint));
        }
        if (self, selection) == (Self::Restore, Selection::Latest) {
            let good = situation.last_good()?;
            outcome.source = Some(good.version.id);
            return Ok(Change::Write(good.document));
        }
        let losses = situation.losses()?;
        let id = match selection {
            Selection::All => {
                outcome.missing = losses.missing();
                let salvaged = salvage::all(situation, &losses)?;
                if losses.deletion().is_some() && situation.seen.file.write().is_none() {
                    return Ok(Change::Write(salvaged.document.into()));
                }
                return change_by(situation, None, salvaged, outcome);
            }
            Selection::Entry(id) => id,
            Selection::Latest => match self.latest(&losses) {
                Some((entry, Fate::OfEarlierRun)) => return Err(self.earlier_run(guarded, &entry)),
                Some((entry, _)) => entry.id,
                None => {
                    let message = format!("no write to {} has been rejected", guarded.name());
                    let hint = Hint::stateguard("log") + " shows what happened";
                    return Err(Error::new(message, hint));
                }
            },
        };
        let entry = losses
            .find(id)
            .ok_or_else(|| inspect::no_entry(guarded, id))?;
        self.check_kind(guarded, &entry)?;
        outcome.source = Some(id);
        let version = match self {
            Self::Salvage
                if entry.event == Event::Dormant
                    && !(entry.is_loss && situation.holds_baseline()) =>
            {
                check_is_still_deleted(situation, &entry, selection)?;
                entry.previous
            }
            Self::Salvage => {
                let leniency = match selection {
                    Selection::Entry(_) => Leniency::Any,
                    _ => Leniency::OwnFileOnly,
                };
                let salvaged = salvage::one(situation, &losses, &entry, leniency)?;
                return change_by(situation, Some(&entry), salvaged, outcome);
            }
            Self::Accept if entry.version.is_none() => return Ok(Change::Delete),
            Self::Accept if entry.event == Event::Denied && situation.holds_baseline() => {
                return denied_edit(situation, &entry, outcome);
            }
            Self::Accept | Self::Restore => entry.version.or(entry.state.baseline),
        };
        let good = version.filter(|_| entry.is_good());
        if let Some(backup) = good.and_then(|version| situation.store().backup(version)) {
            return Ok(Change::Write(backup.document));
        }
        let bytes = inspect::bytes_of(guarded, situation.store(), &Entry { version, ..entry })?;
        Ok(Change::Write(whole(guarded, id, bytes)?.into()))
    }

    /// The entry that `accept` or `salvage` takes when none is named. For `salvage`, work that is still
    /// missing comes first, and of that a rejected write's, since a loss may have been meant.
    pub fn latest(self, losses: &Losses) -> Option<(Entry, Fate)> {
        let denial = (self == Self::Accept)
            .then(|| losses.undecided_denial())
            .flatten();
        let all = denial
            .map(|entry| (entry, Fate::Open))
            .into_iter()
            .chain(self.latest_write(losses));
        all.max_by_key(|(entry, _)| entry.id)
    }

    fn latest_write(self, losses: &Losses) -> Option<(Entry, Fate)> {
        let is_rejected = |entry: &Entry| entry.event == Event::Rejected;
        let (latest, loss) = losses.newest_first().find(|(entry, loss)| {
            is_rejected(entry) || (self == Self::Salvage && loss.cause != Cause::Rejected)
        })?;
        let missing = |is_wanted: fn(Cause) -> bool| {
            let mut listed = losses.newest_first().filter(|(_, loss)| loss.is_listed());
            listed.find(|(entry, loss)| is_wanted(loss.cause) && losses.work_of(entry.id).is_some())
        };
        let is_spent = || self == Self::Salvage && losses.work_of(latest.id).is_none();
        let other = (!is_rejected(&latest))
            .then(|| missing(|cause| cause == Cause::Rejected))
            .flatten();
        match other.or_else(|| is_spent().then(|| missing(Cause::is_suspicion))?) {
            Some((entry, _)) => Some((entry, Fate::Open)),
            None => Some((latest, loss.fate)),
        }
    }

    fn earlier_run(self, guarded: &GuardedFile, entry: &Entry) -> Error {
        let (name, id) = (guarded.name(), entry.id);
        let hint = if entry.event == Event::Dormant {
            Hint::stateguard("backups") + " lists the versions of earlier runs"
        } else {
            Hint::from(format!("{id} is from an earlier run; "))
                + Hint::on_entry(self.verb(), id.number())
                + " takes it all the same"
        };
        let message = format!("no write to {name} has been rejected in this run");
        Error::new(message, hint)
    }

    /// A good version is restored, and any other write is accepted or salvaged.
    pub fn check_kind(self, guarded: &GuardedFile, entry: &Entry) -> Result<()> {
        let (id, number, name) = (entry.id, entry.id.number(), guarded.name());
        let was_refused =
            entry.event == Event::Rejected || (entry.version.is_some() && !entry.is_good());
        let cause = Cause::of(entry);
        match self {
            Self::Accept if entry.event == Event::Denied && entry.can_be_accepted() => Ok(()),
            _ if entry.event == Event::Denied => Err(Error::new(
                format!("{id} of {name} is an edit that was denied, and so never written"),
                if entry.can_be_accepted() {
                    Hint::on_entry("accept", number) + " makes it"
                } else {
                    "to let it through, run "
                        + Hint::stateguard("suspend")
                        + " and have the agent make it again"
                },
            )),
            Self::Restore if was_refused => Err(Error::new(
                format!("{id} of {name} is not a good version"),
                Hint::on_entry("accept", number)
                    + " lets it through; "
                    + Hint::stateguard("backups")
                    + " lists the good versions",
            )),
            Self::Salvage if cause.is_some() => Ok(()),
            Self::Accept | Self::Salvage
                if !was_refused
                    && entry.violations.is_empty()
                    && cause.is_none_or(|cause| {
                        matches!(cause, Cause::Warned | Cause::Suspected | Cause::Deleted)
                    }) =>
            {
                let current =
                    inspect::journal(guarded).and_then(|journal| journal.state().baseline);
                let mut hint = Hint::stateguard("log --rejected") + " lists those";
                if entry.state.baseline.map(|then| then.digest) != current.map(|now| now.digest) {
                    hint = hint
                        + "; "
                        + Hint::on_entry("restore", number)
                        + " puts that good version back";
                }
                let message = format!("{id} of {name} is not a rejected write");
                Err(Error::new(message, hint))
            }
            _ => Ok(()),
        }
    }
}

/// A salvage builds on the last good version. So it must not create a file that was taken away, nor
/// replace one that holds something else, unless that is the very write to be salvaged.
fn change_by(
    situation: &Situation,
    source: Option<&Entry>,
    salvaged: Salvaged,
    outcome: &mut Outcome,
) -> Result<Change> {
    outcome.left_out = salvaged.merged.left_out;
    outcome.conflicts = salvaged.merged.conflicts;
    outcome.lost = salvaged.merged.lost;
    outcome.renumbered = salvaged.merged.renumbered;
    if salvaged.document.bytes() == situation.last_good()?.document.bytes() {
        return Ok(Change::Nothing);
    }
    let written = source.and_then(Entry::digest);
    let in_file = situation.seen.file.write();
    let is_in_file = in_file.is_some_and(|write| Some(write.digest) == written);
    if situation.holds_baseline() || is_in_file {
        Ok(Change::Write(salvaged.document.into()))
    } else {
        Err(would_overwrite(situation))
    }
}

/// Its agent has most often carried on since, so only the edit itself is made.
fn denied_edit(situation: &Situation, denial: &Entry, outcome: &mut Outcome) -> Result<Change> {
    let (guarded, store) = (&situation.guarded, situation.store());
    let read = |version| {
        let bytes = inspect::bytes_of(
            guarded,
            store,
            &Entry {
                version,
                ..denial.clone()
            },
        )?;
        whole(guarded, denial.id, bytes)
    };
    let (document, merged) = replay(
        situation,
        Some(&read(denial.previous)?),
        read(denial.version)?,
    )?;
    outcome.lost = merged.lost;
    Ok(Change::Write(document.into()))
}

/// For the salvage of a deletion.
fn check_is_still_deleted(
    situation: &Situation,
    deletion: &Entry,
    selection: Selection,
) -> Result<()> {
    let is_there = situation.seen.file.write().is_some();
    // It came back, and was then taken away for another reason, such as a checkout.
    let later = situation.store().journal()?.after(deletion.id);
    let is_outdated =
        selection == Selection::Latest && later.iter().any(|later| later.event == Event::Dormant);
    if situation.end().state.mode == Mode::Dormant && (is_there || is_outdated) {
        return Err(would_overwrite(situation));
    }
    if is_there {
        let name = situation.guarded.name();
        return Err(Error::new(
            format!("{name} has been written anew since {}", deletion.id),
            Hint::stateguard("backups")
                + " lists the deleted version, and "
                + Hint::stateguard("restore ID")
                + " puts it back",
        ));
    }
    Ok(())
}

fn would_overwrite(situation: &Situation) -> Error {
    let name = situation.guarded.name();
    if situation.seen.file.write().is_none() {
        Error::new(
            format!("{name} was taken away, and a salvage would create it"),
            "switch to a branch that has it, or bring it back with "
                + Hint::stateguard("restore")
                + "; then salvage",
        )
    } else if situation.end().state.mode == Mode::Dormant {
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

fn whole(guarded: &GuardedFile, id: EntryId, bytes: Vec<u8>) -> Result<Document> {
    Document::read(guarded.format(), bytes.into()).map_err(|error| {
        let (name, id) = (guarded.name(), id.number());
        Error::new(
            format!("that version of {name} cannot be a baseline: {error}"),
            Hint::on_entry("show --raw", id)
                + " prints it, and "
                + Hint::on_entry("salvage", id)
                + " tries to keep what can be read",
        )
    })
}
