//! The rules on lists that no key of the configuration speaks for. An entry that moves to another
//! list, as from "pending" to "done", is not lost.

mod item_removed;
mod list;
mod list_shrank;
mod records_replaced;

use self::list::List;
use super::{additions::Additions, findings::Findings};
use crate::{
    diff::{Change, Matching, Operation},
    document::{Path, Step},
    policy::Policy,
};

pub struct Lists<'a, 'additions> {
    additions: &'additions Additions<'a>,
    /// The offsets of the old lists that the diff is inside, and that have lost an entry.
    shrunk: Vec<usize>,
    replaced: records_replaced::Candidates,
}

impl<'a, 'additions> Lists<'a, 'additions> {
    pub fn new(additions: &'additions Additions<'a>) -> Self {
        Self {
            additions,
            shrunk: Vec::new(),
            replaced: records_replaced::Candidates::default(),
        }
    }

    pub fn check(&mut self, change: Change<'a, '_>, findings: &mut Findings) {
        let (policy, location) = (findings.policy, change.location);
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
        let pairing = Matching::at(policy, path).pair(old, new);
        let list = List {
            path,
            pairing,
            additions: self.additions,
        };
        let is_reported = (may_be_replaced && records_replaced::check(&list, findings))
            || (has_shrunk && list_shrank::check(&list, findings));
        if has_shrunk && !is_reported {
            item_removed::check(&list, findings);
        }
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
