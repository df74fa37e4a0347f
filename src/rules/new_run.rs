//! `new_run_when_changed`: a write that changes such a value begins a new run, and is not judged.

use std::collections::HashMap;

use crate::{
    document::{Node, hash},
    policy::Policy,
};

/// The path of such a value that has content in both versions, and differs.
pub fn changed_run_marker(policy: &Policy, old: Node, new: Node) -> Option<String> {
    let mut changed = None;
    for pattern in &policy.new_run_when_changed {
        let mut before = HashMap::new();
        pattern.for_each_match(old, &mut |path, value| {
            if !value.is_blank() {
                before.insert(hash(path.steps()), value.fingerprint());
            }
        });
        pattern.for_each_match(new, &mut |path, value| {
            let differs = before
                .get(&hash(path.steps()))
                .is_some_and(|&old| old != value.fingerprint());
            if differs && !value.is_blank() {
                changed.get_or_insert_with(|| path.to_string());
            }
        });
    }
    changed
}
