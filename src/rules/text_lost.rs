//! `text-lost`: most of a file is gone at once, or has given way to a template or to a remark such as
//! "... (unchanged)". Finished tasks do not count, nor does text that is now in another file.

use std::collections::HashMap;

use super::{
    Stage,
    findings::{Findings, Undo},
    tasks::FinishedLines,
};
use crate::{
    diff::{Change, Diff, Operation},
    document::{Child, Format, Line, LineKind, Node, Step, hash},
    policy::{Level, Policy, Rule},
    task::{TaskCount, for_each_task_in},
    text::count,
};

/// Fewer lines of prose than these come and go in everyday edits.
const SEVERAL_LINES: usize = 5;
/// A write with this many new gaps, such as `[FEATURE]`, may be a template.
const SEVERAL_GAPS: usize = 3;

pub struct TextLost<'a, 'diff> {
    finished: &'diff FinishedLines<'a>,
    /// How much has gone, apart from tasks.
    bytes: usize,
    removed_lines: usize,
    added_lines: usize,
    /// Whether the removed lines are inside a comment, such as a template's advice.
    is_in_comment: bool,
    has_removal: bool,
    has_stand_in: bool,
    gaps: isize,
}

impl<'a, 'diff> TextLost<'a, 'diff> {
    pub fn new(finished: &'diff FinishedLines<'a>) -> Self {
        Self {
            finished,
            bytes: 0,
            removed_lines: 0,
            added_lines: 0,
            is_in_comment: false,
            has_removal: false,
            has_stand_in: false,
            gaps: 0,
        }
    }

    pub fn note(&mut self, change: Change<'a, '_>, findings: &Findings) {
        let (policy, path) = (findings.policy, &change.location.old);
        let is_inside_line = path.steps().len() > 2 && policy.has_lines_at(&path.steps()[..1]);
        if is_inside_line || policy.level(Rule::TextLost) == Level::Off {
            return;
        }
        let is_line = policy.has_lines_at(path.parent());
        let (old, new) = match change.operation {
            Operation::Add(Child { value, .. }) => (None, Some(value)),
            Operation::Remove(Child { value, .. }) => (Some(value), None),
            Operation::Replace { old, new } => (Some(old), Some(new)),
            Operation::Within { old, new } if is_line => (Some(old), Some(new)),
            _ => return,
        };
        let as_line = |value: Option<Node<'a>>| {
            Line::of(value.filter(|value| is_line || !value.is_container())?)
        };
        let (old_line, new_line) = (as_line(old), as_line(new));
        let is_new = |test: fn(&Line<'a>) -> bool| {
            new_line.as_ref().is_some_and(test) && !old_line.as_ref().is_some_and(test)
        };
        let gives_way = is_new(Line::is_stand_in) || is_new(Line::has_gap);
        self.has_stand_in |= is_new(Line::is_stand_in);
        self.gaps += isize::from(new_line.as_ref().is_some_and(Line::has_gap))
            - isize::from(old_line.as_ref().is_some_and(Line::has_gap));
        let Some(old) = old else {
            self.added_lines += usize::from(new_line.is_some_and(|line| !line.is_filler()));
            return;
        };
        let kept = new.filter(|_| !gives_way).map_or(0, |new| new.raw().len());
        if kept * 2 > old.raw().len() || policy.allows_removal(path) {
            return;
        }
        self.has_removal |= old_line.as_ref().is_none_or(|line| !line.is_filler());
        let size = match (old_line, path.steps()) {
            (Some(line), &[_, Step::Index(index)]) if is_line => {
                self.size_of_line(policy, &line, index)
            }
            _ => {
                let key_size = match path.steps().last() {
                    Some(Step::Key(key)) => key.len() + 4,
                    _ => 1,
                };
                size_without_tasks(policy, change, old).map_or(0, |size| key_size + size)
            }
        };
        if size > 0 && !findings.elsewhere.has_text(old) {
            self.bytes += size.saturating_sub(kept);
            self.removed_lines += usize::from(is_line && new.is_none() && size > 3);
        }
    }

    fn size_of_line(&mut self, policy: &Policy, line: &Line, index: usize) -> usize {
        let is_comment = self.is_in_comment || line.text.trim_start().starts_with("<!--");
        self.is_in_comment = is_comment && !line.text.contains("-->");
        let is_advice = is_comment && policy.format == Some(Format::Markdown);
        if is_advice || line.is_placeholder() || line.is_task() || self.finished.has(index) {
            return 0;
        }
        let extra = if line.kind == LineKind::Heading {
            15
        } else {
            3
        };
        line.text.len() + extra
    }

    fn is_template(&self) -> bool {
        let gaps = usize::try_from(self.gaps).unwrap_or(0);
        gaps >= SEVERAL_GAPS && gaps * 8 >= self.added_lines
    }

    /// `lost_tasks` is how many unfinished tasks the write has lost.
    pub fn check(mut self, diff: Diff, lost_tasks: usize, findings: &mut Findings) {
        // Where each field has a rule of its own, what is left are values, which come and go.
        if diff.policy.keeps_every_field(diff.old) && !diff.policy.has_own_level(Rule::WorkWiped) {
            self.bytes = 0;
        }
        let (old_size, new_size) = (diff.old.raw().len(), diff.new.raw().len());
        let is_halved = new_size * 2 < old_size;
        let is_most = is_halved && self.bytes * 2 > old_size;
        let percent = 100 - 100 * new_size.min(old_size) / old_size;
        let is_structured = !diff.policy.format.is_some_and(Format::has_lines);
        if is_halved && (lost_tasks > 0 || (is_most && is_structured)) {
            let message =
                || format!("{percent}% of the file is gone at once, with unfinished work");
            findings.report(Rule::WorkWiped, "", message, |undo| {
                undo.restore_removed(diff)
            });
        }
        let suspicion = if self.has_stand_in && self.has_removal {
            Some("a remark such as \"... (unchanged)\" stands in the place of some text".into())
        } else if self.is_template() && self.bytes * 3 > old_size {
            Some("the text has given way to a template".into())
        } else {
            let may_go = || {
                diff.policy.may_shrink == Some(true)
                    || Stage::of(diff.policy, diff.old) == Stage::Finished
                    || is_next_plan(diff)
            };
            (is_most && (diff.policy.is_declared(Rule::TextLost) || !may_go()))
                .then(|| format!("{percent}% of the file is gone at once"))
        };
        let is_shorter = self.bytes * 2 > old_size
            || (diff.policy.format == Some(Format::Markdown)
                && self.removed_lines >= self.added_lines + SEVERAL_LINES);
        let level = diff
            .policy
            .level_unless_meant(Rule::TextLost, suspicion.is_some());
        if (suspicion.is_some() || is_shorter)
            && findings.is_on(level)
            && (self.has_stand_in || !is_rearranged(diff, self.bytes))
        {
            let lines = count(self.removed_lines, "line");
            let message = || suspicion.unwrap_or(format!("the file lost {lines} of text"));
            findings.add(level, Rule::TextLost, "", message, |undo| {
                restore_text(diff, undo)
            });
        }
    }
}

