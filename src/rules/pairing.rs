//! Finds, for each entry of an old array, the index of its successor in the new one.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    hash::{DefaultHasher, Hash, Hasher},
};

use serde_json::Value;

/// A search among more changed entries than this is skipped, to keep the time linear.
const SEARCH_LIMIT: usize = 64;
/// Keys that commonly say which thing an object is about, the surest first.
const NAMING_KEYS: [&str; 8] = [
    "id", "key", "slug", "name", "path", "file", "module", "title",
];

/// A hash that ignores key order and how a number is written, as a round trip through JavaScript does.
pub fn fingerprint(value: &Value) -> u64 {
    match value {
        Value::Number(number) => hash(
            number
                .as_str()
                .parse::<f64>()
                .map(|number| (number + 0.0).to_bits())
                .ok(),
        ),
        Value::Array(entries) => entries
            .iter()
            .fold(1, |all, entry| hash((all, fingerprint(entry)))),
        Value::Object(_) => clues(value).fold(2, u64::wrapping_add),
        scalar => hash((scalar.is_string(), scalar)),
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// One hash for each key with its value.
fn clues(entry: &Value) -> impl Iterator<Item = u64> {
    entry
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| hash((key, fingerprint(value))))
}

/// Records with the same id. Where an id is there twice, equal records pair first.
pub fn by_key(key: &str, old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    let id = |entry: &Value| {
        entry
            .get(key)
            .map(|id| identifier(id).map_or_else(|| fingerprint(id), hash))
    };
    let mut pairs = Pairs::new(old, new);
    pairs.join_equal(|entry| Some(hash((id(entry), fingerprint(entry)))));
    pairs.join_equal(id);
    pairs.successor
}

#[derive(PartialEq)]
pub enum Guess {
    /// Pair a changed entry only with one that has a value in common with it alone.
    FromValues,
    /// Failing that, with the changed entry that stands in its place.
    FromPlaceToo,
}

pub fn by_content(old: &[Value], new: &[Value], guess: Guess) -> Vec<Option<usize>> {
    if old.len() <= new.len() && old.iter().zip(new).all(|(old, new)| extends(old, new)) {
        return (0..old.len()).map(Some).collect();
    }
    let mut pairs = Pairs::new(old, new);
    pairs.join_equal(|entry| Some(fingerprint(entry)));
    let changed: Vec<_> = (0..new.len())
        .filter(|&j| !pairs.taken[j] && is_container(&new[j]))
        .collect();
    let searched = if changed.len() <= SEARCH_LIMIT {
        &changed[..]
    } else {
        &[]
    };

    // An entry that lives on inside another has lost nothing, whatever else looks like it.
    for i in pairs.unpaired() {
        if let Some(&j) = searched
            .iter()
            .find(|&&j| !pairs.taken[j] && extends(&old[i], &new[j]))
        {
            pairs.join(i, j);
        }
    }
    pairs.join_by_clues();
    if guess == Guess::FromPlaceToo {
        for i in pairs.unpaired() {
            let in_place = new.get(i).is_some_and(|entry| {
                !pairs.taken[i] && entry.is_object() == old[i].is_object() && is_container(entry)
            });
            let fits_elsewhere = searched
                .iter()
                .any(|&j| !pairs.taken[j] && has_keys_of(&old[i], &new[j]));
            if in_place
                && !are_strangers(&old[i], &new[i])
                && (has_keys_of(&old[i], &new[i]) || !fits_elsewhere)
            {
                pairs.join(i, i);
            }
        }
    }
    pairs.successor
}

fn is_container(value: &Value) -> bool {
    value.is_object() || value.is_array()
}

/// Two objects with different names are different things, unless most of their values say that one was renamed.
fn are_strangers(old: &Value, new: &Value) -> bool {
    let names = NAMING_KEYS
        .iter()
        .find_map(|key| identifier(old.get(key)?).zip(identifier(new.get(key)?)));
    let is_renamed = || {
        let fields = old.as_object().into_iter().flatten();
        let shared = fields
            .clone()
            .filter(|&(key, value)| new.get(key) == Some(value))
            .count();
        shared * 2 > fields.count()
    };
    names.is_some_and(|(old, new)| old != new) && !is_renamed()
}

/// `1` and `"1"` are the same identifier.
fn identifier(value: &Value) -> Option<&str> {
    match value {
        Value::String(id) => Some(id),
        Value::Number(id) => Some(id.as_str().trim_end_matches(".0")),
        _ => None,
    }
}

fn has_keys_of(old: &Value, new: &Value) -> bool {
    old.as_object()
        .is_some_and(|fields| fields.keys().all(|key| new.get(key).is_some()))
}

/// Whether `new` is `old` with things only added.
fn extends(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(new)) => old
            .iter()
            .all(|(key, old)| new.get(key).is_some_and(|new| extends(old, new))),
        (Value::Array(old), Value::Array(new)) => {
            old.len() <= new.len() && old.iter().zip(new).all(|(old, new)| extends(old, new))
        }
        _ => old == new,
    }
}

