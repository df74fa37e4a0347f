//! Finds each entry of an old array in the new one. The surest signs are tried first: an equal
//! value, the same value with additions, a task's words, shared fields, and last of all its place.

use std::cmp::Reverse;

use super::{Pairing, blocks, lines};
use crate::{
    document::{Child, Node, Path, hash},
    policy::Policy,
    task::{Likeness, NAMING_KEYS, Task, identifier},
};

/// Entries are compared each with each only if no more than this many changed on either side.
const SEARCH_LIMIT: usize = 64;

/// How an entry that has changed is recognised. One that has not is always recognised by its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Matching<'a> {
    /// By the value of this key.
    Key(&'a str),
    /// By the values that it has in common with one new entry alone.
    Content,
    /// By its content, or failing that by its place in the array.
    ContentOrPlace,
    /// As an entry of a log, which may only grow.
    Log,
    /// As a line of text, by its id, its words or its place. It holds the policy's `task_blocks`.
    Lines(&'a [String]),
    /// As a line of a log, which may only grow.
    LogLines,
}

impl<'a> Matching<'a> {
    /// How the policy has the array at `path` matched.
    pub fn at(policy: &'a Policy, path: &Path) -> Self {
        match policy.record_key(path.steps()) {
            _ if policy.has_lines_at(path.steps()) && policy.is_append_only(path.steps()) => {
                Self::LogLines
            }
            _ if policy.has_lines_at(path.steps()) => Self::Lines(&policy.task_blocks),
            Some(key) => Self::Key(key),
            None if policy.is_append_only(path.steps()) => Self::Log,
            None => Self::ContentOrPlace,
        }
    }

    /// Pairs the entries of two arrays in this way, or the fields of two objects by name.
    pub fn pair<'tree>(self, left: Node<'tree>, right: Node<'tree>) -> Pairing<'tree> {
        if left.is_object() {
            return Pairing::of_fields(left, right);
        }
        let mut pairing = Pairing::unpaired(left, right);
        pair_entries(&mut pairing, self);
        pairing
    }

    pub fn is_of_lines(self) -> bool {
        matches!(self, Self::Lines(_) | Self::LogLines)
    }

    /// What identifies a record. `1` and `"1"` are the same id.
    pub fn id_of(self, entry: Node) -> Option<u64> {
        let Self::Key(key) = self else { return None };
        let id = entry.get(key)?;
        Some(identifier(id).unwrap_or_else(|| id.fingerprint()))
    }
}

fn pair_entries(pairing: &mut Pairing, matching: Matching) {
    if let Matching::Lines(openings) = matching {
        lines::pair(pairing, false);
        return blocks::keep_in_blocks(pairing, openings);
    }
    if matching == Matching::LogLines {
        return lines::pair(pairing, true);
    }
    if matching == Matching::ContentOrPlace && is_one_edit_in_place(pairing) {
        return join_in_place(pairing);
    }
    pairing.join_prefix(|entry| entry.value.raw());
    if pairing.is_complete() {
        return;
    }
    if let Matching::Key(_) = matching {
        pairing.join_same_end();
        // Where an id is there twice, the records that are equal belong together.
        pairing.join_by(|entry| Some(entry.value.fingerprint()));
        join_tasks(pairing);
        pairing.join_by(|entry| matching.id_of(entry.value));
        pairing.part_where(is_another_task);
        return;
    }
    let is_extended = |(old, new): (Child, Child)| extends(old.value, new.value);
    if pairing.left_count() <= pairing.right_count() && pairing.side_by_side().all(is_extended) {
        return join_in_place(pairing);
    }
    pairing.join_by(|entry| Some(entry.value.fingerprint()));
    join_extended(pairing);
    if matching != Matching::Log {
        join_tasks(pairing);
    } else if is_overwritten(pairing) {
        return;
    }
    join_by_shared_values(pairing);
    if matching == Matching::ContentOrPlace {
        join_by_place(pairing);
    }
}

/// The entries of a log all look alike. If none of the old ones is left, a new one is no edit of them.
fn is_overwritten(pairing: &Pairing) -> bool {
    pairing.unpaired_right().count() == pairing.right_count()
}

/// A task is found by its words, even if it has another id now.
fn join_tasks(pairing: &mut Pairing) {
    pairing.join_by(|entry| Task::of(entry.value).map(|task| hash((task.identity(), task.id))));
    pairing.join_by(|entry| Task::of(entry.value).map(|task| task.identity()));
}

/// Agents often write what they did in the place of a task that they finish, so that is no other task
/// if it keeps its id.
fn is_another_task(old: Node, new: Node) -> bool {
    Task::of(old).zip(Task::of(new)).is_some_and(|(old, new)| {
        let was_finished = new.is_done && !old.is_done && old.id.is_some() && old.id == new.id;
        let has_words = !old.words.is_empty() && !new.words.is_empty();
        has_words && !was_finished && old.likeness(&new) == Likeness::Different
    })
}

/// The commonest change, which needs no search and no hashing.
fn is_one_edit_in_place(pairing: &Pairing) -> bool {
    if pairing.left_count() != pairing.right_count() {
        return false;
    }
    let both = pairing
        .side_by_side()
        .map(|(old, new)| (old.value, new.value));
    let mut changed = both.filter(|(old, new)| old.raw() != new.raw());
    let is_edited =
        |(old, new): (Node, Node)| old.is_container_like(new) && !are_unrelated(old, new);
    changed.next().is_none_or(is_edited) && changed.next().is_none()
}

fn join_in_place(pairing: &mut Pairing) {
    for index in 0..pairing.left_count() {
        pairing.join(index, index);
    }
}

/// The objects and arrays of the old side that have no partner yet.
fn unpaired_old<'a>(pairing: &Pairing<'a>) -> impl Iterator<Item = (usize, Node<'a>)> {
    let entries = pairing.left_children(pairing.changed_range());
    entries
        .map(|(index, entry)| (index, entry.value))
        .filter(|(index, entry)| pairing.partner(*index).is_none() && entry.is_container())
}

