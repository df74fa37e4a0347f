//! Finds where each entry of a YAML text stands. The parser gives the places of values; those of
//! dashes, colons and anchors are found by looking at the text between them.

use granit_parser::{Event, ScalarStyle, Span, StrInput, StructureStyle};

use super::lines::{column, line_end, next_token};
use crate::document::{MAX_DEPTH, yaml};

/// Editing takes up to 80 bytes for each entry. To keep to the bound on memory, a text is edited
/// only if it has at most `FREE_ENTRIES`, and one more for each `BYTES_PER_ENTRY` of its length.
const FREE_ENTRIES: usize = 50_000;
const BYTES_PER_ENTRY: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    /// `|` or `>`.
    BlockScalar,
    /// The value of `key:`.
    LeftOut,
    Alias,
    BlockList,
    BlockMap,
    /// `[…]` or `{…}`.
    Flow,
    /// The map with no braces in `[key: value]`.
    Pair,
}

/// A field of a map, an entry of a list, or a document. Small numbers keep the outline small.
#[derive(Clone, Copy)]
pub struct Entry {
    start: u32,
    head_end: u32,
    value_start: u32,
    end: u32,
    /// The index of its first child, and the index after its last descendant.
    descendants: (u32, u32),
    pub style: Style,
    /// Whether its key is `<<`.
    pub is_merge: bool,
}

impl Entry {
    /// Where its key or dash is.
    pub fn start(&self) -> usize {
        self.start as usize
    }

    /// The end of what stays if the value is replaced: the key and colon or the dash, and the
    /// value's anchor and tag.
    pub fn head_end(&self) -> usize {
        self.head_end as usize
    }

    pub fn value_start(&self) -> usize {
        self.value_start as usize
    }

    /// The end of the value, before any comment.
    pub fn end(&self) -> usize {
        self.end as usize
    }

    pub fn is_block_collection(&self) -> bool {
        matches!(self.style, Style::BlockList | Style::BlockMap)
    }
}

pub struct Outline<'a> {
    pub text: &'a str,
    /// In the order of the text, so that each entry is followed by its descendants.
    entries: Vec<Entry>,
}

impl<'a> Outline<'a> {
    /// `None` if the text has too many entries, or syntax that is too rare to be worth editing:
    /// keys with `?`, keys that are collections, and lines that end in a lone carriage return.
    pub fn of(text: &'a str) -> Option<Self> {
        if text.matches('\r').count() != text.matches("\r\n").count() {
            return None;
        }
        let mut scanner = Scanner {
            text,
            events: yaml::events(text),
            at: 0,
            entries: Vec::new(),
        };
        scanner.documents()?;
        let entries = scanner.entries;
        Some(Self { text, entries })
    }

    pub fn documents(&self) -> Vec<&Entry> {
        self.siblings(0, self.entries.len() as u32).collect()
    }

    pub fn children(&self, parent: &Entry) -> Vec<&Entry> {
        let (first, end) = parent.descendants;
        self.siblings(first, end).collect()
    }

    fn siblings(&self, mut next: u32, end: u32) -> impl Iterator<Item = &Entry> {
        std::iter::from_fn(move || {
            let entry = self.entries[..end as usize].get(next as usize)?;
            next = entry.descendants.1;
            Some(entry)
        })
    }

    /// How far the text indents a collection of this style below its key, where it first has one.
    pub fn indent_of(&self, style: Style) -> Option<usize> {
        let is_field = |entry: &Entry| {
            let head = &self.text[entry.start()..entry.head_end()];
            head.ends_with(':')
        };
        let mut entries = self.entries.iter();
        let field = entries.find(|entry| entry.style == style && is_field(entry))?;
        column(self.text, field.value_start()).checked_sub(column(self.text, field.start()))
    }
}

struct Scanner<'a> {
    text: &'a str,
    events: granit_parser::Parser<'a, StrInput<'a>>,
    /// The end of the last token that has been passed.
    at: usize,
    entries: Vec<Entry>,
}

impl<'a> Scanner<'a> {
    fn next_event(&mut self) -> Option<(Event<'a>, Span)> {
        self.events.next()?.ok()
    }

    fn documents(&mut self) -> Option<()> {
        loop {
            let (event, span) = self.next_event()?;
            match event {
                Event::StreamEnd { .. } => return Some(()),
                Event::DocumentStart { explicit, .. } => {
                    let marker = span.byte_range()?;
                    self.at = if explicit { marker.end } else { marker.start };
                }
                _ if event.is_node() && !yaml::is_left_out(&event) => {
                    self.at = next_token(self.text, self.at);
                    self.value(self.at, &event, span, 0)?;
                }
                _ => {}
            }
        }
    }

