//! Gathers what a decision needs to know. The guarded file is not changed here.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;

use super::{Guard, LockedStore, git_note::GitNote, lookout::Post, versions};
use crate::{
    decide::{Events, FileStatus, GitSigns, Observation, Write, Writers},
    document::{Digest, Format},
    error::Result,
    file::{Content, Exclusive, FileHandle, Found},
    git::Repository,
    history::{Backup, FileIdentity, GuardState},
    os::stat,
    policy::Policy,
    store::VersionKind,
    workspace::{GuardedFile, resolve},
};

/// What is at the file's place.
#[derive(Default)]
pub struct OnDisk {
    /// Where its bytes are, past a link that may be followed. Nothing if the folder is gone.
    pub handle: Option<FileHandle>,
    pub found: Found,
    /// Set if the file has already been taken for a restore in place.
    pub exclusive: Option<Exclusive>,
    /// The link that was followed.
    link: Option<String>,
    folder_id: String,
    format: Format,
    /// Whether the file is still in the folder that the baseline came from.
    pub continues: bool,
}

/// The file system that the file was last found on.
#[derive(Default)]
pub struct FileSystem {
    device: Option<u64>,
    hides_writers: bool,
}

impl OnDisk {
    pub fn read(guarded: &GuardedFile, state: &GuardState, writers: Writers) -> Result<Self> {
        let Some(mut handle) = guarded.handle(&guarded.path)? else {
            return Ok(Self::default());
        };
        let known = &state.identity;
        let Ok(folder) = handle.folder.identity(&known.folder) else {
            return Ok(Self::default());
        };
        let continues = state.is_active() && (folder.is_known || known.folder.is_empty());
        let mut found = read_when_closed(&handle, writers)?;
        let mut link = None;
        if matches!(&found, Found::Other(other) if other.is_symlink()) {
            // A link that was not there at the baseline is a write to be judged, and not followed.
            let target = handle.path().read_link().unwrap_or_default();
            let text = target.to_string_lossy().into_owned();
            if !continues || known.folder.is_empty() || known.link.as_ref() == Some(&text) {
                let Some(real) = guarded.handle(&resolve(&handle.folder.path().join(&target)))?
                else {
                    return Ok(Self::default());
                };
                found = read_when_closed(&real, writers)?;
                link = Some(text);
                handle = real;
            }
        }
        Ok(Self {
            handle: Some(handle),
            found,
            exclusive: None,
            link,
            folder_id: folder.id,
            format: guarded.format(),
            continues,
        })
    }

    /// After a first baseline, the file continues from it.
    pub fn note_baseline(&mut self, state: &GuardState) {
        self.continues |=
            self.handle.is_some() && state.is_active() && state.identity.folder == self.folder_id;
    }

    pub fn digest(&self) -> Option<Digest> {
        self.found.content().map(|content| content.digest)
    }

    pub fn repository(&self) -> Option<Repository> {
        Repository::holding(self.handle.as_ref()?.folder.path())
    }

    fn status(&self) -> FileStatus {
        FileStatus::Missing(match &self.found {
            Found::Busy => return FileStatus::Busy,
            Found::File(content) => return FileStatus::Present(write_of(content, self.format)),
            Found::Nothing => "the file was deleted",
            Found::Other(other) if other.is_dir() => "a folder took the file's place",
            Found::Other(other) if other.is_symlink() => "a new symlink took the file's place",
            Found::Other(_) => "a pipe, socket or device took the file's place",
        })
    }

    /// When the file last changed. For one that is gone, its folder's time stands in.
    fn changed(&self) -> Option<Timestamp> {
        match self.found.content() {
            Some(content) => Some(stat::changed(&content.metadata)),
            None => Some(stat::changed(
                &self.handle.as_ref()?.folder.path().metadata().ok()?,
            )),
        }
    }
}

pub fn write_of(content: &Content, format: Format) -> Write {
    Write {
        format,
        bytes: content.bytes.clone(),
        digest: content.digest,
        size: content.size(),
        changed: stat::changed(&content.metadata),
    }
}

/// The event for a close comes before the kernel has finished closing, so a file that should be
/// closed is tried for a moment longer. The shortest sleep would take a fifth as long as a restore.
fn read_when_closed(handle: &FileHandle, writers: Writers) -> Result<Found> {
    const CLOSING_TIME: Duration = Duration::from_millis(2);
    let start = Instant::now();
    loop {
        match handle.read()? {
            Found::Busy if writers == Writers::Closed && start.elapsed() < CLOSING_TIME => {
                std::thread::yield_now();
            }
            found => return Ok(found),
        }
    }
}

impl Guard {
    /// Reads the file, and adds it to the versions that are to be judged, after any that the lookout
    /// has read.
    pub(super) fn read_disk(&mut self, store: &mut LockedStore) -> Result<OnDisk> {
        let state = &store.end.state;
        let mut post = self.lookout.post();
        let before = *self.events();
        let mut disk = OnDisk::read(&self.guarded, state, before.writers(Instant::now()))?;
        let next_post = self
            .is_repairing()
            .then(|| Post::new(&self.guarded, state, &disk));
        let former_post = std::mem::replace(&mut *post, next_post);
        drop(post);
        for sighting in former_post.into_iter().flat_map(|post| post.sightings) {
            // The lookout also sees the guard's own writes, and those that raced with them.
            let digest = sighting.disk.digest();
            let is_known = digest == state.baseline.map(|version| version.digest)
                || self
                    .readings
                    .writes()
                    .any(|write| digest == Some(write.digest));
            if !is_known {
                self.note_reading(store, &sighting.disk, sighting.events);
            }
        }
        if matches!(disk.found, Found::Busy) {
            return Ok(disk);
        }
        if let Found::File(content) = &mut disk.found {
            content.hides_writers = self.hides_writers(content);
        }
        self.note_reading(store, &disk, before);
        if !self.has_swept {
            self.has_swept = true;
            self.sweep(store, &disk)?;
        }
        Ok(disk)
    }

    /// `before` is the events as they were before the file was read.
    fn note_reading(&mut self, store: &LockedStore, disk: &OnDisk, before: Events) {
        self.readings.note(disk.status(), &before, Instant::now());
        let baseline = store.end.state.baseline.map(|version| version.digest);
        let is_in_order = disk.digest().is_some() && disk.digest() == baseline;
        if (!is_in_order || self.readings.has_overwritten())
            && let Some((repository, changed)) = disk.repository().zip(disk.changed())
        {
            let last_look = || GitNote::read(store.store()).compare(&repository, disk);
            let activity = repository.activity();
            let events = self.events().about_reading(before);
            self.readings.note_git(
                activity,
                &events,
                last_look,
                changed,
                (Instant::now(), Timestamp::now()),
            );
        }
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
