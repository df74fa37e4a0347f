//! Where both sides gave the next id to different tasks, theirs gets the next free one.

use std::collections::{HashMap, HashSet};

use super::{
    merged::{ConflictKind, Merged, Renumbered, add_new},
    replace::Replacements,
};
use crate::{
    document::{LINES, Line, MAX_DEPTH, Node, hash},
    policy::Policy,
    task::{Found, ID_KEYS, Task, for_each_task},
    text::json,
};

/// The keys under which a record names other tasks by their ids.
const REFERENCE_KEYS: [&str; 6] = [
    "dependencies",
    "dependsOn",
    "depends_on",
    "blockedBy",
    "blocked_by",
    "blocks",
];
/// The keys under which it names the task that it is part of.
const PARENT_KEYS: [&str; 4] = ["parent", "parentId", "parent_id", "parentTaskId"];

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

/// The scope and the id of each record that a task is nested in, from the outermost, and its own.
type Lineage = [(u64, String)];

fn for_each_with_lineage<'a>(
    policy: &Policy,
    root: Node<'a>,
    mut visit: impl FnMut(Found<'a, '_>, &Lineage),
) {
    let (mut ends, mut lineage) = (Vec::new(), Vec::new());
    for_each_task(policy, root, |found| {
        let span = found.task.value.span();
        ends.retain(|&end| end > span.start);
        lineage.truncate(ends.len());
        ends.push(span.end);
        let id = found.task.id.clone().unwrap_or_default();
        lineage.push((scope(policy, &found), id));
        visit(found, &lineage);
    });
}

/// Each task of a version, by a hash of its id and of its words.
fn by_key<'a>(policy: &Policy, root: Node<'a>) -> HashMap<u64, Node<'a>> {
    let mut tasks = HashMap::new();
    for_each_task(policy, root, |Found { task, .. }| {
        tasks.insert(key(&task), task.value);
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
    let (our_tasks, their_tasks) = (by_key(policy, ours), by_key(policy, theirs));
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
    let mut new_texts = HashMap::new();
    for_each_with_lineage(policy, tree.root(), |found, lineage| {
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
            new_texts.insert(task.value.span().start, text);
        }
        id.inspect(|&id| replacements.set(id, spelt_like(id, &change.new_id)));
        new_ids.insert((scope, change.old_id.clone()), change.new_id.clone());
        let ids = Vec::from_iter(lineage.iter().map(|(_, id)| id.as_str()));
        new_ids.insert((lineage[0].0, ids.join(".")), change.new_id.clone());
        add_new(&mut merged.renumbered, [change]);
    });
    if new_ids.is_empty() {
        return;
    }
    match tree.root().get(LINES).zip(ours.get(LINES)) {
        Some((lines, our_lines)) if policy.format.is_some_and(|format| format.has_lines()) => {
            update_mentions(lines, our_lines, &new_ids, &new_texts, &mut replacements)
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

/// By the scope and the old id. A subtask is also there as `4.1`, in the scope of task 4.
type NewIds = HashMap<(u64, String), String>;

/// What theirs wrote of such an id, it meant of its own task.
fn update_references(
    policy: &Policy,
    root: Node,
    our_tasks: &HashMap<u64, Node>,
    new_ids: &NewIds,
    replacements: &mut Replacements,
) {
    let mut ids = HashSet::new();
    for_each_task(policy, root, |found| ids.extend(found.task.id));
    for_each_with_lineage(policy, root, |found, lineage| {
        let in_ours = our_tasks.get(&key(&found.task));
        for key in REFERENCE_KEYS.into_iter().chain(PARENT_KEYS) {
            let levels_up = usize::from(PARENT_KEYS.contains(&key));
            let scope = lineage[(lineage.len() - 1).saturating_sub(levels_up)].0;
            let our_references = references(in_ours.and_then(|task| task.get(key)));
            for reference in references(found.task.value.get(key)) {
                if our_references
                    .iter()
                    .any(|ours| ours.has_same_value(reference))
                {
                    continue;
                }
                let id = reference
                    .as_str()
                    .map_or_else(|| reference.abridged(40), Into::into);
                let new = match id.contains('.') && !ids.contains(&id) {
                    true => Some(new_path(new_ids, lineage[0].0, &id)),
                    false => new_ids.get(&(scope, id.clone())).cloned(),
                };
                if let Some(new) = new.filter(|new| *new != id) {
                    replacements.set(reference, spelt_like(reference, &new));
                }
            }
        }
    });
}

/// A field holds one id, or a list of them.
fn references(field: Option<Node>) -> Vec<Node> {
    match field {
        Some(list) if list.is_array() => list.entries().collect(),
        _ => Vec::from_iter(field.filter(|id| !id.is_object())),
    }
}

/// `4.1` names subtask 1 of task 4, and either may have a new id.
fn new_path(new_ids: &NewIds, scope: u64, path: &str) -> String {
    let old = Vec::from_iter(path.split('.').take(MAX_DEPTH));
    let new = path.split('.').enumerate().map(|(level, id)| {
        let new = old
            .get(..=level)
            .and_then(|ids| new_ids.get(&(scope, ids.join("."))));
        new.map_or(id, String::as_str)
    });
    Vec::from_iter(new).join(".")
}

/// The same in a text. Only an id with a letter is surely one there, and no amount or version.
/// `new_texts` has the lines whose own id has changed, by their offsets.
fn update_mentions(
    lines: Node,
    our_lines: Node,
    new_ids: &NewIds,
    new_texts: &HashMap<usize, String>,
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
        let new_text = new_texts.get(&entry.span().start);
        let own_id = line.id_and_text().0.filter(|_| new_text.is_none());
        let text = new_text.map_or(&*line.text, String::as_str);
        let parts = text.split_inclusive(|c| !is_in_id(c)).map(|part| {
            let word = part.trim_end_matches(|c| !is_in_id(c));
            let new = new_ids
                .get(&(0, word.into()))
                .filter(|_| Some(word) != own_id && word.contains(char::is_alphabetic));
            new.map_or_else(|| part.into(), |new| part.replacen(word, new, 1))
        });
        let text: String = parts.collect();
        if text != line.text {
            replacements.set(entry, line.with_text(&text));
        }
    }
}
