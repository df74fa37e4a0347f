//! The rule `unread-change`, for a write whose writer is known to have read an earlier version.

use super::{Side, Versions, base::nearest, combine::combine};
use crate::{
    diff::{Diff, Operation},
    document::Node,
    policy::{Level, Policy, Rule},
    rules::Violation,
    text::{clip, some_of},
};

const MOST_PLACES: usize = 100;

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
    let mut places = Vec::new();
    Diff::new(policy, result, meant.root()).for_each(|change| {
        let place = match change.operation {
            _ if places.len() == MOST_PLACES => return,
            Operation::Within { .. } | Operation::Move { .. } => return,
            Operation::Remove(_) => change.location.old.to_string(),
            _ => change.location.new.to_string(),
        };
        let place = clip(&place, 100);
        if !places.contains(&place) {
            places.push(place);
        }
    });
    let message = format!(
        "the file has changed since its writer read it, and it overwrites {}",
        some_of(&places, 8)
    );
    (!places.is_empty()).then(|| Violation::new(Rule::UnreadChange, "", message))
}
