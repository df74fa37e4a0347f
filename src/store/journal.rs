//! The journal: one entry per line. It is read from the end, so a long journal is no slower. Lines
//! that cannot be parsed are skipped.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::PathBuf,
};

use memchr::memmem::Finder;

use super::{Store, layout::JOURNAL, open::FailedRead};
use crate::{
    error::{IoContext, Result},
    history::{Cursor, Entry, EntryId, GuardState},
    os::Open,
};

/// No entry is this long, so a longer line is corrupt and is not held in memory.
const LONGEST_LINE: u64 = 2 << 20;

/// How far back "recent" reaches, so that a long journal costs no more than a short one.
const RECENT: usize = 50;

pub struct Journal {
    file: Option<File>,
    path: PathBuf,
    /// Where the line of the latest entry starts, once that is known.
    latest: Option<u64>,
    /// The entries of a dry run, which follow those in the file.
    pending: Vec<Entry>,
    failed_read: FailedRead,
}

impl Store {
    /// Writable if the store is locked.
    pub fn journal(&self) -> Result<Journal> {
        let path = self.path().join(JOURNAL);
        let how = if self.is_locked() {
            Open::Keep
        } else {
            Open::Read
        };
        let file = match self.folder.file(JOURNAL, how) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !self.is_locked() => None,
            file => Some(file.cannot("open", &path)?),
        };
        Ok(Journal {
            file,
            path,
            latest: None,
            pending: self.pending_entries().to_vec(),
            failed_read: self.failed_read.clone(),
        })
    }

    /// Makes the journal anew from the `wanted` entries of `source` and then the `later` ones, unless
    /// `source` could not all be read.
    pub(super) fn replace_journal(
        &self,
        source: Journal,
        wanted: impl Fn(&Entry) -> bool,
        later: &[Entry],
    ) -> Result<()> {
        // Windows replaces no file that is open, so `source` is closed along with this.
        let fill = move |file: &mut File| {
            let mut writer = BufWriter::new(&*file);
            for entry in source
                .oldest_first()
                .filter(&wanted)
                .chain(later.iter().cloned())
            {
                writer.write_all(&line(&entry, 0)?)?;
            }
            source
                .failed_read
                .check()
                .map_err(|error| io::Error::other(error.message))?;
            writer.flush().and_then(|()| file.sync_data())
        };
        self.folder
            .write_with(JOURNAL, fill)
            .cannot("write", &self.path().join(JOURNAL))
    }
}

/// Padded with spaces to `width`, so that it covers the line that it replaces.
fn line(entry: &Entry, width: usize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(entry)?;
    line.resize(line.len().max(width.saturating_sub(1)), b' ');
    line.push(b'\n');
    Ok(line)
}

fn read_range(mut file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes).map(|()| bytes)
}

impl Journal {
    pub fn size(&self) -> u64 {
        let metadata = self
            .file
            .as_ref()
            .and_then(|file| self.noting(file.metadata()));
        metadata.map_or(0, |file| file.len())
    }

    fn noting<T>(&self, read: io::Result<T>) -> Option<T> {
        self.failed_read.note(read.cannot("read", &self.path))
    }

    /// Each line before the offset `end`, with its own offset, last first.
    fn lines_before(&self, end: u64) -> impl Iterator<Item = io::Result<(u64, Vec<u8>)>> {
        let (mut start, mut buffer, mut chunk) = (end, Vec::new(), 2048);
        std::iter::from_fn(move || {
            loop {
                if let Some(end) = memchr::memrchr(b'\n', &buffer) {
                    let line = buffer.split_off(end + 1);
                    buffer.pop();
                    return Some(Ok((start + end as u64 + 1, line)));
                }
                if start == 0 {
                    return (!buffer.is_empty()).then(|| Ok((0, std::mem::take(&mut buffer))));
                }
                if buffer.len() as u64 > LONGEST_LINE {
                    buffer.clear();
                }
                let range = start.saturating_sub(chunk)..start;
                (start, chunk) = (range.start, (chunk * 4).min(1 << 18));
                match read_range(self.file.as_ref()?, range) {
                    Ok(earlier) => drop(buffer.splice(..0, earlier)),
                    Err(error) => return Some(Err(error)),
                }
            }
        })
    }

