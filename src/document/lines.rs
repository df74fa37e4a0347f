//! The lines of a text or Markdown file, as the entries of the array `/lines`.
//!
//! A plain line is a string. A heading is `{"heading": "## Setup"}`. A task is
//! `{"task": "- [ ] Add the table", "done": true}`, and has a `mark` if it is not `[ ]` or `[x]`.

use std::borrow::Cow;

use super::{Builder, Kind, MAX_LINES, Node, ParseError, task};

pub const LINES: &str = "lines";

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
        let text = self.id_and_text().1.trim_matches([' ', '*', ':']);
        let is_in_brackets = text.starts_with('[') && text.find(']') == Some(text.len() - 1);
        is_in_brackets || text.starts_with("TBD")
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
