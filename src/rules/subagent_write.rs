//! The exceptions to `subagent-write`. Only a hook knows who wrote, so the rule itself is applied there.

use crate::{
    diff::{Diff, Operation},
    document::Document,
    policy::Policy,
};

/// Whether the text changes only what is left to subagents.
pub fn is_left_to_subagents(policy: &Policy, old: &Document, text: &[u8]) -> bool {
    let allowed = &policy.subagents_may_write;
    let Some(new) = allowed
        .first()
        .and_then(|_| old.read_next(text.to_vec().into()).ok())
    else {
        return false;
    };
    let mut is_all_allowed = true;
    Diff::new(policy, old.root(), new.root()).for_each(|change| {
        let path = match change.operation {
            Operation::Add(_) => &change.location.new,
            _ => &change.location.old,
        };
        is_all_allowed &= matches!(change.operation, Operation::Within { .. })
            || allowed.iter().any(|pattern| pattern.covers(path.steps()));
    });
    is_all_allowed
}