    /// Passes this token if it is the next.
    fn skip(&mut self, token: char) -> Option<()> {
        let at = next_token(self.text, self.at);
        if !self.text[at..].starts_with(token) {
            return None;
        }
        self.at = at + 1;
        Some(())
    }

    fn skip_anchor_and_tag(&mut self, event: &Event) {
        let count = usize::from(event.anchor_id().is_some()) + usize::from(event.tag().is_some());
        for _ in 0..count {
            let start = next_token(self.text, self.at);
            let length = self.text[start..].find([' ', '\t', '\r', '\n', ',', ']', '}']);
            self.at = length.map_or(self.text.len(), |length| start + length);
        }
    }

    /// Adds the entry that starts at `start`, whose key or dash has been passed.
    fn value(&mut self, start: usize, event: &Event, span: Span, depth: usize) -> Option<()> {
        let index = self.entries.len();
        if index >= FREE_ENTRIES + self.text.len() / BYTES_PER_ENTRY || depth > MAX_DEPTH {
            return None;
        }
        self.skip_anchor_and_tag(event);
        let style = style_of(event, span);
        let value_start = match style {
            Style::LeftOut => self.at,
            _ => next_token(self.text, self.at),
        };
        self.entries.push(Entry {
            start: start as u32,
            head_end: self.at as u32,
            value_start: value_start as u32,
            end: 0,
            descendants: (0, 0),
            style,
            is_merge: false,
        });
        let span_end = span.byte_range()?.end;
        match style {
            Style::LeftOut => {}
            Style::BlockScalar => self.at = block_scalar_end(self.text, value_start, span_end)?,
            Style::BlockList | Style::BlockMap | Style::Flow | Style::Pair => {
                let is_map = matches!(event, Event::MappingStart { .. });
                self.at = value_start + usize::from(style == Style::Flow);
                self.children(style, is_map, depth + 1)?;
            }
            _ => self.at = span_end,
        }
        self.entries[index].end = self.at as u32;
        self.entries[index].descendants = (index as u32 + 1, self.entries.len() as u32);
        (value_start <= self.at).then_some(())
    }

    fn children(&mut self, style: Style, is_map: bool, depth: usize) -> Option<()> {
        loop {
            let (event, span) = self.next_event()?;
            if style == Style::Flow {
                self.skip(',');
            }
            if !event.is_node() {
                return match style {
                    Style::Flow => self.skip(if is_map { '}' } else { ']' }),
                    _ => Some(()),
                };
            }
            let start = next_token(self.text, self.at);
            self.at = start;
            if is_map {
                self.field(&event, span, depth)?;
                continue;
            }
            if style == Style::BlockList {
                self.skip('-')?;
            }
            self.value(start, &event, span, depth)?;
        }
    }

    fn field(&mut self, key: &Event, key_span: Span, depth: usize) -> Option<()> {
        let start = self.at;
        let after_question_mark = self.text[start..].strip_prefix('?');
        let is_explicit =
            after_question_mark.is_some_and(|rest| rest.starts_with([' ', '\r', '\n']));
        if is_explicit || yaml::is_left_out(key) || (key.scalar().is_none() && !key.is_alias()) {
            return None;
        }
        self.at = key_span.byte_range()?.end;
        // The key in `{key}` has no colon.
        self.skip(':');
        let (event, span) = self.next_event()?;
        let index = self.entries.len();
        self.value(start, &event, span, depth)?;
        self.entries[index].is_merge = yaml::is_merge_key(key) && event.scalar().is_none();
        Some(())
    }
}

fn style_of(event: &Event, span: Span) -> Style {
    match event {
        _ if yaml::is_left_out(event) => Style::LeftOut,
        Event::Scalar { style, .. } => match style {
            ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
            ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
            ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => Style::BlockScalar,
            _ if span.is_empty() => Style::LeftOut,
            _ => Style::Plain,
        },
        Event::SequenceStart { style, .. } if *style == StructureStyle::Block => Style::BlockList,
        Event::MappingStart { style, .. } if *style == StructureStyle::Block => Style::BlockMap,
        Event::MappingStart { .. } if span.is_empty() => Style::Pair,
        Event::SequenceStart { .. } | Event::MappingStart { .. } => Style::Flow,
        _ => Style::Alias,
    }
}

/// The parser's span takes in the blank lines below, which belong to the value only after `|+`.
fn block_scalar_end(text: &str, start: usize, span_end: usize) -> Option<usize> {
    let written = text.get(start..span_end.max(line_end(text, start)))?;
    let header = written.split_ascii_whitespace().next()?;
    let content = if header.contains('+') {
        let lines = written.trim_end_matches(' ');
        let lines = lines.strip_suffix('\n').unwrap_or(lines);
        lines.strip_suffix('\r').unwrap_or(lines)
    } else {
        written.trim_ascii_end()
    };
    Some(line_end(text, start + content.len()))
}
