//! A look that takes on only what is sure to be quick, for a thread that others wait for.
//!
//! It observes, decides and executes as any look does. But it stops, with nothing changed, before
//! whatever could take long: a lock that is held, a large file, git, a long search of the history,
//! or a restore that cannot be made in place.

use std::time::Duration;

use super::{
    Guard,
    cache::{SMALL_BYTES, is_small_file},
    decide_with_history, writers,
};
use crate::{
    decide::{Decision, FileAction},
    error::Result,
    file::Found,
};

/// A search for the version that a write was made from may read this many.
const MOST_VERSIONS: usize = 12;

impl Guard {
    /// Deals with a new write, if that is quick. Returns whether it got as far as reading the file.
    /// `reconcile` must follow in any case.
    pub fn try_in_a_hurry(&mut self) -> Result<bool> {
        if !self.readings.is_empty() || !is_small_file(&self.guarded.path) {
            return Ok(false);
        }
        let mut store = self.lock(Duration::ZERO)?;
        let baseline = store.end.state.baseline;
        let is_quick =
            store.end.last.is_some() && baseline.is_some_and(|version| version.size <= SMALL_BYTES);
        if is_quick {
            self.judge_in_a_hurry(&mut store)?;
        }
        self.cursor = store.cursor();
        self.unlock(store);
        Ok(is_quick)
    }

    fn judge_in_a_hurry(&mut self, store: &mut super::LockedStore) -> Result<()> {
        let mut disk = self.read_disk(store)?;
        let is_new = disk.digest() != store.end.state.baseline.map(|version| version.digest);
        if !matches!(disk.found, Found::File(_)) || !is_new {
            return Ok(());
        }
        let (mut seen, policy) = self.observe(store, &disk)?;
        // Events that this thread has yet to hear may show that the write is git's.
        let lacks_events = seen.git.in_repository && !seen.git.is_witnessed;
        if lacks_events || policy.validator.is_some() {
            return Ok(());
        }
        let decision =
            decide_with_history(&policy, store, &mut self.cache, &mut seen, MOST_VERSIONS);
        let Decision::Carry(mut plan) = decision else {
            return Ok(());
        };
        match (&plan.action, &disk.handle) {
            (None, _) => {}
            (Some(FileAction::Restore(_) | FileAction::Repair(_)), Some(handle)) => {
                disk.exclusive = handle.take_exclusive();
                if disk.exclusive.is_none() {
                    return Ok(());
                }
            }
            (Some(_), _) => return Ok(()),
        }
        writers::name_in(&mut plan, store.store(), &policy);
        self.carry_out(store, &mut disk, &policy, &seen, &plan)?;
        Ok(())
    }
}
