//! Edits the parts of a text that are laid out by lines and indentation.
//!
//! An entry is written up to the end of its last line, without the line break. So a text keeps
//! its final line break, or its lack of one.

use super::{
    flow,
    lines::{self, Gap, line_end},
    outline::{Entry, Outline, Style},
    output::{MultiLine, Output, Place},
    plan::{Plan, Step, is_unchanged},
    scalar::Context,
};
use crate::document::Node;

pub struct BlockWriter<'a> {
    outline: &'a Outline<'a>,
    text: &'a str,
    output: Output<'a>,
}

/// A block collection of the old text.
struct Collection<'a> {
    text: &'a str,
    entries: Vec<&'a Entry>,
    /// Where the gap before its first entry starts.
    start: usize,
    column: usize,
    is_list: bool,
}

impl<'a> Collection<'a> {
    /// What the values of its entries follow.
    fn place(&self) -> Place {
        if self.is_list {
            Place::Dash(self.column)
        } else {
            Place::Key(self.column)
        }
    }

    /// The end of an entry, with the comments that are indented below it.
    fn end_of(&self, index: usize) -> usize {
        lines::end_with_comments(self.text, self.entries[index].end(), self.column)
    }

    fn gap_before(&self, index: usize) -> Gap<'a> {
        let previous = index.checked_sub(1);
        let start = previous.map_or(self.start, |previous| self.end_of(previous));
        let gap = self.text.get(start..self.entries[index].start());
        Gap::new(gap.unwrap_or_default())
    }

    /// Whether blank lines set all of its entries apart.
    fn is_spaced(&self) -> bool {
        let count = self.entries.len();
        count > 1 && (1..count).all(|index| !self.gap_before(index).blank_lines.is_empty())
    }
}

impl<'a> BlockWriter<'a> {
    pub fn new(outline: &'a Outline<'a>, multi_line: MultiLine) -> Self {
        Self {
            outline,
            text: outline.text,
            output: Output::new(outline, multi_line),
        }
    }

    /// `None` if documents would have to be added or removed.
    pub fn write_file(mut self, old: Node, new: Node) -> Option<String> {
        let documents = self.outline.documents();
        let mut written = 0;
        match documents[..] {
            [] => return self.write_first_document(new),
            [document] => written = self.document(written, document, old, new),
            _ if new.entries().count() != documents.len() => return None,
            _ => {
                for (document, (old, new)) in documents.iter().zip(old.entries().zip(new.entries()))
                {
                    written = self.document(written, document, old, new);
                }
            }
        }
        self.output.copy(written..self.text.len());
        self.output.finish()
    }

