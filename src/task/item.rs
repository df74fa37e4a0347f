//! A task, be it a line of Markdown, a record or a name in a list.

use super::{
    record::{Record, STATUS_KEYS},
    words::{Likeness, Words},
};
use crate::{
    document::{HIDDEN, Line, LineKind, Masked, Node, hash, mask_text},
    text::{clip, json},
};

/// A shorter description, such as "See the spec", may be that of many tasks.
const TELLING_DESCRIPTION: usize = 4;

pub struct Task<'a> {
    /// The line or record. A record holds its subtasks; a line's are in the `Outline`.
    pub value: Node<'a>,
    pub id: Option<String>,
    /// It is empty if the task has only an id.
    pub words: String,
    /// The key of a record that has the words.
    title_key: &'static str,
    /// Other words that tell it from the rest: a record's description, or the chief cell of a row.
    details: Option<String>,
    /// The key of its list, if only that says what state it is in.
    list: Option<String>,
    pub is_done: bool,
}

impl<'a> Task<'a> {
    /// The entry of a list as a task, if it is one by its mark or its usual keys.
    pub fn of(entry: Node<'a>) -> Option<Self> {
        if let Some(line) = Line::task(entry) {
            return Some(Self::of_line(entry, &line));
        }
        Self::of_record(entry).filter(|task| task.id.is_some() || !task.words.is_empty())
    }

    /// A field of an object as a task. Its key is its id.
    pub fn under_key(key: &str, value: Node<'a>) -> Option<Self> {
        Self::of_record(value).map(|task| Self {
            id: Some(key.into()),
            ..task
        })
    }

    /// A value that a preset calls a task.
    pub(super) fn declared(
        value: Node<'a>,
        words: String,
        list: Option<String>,
        is_done: bool,
    ) -> Self {
        Self {
            value,
            id: None,
            words,
            title_key: "",
            details: None,
            list,
            is_done,
        }
    }

    /// Any line can be compared with a task, since a task may lose its mark.
    pub fn of_line(value: Node<'a>, line: &Line) -> Self {
        let (id, words) = line.id_and_text();
        let cells = words.split('|').filter(|_| line.is_row());
        let first_cells = cells.filter(|cell| cell.contains(char::is_alphabetic));
        let chief_cell = first_cells.take(2).max_by_key(|cell| cell.trim().len());
        Self {
            value,
            id: id.map(Into::into),
            words: words.into(),
            title_key: "",
            details: chief_cell.map(|cell| cell.trim().into()),
            list: None,
            is_done: line.kind == LineKind::Task { done: true },
        }
    }

    fn of_record(value: Node<'a>) -> Option<Self> {
        let record = Record::of(value)?;
        let [title, description] = record.texts.map(|text| text?.as_str());
        let description = description.filter(|text| Words::of(text).count() >= TELLING_DESCRIPTION);
        let as_text = |id: Node| id.as_str().map_or_else(|| id.abridged(40), Into::into);
        Some(Self {
            value,
            id: record.id.map(as_text),
            words: title.unwrap_or_default().into(),
            title_key: record.title_key,
            details: description.map(Into::into),
            list: None,
            is_done: record.is_done,
        })
    }

    /// Its status in lower case, if it is a word.
    fn status(&self) -> Option<String> {
        let status = match Line::task(self.value) {
            Some(line) => line.tick().1?.to_owned(),
            None => STATUS_KEYS
                .iter()
                .find_map(|key| self.value.get(key)?.as_str())?
                .into(),
        };
        Some(status.to_lowercase().replace(['-', '_'], " "))
    }

    /// Such a task is finished, though nobody has done it.
    pub fn is_cancelled(&self) -> bool {
        self.is_done
            && self
                .status()
                .is_some_and(|status| status.starts_with("cancel"))
    }

    pub fn is_under_way(&self) -> bool {
        self.status()
            .is_some_and(|status| ["in progress", "doing", "[~]"].contains(&&*status))
    }

    /// What finds this task in another version, as long as nobody rewords it.
    pub fn identity(&self) -> u64 {
        match Words::wording(&self.words) {
            0 => hash((&self.id, &self.words)),
            wording => wording,
        }
    }

    /// Neither an id nor a place makes two tasks one, unless there are no words to go by.
    pub fn likeness(&self, other: &Task) -> Likeness {
        let has_no_words = |task: &Task| !task.words.contains(char::is_alphanumeric);
        // A record that has lost its title goes by its description, which is no rewording of that.
        if has_no_words(self) || has_no_words(other) || self.title_key != other.title_key {
            return match self.id == other.id {
                true if self.id.is_none() && !has_no_words(self) && !has_no_words(other) => {
                    Likeness::InDoubt
                }
                true => Likeness::Same,
                false => Likeness::Different,
            };
        }
        let by_details = match (&self.details, &other.details) {
            (Some(one), Some(other)) if Words::wording(one) == Words::wording(other) => {
                Likeness::Same
            }
            (Some(one), Some(other)) => Likeness::of(one, other).min(Likeness::InDoubt),
            _ => Likeness::Different,
        };
        by_details.max(Likeness::of(&self.words, &other.words))
    }

    /// Its words, or for a row of a table those of its chief cell.
    pub fn chief_words(&self) -> &str {
        let is_row = !self.value.is_object() || Line::task(self.value).is_some();
        self.details
            .as_deref()
            .filter(|_| is_row)
            .unwrap_or(&self.words)
    }

    /// Its id without any ending, so that `T4a` and `01-02-PLAN.md` go with `T4` and `01-02`.
    pub fn id_stem(&self) -> Option<&str> {
        let stem = self
            .id
            .as_deref()?
            .trim_end_matches(|c: char| !c.is_ascii_digit());
        Some(stem).filter(|stem| !stem.is_empty())
    }

    /// Its id and its words, short and without secrets. It still has to be escaped.
    pub fn name(&self) -> String {
        self.name_within(80)
    }

    pub fn name_within(&self, bytes: usize) -> String {
        if Masked(self.value).is_secret() {
            return HIDDEN.into();
        }
        let words = self
            .chief_words()
            .trim_start_matches(['.', ':', ')', ']', '*', ' ']);
        let id = self.id.as_deref().unwrap_or_default();
        // Where the words began in bold, only the end of that is left.
        let ends_bold = words.matches("**").count() % 2 == 1 && !words.contains("/**");
        let name = format!("{id} {}", words.replacen("**", "", usize::from(ends_bold)));
        let list = self.list.as_ref().map(|list| format!(" ({list})"));
        clip(
            &mask_text(&(name.trim().to_owned() + &list.unwrap_or_default())),
            bytes,
        )
    }
}

/// Whether the two values are tasks, and not surely the same one. Such work is never mixed.
pub fn may_be_two_tasks(one: Node, other: Node) -> bool {
    one.raw() != other.raw()
        && Task::of(one)
            .zip(Task::of(other))
            .is_some_and(|(one, other)| one.likeness(&other) != Likeness::Same)
}

/// An entry of a list, for use inside a sentence. A task or a heading is quoted by its words.
pub fn quote(entry: Node) -> String {
    if let Some(task) = Task::of(entry) {
        return json(&task.name());
    }
    match Line::of(entry).filter(|line| line.kind == LineKind::Heading) {
        Some(heading) if !Masked(entry).is_secret() => {
            json(&clip(&mask_text(heading.content()), 80))
        }
        _ => entry.quote(),
    }
}