fn unpaired_new<'a>(pairing: &Pairing<'a>) -> impl Iterator<Item = (usize, Node<'a>)> {
    let entries = pairing
        .unpaired_right()
        .map(|index| (index, pairing.right_child(index).value));
    entries.filter(|(_, entry)| entry.is_container())
}

/// The unpaired containers of both sides, or none if there are too many to search.
fn searchable<'a>(pairing: &Pairing<'a>) -> [Vec<(usize, Node<'a>)>; 2] {
    let old: Vec<_> = unpaired_old(pairing).take(SEARCH_LIMIT + 1).collect();
    let new: Vec<_> = unpaired_new(pairing).take(SEARCH_LIMIT + 1).collect();
    if old.len().max(new.len()) > SEARCH_LIMIT {
        Default::default()
    } else {
        [old, new]
    }
}

/// An entry that is still there whole inside another has lost nothing, whatever else looks like it.
fn join_extended(pairing: &mut Pairing) {
    let [old, new] = searchable(pairing);
    for (old_index, old) in old {
        let mut free = new
            .iter()
            .filter(|(index, _)| !pairing.is_right_paired(*index));
        if let Some(&(new_index, _)) = free.find(|(_, new)| extends(old, *new)) {
            pairing.join(old_index, new_index);
        }
    }
}

/// A field with its value counts if exactly one entry on each side has it. The pairs that share the
/// most such fields are made first.
fn join_by_shared_values(pairing: &mut Pairing) {
    if unpaired_old(pairing).next().is_none() || unpaired_new(pairing).next().is_none() {
        return;
    }
    let mut votes = Vec::new();
    let mut new_fields = unique_fields(pairing.right()).into_iter().peekable();
    for old in unique_fields(pairing.left()) {
        while new_fields.next_if(|new| new.hash < old.hash).is_some() {}
        if let Some(new) = new_fields.next_if(|new| new.hash == old.hash)
            && pairing.partner(old.entry as usize).is_none()
            && !pairing.is_right_paired(new.entry as usize)
        {
            votes.push((old.entry, new.entry));
        }
    }
    drop(new_fields);
    votes.sort_unstable();

    let mut old_entries = pairing.left().entries().enumerate().peekable();
    let mut candidates = Vec::new();
    for same in votes.chunk_by(|a, b| a == b) {
        let (old_index, new_index) = same[0];
        while old_entries
            .next_if(|(index, _)| *index < old_index as usize)
            .is_some()
        {}
        let Some(&(_, old)) = old_entries.peek() else {
            break;
        };
        candidates.push((
            Reverse(same.len() as u32),
            old_index,
            new_index,
            old.span().start as u32,
        ));
    }
    drop(votes);
    candidates.sort_unstable();
    for rivals in candidates.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let (_, old_index, _, old_start) = rivals[0];
        if pairing.partner(old_index as usize).is_some() {
            continue;
        }
        let old = pairing.left().child_at(old_start as usize).value;
        let related = rivals
            .iter()
            .take(SEARCH_LIMIT)
            .map(|rival| rival.2 as usize)
            .filter(|&index| {
                !pairing.is_right_paired(index)
                    && !are_unrelated(old, pairing.right_child(index).value)
            });
        // Of equal rivals, prefer one that loses no field, and then the one in the same place.
        let best = related.min_by_key(|&index| {
            let loses_a_field =
                rivals.len() > 1 && !has_keys_of(old, pairing.right_child(index).value);
            (loses_a_field, index != old_index as usize)
        });
        if let Some(new_index) = best {
            pairing.join(old_index as usize, new_index);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct UniqueField {
    /// Of the key and the value. Two halves need no padding beside `entry`.
    hash: [u32; 2],
    entry: u32,
}

/// The fields that only one entry of the array has with that value, sorted by hash.
fn unique_fields(array: Node) -> Vec<UniqueField> {
    let mut fields = Vec::new();
    for (index, entry) in array
        .entries()
        .enumerate()
        .filter(|(_, entry)| entry.is_object())
    {
        for field in entry.children() {
            let hash = hash((field.name(), field.value.fingerprint()));
            fields.push(UniqueField {
                hash: [hash as u32, (hash >> 32) as u32],
                entry: index as u32,
            });
        }
    }
    fields.sort_unstable();
    let alike = fields.chunk_by(|a, b| a.hash == b.hash);
    alike
        .filter(|alike| alike.len() == 1)
        .map(|alike| alike[0])
        .collect()
}

/// Pairs what is left with the changed entry that stands in its place.
fn join_by_place(pairing: &mut Pairing) {
    if pairing.is_complete() {
        return;
    }
    let objects = |array: Node| array.entries().filter(|entry| entry.is_object()).count();
    let has_shrunk = objects(pairing.right()) < objects(pairing.left());
    let [_, searched] = searchable(pairing);
    // Where the entries of the present run of unpaired ones start on each side.
    let mut run = None;
    for (index, old) in pairing.left().entries().enumerate() {
        if pairing.partner(index).is_some() {
            run = None;
            continue;
        }
        let place = if has_shrunk {
            let (old_start, new_start) =
                *run.get_or_insert_with(|| (index, same_sized_gap(pairing, index)));
            new_start.map(|new_start| new_start + index - old_start)
        } else {
            Some(index)
        };
        let is_free =
            |place: &usize| *place < pairing.right_count() && !pairing.is_right_paired(*place);
        let Some(place) = place.filter(is_free) else {
            continue;
        };
        let new = pairing.right_child(place).value;
        if !old.is_container_like(new) || are_unrelated(old, new) {
            continue;
        }
        let fits_elsewhere = searched
            .iter()
            .any(|(other, entry)| is_free(other) && has_keys_of(old, *entry));
        if !fits_elsewhere || has_keys_of(old, new) {
            pairing.join(index, place);
        }
    }
}

/// In an array that has shrunk, a place means something only between two paired neighbours that
/// have as many entries between them as before. Returns where those start in the new array.
fn same_sized_gap(pairing: &Pairing, old_start: usize) -> Option<usize> {
    let new_start = match old_start.checked_sub(1) {
        Some(before) => pairing.partner(before)? + 1,
        None => 0,
    };
    let next_pair =
        (old_start..pairing.left_count()).find_map(|index| Some((index, pairing.partner(index)?)));
    let (old_end, new_end) = next_pair.unwrap_or((pairing.left_count(), pairing.right_count()));
    (new_end.checked_sub(new_start) == Some(old_end - old_start)).then_some(new_start)
}

/// Two objects with different names are different things, unless most of their values are the same.
fn are_unrelated(old: Node, new: Node) -> bool {
    if is_another_task(old, new) {
        return true;
    }
    let names = |key: &&str| identifier(old.get(key)?).zip(identifier(new.get(key)?));
    if NAMING_KEYS
        .iter()
        .find_map(names)
        .is_none_or(|(old, new)| old == new)
    {
        return false;
    }
    let fields = Pairing::of_fields(old, new);
    let same = fields.pairs().filter(|(field, partner)| {
        partner.is_some_and(|index| field.value.has_same_value(fields.right_child(index).value))
    });
    same.count() * 2 <= fields.left_count()
}

fn has_keys_of(old: Node, new: Node) -> bool {
    old.is_object()
        && new.is_object()
        && Pairing::of_fields(old, new)
            .pairs()
            .all(|(_, partner)| partner.is_some())
}

/// Whether `new` is `old` with things only added.
fn extends(old: Node, new: Node) -> bool {
    if old.raw() == new.raw() {
        return true;
    }
    if !old.is_container_like(new) {
        return old.kind() == new.kind() && old.has_same_value(new);
    }
    if old.is_array() {
        let mut new_entries = new.entries();
        return old
            .entries()
            .all(|old| new_entries.next().is_some_and(|new| extends(old, new)));
    }
    let fields = Pairing::of_fields(old, new);
    fields.pairs().all(|(field, partner)| {
        partner.is_some_and(|index| extends(field.value, fields.right_child(index).value))
    })
}
