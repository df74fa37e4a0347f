//! Gathers what a decision needs to know. The guarded file is not changed here.

use std::{sync::Arc, time::Instant};

use jiff::Timestamp;

use super::{Guard, LockedStore, OnDisk, capture::Captured, git_note::GitNote, versions};
use crate::{
    decide::{Events, FileStatus, GitSigns, Observation, Writers},
    error::Result,
    file::{Content, Found},
    history::{Backup, FileIdentity},
    os::stat,
    policy::Policy,
    store::VersionKind,
};

/// The file system that the file was last found on.
#[derive(Default)]
pub struct FileSystem {
    device: Option<u64>,
    hides_writers: bool,
}

impl Guard {
    /// Reads the file, and adds it to the writes that are to be judged, after those that were
    /// captured.
    pub(super) fn read_disk(&mut self, store: &mut LockedStore) -> Result<OnDisk> {
        let (captured, mut disk, before) = self.capture.read(&self.guarded, &store.end.state)?;
        let baseline = store.end.state.baseline.map(|version| version.digest);
        for Captured { write, id, events } in captured {
            // The guard's own writes are captured too, and so are those that raced with them.
            let is_known = Some(write.digest) == baseline
                || self
                    .readings
                    .writes()
                    .any(|other| other.digest == write.digest);
            if !is_known {
                let changed = write.changed;
                self.readings
                    .note(FileStatus::Present(write), &events, Instant::now());
                self.note_git(store, &disk, id.as_deref(), changed, events);
            }
        }
        if matches!(disk.found, Found::Busy) {
            return Ok(disk);
        }
        if let Found::File(content) = &mut disk.found {
            content.hides_writers = self.hides_writers(content);
        }
        self.readings.note(disk.status(), &before, Instant::now());
        let is_in_order = disk.digest().is_some() && disk.digest() == baseline;
        if (!is_in_order || self.readings.has_overwritten())
            && let Some(changed) = disk.changed()
        {
            let id = disk
                .found
                .content()
                .and_then(|content| content.id.as_deref());
            self.note_git(store, &disk, id, changed, before);
        }
        if !self.has_swept {
            self.has_swept = true;
            self.sweep(store, &disk)?;
        }
        Ok(disk)
    }

    fn note_git(
        &mut self,
        store: &LockedStore,
        disk: &OnDisk,
        id: Option<&str>,
        changed: Timestamp,
        before: Events,
    ) {
        let Some(repository) = disk.repository() else {
            return;
        };
        let last_look = || GitNote::read(store.store()).compare(&repository, id);
        let activity = repository.activity();
        let events = self.events().about_reading(before);
        let now = (Instant::now(), Timestamp::now());
        self.readings
            .note_git(activity, &events, last_look, changed, now);
    }

    /// The system is asked once for each file system, and not before every restore.
    fn hides_writers(&mut self, content: &Content) -> bool {
        let device = stat::device(&content.metadata);
        if device != self.file_system.device {
            self.file_system = FileSystem {
                device,
                hides_writers: stat::hides_writers(&self.guarded.path),
            };
        }
        self.file_system.hides_writers
    }

    /// Observes the oldest version that is still to be judged, and chooses the rules for it.
    pub(super) fn observe(
        &mut self,
        store: &mut LockedStore,
        disk: &OnDisk,
    ) -> Result<(Observation, Arc<Policy>)> {
        let mut seen = self.describe(store, disk);
        if matches!(disk.found, Found::Busy) {
            seen.since = self
                .events()
                .last_write_at()
                .or(self.busy_since)
                .unwrap_or(seen.now);
        } else if let Some((reading, is_current)) = self.readings.next() {
            seen.file = reading.file;
            seen.since = reading.since;
            seen.git = reading.signs;
            seen.is_current = is_current;
        }
        if let Some(write) = seen.file.write().filter(|_| seen.is_unchanged(&store.end)) {
            let has_copy = |bytes| {
                store
                    .store()
                    .has_copy(VersionKind::Good, write.digest, bytes)
            };
            seen.has_backup = write.bytes.as_deref().is_some_and(has_copy);
            // No rule is needed for that, and a hook saves the time to parse a preset.
            return Ok((seen, Arc::default()));
        }
        if matches!(seen.file, FileStatus::Busy) {
            return Ok((seen, Arc::default()));
        }
        let policy = self.add_baseline(store, &mut seen)?;
        Ok((seen, policy))
    }

