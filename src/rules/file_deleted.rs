//! `file-deleted`: no regular file is there any more, and its work was neither finished nor moved.

use super::{
    Elsewhere,
    stage::{Stage, is_mostly_tasks},
    verdict::{Verdict, Violation},
};
use crate::{
    document::Document,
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
            if Stage::of(policy, last.root()) == Stage::Finished
                && !policy.has_own_level(Rule::FileDeleted) => {}
        Some(last) => verdict = judge_unless_moved(policy, last, what, elsewhere),
        None => verdict.add(
            policy.level(Rule::FileDeleted),
            Violation::new(Rule::FileDeleted, "", what),
        ),
    }
    // A file that is put back loses no task.
    if !verdict.passes() {
        verdict.warnings.clear();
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
        open += usize::from(!found.is_finished);
        if found.is_finished || elsewhere.has_task(&found.task) {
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
            && (elsewhere.has_text(last.root())
                || (open > 0 && is_mostly_tasks(policy, last.root()))));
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
    if level >= Level::Warn && policy.level(Rule::TaskRemoved) >= Level::Warn {
        verdict.warnings.extend(named);
    }
    verdict
}
