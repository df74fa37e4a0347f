//! `records-replaced`: most of the records in a list are now about other things, as when one list
//! of tasks is saved over another that uses the same ids.

use super::list::List;
use crate::{
    diff::{Change, Operation},
    document::{Node, Step},
    policy::Rule,
    rules::findings::Findings,
    task::{Likeness, Task},
};

/// The keys that say in words what a record is about, the surest first.
const TITLE_KEYS: [&str; 5] = ["title", "name", "summary", "description", "text"];

/// Follows the diff, to find the lists that this rule may apply to. It is about a file's own records,
/// and not about the lists inside them.
#[derive(Default)]
pub struct Candidates {
    /// How many entries of the present list have been changed or removed.
    changed: usize,
}

impl Candidates {
    /// Whether this change ends a list of records of which at least two have changed.
    pub fn is_found_by(&mut self, change: Change) -> bool {
        let steps = change.location.old.steps();
        let first_index = steps.iter().position(|step| matches!(step, Step::Index(_)));
        match (change.operation, first_index) {
            (Operation::Add(_) | Operation::Move { .. }, _) => false,
            (_, Some(at)) => {
                self.changed += usize::from(at + 1 == steps.len());
                false
            }
            (Operation::Within { old, new }, None) => {
                std::mem::take(&mut self.changed) >= 2 && has_records(old) && has_records(new)
            }
            _ => false,
        }
    }
}

fn has_records(list: Node) -> bool {
    let first_two = list.entries().take(2);
    first_two.filter(|entry| entry.is_object()).count() == 2
}

/// Returns whether it reported all that the list lost.
pub fn check(list: &List, findings: &mut Findings) -> bool {
    // `task-removed` speaks for tasks.
    let first = list.pairing.pairs().next().map(|(old, _)| old.value);
    let is_suspect = first.and_then(Task::of).is_none();
    let level = findings
        .policy
        .level_unless_meant(Rule::RecordsReplaced, is_suspect);
    if !findings.is_on(level) {
        return false;
    }
    let retitled = || {
        let pairs = list.pairing.pairs().filter_map(|(old, partner)| {
            Some((old.value, list.pairing.right_child(partner?).value))
        });
        pairs.filter(|&(old, new)| old.raw() != new.raw() && has_another_title(old, new))
    };
    // `lost` passes over records, but a task among them may have given its id to another.
    let is_keyed = findings.policy.record_key(list.path.steps()).is_some();
    let gone = || {
        let unpaired = list
            .pairing
            .pairs()
            .filter(|(_, partner)| is_keyed && partner.is_none());
        let tasks = unpaired
            .map(|(old, _)| old.value)
            .filter(|&old| Task::of(old).is_some());
        tasks.chain(list.lost().map(|(_, entry)| entry))
    };
    let exchanged = gone().count().min(list.pairing.unpaired_right().count());
    let (replaced, all) = (retitled().count() + exchanged, list.pairing.left_count());
    if replaced < 2 || replaced * 2 <= all {
        return false;
    }
    let message = || format!("{replaced} of these {all} records are now about other things");
    findings.add(level, Rule::RecordsReplaced, list.path, message, |undo| {
        retitled().for_each(|(old, _)| undo.restore(old));
        gone().for_each(|entry| undo.restore(entry));
    });
    level >= findings.policy.level(Rule::ItemRemoved)
}

fn has_another_title(old: Node, new: Node) -> bool {
    let titles = TITLE_KEYS
        .iter()
        .find_map(|key| old.get(key)?.as_str().zip(new.get(key)?.as_str()));
    titles.is_some_and(|(old, new)| Likeness::of(&old, &new) == Likeness::Different)
}
