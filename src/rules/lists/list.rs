//! One list in both versions, and the entries that it has lost.

use std::{cell::OnceCell, collections::HashMap};

use crate::{
    diff::{Diff, Matching, Operation, Pairing},
    document::{Node, Path, is_stand_in},
    task::{Task, name_of},
};

/// An entry that moves in a write with more additions than this may count as lost.
const MOST_ADDITIONS: usize = 100_000;

pub struct List<'a, 'lists> {
    pub path: &'lists Path<'a>,
    pub pairing: Pairing<'a>,
    pub additions: &'lists Additions<'a>,
}

impl<'a> List<'a, '_> {
    /// The entries that are nowhere in the new version, with their indexes. `record-removed` speaks
    /// for those that are records, and "... (unchanged)" is no loss.
    pub fn lost(&self) -> impl Iterator<Item = (usize, Node<'a>)> {
        let matching = Matching::at(self.additions.diff.policy, self.path);
        let entries = self.pairing.pairs().enumerate();
        let removed = entries.filter(|(_, (_, partner))| partner.is_none());
        removed
            .map(|(index, (entry, _))| (index, entry.value))
            .filter(|(_, entry)| !entry.as_str().is_some_and(|text| is_stand_in(&text)))
            .filter(move |&(_, entry)| {
                matching.id_of(entry).is_none() && self.additions.find(entry).is_none()
            })
    }
}

/// What the write adds anywhere. It is gathered when a list first loses an entry.
pub struct Additions<'a> {
    diff: Diff<'a>,
    identities: OnceCell<HashMap<u64, Node<'a>>>,
}

impl<'a> Additions<'a> {
    pub fn of(diff: Diff<'a>) -> Self {
        let identities = OnceCell::new();
        Self { diff, identities }
    }

    /// The entry in its new place, if it has moved.
    pub fn find(&self, entry: Node) -> Option<Node<'a>> {
        let identities = self.identities.get_or_init(|| {
            let mut additions = HashMap::new();
            self.diff.for_each(|change| match change.operation {
                Operation::Add(child) => gather(child.value, &mut additions),
                Operation::Replace { new, .. } => gather(new, &mut additions),
                _ => {}
            });
            additions
        });
        identities.get(&identity(entry)).copied()
    }
}

/// An object may change as it moves, so it is known by its words or its name.
fn identity(entry: Node) -> u64 {
    Task::of(entry)
        .map(|task| task.identity())
        .or_else(|| name_of(entry))
        .unwrap_or_else(|| entry.fingerprint())
}

/// A value, and the entries of the lists in it.
fn gather<'a>(value: Node<'a>, additions: &mut HashMap<u64, Node<'a>>) {
    if additions.len() < MOST_ADDITIONS {
        additions.insert(identity(value), value);
        let inner = value
            .children()
            .filter(|child| child.key.is_none() || child.value.is_container());
        inner.for_each(|child| gather(child.value, additions));
    }
}
