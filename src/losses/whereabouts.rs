//! Looks through the project for work that a file no longer has: under a new name, or in other files.

use std::{cmp::Reverse, path::Path, sync::Arc};

use bytes::Bytes;
use jiff::{SignedDuration, Timestamp};

use crate::{
    decide::{Wanted, Whereabouts},
    document::{Digest, Document, Format, MAX_BYTES},
    file::read_bounded,
    history::{Backup, Mode},
    os::Folder,
    policy::{Level, Policy, Rule},
    rules::{Elsewhere, Gain, Stage},
    store::Store,
    workspace::{GuardedFile, Listed},
};

/// A file that last changed longer than this before the loss did not take its work.
const LONGEST_BEFORE: SignedDuration = SignedDuration::from_hours(1);
/// A file's times come from a coarser clock than the journal's.
const CLOCK_STEP: SignedDuration = SignedDuration::from_millis(10);
const MOST_READ: usize = 100;
/// A file that gains one of these words in its path is put away, and needs no guard there.
const PUT_AWAY: [&str; 9] = [
    "archive", "archives", "archived", "backup", "backups", "bak", "old", "trash", "done",
];
const TRANSCRIPTS: [&str; 3] = ["chat", "conversation", "transcript"];

pub struct Search<'a> {
    pub guarded: &'a GuardedFile,
    pub store: &'a Store,
    pub policy: &'a Arc<Policy>,
    /// The version that had the work.
    pub former: &'a Backup,
    /// When that version was replaced or removed.
    pub time: Timestamp,
    pub is_deleted: bool,
}

impl Search<'_> {
    pub fn run(&self, wanted: Wanted) -> Whereabouts {
        let files = self.guarded.project_files(self.time);
        let since = self.since();
        let is_recent = |file: &&Listed| file.changed >= since && file.path != self.guarded.path;
        let mut recent = Vec::from_iter(files.iter().filter(is_recent));
        recent.sort_by_key(|file| Reverse(file.changed));
        let mut found = Whereabouts {
            searched: Some(wanted),
            ..Whereabouts::default()
        };
        let mut new_path = None;
        if self.is_deleted {
            let copy = || recent.iter().find(|file| self.is_moved_to(file, since));
            new_path = self.in_moved_folder(&files).or_else(|| copy().copied());
        }
        if wanted == Wanted::Work && new_path.is_none() {
            let since = since.max(self.time - LONGEST_BEFORE);
            recent.retain(|file| file.changed >= since && !is_transcript(&file.path));
            let gains = self.read(&recent).filter_map(|(file, format, now)| {
                let before = self.version_at(&file.path, since);
                if before.is_none() && self.is_edited_copy(file, format, &now) {
                    new_path = new_path.or(Some(file));
                }
                let before = before.or_else(|| self.first_version_before_loss(file, &now));
                let gains = &self.guarded.gains;
                gains.between(&file.path, self.policy, format, before, now)
            });
            for gain in gains.take(MOST_READ) {
                found.elsewhere.add(&gain);
            }
            let removed = self
                .guarded
                .folder()
                .ancestors()
                .take_while(|folder| !folder.exists());
            let top = removed.last().unwrap_or(self.guarded.folder());
            found.folder_stage = self.is_deleted.then(|| stage_of_folder(self.guarded, top));
        }
        found.elsewhere.has_whole_file = new_path.is_some();
        found.is_renamed = new_path.is_some_and(|file| self.stays_guarded_at(&file.path));
        let relative =
            |file: &Listed| Some(file.path.strip_prefix(&self.guarded.root).ok()?.into());
        found.new_path = new_path.and_then(relative);
        found
    }

    /// Work is often copied a moment before its last change, so this goes back to the look before the
    /// one that found the former version.
    fn since(&self) -> Timestamp {
        let journal = self.store.journal().ok();
        let entries = journal
            .iter()
            .flat_map(|it| it.before(self.former.version.id.next()));
        let earlier = entries.take(2).last().map_or(self.time, |entry| entry.time);
        earlier - CLOCK_STEP
    }

    /// The file of the same name in the very same folder, which is now somewhere else.
    fn in_moved_folder<'f>(&self, files: &'f [Listed]) -> Option<&'f Listed> {
        let known = self.store.journal().ok()?.state().identity.folder;
        let is_same_folder = |folder: &Path| {
            let identity = Folder::open(folder).and_then(|folder| folder.identity(&known));
            identity.is_ok_and(|identity| identity.is_known)
        };
        let (own, name) = (self.guarded.folder(), self.guarded.path.file_name());
        if known.is_empty() || is_same_folder(own) {
            return None;
        }
        let mut namesakes = Vec::from_iter(files.iter().filter(|it| it.path.file_name() == name));
        // A folder that moves along with hundreds of others keeps its name.
        namesakes
            .sort_by_cached_key(|it| it.path.parent().and_then(Path::file_name) != own.file_name());
        let mut namesakes = namesakes.into_iter();
        namesakes.find(|file| file.path.parent().is_some_and(is_same_folder))
    }

    /// A file that must not be deleted has not moved just because somebody has made a copy of it.
    fn is_moved_to(&self, file: &Listed, since: Timestamp) -> bool {
        let version = self.former.version;
        let is_meant = file.was_renamed || self.may_be_deleted() || self.is_put_away(&file.path);
        // `state.json.bak` is what a writer leaves just before it writes the file anew.
        let is_backup = file.path.parent() == self.guarded.path.parent()
            && file.path.extension() != self.guarded.path.extension();
        is_meant
            && !is_backup
            && file.size == version.size
            && read_bounded(&file.path).is_ok_and(|bytes| Digest::of(&bytes) == version.digest)
            && self.version_at(&file.path, since).is_none()
    }

    fn may_be_deleted(&self) -> bool {
        self.policy.level(Rule::FileDeleted) < Level::Reject
    }

    /// Whether the file was renamed, and then changed before the guard looked.
    fn is_edited_copy(&self, file: &Listed, format: Format, now: &Bytes) -> bool {
        self.is_deleted
            && self.may_be_deleted()
            && file.size * 2 <= self.former.version.size * 3
            && file.path.extension() == self.guarded.path.extension()
            && self.is_alike(format, now.clone()) == Some(true)
            && !self.is_another_guarded_file(&file.path)
    }

    /// Nothing if the other is no document.
    fn is_alike(&self, format: Format, other: Bytes) -> Option<bool> {
        let (former, other) = (&self.former.document, Document::read(format, other).ok()?);
        let mut alone = Elsewhere::default();
        alone.add(&Gain::of(self.policy, &other, None));
        Some(other.bytes() == former.bytes() || alone.has_text(former.root()))
    }

    /// Whether the path has a history of its own, which a file that is moved onto it only adds to.
    fn is_another_guarded_file(&self, path: &Path) -> bool {
        let is_alike = |first: Vec<u8>| self.is_alike(self.store.format, first.into());
        self.first_version(path)
            .is_some_and(|(_, first)| first.and_then(is_alike) != Some(true))
    }

    /// What a file had when it was first guarded is not new in it, if it has been edited since.
    fn first_version_before_loss(&self, file: &Listed, now: &[u8]) -> Option<Vec<u8>> {
        let (time, first) = self.first_version(&file.path)?;
        first.filter(|first| time < self.time && first != now)
    }

    /// When the file at this path was first guarded, and that version unless it has been pruned.
    fn first_version(&self, path: &Path) -> Option<(Timestamp, Option<Vec<u8>>)> {
        let store = Store::open(&self.guarded.store_root, path).ok()??;
        let journal = store.journal().ok()?;
        let entries = journal.newest_first().take(MOST_READ);
        let first = entries.take_while(|entry| entry.state.is_active()).last()?;
        Some((first.time, store.read(first.state.baseline?.digest)))
    }

    /// The content of each file whose name is that of a document.
    fn read<'f>(&self, files: &[&'f Listed]) -> impl Iterator<Item = (&'f Listed, Format, Bytes)> {
        let own_extension = self.guarded.path.extension();
        let format_of = move |path: &Path| match Format::of_path(path) {
            _ if path.extension() == own_extension => Some(self.former.document.format()),
            Format::JsonOrText => (path.extension()? == "txt").then_some(Format::Text),
            format => Some(format),
        };
        let mut bytes_left = MAX_BYTES;
        files.iter().filter_map(move |&file| {
            let format = format_of(&file.path)?;
            bytes_left = bytes_left.checked_sub(file.size)?;
            Some((file, format, read_bounded(&file.path).ok()?.into()))
        })
    }

    fn version_at(&self, file: &Path, time: Timestamp) -> Option<Vec<u8>> {
        let store = Store::open(&self.guarded.store_root, file).ok()??;
        let journal = store.journal().ok()?;
        // A file that has been away since then is a new one.
        let mut entries = journal
            .newest_first()
            .take_while(|entry| entry.state.mode != Mode::Dormant);
        let then = entries.find(|entry| entry.took_effect() <= time)?;
        store.read(then.state.baseline?.digest)
    }

    fn is_put_away(&self, path: &Path) -> bool {
        count_words(path, &PUT_AWAY) > count_words(&self.guarded.path, &PUT_AWAY)
    }

    fn stays_guarded_at(&self, path: &Path) -> bool {
        path.to_str().is_some()
            && !self.is_another_guarded_file(path)
            && path.extension() == self.guarded.path.extension()
            && (!self.is_put_away(path) || self.guarded.other_file(path.into()).is_some())
    }
}

