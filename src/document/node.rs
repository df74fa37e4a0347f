//! One value in a tree.

use std::{
    borrow::Cow,
    fmt,
    hash::{BuildHasher, Hash},
    io,
    ops::Range,
};

use json_patch::jsonptr::Pointer;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::Value;

use super::{Decimal, Masked, Tree, encoding::decode};
use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Array => "an array",
            Self::Object => "an object",
        })
    }
}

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
        let hidden = self.value.tree.hidden_keys();
        self.key
            .is_some_and(|key| hidden.binary_search(&(key.start as u32)).is_ok())
    }
}

impl<'a> Node<'a> {
    pub(super) fn new(tree: &'a Tree, start: usize, end: usize) -> Self {
        Self { tree, start, end }
    }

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
        let hidden = self.tree.hidden_keys();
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

    /// A copy for a report, without secrets. A value of over 1,000 bytes becomes a string with its
    /// start.
    pub fn to_small_value(self) -> Value {
        const MOST: usize = 1000;
        let masked = Masked(self);
        match masked.as_str() {
            Some(string) => text::clip(&string, MOST).into(),
            None if self.raw().len() > MOST => masked.abridged(MOST).into(),
            None => serde_json::to_value(masked).unwrap_or_default(),
        }
    }

    /// Compact JSON of at most `most` bytes, and an ellipsis if that is not all. It may hold
    /// secrets, so use [`Masked`] for anything that is shown.
    pub fn abridged(self, most: usize) -> String {
        abridged(&self, most)
    }

    /// The value as short JSON that is safe to print, for use inside a sentence.
    pub fn quote(self) -> String {
        match Masked(self).as_str() {
            Some(string) => text::json(&text::clip(&string, 60)),
            None => text::plain(&Masked(self).abridged(60)),
        }
    }
}

pub(super) fn abridged(value: &impl Serialize, most: usize) -> String {
    // The spare bytes show that there is more, and may hold part of a character.
    let mut buffer = io::Cursor::new(vec![0; most + 4]);
    serde_json::to_writer(&mut buffer, value).ok();
    let written = &buffer.get_ref()[..buffer.position() as usize];
    text::clip(&String::from_utf8_lossy(written), most)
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

/// The same in every run, and fast. It is not meant to withstand a search for collisions.
pub fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// The characters of a string token.
pub(super) fn unquote(token: &[u8]) -> Cow<'_, str> {
    let inside = token.get(1..token.len() - 1).unwrap_or_default();
    if !inside.contains(&b'\\') {
        return decode(inside);
    }
    // JavaScript writes half of a surrogate pair when it cuts a string inside an emoji. serde_json
    // reads that only as bytes, which then show as replacement characters.
    struct Lossy;
    impl de::Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(String::from_utf8_lossy(bytes).into_owned())
        }
    }
    let token = decode(token);
    let unescaped = serde_json::Deserializer::from_str(&token).deserialize_bytes(Lossy);
    unescaped.unwrap_or_default().into()
}
