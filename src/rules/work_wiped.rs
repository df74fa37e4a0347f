//! `work-wiped`: most of the file is gone at once, and what went was not finished.

use super::{Findings, finished::is_finished};
use crate::{
    diff::{Change, Diff, Operation, name_of},
    document::{Format, LINES, Line, LineKind, Node},
    policy::{Level, Policy, Rule},
    text::count,
};

/// What the write has removed.
#[derive(Default)]
pub struct WorkWiped {
    open_tasks: usize,
    done_tasks: usize,
    /// Whether the first heading is among it.
    has_lost_title: bool,
    /// Outside Markdown: the values that were not finished, and their bytes.
    values: usize,
    bytes: usize,
}

impl WorkWiped {
    pub fn note(&mut self, policy: &Policy, change: Change) {
        let removed = match change.operation {
            Operation::Remove(child) => child.value,
            Operation::Replace { old, .. } if old.is_container() => old,
            _ => return,
        };
        let path = &change.location.old;
        if policy.level(Rule::WorkWiped) == Level::Off || policy.allows_removal(path) {
            return;
        }
        if policy.has_lines_at(path.parent()) {
            return self.note_line(change);
        }
        // A line of JSON Lines that names nothing tells of an event, and is never finished with.
        let is_event = policy.format == Some(Format::Jsonl) && name_of(removed).is_none();
        if is_event && path.parent().is_empty() {
            self.add(removed);
        } else {
            self.add_unfinished(removed);
        }
    }

    fn note_line(&mut self, change: Change) {
        let (Operation::Remove(removed), Some((lines, _))) =
            (change.operation, change.location.parents.last())
        else {
            return;
        };
        let kind = |line: Node| Line::of(line).map(|line| line.kind);
        match kind(removed.value) {
            Some(LineKind::Task { done: true }) => self.done_tasks += 1,
            Some(LineKind::Task { done: false }) => self.open_tasks += 1,
            Some(LineKind::Heading) => {
                let title = lines
                    .entries()
                    .take(20)
                    .find(|&line| kind(line) == Some(LineKind::Heading));
                self.has_lost_title |=
                    title.is_some_and(|title| title.span() == removed.value.span());
            }
            _ => {}
        }
    }

    /// A list or a table of records counts as its records.
    fn add_unfinished(&mut self, value: Node) {
        let is_record =
            value.is_object() && value.children().any(|field| !field.value.is_container());
        let has_statuses = || value.children().any(|field| is_finished(field.value));
        if is_finished(value) {
            return;
        }
        if value.is_container() && (!is_record || has_statuses()) {
            value
                .children()
                .for_each(|child| self.add_unfinished(child.value));
        } else {
            self.add(value);
        }
    }

    fn add(&mut self, value: Node) {
        self.values += 1;
        self.bytes += value.raw().len();
    }

    pub fn check(self, diff: Diff, findings: &mut Findings) {
        let (old_size, new_size) = (diff.old.raw().len(), diff.new.raw().len());
        let lost = if diff.old.get(LINES).is_some()
            && diff.policy.format.is_some_and(Format::has_lines)
        {
            // A plan that keeps its title and loses mostly finished tasks has been archived.
            let is_archived = !self.has_lost_title && self.done_tasks >= self.open_tasks;
            let is_wiped =
                self.open_tasks > 0 && self.open_tasks + self.done_tasks >= 3 && !is_archived;
            (is_wiped && new_size * 2 < old_size).then(|| count(self.open_tasks, "unfinished task"))
        } else {
            let is_wiped = self.values >= 2 && self.bytes * 2 > old_size;
            (is_wiped && new_size * 5 < old_size * 2)
                .then(|| count(self.values, "unfinished entry"))
        };
        if let Some(lost) = lost {
            let message = || {
                format!(
                    "{}% of the file is gone at once, with {lost}",
                    100 - 100 * new_size / old_size
                )
            };
            findings.report(Rule::WorkWiped, "", message, |undo| {
                undo.restore_removed(diff)
            });
        }
    }
}
