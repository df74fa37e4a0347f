//! The second half of a turn: carries out the step that was decided.

use std::time::{Duration, Instant};

use super::{Backup, Next, Turn, backup, git::CHECKED_OUT, look::Judged};
use crate::{
    decide::{AdoptReason, Step},
    document::Document,
    error::Result,
    file::{Replaced, Replacement},
    history::{Entry, Event, Mode, Outcome},
    policy::OnViolation,
    rules,
};

impl Turn {
    pub(super) fn act(&mut self, step: Step, judged: Judged) -> Result<Next> {
        let soon = || Next::Undecided(Instant::now() + Duration::from_millis(1));
        match step {
            Step::Rest | Step::WaitUntil(_) | Step::AskGit => {}
            Step::Begin | Step::Accept | Step::Adopt(_) => self.take_as_baseline(step, &judged)?,
            Step::Leave(excuse) => {
                self.leave(excuse, &judged)?;
                return Ok(self.suspended_for().map_or(Next::Settled, |left| {
                    Next::Review(Instant::now() + left.min(Duration::from_secs(60)))
                }));
            }
            Step::Sleep => {
                let entry = self.entry(Event::Dormant);
                self.go_dormant(entry)?;
                return Ok(soon());
            }
            Step::Restore => {
                let finished = self.reject(&judged);
                self.log_rescued()?;
                return Ok(if finished? { Next::Settled } else { soon() });
            }
        }
        Ok(Next::Settled)
    }

    fn take_as_baseline(&mut self, step: Step, judged: &Judged) -> Result<()> {
        let (event, why) = match step {
            Step::Adopt(AdoptReason::Git) => (Event::Adopted, Some(CHECKED_OUT)),
            Step::Adopt(AdoptReason::Conflict) => {
                (Event::Adopted, Some("this resolves a git conflict"))
            }
            Step::Adopt(AdoptReason::Lenience) if self.was_written_while_suspended() => {
                (Event::Adopted, Some("the guard was suspended"))
            }
            Step::Adopt(AdoptReason::Lenience) => (Event::Observed, None),
            Step::Begin => (Event::Baseline, None),
            _ => (Event::Accepted, None),
        };
        let mut entry = self.entry(event).with_verdict(&judged.verdict);
        let bytes = self
            .view
            .found
            .content()
            .and_then(|content| content.bytes.as_ref());
        let (Some(bytes), Some(document)) = (bytes, &judged.document) else {
            return Ok(());
        };
        self.promote(&mut entry, bytes, document)?;
        if let Some(version) = entry.version {
            backup::remember(version, document.clone());
        }
        if let Some(why) = why {
            entry.remark(why);
        }
        if step == Step::Adopt(AdoptReason::Conflict) {
            entry.state.mode = Mode::Resolving;
        }
        // Of a run of harmful writes that are let through, only the first pins, or a loop could fill the disk.
        let mid_run = step != Step::Adopt(AdoptReason::Git)
            && self.last.as_ref().is_some_and(|last| {
                (last.event, &last.note) == (event, &entry.note) && last.did_harm()
            });
        let differs = entry.previous.map(|previous| previous.digest)
            != entry.version.map(|version| version.digest);
        if differs && (step == Step::Begin || (judged.verdict.loses_something() && !mid_run)) {
            entry.pin_previous();
        }
        self.record(entry).map(drop)
    }

    fn leave(&mut self, excuse: AdoptReason, judged: &Judged) -> Result<()> {
        let event = match excuse {
            AdoptReason::Lenience if self.suspended_for().is_some() => Event::Tolerated,
            AdoptReason::Lenience => Event::Observed,
            _ if self.state.mode == Mode::Conflict => return Ok(()),
            _ => Event::Conflict,
        };
        let mut entry = self.entry(event).with_verdict(&judged.verdict);
        self.keep_found(&mut entry)?;
        if event == Event::Conflict {
            (entry.state.mode, entry.state.identity.reflog) =
                (Mode::Conflict, self.reflog_length());
            entry.pin_previous();
        }
        self.record(entry).map(drop)
    }

    pub(super) fn go_dormant(&mut self, mut entry: Entry) -> Result<Entry> {
        entry.state.mode = Mode::Dormant;
        entry.pin_previous();
        self.record(entry)
    }

    /// Keeps the write, records the intent, and only then replaces it. Returns whether the file is known to be good.
    fn reject(&mut self, judged: &Judged) -> Result<bool> {
        let Some(baseline) = &judged.baseline else {
            return Ok(true);
        };
        let repair = self.repair(baseline, judged)?;
        let mut entry = self.entry(Event::Rejected).with_verdict(&judged.verdict);
        entry.outcome = Some(if repair.is_some() {
            Outcome::Repaired
        } else {
            Outcome::Restored
        });
        (entry.state.mode, entry.state.identity.reflog) = (Mode::Guarding, self.reflog_length());
        self.keep_found(&mut entry)?;
        let mut entry = self.record(entry)?;

        // A writer that renames over a link replaces the link. A shared journal is not trusted to say where it led.
        let link = self
            .state
            .identity
            .link
            .clone()
            .filter(|_| self.view.link.is_none() && !self.guarded.store_root.is_shared());
        let replaced = match (&repair, &link) {
            (Some((bytes, document)), _) => {
                let mut repaired = Entry {
                    source: Some(entry.id),
                    ..self.entry(Event::Repaired)
                };
                let written = self
                    .promote(&mut repaired, bytes, document)
                    .and_then(|()| self.record_and_write(repaired, bytes));
                written.map(|entry| {
                    if entry.is_some() {
                        Replaced::Done
                    } else {
                        Replaced::Superseded
                    }
                })
            }
            (None, Some(link)) => self.replace(Replacement::Link(link)),
            (None, None) => self.replace(Replacement::Bytes(&baseline.bytes, self.attributes())),
        };
        match &replaced {
            Ok(Replaced::Done) => return Ok(link.is_none()),
            Ok(Replaced::Superseded) => entry.outcome = Some(Outcome::Superseded),
            Err(error) => {
                entry.outcome = Some(Outcome::Stuck);
                entry.remark(error.to_string());
            }
        }
        let amended = self.amend(entry);
        replaced.and(amended).map(|_| false)
    }

    /// The bytes to write in place of the baseline's, if the policy repairs and the write added something.
    fn repair(&self, baseline: &Backup, judged: &Judged) -> Result<Option<(Vec<u8>, Document)>> {
        let (policy, old) = (self.guarded.policy()?, &baseline.document);
        if policy.on_violation() != OnViolation::Repair {
            return Ok(None);
        }
        let rescued = || Document::rescue(self.view.found.content()?.bytes.as_ref()?);
        let write = judged
            .document
            .as_ref()
            .map(|document| document.value.clone())
            .or_else(rescued);
        let salvaged =
            write.map(|write| rules::salvage(&policy, &old.value, &write, &old.value).value);
        let bytes = salvaged
            .filter(|value| *value != old.value)
            .map(|value| old.rewrite(&value));
        Ok(bytes.and_then(|bytes| {
            Document::parse(&bytes)
                .ok()
                .map(|document| (bytes, document))
        }))
    }
}
