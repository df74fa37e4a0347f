//! The rules about arrays. json-patch compares them by index, so they are compared here by content.

use std::collections::HashSet;

use serde_json::Value;

use super::{
    pairing::{self, Guess, fingerprint},
    walk::{Mend, Place, Walk},
};
use crate::{
    document::child,
    policy::{Policy, Rule, Sequence, fold},
    text::quote,
};

/// The key that identifies the records of the array at `path`, if it holds records.
pub fn record_key<'a>(policy: &'a Policy, path: &str) -> Option<&'a str> {
    policy
        .records
        .iter()
        .find(|(pattern, _)| pattern.matches(path))
        .map(|(_, key)| key.as_str())
}

impl<'a> Walk<'a> {
    pub fn compare_arrays(&mut self, place: &Place, old: &'a [Value], new: &'a [Value]) {
        let key = record_key(self.policy, &place.old);
        let append_only = place.is_one_of(&self.policy.append_only);
        let objects = |entries: &[Value]| entries.iter().filter(|entry| entry.is_object()).count();
        let successors = match key {
            Some(key) => pairing::by_key(key, old, new),
            None if append_only => pairing::by_content(old, new, Guess::FromValues),
            None if objects(new) >= objects(old) => {
                pairing::by_content(old, new, Guess::FromPlaceToo)
            }
            None => return,
        };
        let sequence = self.sequence_listed_at(&place.old);
        let identity = |entry: &Value| match sequence.filter(|_| entry.is_string()) {
            Some(sequence) => fingerprint(
                &sequence
                    .position(entry)
                    .map_or_else(|| fold(entry).into(), Value::from),
            ),
            None => fingerprint(entry),
        };
        let present: HashSet<_> = new.iter().filter(|_| append_only).map(identity).collect();

        for (i, (entry, successor)) in old.iter().zip(successors).enumerate() {
            let id = key.and_then(|key| Some((key, entry.get(key)?)));
            let (rule, message) = match (successor, id) {
                (Some(j), _) if *entry == new[j] => continue,
                (Some(j), _) => {
                    self.compare(&place.entry(i, j), entry, &new[j]);
                    continue;
                }
                (None, Some((key, id))) => (
                    Rule::RecordRemoved,
                    format!("the record with {key} {} is gone", quote(id)),
                ),
                (None, None) if append_only && !present.contains(&identity(entry)) => (
                    Rule::EntryRemoved,
                    format!("{} left this append-only list", quote(entry)),
                ),
                (None, None) => continue,
            };
            self.report_removal(
                rule,
                &format!("{}/{i}", place.old),
                message,
                Mend::Insert(place.new.clone(), i, entry),
            );
        }
    }

    /// The sequence whose list of steps is at `path`. In such a list a step may be respelt.
    fn sequence_listed_at(&self, path: &str) -> Option<&'a Sequence> {
        let (parent, _) = path.rsplit_once('/')?;
        self.policy.sequences().find(|sequence| {
            let lists = [&sequence.completed, &sequence.pending];
            sequence.key_in(parent).is_some()
                && lists
                    .into_iter()
                    .flatten()
                    .any(|list| child(parent, list) == path)
        })
    }
}