    pub fn newest_first(&self) -> impl Iterator<Item = Entry> {
        self.with_pending(self.entries_before(self.size()))
    }

    /// Puts the pending entries before the stored ones, newest first. A running guard may have
    /// used their ids meanwhile.
    fn with_pending(&self, stored: impl Iterator<Item = Entry>) -> impl Iterator<Item = Entry> {
        let first = self.pending.first().map(|entry| entry.id);
        let stored = stored.skip_while(move |entry| first.is_some_and(|first| entry.id >= first));
        self.pending.iter().rev().cloned().chain(stored)
    }

    fn entries_before(&self, end: u64) -> impl Iterator<Item = Entry> {
        self.entries_in_lines(end, |_| true)
    }

    fn entries_in_lines(
        &self,
        end: u64,
        mut is_wanted: impl FnMut(&[u8]) -> bool,
    ) -> impl Iterator<Item = Entry> {
        self.lines_before(end)
            .map_while(|line| self.noting(line))
            .filter(move |(_, line)| is_wanted(line))
            .filter_map(|(_, line)| serde_json::from_slice(&line).ok())
    }

    /// Each line as an entry, or `None` if it cannot be parsed.
    fn lines(&self) -> impl Iterator<Item = Option<Entry>> {
        let mut reader = self
            .file
            .as_ref()
            .and_then(|mut file| self.noting(file.rewind()).map(|()| BufReader::new(file)));
        std::iter::from_fn(move || {
            let mut line = Vec::new();
            let mut longest = reader.as_mut()?.take(LONGEST_LINE);
            let length = self.noting(longest.read_until(b'\n', &mut line))?;
            (length > 0).then(|| serde_json::from_slice(&line).ok())
        })
    }

    /// It leaves out the pending entries.
    pub fn oldest_first(&self) -> impl Iterator<Item = Entry> {
        self.lines().flatten()
    }

    pub fn damaged_lines(&self) -> usize {
        self.lines().filter(Option::is_none).count()
    }

    /// The entries before `id`, newest first. Ids only rise, so this bisects.
    pub fn before(&self, id: EntryId) -> impl Iterator<Item = Entry> {
        let (mut low, mut high) = (0, self.size());
        // The usual question is about the newest entries.
        let is_near_the_end = self.newest_first().next().is_none_or(|last| last.id <= id);
        while !is_near_the_end && high - low > 4096 {
            let middle = low.midpoint(high);
            if self
                .entries_before(middle)
                .next()
                .is_some_and(|entry| entry.id >= id)
            {
                high = middle;
            } else {
                low = middle;
            }
        }
        self.with_pending(self.entries_before(high))
            .skip_while(move |entry| entry.id >= id)
    }

    pub fn find(&self, id: EntryId) -> Option<Entry> {
        // The usual question is about the newest entry.
        let newest = self.newest_first().next()?;
        let found = if newest.id <= id {
            newest
        } else {
            self.before(id.next()).next()?
        };
        (found.id == id).then_some(found)
    }

    /// False if no recent entry is a write that broke a rule or an edit that was denied. It parses none.
    pub fn may_have_recent_refusals(&self) -> bool {
        let signs = [
            r#""event":"observed""#,
            r#""event":"denied""#,
            r#""event":"rejected""#,
        ]
        .map(Finder::new);
        let is_refusal = |line: &[u8]| signs.iter().any(|sign| sign.find(line).is_some());
        let mut recent = self.lines_before(self.size()).take(RECENT + 1);
        !self.pending.is_empty()
            || recent.any(|line| line.map_or(true, |(_, line)| is_refusal(&line)))
    }

    /// The last three rejections among the recent entries, newest first.
    pub fn recent_rejections(&self) -> Vec<Entry> {
        let recent = self
            .newest_first()
            .take(if self.may_have_recent_refusals() {
                RECENT
            } else {
                0
            });
        recent.filter(Entry::is_rejection).take(3).collect()
    }

    /// The guard's state after the last entry.
    pub fn state(&self) -> GuardState {
        let last = self.newest_first().next();
        last.map(|entry| entry.state).unwrap_or_default()
    }

