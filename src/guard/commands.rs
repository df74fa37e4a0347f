//! What a person or an agent asks for through stateguard: judged edits, pins and suspensions.

use std::{sync::Arc, time::Duration};

use jiff::{SignedDuration, Timestamp};

use super::{
    Executed, Guard, LockedStore, OnDisk, Reconciled, prune, sync, sync_and_prune, writers,
};
use crate::{
    decide::{BLIND_GRACE, Observation, Plan, Planner, Writers},
    document::{Digest, Document, Kind, ParseError, Tree},
    edit::{self, EditError},
    error::{Error, Hint, IoContext, Result},
    history::{Backup, Entry, EntryId, Event, JournalEnd, Mode, Suspension, Writer},
    os,
    policy::{OnViolation, Policy},
    report,
    rules::{self, Verdict},
    store::Store,
    text,
    workspace::GuardedFile,
};

/// How often a write is tried again when another writer gets in first.
const TRIES: usize = 50;

/// Works out a new tree from the current one.
pub type Edit<'a> = &'a dyn Fn(&Policy, &Tree) -> std::result::Result<Tree, EditError>;

pub enum Written {
    Done(Box<Entry>),
    /// The file already holds that.
    Already,
    Refused(Verdict),
    /// The edit cannot be made to the file as it is, for this reason.
    DoesNotFit(String),
}

/// A settled file, as a command finds it.
pub(super) struct Situation<'a> {
    pub guarded: &'a GuardedFile,
    pub store: &'a Store,
    pub policy: &'a Policy,
    pub end: &'a JournalEnd,
    pub seen: &'a Observation,
}

/// What a command wants done.
pub(super) enum Intent {
    Carry(Plan),
    Answer(Written),
}

impl Situation<'_> {
    pub fn planner(&self) -> Planner<'_> {
        Planner::new(self.policy, self.end, self.seen)
    }

    /// The document in the file.
    pub fn current(&self) -> Result<Arc<Document>> {
        document_in_file(self.guarded, self.end, self.seen)
    }

    fn is_pinned(&self, id: EntryId) -> bool {
        let index = self.store.retention_index();
        index.is_ok_and(|index| {
            index
                .backups()
                .any(|kept| kept.version.id == id && kept.pin.is_some())
        })
    }
}

pub(super) fn document_in_file(
    guarded: &GuardedFile,
    end: &JournalEnd,
    seen: &Observation,
) -> Result<Arc<Document>> {
    let file = text::path(&guarded.path);
    match (seen.file.write(), &seen.baseline) {
        (Some(write), Some(baseline)) if write.digest == baseline.version.digest => {
            Ok(baseline.document.clone())
        }
        (Some(write), _) => write.parse().map(Arc::new).map_err(|error| {
            Error::new(
                format!("{file} cannot be read as {}: {error}", guarded.format()),
                match end.state.baseline {
                    Some(_) => "correct it, or run " + Hint::stateguard("restore"),
                    None => "there is no backup, so correct it by hand".into(),
                },
            )
        }),
        (None, _) if end.state.baseline.is_some() && !guarded.root.exists() => Err(Error::new(
            format!("{file} is gone"),
            report::WORKSPACE_IS_GONE,
        )),
        (None, _) if end.state.baseline.is_some() => Err(Error::new(
            format!("{file} is gone"),
            Hint::stateguard("restore") + " brings it back",
        )),
        (None, _) => Err(Error::new(
            format!("{file} does not exist"),
            "create it first",
        )),
    }
}

