//! `criterion-removed`: a task has lost one of its criteria in the very write that marks it as done.

use super::{
    change::{changed_state, line_of},
    finished_lines::FinishedLines,
};
use crate::{
    diff::{Change, Operation},
    document::{Line, Node, Step},
    policy::{Level, Rule},
    rules::{additions::Additions, findings::Findings},
    task::{Outline, Task, Words, quote},
};

/// The name of a list of criteria has one of these.
const NAMES: [&str; 4] = ["criteri", "accept", "requirement", "steps"];
/// A criterion was reworded if one new phrase has this percentage of its words.
const REWORDED: usize = 60;

/// `ticked_line` is the latest old line that the write has ticked, which this keeps up to date.
pub fn check(
    change: Change,
    additions: &Additions,
    lines: &FinishedLines,
    ticked_line: &mut Option<usize>,
    findings: &mut Findings,
) {
    let (policy, path) = (findings.policy, &change.location.old);
    if policy.level(Rule::CriterionRemoved) == Level::Off {
        return;
    }
    let line = line_of(policy, path);
    let Operation::Remove(removed) = change.operation else {
        if line.is_some() && changed_state(policy, change).is_some_and(|(_, new)| new.is_done) {
            *ticked_line = line;
        }
        return;
    };
    let task = match line {
        Some(line) => {
            ticked_line.and_then(|task| ticked_above(lines.outline(), change, task, line))
        }
        None => finished_record(change),
    };
    let Some(task) = task.filter(|_| !findings.has_reported_since_mark()) else {
        return;
    };
    let (phrases, value) = (additions.phrases(), removed.value);
    let criteria = value.entries().chain(Some(value));
    let is_lost = |criterion: &Node| {
        Line::of(*criterion).is_some_and(|line| {
            !line.is_filler() && phrases.coverage(&Words::of(line.content())).in_one < REWORDED
        })
    };
    for criterion in criteria.filter(is_lost) {
        findings.report_removal(&[Rule::CriterionRemoved], path, value, || {
            let (task, criterion) = (quote(task), quote(criterion));
            format!("{task} was marked as done, and lost the criterion {criterion}")
        });
    }
}

fn names_criteria(text: &str) -> bool {
    let text = text.to_lowercase();
    NAMES.iter().any(|name| text.contains(name))
}

/// The record that this write finishes, if the change makes a list of its criteria shorter.
fn finished_record<'a>(change: Change<'a, '_>) -> Option<Node<'a>> {
    let (steps, parents) = (change.location.old.steps(), &change.location.parents);
    let depth = steps
        .iter()
        .rposition(|step| matches!(step, Step::Key(_)))
        .filter(|&depth| matches!(&steps[depth], Step::Key(key) if names_criteria(key)))?;
    let (old, new) = *parents.get(depth)?;
    let is_finished = !Task::of(old)?.is_done && Task::of(new)?.is_done;
    let is_shorter = |&(old, new): &(Node, Node)| new.entries().count() < old.entries().count();
    (is_finished && parents.get(depth + 1).is_none_or(is_shorter)).then_some(old)
}

/// The task that this write ticks, if the line is under a label such as "Acceptance criteria" in it.
fn ticked_above<'a>(
    outline: &Outline,
    change: Change<'a, '_>,
    task: usize,
    line: usize,
) -> Option<Node<'a>> {
    let label = outline.parent(line)?;
    if label == task || outline.owner(line) != Some(task) {
        return None;
    }
    let (lines, _) = change.location.parents.last()?;
    names_criteria(&Line::of(lines.entries().nth(label)?)?.text)
        .then(|| lines.entries().nth(task))?
}
