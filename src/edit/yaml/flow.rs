//! Edits collections in brackets and braces, on one line or on several.

use super::{
    lines::{self, line_end},
    outline::{Entry, Outline, Style},
    output::Output,
    plan::{Plan, Step, is_unchanged},
    scalar::Context,
};
use crate::document::Node;

/// Writes what follows the entry's head, up to the end of its value.
pub fn write_value(output: &mut Output, outline: &Outline, entry: &Entry, old: Node, new: Node) {
    if is_unchanged(entry, old, new) {
        return output.copy(entry.head_end()..entry.end());
    }
    output.copy(entry.head_end()..entry.value_start());
    if entry.style == Style::Flow && old.is_container_like(new) {
        let collection = Collection {
            outline,
            parent: entry,
            entries: outline.children(entry),
            old,
            new,
        };
        return collection.write(output);
    }
    // As in `{key:}`, `{key}` and `{"key":1}`.
    let head = &outline.text[entry.start()..entry.value_start()];
    if head.ends_with(':') {
        output.write(" ");
    } else if entry.style == Style::LeftOut {
        output.write(": ");
    }
    output.inline(new, entry.style, Context::Flow);
}

struct Collection<'a> {
    outline: &'a Outline<'a>,
    parent: &'a Entry,
    entries: Vec<&'a Entry>,
    old: Node<'a>,
    new: Node<'a>,
}

/// The text between two entries, or between an entry and a bracket, without its comma.
struct Gap<'a> {
    has_comma: bool,
    /// The comment on the line of what comes before.
    trailing_comment: &'a str,
    /// The whole lines in between, each with its line break in front.
    lines: &'a str,
    /// The spacing directly before what comes next.
    opening: &'a str,
}

impl<'a> Collection<'a> {
    /// `index` may be the count, for the text before the closing bracket.
    fn text_before(&self, index: usize) -> &'a str {
        let start = match index.checked_sub(1) {
            Some(previous) => self.entries[previous].end(),
            None => self.parent.value_start() + 1,
        };
        let next = self.entries.get(index);
        &self.outline.text[start..next.map_or(self.parent.end() - 1, |next| next.start())]
    }

    fn gap_before(&self, index: usize) -> Gap<'a> {
        let text = self.text_before(index);
        let after_comma = text.trim_ascii_start().strip_prefix(',');
        let text = after_comma.unwrap_or(text);
        let (lines, opening) = lines::split_last_line(text);
        let (first_line, lines) = lines.split_at(line_end(lines, 0));
        Gap {
            has_comma: after_comma.is_some(),
            trailing_comment: if first_line.contains('#') {
                first_line
            } else {
                ""
            },
            lines,
            opening,
        }
    }

    fn write(&self, output: &mut Output) {
        let plan = Plan::new(&self.entries, self.old, self.new);
        let (start, end) = (self.parent.value_start(), self.parent.end());
        output.copy(start..start + 1);
        if plan.is_in_place() {
            for (index, &step) in plan.steps.iter().enumerate() {
                output.write(self.text_before(index));
                self.write_entry(output, step);
            }
            output.write(self.text_before(self.entries.len()));
        } else {
            self.write_rearranged(output, &plan);
        }
        output.copy(end - 1..end);
    }

    fn write_rearranged(&self, output: &mut Output, plan: &Plan) {
        let count = self.entries.len();
        let (first_gap, last_gap) = (self.gap_before(0), self.gap_before(count));
        let between = match count {
            2.. => self.gap_before(count - 1).opening,
            _ if first_gap.opening.contains('\n') => first_gap.opening,
            _ => " ",
        };
        let mut spacer = Spacer {
            text: self.outline.text,
            bracket: self.parent.value_start(),
            after_comment: false,
        };
        spacer.comment(output, first_gap.trailing_comment);
        for (position, &step) in plan.steps.iter().enumerate() {
            let mut opening = if position == 0 {
                first_gap.opening
            } else {
                between
            };
            if let Some(index) = step.index() {
                self.write_lines_before(output, &mut spacer, plan, index);
                if position > 0 && index > 0 {
                    opening = self.gap_before(index).opening;
                }
            }
            spacer.open(output, opening);
            self.write_entry(output, step);
            if position + 1 < plan.steps.len() || last_gap.has_comma {
                output.write(",");
            }
            if let Some(index) = step.index() {
                spacer.comment(output, self.gap_before(index + 1).trailing_comment);
            }
        }
        self.write_lines_before(output, &mut spacer, plan, count);
        if !plan.steps.is_empty() || spacer.after_comment {
            spacer.open(output, last_gap.opening);
        }
    }

    /// Writes the lines above an entry, and above the removed ones that stood before it.
    fn write_lines_before(
        &self,
        output: &mut Output,
        spacer: &mut Spacer,
        plan: &Plan,
        index: usize,
    ) {
        for earlier in plan.removed_before(index).start..=index {
            spacer.comment(output, self.gap_before(earlier).lines);
        }
    }

    fn write_entry(&self, output: &mut Output, step: Step) {
        match step {
            Step::Keep { index } => {
                let entry = self.entries[index as usize];
                output.copy(entry.start()..entry.end());
            }
            Step::Change { index, old, new } => {
                let entry = self.entries[index as usize];
                let old = self.old.child_at(old as usize).value;
                let new = self.new.child_at(new as usize).value;
                output.copy(entry.start()..entry.head_end());
                write_value(output, self.outline, entry, old, new);
            }
            Step::Add { new } => {
                let like = self.entries.last().map_or(Style::Plain, |last| last.style);
                output.flow_entry(self.new.child_at(new as usize), like);
            }
        }
    }
}

/// Makes sure that a line ends after a comment, which would swallow whatever followed it.
struct Spacer<'a> {
    text: &'a str,
    /// Where the collection opens.
    bracket: usize,
    after_comment: bool,
}

impl Spacer<'_> {
    fn comment(&mut self, output: &mut Output, comment: &str) {
        output.write(comment);
        self.after_comment |= !comment.is_empty();
    }

    fn open(&mut self, output: &mut Output, opening: &str) {
        if self.after_comment && !opening.contains('\n') {
            output.start_line(lines::column(self.text, self.bracket) + 1);
        } else {
            output.write(opening);
        }
        self.after_comment = false;
    }
}
