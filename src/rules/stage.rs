//! Says whether a file still holds work to go on with.

use super::{
    Progress,
    tasks::{FinishedLines, line_of},
};
use crate::{
    document::{FRONT_MATTER, Format, LINES, Line, Node, Path},
    policy::{Level, Policy, Rule},
    task::{Block, for_each_task, for_each_task_in},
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
        // A block with no status is never marked as done.
        let mut blocks = Block::in_file(policy, root).into_iter().flatten();
        has_open_task |=
            blocks.any(|it| it.is_task && it.has_status && !it.task.is_done && !it.is_sample());
        // Front matter may give the status of the whole file, or list its tasks.
        let mut has_stated_task = false;
        if let Some(front_matter) = root
            .get(FRONT_MATTER)
            .filter(|_| policy.format == Some(Format::Markdown))
        {
            for_each_task_in(
                policy,
                &Path::default().field(FRONT_MATTER),
                front_matter,
                |found| {
                    has_stated_task = true;
                    has_open_task |= !found.is_finished;
                },
            );
        }
        match Progress::of_run(policy, root) {
            Some(run) if run.position > run.sequence.steps.len() => Self::Finished,
            Some(_) => Self::Unfinished,
            None if has_open_task || policy.is_memory() => Self::Unfinished,
            None if has_stated_task || is_mostly_tasks(policy, root) => Self::Finished,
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

/// How many open tasks it has, apart from the samples of a template.
pub fn open_tasks(policy: &Policy, root: Node) -> usize {
    let (finished, mut open) = (FinishedLines::of(root), 0);
    for_each_task(policy, root, |found| {
        let is_sample = Line::task(found.task.value).is_some_and(|line| line.is_placeholder())
            || line_of(policy, found.path).is_some_and(|line| finished.has(line));
        open += usize::from(!found.is_finished && !is_sample);
    });
    open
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