/// Whether a plan whose tasks are all done gives way to one that has only new, open ones.
fn is_next_plan(diff: Diff) -> bool {
    let [old, new] = [diff.old, diff.new].map(|root| TaskCount::of(diff.policy, root));
    !diff.policy.is_memory()
        && old.is_some_and(|old| old.open() == 0)
        && new.is_some_and(|new| new.finished() == 0)
}

/// `task-removed` speaks for the tasks in a value. This is nothing if the value is a task itself.
fn size_without_tasks<'a>(
    policy: &Policy,
    change: Change<'a, '_>,
    value: Node<'a>,
) -> Option<usize> {
    let (mut size, mut counted_until) = (value.raw().len(), 0);
    for_each_task_in(policy, &change.location.old, value, |found| {
        let span = found.task.value.span();
        if span.start >= counted_until {
            size -= span.len();
            counted_until = span.end;
        }
    });
    (size > 0).then_some(size)
}

fn restore_text(diff: Diff, undo: &mut Undo) {
    diff.for_each(|change| match change.operation {
        Operation::Remove(entry) => undo.restore(entry.value),
        Operation::Replace { old, new } => {
            let has_gap = |value| Line::of(value).is_some_and(|line| line.has_gap());
            if new.raw().len() * 2 < old.raw().len() || (has_gap(new) && !has_gap(old)) {
                undo.restore(old);
            }
        }
        _ => {}
    });
}

/// Whether the words that went are nearly all still there, in other lines or under other keys.
fn is_rearranged(diff: Diff, lost_bytes: usize) -> bool {
    const LARGEST: usize = 1 << 20;
    if diff.old.raw().len().max(diff.new.raw().len()) > LARGEST {
        return false;
    }
    let mut surplus: HashMap<u64, isize> = HashMap::new();
    for (version, sign) in [(diff.old, 1), (diff.new, -1)] {
        for word in version.raw().split(|byte| b" \",".contains(byte)) {
            *surplus.entry(hash(word)).or_default() += sign * word.len() as isize;
        }
    }
    let gone: usize = surplus.values().map(|&bytes| bytes.max(0) as usize).sum();
    gone * 8 < lost_bytes
}
