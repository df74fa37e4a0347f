//! `value-changed`: a `set_once` value that had content is now another.

use super::findings::Findings;
use crate::{
    diff::Change,
    policy::{Pattern, Rule},
};

pub fn check(change: Change, findings: &mut Findings) {
    let Some((old, new)) = change.values() else {
        return;
    };
    if Pattern::any_matches(&findings.policy.set_once, change.location.old.steps())
        && !old.is_blank()
        && !old.has_same_value(new)
    {
        let message = || {
            format!(
                "{} → {}; it may not change once set",
                old.quote(),
                new.quote()
            )
        };
        findings.report(Rule::ValueChanged, &change.location.new, message, |undo| {
            undo.restore(old)
        });
    }
}
