//! The lines of a text or Markdown file, as the entries of the array `/lines`.
//!
//! A plain line is a string. A heading is `{"heading": "## Setup"}`. A task is
//! `{"task": "- [ ] Add the table", "done": true}`, and has a `mark` if it is not `[ ]` or `[x]`.

use std::borrow::Cow;

use super::{Builder, Kind, LINES, MAX_LINES, Node, ParseError, stand_in::is_stand_in, task};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Plain,
    Heading,
    Task { done: bool },
}

pub struct Line<'a> {
    pub kind: LineKind,
    /// In a task, `[ ]` stands in the place of the mark. So one side can tick a task while the other
    /// rewords it.
    pub text: Cow<'a, str>,
    mark: Option<Cow<'a, str>>,
}

impl<'a> Line<'a> {
    /// Nothing for a value that is no line, which only a patch can put there.
    pub fn of(entry: Node<'a>) -> Option<Self> {
        let string = |key| entry.get(key)?.as_str();
        let (kind, text) = if let Some(text) = entry.as_str() {
            (LineKind::Plain, text)
        } else if let Some(text) = string("task") {
            let done = entry.get("done").is_some_and(|done| done.raw() == b"true");
            (LineKind::Task { done }, text)
        } else {
            (LineKind::Heading, string("heading")?)
        };
        Some(Self {
            kind,
            text,
            mark: string("mark"),
        })
    }

    /// The entry as a line, if it is a task of Markdown and not a record that has the key `task`.
    pub fn task(entry: Node<'a>) -> Option<Self> {
        if !entry.raw().starts_with(br#"{"task":"#) {
            return None;
        }
        Self::of(entry).filter(|line| line.is_task() && task::find_mark(&line.text).is_some())
    }

    /// This line with other words, as an entry of `/lines`.
    pub fn with_text(&self, text: &str) -> Vec<u8> {
        let mut json = Builder::default();
        write_line(&mut json, self.kind, text, self.mark.as_deref());
        json.into_json()
    }

    /// Whether a task is done, and how that is marked.
    pub fn tick(&self) -> (LineKind, Option<&str>) {
        (self.kind, self.mark.as_deref())
    }

    /// In columns.
    pub fn indentation(&self) -> usize {
        let spaces = self.text.chars().take_while(|c| matches!(c, ' ' | '\t'));
        spaces.map(|c| if c == '\t' { 4 } else { 1 }).sum()
    }

    pub fn is_row(&self) -> bool {
        self.text.trim_start().starts_with('|')
    }

    pub fn is_list_item(&self) -> bool {
        !self.text.trim_start().starts_with('>') && task::after_bullet(&self.text).is_some()
    }

    /// Whether it is running text, and not a list item or any other kind of block.
    pub fn is_prose(&self) -> bool {
        self.kind == LineKind::Plain
            && !self.is_filler()
            && !self.text.trim_start().starts_with(['|', '>', '<'])
            && !self.is_list_item()
    }

    pub fn is_task(&self) -> bool {
        matches!(self.kind, LineKind::Task { .. })
    }

    /// Whether it has no word, as a blank line, a rule or a fence has none.
    pub fn is_filler(&self) -> bool {
        !self.text.contains(char::is_alphanumeric)
    }

    /// What it says, without its bullet, mark or hashes.
    pub fn content(&self) -> &str {
        match self.kind {
            LineKind::Heading => self.text.trim_matches(['#', ' ', '\t']),
            _ => task::content(&self.text),
        }
    }

    /// A task's id if it has one, and the rest of its content.
    pub fn id_and_text(&self) -> (Option<&str>, &str) {
        let content = self.content();
        match task::id(content).filter(|_| self.is_task()) {
            Some(id) => (
                Some(id),
                content.split_once(id).map_or(content, |(_, rest)| rest),
            ),
            None => (None, content),
        }
    }

