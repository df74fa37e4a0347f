//! One turn at a file, under its store's lock: what the journal says, and how entries are added to it.

use std::time::Duration;

use jiff::Timestamp;

use super::{Backup, look::View};
use crate::{
    document::{Digest, Document},
    error::{IoContext, Result},
    file::{Content, Found, KEPT_BYTES, Replaced, Replacement},
    history::{Attributes, Entry, EntryId, Event, GuardState, Mode, Outcome, Version},
    os::stat,
    rules::Progress,
    store::{Journal, Store, VersionKind},
    workspace::GuardedFile,
};

pub struct Turn {
    pub guarded: GuardedFile,
    pub store: Store,
    pub journal: Journal,
    pub state: GuardState,
    pub(super) last: Option<Entry>,
    pub(super) view: View,
    /// What was wrong with the store. It goes into the next entry.
    pub(super) damage: Option<String>,
    last_id: EntryId,
    logged: bool,
    rescued: Vec<(Digest, u64)>,
}

impl Turn {
    pub(super) fn begin(guarded: &GuardedFile, timeout: Duration) -> Result<Self> {
        let store = Store::lock(&guarded.store_root, &guarded.path, timeout)?;
        let mut journal = store.journal()?;
        let (last, torn) = journal.latest()?;
        let mut state = last
            .as_ref()
            .map(|entry| entry.state.clone())
            .unwrap_or_default();
        let (mut last_id, mut damage) = (
            last.as_ref().map(|entry| entry.id).unwrap_or_default(),
            None,
        );
        if torn || last.is_none() {
            // The lost lines may have named a newer good version than the last line that is left.
            last_id = last_id.max(store.indexed_through());
            let newest = store.newest_whole_backup()?.map(|(version, _)| version);
            state.baseline = newest
                .filter(|newest| state.baseline.is_none_or(|known| newest.id > known.id))
                .or(state.baseline);
            damage = (torn || last_id > EntryId::default())
                .then(|| "the end of the journal was damaged or missing".to_owned());
        }
        let last = last.filter(|_| !torn);
        Ok(Self {
            guarded: guarded.clone(),
            store,
            journal,
            state,
            last,
            view: View::default(),
            damage,
            last_id,
            logged: false,
            rescued: Vec::new(),
        })
    }

    /// The last good version. If its backup is damaged, the next good one takes its place.
    pub fn baseline(&mut self) -> Result<Option<Backup>> {
        let Some(named) = self.state.baseline else {
            return Ok(None);
        };
        let mut found = Backup::read(&self.store, named);
        if found.is_none() {
            found = Backup::newest_whole(&self.store)?;
            let instead = found.as_ref().map_or("no other is whole".into(), |backup| {
                format!("{} is used instead", backup.version.id)
            });
            self.damage = Some(format!(
                "backup {} is damaged or missing; {instead}",
                named.id
            ));
            self.state.baseline = found.as_ref().map(|backup| backup.version);
        }
        Ok(found)
    }

    /// Whether the file holds the last good version.
    pub fn holds_baseline(&self) -> bool {
        self.view
            .found
            .content()
            .zip(self.state.baseline)
            .is_some_and(|(content, baseline)| content.digest == baseline.digest)
    }

    /// Whether this turn has added to the journal.
    pub fn has_logged(&self) -> bool {
        self.logged
    }

    pub(super) fn entry(&mut self, event: Event) -> Entry {
        let mut entry = Entry::new(
            self.last_id.next(),
            Timestamp::now(),
            event,
            self.state.clone(),
        );
        entry.state.suspension = entry
            .state
            .suspension
            .filter(|_| self.state.suspended_until(entry.time).is_some());
        entry.note = self.damage.take();
        entry
    }

    /// Keeps `bytes`, and makes them the baseline as of `entry`.
    pub(super) fn promote(
        &self,
        entry: &mut Entry,
        bytes: &[u8],
        document: &Document,
    ) -> Result<()> {
        let version = Version {
            id: entry.id,
            digest: Digest::of(bytes),
            size: bytes.len() as u64,
        };
        self.store.keep(VersionKind::Good, version.digest, bytes)?;
        let policy = self.guarded.policy()?;
        entry.phase =
            Progress::of_run(&policy, &document.value).map(|progress| progress.name().to_owned());
        (entry.version, entry.state.baseline) = (Some(version), Some(version));
        entry.state.identity = self.identity()?;
        entry.state.mode = if self.is_resolving() {
            Mode::Resolving
        } else {
            Mode::Guarding
        };
        Ok(())
    }

