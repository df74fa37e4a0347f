//! A guarded file's bytes as a tree of values, or the reason why they cannot be read as one.

mod builder;
mod comments;
mod digest;
mod encoding;
mod lenient;
mod node;
mod number;
mod parse_error;
mod path;
#[cfg(test)]
mod tests;
pub mod toml;
mod tree;
pub mod yaml;

use bytes::Bytes;

pub use self::{
    builder::Builder,
    digest::Digest,
    encoding::{Encoding, text_of},
    lenient::Recovered,
    node::{Child, Kind, Node, hash},
    number::Decimal,
    parse_error::ParseError,
    path::{Path, Step, child, without_indexes},
    tree::Tree,
};

pub const MAX_BYTES: u64 = 16 << 20;
/// Of a file that is too large to judge, this much is kept.
pub const KEPT_BYTES: u64 = 64 << 20;
pub const MAX_DEPTH: usize = 100;

/// A whole JSON object, with the bytes that it was read from.
#[derive(Debug)]
pub struct Document {
    bytes: Bytes,
    encoding: Encoding,
    /// The text that the tree's offsets point into. Unlike the tree's own, it has its comments.
    source: Bytes,
    tree: Tree,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        Self::from_bytes(Bytes::copy_from_slice(bytes))
    }

    /// Like `parse`, but shares the bytes and does not copy them.
    pub fn from_bytes(bytes: Bytes) -> Result<Self, ParseError> {
        Self::read(bytes, Bytes::clone)
    }

    /// Reads JSON that may have comments and trailing commas, as agents' settings do.
    pub fn with_comments(bytes: Bytes) -> Result<Self, ParseError> {
        Self::read(bytes, comments::blank_out)
    }

    fn read(bytes: Bytes, to_json: fn(&Bytes) -> Bytes) -> Result<Self, ParseError> {
        let (source, encoding) = source_of(&bytes)?;
        let tree = Tree::parse(to_json(&source))?;
        if tree.depth() > MAX_DEPTH {
            return Err(ParseError::TooDeep);
        }
        match tree.root().kind() {
            Kind::Object => Ok(Self {
                bytes,
                encoding,
                source,
                tree,
            }),
            other => Err(ParseError::NotAnObject(other)),
        }
    }

    pub fn root(&self) -> Node<'_> {
        self.tree.root()
    }

    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    pub fn into_tree(self) -> Tree {
        self.tree
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    pub fn source(&self) -> &[u8] {
        &self.source
    }

    pub fn has_comments_in(&self, node: Node) -> bool {
        let mut both = self.source[node.span()].iter().zip(node.raw());
        both.any(|(&written, &parsed)| written == b'/' && parsed != b'/')
    }

    pub fn encoding(&self) -> Encoding {
        self.encoding
    }
}

/// Any JSON value, such as a patch or a hook's payload, in any encoding that a document may have.
pub fn parse_value(bytes: &[u8]) -> Result<Tree, ParseError> {
    let (source, _) = source_of(&Bytes::copy_from_slice(bytes))?;
    Tree::parse(source)
}

fn source_of(bytes: &Bytes) -> Result<(Bytes, Encoding), ParseError> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(ParseError::TooLarge);
    }
    let encoding = Encoding::of(bytes);
    Ok((encoding.to_source(bytes), encoding))
}