/// An agent's record of a conversation quotes tasks, and nobody goes on with them there.
fn is_transcript(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| count_words(name.as_ref(), &TRANSCRIPTS) > 0)
}

/// How many of the path's words are among the wanted ones.
fn count_words(path: &Path, wanted: &[&str]) -> usize {
    let path = path.to_string_lossy().to_lowercase();
    let words = path.split(|c: char| !c.is_alphabetic());
    words.filter(|word| wanted.contains(word)).count()
}

/// How far the work has come in a folder that this file is in, or was in until it was removed.
pub fn stage_of_folder(guarded: &GuardedFile, folder: &Path) -> Stage {
    let stage = |file: GuardedFile| {
        let store = file.store().ok()??;
        let last = store.journal().ok()?.newest_first().next()?;
        // One that had been moved or put away before is none of its work.
        let good = store
            .last_good()
            .ok()?
            .filter(|_| last.state.is_active() || last.is_loss)?;
        Some(Stage::of(
            &*file.policy(Some(&good.document)).ok()?,
            good.document.root(),
        ))
    };
    // The nearest files usually settle it, so that the rest of a large folder need not be listed.
    let own_folder = Some(guarded.folder()).filter(|own| own.starts_with(folder));
    let known_in = |folder| guarded.store_root.known_files_in(folder);
    let near = own_folder.into_iter().flat_map(known_in);
    let far = [folder].into_iter().flat_map(known_in);
    let paths = near.chain(far.filter(|path| own_folder.is_none_or(|own| !path.starts_with(own))));
    let others = paths
        .filter(|path| *path != guarded.path)
        .filter_map(|path| guarded.other_file(path));
    let files = [guarded.clone()].into_iter().chain(others).take(MOST_READ);
    let mut greatest = Stage::Unknown;
    for stage in files.filter_map(stage) {
        greatest = greatest.max(stage);
        if stage == Stage::Unfinished {
            break;
        }
    }
    greatest
}