    /// Keeps what is in the file, as the bytes of `entry`.
    pub(super) fn keep_found(&self, entry: &mut Entry) -> Result<()> {
        let (Some(handle), Found::File(content)) = (&self.view.handle, &self.view.found) else {
            return Ok(());
        };
        match &content.bytes {
            Some(bytes) => self
                .store
                .keep(VersionKind::Rejected, content.digest, bytes)?,
            None => {
                let file = std::io::Read::take(
                    handle.open().cannot("read", &self.guarded.path)?,
                    KEPT_BYTES,
                );
                self.store
                    .keep_stream(VersionKind::Rejected, content.digest, file)?;
            }
        }
        if content.size() > KEPT_BYTES {
            entry.remark(format!(
                "of its {} bytes, the first {} MiB are kept",
                content.size(),
                KEPT_BYTES >> 20
            ));
        }
        entry.version = Some(Version {
            id: entry.id,
            digest: content.digest,
            size: content.size().min(KEPT_BYTES),
        });
        Ok(())
    }

    /// Appends the entry, or folds it into the last one if that is the same refused write.
    pub(super) fn record(&mut self, mut entry: Entry) -> Result<Entry> {
        if let Some(last) = self
            .last
            .as_ref()
            .filter(|last| last.is_repeated_by(&entry))
        {
            // A write that was left in place is only being seen again.
            let again = last.outcome == Some(Outcome::Restored);
            let last_time = if again {
                Some(entry.time)
            } else {
                last.last_time
            };
            entry = Entry {
                id: last.id,
                time: last.time,
                version: last.version,
                repeats: last.repeats + u64::from(again),
                last_time,
                ..entry
            };
            return self.amend(entry);
        }
        self.journal.append(&entry)?;
        Ok(self.remember(entry))
    }

    pub(super) fn amend(&mut self, entry: Entry) -> Result<Entry> {
        self.journal.amend(&entry)?;
        Ok(self.remember(entry))
    }

    fn remember(&mut self, entry: Entry) -> Entry {
        (self.last_id, self.state, self.last) =
            (entry.id, entry.state.clone(), Some(entry.clone()));
        self.logged = true;
        entry
    }

    /// Records `entry`, then writes the version that it announces. If that does not happen, the entry is taken back.
    pub(super) fn record_and_write(&mut self, entry: Entry, bytes: &[u8]) -> Result<Option<Entry>> {
        let before = (self.last_id, self.state.clone(), self.last.clone());
        let entry = self.record(entry)?;
        let replaced = self.replace(Replacement::Bytes(bytes, self.attributes()));
        if replaced != Ok(Replaced::Done) {
            self.journal.retract()?;
            (self.last_id, self.state, self.last) = before;
        }
        Ok((replaced? == Replaced::Done).then_some(entry))
    }

    pub(super) fn replace(&mut self, new: Replacement) -> Result<Replaced> {
        let Some(handle) = &self.view.handle else {
            return Ok(Replaced::Superseded);
        };
        let mut rescue = |content: &Content| rescue(&self.store, &mut self.rescued, content);
        handle
            .sweep(&mut rescue)
            .cannot("clean up beside", &self.guarded.path)?;
        let replaced = handle.replace(&self.view.found, new, &mut rescue)?;
        if replaced == Replaced::Done {
            self.view.found = handle.read()?;
        }
        Ok(replaced)
    }

    pub(super) fn sweep(&mut self) -> Result<()> {
        if let Some(handle) = &self.view.handle {
            handle
                .sweep(&mut |content| rescue(&self.store, &mut self.rescued, content))
                .cannot("clean up beside", &self.guarded.path)?;
        }
        self.log_rescued()
    }

    /// Logs the writes that raced with a replacement, so that they can be found.
    pub(super) fn log_rescued(&mut self) -> Result<()> {
        for (digest, size) in std::mem::take(&mut self.rescued) {
            let mut entry = self.entry(Event::Displaced);
            entry.version = Some(Version {
                id: entry.id,
                digest,
                size,
            });
            entry.remark(format!(
                "this write raced with a restore of {}, and was kept",
                self.guarded.name()
            ));
            self.record(entry)?;
        }
        Ok(())
    }

    /// The mode and owner for a file that has to be made anew: those it has, or else those it had.
    pub(super) fn attributes(&self) -> Option<Attributes> {
        let current = self
            .view
            .found
            .content()
            .and_then(|content| stat::attributes(&content.metadata));
        if !self.guarded.store_root.is_shared() {
            return current.or(self.state.identity.attributes);
        }
        // A shared journal is other users' input, so it gives nothing away; the folder's group may always write.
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

fn rescue(
    store: &Store,
    rescued: &mut Vec<(Digest, u64)>,
    content: &Content,
) -> std::io::Result<()> {
    if let Some(bytes) = content
        .bytes
        .as_ref()
        .filter(|bytes| !bytes.is_empty() && store.read(content.digest).is_none())
    {
        store
            .keep(VersionKind::Rejected, content.digest, bytes)
            .map_err(|error| std::io::Error::other(error.message))?;
        rescued.push((content.digest, content.size()));
    }
    Ok(())
}
