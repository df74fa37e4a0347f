//! `records-replaced` in Markdown: most tasks keep their ids, and are now about other things.

use std::collections::HashSet;

use super::removed_line::removed_line;
use crate::{
    diff::{Change, Diff, Operation},
    document::{Node, hash},
    policy::Rule,
    rules::findings::Findings,
    task::{Task, for_each_task},
};

#[derive(Default)]
pub struct TasksReplaced<'a> {
    /// Each with a hash of its id.
    removed: Vec<(u64, Node<'a>)>,
    added_ids: HashSet<u64>,
}

impl<'a> TasksReplaced<'a> {
    pub fn note(&mut self, change: Change<'a, '_>, findings: &Findings) {
        let id = |line| Task::of(line)?.id.map(hash);
        if let Some((line, _)) = removed_line(findings.policy, change) {
            self.removed.extend(id(line).map(|id| (id, line)));
        } else if let Operation::Add(line) = change.operation
            && !self.removed.is_empty()
        {
            self.added_ids.extend(id(line.value));
        }
    }

    pub fn check(mut self, diff: Diff, findings: &mut Findings) {
        self.removed.retain(|(id, _)| self.added_ids.contains(id));
        let (replaced, mut all) = (self.removed.len(), 0);
        if replaced < 2 {
            return;
        }
        for_each_task(diff.policy, diff.old, |_| all += 1);
        if replaced * 2 > all {
            let message = || format!("{replaced} of these {all} tasks are now about other things");
            findings.report(Rule::RecordsReplaced, "", message, |undo| {
                self.removed
                    .iter()
                    .for_each(|&(_, task)| undo.restore(task));
            });
        }
    }
}
