//! Valid JSON text, with a small index that lets it be walked as a tree.
//!
//! No value is stored apart from the text. A `Node` is a range of it, and finds its children by
//! scanning. So a tree takes little more memory than its text, whatever its shape.

use std::{
    borrow::Cow,
    ops::Range,
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
use json_patch::jsonptr::Pointer;
use serde::{Serialize, Serializer, de::IgnoredAny, ser};
use serde_json::Value;

use super::{
    Decimal, Kind, ParseError,
    index::Index,
    secret_lines::{Secrecy, secrecy_of},
    token::{end_of_string, hash, unquote},
};

/// The key of the array that holds the lines of a text.
pub const LINES: &str = "lines";

/// A clone shares the text and the index.
#[derive(Debug, Clone)]
pub struct Tree {
    json: Bytes,
    /// Where the root value starts, after any spaces.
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
        if let Err(error) = serde_json::from_slice::<IgnoredAny>(&json) {
            return Err(ParseError::diagnose(&json, &error));
        }
        Ok(Self {
            start: json.len() - json.trim_ascii_start().len(),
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

    /// Where the secret values and lines are in the text, in order.
    pub(super) fn secrets(&self) -> &[Range<u32>] {
        self.secrets.get_or_init(|| {
            let mut found: Vec<Range<u32>> = Vec::new();
            for &key in &self.index.secret_keys {
                if found.last().is_none_or(|outer| outer.end <= key) {
                    let after_key = self.node_at(key as usize).span().end;
                    let value = self.node_at(self.skip_separators(after_key)).span();
                    found.push(value.start as u32..value.end as u32);
                }
            }
            if let Some(lines) = self.root().get(LINES).filter(|lines| lines.is_array()) {
                found.extend(secret_lines(lines));
                found.sort_by_key(|secret| secret.start);
            }
            found
        })
    }

    /// The value or key that starts at this offset.
    fn node_at(&self, start: usize) -> Node<'_> {
        self.next_node_at(start, &mut 0)
    }

    /// The same for a walk through the text. `place` keeps its place in the index, and starts at 0.
    fn next_node_at(&self, start: usize, place: &mut usize) -> Node<'_> {
        let end = match self.json[start] {
            b'"' => end_of_string(&self.json, start),
            b'{' | b'[' => self.index.end_of_container(&self.json, start, place),
            _ => {
                let ends_it = |byte: &u8| matches!(byte, b',' | b']' | b'}' | ..=b' ');
                let rest = &self.json[start..];
                start + rest.iter().position(ends_it).unwrap_or(rest.len())
            }
        };
        Node {
            tree: self,
            start,
            end,
        }
    }

    fn skip_separators(&self, mut at: usize) -> usize {
        while matches!(self.json.get(at), Some(b',' | b':' | ..=b' ')) {
            at += 1;
        }
        at
    }
}

/// A task or a heading is a marked line, and no part of a secret above it.
fn secret_lines(lines: Node) -> impl Iterator<Item = Range<u32>> {
    let texts = lines.entries().map(|line| {
        let text = line.children().next().map_or(line, |marked| marked.value);
        text.as_str().unwrap_or_default()
    });
    let judged = lines.entries().zip(secrecy_of(texts));
    judged
        .filter(|(line, secrecy)| *secrecy != Secrecy::None && !line.is_container())
        .map(|(line, _)| line.start as u32..line.end as u32)
}

/// One value in a tree.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree,
    start: usize,
    end: usize,
}

/// A field of an object, or an entry of an array, which has no key.
#[derive(Clone, Copy)]
pub struct Child<'a> {
    pub key: Option<Node<'a>>,
    pub value: Node<'a>,
}

impl<'a> Child<'a> {
    pub fn start(&self) -> usize {
        self.key.unwrap_or(self.value).start
    }

    pub fn name(&self) -> Option<Cow<'a, str>> {
        self.key?.as_str()
    }

    /// Whether a later field of the same name counts in its place.
    pub fn is_hidden(&self) -> bool {
        let hidden = &self.value.tree.index.hidden_keys;
        self.key
            .is_some_and(|key| hidden.binary_search(&(key.start as u32)).is_ok())
    }
}