    pub fn end(&self) -> Cursor {
        let last = self.newest_first().next();
        last.map(|entry| entry.cursor()).unwrap_or_default()
    }

    /// Returns the entries after `cursor`, newest first, and moves the cursor to the end. A cursor
    /// far past the end means that the store was deleted and recreated. A cursor just past it means
    /// that an entry was retracted.
    pub fn newest_since(&self, cursor: &mut Cursor) -> impl Iterator<Item = Entry> + use<'_> {
        let mut entries = self.newest_first().peekable();
        let end = entries.peek().map(Entry::cursor).unwrap_or_default();
        let seen = Some(std::mem::replace(cursor, end))
            .filter(|seen| seen.id <= end.id.next())
            .unwrap_or_default();
        entries.take_while(move |entry| entry.cursor() > seen)
    }

    /// The entries whose lines pass a test, newest first. Parsing the others would take far longer than
    /// testing them. It moves the cursor to the end.
    pub fn newest_where<F: FnMut(&[u8]) -> bool>(
        &self,
        cursor: &mut Cursor,
        is_wanted: F,
    ) -> impl Iterator<Item = Entry> + use<'_, F> {
        let end = self.size();
        *cursor = self
            .entries_before(end)
            .next()
            .map(|it| it.cursor())
            .unwrap_or_default();
        self.entries_in_lines(end, is_wanted)
    }

    /// Like [`Self::newest_since`], but oldest first.
    pub fn unread(&self, cursor: &mut Cursor) -> Vec<Entry> {
        let mut unread: Vec<_> = self.newest_since(cursor).collect();
        unread.reverse();
        unread
    }

    /// The entries after `id`, oldest first.
    pub fn after(&self, id: EntryId) -> Vec<Entry> {
        self.unread(&mut Cursor {
            id,
            repeats: u64::MAX,
        })
    }

    /// The last entry that can be parsed, and whether corrupt lines follow it. Unlike the
    /// iterators, this returns I/O errors, so that a guard does not take one for an empty history.
    pub fn latest(&mut self) -> Result<(Option<Entry>, bool)> {
        let (mut found, mut damaged) = (None, false);
        for line in self.lines_before(self.size()) {
            let (offset, line) = line.cannot("read", &self.path)?;
            if let Ok(entry) = serde_json::from_slice(&line) {
                found = Some((offset, entry));
                break;
            }
            damaged |= !line.is_empty();
        }
        self.latest = found
            .as_ref()
            .filter(|_| !damaged)
            .map(|(offset, _)| *offset);
        Ok((found.map(|(_, entry)| entry), damaged))
    }

    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        let end = self.size();
        let start = self.change(|mut file| {
            let torn = end > 0 && read_range(file, end - 1..end)? != b"\n";
            let bytes = [if torn { &b"\n"[..] } else { b"" }, &line(entry, 0)?].concat();
            file.seek(SeekFrom::Start(end))?;
            file.write_all(&bytes)
                .inspect_err(|_| drop(file.set_len(end)))?;
            Ok(end + u64::from(torn))
        })?;
        self.latest = Some(start);
        Ok(())
    }

    /// Overwrites the latest entry, so that a repeated write only raises its count. An entry that
    /// set a baseline is never amended.
    pub fn amend(&mut self, entry: &Entry) -> Result<()> {
        let (Some(start), end) = (self.latest, self.size()) else {
            return self.append(entry);
        };
        self.change(|mut file| {
            let line = line(entry, end.saturating_sub(start) as usize)?;
            if start + line.len() as u64 > end {
                crate::os::reserve(file, start + line.len() as u64)?;
            }
            file.seek(SeekFrom::Start(start))?;
            file.write_all(&line)
        })
    }

    /// Removes the entry just appended, because the action that it records did not happen.
    pub fn retract(&mut self) -> Result<()> {
        if let Some(start) = self.latest {
            self.change(|file| file.set_len(start))?;
        }
        self.latest().map(drop)
    }

    fn change<T>(&self, change: impl FnOnce(&File) -> io::Result<T>) -> Result<T> {
        self.file
            .as_ref()
            .ok_or(io::ErrorKind::NotFound.into())
            .and_then(change)
            .cannot("write", &self.path)
    }
}
