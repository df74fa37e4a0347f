//! Syncs the store to the disk and prunes it to its limits. A restore never waits for either.

use std::{cmp::Reverse, collections::HashSet};

use super::{
    Store, VersionKind,
    layout::{JOURNAL, RETENTION_INDEX, try_read_json},
    versions::file_name,
};
use crate::{
    error::{IoContext, Result},
    history::{Cause, Entry, EntryId, Event, Loss, LossIndex, RetentionIndex, Version},
    policy::Keep,
};

impl Store {
    /// The versions that are kept now: the saved index, brought up to date from the journal.
    pub fn retention_index(&self) -> Result<RetentionIndex> {
        let mut retention_index: RetentionIndex =
            try_read_json(&self.folder, RETENTION_INDEX)?.unwrap_or_default();
        let mut digests = HashSet::new();
        for good in [true, false] {
            let of_kind = self.digests(VersionKind::of(good))?;
            digests.extend(of_kind.into_iter().map(|digest| (good, digest)));
        }
        let (journal, through) = (self.journal()?, retention_index.through);
        let mut note = |mut entry: Entry| {
            entry.version = entry
                .version
                .filter(|version| digests.contains(&(entry.is_good(), version.digest)));
            retention_index.note(&entry);
        };
        if through == EntryId::default() {
            journal.oldest_first().for_each(&mut note);
        } else {
            journal.after(through).into_iter().for_each(&mut note);
        }
        retention_index
            .kept
            .retain(|kept| digests.contains(&kept.file()));
        Ok(retention_index)
    }

    /// The highest id in the saved index. A corrupt journal may have lost that entry.
    pub fn indexed_through(&self) -> EntryId {
        self.read_json::<RetentionIndex>(RETENTION_INDEX)
            .unwrap_or_default()
            .through
    }

    /// The newest backup that is intact. Backups that the journal no longer lists come last,
    /// ordered by modification time.
    pub fn newest_whole_backup(&self) -> Result<Option<(Version, Vec<u8>)>> {
        let index = self.retention_index()?;
        let listed = index.backups().rev();
        let listed = listed.map(|kept| (kept.version.id, kept.version.digest));
        let mut strays = self.digests(VersionKind::Good)?;
        strays.sort_by_cached_key(|&digest| {
            let metadata = self.version_path(VersionKind::Good, digest).metadata();
            Reverse(metadata.and_then(|file| file.modified()).ok())
        });
        let strays = strays.into_iter().map(|stray| (EntryId::default(), stray));
        Ok(listed.chain(strays).find_map(|(id, digest)| {
            let bytes = self.read(digest)?;
            let size = bytes.len() as u64;
            Some((Version { id, digest, size }, bytes))
        }))
    }

    /// Waits until the entries after `id`, and their versions, are on the disk. It needs no lock.
    pub fn sync_after(&self, id: EntryId) -> Result<()> {
        let entries = self.journal()?.after(id);
        let sync = || {
            for kind in [VersionKind::Good, VersionKind::Rejected] {
                let versions = entries
                    .iter()
                    .filter(|entry| VersionKind::of(entry.is_good()) == kind)
                    .filter_map(|entry| entry.version);
                let digests: HashSet<_> = versions.map(|version| version.digest).collect();
                let Some(folder) = self.kind(kind).ok().filter(|_| !digests.is_empty()) else {
                    continue;
                };
                digests
                    .into_iter()
                    .try_for_each(|digest| folder.sync_file(&file_name(digest)))?;
                folder.sync()?;
            }
            self.folder.sync_file(JOURNAL)?;
            self.folder.sync()
        };
        sync().cannot("sync", self.path())
    }

    /// Removes what is over budget, but nothing that a listed loss needs. The store must be locked.
    pub fn prune(&self, keep: &Keep, losses: &LossIndex) -> Result<()> {
        let mut retention_index = self.retention_index()?;
        let (baseline, journal_size) = self.journal().map(|it| (it.state().baseline, it.size()))?;
        self.check_reads()?;
        let needed = losses.listed().flat_map(Loss::needs).collect();
        // The rejected writes that have missing work come first within the limits on such writes.
        let mut left = *keep;
        for loss in losses.listed().filter(|loss| loss.cause == Cause::Rejected) {
            let size = loss.write.map_or(0, |write| write.size);
            left.rejected = left.rejected.saturating_sub(1);
            left.rejected_size.0 = left.rejected_size.0.saturating_sub(size);
        }
        let dropped = retention_index.prune(&left, baseline, &needed);
        if let Some(baseline) = baseline.filter(|_| dropped.iter().any(|kept| kept.good)) {
            // Sync the baseline before deleting older backups, or a power cut could lose both.
            self.kind(VersionKind::Good)
                .and_then(|kind| kind.sync_file(&file_name(baseline.digest)))
                .cannot("sync", self.path())?;
        }
        for kept in dropped {
            let removed = self
                .kind(VersionKind::of(kept.good))
                .and_then(|kind| kind.remove(file_name(kept.version.digest)));
            removed.cannot("prune", self.path())?;
        }
        self.write_note(RETENTION_INDEX, &retention_index)?;
        if journal_size > keep.log_size.0 {
            // What the saved list has not taken in may be about to go.
            self.save_losses(losses, &LossIndex::default())?;
            self.shorten_journal(&retention_index, losses, keep.log_size.0 / 2)
        } else {
            Ok(())
        }
    }

    /// Keeps the newest entries that fit in `size`, and older ones that created or pinned a backup
    /// or are a listed loss.
    fn shorten_journal(
        &self,
        retention_index: &RetentionIndex,
        losses: &LossIndex,
        size: u64,
    ) -> Result<()> {
        let journal = self.journal()?;
        let mut used = 0;
        let fitting = journal.newest_first().take_while(|entry| {
            let fits = used <= size;
            used += serde_json::to_vec(entry).map_or(0, |line| line.len() as u64);
            fits
        });
        let oldest = fitting.last().map_or(EntryId::default(), |entry| entry.id);
        let backups: HashSet<_> = retention_index
            .backups()
            .map(|kept| kept.version.id.number())
            .collect();
        let is_backup = |id: EntryId| backups.contains(&id.number());
        let about = |entry: &Entry| is_backup(entry.id) || entry.pins.is_some_and(is_backup);
        self.replace_journal(
            journal,
            |entry| {
                entry.id >= oldest
                    || losses.find(entry.id).is_some_and(Loss::is_listed)
                    || (entry.event != Event::Rejected && about(entry))
            },
            &[],
        )
    }
}
