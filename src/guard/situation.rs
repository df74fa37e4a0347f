//! A file once nothing about it is in doubt, as commands, hooks and `status` find it.

use std::sync::Arc;

use super::{disk::OnDisk, transaction::Transaction};
use crate::{
    decide::{Observation, Planner},
    document::{Digest, Document},
    error::{Error, Hint, IoContext, Result},
    file::{Content, Replaced, Replacement},
    history::{Backup, Entry, JournalEnd},
    losses::Losses,
    policy::{OnViolation, Policy},
    report,
    store::Store,
    text,
    workspace::GuardedFile,
};

/// Unless it is a dry run's, the store stays locked until this is dropped.
pub struct Situation {
    pub guarded: GuardedFile,
    pub policy: Arc<Policy>,
    pub seen: Observation,
    /// The entries that it took to settle the file.
    pub settled_by: Vec<Entry>,
    pub(super) transaction: Transaction,
    pub(super) disk: OnDisk,
}

impl Situation {
    pub fn store(&self) -> &Store {
        self.transaction.store()
    }

    pub fn end(&self) -> &JournalEnd {
        &self.transaction.end
    }

    pub fn planner(&self) -> Planner<'_> {
        Planner::new(&self.policy, self.end(), &self.seen)
    }

    pub fn losses(&self) -> Result<Losses<'_>> {
        Losses::read(&self.guarded, self.store())
    }

    pub fn last_good(&self) -> Result<Backup> {
        match self.seen.last_good() {
            Some(backup) => Ok(backup.clone()),
            None => self
                .store()
                .last_good()?
                .ok_or_else(|| self.guarded.no_history()),
        }
    }

    pub fn holds_baseline(&self) -> bool {
        self.seen.holds_baseline(self.end())
    }

    /// Whether a write that breaks a rule would now be rejected.
    pub fn is_enforcing(&self) -> bool {
        self.holds_baseline()
            && self.end().state.suspended_until(self.seen.time).is_none()
            && self.policy.on_violation() != OnViolation::Observe
    }

    /// The bytes that are on the disk, whatever a dry run would put in their place.
    pub fn bytes_on_disk(&self) -> Option<&[u8]> {
        self.disk.found.content()?.bytes.as_deref()
    }

    /// Whether there is a last good version, and the disk holds something else or nothing.
    pub fn is_out_of_order(&self) -> bool {
        let on_disk: Option<Digest> = self.disk.found.content().map(|content| content.digest);
        self.end()
            .state
            .baseline
            .is_some_and(|baseline| Some(baseline.digest) != on_disk)
    }

    /// Replaces the file and leaves its store alone. Returns false if the caller must look again.
    pub fn write_unrecorded(&self, bytes: &[u8]) -> Result<bool> {
        let Some(handle) = &self.disk.handle else {
            std::fs::create_dir_all(self.guarded.folder()).cannot("make", self.guarded.folder())?;
            return Ok(false);
        };
        // A write that races with this one stays beside the file, where the next look finds it.
        let mut cannot_keep = |_: &Content| Err(std::io::ErrorKind::WouldBlock.into());
        let new = Replacement::Bytes(bytes, self.seen.identity.attributes);
        Ok(handle.replace(&self.disk.found, new, &mut cannot_keep)? == Replaced::Done)
    }

    /// Whether a guard would leave the disk as it is: the file holds its last good version, or its going stands.
    pub fn needs_no_change(&self) -> bool {
        !self.is_out_of_order()
            || (!self.end().state.is_active() && self.disk.found.content().is_none())
    }

    /// The document in the file.
    pub fn current(&self) -> Result<Arc<Document>> {
        let (guarded, file) = (&self.guarded, text::path(&self.guarded.path));
        let has_backup = self.end().state.baseline.is_some();
        match (self.seen.file.write(), &self.seen.baseline) {
            (Some(write), Some(baseline)) if write.digest == baseline.version.digest => {
                Ok(baseline.document.clone())
            }
            (Some(write), _) => write.parse().map(Arc::new).map_err(|error| {
                let hint = if has_backup {
                    "correct it, or run " + Hint::stateguard("restore")
                } else {
                    "there is no backup, so correct it by hand".into()
                };
                Error::new(
                    format!("{file} cannot be read as {}: {error}", guarded.format()),
                    hint,
                )
            }),
            (None, _) if !has_backup => Err(Error::new(
                format!("{file} does not exist"),
                "create it first",
            )),
            (None, _) if !guarded.root.exists() => Err(Error::new(
                format!("{file} is gone"),
                report::WORKSPACE_IS_GONE,
            )),
            (None, _) => Err(Error::new(
                format!("{file} is gone"),
                Hint::stateguard("restore") + " brings it back",
            )),
        }
    }
}
