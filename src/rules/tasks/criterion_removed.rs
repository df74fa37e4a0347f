//! `criterion-removed`: a task has lost one of its criteria in the very write that marks it as done.

use super::{Tasks, removed::line_of, reopened::changed_state};
use crate::{
    diff::{Change, Operation},
    document::{Line, Node, Step},
    policy::{Level, Rule},
    rules::findings::Findings,
    task::{Task, Words, quote},
};

/// The name of a list of criteria has one of these.
const NAMES: [&str; 4] = ["criteri", "accept", "requirement", "steps"];
/// A criterion was reworded if one new phrase has this percentage of its words.
const REWORDED: usize = 60;

pub fn check<'a>(tasks: &mut Tasks<'a, '_>, change: Change<'a, '_>, findings: &mut Findings) {
    let (policy, path) = (findings.policy, &change.location.old);
    if policy.level(Rule::CriterionRemoved) == Level::Off {
        return;
    }
    let line = line_of(path).filter(|_| policy.has_lines_at(path.parent()));
    let Operation::Remove(removed) = change.operation else {
        if line.is_some() && changed_state(policy, change).is_some_and(|(_, new)| new.is_done) {
            tasks.ticked_line = line;
        }
        return;
    };
    let task = match line {
        Some(line) => ticked_above(tasks, change, line),
        None => finished_record(change),
    };
    let Some(task) = task.filter(|_| !findings.has_reported_since_mark()) else {
        return;
    };
    let (phrases, value) = (tasks.additions.phrases(), removed.value);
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
fn ticked_above<'a>(tasks: &Tasks, change: Change<'a, '_>, line: usize) -> Option<Node<'a>> {
    let (task, outline) = (tasks.ticked_line?, tasks.lines.outline());
    let label = outline.parent(line)?;
    if label == task || outline.owner(line) != Some(task) {
        return None;
    }
    let (lines, _) = change.location.parents.last()?;
    names_criteria(&Line::of(lines.entries().nth(label)?)?.text)
        .then(|| lines.entries().nth(task))?
}
