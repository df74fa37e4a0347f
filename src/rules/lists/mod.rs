//! The rules on lists that no key of the configuration speaks for. An entry that moves to another
//! list, as from "pending" to "done", is not lost.

mod item_removed;
mod list_shrank;
mod records_replaced;

use std::{cell::OnceCell, collections::HashSet};

use super::Findings;
use crate::{
    diff::{Change, Diff, Matching, Operation, Pairing, name_of},
    document::{Node, Path, Step},
    policy::Policy,
};

/// An entry that moves in a write with more additions than this may count as lost.
const MOST_ADDITIONS: usize = 100_000;

pub struct Lists<'a> {
    diff: Diff<'a>,
    /// What the write adds anywhere. It is gathered when a list first loses an entry.
    additions: OnceCell<HashSet<u64>>,
    /// The offsets of the old lists that the diff is inside, and that have lost an entry.
    shrunk: Vec<usize>,
    replaced: records_replaced::Candidates,
}

/// One list, in both versions.
struct List<'a, 'lists> {
    path: &'lists Path<'a>,
    pairing: Pairing<'a>,
    lists: &'lists Lists<'a>,
}

impl<'a> Lists<'a> {
    pub fn new(diff: Diff<'a>) -> Self {
        Self {
            diff,
            additions: OnceCell::new(),
            shrunk: Vec::new(),
            replaced: records_replaced::Candidates::default(),
        }
    }

    pub fn check(&mut self, change: Change<'a, '_>, findings: &mut Findings) {
        let (policy, location) = (self.diff.policy, change.location);
        let may_be_replaced = self.replaced.is_found_by(change);
        let (old, new) = match (change.operation, location.parents.last()) {
            (Operation::Remove(entry), Some((list, _))) if entry.key.is_none() => {
                if self.shrunk.last() != Some(&list.span().start) {
                    self.shrunk.push(list.span().start);
                }
                return;
            }
            (Operation::Within { old, new }, _) if old.is_array() => (old, new),
            _ => return,
        };
        let has_shrunk = self
            .shrunk
            .pop_if(|list| *list == old.span().start)
            .is_some();
        let path = &location.old;
        if !(has_shrunk || may_be_replaced) || is_spoken_for(policy, path) {
            return;
        }
        let pairing = Pairing::new(old, new, Matching::at(policy, path));
        let list = List {
            path,
            pairing,
            lists: self,
        };
        let is_reported = (may_be_replaced && records_replaced::check(&list, findings))
            || (has_shrunk && list_shrank::check(&list, findings));
        if has_shrunk && !is_reported {
            item_removed::check(&list, findings);
        }
    }

    fn has_added(&self, entry: Node) -> bool {
        let additions = self.additions.get_or_init(|| {
            let mut additions = HashSet::new();
            self.diff.for_each(|change| match change.operation {
                Operation::Add(child) => gather(child.value, &mut additions),
                Operation::Replace { new, .. } => gather(new, &mut additions),
                _ => {}
            });
            additions
        });
        additions.contains(&identity(entry))
    }
}

impl<'a> List<'a, '_> {
    /// The entries that are nowhere in the new version, with their indexes. `record-removed` speaks
    /// for those that are records.
    fn lost(&self) -> impl Iterator<Item = (usize, Node<'a>)> {
        let matching = Matching::at(self.lists.diff.policy, self.path);
        let entries = self.pairing.pairs().enumerate();
        let removed = entries.filter(|(_, (_, partner))| partner.is_none());
        removed
            .map(|(index, (entry, _))| (index, entry.value))
            .filter(move |&(_, entry)| {
                matching.id_of(entry).is_none() && !self.lists.has_added(entry)
            })
    }
}

fn is_spoken_for(policy: &Policy, path: &Path) -> bool {
    let steps = path.steps();
    let is_list_of_steps = policy.sequences().any(|sequence| {
        sequence.field.matches_parent(path.parent())
            && sequence
                .list_keys()
                .any(|key| steps.last() == Some(&Step::Key(key.into())))
    });
    is_list_of_steps
        || policy.is_append_only(steps)
        || policy.has_lines_at(steps)
        || policy.allows_removal(&path.join(Step::Index(0)))
        || policy
            .may_remove_when
            .keys()
            .any(|pattern| pattern.matches(steps))
}

/// An object may change as it moves, so it is known by its name if it has one.
fn identity(entry: Node) -> u64 {
    name_of(entry).unwrap_or_else(|| entry.fingerprint())
}

/// A value, and the entries of the lists in it.
fn gather(value: Node, additions: &mut HashSet<u64>) {
    if additions.len() < MOST_ADDITIONS {
        additions.insert(identity(value));
        let inner = value
            .children()
            .filter(|child| child.key.is_none() || child.value.is_container());
        inner.for_each(|child| gather(child.value, additions));
    }
}
