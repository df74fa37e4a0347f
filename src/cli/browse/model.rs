//! What the browser shows, and what each key does to it.

use anstyle::Style;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::{
    cli::Context,
    commands::{self, Recovery},
    error::Result,
    guard::Guard,
    history::{Cursor, Entry, EntryId},
    inspect,
    report::{self, Audience, status::Status},
    workspace::GuardedFile,
};

const PAGE: isize = 15;

/// The summary of an entry. The full entry is read only when it is selected.
pub struct Row {
    pub id: EntryId,
    pub label: String,
    pub tone: Style,
    is_rejection: bool,
    /// The text that the filter searches, in lower case.
    words: String,
}

#[derive(Default, PartialEq)]
pub enum Prompt {
    #[default]
    None,
    Filter,
    Confirm(Recovery, EntryId),
    Notice(String),
}

pub struct Browser<'a> {
    context: &'a Context,
    pub files: Vec<GuardedFile>,
    pub current: usize,
    pub audience: Audience,
    pub status: Status,
    /// Oldest first.
    pub rows: Vec<Row>,
    cursor: Cursor,
    /// The indexes of the rows that pass the filters, newest first.
    pub shown: Vec<usize>,
    pub selected: usize,
    /// The first of `shown` that is on the screen.
    pub top: usize,
    pub detail: String,
    pub scroll: u16,
    pub filter: String,
    pub only_rejected: bool,
    pub prompt: Prompt,
    pub done: bool,
}

impl<'a> Browser<'a> {
    pub fn new(context: &'a Context, files: Vec<GuardedFile>, current: usize) -> Self {
        let mut browser = Self {
            context,
            audience: context.audience(&files[current]),
            files,
            current,
            status: Status::default(),
            rows: Vec::new(),
            cursor: Cursor::default(),
            shown: Vec::new(),
            selected: 0,
            top: 0,
            detail: String::new(),
            scroll: 0,
            filter: String::new(),
            only_rejected: false,
            prompt: Prompt::None,
            done: false,
        };
        browser.follow();
        browser
    }

    fn guarded(&self) -> &GuardedFile {
        &self.files[self.current]
    }

    fn selected_id(&self) -> Option<EntryId> {
        Some(self.rows.get(*self.shown.get(self.selected)?)?.id)
    }

    /// Loads new entries. The selection stays on its entry, or follows the newest if it was on the
    /// newest.
    pub fn follow(&mut self) {
        self.status = inspect::status(self.guarded());
        let Some(journal) = inspect::journal(self.guarded()) else {
            return;
        };
        let audience = &self.audience;
        let mut unread: Vec<_> = journal
            .newest_since(&mut self.cursor)
            .map(|entry| row(&entry, audience))
            .collect();
        let Some(oldest) = unread.last().map(|row| row.id) else {
            return;
        };
        let stay_on = self.selected_id().filter(|_| self.selected > 0);
        self.rows
            .truncate(self.rows.partition_point(|row| row.id < oldest));
        self.rows.extend(unread.drain(..).rev());
        self.refilter(stay_on);
    }

    fn refilter(&mut self, stay_on: Option<EntryId>) {
        let filter = self.filter.to_lowercase();
        let passes =
            |row: &Row| (row.is_rejection || !self.only_rejected) && row.words.contains(&filter);
        self.shown = (0..self.rows.len())
            .rev()
            .filter(|&at| passes(&self.rows[at]))
            .collect();
        let is_wanted = |&at: &usize| Some(self.rows[at].id) == stay_on;
        let (found, scroll) = (self.shown.iter().position(is_wanted), self.scroll);
        self.select(found.unwrap_or(0));
        self.scroll = found.map_or(0, |_| scroll);
    }

    fn select(&mut self, position: usize) {
        (self.selected, self.scroll) = (position.min(self.shown.len().saturating_sub(1)), 0);
        let describe = |id| -> Result<String> {
            let store = self.guarded().history()?;
            let entry = inspect::entry(self.guarded(), &store.journal()?, id)?;
            let audience = Audience {
                file: self.guarded().name(),
                ..self.audience.clone()
            };
            let described = report::entry::describe(&entry, &audience, usize::MAX);
            let policy = inspect::policy(self.guarded(), &store)?;
            Ok(described + "\n" + &inspect::difference(&policy, &store, &entry, None))
        };
        self.detail = self
            .selected_id()
            .map_or(Ok("No entries.".into()), describe)
            .unwrap_or_else(|error| error.to_string());
    }

