//! One turn at a file, under its store's lock: what the journal says, and how entries are added to it.

use std::time::Duration;

use jiff::Timestamp;

use super::{Backup, look::View};
use crate::{
    disk::{
        file::{Content, Found, KEPT_BYTES, Replaced, Replacement},
        store::{Journal, Shelf, Store},
        workspace::Target,
    },
    pure::{
        document::{Digest, Document},
        error::{Cannot, Result},
        history::{Attributes, Entry, EntryId, Event, Mode, Outcome, Standing, Version},
        rules::Progress,
    },
    sys::stat,
};

pub struct Turn {
    pub target: Target,
    pub store: Store,
    pub journal: Journal,
    pub standing: Standing,
    pub(super) last: Option<Entry>,
    pub(super) view: View,
    /// What was wrong with the store. It goes into the next entry.
    pub(super) damage: Option<String>,
    last_id: EntryId,
    logged: bool,
    rescued: Vec<(Digest, u64)>,
}

impl Turn {
    pub(super) fn begin(target: &Target, patience: Duration) -> Result<Self> {
        let store = Store::lock(&target.vault, &target.file, patience)?;
        let mut journal = store.journal()?;
        let (last, torn) = journal.latest()?;
        let mut standing = last
            .as_ref()
            .map(|entry| entry.standing.clone())
            .unwrap_or_default();
        let (mut last_id, mut damage) = (
            last.as_ref().map(|entry| entry.id).unwrap_or_default(),
            None,
        );
        if torn || last.is_none() {
            // The lost lines may have named a newer good version than the last line that is left.
            last_id = last_id.max(store.summarised_through());
            let newest = store.newest_whole_backup()?.map(|(version, _)| version);
            standing.baseline = newest
                .filter(|newest| standing.baseline.is_none_or(|known| newest.id > known.id))
                .or(standing.baseline);
            damage = (torn || last_id > EntryId::default())
                .then(|| "the end of the journal was damaged or missing".to_owned());
        }
        let last = last.filter(|_| !torn);
        Ok(Self {
            target: target.clone(),
            store,
            journal,
            standing,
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
        let Some(named) = self.standing.baseline else {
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
            self.standing.baseline = found.as_ref().map(|backup| backup.version);
        }
        Ok(found)
    }

    /// Whether the file holds the last good version.
    pub fn is_in_order(&self) -> bool {
        self.view
            .found
            .content()
            .zip(self.standing.baseline)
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
            self.standing.clone(),
        );
        entry.standing.suspension = entry
            .standing
            .suspension
            .filter(|_| self.standing.suspended_until(entry.time).is_some());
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
        self.store.keep(Shelf::Good, version.digest, bytes)?;
        let policy = self.target.policy()?;
        entry.phase =
            Progress::of_run(&policy, &document.value).map(|progress| progress.name().to_owned());
        (entry.version, entry.standing.baseline) = (Some(version), Some(version));
        entry.standing.site = self.site()?;
        entry.standing.mode = if self.is_resolving() {
            Mode::Resolving
        } else {
            Mode::Guarding
        };
        Ok(())
    }

    /// Keeps what is in the file, as the bytes of `entry`.
    pub(super) fn keep_found(&self, entry: &mut Entry) -> Result<()> {
        let (Some(spot), Found::File(content)) = (&self.view.spot, &self.view.found) else {
            return Ok(());
        };
        match &content.bytes {
            Some(bytes) => self.store.keep(Shelf::Rejected, content.digest, bytes)?,
            None => {
                let file =
                    std::io::Read::take(spot.open().cannot("read", &self.target.file)?, KEPT_BYTES);
                self.store
                    .keep_stream(Shelf::Rejected, content.digest, file)?;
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
        (self.last_id, self.standing, self.last) =
            (entry.id, entry.standing.clone(), Some(entry.clone()));
        self.logged = true;
        entry
    }

    /// Records `entry`, then writes the version that it announces. If that does not happen, the entry is taken back.
    pub(super) fn record_and_write(&mut self, entry: Entry, bytes: &[u8]) -> Result<Option<Entry>> {
        let before = (self.last_id, self.standing.clone(), self.last.clone());
        let entry = self.record(entry)?;
        let replaced = self.replace(Replacement::Bytes(bytes, self.attributes()));
        if replaced != Ok(Replaced::Done) {
            self.journal.retract()?;
            (self.last_id, self.standing, self.last) = before;
        }
        Ok((replaced? == Replaced::Done).then_some(entry))
    }

    pub(super) fn replace(&mut self, new: Replacement) -> Result<Replaced> {
        let Some(spot) = &self.view.spot else {
            return Ok(Replaced::Superseded);
        };
        let mut rescue = |content: &Content| rescue(&self.store, &mut self.rescued, content);
        spot.sweep(&mut rescue)
            .cannot("clean up beside", &self.target.file)?;
        let replaced = spot.replace(&self.view.found, new, &mut rescue)?;
        if replaced == Replaced::Done {
            self.view.found = spot.read()?;
        }
        Ok(replaced)
    }

    pub(super) fn sweep(&mut self) -> Result<()> {
        if let Some(spot) = &self.view.spot {
            spot.sweep(&mut |content| rescue(&self.store, &mut self.rescued, content))
                .cannot("clean up beside", &self.target.file)?;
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
                self.target.name()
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
        if !self.target.vault.is_shared() {
            return current.or(self.standing.site.attributes);
        }
        // A shared journal is other users' input, so it gives nothing away; the folder's group may always write.
        let folder = stat::attributes(&self.target.folder().metadata().ok()?)?;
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
            .keep(Shelf::Rejected, content.digest, bytes)
            .map_err(|error| std::io::Error::other(error.message))?;
        rescued.push((content.digest, content.size()));
    }
    Ok(())
}