    /// Whether it is only there for a template to be filled in, as `[Requirement 1]` or `TBD` is.
    pub fn is_placeholder(&self) -> bool {
        let text = self.id_and_text().1.trim_matches([' ', '*', ':', '|']);
        let is_in_brackets = text.starts_with('[') && text.find(']') == Some(text.len() - 1);
        is_in_brackets || text.starts_with("TBD")
    }

    /// Whether it is little more than a gap in a template, as `[Requirement 1]` and
    /// `# [PROJECT_NAME] Rules` are. A tag such as `[WIP]` is none.
    pub fn is_template_text(&self) -> bool {
        let text = self.id_and_text().1;
        let Some((before, rest)) = text.split_once('[') else {
            return false;
        };
        let (gap, after) = rest.split_once(']').unwrap_or_default();
        let words = |text: &str| {
            text.split_whitespace()
                .filter(|word| word.contains(char::is_alphabetic))
                .count()
        };
        let is_name = gap.contains(['_', ' ']) && !gap.contains(char::is_lowercase);
        let most_words = if is_name { 3 } else { 0 };
        let is_link = after.starts_with(['(', '[', ':']);
        gap.starts_with(char::is_alphabetic)
            && !is_link
            && words(before) + words(after) <= most_words
    }

    /// Whether it has a gap to fill in, such as `[FEATURE]` or `[your name]`. A tag such as `[US1]`
    /// is none, nor is a link.
    pub fn has_gap(&self) -> bool {
        self.content().split('[').skip(1).any(|rest| {
            let (gap, after) = rest.split_once(']').unwrap_or_default();
            let is_name = gap.len() > 3 && gap.chars().all(|c| c.is_uppercase() || c == '_');
            gap.starts_with(char::is_alphabetic)
                && (is_name || (gap.contains(' ') && !gap.contains(char::is_numeric)))
                && !after.starts_with(['(', '[', ':'])
        })
    }

    /// Whether it stands for text that its writer did not copy, as "... (rest unchanged)" does.
    pub fn is_stand_in(&self) -> bool {
        let is_gap = || self.content().starts_with(['.', '…']);
        let can_be = match self.kind {
            LineKind::Plain => true,
            LineKind::Task { done } => !done && is_gap(),
            // A rule of dashes under any line makes a heading of it.
            LineKind::Heading => !self.text.trim_start().starts_with('#'),
        };
        can_be && is_stand_in(self.content()) && !self.is_filler()
    }

    /// The line as it is written in the file.
    pub fn written(&self) -> Cow<'_, str> {
        match self.kind {
            LineKind::Task { done } => {
                task::with_mark(&self.text, done, self.mark.as_deref()).into()
            }
            _ => self.text.as_ref().into(),
        }
    }
}

pub(super) fn write_line(json: &mut Builder, kind: LineKind, text: &str, mark: Option<&str>) {
    if kind == LineKind::Plain {
        return json.string(text);
    }
    json.open(Kind::Object);
    json.key(if kind == LineKind::Heading {
        "heading"
    } else {
        "task"
    });
    json.string(text);
    if let LineKind::Task { done } = kind {
        json.key("done");
        json.raw(if done { b"true" } else { b"false" });
    }
    if let Some(mark) = mark {
        json.key("mark");
        json.string(mark);
    }
    json.close(Kind::Object);
}

pub(super) fn to_json(text: &str) -> Result<Vec<u8>, ParseError> {
    check_count(text)?;
    let mut json = Builder::with_capacity(text.len());
    json.open(Kind::Object);
    json.key(LINES);
    json.open(Kind::Array);
    for line in text.lines() {
        json.string(line);
    }
    json.close(Kind::Array);
    json.close(Kind::Object);
    Ok(json.into_json())
}

/// Refuses text whose tree would be far larger than itself.
pub(super) fn check_count(text: &str) -> Result<(), ParseError> {
    if text.lines().count() > MAX_LINES {
        return Err(ParseError::TooManyLines);
    }
    let controls = text
        .bytes()
        .filter(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    if controls.count() > 1000 + text.len() / 8 {
        return Err(ParseError::Malformed(
            "the file is full of control characters, so it is not text".into(),
        ));
    }
    Ok(())
}
