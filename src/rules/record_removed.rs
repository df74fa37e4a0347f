//! `record-removed`: an array of `records` has lost one. If another task has taken its id, the tool
//! that reads the file sees no gap, and so that is left to `task-removed`.

use std::collections::HashSet;

use super::{additions::Additions, findings::Findings, tasks::is_reworded};
use crate::{
    diff::{Change, Matching, Operation},
    document::Step,
    policy::{Level, Rule},
    task::{Task, quote},
};

#[derive(Default)]
pub struct RecordRemoved {
    /// For each array that the diff is inside and that has lost a task: its offset in the new text,
    /// and the ids that it has now.
    present: Vec<(usize, HashSet<u64>)>,
}

impl RecordRemoved {
    pub fn check(&mut self, change: Change, additions: &Additions, findings: &mut Findings) {
        let path = &change.location.old;
        let entry = match change.operation {
            Operation::Remove(entry) if entry.key.is_none() => entry.value,
            Operation::Within { new, .. } => {
                self.present.pop_if(|(array, _)| *array == new.span().start);
                return;
            }
            _ => return,
        };
        let key = findings.policy.record_key(path.parent());
        let Some((key, id)) = key.and_then(|key| Some((key, entry.get(key)?))) else {
            return;
        };
        if !findings.is_on(findings.policy.removal_level(Rule::RecordRemoved, path)) {
            return;
        }
        if Task::of(entry).is_none_or(|task| task.words.is_empty()) {
            return findings.report_removal(&[Rule::RecordRemoved], path, entry, || {
                format!("the record with {key} {} is gone", id.quote())
            });
        }
        // A record that is known by its words gets another key when it is reworded.
        let is_known_by_words = |task: &Task| id.as_str().is_some_and(|id| id == task.words);
        if Task::of(entry)
            .is_some_and(|task| is_known_by_words(&task) && is_reworded(&task, additions))
        {
            return;
        }
        let matching = Matching::Key(key);
        let is_subtask = path
            .parent()
            .iter()
            .any(|step| matches!(step, Step::Index(_)));
        if let Some(moved) = additions.find(entry).filter(|_| !is_subtask) {
            let level = findings.policy.removal_level(Rule::RecordRemoved, path);
            let message = || format!("the task {} has moved to another list", quote(entry));
            // It is not lost, and must not be there twice.
            findings.add(level, Rule::RecordRemoved, path, message, |undo| {
                if level == Level::Reject {
                    undo.restore(entry);
                    undo.discard(moved);
                }
            });
        } else if !matching
            .id_of(entry)
            .is_some_and(|id| self.is_in_use(id, matching, change))
        {
            let message = || format!("the task {} is gone", quote(entry));
            findings.report_removal(&[Rule::RecordRemoved], path, entry, message);
        }
    }

    fn is_in_use(&mut self, id: u64, matching: Matching, change: Change) -> bool {
        let Some(&(_, array)) = change.location.parents.last() else {
            return false;
        };
        let offset = array.span().start;
        if self
            .present
            .last()
            .is_none_or(|(known, _)| *known != offset)
        {
            let ids = array.entries().filter_map(|entry| matching.id_of(entry));
            self.present.push((offset, ids.collect()));
        }
        self.present
            .last()
            .is_some_and(|(_, ids)| ids.contains(&id))
    }
}
