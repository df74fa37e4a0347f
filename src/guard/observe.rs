//! Gathers what a decision needs to know. Nothing is changed here.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;

use super::{
    cache::Cache,
    capture::{Capture, Captured},
    disk::OnDisk,
    git_note::last_note,
    transaction::Transaction,
};
use crate::{
    decide::{Events, FileStatus, GitSigns, Observation, Readings, Whereabouts, Writers},
    error::Result,
    file::{Content, Found},
    git::Repository,
    history::{Backup, FileIdentity},
    os::stat,
    policy::Policy,
    store::{Store, VersionKind},
    workspace::GuardedFile,
};

/// A dry run does not sit out a wait. It asks what happens if the file stays as it is this long.
const DRY_RUN_LEAD: Duration = Duration::from_secs(3600);

/// What a guard remembers between two looks at its file.
#[derive(Default)]
pub struct Observer {
    /// The daemon fills this as events come. For a command it stays empty.
    pub capture: Arc<Capture>,
    pub cache: Cache,
    /// Whether to repair whatever the configuration says. With nothing, this follows the running
    /// guard, so that a hook does not restore what that guard would repair.
    pub repairs: Option<bool>,
    pub(super) readings: Readings,
    /// See `Observation::baseline_was_never_written`.
    pub(super) has_unwritten_repair: bool,
    /// The device that the file was last found on, and whether that hides writers.
    file_system: (Option<u64>, bool),
}

impl Observer {
    /// Reads the file, and adds it to the writes that are to be judged, after those that were
    /// captured.
    pub(super) fn read(
        &mut self,
        guarded: &GuardedFile,
        transaction: &Transaction,
    ) -> Result<OnDisk> {
        let (store, state) = (transaction.store(), &transaction.end.state);
        let (captured, mut disk, before) = self.capture.read(guarded, state)?;
        let baseline = state.baseline.map(|version| version.digest);
        let count = captured.len();
        for (index, Captured { write, id, events }) in captured.into_iter().enumerate() {
            // The guard's own writes are captured too, and so are those that raced with them.
            let is_known = Some(write.digest) == baseline
                || self
                    .readings
                    .writes()
                    .any(|other| other.digest == write.digest);
            let is_still_there = index + 1 == count && disk.digest() == Some(write.digest);
            if !is_known && !is_still_there {
                let changed = write.changed;
                self.readings
                    .note(FileStatus::Present(write), &events, Instant::now());
                self.note_git(guarded, store, &disk, id.as_deref(), changed, events);
            }
        }
        match &mut disk.found {
            Found::Busy => return Ok(disk),
            Found::File(content) => content.hides_writers = self.hides_writers(guarded, content),
            _ => {}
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
            self.note_git(guarded, store, &disk, id, changed, before);
        }
        Ok(disk)
    }

    /// Notes what git did around the write that was read last. `before` is the events as they were
    /// before that reading.
    fn note_git(
        &mut self,
        guarded: &GuardedFile,
        store: &Store,
        disk: &OnDisk,
        file_id: Option<&str>,
        changed: Timestamp,
        before: Events,
    ) {
        let (folder, known) = (disk.nearest_folder(), self.cache.repository.take());
        self.cache.repository = folder.and_then(|folder| Repository::still_holding(folder, known));
        let Some(repository) = &self.cache.repository else {
            return;
        };
        let activity = repository.activity();
        let last_look = || last_note(guarded, store, activity).compare(activity, file_id);
        let events = self.capture.events.lock().about_reading(before);
        let now = (Instant::now(), Timestamp::now());
        self.readings
            .note_git(activity, &events, last_look, changed, now);
    }

    /// The system is asked once for each file system, and not before every restore.
    fn hides_writers(&mut self, guarded: &GuardedFile, content: &Content) -> bool {
        let device = stat::device(&content.metadata);
        if device != self.file_system.0 {
            self.file_system = (device, stat::hides_writers(&guarded.path));
        }
        self.file_system.1
    }

