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
    Node, ParseError,
    index::{Index, end_of_string, first_from},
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
        let index = Index::build(&json)?;
        // A tool that does not know marks adds its own in front of the one that it read.
        let text = without_marks(&json);
        if let Err(error) = serde_json::from_slice::<IgnoredAny>(text) {
            return Err(ParseError::diagnose(text, &error));
        }
        Ok(Self {
            start: json.len() - text.trim_ascii_start().len(),
            json,
            index: Arc::new(index),
            secrets: OnceLock::new(),
        })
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
