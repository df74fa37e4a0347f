//! Where a document stands in a sequence, and the two whole moves: on to the next step, and back to the start.

use serde_json::{Map, Value};

use super::salvage::assign;
use crate::{
    policy::{Policy, Sequence, fold, fold_name},
    text::quote,
};

pub struct Progress<'a> {
    pub sequence: &'a Sequence,
    /// The field as written, if it is there.
    pub value: Option<&'a Value>,
    /// For a value outside the sequence: the furthest completed step, or the end if no required one is left.
    pub position: usize,
    pub(super) completed: Vec<Listed<'a>>,
    pub(super) pending: Vec<Listed<'a>>,
    pub(super) has_pending_list: bool,
    has_completed_list: bool,
}

/// The first entry of a list that names one step.
pub(super) struct Listed<'a> {
    pub position: usize,
    pub index: usize,
    pub entry: &'a Value,
}

impl<'a> Progress<'a> {
    /// The progress of the whole run, if the policy has a sequence for that.
    pub fn of_run(policy: &'a Policy, root: &'a Value) -> Option<Self> {
        let sequence = policy.phases()?;
        Some(Self::of(
            sequence,
            root.pointer(holder(sequence))?.as_object()?,
        ))
    }

    pub(super) fn of(sequence: &'a Sequence, holder: &'a Map<String, Value>) -> Self {
        let list = |key: &Option<String>| holder.get(key.as_ref()?)?.as_array();
        let steps_in = |key| {
            let mut steps: Vec<Listed> = Vec::new();
            for (index, entry) in list(key).into_iter().flatten().enumerate() {
                if let Some(position) = sequence
                    .position(entry)
                    .filter(|&at| at > 0 && steps.iter().all(|s| s.position != at))
                {
                    steps.push(Listed {
                        position,
                        index,
                        entry,
                    });
                }
            }
            steps
        };
        let (completed, pending) = (steps_in(&sequence.completed), steps_in(&sequence.pending));
        let value = sequence.key().and_then(|key| holder.get(&key));
        let position = sequence
            .position(value.unwrap_or(&Value::Null))
            .unwrap_or_else(|| {
                let furthest = completed
                    .iter()
                    .map(|step| step.position)
                    .max()
                    .unwrap_or(0);
                let nothing_to_go_by = sequence.completed.is_none() && sequence.finished.is_some();
                if nothing_to_go_by || sequence.required().all(|at| at <= furthest) {
                    sequence.end()
                } else {
                    furthest
                }
            });
        let (has_completed_list, has_pending_list) = (
            list(&sequence.completed).is_some(),
            list(&sequence.pending).is_some(),
        );
        Self {
            sequence,
            value,
            position,
            completed,
            pending,
            has_completed_list,
            has_pending_list,
        }
    }

    pub fn shown(&self) -> &'a Value {
        self.value.unwrap_or(&Value::Null)
    }

    /// The step's own name, however the file spells it.
    pub fn name(&self) -> &'a str {
        self.sequence
            .step(self.position)
            .unwrap_or(if self.position == 0 {
                "not started"
            } else {
                "finished"
            })
    }

    pub fn is_outside(&self) -> bool {
        self.sequence.position(self.shown()).is_none()
    }

    pub fn has_completed(&self, position: usize) -> bool {
        match self.sequence.completed {
            Some(_) => self.completed.iter().any(|step| step.position == position),
            None => position < self.position,
        }
    }

    pub(super) fn is_pending(&self, position: usize) -> bool {
        self.pending.iter().any(|step| step.position == position)
    }

    /// The first required step in `from..to` that is not completed. With no list to say so, leaving a step completes it.
    pub(super) fn first_missing(&self, from: usize, to: usize) -> Option<&'a str> {
        let done = |at| {
            if self.sequence.completed.is_some() {
                self.has_completed(at)
            } else {
                at == from
            }
        };
        self.sequence
            .required()
            .find(|&at| (from..to).contains(&at) && !done(at))
            .and_then(|at| self.sequence.step(at))
    }

    pub(super) fn disagreement(&self) -> Option<String> {
        if !self.has_completed_list {
            return None;
        }
        let now = quote(self.shown());
        (1..self.sequence.end()).find_map(|at| {
            let (step, required) = (
                self.sequence.step(at)?,
                self.sequence.required().any(|required| required == at),
            );
            Some(match (self.has_completed(at), self.is_pending(at)) {
                (true, true) => format!("{step} is both completed and pending"),
                (true, _) if at > self.position => {
                    format!("{step} is completed, but the run is at {now}")
                }
                (false, _) if required && at < self.position => {
                    format!("the run is at {now}, but {step} is not completed")
                }
                (false, false) if required && self.has_pending_list => {
                    format!("{step} is neither completed nor pending")
                }
                _ => return None,
            })
        })
    }

    /// A step's name as the file has it, or else in the same column of names as the current step.
    fn spelling(&self, position: usize) -> Option<Value> {
        let listed = self
            .pending
            .iter()
            .chain(&self.completed)
            .find(|step| step.position == position);
        let mut known =
            std::iter::once(self.shown()).chain(self.completed.iter().map(|step| step.entry));
        let column = known.find_map(|value| {
            self.sequence
                .names(self.sequence.position(value)?)
                .iter()
                .position(|name| fold_name(name) == fold(value))
        });
        let names = self.sequence.names(position);
        listed
            .map(|step| step.entry.clone())
            .or_else(|| Some((*names.get(column.unwrap_or(0)).or(names.first())?).into()))
    }
}