    pub fn press(&mut self, key: KeyEvent) {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            self.done = key.code == KeyCode::Char('c');
            return;
        }
        match std::mem::take(&mut self.prompt) {
            Prompt::Filter => self.type_filter(key.code),
            Prompt::Confirm(recovery, id) if key.code == KeyCode::Char('y') => {
                self.recover(recovery, id)
            }
            Prompt::Confirm(..) => self.prompt = Prompt::Notice("Nothing was changed.".into()),
            Prompt::None | Prompt::Notice(_) => self.command(key.code),
        }
    }

    fn type_filter(&mut self, key: KeyCode) {
        match key {
            KeyCode::Enter => return,
            KeyCode::Esc => self.filter.clear(),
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
        let confirm = |recovery| {
            self.selected_id()
                .map_or(Prompt::None, |id| Prompt::Confirm(recovery, id))
        };
        match key {
            KeyCode::Char('q') => self.done = true,
            KeyCode::Down | KeyCode::Char('j') => self.select(step(1)),
            KeyCode::Up | KeyCode::Char('k') => self.select(step(-1)),
            KeyCode::PageDown => self.select(step(PAGE)),
            KeyCode::PageUp => self.select(step(-PAGE)),
            KeyCode::Home | KeyCode::Char('g') => self.select(0),
            KeyCode::End | KeyCode::Char('G') => self.select(usize::MAX),
            KeyCode::Right | KeyCode::Char(' ') => self.scroll = self.scroll.saturating_add(8),
            KeyCode::Left => self.scroll = self.scroll.saturating_sub(8),
            KeyCode::Char('/') => self.prompt = Prompt::Filter,
            KeyCode::Esc => self.type_filter(key),
            KeyCode::Char('x') => {
                self.only_rejected = !self.only_rejected;
                self.refilter(self.selected_id());
            }
            KeyCode::Tab => self.switch(1),
            KeyCode::Char('w') => self.switch(self.steps_to_next_workspace()),
            KeyCode::BackTab => self.switch(self.files.len() - 1),
            KeyCode::Char('r') => self.prompt = confirm(Recovery::Restore),
            KeyCode::Char('a') => self.prompt = confirm(Recovery::Accept),
            KeyCode::Char('s') => self.prompt = confirm(Recovery::Salvage),
            _ => {}
        }
    }

    /// With only one workspace, this leads to its next file.
    fn steps_to_next_workspace(&self) -> usize {
        let root_after = |steps: usize| &self.files[(self.current + steps) % self.files.len()].root;
        (1..self.files.len())
            .find(|&steps| *root_after(steps) != self.guarded().root)
            .unwrap_or(1)
    }

    fn switch(&mut self, by: usize) {
        let next = (self.current + by) % self.files.len();
        *self = Self::new(self.context, std::mem::take(&mut self.files), next);
    }

    fn recover(&mut self, recovery: Recovery, id: EntryId) {
        let mut guard = Guard::new(self.guarded().clone());
        let outcome = commands::recover(&mut guard, recovery, Some(id).into());
        self.prompt = Prompt::Notice(match outcome.map(|outcome| outcome.entry) {
            Ok(Some(entry)) => {
                let previous = entry.previous.map_or(entry.id, |previous| previous.id);
                format!("Done, as {}. To undo it, restore {previous}.", entry.id)
            }
            Ok(None) => "The file already holds that.".into(),
            Err(error) => error.to_string(),
        });
        self.selected = 0;
        self.follow();
    }
}

fn row(entry: &Entry, audience: &Audience) -> Row {
    let time = audience.zone.to_datetime(entry.latest_time());
    let mut label = format!("{} {} {}", entry.id, time.strftime("%H:%M"), entry.event);
    if entry.repeats > 1 {
        label += &format!(" ×{}", entry.repeats);
    }
    let mut words = label.clone();
    for reason in entry.reasons() {
        words += &format!(" {} {}", reason.rule, reason.path);
    }
    for text in [&entry.phase, &entry.by, &entry.note] {
        words.extend(text.iter().map(|text| format!(" {text}")));
    }
    Row {
        id: entry.id,
        label,
        tone: report::entry::tone(entry),
        is_rejection: entry.is_rejection(),
        words: words.to_lowercase(),
    }
}
