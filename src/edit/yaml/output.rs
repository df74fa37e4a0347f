//! The new text as it is written, and how values that the old text did not have are laid out.

use std::ops::Range;

use super::{
    outline::{Outline, Style},
    scalar::{self, Context},
};
use crate::document::{Child, MAX_BYTES, Node};

const DEFAULT_INDENT: usize = 2;
const DASH_WIDTH: usize = "- ".len();

/// How a new string of several lines is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MultiLine {
    Block,
    Quoted,
}

/// What a value in block style follows, and the column of that.
#[derive(Clone, Copy)]
pub enum Place {
    Document,
    Key(usize),
    Dash(usize),
}

pub struct Output<'a> {
    source: &'a str,
    text: String,
    newline: &'static str,
    map_indent: usize,
    list_indent: usize,
    multi_line: MultiLine,
    stays_on_line: bool,
}

impl<'a> Output<'a> {
    pub fn new(outline: &Outline<'a>, multi_line: MultiLine) -> Self {
        let source = outline.text;
        let list_indent = outline.indent_of(Style::BlockList);
        let map_indent = outline.indent_of(Style::BlockMap);
        let map_indent = map_indent.or(list_indent.filter(|&indent| indent > 0));
        let map_indent = map_indent.unwrap_or(DEFAULT_INDENT);
        Self {
            source,
            text: String::with_capacity(source.len()),
            newline: if source.contains("\r\n") {
                "\r\n"
            } else {
                "\n"
            },
            map_indent,
            list_indent: list_indent.unwrap_or(map_indent),
            multi_line,
            stays_on_line: false,
        }
    }

    pub fn finish(self) -> Option<String> {
        (!self.is_too_large()).then_some(self.text)
    }

    /// Indentation can multiply the size of a deep value, so writing stops past the limit.
    fn is_too_large(&self) -> bool {
        self.text.len() as u64 > MAX_BYTES
    }

    pub fn write(&mut self, mut text: &str) {
        if self.stays_on_line {
            text = text.trim_ascii_start();
            self.stays_on_line = text.is_empty();
        }
        if !self.is_too_large() {
            self.text.push_str(text);
        }
    }

    pub fn copy(&mut self, range: Range<usize>) {
        self.write(&self.source[range]);
    }

    /// Drops the spacing before whatever is written next, as the first entry after a dash needs.
    pub fn stay_on_line(&mut self) {
        self.stays_on_line = true;
    }

    pub fn start_line(&mut self, column: usize) {
        self.write(self.newline);
        if !self.is_too_large() {
            self.write(&" ".repeat(column));
        }
    }

    /// Writes a value on one line. A string gets the quotation marks of `like`.
    pub fn inline(&mut self, value: Node, like: Style, context: Context) {
        if let Some(text) = value.as_str() {
            return self.write(&scalar::spell(&text, like, context));
        }
        if !value.is_container() {
            return self.write(&String::from_utf8_lossy(value.raw()));
        }
        self.write(if value.is_object() { "{" } else { "[" });
        for (index, child) in value.children().enumerate() {
            if index > 0 {
                self.write(", ");
            }
            self.flow_entry(child, Style::Plain);
        }
        self.write(if value.is_object() { "}" } else { "]" });
    }

    pub fn flow_entry(&mut self, child: Child, like: Style) {
        if let Some(key) = child.key {
            self.inline(key, Style::Plain, Context::Flow);
            self.write(": ");
        }
        self.inline(child.value, like, Context::Flow);
    }

    /// Writes an entry in block style, on a line that has been started.
    pub fn block_entry(&mut self, child: Child, column: usize, like: Style) {
        let place = if let Some(key) = child.key {
            self.inline(key, Style::Plain, Context::Block);
            self.write(":");
            Place::Key(column)
        } else {
            self.write("-");
            Place::Dash(column)
        };
        self.block_value(child.value, place, like, "");
    }

    /// Whether `block_value` would keep this value on one line.
    pub fn is_inline(&self, value: Node, like: Style) -> bool {
        let Some(text) = value.as_str() else {
            return !value.is_container() || value.is_blank();
        };
        let wants_block = match like {
            Style::BlockScalar => true,
            Style::DoubleQuoted => false,
            _ => text.trim_end().contains('\n'),
        };
        // Readers disagree on whether a block scalar that the file's end cuts off has a line break.
        let may_be_cut_off = !self.source.is_empty() && !self.source.ends_with('\n');
        if self.multi_line == MultiLine::Quoted || (may_be_cut_off && text.ends_with('\n')) {
            return true;
        }
        !(wants_block && scalar::can_be_block(&text))
    }

    /// Writes what follows a colon or a dash. `comment` ends the first line.
    pub fn block_value(&mut self, value: Node, place: Place, like: Style, comment: &str) {
        let column = self.column_below(place, value);
        if self.is_inline(value, like) {
            self.write(" ");
            self.inline(value, like, Context::Block);
            self.write(comment);
        } else if let Some(text) = value.as_str() {
            self.write(" ");
            self.block_scalar(&text, "|", column, comment);
        } else {
            if !comment.trim().is_empty() {
                self.write(comment);
            } else if matches!(place, Place::Dash(_)) {
                self.write(" ");
                self.stay_on_line();
            }
            for child in value.children() {
                self.start_line(column);
                self.block_entry(child, column, Style::Plain);
            }
        }
    }

    pub fn block_scalar(&mut self, text: &str, indicator: &str, column: usize, comment: &str) {
        self.write(indicator);
        if !text.ends_with('\n') {
            self.write("-");
        }
        self.write(comment);
        for line in text.lines() {
            self.start_line(if line.is_empty() { 0 } else { column });
            self.write(line);
        }
    }

    /// The column of the lines of a value in this place.
    fn column_below(&self, place: Place, value: Node) -> usize {
        match place {
            Place::Document => 0,
            Place::Dash(column) => column + DASH_WIDTH,
            Place::Key(column) if value.is_array() => column + self.list_indent,
            Place::Key(column) => column + self.map_indent,
        }
    }
}
