//! A file's bytes as text, and the way back.

use std::borrow::Cow;

use bytes::Bytes;
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

const MARK: &str = "\u{feff}";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
    /// Its text has U+FFFD for the bytes that are not UTF-8, so it cannot be written back.
    Other,
}

/// How a file's text was saved.
#[derive(Debug, Clone, Copy)]
pub struct Saved {
    pub encoding: Encoding,
    /// A tool that does not know byte order marks adds its own in front of the one that it read.
    marks: usize,
    /// Whether its lines end in a carriage return alone, as on old Macs.
    has_lone_returns: bool,
}

impl Saved {
    /// The text as UTF-8 with no mark. It shares the bytes of a file that is UTF-8 already.
    pub fn read(bytes: &Bytes) -> (Bytes, Self) {
        let (text, encoding, has_errors) = UTF_8.decode(bytes);
        let further_marks = text.len() - text.trim_start_matches(MARK).len();
        let first_mark = encoding_rs::Encoding::for_bom(bytes);
        let saved = Self {
            encoding: match encoding {
                _ if has_errors => Encoding::Other,
                _ if encoding == UTF_16LE => Encoding::Utf16Le,
                _ if encoding == UTF_16BE => Encoding::Utf16Be,
                _ => Encoding::Utf8,
            },
            marks: usize::from(first_mark.is_some()) + further_marks / MARK.len(),
            has_lone_returns: false,
        };
        let text = match text {
            Cow::Borrowed(text) => bytes.slice_ref(text.as_bytes()),
            Cow::Owned(text) => text.into(),
        };
        (text.slice(further_marks..), saved)
    }

    /// Gives the text line feeds, if it has only carriage returns.
    pub fn with_line_feeds(&mut self, text: Bytes) -> Bytes {
        self.has_lone_returns = !text.contains(&b'\n') && text.contains(&b'\r');
        if self.has_lone_returns {
            return swap_line_ends(text.to_vec()).into();
        }
        text
    }

    pub fn to_bytes(self, mut text: Vec<u8>) -> Vec<u8> {
        if self.has_lone_returns {
            text = swap_line_ends(text);
        }
        text.splice(..0, MARK.repeat(self.marks).bytes());
        let unit_bytes = match self.encoding {
            Encoding::Utf16Le => u16::to_le_bytes,
            Encoding::Utf16Be => u16::to_be_bytes,
            Encoding::Utf8 | Encoding::Other => return text,
        };
        as_text(&text).encode_utf16().flat_map(unit_bytes).collect()
    }
}

fn swap_line_ends(mut text: Vec<u8>) -> Vec<u8> {
    for byte in &mut text {
        *byte = match *byte {
            b'\r' => b'\n',
            b'\n' => b'\r',
            other => other,
        };
    }
    text
}

/// The characters of a file, with U+FFFD for the bytes that are not UTF-8.
pub fn text_of(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.trim_start_matches(MARK).to_owned()
}

/// The same, but nothing for a file that has such bytes.
pub fn exact_text_of(bytes: &[u8]) -> Option<String> {
    let (text, _, has_errors) = UTF_8.decode(bytes);
    (!has_errors).then(|| text.trim_start_matches(MARK).to_owned())
}

/// A part of a document's source or of a tree's JSON, which are always UTF-8.
pub fn as_text(part: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_without_bom_handling(part).0
}

/// Each line with its line end. This is several times as fast as `split_inclusive`.
pub fn split_lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = memchr::memchr(b'\n', text).map_or(text.len(), |end| end + 1);
        text.split_off(..length).filter(|line| !line.is_empty())
    })
}