struct Pairs<'a> {
    old: &'a [Value],
    new: &'a [Value],
    successor: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl<'a> Pairs<'a> {
    fn new(old: &'a [Value], new: &'a [Value]) -> Self {
        Self {
            old,
            new,
            successor: vec![None; old.len()],
            taken: vec![false; new.len()],
        }
    }

    fn join(&mut self, i: usize, j: usize) {
        (self.successor[i], self.taken[j]) = (Some(j), true);
    }

    /// The objects and arrays that have no successor yet.
    fn unpaired(&self) -> Vec<usize> {
        (0..self.old.len())
            .filter(|&i| self.successor[i].is_none() && is_container(&self.old[i]))
            .collect()
    }

    fn join_equal(&mut self, identity: impl Fn(&Value) -> Option<u64>) {
        let mut free: HashMap<u64, VecDeque<usize>> = HashMap::new();
        for (j, entry) in self.new.iter().enumerate().filter(|&(j, _)| !self.taken[j]) {
            if let Some(identity) = identity(entry) {
                free.entry(identity).or_default().push_back(j);
            }
        }
        for i in 0..self.old.len() {
            if self.successor[i].is_none()
                && let Some(j) =
                    identity(&self.old[i]).and_then(|identity| free.get_mut(&identity)?.pop_front())
            {
                self.join(i, j);
            }
        }
    }

    /// A clue counts when exactly one entry on each side has it. The pairs with the most clues are made first.
    fn join_by_clues(&mut self) {
        let unpaired = self.unpaired();
        if unpaired.is_empty() {
            return;
        }
        let sole_holders = |entries: &[Value]| {
            let mut holders = HashMap::new();
            for (at, entry) in entries.iter().enumerate() {
                for clue in clues(entry) {
                    holders
                        .entry(clue)
                        .and_modify(|at| *at = None)
                        .or_insert(Some(at));
                }
            }
            holders
        };
        let (in_old, in_new) = (sole_holders(self.old), sole_holders(self.new));
        let mut votes: BTreeMap<(usize, usize), usize> = BTreeMap::new();
        for i in unpaired {
            for j in clues(&self.old[i]).filter_map(|clue| in_old[&clue].and(*in_new.get(&clue)?)) {
                *votes.entry((i, j)).or_default() += 1;
            }
        }
        let mut ranked: Vec<_> = votes.into_iter().collect();
        ranked.sort_by_key(|&((i, j), votes)| {
            (
                std::cmp::Reverse(votes),
                !has_keys_of(&self.old[i], &self.new[j]),
                i != j,
            )
        });
        for ((i, j), _) in ranked {
            if self.successor[i].is_none()
                && !self.taken[j]
                && !are_strangers(&self.old[i], &self.new[j])
            {
                self.join(i, j);
            }
        }
    }
}
