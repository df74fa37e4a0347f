//! `file-deleted`: no regular file is there any more.

use super::verdict::{Verdict, Violation};
use crate::{
    document::{Document, Format},
    policy::{Level, Policy, Rule},
    task::for_each_task,
};

/// `last` is the file's last good version. A plan whose tasks are all done may be archived.
pub fn judge_deletion(policy: &Policy, last: Option<&Document>, message: &str) -> Verdict {
    let mut level = policy.level(Rule::FileDeleted);
    if last.is_some_and(|last| is_finished_plan(policy, last))
        && policy.level(Rule::TaskRemoved) != Level::Reject
    {
        level = level.min(Level::Warn);
    }
    let mut verdict = Verdict::default();
    verdict.add(level, Violation::new(Rule::FileDeleted, "", message));
    verdict
}

fn is_finished_plan(policy: &Policy, plan: &Document) -> bool {
    let (mut done, mut open) = (0, 0);
    for_each_task(policy, plan.root(), |found| match found.task.is_done {
        true => done += 1,
        false => open += 1,
    });
    plan.format() == Format::Markdown && done > 0 && open == 0
}
