//! What the browser shows, and what each key does to it.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::{
    actions::Action,
    timeline::{File, Point, Row, Timeline},
};
use crate::{
    cli::{
        Context,
        project::{self, Part},
    },
    commands::{Recovery, go_back::Destination},
    error::Result,
    history::{Cause, Entry, EntryId},
    inspect,
    report::{self, screen::WorkspaceReport},
};

const PAGE: isize = 15;
/// How often it looks for new files, and whether the guard still runs.
const REVIEW_PERIOD: Duration = Duration::from_secs(3);

const KEYS: &str = "↑ ↓, j k, PgUp, PgDn, Home, End   choose an entry
← →, Space   scroll this pane
/, Esc       filter by a task's words, an agent, a file or an event; clear that
x            only what was lost, undone or denied
Tab, w       only the next file; the next project
s, d         bring the missing work back; let it go
a, r         keep a write that was undone or denied; restore this version
t, u         put the workspace back to just before this entry; undo the last step";

#[derive(Default)]
pub enum Prompt {
    #[default]
    None,
    Filter,
    Confirm(Action, String),
    Notice(String),
}

/// Which entry: its file's place in the timeline, and its number.
type Key = (usize, EntryId);

pub struct Browser<'a> {
    context: &'a Context,
    parts: Vec<Part>,
    pub reports: Vec<WorkspaceReport>,
    reviewed: Instant,
    pub timeline: Timeline,
    /// The indexes of the rows that pass the filters: those whose work is missing, and then the others,
    /// each newest first.
    pub shown: Vec<usize>,
    pub missing: usize,
    pub selected: usize,
    /// The first of `shown` that is on the screen.
    pub top: usize,
    pub detail: String,
    /// Of the selected entry's workspace.
    pub progress: (PathBuf, Vec<Point>),
    pub scroll: u16,
    pub filter: String,
    pub only_trouble: bool,
    pub only_file: Option<usize>,
    pub prompt: Prompt,
    undo: Option<Action>,
    pub done: bool,
}

impl<'a> Browser<'a> {
    pub fn new(context: &'a Context, parts: Vec<Part>) -> Self {
        let mut browser = Self {
            context,
            parts,
            reports: Vec::new(),
            reviewed: Instant::now(),
            timeline: Timeline::default(),
            shown: Vec::new(),
            missing: 0,
            selected: 0,
            top: 0,
            detail: String::new(),
            progress: Default::default(),
            scroll: 0,
            filter: String::new(),
            only_trouble: false,
            only_file: None,
            prompt: Prompt::None,
            undo: None,
            done: false,
        };
        browser.review();
        browser
    }

    pub fn selected_row(&self) -> Option<&Row> {
        self.timeline.rows.get(*self.shown.get(self.selected)?)
    }

    fn selected_key(&self) -> Option<Key> {
        self.selected_row().map(|row| (row.file, row.id))
    }

    /// Loads what is new. The selection stays on its entry, or on the first row.
    pub fn follow(&mut self) {
        let stay_on = self.selected_key().filter(|_| self.selected > 0);
        if self.timeline.read_news() || self.reviewed.elapsed() > REVIEW_PERIOD {
            self.find_new_files();
            self.review_staying_on(stay_on);
        }
    }

    fn find_new_files(&mut self) {
        let found = self
            .parts
            .first()
            .and_then(|first| project::anew(self.context, first));
        self.parts = found.unwrap_or(std::mem::take(&mut self.parts));
    }

    fn review(&mut self) {
        self.review_staying_on(None);
    }

    fn review_staying_on(&mut self, stay_on: Option<Key>) {
        match project::reports(self.context, &self.parts, None) {
            Ok(reports) => self.reports = reports,
            Err(error) => self.prompt = Prompt::Notice(error.to_string()),
        }
        for guarded in self.parts.iter().flat_map(|(_, files)| files) {
            self.timeline
                .add_file(guarded, &self.context.audience(guarded));
        }
        self.timeline.read_news();
        self.reviewed = Instant::now();
        self.progress = Default::default();
        self.refilter(stay_on);
    }

