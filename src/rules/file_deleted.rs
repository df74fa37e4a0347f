//! `file-deleted`: no regular file is there any more, and its work was neither finished nor moved.

use super::{
    Elsewhere, Progress,
    tasks::FinishedLines,
    verdict::{Verdict, Violation},
};
use crate::{
    document::{Document, LINES, Line, Node},
    policy::{Level, Policy, Rule},
    task::for_each_task,
    text::{count, json},
};

const MOST_NAMED: usize = 100;

/// `last` is the file's last good version, and `what` says what is in its place.
pub fn judge_deletion(
    policy: &Policy,
    last: Option<&Document>,
    what: &str,
    elsewhere: &Elsewhere,
) -> Verdict {
    let mut verdict = Verdict::default();
    match last {
        Some(last)
            if Stage::of(policy, last) == Stage::Finished
                && !policy.has_own_level(Rule::FileDeleted) => {}
        Some(last) => verdict = judge_unless_moved(policy, last, what, elsewhere),
        None => verdict.add(
            policy.level(Rule::FileDeleted),
            Violation::new(Rule::FileDeleted, "", what),
        ),
    }
    verdict
}

/// The same for a file that counts even if it is finished, as the rest of its folder is not.
pub fn judge_unless_moved(
    policy: &Policy,
    last: &Document,
    what: &str,
    elsewhere: &Elsewhere,
) -> Verdict {
    let (level, mut verdict) = (policy.level(Rule::FileDeleted), Verdict::default());
    let (mut open, mut lost, mut named) = (0, 0, Vec::new());
    for_each_task(policy, last.root(), |found| {
        open += usize::from(!found.task.is_done);
        if found.task.is_done || elsewhere.has_task(&found.task) {
            return;
        }
        lost += 1;
        if named.len() < MOST_NAMED {
            let message = format!("the unfinished task {} is gone", json(&found.task.name()));
            named.push(Violation::new(
                Rule::TaskRemoved,
                &found.path.to_string(),
                message,
            ));
        }
    });
    // A tool looks for its state in one place, so a copy of some of that state is no move.
    let has_moved = elsewhere.has_whole_file
        || (level == Level::Warn
            && lost == 0
            && (elsewhere.has_text(last.root()) || (open > 0 && is_mostly_tasks(policy, last))));
    if has_moved && !policy.has_own_level(Rule::FileDeleted) {
        return verdict;
    }
    if last.format().has_lines() && last.source().trim_ascii().is_empty() && level < Level::Reject {
        return verdict;
    }
    let message = match lost {
        0 => what.to_owned(),
        _ => format!("{what}, with {}", count(lost, "unfinished task")),
    };
    verdict.add(level, Violation::new(Rule::FileDeleted, "", message));
    if level == Level::Warn && policy.level(Rule::TaskRemoved) >= Level::Warn {
        verdict.warnings.extend(named);
    }
    verdict
}

/// How far the work in a file has come. A folder's is the greatest of its files'.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// It has notes, and no tasks to go by.
    Unknown,
    Finished,
    Unfinished,
}

impl Stage {
    pub fn of(policy: &Policy, document: &Document) -> Self {
        let mut has_open_task = false;
        for_each_task(policy, document.root(), |found| {
            has_open_task |= !found.task.is_done
        });
        match Progress::of_run(policy, document.root()) {
            Some(run) if run.position > run.sequence.steps.len() => Self::Finished,
            Some(_) => Self::Unfinished,
            None if has_open_task => Self::Unfinished,
            None if is_mostly_tasks(policy, document) => Self::Finished,
            // Nothing says that this state is no longer needed.
            None if policy.level(Rule::FileDeleted) == Level::Reject
                && document.is_json_object() =>
            {
                Self::Unfinished
            }
            None => Self::Unknown,
        }
    }
}

/// A file of notes may have a few tasks too. Here they make up a quarter of it or more.
fn is_mostly_tasks(policy: &Policy, document: &Document) -> bool {
    let root = document.root();
    let mut size = 0;
    match root.get(LINES).filter(|_| document.format().has_lines()) {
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