/// The pointer of the object that holds the sequence's field and lists.
fn holder(sequence: &Sequence) -> &str {
    sequence
        .field
        .as_str()
        .rsplit_once('/')
        .map_or("", |(parent, _)| parent)
}

fn list_mut<'v>(
    root: &'v mut Value,
    sequence: &Sequence,
    key: &Option<String>,
) -> Option<&'v mut Vec<Value>> {
    let holder = root.pointer_mut(holder(sequence))?.as_object_mut()?;
    holder
        .entry(key.as_ref()?)
        .or_insert_with(|| Value::Array(Vec::new()))
        .as_array_mut()
}

/// Finishes the current step and starts the next one that is not completed.
pub fn advance(policy: &Policy, root: &Value) -> Result<Value, &'static str> {
    let progress = Progress::of_run(policy, root).ok_or("its rules have no sequence of phases")?;
    let (sequence, at) = (progress.sequence, progress.position);
    let next = (at + 1..sequence.end()).find(|&next| !progress.has_completed(next));
    let value = next
        .and_then(|next| progress.spelling(next))
        .or_else(|| sequence.finished.clone().map(Value::from));
    let value = value
        .filter(|_| at < sequence.end())
        .ok_or("the run is already finished")?;

    let mut new = root.clone();
    assign(&mut new, sequence.field.as_str(), Some(value));
    if at > 0 {
        if let Some(completed) = list_mut(&mut new, sequence, &sequence.completed)
            .filter(|_| !progress.has_completed(at))
        {
            completed.push(progress.shown().clone());
        }
        if progress.has_pending_list
            && let Some(pending) = list_mut(&mut new, sequence, &sequence.pending)
        {
            pending.retain(|entry| {
                sequence
                    .position(entry)
                    .is_none_or(|step| step != at && !progress.has_completed(step))
            });
        }
    }
    Ok(new)
}

/// Sets the sequence back to its start, and resets what the policy's `restart` table names.
pub fn restart(policy: &Policy, root: &Value) -> Result<Value, &'static str> {
    let (mut new, progress) = (root.clone(), Progress::of_run(policy, root));
    if progress.is_none() && policy.restart.is_empty() {
        return Err("its rules have no sequence and no `restart` table");
    }
    if let Some(progress) = progress {
        let sequence = progress.sequence;
        assign(&mut new, sequence.field.as_str(), Some(Value::Null));
        list_mut(&mut new, sequence, &sequence.completed).map(Vec::clear);
        if let Some(pending) = list_mut(&mut new, sequence, &sequence.pending) {
            *pending = (1..sequence.end())
                .filter_map(|at| progress.spelling(at))
                .collect();
        }
    }
    for (pattern, value) in &policy.restart {
        for (path, _) in pattern.select(root) {
            assign(&mut new, &path, Some(value.clone()));
        }
    }
    Ok(new)
}