impl Guard {
    /// Settles the file, and carries out what `intend` makes of it. If another writer gets in
    /// first, it starts again.
    pub(super) fn run(
        &mut self,
        mut intend: impl FnMut(&Situation) -> Result<Intent>,
    ) -> Result<Written> {
        for _ in 0..TRIES {
            let mut reconciled = self.settle(BLIND_GRACE)?;
            let written = self.attempt(&mut reconciled, &mut intend);
            self.release(reconciled);
            if let Some(written) = written? {
                if sync(&self.guarded)? {
                    // The change is made, and a caller that saw a failure would make it again. The
                    // next command prunes instead.
                    prune(&self.guarded).ok();
                }
                return Ok(written);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let file = text::path(&self.guarded.path);
        Err(Error::new(
            format!("{file} keeps changing"),
            "stop the other writer, and try again",
        ))
    }

    /// Returns nothing if another write came first.
    fn attempt(
        &mut self,
        Reconciled { store, disk, .. }: &mut Reconciled,
        intend: &mut impl FnMut(&Situation) -> Result<Intent>,
    ) -> Result<Option<Written>> {
        let (seen, policy) = self.observe_current(store, disk)?;
        let situation = Situation {
            guarded: &self.guarded,
            store: store.store(),
            policy: &policy,
            end: &store.end,
            seen: &seen,
        };
        let mut plan = match intend(&situation)? {
            Intent::Carry(plan) => plan,
            Intent::Answer(written) => return Ok(Some(written)),
        };
        if plan.action.is_some() && disk.handle.is_none() {
            // Opening the folder has shown that it does not lead out of the workspace.
            std::fs::create_dir_all(self.guarded.folder()).cannot("make", self.guarded.folder())?;
            *disk = OnDisk::read(&self.guarded, &store.end.state, Writers::Unknown)?;
            return Ok(None);
        }
        writers::name_in(&mut plan, store.store(), &policy);
        let executed = self.execute(store, disk, &policy, &seen, &plan)?;
        let entry = plan
            .entries
            .into_iter()
            .next_back()
            .filter(|_| executed == Executed::Done);
        Ok(entry.map(|entry| Written::Done(entry.into())))
    }

    /// Who the journal says gave the command.
    fn author(&self) -> String {
        let user = os::process::user_name();
        match &self.client {
            Some(client) => format!("{user} via {client}"),
            None => user,
        }
    }

    /// Settles the file, and returns the document that an edit would now start from.
    pub fn read(&mut self) -> Result<Arc<Document>> {
        let mut document = None;
        self.run(|situation| {
            document = Some(situation.current()?);
            Ok(Intent::Answer(Written::Already))
        })?;
        document.ok_or_else(|| self.guarded.no_history())
    }

    /// Reads, edits, judges and writes under the lock. Only a restart is let past the rules. With
    /// `required_version`, the edit fits only a file whose bytes have that digest.
    pub fn edit(
        &mut self,
        event: Event,
        required_version: Option<&str>,
        edit: Edit,
    ) -> Result<Written> {
        let by = self.author();
        self.run(|situation| {
            let old = situation.current()?;
            if required_version.is_some_and(|version| !Digest::of(old.bytes()).matches(version)) {
                // Naming the current version would let a caller try again without reading it.
                let why = "the file no longer has the version that was read".into();
                return Ok(Intent::Answer(Written::DoesNotFit(why)));
            }
            let edited = edit(situation.policy, old.tree())
                .and_then(|tree| edit::rewrite(&old, tree.root()));
            let new = match edited {
                Ok(new) if new.bytes() == old.bytes() => {
                    return Ok(Intent::Answer(Written::Already));
                }
                Ok(new) if old.is_json_object() && new.root().is_array() => {
                    let verdict = Verdict::unreadable(
                        situation.policy,
                        &ParseError::NotAnObject(Kind::Array),
                    );
                    return Ok(Intent::Answer(Written::Refused(verdict)));
                }
                Ok(new) => new,
                Err(EditError::DoesNotFit(why)) => {
                    return Ok(Intent::Answer(Written::DoesNotFit(why)));
                }
                Err(error @ EditError::Unsafe) => {
                    return Ok(Intent::Answer(Written::DoesNotFit(error.to_string())));
                }
                Err(EditError::Unreadable(error)) => {
                    return Ok(Intent::Answer(Written::Refused(Verdict::unreadable(
                        situation.policy,
                        &error,
                    ))));
                }
            };
            let mut verdict = match event {
                Event::Restarted => Verdict::default(),
                _ => rules::judge(situation.policy, &old, Ok(&new)),
            };
            if !verdict.passes() {
                return Ok(Intent::Answer(Written::Refused(verdict)));
            }
            let ends_a_run = event == Event::Restarted || verdict.new_run.is_some();
            // Whoever edits the file cannot see these values, and may think that they are not there.
            verdict.warnings.extend(rules::hidden_values(&old));
            Ok(Intent::Carry(situation.planner().write(
                event,
                &new,
                |entry| {
                    entry.by = Some(by.clone());
                    entry.set_verdict(&verdict);
                    if ends_a_run {
                        entry.pin_previous();
                    } else if verdict.loses_something() || old.root().has_hidden_keys() {
                        entry.pin_loss();
                    }
                },
            )))
        })
    }

    /// Pins the last good version, or with `unpin` releases a backup.
    pub fn pin(&mut self, note: Option<&str>, unpin: Option<EntryId>) -> Result<Entry> {
        let event = if unpin.is_some() {
            Event::Unpinned
        } else {
            Event::Pinned
        };
        self.add_entry(event, |situation, entry| {
            if let Some(id) = unpin.filter(|&id| !situation.is_pinned(id)) {
                let message = format!("{id} of {} is not pinned", situation.guarded.name());
                return Err(Error::new(
                    message,
                    Hint::stateguard("backups") + " lists the pins",
                ));
            }
            let baseline = situation
                .seen
                .baseline
                .as_ref()
                .or(situation.seen.former_baseline.as_ref());
            let pinned = unpin.or(baseline.map(|baseline| baseline.version.id));
            entry.pins = Some(pinned.ok_or_else(|| situation.guarded.no_history())?);
            if let Some(note) = note {
                entry.remark(note);
            }
            Ok(())
        })
    }

    /// Adds an entry of this user's that does not change the file. `fill` completes it.
    pub(super) fn add_entry(
        &mut self,
        event: Event,
        fill: impl Fn(&Situation, &mut Entry) -> Result<()>,
    ) -> Result<Entry> {
        let by = self.author();
        let written = self.run(|situation| {
            let planner = situation.planner();
            let mut entry = Entry {
                by: Some(by.clone()),
                ..planner.entry(event)
            };
            fill(situation, &mut entry)?;
            Ok(Intent::Carry(planner.note(entry)))
        })?;
        match written {
            Written::Done(entry) => Ok(*entry),
            _ => Err(self.guarded.no_history()),
        }
    }

    /// Pins the last good version before an agent's context is compacted, unless it has a pin.
    pub fn pin_for_compaction(&mut self, reconciled: &mut Reconciled, agent: &str) -> Result<()> {
        let written = self.attempt(reconciled, &mut |situation| {
            let Some(baseline) = situation
                .end
                .state
                .baseline
                .filter(|baseline| !situation.is_pinned(baseline.id))
            else {
                return Ok(Intent::Answer(Written::Already));
            };
            let planner = situation.planner();
            let entry = Entry {
                pins: Some(baseline.id),
                by: Some(agent.to_owned()),
                ..planner.entry(Event::Compacting)
            };
            Ok(Intent::Carry(planner.note(entry)))
        })?;
        reconciled.has_logged |= matches!(written, Some(Written::Done(_)));
        Ok(())
    }

    /// Logs an agent's edit that a hook has stopped.
    pub fn log_denial(&mut self, verdict: &Verdict, writer: &Writer) -> Result<()> {
        self.add_entry(Event::Denied, |_, entry| {
            entry.by = None;
            entry.writer = Some(writer.clone());
            entry.set_verdict(verdict);
            Ok(())
        })?;
        Ok(())
    }

    /// Suspends the guard for a while, or with no duration resumes it. Returns nothing if there is
    /// nothing to resume.
    ///
    /// A suspension does not reconcile first: asking for time must not undo what the person is in
    /// the middle of.
    pub fn suspend(&mut self, duration: Option<SignedDuration>) -> Result<Option<Entry>> {
        if duration.is_none() {
            // Writes made during the suspension must be adopted before it ends.
            self.settle(BLIND_GRACE)?;
        }
        let mut store = LockedStore::open(&self.guarded, self.lock_timeout)?;
        let seen = self.describe(&store, &OnDisk::default());
        if duration.is_none() && store.end.state.suspended_until(seen.time).is_none() {
            return Ok(None);
        }
        let event = if duration.is_some() {
            Event::Suspended
        } else {
            Event::Resumed
        };
        let mut entry = Planner::new(&Policy::default(), &store.end, &seen).entry(event);
        entry.by = Some(os::process::user_name());
        entry.state.suspension = duration.map(|duration| Suspension {
            since: entry.time,
            until: entry
                .time
                .saturating_add(duration)
                .unwrap_or(Timestamp::MAX),
        });
        store.record(&entry)?;
        drop(store);
        let reconciled = if duration.is_some() {
            self.reconcile()?
        } else {
            self.settle(BLIND_GRACE)?
        };
        self.release(reconciled);
        sync_and_prune(&self.guarded)?;
        Ok(Some(entry))
    }

    /// The baseline and its rules, if a write that breaks one would now be rejected.
    pub fn enforced_baseline(
        &mut self,
        writer_timeout: Duration,
    ) -> Result<Option<(Backup, Arc<Policy>)>> {
        let mut reconciled = self.settle(writer_timeout)?;
        let (seen, policy) = self.observe_current(&mut reconciled.store, &reconciled.disk)?;
        let state = &reconciled.end().state;
        let is_enforcing = seen.holds_baseline(reconciled.end())
            && state.suspended_until(seen.time).is_none()
            && policy.on_violation() != OnViolation::Observe;
        let had_conflict = state.mode != Mode::Guarding;
        self.release(reconciled);
        if !is_enforcing || (had_conflict && self.may_be_unmerged()) {
            return Ok(None);
        }
        Ok(seen.baseline.map(|baseline| (baseline, policy)))
    }
}
