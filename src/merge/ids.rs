//! Where both sides gave the next id to different tasks, theirs gets the next free one.

use std::collections::{HashMap, HashSet};

use super::{
    merged::{ConflictKind, Merged, Renumbered, add_new},
    replace::Replacements,
};
use crate::{
    document::{LINES, Line, Node, hash},
    policy::Policy,
    task::{Found, ID_KEYS, Task, for_each_task},
    text::json,
};

/// The keys under which a record names other tasks by their ids.
const REFERENCE_KEYS: [&str; 5] = [
    "dependencies",
    "dependsOn",
    "depends_on",
    "blockedBy",
    "blocked_by",
];

/// The lowest and the highest number in use after each prefix, such as the `T` of `T004`.
#[derive(Default)]
pub struct FreeIds(HashMap<String, (u64, u64)>);

impl FreeIds {
    pub fn after(ids: impl Iterator<Item = impl AsRef<str>>) -> Self {
        let mut free = Self::default();
        ids.for_each(|id| free.take(id.as_ref()));
        free
    }

    fn take(&mut self, id: &str) {
        let (prefix, digits) = split(id);
        if let Ok(number) = digits.parse::<u64>() {
            let (lowest, highest) = self.0.entry(prefix.into()).or_insert((number, number));
            (*lowest, *highest) = (number.min(*lowest), number.max(*highest));
        }
    }

    /// Nothing if the task's id is not one of a series, as the first word of "S3 buckets" is not.
    pub fn give(&mut self, task: &Task) -> Option<Renumbered> {
        let old_id = task.id.clone()?;
        let (prefix, digits) = split(&old_id);
        let (lowest, highest) = self.0.get_mut(prefix).filter(|_| !digits.is_empty())?;
        if lowest == highest && prefix.ends_with(char::is_alphabetic) && *lowest > 1 {
            return None;
        }
        *highest = highest.checked_add(1)?;
        Some(Renumbered {
            task: task.name(),
            new_id: format!("{prefix}{highest:0width$}", width = digits.len()),
            old_id,
        })
    }
}

fn split(id: &str) -> (&str, &str) {
    id.split_at(id.trim_end_matches(|c: char| c.is_ascii_digit()).len())
}

/// A hash of the tasks among which this one's id should be unique: its own list or the whole file.
fn scope(policy: &Policy, found: &Found) -> u64 {
    let list = found.path.parent();
    let is_numbered_by_list = match policy.has_lines_at(list) {
        true => found
            .task
            .id
            .as_ref()
            .is_some_and(|id| split(id).0.is_empty()),
        false => found.is_subtask || policy.record_key(list).is_some(),
    };
    if is_numbered_by_list { found.list } else { 0 }
}

/// Each task of a version that has an id, by a hash of that and of its words.
fn numbered<'a>(policy: &Policy, root: Node<'a>) -> HashMap<u64, Node<'a>> {
    let mut tasks = HashMap::new();
    for_each_task(policy, root, |Found { task, .. }| {
        if task.id.is_some() {
            tasks.insert(key(&task), task.value);
        }
    });
    tasks
}

fn key(task: &Task) -> u64 {
    hash((&task.id, task.identity()))
}

