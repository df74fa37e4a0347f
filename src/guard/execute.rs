//! Carries out a plan, or takes it into a dry run. Nothing is decided here.

use std::io;

use super::{
    disk::{OnDisk, write_of},
    transaction::Transaction,
};
use crate::{
    decide::{FileAction, FileStatus, Kept, Observation, Plan, Write},
    document::KEPT_BYTES,
    error::{Error, IoContext, Result},
    file::{Content, Found, Replaced, Replacement},
    history::{Attributes, Entry, JournalEnd, Outcome},
    os::stat,
    store::{Store, VersionKind},
    workspace::GuardedFile,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Executed {
    Done,
    /// The file is not what the plan made of it: another write came first, or a link came back.
    LookAgain,
    /// The baseline is now a repair that the file never held.
    RepairNotWritten,
}

pub struct Executor<'a> {
    pub guarded: &'a GuardedFile,
    pub transaction: &'a mut Transaction,
    pub disk: &'a mut OnDisk,
}

impl Executor<'_> {
    /// `raced` gets the writes that came out of the file's place as it was replaced. They are kept,
    /// but not yet logged.
    pub fn execute(
        &mut self,
        seen: &Observation,
        plan: &Plan,
        raced: &mut Vec<Write>,
    ) -> Result<Executed> {
        if self.transaction.is_dry_run() {
            self.add_to_dry_run(seen, plan);
            return Ok(Executed::Done);
        }
        // Readers of the journal take no lock, so no entry may claim a change that is still waiting.
        if let (Some(handle), Some(_)) = (&self.disk.handle, &plan.action)
            && let Err(obstacle) = handle.wait_until_free(&self.disk.found)
        {
            self.record_as_stuck(plan, &obstacle)?;
            return Err(obstacle);
        }
        let recorded = self.keep_and_record(plan, &plan.entries);
        let has_new_baseline = plan.has_new_baseline();
        if has_new_baseline && plan.action.is_none() && recorded.is_err() {
            // The first error is the one to report.
            self.transaction.store().set_missed_a_write(true).ok();
        }
        let before_last_entry = recorded?;
        if has_new_baseline && seen.baseline_is_outdated {
            self.transaction.store().set_missed_a_write(false)?;
        }
        let Some(action) = &plan.action else {
            let is_unwritten_repair =
                !seen.is_current && plan.entries.iter().any(|entry| entry.source.is_some());
            let is_still_unwritten = seen.baseline_was_never_written && !has_new_baseline;
            return Ok(if is_unwritten_repair || is_still_unwritten {
                Executed::RepairNotWritten
            } else {
                Executed::Done
            });
        };

        let replaced = self.act(action, raced);
        let executed = match (&replaced, action) {
            (Ok(Replaced::Done), FileAction::RestoreLink(_)) => Ok(Executed::LookAgain),
            (Ok(Replaced::Done), _) => Ok(Executed::Done),
            (Ok(Replaced::Superseded), FileAction::Repair(_)) => Ok(Executed::RepairNotWritten),
            _ => {
                if let Some(before) = before_last_entry {
                    self.transaction.retract(before)?;
                }
                let corrected = correct_outcome(self.transaction, action, replaced.as_ref().err());
                let is_unwritten = seen.baseline_was_never_written;
                corrected.map(|()| {
                    if is_unwritten {
                        Executed::RepairNotWritten
                    } else {
                        Executed::LookAgain
                    }
                })
            }
        };
        replaced.and(executed)
    }

    fn add_to_dry_run(&mut self, seen: &Observation, plan: &Plan) {
        self.transaction.add_pending(plan);
        let bytes = match &plan.action {
            None => return,
            Some(FileAction::Delete) => None,
            Some(
                FileAction::Restore(bytes) | FileAction::Repair(bytes) | FileAction::Write(bytes),
            ) => Some(bytes),
            Some(FileAction::RestoreLink(_)) => seen
                .baseline
                .as_ref()
                .map(|baseline| baseline.document.bytes()),
        };
        let write = bytes.map(|bytes| Write::of(bytes.clone(), self.guarded.format(), seen.time));
        self.disk.pending = Some(write.map_or(
            FileStatus::Missing("the file was deleted"),
            FileStatus::Present,
        ));
    }

    /// Keeps and clears away what a crash in the middle of a restore left beside the file.
    pub fn sweep(&self, raced: &mut Vec<Write>) -> Result<()> {
        let Some(handle) = self
            .disk
            .handle
            .as_ref()
            .filter(|_| !self.transaction.is_dry_run())
        else {
            return Ok(());
        };
        let swept =
            handle.sweep(&mut |content| keep_raced(self.transaction.store(), content, raced));
        swept.cannot("clean up beside", &self.guarded.path)
    }

    /// If the last entry announces a version or a deletion that is yet to come, this returns the end of the
    /// journal as it was before that entry.
    fn keep_and_record(&mut self, plan: &Plan, entries: &[Entry]) -> Result<Option<JournalEnd>> {
        for kept in &plan.keep {
            self.keep(kept)?;
        }
        let mut before_last_entry = None;
        for entry in entries {
            let is_announcement = match plan.action {
                Some(FileAction::Delete) => true,
                Some(_) => entry.is_good(),
                None => false,
            };
            before_last_entry = is_announcement.then(|| self.transaction.end.clone());
            self.transaction.record(entry)?;
        }
        Ok(before_last_entry)
    }

    /// Records the plan only as far as its rejection, if it has one.
    fn record_as_stuck(&mut self, plan: &Plan, obstacle: &Error) -> Result<()> {
        let Some(last) = plan.entries.iter().rposition(|it| it.outcome.is_some()) else {
            return Ok(());
        };
        let mut entries = plan.entries[..=last].to_vec();
        entries[last] = not_undone(&entries[last], Some(obstacle));
        self.keep_and_record(plan, &entries).map(drop)
    }

    fn keep(&self, kept: &Kept) -> Result<()> {
        let store = self.transaction.store();
        let kind = VersionKind::of(kept.is_good);
        match (&kept.bytes, &self.disk.handle) {
            (Some(bytes), _) => store.keep(kind, kept.digest, bytes),
            (None, Some(handle)) => {
                let file = handle.open().cannot("read", &self.guarded.path)?;
                store.keep_stream(kind, kept.digest, io::Read::take(file, KEPT_BYTES))
            }
            (None, None) => Ok(()),
        }
    }

    fn act(&mut self, action: &FileAction, raced: &mut Vec<Write>) -> Result<Replaced> {
        let Some(handle) = &self.disk.handle else {
            return Ok(Replaced::Superseded);
        };
        self.sweep(raced)?;
        let mut keep_raced =
            |content: &Content| keep_raced(self.transaction.store(), content, raced);
        let replacement = match action {
            FileAction::Restore(bytes) | FileAction::Repair(bytes) | FileAction::Write(bytes) => {
                Replacement::Bytes(bytes, self.attributes())
            }
            FileAction::RestoreLink(target) => Replacement::Link(target),
            FileAction::Delete => {
                if handle.read()?.content().map(|content| content.digest) != self.disk.digest() {
                    return Ok(Replaced::Superseded);
                }
                handle
                    .folder
                    .remove(&handle.name)
                    .cannot("remove", &self.guarded.path)?;
                self.disk.found = handle.read().unwrap_or(Found::Busy);
                return Ok(Replaced::Done);
            }
        };
        let replaced = handle.replace(&self.disk.found, replacement, &mut keep_raced)?;
        if replaced == Replaced::Done {
            // The change is made, so its entry must stay even if the file cannot be read now.
            self.disk.found = handle.read().unwrap_or(Found::Busy);
        }
        Ok(replaced)
    }

    /// The mode and owner that the file is to have, which the plan's last entry has recorded.
    fn attributes(&self) -> Option<Attributes> {
        if !self.guarded.store_root.is_shared() {
            return self.transaction.end.state.identity.attributes;
        }
        let current = self
            .disk
            .found
            .content()
            .and_then(|content| stat::attributes(&content.metadata));
        // Other users can edit a shared journal, so never take an owner or mode from it. The
        // folder's group must always be able to write the file.
        let folder = stat::attributes(&self.guarded.folder().metadata().ok()?)?;
        let file = current.unwrap_or(Attributes {
            mode: folder.mode & 0o666,
            ..folder
        });
        Some(Attributes {
            mode: file.mode | 0o660,
            group: folder.group,
            ..file
        })
    }
}

