//! `type-changed`: a value has left its `types`, or an array with entries has become something else.

use super::findings::Findings;
use crate::{
    diff::{Change, Operation},
    document::Kind,
    policy::{Level, Rule},
};

pub fn check(change: Change, findings: &mut Findings) {
    let Operation::Replace { old, new } = change.operation else {
        return;
    };
    let (policy, location) = (findings.policy, change.location);
    let left_its_types = policy.types.iter().any(|(pattern, types)| {
        pattern.matches(location.old.steps())
            && types.contains(&old.kind())
            && !types.contains(&new.kind())
    });
    let lost_its_entries =
        old.is_array() && !old.is_blank() && !policy.allows_removal(&location.old);
    if left_its_types || lost_its_entries {
        let message = || format!("was {}, and is now {}", old.kind(), new.kind());
        let mut level = policy.level(Rule::TypeChanged);
        // A list that becomes null is no worse than one that goes.
        let removal = policy.removal_level(Rule::FieldRemoved, &location.old);
        if new.kind() == Kind::Null
            && !left_its_types
            && !policy.has_own_level(Rule::TypeChanged)
            && removal > Level::Off
        {
            level = level.min(removal);
        }
        findings.add(level, Rule::TypeChanged, &location.new, message, |undo| {
            undo.restore(old)
        });
    }
}
