//! `schema-violated`: the write adds a fault by the JSON Schema. Faults that were there do not count.
//!
//! The validator needs both versions as full values, so this rule is outside the bound on memory.

use std::collections::HashMap;

use jsonschema::{Validator, error::ValidationErrorKind};
use serde_json::Value;

use super::findings::{Findings, Undo};
use crate::{
    diff::Diff,
    document::{child, hash, without_indexes},
    policy::Rule,
    text::{clip, plain},
};

/// Finding a fault in the text takes a scan, so a salvage undoes no more than this many in a round.
const MOST_FIXED: usize = 1000;

struct Fault {
    /// The keyword, and the path without its indexes, so that an old fault is still known after its
    /// entry has moved.
    kind: (String, String),
    path: String,
    value_hash: u64,
    message: String,
}

pub fn check(diff: Diff, findings: &mut Findings) {
    let Some(validator) = &diff.policy.validator else {
        return;
    };
    let new = diff.new.to_value();
    if validator.is_valid(&new) {
        return;
    }
    let old = diff.old.to_value();
    let (before, mut after) = (faults(validator, &old), faults(validator, &new));
    let mut allowance: HashMap<_, usize> = HashMap::new();
    let mut same: HashMap<_, usize> = HashMap::new();
    for fault in &before {
        *allowance.entry(&fault.kind).or_default() += 1;
        *same.entry((&fault.kind, fault.value_hash)).or_default() += 1;
    }
    // The faults that look like old ones use up the allowance first, so the new ones are reported.
    after.sort_by_cached_key(|fault| {
        let had_parent = fault
            .path
            .rsplit_once('/')
            .is_some_and(|(parent, _)| old.pointer(parent).is_some());
        let is_changed = old.pointer(&fault.path) != new.pointer(&fault.path) || !had_parent;
        (
            is_changed,
            !same.contains_key(&(&fault.kind, fault.value_hash)),
        )
    });
    let mut reported = 0;
    for fault in &after {
        if let Some(left) = allowance.get_mut(&fault.kind).filter(|left| **left > 0) {
            *left -= 1;
            continue;
        }
        reported += 1;
        findings.report(
            Rule::SchemaViolated,
            &fault.path,
            || fault.message.clone(),
            |undo| {
                if reported <= MOST_FIXED {
                    take_back(diff, &fault.path, undo);
                }
            },
        );
    }
}

/// Takes back the value at `path`. If neither version has one, takes back what should hold it.
fn take_back(diff: Diff, path: &str, undo: &mut Undo) {
    if let Some(new) = diff.new.pointer(path) {
        undo.discard(new);
    } else if let Some(old) = diff.old.pointer(path) {
        undo.restore(old);
    } else if let Some((parent, _)) = path.rsplit_once('/') {
        take_back(diff, parent, undo);
    }
}

fn faults(validator: &Validator, root: &Value) -> Vec<Fault> {
    let mut found = Vec::new();
    for error in validator.iter_errors(root) {
        let at = error.instance_path().as_str();
        let paths = match error.kind() {
            ValidationErrorKind::Required { property } => {
                vec![child(at, property.as_str().unwrap_or_default())]
            }
            ValidationErrorKind::AdditionalProperties { unexpected }
            | ValidationErrorKind::UnevaluatedProperties { unexpected } => {
                unexpected.iter().map(|key| child(at, key)).collect()
            }
            _ => vec![at.to_owned()],
        };
        let message = plain(&clip(&error.masked_with("the value").to_string(), 200));
        found.extend(paths.into_iter().map(|path| Fault {
            kind: (error.schema_path().to_string(), without_indexes(&path)),
            value_hash: hash(root.pointer(&path)),
            message: message.clone(),
            path,
        }));
    }
    found
}
