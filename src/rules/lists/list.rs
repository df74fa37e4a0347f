//! One list in both versions, and the entries that it has lost.

use crate::{
    diff::{Matching, Pairing},
    document::{Node, Path, is_stand_in},
    rules::additions::Additions,
};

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
