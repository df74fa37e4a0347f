//! A guarded file's bytes as a tree of values, or the reason why they cannot be read as one.

mod builder;
mod comments;
mod digest;
mod encoding;
mod format;
#[cfg(test)]
mod format_tests;
mod json_lines;
mod lenient;
mod lines;
mod markdown;
mod node;
mod number;
mod parse_error;
mod path;
mod secrets;
mod task;
#[cfg(test)]
mod tests;
pub mod toml;
mod tree;
pub mod yaml;

use bytes::Bytes;

pub use self::{
    builder::Builder,
    digest::Digest,
    encoding::{Encoding, decode, text_of},
    format::{Format, without_marks},
    lenient::Recovered,
    lines::{LINES, Line, LineKind},
    markdown::{FRONT_MATTER, FrontMatter},
    node::{Child, Kind, Node, hash},
    number::Decimal,
    parse_error::ParseError,
    path::{Path, Step, child, without_indexes},
    secrets::{HIDDEN, Masked, mask_lines, mask_text},
    task::{id as task_id, means_done},
    tree::Tree,
};

pub const MAX_BYTES: u64 = 16 << 20;
/// Of a file that is too large to judge, this much is kept.
pub const KEPT_BYTES: u64 = 64 << 20;
pub const MAX_DEPTH: usize = 100;

/// An object or an array, with the bytes that it was read from.
#[derive(Debug)]
pub struct Document {
    bytes: Bytes,
    format: Format,
    encoding: Encoding,
    /// The bytes, with UTF-16 converted. For JSON, the tree's offsets point into it.
    source: Bytes,
    tree: Tree,
}

impl Document {
    /// Reads JSON.
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        Self::read(Format::Json, Bytes::copy_from_slice(bytes))
    }

    /// Reads an object that may have comments and trailing commas, as agents' settings do.
    pub fn with_comments(bytes: Bytes) -> Result<Self, ParseError> {
        Self::read(Format::Jsonc, bytes)?.into_object()
    }

    pub fn read(format: Format, bytes: Bytes) -> Result<Self, ParseError> {
        if format == Format::JsonOrText {
            let json = Self::read(Format::Json, bytes.clone()).and_then(Self::into_object);
            return json.or_else(|_| Self::read(Format::Text, bytes));
        }
        let (source, encoding) = source_of(&bytes)?;
        let tree = Tree::parse(format.to_json(&source)?)?;
        if tree.depth() > MAX_DEPTH {
            return Err(ParseError::TooDeep);
        }
        match tree.root().kind() {
            Kind::Object | Kind::Array => Ok(Self {
                bytes,
                format,
                encoding,
                source,
                tree,
            }),
            other if format.is_json() => Err(ParseError::NotAnObject(other)),
            other => Err(ParseError::Malformed(format!(
                "the file holds only {other}, and no keys or list"
            ))),
        }
    }

    /// Reads a later version of the same file, which must have the same format.
    pub fn read_next(&self, bytes: Bytes) -> Result<Self, ParseError> {
        let next = Self::read(self.format, bytes)?;
        if self.is_json_object() {
            next.into_object()
        } else {
            Ok(next)
        }
    }

    fn into_object(self) -> Result<Self, ParseError> {
        match self.root().kind() {
            Kind::Object => Ok(self),
            other => Err(ParseError::NotAnObject(other)),
        }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn is_json_object(&self) -> bool {
        self.format.is_json() && self.root().is_object()
    }

    /// Whether `next` may be the first part of a later version. Most formats have no closing
    /// bracket, so all that shows this is that the end of this version is missing.
    pub fn may_continue(&self, next: &[u8]) -> bool {
        let bytes = self.bytes.trim_ascii_end();
        let line_end = memchr::memrchr_iter(b'\n', bytes).nth(2);
        let last_lines = &bytes[line_end.map_or(0, |end| end + 1)..];
        !self.format.is_json()
            && (self.bytes.starts_with(next) || memchr::memmem::rfind(next, last_lines).is_none())
    }

    /// Whether it may hold a conflict of git's. In text and Markdown, the markers are just lines.
    pub fn has_merge_markers(&self) -> bool {
        !self.format.is_json() && ParseError::merge_markers_in(&self.source).is_some()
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

    /// The end of each line that may have a comment. In YAML and TOML, that includes a `#` in a string.
    pub fn comments(&self) -> impl Iterator<Item = &[u8]> {
        let text = match self.format {
            Format::Jsonc | Format::Yaml | Format::Toml => &self.source[..],
            Format::Markdown => markdown::front_matter_lines(without_marks(&self.source)),
            _ => &[],
        };
        let mut start = 0;
        text.split_inclusive(|&byte| byte == b'\n')
            .filter_map(move |line| {
                let is_comment = |at: &usize| match self.format {
                    Format::Jsonc => line[*at] != self.tree.json()[start + at] && line[*at] != b',',
                    _ => line[*at] == b'#' && (*at == 0 || line[at - 1].is_ascii_whitespace()),
                };
                let comment = (0..line.len()).find(is_comment);
                start += line.len();
                Some(line[comment?..].trim_ascii_end())
            })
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
