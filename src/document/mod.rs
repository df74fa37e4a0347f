//! A guarded file's bytes as a JSON object, or the reason why they are not one.

mod digest;
mod encoding;
mod layout;
mod lenient;
mod parse_error;
mod scan;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use self::{
    digest::Digest,
    encoding::Encoding,
    parse_error::{ParseError, ParseErrorKind},
};

pub const MAX_BYTES: u64 = 16 << 20;
pub const MAX_DEPTH: usize = 100;

#[derive(Debug, Clone)]
pub struct Document {
    /// Always an object.
    pub value: Value,
    pub encoding: Encoding,
    text: String,
    /// How many keys the text has, which is more than `value` has if one is there twice.
    keys: usize,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        let any = Self::parse_any(bytes)?;
        if any.value.is_object() {
            Ok(any)
        } else {
            Err(ParseError::not_an_object(kind_of(&any.value)))
        }
    }

    fn parse_any(bytes: &[u8]) -> Result<Self, ParseError> {
        if bytes.len() as u64 > MAX_BYTES {
            return Err(ParseError::oversize());
        }
        let (text, encoding) = encoding::decode(bytes);
        let keys = scan::count_keys(&text).ok_or_else(ParseError::too_deep)?;
        match serde_json::from_str(&scan::parsable(&text)) {
            Ok(value) => Ok(Self {
                value,
                encoding,
                text,
                keys,
            }),
            Err(error) => Err(ParseError::diagnose(&text, &error)),
        }
    }

    /// What can be read of damaged bytes without guessing at their content.
    pub fn rescue(bytes: &[u8]) -> Option<Value> {
        if bytes.len() as u64 > MAX_BYTES {
            None
        } else {
            lenient::rescue(&text_of(bytes))
        }
    }

    /// The pointers of keys that an object has more than once.
    pub fn duplicate_keys(&self) -> Vec<String> {
        if self.keys == keys_in(&self.value) {
            Vec::new()
        } else {
            layout::duplicate_keys(&self.text)
        }
    }

    /// The bytes of `value` in this document's encoding and layout. What did not change stays as it was written.
    pub fn rewrite(&self, value: &Value) -> Vec<u8> {
        encoding::encode(
            &layout::rewrite(&self.text, &self.value, value),
            self.encoding,
        )
    }
}

/// The characters of a file, whatever its encoding and whether or not it is JSON.
pub fn text_of(bytes: &[u8]) -> String {
    encoding::decode(bytes).0
}

/// Any JSON value, read with the same tolerance as a document.
pub fn parse_value(bytes: &[u8]) -> Result<Value, ParseError> {
    Document::parse_any(bytes).map(|any| any.value)
}

/// False if reading needs a stand-in, which must then not be written anywhere.
pub fn reads_exactly(bytes: &[u8]) -> bool {
    matches!(
        scan::parsable(&text_of(bytes)),
        std::borrow::Cow::Borrowed(_)
    )
}

/// The pointer of `key` inside `parent`.
pub fn child(parent: &str, key: &str) -> String {
    format!(
        "{parent}/{}",
        json_patch::jsonptr::Token::new(key).encoded()
    )
}

/// The pointer with `*` for each index.
pub fn without_indexes(pointer: &str) -> String {
    let is_index =
        |step: &str| !step.is_empty() && step.bytes().all(|digit| digit.is_ascii_digit());
    pointer
        .split('/')
        .map(|step| if is_index(step) { "*" } else { step })
        .collect::<Vec<_>>()
        .join("/")
}

pub fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    }
}

pub fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(entries) => entries.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn keys_in(value: &Value) -> usize {
    match value {
        Value::Object(fields) => fields.len() + fields.values().map(keys_in).sum::<usize>(),
        Value::Array(entries) => entries.iter().map(keys_in).sum(),
        _ => 0,
    }
}
