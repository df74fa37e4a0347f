//! Finds the steps that a write sums up as done. An agent that finishes a phase often ticks the phase,
//! and drops its list of steps without ticking each.

use fixedbitset::FixedBitSet;

use super::change::{changed_state, line_of};
use crate::{
    diff::{Diff, Operation},
    document::{LINES, Line},
    task::{Outline, Phrases, Role, Task, Words},
};

/// A heading names a finished task that has this percentage of its words.
const SAME_NAME: usize = 60;

/// The old lines under a task or a heading that the write marks as done, if it keeps none of the tasks
/// there. To drop only some is to drop a criterion.
pub fn lines(diff: Diff, outline: &Outline) -> FixedBitSet {
    let (mut removed, mut finished) = (
        FixedBitSet::with_capacity(outline.count()),
        Phrases::default(),
    );
    diff.for_each(|change| {
        let now_done = match change.operation {
            Operation::Remove(_) => {
                return removed.extend(line_of(diff.policy, &change.location.old));
            }
            Operation::Add(child) => Task::of(child.value),
            _ => changed_state(diff.policy, change).map(|(_, new)| new),
        };
        if let Some(task) = now_done.filter(|task| task.is_done) {
            finished.add(&task.words);
        }
    });
    let mut collapsed = FixedBitSet::with_capacity(outline.count());
    let old_lines = diff
        .old
        .get(LINES)
        .into_iter()
        .flat_map(|lines| lines.entries());
    for (index, entry) in old_lines.enumerate().filter(|(_, entry)| entry.is_object()) {
        let under = index + 1..outline.whole(index).end;
        let mut tasks = under
            .clone()
            .filter(|&line| outline.role(line) == Role::Task)
            .peekable();
        let is_finished = |line: Line| {
            let name = Words::of(line.id_and_text().1);
            name.count() > 1 && finished.coverage(&name).in_one >= SAME_NAME
        };
        if tasks.peek().is_some()
            && tasks.all(|line| removed[line])
            && Line::of(entry).is_some_and(is_finished)
        {
            collapsed.insert_range(under);
        }
    }
    collapsed
}
