//! What the rules on lost lines share.

use crate::{
    diff::{Change, Operation},
    document::{Line, Node},
    policy::Policy,
};

/// The line that the change removes, unless it is a placeholder. `entry-removed` speaks for the lines of a log.
pub fn removed_line<'a>(policy: &Policy, change: Change<'a, '_>) -> Option<(Node<'a>, Line<'a>)> {
    let list = change.location.old.parent();
    match change.operation {
        Operation::Remove(entry) if policy.has_lines_at(list) && !policy.is_append_only(list) => {
            Some((
                entry.value,
                Line::of(entry.value)
                    .filter(|line| !line.is_placeholder() && !line.is_stand_in())?,
            ))
        }
        _ => None,
    }
}
