//! What a person or an agent asks for through stateguard: judged edits, pins and suspensions.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Guard, Turn, Writers, prune, sync, sync_and_prune};
use crate::{
    decide::BLIND_GRACE,
    document::Document,
    error::{Error, IoContext, Result},
    history::{Entry, EntryId, Event, Mode, Suspension},
    os,
    policy::Policy,
    rules::{self, Verdict},
    text,
};

/// How often a write is tried again when another writer gets in first.
const TRIES: usize = 50;

/// Works out a new value from the current one.
pub type Edit<'a> = &'a dyn Fn(&Policy, &Value) -> Result<Value>;

pub enum Written {
    Done(Box<Entry>),
    /// The file already holds that.
    Already,
    Refused(Verdict),
}

impl Guard {
    /// Runs `attempt` on a settled file until it is not superseded, then puts the outcome on the disk.
    pub(super) fn deliberately<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Turn) -> Result<Option<T>>,
    ) -> Result<T> {
        for _ in 0..TRIES {
            let mut turn = self.settle(BLIND_GRACE)?;
            let outcome =
                attempt(&mut turn).and_then(|outcome| turn.log_rescued().map(|()| outcome));
            drop(turn);
            if let Some(outcome) = outcome? {
                if sync(&self.guarded)? {
                    // The change is made, and a caller that saw a failure would make it again. The next one prunes.
                    prune(&self.guarded).ok();
                }
                return Ok(outcome);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Err(Error::new(
            format!("{} keeps changing", text::path(&self.guarded.path)),
            "stop the other writer, and try again",
        ))
    }

    /// Reads, edits, judges and writes under the lock. Only a restart is let past the rules.
    pub fn edit(&mut self, event: Event, edit: Edit) -> Result<Written> {
        let (policy, by) = (self.guarded.policy()?, os::process::user_name());
        self.deliberately(|turn| {
            let old = turn.current()?;
            let value = edit(&policy, &old.value)?;
            if value == old.value {
                return Ok(Some(Written::Already));
            }
            let bytes = old.rewrite(&value);
            let new = Document::parse(&bytes);
            let verdict = rules::judge(&policy, &old, new.as_ref());
            let (Ok(new), true) = (new, verdict.passes() || event == Event::Restarted) else {
                return Ok(Some(Written::Refused(verdict)));
            };
            let mut entry = turn.entry_by(event, &by);
            if event != Event::Restarted {
                entry = entry.with_verdict(&verdict);
            }
            if event == Event::Restarted || verdict.loses_something() {
                entry.pin_previous();
            }
            turn.write(entry, &bytes, &new)
        })
    }

    /// Pins the last good version, or with `unpin` releases a backup.
    pub fn pin(&mut self, note: Option<&str>, unpin: Option<EntryId>) -> Result<Entry> {
        let by = os::process::user_name();
        self.deliberately(|turn| {
            if let Some(id) = unpin.filter(|&id| !turn.is_pinned(id)) {
                return Err(Error::new(
                    format!("{id} of {} is not pinned", turn.guarded.name()),
                    "`stateguard backups` lists the pins",
                ));
            }
            let mut entry = turn.entry_by(
                if unpin.is_some() {
                    Event::Unpinned
                } else {
                    Event::Pinned
                },
                &by,
            );
            entry.pins = Some(
                unpin
                    .or(turn.baseline()?.map(|baseline| baseline.version.id))
                    .ok_or_else(|| turn.guarded.no_history())?,
            );
            if let Some(note) = note {
                entry.remark(note);
            }
            turn.record(entry).map(Some)
        })
    }

    /// Suspends the guard for a while, or with no duration resumes it. Returns nothing if there is nothing to resume.
    ///
    /// This does not reconcile first: whatever the person is in the middle of must not be undone by asking for time.
    pub fn suspend(&mut self, duration: Option<SignedDuration>) -> Result<Option<Entry>> {
        let by = os::process::user_name();
        if duration.is_none() {
            // Writes made during the suspension must be adopted before it ends.
            self.settle(BLIND_GRACE)?;
        }
        let mut turn = Turn::begin(&self.guarded, self.timeout)?;
        if duration.is_none() && turn.suspended_for().is_none() {
            return Ok(None);
        }
        let mut entry = turn.entry_by(
            if duration.is_some() {
                Event::Suspended
            } else {
                Event::Resumed
            },
            &by,
        );
        let until = |duration| {
            entry
                .time
                .saturating_add(duration)
                .unwrap_or(Timestamp::MAX)
        };
        entry.state.suspension = duration.map(|duration| Suspension {
            since: entry.time,
            until: until(duration),
        });
        let entry = turn.record(entry)?;
        drop(turn);
        match duration {
            Some(_) => self.reconcile().map(drop)?,
            None => self.settle(BLIND_GRACE).map(drop)?,
        }
        sync_and_prune(&self.guarded).map(|()| Some(entry))
    }
}

impl Turn {
    pub(super) fn entry_by(&mut self, event: Event, by: &str) -> Entry {
        Entry {
            by: Some(by.to_owned()),
            ..self.entry(event)
        }
    }

    fn is_pinned(&self, id: EntryId) -> bool {
        self.store.retention_index().is_ok_and(|retention_index| {
            retention_index
                .backups()
                .any(|kept| kept.version.id == id && kept.pin.is_some())
        })
    }

    /// Pins the last good version before an agent's context is compacted, unless it is pinned already.
    pub fn pin_for_compaction(&mut self, agent: &str) -> Result<()> {
        let Some(baseline) = self
            .state
            .baseline
            .filter(|baseline| !self.is_pinned(baseline.id))
        else {
            return Ok(());
        };
        let entry = Entry {
            pins: Some(baseline.id),
            ..self.entry_by(Event::Compacting, agent)
        };
        self.record(entry).map(drop)
    }

    /// The document in the file, which must be the last good version.
    pub fn current(&mut self) -> Result<Document> {
        let file = text::path(&self.guarded.path);
        match (
            self.view.found.content().map(|content| content.parse()),
            self.state.baseline,
        ) {
            (Some(Ok(document)), _) => Ok(document),
            (Some(Err(damage)), _) => Err(Error::new(
                format!("{file} is not a JSON object: {damage}"),
                "mend it, or run `stateguard restore`",
            )),
            (None, Some(_)) => Err(Error::new(
                format!("{file} is gone"),
                "`stateguard restore` brings it back",
            )),
            (None, None) => Err(Error::new(
                format!("{file} does not exist"),
                "create it first, as a JSON object",
            )),
        }
    }

    /// Makes `bytes` the file and the baseline, after keeping whatever is there. Returns nothing if superseded.
    pub(super) fn write(
        &mut self,
        mut entry: Entry,
        bytes: &[u8],
        document: &Document,
    ) -> Result<Option<Written>> {
        if self.view.handle.is_none() {
            // The folder has been checked not to lead out of the workspace.
            std::fs::create_dir_all(self.guarded.folder()).cannot("make", self.guarded.folder())?;
            self.see(Writers::Unknown)?;
        }
        if self.view.found.content().is_some() && !self.holds_baseline() {
            let mut displaced = self.entry(Event::Displaced);
            self.keep_found(&mut displaced)?;
            displaced.remark("this was in the file, and was kept before it was replaced");
            entry.id = self.record(displaced)?.id.next();
        }
        self.promote(&mut entry, bytes, document)?;
        entry.state.mode = Mode::Guarding;
        Ok(self
            .record_and_write(entry, bytes)?
            .map(|entry| Written::Done(entry.into())))
    }
}
