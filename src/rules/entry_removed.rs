//! `entry-removed`: a value has left an `append_only` array. Order and repeats are free.

use std::collections::HashSet;

use super::findings::Findings;
use crate::{
    diff::{Change, Operation},
    document::{Kind, Node, Step, hash},
    policy::{Policy, Rule, Sequence, fold},
    task::quote,
};

#[derive(Default)]
pub struct EntryRemoved {
    /// For each array that the diff is inside and that has lost an entry: its offset in the new
    /// text, and the values that it has now.
    present: Vec<(usize, HashSet<u64, foldhash::fast::FixedState>)>,
}

impl EntryRemoved {
    pub fn check(&mut self, change: Change, findings: &mut Findings) {
        match change.operation {
            Operation::Remove(entry) if entry.key.is_none() => {
                self.check_removal(entry.value, change, findings)
            }
            Operation::Within { new, .. } => {
                self.present.pop_if(|(array, _)| *array == new.span().start);
            }
            _ => {}
        }
    }

    fn check_removal(&mut self, entry: Node, change: Change, findings: &mut Findings) {
        let (policy, path) = (findings.policy, &change.location.old);
        let is_record = policy
            .record_key(path.parent())
            .is_some_and(|key| entry.get(key).is_some());
        let Some(&(_, array)) = change.location.parents.last() else {
            return;
        };
        if is_record || !policy.is_append_only(path.parent()) {
            return;
        }
        let sequence = sequence_listed_at(policy, path.parent());
        let offset = array.span().start;
        if self
            .present
            .last()
            .is_none_or(|(known, _)| *known != offset)
        {
            let mut values = HashSet::default();
            for entry in array.entries() {
                values.insert(identity(sequence, entry));
            }
            self.present.push((offset, values));
        }
        if self
            .present
            .last()
            .is_some_and(|(_, values)| !values.contains(&identity(sequence, entry)))
        {
            findings.report_removal(&[Rule::EntryRemoved], path, entry, || {
                format!("{} left this append-only list", quote(entry))
            });
        }
    }
}

/// In a sequence's own list, a step stays the same under any of its names.
fn identity(sequence: Option<&Sequence>, entry: Node) -> u64 {
    match sequence.filter(|_| entry.kind() == Kind::String) {
        Some(sequence) => hash(sequence.position(entry).ok_or_else(|| fold(entry))),
        None => entry.fingerprint(),
    }
}

fn sequence_listed_at<'a>(policy: &'a Policy, list: &[Step]) -> Option<&'a Sequence> {
    let (Step::Key(key), holder) = list.split_last()? else {
        return None;
    };
    policy.sequences().find(|sequence| {
        sequence.field.matches_parent(holder) && sequence.list_keys().any(|list| list == key)
    })
}
