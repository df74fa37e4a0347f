//! `unfinished-removed`: a `warn_if_unfinished` value is gone or blank, and did not say that it was
//! finished.

use super::findings::Findings;
use crate::{
    diff::{Change, Operation},
    policy::{Pattern, Rule},
    task::is_finished,
};

pub fn check(change: Change, findings: &mut Findings) {
    let old = match (change.operation, change.values()) {
        (Operation::Remove(child), _) => child.value,
        (_, Some((old, new))) if new.is_blank() => old,
        _ => return,
    };
    let path = &change.location.old;
    if Pattern::any_matches(&findings.policy.warn_if_unfinished, path.steps())
        && !old.is_blank()
        && !is_finished(old)
    {
        let message = || format!("this was not finished; it held {}", old.quote());
        findings.report(Rule::UnfinishedRemoved, path, message, |undo| {
            undo.restore(old)
        });
    }
}
