//! One version of a file, parsed.

use bytes::Bytes;

use super::{Encoding, Format, Kind, MAX_BYTES, MAX_DEPTH, Node, ParseError, Tree, source::Saved};

/// An object or an array, with the bytes that it was read from. A clone shares them.
#[derive(Debug, Clone)]
pub struct Document {
    bytes: Bytes,
    format: Format,
    saved: Saved,
    /// The text as UTF-8, with no mark. For JSON, the tree's offsets point into it.
    source: Bytes,
    tree: Tree,
    is_unread: bool,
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
        let (mut source, mut saved) = source_of(&bytes)?;
        if !format.is_json() {
            source = saved.with_line_feeds(source);
        }
        let tree = format.to_tree(&source).map_err(|error| match error {
            ParseError::Malformed(cause)
                if saved.encoding == Encoding::Other && !cause.contains("UTF-8") =>
            {
                ParseError::Malformed(format!("{cause}; the file is not UTF-8"))
            }
            other => other,
        })?;
        if tree.depth() > MAX_DEPTH {
            return Err(ParseError::TooDeep);
        }
        match tree.root().kind() {
            Kind::Object | Kind::Array => Ok(Self {
                bytes,
                format,
                saved,
                source,
                tree,
                is_unread: false,
            }),
            other if format.is_json() => Err(ParseError::NotAnObject(other)),
            other => Err(ParseError::Malformed(format!(
                "the file holds only {other}, and no keys or list"
            ))),
        }
    }

    /// Reads a good version from a store. If it is beyond what can be read, as TOML of over 1 MiB
    /// is, it can still be restored, and its tree holds only the reason.
    pub fn read_stored(format: Format, bytes: Bytes) -> Result<Self, ParseError> {
        Self::read(format, bytes.clone()).or_else(|error| {
            let (source, saved) = source_of(&bytes)?;
            Ok(Self {
                bytes,
                format,
                saved,
                source,
                tree: Tree::of(&serde_json::json!({ format!("not read: {error}"): true }))?,
                is_unread: true,
            })
        })
    }

    /// Whether it is such a stored version.
    pub fn is_unread(&self) -> bool {
        self.is_unread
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
        self.format.is_json() && self.root().is_object() && !self.is_unread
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

    /// Outside JSON, a `#` in a string counts too.
    pub fn may_have_comments(&self) -> bool {
        if !self.format.is_json() {
            return self.source.contains(&b'#');
        }
        let mut both = self.source.iter().zip(self.tree.json());
        both.any(|(&written, &parsed)| written == b'/' && parsed != b'/')
    }

    pub fn has_comments_in(&self, node: Node) -> bool {
        let mut both = self.source[node.span()].iter().zip(node.raw());
        both.any(|(&written, &parsed)| written == b'/' && parsed != b'/')
    }

    /// The bytes for an edited `source`.
    pub fn to_bytes(&self, source: Vec<u8>) -> Vec<u8> {
        self.saved.to_bytes(source)
    }

    pub fn encoding(&self) -> Encoding {
        self.saved.encoding
    }
}

/// Any JSON value, such as a patch or a hook's payload.
pub fn parse_value(bytes: &[u8]) -> Result<Tree, ParseError> {
    let (source, _) = source_of(&Bytes::copy_from_slice(bytes))?;
    Tree::parse(source)
}

fn source_of(bytes: &Bytes) -> Result<(Bytes, Saved), ParseError> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err(ParseError::TooLarge);
    }
    Ok(Saved::read(bytes))
}
