//! `text-lost`: most of a text is gone at once, or a Markdown file is several lines of prose shorter.

use std::collections::HashMap;

use super::removed_line::removed_line;
use crate::{
    diff::{Change, Diff, Operation},
    document::{Child, Format, LINES, Line, LineKind, Node, hash},
    policy::{Policy, Rule},
    rules::findings::Findings,
    text::count,
};

/// Fewer lines than these come and go in everyday edits.
const SEVERAL_LINES: usize = 5;

/// Counts the plain lines that have words.
#[derive(Default)]
pub struct TextLost {
    removed: usize,
    added: usize,
    bytes: usize,
    /// Whether the removed lines are inside a comment, such as a template's advice.
    is_in_comment: bool,
    has_stand_in: bool,
}

impl TextLost {
    pub fn note(&mut self, policy: &Policy, change: Change) {
        let is_prose = |line: &Line| line.kind == LineKind::Plain && !line.is_filler();
        if let Some((entry, line)) = removed_line(policy, change) {
            let is_comment = self.is_in_comment || line.text.trim_start().starts_with("<!--");
            self.is_in_comment = is_comment && !line.text.contains("-->");
            if is_comment && policy.format == Some(Format::Markdown) {
                return;
            }
            self.removed += usize::from(is_prose(&line));
            self.bytes += if line.kind == LineKind::Plain {
                entry.raw().len() + 1
            } else {
                0
            };
        } else if policy.has_lines_at(change.location.old.parent()) {
            if let Operation::Add(Child { value, .. }) | Operation::Replace { new: value, .. } =
                change.operation
            {
                self.has_stand_in |= Line::of(value).is_some_and(|line| line.is_stand_in());
            }
            match change.operation {
                Operation::Add(entry) => {
                    self.added +=
                        usize::from(Line::of(entry.value).is_some_and(|line| !line.is_filler()))
                }
                Operation::Replace { old, new } => {
                    self.bytes += old.raw().len().saturating_sub(new.raw().len())
                }
                _ => {}
            }
        }
    }

    pub fn check(self, diff: Diff, findings: &mut Findings) {
        let Some(lines) = diff.old.get(LINES).filter(|_| self.bytes > 0) else {
            return;
        };
        let is_most = self.bytes * 2 > lines.raw().len();
        let is_shorter = diff.policy.format == Some(Format::Markdown)
            && (self.removed >= self.added + SEVERAL_LINES
                || (self.has_stand_in && self.removed > 0));
        if (is_most || is_shorter)
            && !diff
                .new
                .get(LINES)
                .is_some_and(|new| is_rewrapped(lines, new, self.bytes))
        {
            let message = || match is_most {
                true => format!(
                    "{}% of the text is gone at once",
                    100 * self.bytes / lines.raw().len()
                ),
                false => format!("the file lost {} of text", count(self.removed, "line")),
            };
            findings.report(Rule::TextLost, "", message, |undo| {
                diff.for_each(|change| match change.operation {
                    Operation::Remove(entry) if entry.key.is_none() => undo.restore(entry.value),
                    Operation::Replace { old, new } if new.raw().len() * 2 < old.raw().len() => {
                        undo.restore(old)
                    }
                    _ => {}
                });
            });
        }
    }
}

/// Whether the words of the lines that went are nearly all still there, in other lines.
fn is_rewrapped(old: Node, new: Node, lost_bytes: usize) -> bool {
    const LARGEST: usize = 1 << 20;
    if old.raw().len().max(new.raw().len()) > LARGEST {
        return false;
    }
    let mut surplus: HashMap<u64, isize> = HashMap::new();
    for (lines, sign) in [(old, 1), (new, -1)] {
        for line in lines.entries().filter_map(Line::of) {
            for word in line.text.split_whitespace() {
                *surplus.entry(hash(word)).or_default() += sign * word.len() as isize;
            }
        }
    }
    surplus
        .values()
        .map(|&bytes| bytes.max(0) as usize)
        .sum::<usize>()
        * 8
        < lost_bytes
}
