//! Tells a write that git put together from one that a writer made up: git makes up no values.

use std::{collections::HashSet, ops::ControlFlow};

use super::GitVersion;
use crate::{
    diff::{Diff, Operation},
    document::{Child, Node, Step, hash},
};

/// Only this many of the values that the write sets are looked for.
const SAMPLE: usize = 1000;

/// Whether the write sets a value that none of git's other versions has under that key.
pub fn has_own_values(write: Diff, versions: &[GitVersion]) -> bool {
    let mut own = HashSet::new();
    write.try_for_each(|change| {
        let value = match change.operation {
            Operation::Add(Child { value, .. }) | Operation::Replace { new: value, .. } => value,
            _ => return ControlFlow::Continue(()),
        };
        let mut steps = change.location.new.steps().iter();
        let key = steps.rfind(|step| matches!(step, Step::Key(_)));
        for_each_scalar(value, hash(key), &mut |scalar| {
            if own.len() < SAMPLE {
                own.insert(scalar);
            }
        });
        if own.len() < SAMPLE {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    for version in versions {
        if !version.document.root().has_same_value(write.new) {
            for_each_scalar(version.document.root(), 0, &mut |scalar| {
                own.remove(&scalar);
            });
        }
    }
    !own.is_empty()
}

/// Visits a hash of each scalar together with the key that it is under.
fn for_each_scalar(value: Node, key_hash: u64, visit: &mut dyn FnMut(u64)) {
    if !value.is_container() {
        return visit(hash((key_hash, value.fingerprint())));
    }
    for child in value.children() {
        let key_hash = child
            .name()
            .map_or(key_hash, |name| hash(Some(&Step::Key(name))));
        for_each_scalar(child.value, key_hash, visit);
    }
}
