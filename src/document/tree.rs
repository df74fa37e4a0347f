//! Valid JSON text, with a small index that lets it be walked as a tree.
//!
//! No value is stored apart from the text. A `Node` is a range of it, and finds its children by
//! scanning. So a tree takes little more memory than its text, whatever its shape.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
use serde::{Serialize, de::IgnoredAny};

use super::{Node, ParseError, hash, node::unquote, secrets};

/// The index holds the end of each container that would take a scan of this many bytes, not counting
/// those of the indexed containers inside it. So it is at most an eighth of the size of the text.
const INDEXED_SIZE: usize = 64;
/// Code that walks a tree recurses this deep at most. It leaves room to wrap a document in a patch.
const DEPTH_LIMIT: usize = 120;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A clone shares the text and the index.
#[derive(Debug, Clone)]
pub struct Tree {
    json: Bytes,
    /// Where the root value starts, after any byte order marks and spaces.
    start: usize,
    depth: usize,
    /// The start and end of each large container, in the order of the text.
    containers: Arc<Vec<(u32, u32)>>,
    /// The start of each key that a later one of the same name hides, in the order of the text.
    hidden_keys: Vec<u32>,
    /// Looked for only once a value is to be shown.
    secrets: OnceLock<Vec<Range<u32>>>,
}

impl Tree {
    pub fn parse(json: Bytes) -> Result<Self, ParseError> {
        if u32::try_from(json.len()).is_err() {
            return Err(ParseError::TooLarge);
        }
        // A tool that does not know marks adds its own in front of the one that it read.
        let mut start = 0;
        while json[start..].starts_with(BYTE_ORDER_MARK) {
            start += BYTE_ORDER_MARK.len();
        }
        let mut tree = Self {
            json,
            start,
            depth: 0,
            containers: Arc::default(),
            hidden_keys: Vec::new(),
            secrets: OnceLock::new(),
        };
        tree.build_index()?;
        let text = &tree.json[start..];
        if let Err(error) = serde_json::from_slice::<IgnoredAny>(text) {
            return Err(ParseError::diagnose(text, &error));
        }
        tree.start = tree.skip_separators(start);
        Ok(tree)
    }

    pub fn of(value: &impl Serialize) -> Result<Self, ParseError> {
        Self::parse(serde_json::to_vec(value).unwrap_or_default().into())
    }

    pub fn root(&self) -> Node<'_> {
        self.node_at(self.start)
    }

    pub fn json(&self) -> &[u8] {
        &self.json
    }

    pub(super) fn depth(&self) -> usize {
        self.depth
    }

    pub(super) fn hidden_keys(&self) -> &[u32] {
        &self.hidden_keys
    }

    pub(super) fn secrets(&self) -> &[Range<u32>] {
        self.secrets.get_or_init(|| secrets::find(self))
    }

    /// The value or key that starts at this offset.
    pub(super) fn node_at(&self, start: usize) -> Node<'_> {
        let end = match self.json[start] {
            b'"' => end_of_string(&self.json, start),
            b'{' | b'[' => self.end_of_container(start),
            _ => {
                let ends_it = |byte: &u8| matches!(byte, b',' | b']' | b'}' | ..=b' ');
                let rest = &self.json[start..];
                start + rest.iter().position(ends_it).unwrap_or(rest.len())
            }
        };
        Node::new(self, start, end)
    }

    pub(super) fn skip_separators(&self, mut at: usize) -> usize {
        while matches!(self.json.get(at), Some(b',' | b':' | ..=b' ')) {
            at += 1;
        }
        at
    }

    fn end_of_container(&self, start: usize) -> usize {
        let indexed_from = |at: usize| {
            let place = self
                .containers
                .partition_point(|&(start, _)| (start as usize) < at);
            self.containers
                .get(place)
                .map_or((usize::MAX, 0), |&(start, end)| {
                    (start as usize, end as usize)
                })
        };
        let (mut at, mut depth) = (start, 0);
        let (mut next_start, mut next_end) = indexed_from(at);
        loop {
            match self.json[at] {
                _ if at == next_start && depth == 0 => return next_end,
                _ if at == next_start => {
                    at = next_end - 1;
                    (next_start, next_end) = indexed_from(next_end);
                }
                b'"' => at = end_of_string(&self.json, at) - 1,
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth == 1 => return at + 1,
                b'}' | b']' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
    }

    /// This runs before the text is known to be valid, so that text that is too deep is refused
    /// for that reason even if it is also cut short.
    fn build_index(&mut self) -> Result<(), ParseError> {
        let json = self.json.clone();
        let mut open: Vec<OpenContainer> = Vec::new();
        let mut keys: Vec<Key> = Vec::new();
        let mut containers = Vec::new();
        let mut last_string = None;
        let mut at = self.start;
        while let Some(&byte) = json.get(at) {
            match byte {
                b'"' => {
                    let end = end_of_string(&json, at);
                    last_string = Some(at..end);
                    at = end - 1;
                }
                b':' => keys.extend(last_string.take().map(|key| Key {
                    start: key.start as u32,
                    name_hash: hash(&*unquote(&json[key])) as u32,
                })),
                b'{' | b'[' if open.len() == DEPTH_LIMIT => return Err(ParseError::TooDeep),
                b'{' | b'[' => {
                    open.push(OpenContainer {
                        start: at,
                        first_key: keys.len(),
                        skipped: 0,
                    });
                    self.depth = self.depth.max(open.len());
                }
                b'}' | b']' => {
                    let Some(OpenContainer {
                        start,
                        first_key,
                        mut skipped,
                    }) = open.pop()
                    else {
                        break;
                    };
                    let size = at + 1 - start;
                    if size - skipped >= INDEXED_SIZE {
                        containers.push((start as u32, at as u32 + 1));
                        skipped = size;
                    }
                    if let Some(parent) = open.last_mut() {
                        parent.skipped += skipped;
                    }
                    self.note_hidden_keys(&mut keys[first_key..]);
                    keys.truncate(first_key);
                }
                _ => {}
            }
            at += 1;
        }
        containers.sort_unstable();
        self.containers = Arc::new(containers);
        self.hidden_keys.sort_unstable();
        Ok(())
    }

    /// Of two keys with one name in an object, the last counts, as in JavaScript.
    fn note_hidden_keys(&mut self, keys: &mut [Key]) {
        keys.sort_unstable();
        let name = |key: &Key| {
            let start = key.start as usize;
            unquote(&self.json[start..end_of_string(&self.json, start)])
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

struct OpenContainer {
    start: usize,
    /// Where its keys start in the list of keys.
    first_key: usize,
    /// The bytes of the indexed containers inside it.
    skipped: usize,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    name_hash: u32,
    start: u32,
}

/// The offset after the closing quote of the string that opens at `start`, or the end of the text.
pub(super) fn end_of_string(json: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(found) = json
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        if json[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    json.len()
}
