//! Reads YAML as JSON text, straight from the parser's events.
//!
//! The parser is granit-parser, a fork of saphyr-parser. The original holds back every token of a
//! nested flow collection, which takes over a hundred times the memory of the text.

mod errors;
mod merge;
mod output;
mod scalar;
#[cfg(test)]
mod tests;

use std::ops::Range;

use granit_parser::{Event, Marker, Parser, ScalarStyle, StrInput};

use self::output::Output;
use super::{MAX_BYTES, MAX_DEPTH, ParseError};

/// The parser keeps a table of each of these, at many times the size of their text.
const MAX_ANCHORS: usize = 20_000;
const MAX_TAG_DIRECTIVES: usize = 100;
/// Aliases may make the JSON this many times as long as the text, and `SPARE_BYTES` more.
const MAX_GROWTH: usize = 3;
const SPARE_BYTES: usize = 2 << 20;

/// The value of the text as compact JSON. Several documents give an array, and none gives `{}`.
/// A document with nothing in it does not count.
pub fn to_json(text: &str) -> Result<Vec<u8>, ParseError> {
    if text.len() as u64 > MAX_BYTES {
        return Err(ParseError::TooLarge);
    }
    check_tag_directives(text)?;
    let mut reader = Reader {
        output: Output::new(MAX_GROWTH * text.len() + SPARE_BYTES),
        open: Vec::new(),
        documents: 0,
        height: 0,
    };
    for event in events(text) {
        let (event, span) = event.map_err(|error| errors::diagnose(text, &error))?;
        reader.read(&event, span.start)?;
    }
    reader.finish()
}

/// The parser, set up in the same way for reading and for editing.
pub fn events(text: &str) -> Parser<'_, StrInput<'_>> {
    let options = granit_parser::options! { emit_comments: false };
    Parser::new_from_str_with_options(text, options)
}

/// Whether the event stands for a value that was left out, as in `key:`.
pub fn is_left_out(event: &Event) -> bool {
    matches!(
        event.scalar(),
        Some((_, ScalarStyle::Plain { implicit: true, .. }))
    )
}

/// Whether the event, as a key, is the `<<` that merges other maps into its own.
pub fn is_merge_key(event: &Event) -> bool {
    let is_plain = matches!(event.scalar(), Some(("<<", ScalarStyle::Plain { .. })));
    is_plain && event.tag().is_none()
}

fn check_tag_directives(text: &str) -> Result<(), ParseError> {
    let mut directives = memchr::memmem::find_iter(text.as_bytes(), "%TAG")
        .filter(|&at| text[..at].ends_with(['\n', '\r']));
    let Some(at) = directives.nth(MAX_TAG_DIRECTIVES) else {
        return Ok(());
    };
    let line = text[..at].matches('\n').count() + 1;
    let cause = format!("more than {MAX_TAG_DIRECTIVES} %TAG directives");
    Err(errors::malformed(&cause, Marker::new(at, line, 0)))
}

struct Reader {
    output: Output,
    /// The collections that have started and not ended, the outermost first.
    open: Vec<Collection>,
    documents: usize,
    /// The levels of nesting in the deepest document.
    height: usize,
}

struct Collection {
    is_map: bool,
    /// Where it starts in the output.
    start: usize,
    /// The parser's number for its anchor, if it has one.
    anchor: Option<usize>,
    /// The levels of nesting in its deepest child.
    child_height: usize,
    /// Of a map, the field whose key has been read, and whose value has not.
    field: Option<Field>,
    /// The values of its `<<` keys, among the bytes that the output has set aside.
    merges: Vec<Range<usize>>,
}

struct Field {
    start: usize,
    is_merge: bool,
}