    /// Observes the file as it is now, for a command.
    pub(super) fn observe_current(
        &mut self,
        store: &mut LockedStore,
        disk: &OnDisk,
    ) -> Result<(Observation, Arc<Policy>)> {
        let mut seen = self.describe(store, disk);
        let policy = self.add_baseline(store, &mut seen)?;
        Ok((seen, policy))
    }

    fn add_baseline(
        &mut self,
        store: &mut LockedStore,
        seen: &mut Observation,
    ) -> Result<Arc<Policy>> {
        if seen.continues {
            seen.baseline = store.baseline(&mut self.cache)?;
        } else if let Some(former) = store.end.state.baseline {
            seen.former_baseline = versions::read(store.store(), former);
        }
        let policy = match &seen.baseline {
            Some(baseline) => self.policy_for(store, baseline)?,
            None => {
                let first = seen.file.write().and_then(|write| write.parse().ok());
                self.with_repairs(store, self.guarded.policy(first.as_ref())?)
            }
        };
        let companion = policy.installed_with.as_ref();
        seen.identity.installed =
            companion.is_some_and(|name| self.guarded.folder().join(name).exists());
        Ok(policy)
    }

    pub(super) fn policy_for(
        &mut self,
        store: &LockedStore,
        baseline: &Backup,
    ) -> Result<Arc<Policy>> {
        let digest = baseline.version.digest;
        let cached = self.cache.as_ref().and_then(|cache| cache.policy.as_ref());
        if let Some((_, policy)) = cached.filter(|(known, _)| *known == digest) {
            return Ok(policy.clone());
        }
        let policy = self.with_repairs(store, self.guarded.policy(Some(&baseline.document))?);
        if let Some(cache) = &mut self.cache {
            cache.policy = Some((digest, policy.clone()));
        }
        Ok(policy)
    }

    fn with_repairs(&self, store: &LockedStore, policy: Arc<Policy>) -> Arc<Policy> {
        let follows_owner = || {
            let owner = store.store().owner(&self.guarded.store_root);
            owner.is_some_and(|owner| owner.repairs)
        };
        if self.repairs.unwrap_or_else(follows_owner) {
            policy.repairing().into()
        } else {
            policy
        }
    }

    pub(super) fn describe(&self, store: &LockedStore, disk: &OnDisk) -> Observation {
        let (now, content) = (Instant::now(), disk.found.content());
        let attributes = content.and_then(|content| stat::attributes(&content.metadata));
        let is_closed = content.is_none_or(|content| content.leased && !content.hides_writers);
        Observation {
            now,
            time: Timestamp::now(),
            file: disk.status(),
            is_current: true,
            since: now,
            writers: if is_closed {
                Writers::Closed
            } else {
                self.events().writers(now)
            },
            identity: FileIdentity {
                folder: disk.folder_id.clone(),
                link: disk.link.clone(),
                attributes: attributes.or(store.end.state.identity.attributes),
                installed: false,
            },
            continues: disk.continues,
            baseline: None,
            former_baseline: None,
            has_backup: true,
            baseline_was_never_written: self.has_unwritten_repair,
            baseline_is_outdated: store.store().has_missed_a_write(),
            trusts_journal: !self.guarded.store_root.is_shared(),
            git: GitSigns::default(),
            git_answer: None,
            history: None,
        }
    }
}
