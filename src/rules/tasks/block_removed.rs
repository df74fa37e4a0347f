//! `task-removed`, for a task that is a block of lines.

use super::{FinishedLines, removed::is_reworded};
use crate::{
    document::{LINES, Path, Step},
    policy::Rule,
    rules::{additions::Additions, findings::Findings},
    task::Block,
    text::json,
};

pub fn check(additions: &Additions, finished: &FinishedLines, findings: &mut Findings) {
    let (diff, lines) = (additions.diff, Path::default().field(LINES));
    let [Some(old), Some(new)] = [diff.old, diff.new].map(|root| Block::in_file(diff.policy, root))
    else {
        return;
    };
    for (block, partner) in old.iter().zip(Block::partners(&old, &new)) {
        if partner.is_some() || !block.is_task {
            continue;
        }
        let (task, elsewhere) = (block.titled_task(), findings.elsewhere);
        let is_likely_there = is_reworded(&task, additions)
            || elsewhere.has_task(&task)
            || elsewhere.has_task(&block.task)
            || elsewhere.has_text(task.value);
        if block.is_sample() || (is_likely_there && !diff.policy.is_declared(Rule::TaskRemoved)) {
            continue;
        }
        let path = lines.join(Step::Index(block.start));
        let is_open = !task.is_done && !finished.has(block.start);
        let level = findings.lowered_unless(is_open, Rule::TaskRemoved, &path);
        let state = if is_open { "unfinished" } else { "finished" };
        let message = || format!("the {state} task {} is gone", json(&block.task.name()));
        findings.add(level, Rule::TaskRemoved, &path, message, |undo| {
            block.lines.iter().for_each(|&line| undo.restore(line));
        });
    }
}
