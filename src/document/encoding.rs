//! Reads and writes the encodings that editors and Windows PowerShell save JSON in.

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8 { mark: bool },
    Utf16 { big_endian: bool, mark: bool },
    Windows1252,
}

impl Encoding {
    /// The name of an encoding that a UTF-8 reader would misread.
    pub fn foreign_name(self) -> Option<&'static str> {
        match self {
            Self::Utf8 { .. } => None,
            Self::Utf16 { .. } => Some("UTF-16"),
            Self::Windows1252 => Some("Windows-1252"),
        }
    }
}

pub fn decode(bytes: &[u8]) -> (String, Encoding) {
    let (encoding, codec) = match bytes {
        [0xEF, 0xBB, 0xBF, ..] => (Encoding::Utf8 { mark: true }, UTF_8),
        [0xFF, 0xFE, ..] => (
            Encoding::Utf16 {
                big_endian: false,
                mark: true,
            },
            UTF_16LE,
        ),
        [0xFE, 0xFF, ..] => (
            Encoding::Utf16 {
                big_endian: true,
                mark: true,
            },
            UTF_16BE,
        ),
        // JSON starts with two ASCII characters, so the zeros give UTF-16 away even with no mark.
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => (
            Encoding::Utf16 {
                big_endian: false,
                mark: false,
            },
            UTF_16LE,
        ),
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => (
            Encoding::Utf16 {
                big_endian: true,
                mark: false,
            },
            UTF_16BE,
        ),
        _ if encoding_rs::Encoding::utf8_valid_up_to(bytes) == bytes.len() => {
            (Encoding::Utf8 { mark: false }, UTF_8)
        }
        _ => return (decode_legacy(bytes), Encoding::Windows1252),
    };
    let text = codec.decode_with_bom_removal(bytes).0;
    // A tool that does not know marks adds its own in front of the one that it read.
    (text.trim_start_matches('\u{feff}').to_owned(), encoding)
}

/// A Windows tool that edits one line of a UTF-8 file leaves both encodings in it. Reading all of that as
/// Windows-1252 would rename every accented key, so valid UTF-8 sequences keep their meaning.
fn decode_legacy(bytes: &[u8]) -> String {
    bytes.utf8_chunks().fold(String::new(), |text, chunk| {
        text + chunk.valid() + &WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0
    })
}

pub fn encode(text: &str, encoding: Encoding) -> Vec<u8> {
    let marked = |mark: bool| {
        if mark {
            format!("\u{feff}{text}")
        } else {
            text.to_owned()
        }
    };
    match encoding {
        Encoding::Utf8 { mark } => marked(mark).into_bytes(),
        Encoding::Utf16 { big_endian, mark } => marked(mark)
            .encode_utf16()
            .flat_map(|unit| {
                if big_endian {
                    unit.to_be_bytes()
                } else {
                    unit.to_le_bytes()
                }
            })
            .collect(),
        Encoding::Windows1252 => {
            let bytes = WINDOWS_1252.encode(text).0;
            // Text that would not read back the same becomes UTF-8, which loses nothing.
            if decode(&bytes).0 == text {
                bytes.into_owned()
            } else {
                text.into()
            }
        }
    }
}