    fn write_first_document(mut self, new: Node) -> Option<String> {
        self.output.write(self.text);
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.output.start_line(0);
        }
        self.output.stay_on_line();
        self.output
            .block_value(new, Place::Document, Style::Plain, "");
        self.output.start_line(0);
        self.output.finish()
    }

    /// Writes the text from `start` to the end of the document, and returns that end.
    fn document(&mut self, start: usize, document: &Entry, old: Node, new: Node) -> usize {
        self.output.copy(start..document.head_end());
        if document.start() == document.head_end() {
            self.output.stay_on_line();
        }
        self.value(document, Place::Document, old, new)
    }

    /// Writes what follows the entry's head, and returns how far into the old text that reaches.
    fn value(&mut self, entry: &Entry, place: Place, old: Node, new: Node) -> usize {
        let is_like = old.is_container_like(new);
        if is_unchanged(entry, old, new) {
            self.output.copy(entry.head_end()..entry.end());
            entry.end()
        } else if is_like && entry.is_block_collection() {
            self.collection(entry, old, new)
        } else if is_like && entry.style == Style::Flow && !self.is_placeholder(entry, old) {
            flow::write_value(&mut self.output, self.outline, entry, old, new);
            entry.end()
        } else {
            self.replace(entry, place, new);
            line_end(self.text, entry.end())
        }
    }

    /// Whether it is a bare `[]` or `{}`, which says nothing of the style that the author likes.
    fn is_placeholder(&self, entry: &Entry, old: Node) -> bool {
        old.is_blank() && !self.text[entry.value_start()..entry.end()].contains('#')
    }

    fn replace(&mut self, entry: &Entry, place: Place, new: Node) {
        let before = &self.text[entry.head_end()..entry.value_start()];
        let after = self.text_after_value(entry);
        let is_inline = self.output.is_inline(new, entry.style);
        if is_inline && !entry.is_block_collection() && entry.style != Style::LeftOut {
            self.output.write(before);
            self.output.inline(new, entry.style, Context::Block);
            self.output.write(after);
        } else if let Some(text) = new.as_str()
            && let Some(column) = self.block_scalar_column(entry)
        {
            let was_folded = self.text[entry.value_start()..].starts_with('>');
            let is_one_line = text.lines().count() == 1;
            let indicator = if was_folded && is_one_line { ">" } else { "|" };
            self.output.write(before);
            self.output.block_scalar(&text, indicator, column, after);
        } else {
            let comments = [lines::split_last_line(before).0, after].concat();
            self.output.block_value(new, place, entry.style, &comments);
        }
    }

    /// The spacing and comment that go with the value itself, and not with one of its children.
    fn text_after_value(&self, entry: &Entry) -> &'a str {
        let start = match entry.style {
            Style::BlockList | Style::BlockMap => return "",
            Style::BlockScalar => {
                let mut words = self.text[entry.value_start()..].split_ascii_whitespace();
                entry.value_start() + words.next().map_or(0, str::len)
            }
            _ => entry.end(),
        };
        &self.text[start..line_end(self.text, start)]
    }

    fn block_scalar_column(&self, entry: &Entry) -> Option<usize> {
        if entry.style != Style::BlockScalar {
            return None;
        }
        let mut content = self.text[entry.value_start()..entry.end()].lines().skip(1);
        content
            .find(|line| !line.trim().is_empty())
            .map(lines::indentation)
    }

    fn collection(&mut self, entry: &Entry, old: Node, new: Node) -> usize {
        let head_line_end = line_end(self.text, entry.head_end());
        let collection = Collection {
            text: self.text,
            entries: self.outline.children(entry),
            start: head_line_end.min(entry.value_start()),
            column: lines::column(self.text, entry.value_start()),
            is_list: entry.style == Style::BlockList,
        };
        let plan = Plan::new(&collection.entries, old, new);
        let starts_on_head_line = entry.value_start() < head_line_end;
        if plan.steps.is_empty() {
            self.output
                .write(if new.is_object() { " {}" } else { " []" });
            if !starts_on_head_line {
                self.output.copy(entry.head_end()..collection.start);
            }
        } else {
            self.output.copy(entry.head_end()..collection.start);
            if starts_on_head_line {
                self.output.stay_on_line();
            }
        }
        self.entries(&collection, &plan, old, new);
        lines::end_with_comments(self.text, entry.end(), collection.column)
    }

    /// The comments above an entry move with it. Blank lines stay where they are, and so do the
    /// comments above a removed entry, which may be a heading for those that follow.
    fn entries(&mut self, collection: &Collection, plan: &Plan, old: Node, new: Node) {
        let is_spaced = collection.is_spaced();
        let mut slots = plan.survivors.ones();
        let last_entry = collection.entries.last().filter(|_| new.is_array());
        let like = last_entry.map_or(Style::Plain, |entry| entry.style);
        for (position, &step) in plan.steps.iter().enumerate() {
            // The nth entry that stays gets the spacing of the nth that stayed in the old order.
            let slot = step.index().and_then(|_| slots.next());
            let has_old_spacing = slot.is_some_and(|slot| slot > 0);
            if is_spaced && position > 0 && !has_old_spacing {
                self.output.start_line(0);
            }
            if let Some(slot) = slot {
                self.spacing(collection, plan, slot, position == 0);
            }
            match step {
                Step::Add { new: start } => {
                    self.output.start_line(collection.column);
                    let child = new.child_at(start as usize);
                    self.output.block_entry(child, collection.column, like);
                }
                Step::Keep { index } => self.old_entry(collection, index as usize, None),
                Step::Change {
                    index,
                    old: old_start,
                    new: new_start,
                } => {
                    let old = old.child_at(old_start as usize).value;
                    let new = new.child_at(new_start as usize).value;
                    self.old_entry(collection, index as usize, Some((old, new)));
                }
            }
        }
        for removed in plan.removed_before(collection.entries.len()) {
            self.keep_comments(collection.gap_before(removed));
        }
    }

    /// Writes the blank lines above the old entry `slot`, and what stays of those removed there.
    fn spacing(&mut self, collection: &Collection, plan: &Plan, slot: usize, is_first: bool) {
        let mut blank_lines = "";
        let mut is_at_top = is_first && slot > 0;
        for removed in plan.removed_before(slot) {
            let gap = collection.gap_before(removed);
            if gap.comments.is_empty() {
                blank_lines = blank_lines.max(gap.blank_lines);
            } else {
                self.keep_comments(gap);
                blank_lines = "";
                is_at_top = false;
            }
        }
        let own = collection.gap_before(slot).blank_lines;
        if !is_at_top {
            self.output
                .write(if own.is_empty() { blank_lines } else { own });
        }
    }

    fn keep_comments(&mut self, gap: Gap) {
        if !gap.comments.is_empty() {
            self.output.write(gap.blank_lines);
            self.output.write(gap.comments);
        }
    }

    /// `change` holds its old and new value, if it has a value in the tree.
    fn old_entry(&mut self, collection: &Collection, index: usize, change: Option<(Node, Node)>) {
        let (entry, gap) = (collection.entries[index], collection.gap_before(index));
        self.output.write(gap.comments);
        if gap.opening.is_empty() {
            self.output.start_line(collection.column);
        } else {
            self.output.write(gap.opening);
        }
        let mut written = entry.head_end();
        self.output.copy(entry.start()..written);
        if let Some((old, new)) = change {
            written = self.value(entry, collection.place(), old, new);
        }
        self.output
            .copy(written..collection.end_of(index).max(written));
    }
}
