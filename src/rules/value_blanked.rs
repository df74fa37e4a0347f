//! `value-blanked`: a `never_blank` value has become null, `""`, `[]` or `{}`.

use super::findings::Findings;
use crate::{
    diff::Change,
    policy::{Pattern, Rule},
};

pub fn check(change: Change, findings: &mut Findings) {
    let Some((old, new)) = change.values() else {
        return;
    };
    if new.is_blank()
        && !old.is_blank()
        && Pattern::any_matches(&findings.policy.never_blank, change.location.old.steps())
    {
        let message = || format!("held {}, and is now {}", old.quote(), new.quote());
        findings.report(Rule::ValueBlanked, &change.location.new, message, |undo| {
            undo.restore(old)
        });
    }
}
