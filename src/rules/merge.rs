//! Carries a write's changes over to a version that has moved on since, without undoing the later work.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::{
    arrays::record_key,
    pairing::{self, Guess},
};
use crate::{document::child, policy::Policy};

pub fn successors(key: Option<&str>, old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    key.map_or_else(
        || pairing::by_content(old, new, Guess::FromValues),
        |key| pairing::by_key(key, old, new),
    )
}

/// Where `write` and `current` changed the same value of `base`, `current` wins and the path joins `superseded`.
pub fn three_way(
    policy: &Policy,
    path: &str,
    base: &Value,
    write: &Value,
    current: &Value,
    superseded: &mut Vec<String>,
) -> Value {
    match (write, current) {
        _ if write == base || write == current => current.clone(),
        _ if current == base => write.clone(),
        (Value::Object(written), Value::Object(fields)) => {
            let mut merged = Map::new();
            for key in fields
                .keys()
                .chain(written.keys().filter(|key| !fields.contains_key(*key)))
            {
                let value = match (base.get(key), written.get(key), fields.get(key)) {
                    (before, Some(write), Some(current)) => three_way(
                        policy,
                        &child(path, key),
                        before.unwrap_or(&Value::Null),
                        write,
                        current,
                        superseded,
                    ),
                    (before, None, Some(only)) | (before, Some(only), None)
                        if before != Some(only) =>
                    {
                        only.clone()
                    }
                    _ => continue,
                };
                merged.insert(key.clone(), value);
            }
            merged.into()
        }
        (Value::Array(written), Value::Array(entries)) => {
            let (key, base) = (
                record_key(policy, path),
                base.as_array().map_or(&[][..], Vec::as_slice),
            );
            let in_write = successors(key, base, written);
            let mut merged: Vec<_> = entries.iter().cloned().map(Some).collect();
            for ((before, in_write), at) in base
                .iter()
                .zip(&in_write)
                .zip(successors(key, base, entries))
            {
                let Some(at) = at else { continue };
                let path = format!("{path}/{at}");
                merged[at] = in_write.map(|j| {
                    three_way(policy, &path, before, &written[j], &entries[at], superseded)
                });
            }
            let old: HashSet<_> = in_write.into_iter().flatten().collect();
            for (j, (entry, twin)) in written
                .iter()
                .zip(successors(key, written, entries))
                .enumerate()
            {
                match twin {
                    _ if old.contains(&j) => {}
                    Some(at) if entries[at] == *entry => {}
                    Some(at) if key.is_some() => superseded.push(format!("{path}/{at}")),
                    _ => merged.push(Some(entry.clone())),
                }
            }
            merged.into_iter().flatten().collect()
        }
        _ => {
            superseded.push(path.to_owned());
            current.clone()
        }
    }
}
