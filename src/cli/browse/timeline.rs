//! The entries of all of a project's files, in the order of time, and kept up to date.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anstyle::Style;
use jiff::Timestamp;

use crate::{
    history::{Cause, Cursor, Entry, EntryId, Event},
    inspect,
    report::{self, Audience},
    store::Store,
    task::TaskCount,
    workspace::GuardedFile,
};

/// For so many of a file's newest entries, what an earlier release did not record is worked out.
const MOST_COMPLETED: usize = 50;

/// What the list shows of an entry. The whole entry is read only when it is selected.
pub struct Row {
    /// Its place in [`Timeline::files`].
    pub file: usize,
    pub id: EntryId,
    pub time: Timestamp,
    pub event: String,
    /// Who did it, and what it did.
    pub summary: String,
    pub tone: Style,
    pub is_trouble: bool,
    pub is_loss: bool,
    /// The file's tasks from then on, if it changed them.
    tasks: Option<TaskCount>,
    /// What the filter searches, in lower case.
    pub words: String,
}

pub struct File {
    pub guarded: GuardedFile,
    pub audience: Audience,
    cursor: Cursor,
    /// Its journal's size and time when that was last read.
    stamp: Option<(u64, SystemTime)>,
}

#[derive(Default)]
pub struct Timeline {
    pub files: Vec<File>,
    places: HashMap<PathBuf, usize>,
    /// Oldest first.
    pub rows: Vec<Row>,
}

/// A workspace's tasks after one entry.
pub struct Point {
    /// Its place in [`Timeline::rows`].
    pub row: usize,
    pub done: usize,
    pub open: usize,
}

impl Timeline {
    pub fn place_of(&self, file: &Path) -> Option<usize> {
        self.places.get(file).copied()
    }

    pub fn add_file(&mut self, guarded: &GuardedFile, audience: &Audience) {
        if self.place_of(&guarded.path).is_none() {
            self.places.insert(guarded.path.clone(), self.files.len());
            self.files.push(File {
                guarded: guarded.clone(),
                audience: audience.clone(),
                cursor: Cursor::default(),
                stamp: None,
            });
        }
    }

    /// Returns whether there were new entries.
    pub fn read_news(&mut self) -> bool {
        let mut has_news = false;
        for (place, file) in self.files.iter_mut().enumerate() {
            let is_first_reading = file.stamp.is_none();
            let unread = file.unread(place);
            let Some(oldest) = unread.last().map(|row| row.id) else {
                continue;
            };
            if !is_first_reading {
                // The last entry may have been written anew.
                self.rows.retain(|row| row.file != place || row.id < oldest);
            }
            self.rows.extend(unread.into_iter().rev());
            has_news = true;
        }
        if has_news {
            self.rows.sort_by_key(|row| row.time);
        }
        has_news
    }

    pub fn progress(&self, root: &Path) -> Vec<Point> {
        let is_inside = Vec::from_iter(self.files.iter().map(|file| file.guarded.root == root));
        let mut tasks = vec![TaskCount::default(); self.files.len()];
        let (mut points, mut done, mut open) = (Vec::<Point>::new(), 0, 0);
        for (place, row) in self
            .rows
            .iter()
            .enumerate()
            .filter(|(_, row)| is_inside[row.file])
        {
            let Some(now) = row.tasks else { continue };
            let before = std::mem::replace(&mut tasks[row.file], now);
            done = done + now.finished() - before.finished();
            open = open + now.open() - before.open();
            // The files that were first backed up together are one step.
            let is_baseline = |row: &Row| row.event == Event::Baseline.to_string();
            points.pop_if(|last| is_baseline(row) && is_baseline(&self.rows[last.row]));
            points.push(Point {
                row: place,
                done,
                open,
            });
        }
        points
    }
}

impl File {
    /// Newest first.
    fn unread(&mut self, place: usize) -> Vec<Row> {
        let journal = Store::journal_path(&self.guarded.store_root, &self.guarded.path);
        let stamp = journal
            .metadata()
            .and_then(|it| Ok((it.len(), it.modified()?)))
            .ok();
        if std::mem::replace(&mut self.stamp, stamp) == stamp {
            return Vec::new();
        }
        let store = self.guarded.store().ok().flatten();
        let Some((store, Ok(journal))) = store.as_ref().map(|store| (store, store.journal()))
        else {
            return Vec::new();
        };
        let entries = journal.newest_since(&mut self.cursor).enumerate();
        let complete = |(index, entry)| match index {
            ..MOST_COMPLETED => inspect::with_changes(&self.guarded, store, entry),
            _ => entry,
        };
        entries
            .map(complete)
            .map(|entry| row(place, &entry, &self.audience))
            .collect()
    }
}

fn row(file: usize, entry: &Entry, audience: &Audience) -> Row {
    let mut event = entry.event.to_string();
    if entry.repeats > 1 {
        event += &format!(" ×{}", entry.repeats);
    }
    let mut summary = report::entry::summary(entry);
    if summary.is_empty() {
        summary = report::entry::first_reason(entry);
    }
    let agent = entry.writer.as_ref().map(|writer| &*writer.agent);
    if let Some(who) = agent.or(entry.by_git.then_some("git")) {
        summary = format!("{}: {summary}", crate::text::plain(who));
    }
    let mut words = format!(
        "{} {event} {} {summary}",
        audience.name(entry.id),
        audience.file
    );
    for reason in entry.reasons() {
        words += &format!(" {} {} {}", reason.rule, reason.path, reason.message);
    }
    let changes = entry.changes.iter().flat_map(|changes| changes.iter());
    let items = changes
        .flat_map(|(_, listed)| &listed.items)
        .map(|item| &item.text);
    for text in items
        .chain(&entry.phase)
        .chain(&entry.by)
        .chain(&entry.note)
    {
        words += &format!(" {text}");
    }
    let is_loss = Cause::of(entry).is_some_and(|cause| cause == Cause::Git || cause.is_suspicion());
    let is_deletion = entry.version.is_none() && (entry.is_loss || entry.going_back.is_some());
    Row {
        file,
        id: entry.id,
        time: entry.latest_time(),
        event,
        summary,
        tone: report::entry::tone(entry),
        is_trouble: is_loss || entry.is_rejection() || entry.event == Event::Denied,
        is_loss,
        tasks: entry
            .tasks
            .or((is_deletion || is_loss).then(TaskCount::default)),
        words: words.to_lowercase(),
    }
}
