//! Passes over raw text that come before the parser.

use std::borrow::Cow;

use super::MAX_DEPTH;

/// The offset and byte of each bracket, colon and comma that is outside a string.
pub fn structure(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let byte = *bytes.get(at)?;
            at += 1;
            match byte {
                b'{' | b'}' | b'[' | b']' | b':' | b',' => return Some((at - 1, byte)),
                b'"' => loop {
                    at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)? + 1;
                    if bytes[at - 1] == b'"' {
                        break;
                    }
                    at += 1;
                },
                _ => {}
            }
        }
    })
}

/// How many keys the text has, or nothing if it is nested too deep to parse.
pub fn count_keys(text: &str) -> Option<usize> {
    let (mut depth, mut keys) = (0_usize, 0);
    for (_, byte) in structure(text) {
        match byte {
            b'{' | b'[' if depth == MAX_DEPTH => return None,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            b':' => keys += 1,
            _ => {}
        }
    }
    Some(keys)
}

/// Swaps the two things that are valid JSON, but that serde_json refuses, for stand-ins of the same length: half of
/// a surrogate pair, which JavaScript writes when it cuts a string inside an emoji, and serde_json's own number tag.
pub fn parsable(text: &str) -> Cow<'_, str> {
    const NUMBER_TAG: &str = "$serde_json::private::Number";
    let mut out = Cow::Borrowed(text);
    if text.contains(NUMBER_TAG) {
        out = text.replace(NUMBER_TAG, &NUMBER_TAG.to_lowercase()).into();
    }
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut at = 0;
    while let Some(found) = text
        .as_bytes()
        .get(at..)
        .and_then(|rest| memchr::memchr(b'\\', rest))
    {
        at += found;
        match unit(at) {
            Some(0xD800..=0xDBFF) if matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) => at += 6,
            Some(0xD800..=0xDFFF) => out.to_mut().replace_range(at..at + 6, "\\ufffd"),
            _ => {}
        }
        at += 2;
    }
    out
}