/// A rejection is recorded before the file is replaced, so its outcome is amended if that fails.
fn correct_outcome(
    transaction: &mut Transaction,
    action: &FileAction,
    error: Option<&Error>,
) -> Result<()> {
    let is_a_command = matches!(action, FileAction::Write(_) | FileAction::Delete);
    match &transaction.end.last {
        Some(last) if last.outcome.is_some() && !is_a_command => {
            transaction.record(&not_undone(last, error))
        }
        _ => Ok(()),
    }
}

/// With no error, another write came first.
fn not_undone(rejection: &Entry, error: Option<&Error>) -> Entry {
    let mut rejection = rejection.clone();
    rejection.outcome = Some(Outcome::Superseded);
    if let Some(error) = error {
        rejection.outcome = Some(Outcome::Stuck);
        rejection.remark(error.to_string());
    }
    rejection
}

fn keep_raced(store: &Store, content: &Content, raced: &mut Vec<Write>) -> io::Result<()> {
    let Some(bytes) = content.bytes.as_ref().filter(|bytes| !bytes.is_empty()) else {
        return Ok(());
    };
    if store.read(content.digest).is_none() {
        let kept = store.keep(VersionKind::Rejected, content.digest, bytes);
        kept.map_err(|error| io::Error::other(error.message))?;
        raced.push(write_of(content, store.format));
    }
    Ok(())
}
