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

use super::{
    MAX_DEPTH, Node, ParseError,
    index::{Earlier, Index, end_of_string, first_from},
    secrets, without_marks,
};

/// A clone shares the text and the index.
#[derive(Debug, Clone)]
pub struct Tree {
    json: Bytes,
    /// Where the root value starts, after any byte order marks and spaces.
    start: usize,
    index: Arc<Index>,
    /// Looked for only once a value is to be shown.
    secrets: OnceLock<Vec<Range<u32>>>,
}

impl Tree {
    pub fn parse(json: Bytes) -> Result<Self, ParseError> {
        if u32::try_from(json.len()).is_err() {
            return Err(ParseError::TooLarge);
        }
        let index = Index::build(&json, None)?;
        // A tool that does not know marks adds its own in front of the one that it read.
        let text = without_marks(&json);
        if let Err(error) = serde_json::from_slice::<IgnoredAny>(text) {
            return Err(ParseError::diagnose(text, &error));
        }
        Ok(Self::new(json, index))
    }

    /// The same as `parse`, but faster for text that is mostly the same as this tree's.
    pub fn parse_next(&self, json: Bytes) -> Result<Self, ParseError> {
        match self.index_next(&json) {
            Some(index) => Ok(Self::new(json, index)),
            None => Self::parse(json),
        }
    }

    /// Nothing if the text has a fault, or may have one. Naming that takes the whole text.
    fn index_next(&self, json: &[u8]) -> Option<Index> {
        u32::try_from(json.len()).ok()?;
        let mut earlier = Earlier::new(&self.index, &self.json, json);
        let index = Index::build(json, Some(&mut earlier)).ok()?;
        // One valid container is as good as another, so an empty one stands in for each.
        let (mut rest, mut at) = (Vec::new(), 0);
        for taken in &earlier.taken {
            rest.extend(&json[at..taken.start as usize]);
            rest.extend(b"[]");
            at = taken.end as usize;
        }
        let text = if rest.is_empty() {
            json
        } else {
            rest.extend(&json[at..]);
            &rest
        };
        serde_json::from_slice::<IgnoredAny>(without_marks(text)).ok()?;
        (index.depth <= MAX_DEPTH).then_some(index)
    }

    fn new(json: Bytes, index: Index) -> Self {
        let start = json.len() - without_marks(&json).trim_ascii_start().len();
        Self {
            json,
            start,
            index: Arc::new(index),
            secrets: OnceLock::new(),
        }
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
        self.index.depth
    }

    pub(super) fn hidden_keys(&self) -> &[u32] {
        &self.index.hidden_keys
    }

    pub(super) fn secret_keys(&self) -> &[u32] {
        &self.index.secret_keys
    }

    pub(super) fn secrets(&self) -> &[Range<u32>] {
        self.secrets.get_or_init(|| secrets::find(self))
    }

    /// The value or key that starts at this offset.
    pub(super) fn node_at(&self, start: usize) -> Node<'_> {
        self.next_node_at(start, &mut 0)
    }

    /// The same for a walk through the text. `place` keeps its place in the index, and starts at 0.
    pub(super) fn next_node_at(&self, start: usize, place: &mut usize) -> Node<'_> {
        let end = match self.json[start] {
            b'"' => end_of_string(&self.json, start),
            b'{' | b'[' => self.end_of_container(start, place),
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

    fn end_of_container(&self, start: usize, place: &mut usize) -> usize {
        let containers = &self.index.containers;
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
}