impl<'a> Node<'a> {
    pub fn tree(self) -> &'a Tree {
        self.tree
    }

    pub fn span(self) -> Range<usize> {
        self.start..self.end
    }

    /// The value as it is written.
    pub fn raw(self) -> &'a [u8] {
        &self.tree.json()[self.span()]
    }

    pub fn kind(self) -> Kind {
        match self.tree.json()[self.start] {
            b'{' => Kind::Object,
            b'[' => Kind::Array,
            b'"' => Kind::String,
            b't' | b'f' => Kind::Boolean,
            b'n' => Kind::Null,
            _ => Kind::Number,
        }
    }

    pub fn is_object(self) -> bool {
        self.kind() == Kind::Object
    }

    pub fn is_array(self) -> bool {
        self.kind() == Kind::Array
    }

    pub fn is_container(self) -> bool {
        self.is_object() || self.is_array()
    }

    /// Whether both are objects, or both are arrays.
    pub fn is_container_like(self, other: Node) -> bool {
        self.is_container() && self.kind() == other.kind()
    }

    /// Whether it is null, `""`, `[]` or `{}`.
    pub fn is_blank(self) -> bool {
        match self.kind() {
            Kind::Null => true,
            Kind::String => self.raw() == b"\"\"",
            Kind::Array | Kind::Object => self.tree.skip_separators(self.start + 1) + 1 == self.end,
            Kind::Boolean | Kind::Number => false,
        }
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        (self.kind() == Kind::String).then(|| unquote(self.raw()))
    }

    pub fn as_number(self) -> Option<Decimal> {
        Decimal::parse(str::from_utf8(self.raw()).ok()?)
    }

    /// Its fields or entries, without the fields that are hidden. A scalar has none.
    pub fn children(self) -> impl Iterator<Item = Child<'a>> + Clone {
        self.children_from(self.start)
    }

    /// Its fields or entries, with the fields that are hidden.
    pub fn written_children(self) -> impl Iterator<Item = Child<'a>> + Clone {
        self.written_children_from(self.start)
    }

    /// Its children from this offset on, which must not be inside one of them.
    pub fn children_from(self, offset: usize) -> impl Iterator<Item = Child<'a>> + Clone {
        self.written_children_from(offset)
            .filter(|child| !child.is_hidden())
    }

    fn written_children_from(self, offset: usize) -> impl Iterator<Item = Child<'a>> + Clone {
        let mut at = if self.is_container() {
            offset.max(self.start + 1)
        } else {
            self.end
        };
        let mut place = 0;
        std::iter::from_fn(move || {
            at = self.tree.skip_separators(at);
            if at + 1 >= self.end {
                return None;
            }
            let child = self.next_child_at(at, &mut place);
            at = child.value.end;
            Some(child)
        })
    }

    /// The child that starts at this offset, as `Child::start` gave it.
    pub fn child_at(self, start: usize) -> Child<'a> {
        self.next_child_at(start, &mut 0)
    }

    fn next_child_at(self, start: usize, place: &mut usize) -> Child<'a> {
        let first = self.tree.next_node_at(start, place);
        if !self.is_object() {
            return Child {
                key: None,
                value: first,
            };
        }
        Child {
            key: Some(first),
            value: self
                .tree
                .next_node_at(self.tree.skip_separators(first.end), place),
        }
    }

    /// The entries of an array. Anything else has none.
    pub fn entries(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.children()
            .take_while(|child| child.key.is_none())
            .map(|child| child.value)
    }

    /// Whether a key is there twice in this value, at any depth.
    pub fn has_hidden_keys(self) -> bool {
        let hidden = &self.tree.index.hidden_keys;
        let first = hidden.partition_point(|&key| (key as usize) < self.start);
        hidden
            .get(first)
            .is_some_and(|&key| (key as usize) < self.end)
    }

    /// The value of a field. This scans the object, so do not call it once for each of its keys.
    pub fn get(self, key: &str) -> Option<Node<'a>> {
        let mut fields = self.children().take_while(|child| child.key.is_some());
        fields
            .find(|field| field.name().as_deref() == Some(key))
            .map(|field| field.value)
    }

    /// The value at a JSON Pointer.
    pub fn pointer(self, pointer: &str) -> Option<Node<'a>> {
        Pointer::parse(pointer)
            .ok()?
            .tokens()
            .try_fold(self, |node, token| {
                if node.is_object() {
                    return node.get(&token.decoded());
                }
                node.entries()
                    .nth(token.to_index().ok()?.for_len(usize::MAX).ok()?)
            })
    }

    /// A hash of the value, whatever its layout, key order, escapes and way of writing numbers.
    pub fn fingerprint(self) -> u64 {
        match self.kind() {
            Kind::Object => {
                let fields = self
                    .children()
                    .map(|field| hash((field.name(), field.value.fingerprint())));
                hash((Kind::Object, fields.fold(0, u64::wrapping_add)))
            }
            Kind::Array => self.entries().fold(hash(Kind::Array), |all, entry| {
                hash((all, entry.fingerprint()))
            }),
            Kind::String => hash((Kind::String, self.as_str())),
            Kind::Number => hash((Kind::Number, self.as_number())),
            Kind::Boolean | Kind::Null => hash(self.raw()),
        }
    }

    pub fn has_same_value(self, other: Node) -> bool {
        self.raw() == other.raw() || self.fingerprint() == other.fingerprint()
    }

    /// A full copy, which takes up to a hundred times the memory of its text.
    pub fn to_value(self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.kind() {
            Kind::Object => {
                let fields = self
                    .children()
                    .map(|field| (field.name().unwrap_or_default(), field.value));
                serializer.collect_map(fields)
            }
            Kind::Array => serializer.collect_seq(self.entries()),
            Kind::String => serializer.serialize_str(&unquote(self.raw())),
            Kind::Boolean => serializer.serialize_bool(self.raw() == b"true"),
            Kind::Null => serializer.serialize_unit(),
            Kind::Number => serde_json::from_slice::<serde_json::Number>(self.raw())
                .map_err(ser::Error::custom)?
                .serialize(serializer),
        }
    }
}
