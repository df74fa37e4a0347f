//! The encodings that editors and Windows PowerShell save files in.
//!
//! Only UTF-16 is converted before parsing. The others write JSON's punctuation as ASCII, so they
//! are parsed as they are, and an edit leaves the bytes around it alone.

use std::borrow::Cow;

use bytes::Bytes;
use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16(&'static encoding_rs::Encoding),
    Windows1252,
    /// UTF-8 with stray bytes, as when a Windows tool has edited one line.
    Mixed,
}

impl Encoding {
    pub(super) fn of(bytes: &[u8]) -> Self {
        match bytes {
            // JSON starts with two ASCII characters, so zeros show UTF-16 that has no mark.
            [0xFF, 0xFE, ..] | [1..=0x7F, 0, 1..=0x7F, 0, ..] => Self::Utf16(UTF_16LE),
            [0xFE, 0xFF, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..] => Self::Utf16(UTF_16BE),
            _ if str::from_utf8(bytes).is_ok() => Self::Utf8,
            _ if bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) => Self::Windows1252,
            _ => Self::Mixed,
        }
    }

    /// The name of an encoding that a UTF-8 reader would misread.
    pub fn foreign_name(self) -> Option<&'static str> {
        match self {
            Self::Utf8 => None,
            Self::Utf16(_) => Some("UTF-16"),
            Self::Windows1252 | Self::Mixed => Some("Windows-1252"),
        }
    }

    /// The text to parse and to edit. A byte order mark stays in it.
    pub(super) fn to_source(self, bytes: &Bytes) -> Bytes {
        match self {
            Self::Utf16(codec) => codec
                .decode_without_bom_handling(bytes)
                .0
                .into_owned()
                .into(),
            _ => bytes.clone(),
        }
    }

    /// The reverse of `to_source`.
    pub fn to_bytes(self, source: Vec<u8>) -> Vec<u8> {
        let Self::Utf16(codec) = self else {
            return source;
        };
        let unit_bytes = if codec == UTF_16BE {
            u16::to_be_bytes
        } else {
            u16::to_le_bytes
        };
        decode(&source)
            .encode_utf16()
            .flat_map(unit_bytes)
            .collect()
    }

    /// Text as it is to be added to a source in this encoding, if the encoding has its characters.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        if self != Self::Windows1252 {
            return Some(text.into());
        }
        let encoded = WINDOWS_1252.encode(text).0;
        (decode(&encoded) == text).then(|| encoded.into_owned())
    }

    /// A JSON token as it is to be added to a source in this encoding.
    pub fn token(self, token: &[u8]) -> Vec<u8> {
        let text = decode(token);
        if let Some(encoded) = self.encode(&text) {
            return encoded;
        }
        let escape = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => vec![byte],
            _ => format!("\\u{unit:04x}").into_bytes(),
        };
        text.encode_utf16().flat_map(escape).collect()
    }
}

/// Reads UTF-8, and any byte that is not part of it as Windows-1252. Reading a mixed file wholly as
/// one or the other would change its accented keys, which would then count as removed.
pub fn decode(source: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(source) {
        return text.into();
    }
    let mut text = String::new();
    for chunk in source.utf8_chunks() {
        text += chunk.valid();
        text += &WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0;
    }
    text.into()
}

/// The characters of a file, whatever its encoding and whether or not it is JSON.
pub fn text_of(bytes: &[u8]) -> String {
    let text = match Encoding::of(bytes) {
        Encoding::Utf16(codec) => codec.decode_without_bom_handling(bytes).0,
        _ => decode(bytes),
    };
    text.trim_start_matches('\u{feff}').to_owned()
}
