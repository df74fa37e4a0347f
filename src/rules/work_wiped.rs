//! `work-wiped`: most of the file is gone at once, and what went was not finished.

use super::findings::Findings;
use crate::{
    diff::{Change, Diff, Operation},
    document::{Format, LINES, Line, LineKind, Node},
    policy::{Level, Policy, Rule},
    task::{is_finished, name_of},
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
    is_trimmed: Option<bool>,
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
        // A line of JSON Lines that names nothing tells of an event. Old events may be trimmed away,
        // which leaves the latest.
        let is_event = policy.format == Some(Format::Jsonl)
            && path.parent().is_empty()
            && name_of(removed).is_none();
        match change.location.parents.last().filter(|_| is_event) {
            Some(&(old, new)) if *self.is_trimmed.get_or_insert_with(|| keeps_last(old, new)) => {}
            Some(_) => self.add(removed),
            None => self.add_unfinished(removed),
        }
    }

    fn note_line(&mut self, change: Change) {
        let (Operation::Remove(removed), Some((lines, _))) =
            (change.operation, change.location.parents.last())
        else {
            return;
        };
        let kind = |line: Node| {
            Line::of(line)
                .filter(|line| !line.is_placeholder())
                .map(|line| line.kind)
        };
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
        let lines = diff.old.get(LINES).zip(diff.new.get(LINES));
        let lines = lines.filter(|_| diff.policy.format.is_some_and(Format::has_lines));
        let lost = if let Some((old, new)) = lines {
            let has_lost_work = self.open_tasks > 0 && self.open_tasks + self.done_tasks >= 3;
            // Whoever prunes or archives a plan keeps its title, and whole lines, and some tasks.
            let is_gutted = || {
                let tasks = new.entries().filter_map(Line::of).filter(Line::is_task);
                self.open_tasks > self.done_tasks && tasks.count() <= 1
            };
            let is_wiped =
                has_lost_work && (self.has_lost_title || is_gutted() || ends_mid_line(old, new));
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

/// Whether the new lines are the first of the old ones, and the last of them is only a part.
fn ends_mid_line(old: Node, new: Node) -> bool {
    let mut differing = old
        .entries()
        .zip(new.entries())
        .skip_while(|(old, new)| old.raw() == new.raw());
    let lines = differing
        .next()
        .and_then(|(old, new)| Line::of(old).zip(Line::of(new)));
    differing.next().is_none()
        && lines.is_some_and(|(old, new)| old.written().starts_with(&*new.written()))
}

fn keeps_last(old: Node, new: Node) -> bool {
    let last = old.entries().last();
    last.is_some_and(|last| new.entries().any(|entry| entry.raw() == last.raw()))
}
