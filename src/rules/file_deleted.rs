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
    let (level, mut verdict) = (policy.level(Rule::FileDeleted), Verdict::default());
    let Some(last) = last.filter(|_| level >= Level::Warn) else {
        verdict.add(level, Violation::new(Rule::FileDeleted, "", what));
        return verdict;
    };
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
    if (has_moved || is_finished(policy, last)) && !policy.has_own_level(Rule::FileDeleted) {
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

/// Whether the file holds no work to go on with: its run has ended, or it is a plan whose tasks are all
/// done, or it has no words.
pub fn is_finished(policy: &Policy, document: &Document) -> bool {
    if let Some(progress) = Progress::of_run(policy, document.root()) {
        return progress.position > progress.sequence.steps.len();
    }
    let mut has_open_task = false;
    for_each_task(policy, document.root(), |found| {
        has_open_task |= !found.task.is_done;
    });
    let is_blank = document.format().has_lines() && document.source().trim_ascii().is_empty();
    is_blank || (!has_open_task && is_mostly_tasks(policy, document))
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
