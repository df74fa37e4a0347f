//! Carries out a plan. Nothing is decided here.

use std::{io, time::Instant};

use super::{Guard, LockedStore, OnDisk, disk::write_of};
use crate::{
    decide::{FileAction, Kept, Observation, Plan, Planner, Write},
    document::KEPT_BYTES,
    error::{Error, IoContext, Result},
    file::{Content, Replaced, Replacement},
    history::{Attributes, JournalEnd, Outcome},
    os::stat,
    policy::{OnViolation, Policy},
    store::{Store, VersionKind},
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Executed {
    Done,
    /// The file is not what the plan made of it: another write came first, or a link came back.
    LookAgain,
    /// The baseline is now a repair that the file never held.
    RepairNotWritten,
}

impl Guard {
    pub(super) fn execute(
        &mut self,
        store: &mut LockedStore,
        disk: &mut OnDisk,
        policy: &Policy,
        seen: &Observation,
        plan: &Plan,
    ) -> Result<Executed> {
        let recorded = self.keep_and_record(store, disk, plan);
        let has_new_baseline = plan.has_new_baseline();
        if has_new_baseline && plan.action.is_none() && recorded.is_err() {
            // The first error is the one to report.
            store.store().set_missed_a_write(true).ok();
        }
        let before_last_entry = recorded?;
        if has_new_baseline && seen.baseline_is_outdated {
            store.store().set_missed_a_write(false)?;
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

        let mut raced = Vec::new();
        let replaced = self.act(store, disk, action, &mut raced);
        let executed = match (&replaced, action) {
            (Ok(Replaced::Done), FileAction::RestoreLink(_)) => Ok(Executed::LookAgain),
            (Ok(Replaced::Done), _) => Ok(Executed::Done),
            (Ok(Replaced::Superseded), FileAction::Repair(_)) => Ok(Executed::RepairNotWritten),
            _ => {
                if let Some(before) = before_last_entry {
                    store.retract(before)?;
                }
                let corrected = correct_outcome(store, action, replaced.as_ref().err());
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
        let noted = self.note_raced(store, policy, seen, raced);
        replaced.and(noted).and(executed)
    }

    /// If the last entry announces a version that is yet to be written, this returns the end of the
    /// journal as it was before that entry.
    fn keep_and_record(
        &self,
        store: &mut LockedStore,
        disk: &OnDisk,
        plan: &Plan,
    ) -> Result<Option<JournalEnd>> {
        for kept in &plan.keep {
            self.keep(store.store(), disk, kept)?;
        }
        let mut before_last_entry = None;
        for entry in &plan.entries {
            let is_announcement = entry.is_good() && plan.action.is_some();
            before_last_entry = is_announcement.then(|| store.end.clone());
            store.record(entry)?;
        }
        Ok(before_last_entry)
    }

    fn keep(&self, store: &Store, disk: &OnDisk, kept: &Kept) -> Result<()> {
        let kind = VersionKind::of(kept.is_good);
        match (&kept.bytes, &disk.handle) {
            (Some(bytes), _) => store.keep(kind, kept.digest, bytes),
            (None, Some(handle)) => {
                let file = handle.open().cannot("read", &self.guarded.path)?;
                store.keep_stream(kind, kept.digest, io::Read::take(file, KEPT_BYTES))
            }
            (None, None) => Ok(()),
        }
    }

    fn act(
        &self,
        store: &LockedStore,
        disk: &mut OnDisk,
        action: &FileAction,
        raced: &mut Vec<Write>,
    ) -> Result<Replaced> {
        let Some(handle) = &disk.handle else {
            return Ok(Replaced::Superseded);
        };
        let mut keep_raced = |content: &Content| keep_raced(store.store(), content, raced);
        handle
            .sweep(&mut keep_raced)
            .cannot("clean up beside", &self.guarded.path)?;
        let replacement = match action {
            FileAction::Restore(bytes) | FileAction::Repair(bytes) | FileAction::Write(bytes) => {
                Replacement::Bytes(bytes, self.attributes(store, disk))
            }
            FileAction::RestoreLink(target) => Replacement::Link(target),
            FileAction::Delete => {
                if handle.read()?.content().map(|content| content.digest) != disk.digest() {
                    return Ok(Replaced::Superseded);
                }
                handle
                    .folder
                    .remove(&handle.name)
                    .cannot("remove", &self.guarded.path)?;
                disk.found = handle.read()?;
                return Ok(Replaced::Done);
            }
        };
        let replaced = handle.replace(&disk.found, replacement, &mut keep_raced)?;
        if replaced == Replaced::Done {
            disk.found = handle.read()?;
        }
        Ok(replaced)
    }

    /// The mode and owner that the file is to have, which the plan's last entry has recorded.
    fn attributes(&self, store: &LockedStore, disk: &OnDisk) -> Option<Attributes> {
        if !self.guarded.store_root.is_shared() {
            return store.end.state.identity.attributes;
        }
        let current = disk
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

    /// Keeps and clears away what a crash in the middle of a restore left beside the file.
    pub(super) fn sweep(&mut self, store: &mut LockedStore, disk: &OnDisk) -> Result<()> {
        let mut raced = Vec::new();
        if let Some(handle) = &disk.handle {
            let swept = handle.sweep(&mut |content| keep_raced(store.store(), content, &mut raced));
            swept.cannot("clean up beside", &self.guarded.path)?;
        }
        if raced.is_empty() {
            return Ok(());
        }
        let seen = self.describe(store, disk);
        self.note_raced(store, &Policy::default(), &seen, raced)
    }

    /// Logs the writes that raced with a replacement. Under `repair` they are judged next, so that
    /// their work reaches the file.
    fn note_raced(
        &mut self,
        store: &mut LockedStore,
        policy: &Policy,
        seen: &Observation,
        raced: Vec<Write>,
    ) -> Result<()> {
        for write in raced {
            for entry in Planner::new(policy, &store.end, seen)
                .note_raced_write(&write)
                .entries
            {
                store.record(&entry)?;
            }
            if policy.on_violation() == OnViolation::Repair {
                self.readings.note_raced(write, Instant::now());
            }
        }
        Ok(())
    }
}

/// A rejection is recorded before the file is replaced, so its outcome is amended if that fails.
fn correct_outcome(
    store: &mut LockedStore,
    action: &FileAction,
    error: Option<&Error>,
) -> Result<()> {
    let is_a_command = matches!(action, FileAction::Write(_) | FileAction::Delete);
    let Some(mut rejection) = store
        .end
        .last
        .clone()
        .filter(|last| last.outcome.is_some() && !is_a_command)
    else {
        return Ok(());
    };
    rejection.outcome = Some(Outcome::Superseded);
    if let Some(error) = error {
        rejection.outcome = Some(Outcome::Stuck);
        rejection.remark(error.to_string());
    }
    store.record(&rejection)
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
