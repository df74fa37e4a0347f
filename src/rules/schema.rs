//! Holds a write to a JSON Schema, but only for the faults that it adds.

use std::collections::HashMap;

use jsonschema::{Validator, error::ValidationErrorKind as Kind};
use serde_json::Value;

use super::{
    pairing::fingerprint,
    walk::{Mend, Walk},
};
use crate::{
    document::{child, without_indexes},
    policy::Rule,
    text::{clip, plain},
};

struct Fault {
    /// The keyword and the path without its indexes, so that an old fault is still known after its entry moved.
    kind: (String, String),
    path: String,
    value: Option<u64>,
    message: String,
}

pub fn check<'a>(walk: &mut Walk<'a>, old: &'a Value, new: &'a Value) {
    let Some(validator) = walk
        .policy
        .validator
        .as_ref()
        .filter(|validator| !validator.is_valid(new))
    else {
        return;
    };
    let (before, mut after) = (faults(validator, old), faults(validator, new));
    let mut allowance: HashMap<_, usize> = HashMap::new();
    let mut same: HashMap<_, usize> = HashMap::new();
    for fault in &before {
        *allowance.entry(&fault.kind).or_default() += 1;
        *same.entry((&fault.kind, fault.value)).or_default() += 1;
    }
    // The faults that look like old ones use up the allowance first, so that the new ones are those reported.
    after.sort_by_cached_key(|fault| {
        (
            old.pointer(&fault.path) != new.pointer(&fault.path)
                || parent(old, &fault.path).is_none(),
            !same.contains_key(&(&fault.kind, fault.value)),
        )
    });
    for fault in &after {
        match allowance.get_mut(&fault.kind) {
            Some(left) if *left > 0 => *left -= 1,
            _ => walk.report(
                Rule::SchemaViolated,
                &fault.path,
                fault.message.clone(),
                vec![mend(old, new, &fault.path)],
            ),
        }
    }
}

fn parent<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    root.pointer(path.rsplit_once('/')?.0)
}

/// Puts the old value back, or else takes out the nearest thing that the write added.
fn mend<'a>(old: &'a Value, new: &'a Value, mut path: &str) -> Mend<'a> {
    while let Some((above, _)) = path
        .rsplit_once('/')
        .filter(|_| old.pointer(path).or(new.pointer(path)).is_none())
    {
        path = above;
    }
    match (path.rsplit_once('/'), new.pointer(path), old.pointer(path)) {
        (Some((array, _)), Some(entry), None) if parent(new, path).is_some_and(Value::is_array) => {
            Mend::Drop(array.into(), entry)
        }
        (_, _, before) => Mend::Reset(path.into(), before),
    }
}

fn faults(validator: &Validator, root: &Value) -> Vec<Fault> {
    let mut found = Vec::new();
    for error in validator.iter_errors(root) {
        let at = error.instance_path().as_str();
        let paths = match error.kind() {
            Kind::Required { property } => vec![child(at, property.as_str().unwrap_or_default())],
            Kind::AdditionalProperties { unexpected }
            | Kind::UnevaluatedProperties { unexpected } => {
                unexpected.iter().map(|key| child(at, key)).collect()
            }
            _ => vec![at.to_owned()],
        };
        let message = plain(&clip(&error.masked_with("the value").to_string(), 200));
        found.extend(paths.into_iter().map(|path| Fault {
            kind: (error.schema_path().to_string(), without_indexes(&path)),
            value: root.pointer(&path).map(fingerprint),
            message: message.clone(),
            path,
        }));
    }
    found
}