    fn refilter(&mut self, stay_on: Option<Key>) {
        let mut losses: Vec<Key> = Vec::new();
        for status in self
            .reports
            .iter()
            .flat_map(|it| &it.files)
            .map(|it| &it.status)
        {
            let file = status
                .lacks_work()
                .then(|| self.timeline.place_of(status.file.as_ref()))
                .flatten();
            let all = status.missing.work.iter().chain(&status.missing.pruned);
            losses.extend(all.filter_map(|work| Some((file?, work.entry))));
        }
        let (filter, rows) = (self.filter.to_lowercase(), &self.timeline.rows);
        let passes = |row: &Row| {
            (row.is_trouble || !self.only_trouble)
                && self.only_file.is_none_or(|file| file == row.file)
                && row.words.contains(&filter)
        };
        let key = |at: usize| (rows[at].file, rows[at].id);
        let shown = (0..rows.len()).rev().filter(|&at| passes(&rows[at]));
        let (missing, others): (Vec<_>, Vec<_>) = shown.partition(|&at| losses.contains(&key(at)));
        (self.missing, self.shown) = (missing.len(), [missing, others].concat());
        let before = (self.selected_key(), self.scroll);
        let found = self.shown.iter().position(|&at| Some(key(at)) == stay_on);
        self.select(found.unwrap_or(0));
        if found.is_some() || before.0 == self.selected_key() {
            self.scroll = before.1;
        }
    }

    fn select(&mut self, position: usize) {
        (self.selected, self.scroll) = (position.min(self.shown.len().saturating_sub(1)), 0);
        let Some((file, id)) = self.selected_key() else {
            self.detail = "No entries.".into();
            return;
        };
        let file = &self.timeline.files[file];
        self.detail = describe(file, id).unwrap_or_else(|error| error.to_string());
        if self.progress.0 != file.guarded.root {
            self.progress = (
                file.guarded.root.clone(),
                self.timeline.progress(&file.guarded.root),
            );
        }
    }

