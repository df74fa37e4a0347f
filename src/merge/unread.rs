//! The rule `unread-change`, for a write whose writer is known to have read an earlier version.

use super::{
    base::{is_respelling, nearest},
    combine::combine,
    versions::{Side, Versions},
};
use crate::{
    diff::{Diff, Operation},
    document::Node,
    policy::{Level, Policy, Rule},
    rules::Violation,
    task::TaskNames,
    text::some_of,
};

/// Naming a place takes a pass over the file.
const MOST_NAMED: usize = 50;

/// For a save of the whole file. The base is what its writer last read, and ours is the file now.
pub fn unread_change(policy: &Policy, versions: Versions) -> Option<Violation> {
    // It may have read the file again in a way that no hook sees, as `sed -i` does.
    let nearest = nearest(policy, versions.theirs, [versions.base?, versions.ours])?;
    if nearest.index > 0 {
        return None;
    }
    unread_change_in(policy, versions, versions.theirs)
}

/// For any edit. Theirs is what it makes of the version that was read, and `result` is what it makes
/// of the file now.
pub fn unread_change_in(policy: &Policy, versions: Versions, result: Node) -> Option<Violation> {
    if policy.level(Rule::UnreadChange) == Level::Off {
        return None;
    }
    // A new value of the writer's own is meant, whatever it replaces.
    let meant = combine(policy, versions, Side::Theirs).tree;
    let [old_names, new_names] = [result, meant.root()].map(|root| TaskNames::of(policy, root));
    let (mut places, mut named) = (Vec::new(), 0);
    Diff::new(policy, result, meant.root()).for_each(|change| {
        let place = match change.operation {
            Operation::Within { .. } | Operation::Move { .. } => return,
            _ if named == MOST_NAMED || is_respelling(policy, change) => return,
            Operation::Remove(_) => old_names.place(&change.location.old.to_string()),
            _ => new_names.place(&change.location.new.to_string()),
        };
        named += 1;
        if !places.contains(&place) {
            places.push(place);
        }
    });
    let message = format!(
        "it overwrites changes that its writer has not read: {}",
        some_of(&places, 5)
    );
    (!places.is_empty()).then(|| Violation::new(Rule::UnreadChange, "", message))
}
