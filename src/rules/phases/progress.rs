//! Where a document stands in a sequence.

use serde_json::Value;

use crate::{
    document::Node,
    policy::{Policy, Sequence, fold},
};

pub struct Progress<'a> {
    pub sequence: &'a Sequence,
    /// The field as written, if it is there.
    pub value: Option<Node<'a>>,
    /// For a value outside the sequence: the furthest completed step, or the end if no required one
    /// is left.
    pub position: usize,
    pub(super) completed_list: Option<Node<'a>>,
    pub(super) pending_list: Option<Node<'a>>,
    pub(super) completed: Vec<Listed<'a>>,
    pub(super) pending: Vec<Listed<'a>>,
}

/// The first entry of a list that names one step.
pub(super) struct Listed<'a> {
    pub position: usize,
    pub index: usize,
    pub entry: Node<'a>,
}

impl<'a> Progress<'a> {
    /// The progress of the whole run, if the policy has a sequence for that.
    pub fn of_run(policy: &'a Policy, root: Node<'a>) -> Option<Self> {
        let sequence = policy.phases()?;
        let holder = root
            .pointer(sequence.holder())
            .filter(|holder| holder.is_object())?;
        Some(Self::of(sequence, holder))
    }

    /// `holder` is the object with the sequence's field and lists.
    pub fn of(sequence: &'a Sequence, holder: Node<'a>) -> Self {
        let list = |key: &Option<String>| holder.get(key.as_ref()?).filter(|list| list.is_array());
        let (completed_list, pending_list) = (list(&sequence.completed), list(&sequence.pending));
        let completed = steps_in(sequence, completed_list);
        let value = holder.get(sequence.key());
        let position = value
            .map_or(Some(0), |value| sequence.position(value))
            .unwrap_or_else(|| {
                let furthest = completed
                    .iter()
                    .map(|step| step.position)
                    .max()
                    .unwrap_or(0);
                let can_only_mean_finished =
                    sequence.completed.is_none() && sequence.finished.is_some();
                if can_only_mean_finished || sequence.required().all(|at| at <= furthest) {
                    sequence.end()
                } else {
                    furthest
                }
            });
        let pending = steps_in(sequence, pending_list);
        Self {
            sequence,
            value,
            position,
            completed_list,
            pending_list,
            completed,
            pending,
        }
    }

    /// Whether the field or a list differs between two versions of their object.
    pub fn differs(sequence: &Sequence, old: Node, new: Node) -> bool {
        let mut keys = sequence.list_keys().chain([sequence.key()]);
        keys.any(|key| old.get(key).map(Node::raw) != new.get(key).map(Node::raw))
    }

    /// Whether the document was plainly written for this sequence: its field holds a step's own
    /// name, or its lists name most of the steps. One other name alone, such as "review", may be
    /// chance.
    pub fn is_recognisable(&self) -> bool {
        let is_listed = |at: &usize| {
            self.completed
                .iter()
                .chain(&self.pending)
                .any(|step| step.position == *at)
        };
        let listed = (1..self.sequence.end()).filter(is_listed).count();
        self.value
            .is_some_and(|value| self.sequence.steps.contains(&fold(value)))
            || listed * 2 > self.sequence.steps.len()
    }

    /// The field as written, for a report.
    pub fn shown(&self) -> Value {
        self.value.map_or(Value::Null, Node::to_small_value)
    }

    pub(super) fn quote(&self) -> String {
        self.value.map_or("null".into(), Node::quote)
    }

    /// The step's own name, however the file spells it.
    pub fn name(&self) -> &'a str {
        let outside = if self.position == 0 {
            "not started"
        } else {
            "finished"
        };
        self.sequence.step(self.position).unwrap_or(outside)
    }

    pub fn is_outside(&self) -> bool {
        self.value
            .is_some_and(|value| self.sequence.position(value).is_none())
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

    /// The first required step in `from..to` that is not completed. Where no list says so, leaving
    /// a step completes it.
    pub(super) fn first_missing(&self, from: usize, to: usize) -> Option<&'a str> {
        let is_done = |at| {
            if self.sequence.completed.is_some() {
                self.has_completed(at)
            } else {
                at == from
            }
        };
        let missing = self
            .sequence
            .required()
            .find(|&at| (from..to).contains(&at) && !is_done(at))?;
        self.sequence.step(missing)
    }

    /// Visits the field, and each entry of the lists that names a step.
    pub(super) fn for_each_part(&self, visit: impl FnMut(Node<'a>)) {
        let lists = self.completed_list.into_iter().chain(self.pending_list);
        let steps = lists
            .flat_map(Node::entries)
            .filter(|entry| self.sequence.position(*entry) > Some(0));
        self.value.into_iter().chain(steps).for_each(visit);
    }
}

fn steps_in<'a>(sequence: &Sequence, list: Option<Node<'a>>) -> Vec<Listed<'a>> {
    let mut steps: Vec<Listed> = Vec::new();
    for (index, entry) in list.into_iter().flat_map(Node::entries).enumerate() {
        if let Some(position) = sequence.position(entry)
            && position > 0
            && steps.iter().all(|step| step.position != position)
        {
            steps.push(Listed {
                position,
                index,
                entry,
            });
        }
    }
    steps
}
