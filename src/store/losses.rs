//! Saves the list of losses, and brings it up to date from the journal.

use std::collections::HashSet;

use super::{
    Journal, Store,
    layout::{LOSSES, try_read_json},
    versions::VersionKind,
};
use crate::{error::Result, history::LossIndex};

/// A list that has not changed is saved again once it is this many entries behind the journal.
const MOST_BEHIND: u64 = 5;

impl Store {
    /// The list as it was last saved.
    pub fn saved_losses(&self) -> Result<LossIndex> {
        Ok(try_read_json(&self.folder, LOSSES)?.unwrap_or_default())
    }

    /// Adds what has happened since `index` was made, or makes it anew if it is not this journal's.
    pub fn catch_up(&self, mut index: LossIndex) -> Result<LossIndex> {
        let journal = self.journal()?;
        let is_of_this_journal = index
            .through
            .is_some_and(|(id, time)| journal.find(id).is_some_and(|entry| entry.time == time));
        if !is_of_this_journal {
            return self.list_losses(&journal);
        }
        for entry in journal.after(index.last_id()) {
            index.note(&entry);
        }
        Ok(index)
    }

    fn list_losses(&self, journal: &Journal) -> Result<LossIndex> {
        let mut index = LossIndex::default();
        // A write that was pruned with no list to spare it is not known to have had any work.
        let kept: HashSet<_> = self.digests(VersionKind::Rejected)?.into_iter().collect();
        for mut entry in journal.oldest_first() {
            let is_good = entry.is_good();
            entry
                .version
                .take_if(|write| !is_good && !kept.contains(&write.digest));
            index.note(&entry);
        }
        let stored = index.last_id();
        self.pending_entries()
            .iter()
            .filter(|entry| entry.id > stored)
            .for_each(|entry| index.note(entry));
        Ok(index)
    }

    /// Does nothing if `saved` will do as well.
    pub fn save_losses(&self, index: &LossIndex, saved: &LossIndex) -> Result<()> {
        let behind = index.last_id().number().abs_diff(saved.last_id().number());
        // For an open loss, it also records which versions have been checked.
        let most_behind = index.listed().next().map_or(MOST_BEHIND, |_| 0);
        if index.losses == saved.losses && behind <= most_behind {
            return Ok(());
        }
        self.check_reads()?;
        self.write_json(LOSSES, index)
    }
}
