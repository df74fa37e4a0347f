//! Says whether a file still holds work to go on with.

use super::{Progress, tasks::FinishedLines};
use crate::{
    document::{Format, LINES, Line, Node},
    policy::{Level, Policy, Rule},
    task::for_each_task,
};

/// How far the work in a file has come. A folder's is the greatest of its files'.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// It has notes, and no tasks to go by.
    Unknown,
    Finished,
    Unfinished,
}

impl Stage {
    pub fn of(policy: &Policy, root: Node) -> Self {
        let mut has_open_task = false;
        for_each_task(policy, root, |found| has_open_task |= !found.is_finished);
        match Progress::of_run(policy, root) {
            Some(run) if run.position > run.sequence.steps.len() => Self::Finished,
            Some(_) => Self::Unfinished,
            None if has_open_task => Self::Unfinished,
            None if is_mostly_tasks(policy, root) => Self::Finished,
            // Nothing says that this state is no longer needed.
            None if policy.level(Rule::FileDeleted) == Level::Reject
                && policy.is_json_object(root) =>
            {
                Self::Unfinished
            }
            None => Self::Unknown,
        }
    }
}

/// A file of notes may have a few tasks too. Here they make up a quarter of it or more.
pub(super) fn is_mostly_tasks(policy: &Policy, root: Node) -> bool {
    let mut size = 0;
    match root
        .get(LINES)
        .filter(|_| policy.format.is_some_and(Format::has_lines))
    {
        Some(lines) => {
            let finished = FinishedLines::of(root);
            let is_of_task =
                |(index, line): &(usize, Node)| Line::task(*line).is_some() || finished.has(*index);
            let of_tasks = lines.entries().enumerate().filter(is_of_task);
            size = of_tasks.map(|(_, line)| line.raw().len()).sum();
        }
        None => for_each_task(policy, root, |found| {
            if !found.is_subtask {
                size += found.task.value.raw().len().max(found.task.words.len());
            }
        }),
    }
    size * 4 >= root.raw().len()
}