    pub fn press(&mut self, key: KeyEvent) {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            self.done = key.code == KeyCode::Char('c');
            return;
        }
        match std::mem::take(&mut self.prompt) {
            Prompt::Filter => self.type_filter(key.code),
            Prompt::Confirm(action, _) if key.code == KeyCode::Char('y') => self.run(&action),
            Prompt::Confirm(..) => self.prompt = Prompt::Notice("Nothing was changed.".into()),
            Prompt::None | Prompt::Notice(_) => self.command(key.code),
        }
    }

    fn type_filter(&mut self, key: KeyCode) {
        match key {
            KeyCode::Enter => return,
            KeyCode::Esc => (self.filter, self.only_file) = (String::new(), None),
            KeyCode::Backspace => drop(self.filter.pop()),
            KeyCode::Char(letter) => self.filter.push(letter),
            _ => {}
        }
        if key != KeyCode::Esc {
            self.prompt = Prompt::Filter;
        }
        self.refilter(None);
    }

    fn command(&mut self, key: KeyCode) {
        let step = |by: isize| self.selected.saturating_add_signed(by);
        match key {
            KeyCode::Char('q') => self.done = true,
            KeyCode::Down | KeyCode::Char('j') => self.select(step(1)),
            KeyCode::Up | KeyCode::Char('k') => self.select(step(-1)),
            KeyCode::PageDown => self.select(step(PAGE)),
            KeyCode::PageUp => self.select(step(-PAGE)),
            KeyCode::Home | KeyCode::Char('g') => self.select(0),
            KeyCode::End | KeyCode::Char('G') => self.select(usize::MAX),
            KeyCode::Right | KeyCode::Char(' ') => self.scroll = self.scroll.saturating_add(6),
            KeyCode::Left => self.scroll = self.scroll.saturating_sub(6),
            KeyCode::Char('?') => (self.detail, self.scroll) = (KEYS.into(), 0),
            KeyCode::Char('/') => self.prompt = Prompt::Filter,
            KeyCode::Esc => self.type_filter(key),
            KeyCode::Char('x') => {
                self.only_trouble = !self.only_trouble;
                self.refilter(self.selected_key());
            }
            KeyCode::Tab => self.next_file(1),
            KeyCode::BackTab => self.next_file(self.timeline.files.len()),
            KeyCode::Char('w') => self.next_project(),
            KeyCode::Char(letter) => {
                let Some(action) = self.action(letter) else {
                    return;
                };
                self.prompt = match action.question(self.context) {
                    Ok(question) => Prompt::Confirm(action, question),
                    Err(error) => Prompt::Notice(error.to_string()),
                };
            }
            _ => {}
        }
    }

    fn action(&self, letter: char) -> Option<Action> {
        if letter == 'u' {
            return self.undo.clone();
        }
        let (file, id) = self.selected_key()?;
        let file = &self.timeline.files[file];
        let guarded = file.guarded.clone();
        let entry = inspect::journal(&guarded)?.find(id)?;
        let folder = guarded
            .gone_folder()
            .filter(|_| Cause::of(&entry) == Some(Cause::Deleted));
        Some(
            match (letter, folder.map(|folder| guarded.root.join(folder))) {
                ('s', Some(folder)) => Action::GoBack(Destination::LastGood, folder),
                ('s', None) => Action::Recover(Recovery::Salvage, guarded, id),
                ('a', _) => Action::Recover(Recovery::Accept, guarded, id),
                ('r', _) => Action::Recover(Recovery::Restore, guarded, id),
                ('d', _) => Action::Dismiss(guarded, id),
                ('t', _) => Action::back_to_before(&guarded, self.start_of(file, &entry)),
                _ => return None,
            },
        )
    }

    /// One command, such as `rm -r`, makes an entry in each of several files, and all of them must go back.
    fn start_of(&self, file: &File, entry: &Entry) -> jiff::Timestamp {
        let is_with_it = |row: &&Row| {
            self.timeline.files[row.file].guarded.root == file.guarded.root
                && self.timeline.files[row.file].guarded.path != file.guarded.path
                && row.event == entry.event.to_string()
                && (entry.version.is_none() || entry.by_git)
                && entry.time.duration_since(row.time).as_secs_f32().abs() < 2.0
        };
        let times = self
            .timeline
            .rows
            .iter()
            .filter(is_with_it)
            .map(|row| row.time);
        times
            .chain([entry.took_effect()])
            .min()
            .unwrap_or(entry.time)
    }

    /// After the last file, it shows all again.
    fn next_file(&mut self, by: usize) {
        let files = self.timeline.files.len();
        let next = (self.only_file.unwrap_or(files) + by) % (files + 1);
        self.only_file = (next < files).then_some(next);
        self.refilter(None);
    }

    fn next_project(&mut self) {
        let project_of = |(workspace, _): &Part| {
            workspace
                .original_root()
                .unwrap_or(&workspace.root)
                .to_owned()
        };
        let mut all = project::all(self.context).unwrap_or_default();
        let own = self.parts.first().map(project_of);
        let roots = || all.iter().map(project_of);
        let next = roots()
            .filter(|root| Some(root) > own.as_ref())
            .min()
            .or(roots().min());
        all.retain(|part| Some(project_of(part)) == next);
        all.sort_by_key(|(workspace, _)| workspace.original_root().is_some());
        if !all.is_empty() {
            *self = Self::new(self.context, all);
        }
    }

    fn run(&mut self, action: &Action) {
        let done = action.run(self.context);
        self.review();
        self.undo = done.as_ref().ok().and_then(|done| done.undo.clone());
        self.prompt =
            Prompt::Notice(done.map_or_else(|error| error.to_string(), |done| done.notice));
    }
}

fn describe(
    File {
        guarded, audience, ..
    }: &File,
    id: EntryId,
) -> Result<String> {
    let store = guarded.history()?;
    let entry = inspect::entry(guarded, &store.journal()?, id)?;
    let entry = inspect::with_changes(guarded, &store, entry);
    let described = report::entry::describe(&entry, audience, usize::MAX);
    let policy = inspect::policy(guarded, &store)?;
    Ok(described + &inspect::difference(&policy, &store, &entry, None))
}