impl Reader {
    fn read(&mut self, event: &Event, at: Marker) -> Result<(), ParseError> {
        if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
            return self.end_collection(at);
        }
        if !event.is_node() || (self.open.is_empty() && is_left_out(event)) {
            return Ok(());
        }
        let anchor = event.anchor_id();
        if anchor > Some(MAX_ANCHORS) {
            let cause = format!("more than {MAX_ANCHORS} anchors");
            return Err(errors::malformed(&cause, at));
        }
        self.output.separate()?;
        let start = self.output.length();
        match event {
            Event::Alias { anchor_id, .. } => {
                let Some(height) = self.output.repeat(*anchor_id)? else {
                    let cause = "an alias inside the value that it stands for";
                    return Err(errors::malformed(cause, at));
                };
                self.end_node(start, height)
            }
            Event::Scalar { value, .. } => {
                let text = if is_left_out(event) { "" } else { &**value };
                let is_key = self.expects_key();
                match scalar::json_literal(text, event) {
                    Some(literal) if !is_key => self.output.write(literal.as_bytes())?,
                    _ => self.output.write_string(text)?,
                }
                self.output.note_anchor(anchor, start, 0);
                if is_key {
                    return self.end_key(start, is_merge_key(event));
                }
                self.end_node(start, 0)
            }
            _ => self.start_collection(matches!(event, Event::MappingStart { .. }), anchor),
        }
    }

    fn expects_key(&self) -> bool {
        let parent = self.open.last();
        parent.is_some_and(|parent| parent.is_map && parent.field.is_none())
    }

    fn start_collection(&mut self, is_map: bool, anchor: Option<usize>) -> Result<(), ParseError> {
        if self.open.len() == MAX_DEPTH {
            return Err(ParseError::TooDeep);
        }
        self.open.push(Collection {
            is_map,
            start: self.output.length(),
            anchor,
            child_height: 0,
            field: None,
            merges: Vec::new(),
        });
        self.output.write(if is_map { b"{" } else { b"[" })
    }

    fn end_collection(&mut self, at: Marker) -> Result<(), ParseError> {
        let Some(ended) = self.open.pop() else {
            return Ok(());
        };
        if !ended.merges.is_empty() {
            merge::add_fields(&mut self.output, ended.start, &ended.merges, at)?;
        }
        self.output.write(if ended.is_map { b"}" } else { b"]" })?;
        let height = ended.child_height + 1;
        self.output.note_anchor(ended.anchor, ended.start, height);
        self.end_node(ended.start, height)
    }

    /// Gives the node that was written from `start` on its place: a key, a value or a document.
    fn end_node(&mut self, start: usize, height: usize) -> Result<(), ParseError> {
        if self.open.len() + height > MAX_DEPTH {
            return Err(ParseError::TooDeep);
        }
        if self.expects_key() {
            self.output.turn_into_string(start)?;
            return self.end_key(start, false);
        }
        let Some(parent) = self.open.last_mut() else {
            self.documents += 1;
            self.height = self.height.max(height);
            return Ok(());
        };
        parent.child_height = parent.child_height.max(height);
        if let Some(field) = parent.field.take()
            && field.is_merge
            && merge::can_merge(self.output.since(start))
        {
            let key_length = start - field.start;
            let moved = self.output.set_aside(field.start);
            parent.merges.push(moved.start + key_length..moved.end);
            if parent.merges.len() > merge::MAX_KEYS {
                return Err(ParseError::Expands);
            }
        }
        Ok(())
    }

    fn end_key(&mut self, start: usize, is_merge: bool) -> Result<(), ParseError> {
        if let Some(parent) = self.open.last_mut() {
            parent.field = Some(Field { start, is_merge });
        }
        self.output.write(b":")
    }

    fn finish(self) -> Result<Vec<u8>, ParseError> {
        let mut json = self.output.into_json();
        match self.documents {
            0 => json.extend(b"{}"),
            1 => {}
            _ if self.height == MAX_DEPTH => return Err(ParseError::TooDeep),
            _ => {
                json.insert(0, b'[');
                json.push(b']');
            }
        }
        json.shrink_to_fit();
        Ok(json)
    }
}
