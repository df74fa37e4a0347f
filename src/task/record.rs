//! Reads a record of JSON, JSON Lines, YAML or TOML by the keys that tools usually give it.

use crate::document::{Node, hash, means_done, means_open};

pub const ID_KEYS: [&str; 3] = ["id", "key", "slug"];
/// The keys that say in words what a record is about, the surest first.
const WORD_KEYS: [&str; 8] = [
    "title",
    "task",
    "subject",
    "name",
    "summary",
    "description",
    "content",
    "text",
];
pub const DONE_KEYS: [&str; 5] = ["done", "checked", "passes", "completed", "finished"];
pub const STATUS_KEYS: [&str; 3] = ["status", "state", "stage"];
/// In a table, these could as well be a task's words. Under a key such as `status`, they cannot.
const MORE_OPEN_WORDS: [&str; 7] = [
    "open",
    "backlog",
    "ready",
    "doing",
    "in_progress",
    "review",
    "failed",
];
/// Keys that commonly say which thing an object is about, the surest first.
pub const NAMING_KEYS: [&str; 8] = [
    "id", "key", "slug", "name", "path", "file", "module", "title",
];

/// The fields that make a record a task.
pub struct Record<'a> {
    pub id: Option<Node<'a>>,
    /// Its title, and then its description, as far as it has them.
    pub texts: [Option<Node<'a>>; 2],
    /// The key that the first of those is under.
    pub title_key: &'static str,
    pub is_done: bool,
}

impl<'a> Record<'a> {
    /// A record is a task if it has a state. Beside a title any status will do, but a server with a
    /// name and the status "running" is no task.
    pub fn of(object: Node<'a>) -> Option<Self> {
        let (mut ids, mut texts) = ([None; ID_KEYS.len()], [None; WORD_KEYS.len()]);
        let (mut has_status, mut has_known_state, mut is_done) = (false, false, false);
        for field in object.children() {
            let (name, value) = (field.name()?, field.value);
            let rank = |keys: &[&str]| keys.iter().position(|key| *key == name);
            if let Some(rank) = rank(&ID_KEYS) {
                ids[rank] = Some(value).filter(|&id| identifier(id).is_some());
            } else if let Some(rank) = rank(&WORD_KEYS) {
                texts[rank] = Some(value).filter(|text| text.raw()[0] == b'"' && !text.is_blank());
            } else if rank(&DONE_KEYS).is_some() {
                has_known_state |= matches!(value.raw(), b"true" | b"false");
                is_done |= value.raw() == b"true";
            } else if let Some(status) = rank(&STATUS_KEYS).and_then(|_| value.as_str()) {
                has_status = true;
                is_done |= means_done(&status);
                has_known_state |= means_open(&status) || MORE_OPEN_WORDS.contains(&&*status);
            }
        }
        let has_title = texts[..2].iter().any(Option::is_some);
        let title_key = texts
            .iter()
            .position(Option::is_some)
            .map_or("", |rank| WORD_KEYS[rank]);
        let mut texts = texts.into_iter().flatten();
        (is_done || has_known_state || (has_status && has_title)).then(|| Self {
            id: ids.into_iter().flatten().next(),
            texts: [texts.next(), texts.next()],
            title_key,
            is_done,
        })
    }
}

/// Whether the value is a status such as "done", or an object that has one.
pub fn is_finished(value: Node) -> bool {
    match value.as_str() {
        Some(status) => means_done(&status),
        None => Record::of(value).is_some_and(|record| record.is_done),
    }
}

/// A hash of the value that says which thing an object is about, if it has one.
pub fn name_of(entry: Node) -> Option<u64> {
    NAMING_KEYS
        .iter()
        .find_map(|key| identifier(entry.get(key)?))
}

/// A hash of a string or a number, which is the same for `1`, `1.0` and `"1"`.
pub fn identifier(value: Node) -> Option<u64> {
    if let Some(text) = value.as_str() {
        return Some(hash(&*text));
    }
    value.as_number()?;
    let written = str::from_utf8(value.raw()).ok()?;
    Some(hash(written.strip_suffix(".0").unwrap_or(written)))
}
