//! Which open task to go on with.

use std::collections::HashSet;

use super::{find::for_each_task, record::identifier};
use crate::{
    document::{Line, Node},
    policy::Policy,
};

/// The keys under which a record lists the ids of the tasks that it waits for.
const WAITING_KEYS: [&str; 3] = ["dependencies", "blockedBy", "depends_on"];

/// The one that is under way. With none, it is the first line of a plan, or the record with the best `priority`
/// that waits for no other. It is nothing if the file does not say, as when it has several lists of records.
pub fn next_task(policy: &Policy, root: Node, name_bytes: usize) -> Option<String> {
    let mut open = Vec::new();
    for_each_task(policy, root, |found| {
        if !found.is_finished && !found.is_subtask {
            open.push((found.list, found.task));
        }
    });
    let (list, first) = open.first()?;
    let tasks = || open.iter().map(|(_, task)| task);
    let next = match tasks().find(|task| task.is_under_way()) {
        Some(task) => task,
        None if Line::task(first.value).is_some() => first,
        None if !first.value.is_object() || open.iter().any(|(other, _)| other != list) => {
            return None;
        }
        None => {
            let ids = HashSet::<_>::from_iter(
                tasks().filter_map(|task| identifier(task.value.get("id")?)),
            );
            let waits = |record: Node| {
                let lists = WAITING_KEYS.iter().filter_map(|key| record.get(key));
                lists
                    .flat_map(Node::entries)
                    .filter_map(identifier)
                    .any(|id| ids.contains(&id))
            };
            tasks().min_by_key(|task| (waits(task.value), priority(task.value)))?
        }
    };
    Some(next.name_within(name_bytes))
}

/// The lowest comes first.
fn priority(record: Node) -> u64 {
    let written = record
        .get("priority")
        .map(Node::to_small_value)
        .unwrap_or_default();
    let by_word = ["critical", "high", "medium", "low"]
        .iter()
        .zip(0..)
        .find(|(word, _)| written == **word);
    written
        .as_u64()
        .or(by_word.map(|(_, rank)| rank))
        .unwrap_or(u64::MAX)
}
