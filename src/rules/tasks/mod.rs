//! The rules on tasks, which are the same in every format.

pub mod block_removed;
mod change;
mod collapsed;
mod criterion_removed;
mod finished_lines;
mod removed;
mod reopened;

use std::cell::OnceCell;

use fixedbitset::FixedBitSet;

pub use self::{change::line_of, finished_lines::FinishedLines, removed::is_reworded};
use super::{additions::Additions, findings::Findings};
use crate::diff::Change;

pub struct Tasks<'a, 'diff> {
    additions: &'diff Additions<'a>,
    lines: &'diff FinishedLines<'a>,
    /// Whether the write as a whole looks as if it reopened tasks by mistake.
    is_reopening_suspect: OnceCell<bool>,
    /// The index of the latest old line that the write has ticked.
    ticked_line: Option<usize>,
    collapsed: OnceCell<FixedBitSet>,
    /// How many unfinished tasks have gone.
    pub lost: usize,
}

impl<'a, 'diff> Tasks<'a, 'diff> {
    pub fn new(additions: &'diff Additions<'a>, lines: &'diff FinishedLines<'a>) -> Self {
        Self {
            additions,
            lines,
            is_reopening_suspect: OnceCell::new(),
            ticked_line: None,
            collapsed: OnceCell::new(),
            lost: 0,
        }
    }

    /// Whether an old line belongs to a task that was finished, be it by this very write.
    fn is_finished(&self, line: usize) -> bool {
        let collapsed = || collapsed::lines(self.additions.diff, self.lines.outline());
        self.lines.has(line) || self.collapsed.get_or_init(collapsed).contains(line)
    }

    pub fn check(&mut self, change: Change<'a, '_>, findings: &mut Findings) {
        self.lost += removed::check(
            change,
            self.additions,
            |line| self.is_finished(line),
            findings,
        );
        let is_suspect = || reopened::is_suspect(self.additions.diff, self.lines);
        reopened::check(change, findings, || {
            *self.is_reopening_suspect.get_or_init(is_suspect)
        });
        criterion_removed::check(
            change,
            self.additions,
            self.lines,
            &mut self.ticked_line,
            findings,
        );
    }
}
