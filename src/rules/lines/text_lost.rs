//! `text-lost`: most of a text is gone at once, or a Markdown file is several lines of prose shorter.

use super::removed_line;
use crate::{
    diff::{Change, Diff, Operation},
    document::{Format, LINES, Line, LineKind},
    policy::{Policy, Rule},
    rules::Findings,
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
}

impl TextLost {
    pub fn note(&mut self, policy: &Policy, change: Change) {
        let is_prose = |line: &Line| line.kind == LineKind::Plain && !line.is_filler();
        if let Some((entry, line)) = removed_line(policy, change) {
            self.removed += usize::from(is_prose(&line));
            self.bytes += if line.kind == LineKind::Plain {
                entry.raw().len() + 1
            } else {
                0
            };
        } else if policy.has_lines_at(change.location.old.parent()) {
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
            && self.removed >= self.added + SEVERAL_LINES;
        if is_most || is_shorter {
            let message = || match is_most {
                true => format!(
                    "{}% of the text is gone at once",
                    100 * self.bytes / lines.raw().len()
                ),
                false => format!("{} of text are gone", count(self.removed, "line")),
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
