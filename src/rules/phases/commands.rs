//! The two whole moves in a sequence: on to the next step, and back to the start.

use serde_json::Value;

use super::progress::Progress;
use crate::{
    document::{Builder, Kind, Node, Tree, child},
    edit::{self, EditError},
    policy::{Policy, fold, fold_name},
};

/// Finishes the current step and starts the next one that is not completed.
pub fn advance(policy: &Policy, tree: &Tree) -> Result<Tree, EditError> {
    let refusal = |why: &str| EditError::DoesNotFit(why.into());
    let progress = Progress::of_run(policy, tree.root());
    let progress = progress.ok_or_else(|| refusal("its rules have no sequence of phases"))?;
    let (sequence, at) = (progress.sequence, progress.position);
    let next = (at + 1..sequence.end()).find(|&next| !progress.has_completed(next));
    let value = next
        .map(|next| spelling(&progress, next))
        .or_else(|| sequence.finished.clone().map(Value::from));
    let value = value
        .filter(|_| at < sequence.end())
        .ok_or_else(|| refusal("the run is already finished"))?;

    let mut new = edit::set(tree, sequence.field.as_str(), value.to_string().as_bytes())?;
    if at == 0 {
        return Ok(new);
    }
    if let Some(key) = sequence
        .completed
        .as_ref()
        .filter(|_| !progress.has_completed(at))
    {
        let entries = progress.completed_list.into_iter().flat_map(Node::entries);
        new = edit::set(
            &new,
            &child(sequence.holder(), key),
            &list(entries.chain(progress.value)),
        )?;
    }
    if let Some((key, pending)) = sequence.pending.as_ref().zip(progress.pending_list) {
        let is_to_do = |entry: &Node| {
            sequence
                .position(*entry)
                .is_none_or(|step| step != at && !progress.has_completed(step))
        };
        new = edit::set(
            &new,
            &child(sequence.holder(), key),
            &list(pending.entries().filter(is_to_do)),
        )?;
    }
    Ok(new)
}

/// Sets the sequence back to its start, and resets what the policy's `restart` table names.
pub fn restart(policy: &Policy, tree: &Tree) -> Result<Tree, EditError> {
    let mut resets: Vec<(String, Value)> = Vec::new();
    if let Some(progress) = Progress::of_run(policy, tree.root()) {
        let sequence = progress.sequence;
        let all_steps = (1..sequence.end())
            .map(|at| spelling(&progress, at))
            .collect();
        resets.push((sequence.field.as_str().into(), Value::Null));
        for (key, steps) in [
            (&sequence.completed, Vec::new()),
            (&sequence.pending, all_steps),
        ] {
            if let Some(key) = key {
                resets.push((child(sequence.holder(), key), steps.into()));
            }
        }
    } else if policy.restart.is_empty() {
        return Err(EditError::DoesNotFit(
            "its rules have no sequence and no `restart` table".into(),
        ));
    }
    let mut new = tree.clone();
    for (pointer, value) in resets {
        new = edit::set(&new, &pointer, value.to_string().as_bytes())?;
    }
    for (pattern, value) in &policy.restart {
        new = edit::replace_all(&new, pattern, value.to_string().as_bytes())?;
    }
    Ok(new)
}

fn list<'a>(entries: impl Iterator<Item = Node<'a>>) -> Vec<u8> {
    let mut json = Builder::default();
    json.open(Kind::Array);
    entries.for_each(|entry| json.value(entry));
    json.close(Kind::Array);
    json.into_json()
}

/// A step's name as the file has it, or else in the same column of names as the current step, so
/// that a run in English stays in English.
fn spelling(progress: &Progress, position: usize) -> Value {
    let sequence = progress.sequence;
    let mut listed = progress.pending.iter().chain(&progress.completed);
    if let Some(step) = listed.find(|step| step.position == position) {
        return step.entry.to_value();
    }
    let mut in_use = progress
        .value
        .into_iter()
        .chain(progress.completed.iter().map(|step| step.entry));
    let column = in_use.find_map(|value| {
        let names = sequence.names(sequence.position(value)?);
        names.iter().position(|name| fold_name(name) == fold(value))
    });
    let names = sequence.names(position);
    names
        .get(column.unwrap_or(0))
        .or(names.first())
        .copied()
        .into()
}