/// Gives a new id to each task of the result that came from theirs, and that has the id of a task
/// which only ours has.
pub fn renumber(policy: &Policy, ours: Node, theirs: Node, merged: &mut Merged) {
    let tree = merged.tree.clone();
    let mut in_use = HashSet::new();
    let mut free: HashMap<u64, FreeIds> = HashMap::new();
    let mut clashing = HashSet::new();
    for_each_task(policy, tree.root(), |found| {
        let Some(id) = &found.task.id else { return };
        let scope = scope(policy, &found);
        free.entry(scope).or_default().take(id);
        if !policy.is_append_only(found.path.parent()) && !in_use.insert(hash((scope, id))) {
            clashing.insert(hash((scope, id)));
        }
    });
    if clashing.is_empty() {
        return;
    }
    let (our_tasks, their_tasks) = (numbered(policy, ours), numbered(policy, theirs));
    let mut taken = HashSet::new();
    for_each_task(policy, tree.root(), |found| {
        let (id, key) = (
            found
                .task
                .id
                .as_ref()
                .map(|id| hash((scope(policy, &found), id))),
            key(&found.task),
        );
        if our_tasks.contains_key(&key) && !their_tasks.contains_key(&key) {
            taken.extend(id.filter(|id| clashing.contains(id)));
        }
    });

    let (mut replacements, mut new_ids) = (Replacements::default(), HashMap::new());
    for_each_task(policy, tree.root(), |found| {
        let (task, scope) = (&found.task, scope(policy, &found));
        let is_taken = task
            .id
            .as_ref()
            .is_some_and(|id| taken.contains(&hash((scope, id))));
        if !is_taken || our_tasks.contains_key(&key(task)) {
            return;
        }
        let id = ID_KEYS.iter().find_map(|key| task.value.get(key));
        let line = Line::task(task.value);
        let can_change = id.is_some() || line.is_some();
        let Some(change) = free
            .get_mut(&scope)
            .filter(|_| can_change)
            .and_then(|free| free.give(task))
        else {
            if id.is_some() {
                merged.report(ConflictKind::BothAdded, found.path, Some(task.name()), None);
            }
            return;
        };
        if let Some(line) = line {
            let (before, after) = line
                .text
                .split_at(line.text.rfind(line.content()).unwrap_or(0));
            let text = before.to_owned() + &after.replacen(&change.old_id, &change.new_id, 1);
            replacements.set(task.value, line.with_text(&text));
        }
        id.inspect(|&id| replacements.set(id, spelt_like(id, &change.new_id)));
        new_ids.insert((scope, change.old_id.clone()), change.new_id.clone());
        add_new(&mut merged.renumbered, [change]);
    });
    if new_ids.is_empty() {
        return;
    }
    match tree.root().get(LINES).zip(ours.get(LINES)) {
        Some((lines, our_lines)) if policy.format.is_some_and(|format| format.has_lines()) => {
            update_mentions(lines, our_lines, &new_ids, &mut replacements)
        }
        _ => update_references(policy, tree.root(), &our_tasks, &new_ids, &mut replacements),
    }
    merged.tree = replacements.applied_to(&tree);
}

fn spelt_like(old: Node, id: &str) -> String {
    if old.as_str().is_some() {
        json(&id)
    } else {
        id.into()
    }
}

/// By the scope and the old id.
type NewIds = HashMap<(u64, String), String>;

/// What theirs wrote of such an id, it meant of its own task.
fn update_references(
    policy: &Policy,
    root: Node,
    our_tasks: &HashMap<u64, Node>,
    new_ids: &NewIds,
    replacements: &mut Replacements,
) {
    for_each_task(policy, root, |found| {
        let (scope, in_ours) = (scope(policy, &found), our_tasks.get(&key(&found.task)));
        for key in REFERENCE_KEYS {
            let our_references = in_ours.and_then(|task| task.get(key));
            for reference in found
                .task
                .value
                .get(key)
                .into_iter()
                .flat_map(Node::entries)
            {
                let id = reference
                    .as_str()
                    .map_or_else(|| reference.abridged(40), Into::into);
                let is_ours =
                    |list: Node| list.entries().any(|entry| entry.has_same_value(reference));
                if let Some(new) = new_ids
                    .get(&(scope, id))
                    .filter(|_| !our_references.is_some_and(is_ours))
                {
                    replacements.set(reference, spelt_like(reference, new));
                }
            }
        }
    });
}

/// The same in a text. Only an id with a letter is surely one there, and no amount or version.
fn update_mentions(
    lines: Node,
    our_lines: Node,
    new_ids: &NewIds,
    replacements: &mut Replacements,
) {
    let our_texts: HashSet<_> = our_lines
        .entries()
        .filter_map(Line::of)
        .map(|line| hash(line.text))
        .collect();
    let is_in_id = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
    for entry in lines.entries() {
        let Some(line) = Line::of(entry).filter(|line| !our_texts.contains(&hash(&line.text)))
        else {
            continue;
        };
        // Ours has the task that keeps the id, even if theirs has added to its words.
        let own_id = line.id_and_text().0.filter(|_| !replacements.has(entry));
        let parts = line.text.split_inclusive(|c| !is_in_id(c)).map(|part| {
            let word = part.trim_end_matches(|c| !is_in_id(c));
            let new = new_ids
                .get(&(0, word.into()))
                .filter(|_| Some(word) != own_id);
            new.map_or_else(|| part.into(), |new| part.replacen(word, new, 1))
        });
        let text: String = parts.collect();
        if text != line.text {
            replacements.set(entry, line.with_text(&text));
        }
    }
}
