//! The index that lets JSON text be walked as a tree.

use std::ops::Range;

use super::{
    ParseError, hash,
    secrets::{is_label_name, is_secret_name, is_value_name},
    token::{end_of_string, unquote},
};

/// The index holds the end of each container that would take a scan of this many bytes, not counting
/// those of the indexed containers inside it. So it is at most an eighth of the size of the text.
const INDEXED_SIZE: usize = 64;
/// Code that walks a tree recurses this deep at most. It leaves room to wrap a document in a patch.
const DEPTH_LIMIT: usize = 120;

/// All its lists are in the order of the text.
#[derive(Debug, Default)]
pub struct Index {
    pub depth: usize,
    /// The start and end of each large container.
    pub containers: Vec<(u32, u32)>,
    /// The start of each key that a later one of the same name hides.
    pub hidden_keys: Vec<u32>,
    /// The start of each key that looks like the name of a secret, or is the `value` beside such a name.
    pub secret_keys: Vec<u32>,
}

struct OpenContainer {
    start: usize,
    /// Where its keys start in the list of keys.
    first_key: usize,
    /// The bytes of the indexed containers inside it.
    skipped: usize,
    /// Whether it has a field such as `"name": "DB_PASSWORD"`.
    is_labelled: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    name_hash: u32,
    start: u32,
}

impl Index {
    /// This runs before the text is known to be valid, so that text that is too deep is refused
    /// for that reason even if it is also cut short.
    pub fn build(json: &[u8]) -> Result<Self, ParseError> {
        let mut index = Self::default();
        let mut open: Vec<OpenContainer> = Vec::new();
        let mut keys: Vec<Key> = Vec::new();
        let mut last_string = None;
        let mut at = 0;
        while let Some(&byte) = json.get(at) {
            match byte {
                b'"' => {
                    let end = end_of_string(json, at);
                    last_string = Some(at..end);
                    at = end - 1;
                }
                b':' => {
                    if let Some((key, object)) = last_string.take().zip(open.last_mut()) {
                        object.is_labelled |= is_label_name(inside(&json[key.clone()]))
                            && names_a_secret(json, at + 1);
                        keys.push(index.note_key(json, key));
                    }
                }
                b'{' | b'[' if open.len() == DEPTH_LIMIT => return Err(ParseError::TooDeep),
                b'{' | b'[' => {
                    open.push(OpenContainer {
                        start: at,
                        first_key: keys.len(),
                        skipped: 0,
                        is_labelled: false,
                    });
                    index.depth = index.depth.max(open.len());
                }
                b'}' | b']' => {
                    let Some(mut closed) = open.pop() else {
                        break;
                    };
                    let size = at + 1 - closed.start;
                    if size - closed.skipped >= INDEXED_SIZE {
                        index.containers.push((closed.start as u32, at as u32 + 1));
                        closed.skipped = size;
                    }
                    if let Some(parent) = open.last_mut() {
                        parent.skipped += closed.skipped;
                    }
                    if closed.is_labelled {
                        index.note_secret_values(json, &keys[closed.first_key..]);
                    }
                    index.note_hidden_keys(json, &mut keys[closed.first_key..]);
                    keys.truncate(closed.first_key);
                }
                _ => {}
            }
            at += 1;
        }
        // Most are in order already, which this kind of sort makes use of.
        index.containers.sort();
        index.hidden_keys.sort_unstable();
        index.secret_keys.sort_unstable();
        Ok(index)
    }

    /// `place` keeps a walk's place in the index, and starts at 0.
    pub fn end_of_container(&self, json: &[u8], start: usize, place: &mut usize) -> usize {
        let containers = &self.containers;
        let mut indexed_from = |at: usize| {
            *place = first_from(containers, *place, at);
            let next = containers.get(*place);
            next.map_or((usize::MAX, 0), |&(start, end)| {
                (start as usize, end as usize)
            })
        };
        let (mut at, mut depth) = (start, 0);
        let (mut next_start, mut next_end) = indexed_from(at);
        loop {
            match json[at] {
                _ if at == next_start && depth == 0 => return next_end,
                _ if at == next_start => {
                    at = next_end - 1;
                    (next_start, next_end) = indexed_from(next_end);
                }
                b'"' => at = end_of_string(json, at) - 1,
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth == 1 => return at + 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
    }

    fn note_key(&mut self, json: &[u8], key: Range<usize>) -> Key {
        let start = key.start as u32;
        let token = &json[key];
        let name = inside(token);
        if is_secret_name(name) {
            self.secret_keys.push(start);
        }
        // A name in plain ASCII is the same bytes once it is decoded.
        let name_hash = if name.iter().all(|&byte| byte.is_ascii() && byte != b'\\') {
            hash(name)
        } else {
            hash(unquote(token).as_bytes())
        };
        Key {
            name_hash: name_hash as u32,
            start,
        }
    }

    fn note_secret_values(&mut self, json: &[u8], keys: &[Key]) {
        let starts = keys.iter().map(|key| key.start);
        let is_value = |&start: &u32| is_value_name(string_at(json, start as usize));
        self.secret_keys.extend(starts.filter(is_value));
    }

    /// Of two keys with one name in an object, the last counts, as in JavaScript.
    fn note_hidden_keys(&mut self, json: &[u8], keys: &mut [Key]) {
        keys.sort_unstable();
        let name = |key: &Key| {
            let start = key.start as usize;
            unquote(&json[start..end_of_string(json, start)])
        };
        for alike in keys.chunk_by(|a, b| a.name_hash == b.name_hash) {
            for (at, key) in alike.iter().enumerate() {
                if alike[at + 1..].iter().any(|later| name(later) == name(key)) {
                    self.hidden_keys.push(key.start);
                }
            }
        }
    }
}

/// A string token without its quotation marks.
fn inside(token: &[u8]) -> &[u8] {
    token.get(1..token.len() - 1).unwrap_or_default()
}

fn string_at(json: &[u8], start: usize) -> &[u8] {
    inside(&json[start..end_of_string(json, start)])
}

/// Whether the value from this offset on is a string such as `"DB_PASSWORD"`.
fn names_a_secret(json: &[u8], offset: usize) -> bool {
    let value = json[offset..].trim_ascii_start();
    value.starts_with(b"\"") && is_secret_name(string_at(value, 0))
}

/// The place of the first container that starts at or after `offset`. A walk goes through the text
/// in order, so that is usually `guess`, or close after it.
fn first_from(containers: &[(u32, u32)], guess: usize, offset: usize) -> usize {
    let is_before = |container: &(u32, u32)| (container.0 as usize) < offset;
    if !containers[..guess].last().is_some_and(is_before) {
        return containers.partition_point(is_before);
    }
    let rest = &containers[guess..];
    let mut reach = 1;
    while rest.get(reach - 1).is_some_and(is_before) {
        reach *= 2;
    }
    guess + rest[..reach.min(rest.len())].partition_point(is_before)
}