    /// Observes the oldest write that is still to be judged, and chooses the rules for it.
    pub(super) fn observe_next(
        &mut self,
        guarded: &GuardedFile,
        transaction: &mut Transaction,
        disk: &OnDisk,
    ) -> Result<(Observation, Arc<Policy>)> {
        let mut seen = self.describe(guarded, transaction, disk);
        if matches!(disk.found, Found::Busy) {
            return Ok((seen, Arc::default()));
        }
        if let Some((reading, is_current)) = self.readings.next() {
            seen.file = reading.file;
            seen.since = reading.since;
            seen.git = reading.signs;
            seen.is_current = is_current;
        }
        if let Some(write) = seen
            .file
            .write()
            .filter(|_| seen.is_unchanged(&transaction.end))
        {
            let has_copy = |bytes| {
                transaction
                    .store()
                    .has_copy(VersionKind::Good, write.digest, bytes)
            };
            seen.has_backup = write.bytes.as_deref().is_some_and(has_copy);
            // No rule is needed for that, and a hook saves the time to parse a preset.
            return Ok((seen, Arc::default()));
        }
        let policy = self.add_baseline(guarded, transaction, &mut seen)?;
        Ok((seen, policy))
    }

    /// Completes the observation with the last good version, and returns the rules for it.
    pub(super) fn add_baseline(
        &mut self,
        guarded: &GuardedFile,
        transaction: &mut Transaction,
        seen: &mut Observation,
    ) -> Result<Arc<Policy>> {
        if seen.continues {
            seen.baseline = transaction.baseline(&mut self.cache)?;
        } else if let Some(former) = transaction.end.state.baseline {
            seen.former_baseline = transaction.store().backup(former);
        }
        let store = transaction.store();
        let policy = match &seen.baseline {
            Some(baseline) => self.policy_for(guarded, store, baseline)?,
            None => {
                let first = seen.file.write().and_then(|write| write.parse().ok());
                let former = seen
                    .former_baseline
                    .as_ref()
                    .map(|former| &*former.document);
                self.with_repairs(guarded, store, guarded.policy(first.as_ref().or(former))?)
            }
        };
        let companion = policy.installed_with.as_ref();
        seen.identity.installed =
            companion.is_some_and(|name| guarded.folder().join(name).exists());
        Ok(policy)
    }

    pub(super) fn policy_for(
        &mut self,
        guarded: &GuardedFile,
        store: &Store,
        baseline: &Backup,
    ) -> Result<Arc<Policy>> {
        let digest = baseline.version.digest;
        if let Some((_, policy)) = self
            .cache
            .policy
            .as_ref()
            .filter(|(known, _)| *known == digest)
        {
            return Ok(policy.clone());
        }
        let policy = self.with_repairs(guarded, store, guarded.policy(Some(&baseline.document))?);
        self.cache.policy = Some((digest, policy.clone()));
        Ok(policy)
    }

    fn with_repairs(
        &self,
        guarded: &GuardedFile,
        store: &Store,
        policy: Arc<Policy>,
    ) -> Arc<Policy> {
        let follows_owner = || {
            store
                .owner(&guarded.store_root)
                .is_some_and(|owner| owner.repairs)
        };
        if self.repairs.unwrap_or_else(follows_owner) {
            policy.repairing().into()
        } else {
            policy
        }
    }

    /// The file as it is now, with no baseline yet.
    pub(super) fn describe(
        &self,
        guarded: &GuardedFile,
        transaction: &Transaction,
        disk: &OnDisk,
    ) -> Observation {
        let (now, content) = (Instant::now(), disk.found.content());
        let attributes = content.and_then(|content| stat::attributes(&content.metadata));
        let is_closed = content.is_none_or(|content| content.leased && !content.hides_writers);
        Observation {
            now: if transaction.is_dry_run() {
                now + DRY_RUN_LEAD
            } else {
                now
            },
            time: Timestamp::now(),
            file: disk.status(),
            is_current: true,
            since: now,
            writers: if is_closed {
                Writers::Closed
            } else {
                self.capture.events.lock().writers(now)
            },
            identity: FileIdentity {
                folder: disk.folder_id.clone(),
                link: disk.link.clone(),
                attributes: attributes.or(transaction.end.state.identity.attributes),
                installed: false,
            },
            continues: disk.continues,
            baseline: None,
            former_baseline: None,
            has_backup: true,
            baseline_was_never_written: self.has_unwritten_repair,
            baseline_is_outdated: transaction.store().has_missed_a_write()
                && !transaction.has_pending_baseline(),
            trusts_journal: !guarded.store_root.is_shared(),
            git: GitSigns::default(),
            git_answer: None,
            history: None,
            last_read: None,
            changed: disk.changed(),
            is_earlier_version: false,
            is_announced: false,
            is_workspace_gone: !disk.continues && !guarded.root.exists(),
            whereabouts: Whereabouts::default(),
        }
    }
}
