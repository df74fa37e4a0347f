//! Keeps every part of a rejected write that the rules allow.

use std::cmp::Reverse;

use json_patch::jsonptr::Pointer;
use serde_json::Value;

use super::{
    Violation,
    arrays::record_key,
    merge::{self, successors},
    walk::{self, Breach, Mend},
};
use crate::{
    document::child,
    policy::{Level, Policy},
};

/// One mend can uncover another, as when a phase is put back and its lists then skip. A few rounds settle that.
const ROUNDS: usize = 8;

pub struct Salvage {
    /// Always passes when judged against the current version.
    pub value: Value,
    /// The parts of the write that broke a rule.
    pub left_out: Vec<Violation>,
    /// The paths that a later write has changed too. The later value stays.
    pub superseded: Vec<String>,
}

/// Applies what `write` changed in `base`, as far as it is allowed, to `current`.
pub fn salvage(policy: &Policy, base: &Value, write: &Value, current: &Value) -> Salvage {
    let (mut left_out, mut superseded) = (Vec::new(), Vec::new());
    let allowed = mended(policy, base, write.clone(), &mut left_out);
    let merged = merge::three_way(policy, "", base, &allowed, current, &mut superseded);
    Salvage {
        value: mended(policy, current, merged, &mut left_out),
        left_out,
        superseded,
    }
}

fn rejections<'a>(policy: &'a Policy, old: &'a Value, new: &'a Value) -> Vec<Breach<'a>> {
    walk::breaches(policy, old, new)
        .into_iter()
        .filter(|breach| breach.level == Level::Reject)
        .collect()
}

fn mended(policy: &Policy, old: &Value, mut new: Value, left_out: &mut Vec<Violation>) -> Value {
    for _ in 0..ROUNDS {
        let breaches = rejections(policy, old, &new);
        if breaches.is_empty() {
            return new;
        }
        left_out.extend(breaches.iter().map(|breach| breach.violation.clone()));
        new = apply(
            breaches.iter().flat_map(|breach| &breach.mends).collect(),
            new.clone(),
        );
    }
    // A schema can tie fields together in ways that no mend foresees. Take each top-level change that passes.
    let mut kept = old.clone();
    for (key, value) in new.as_object().into_iter().flatten() {
        let mut tried = kept.clone();
        assign(&mut tried, &child("", key), Some(value.clone()));
        let passes = rejections(policy, old, &tried).is_empty();
        if passes {
            kept = tried;
        }
    }
    kept
}

fn apply(mut mends: Vec<&Mend>, mut root: Value) -> Value {
    // Deepest first, because inserting into an array shifts the pointers below it. A reset then has the last word.
    mends.sort_by_key(|mend| {
        let (Mend::Reset(path, _) | Mend::Insert(path, ..) | Mend::Drop(path, _)) = mend;
        (
            Reverse(path.matches('/').count()),
            matches!(mend, Mend::Reset(..)),
        )
    });
    for mend in mends {
        match *mend {
            Mend::Reset(ref path, value) => assign(&mut root, path, value.cloned()),
            Mend::Insert(ref path, index, entry) => {
                if let Some(Value::Array(entries)) = root.pointer_mut(path) {
                    entries.insert(index.min(entries.len()), entry.clone());
                }
            }
            Mend::Drop(ref path, entry) => {
                if let Some(Value::Array(entries)) = root.pointer_mut(path) {
                    entries.retain(|other| other != entry);
                }
            }
        }
    }
    root
}

/// Sets or removes the value at `path`. Where a scalar is in the way, nothing changes.
pub(super) fn assign(root: &mut Value, path: &str, value: Option<Value>) {
    let Ok(pointer) = Pointer::parse(path) else {
        return;
    };
    match value {
        Some(value) => drop(pointer.assign(root, value)),
        None => drop(pointer.delete(root)),
    }
}

/// The pointers of the fields and entries that `new` has and `old` has not.
pub fn additions(policy: &Policy, old: &Value, new: &Value) -> Vec<String> {
    fn visit(policy: &Policy, path: &str, old: &Value, new: &Value, found: &mut Vec<String>) {
        let counterparts: Vec<_> = match (old, new) {
            _ if old == new => return,
            (Value::Object(old), Value::Object(new)) => new
                .iter()
                .map(|(key, value)| (child(path, key), old.get(key), value))
                .collect(),
            (Value::Array(old), Value::Array(new)) => {
                let former = successors(record_key(policy, path), new, old);
                new.iter()
                    .zip(former)
                    .enumerate()
                    .map(|(j, (entry, i))| (format!("{path}/{j}"), i.map(|i| &old[i]), entry))
                    .collect()
            }
            _ => return,
        };
        for (path, before, after) in counterparts {
            match before {
                Some(before) => visit(policy, &path, before, after, found),
                None => found.push(path),
            }
        }
    }
    let mut found = Vec::new();
    visit(policy, "", old, new, &mut found);
    found
}
