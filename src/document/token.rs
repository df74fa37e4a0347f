//! Reads the strings of JSON text, and hashes values.

use std::{
    borrow::Cow,
    fmt,
    hash::{BuildHasher, Hash},
};

use serde::{Deserializer, de};

use super::as_text;

/// The same in every run, and fast. It is not meant to withstand a search for collisions.
pub fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

/// The characters of a string token.
pub fn unquote(token: &[u8]) -> Cow<'_, str> {
    let inside = token.get(1..token.len() - 1).unwrap_or_default();
    if !inside.contains(&b'\\') {
        return as_text(inside);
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
    let unescaped = serde_json::Deserializer::from_slice(token).deserialize_bytes(Lossy);
    unescaped.unwrap_or_default().into()
}

/// The offset after the closing quote of the string that opens at `start`, or the end of the text.
pub fn end_of_string(json: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(found) = json
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        if json[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    json.len()
}
