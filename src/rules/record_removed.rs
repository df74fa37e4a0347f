//! `record-removed`: an array of `records` has lost one.

use super::Findings;
use crate::{
    diff::{Change, Operation},
    policy::Rule,
};

pub fn check(change: Change, findings: &mut Findings) {
    let Operation::Remove(entry) = change.operation else {
        return;
    };
    let path = &change.location.old;
    if entry.key.is_none()
        && let Some(key) = findings.policy.record_key(path.parent())
        && let Some(id) = entry.value.get(key)
    {
        findings.report_removal(&[Rule::RecordRemoved], path, entry.value, || {
            format!("the record with {key} {} is gone", id.quote())
        });
    }
}
