//! `records-replaced` in Markdown: most tasks keep their ids, and are now about other things.

use crate::{
    diff::{Change, Diff, Words},
    document::{LINES, Line, LineKind, Node},
    policy::Rule,
    rules::Findings,
};

#[derive(Default)]
pub struct TasksReplaced<'a> {
    replaced: Vec<Node<'a>>,
}

impl<'a> TasksReplaced<'a> {
    pub fn note(&mut self, change: Change<'a, '_>, findings: &Findings) {
        if findings.policy.has_lines_at(change.location.old.parent())
            && let Some((old, new)) = change.values()
            && let Some((before, after)) = Line::of(old).zip(Line::of(new))
            // Agents often write what they did in the place of a task that they tick.
            && after.kind == (LineKind::Task { done: false })
            && before.is_task()
            && !before.is_placeholder()
            && words(&before).likeness(&words(&after)) < Words::ALIKE
        {
            self.replaced.push(old);
        }
    }

    pub fn check(self, diff: Diff, findings: &mut Findings) {
        let Some(lines) = diff.old.get(LINES).filter(|_| self.replaced.len() >= 2) else {
            return;
        };
        let all = lines
            .entries()
            .filter_map(Line::of)
            .filter(Line::is_task)
            .count();
        if self.replaced.len() * 2 > all {
            let message = || {
                format!(
                    "{} of these {all} tasks are now about other things",
                    self.replaced.len()
                )
            };
            findings.report(Rule::RecordsReplaced, "", message, |undo| {
                self.replaced.iter().for_each(|&task| undo.restore(task));
            });
        }
    }
}

fn words(task: &Line) -> Words {
    Words::of(task.id_and_text().1)
}
