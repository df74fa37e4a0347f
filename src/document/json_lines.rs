//! JSON Lines, as an array with one entry for each line that is not blank.

use serde::de::IgnoredAny;

use super::{Builder, Kind, ParseError};

pub fn to_json(source: &[u8]) -> Result<Vec<u8>, ParseError> {
    ParseError::check_for_zero_bytes(source)?;
    let mut json = Builder::with_capacity(source.len() + 2);
    json.open(Kind::Array);
    for (index, line) in source.split_inclusive(|&byte| byte == b'\n').enumerate() {
        let value = line.trim_ascii();
        if value.is_empty() {
            continue;
        }
        if let Err(error) = serde_json::from_slice::<IgnoredAny>(value) {
            return Err(diagnose(line, index, &error));
        }
        json.raw(value);
    }
    json.close(Kind::Array);
    Ok(json.into_json())
}

/// The lines that hold a whole value, of text that has others too.
pub fn whole_lines(source: &[u8]) -> Vec<u8> {
    let lines = source.split_inclusive(|&byte| byte == b'\n');
    lines.filter_map(whole_value).flatten().copied().collect()
}

/// After a writer has died in the middle of a line, the next record lands on that line. It starts as
/// the line does.
fn whole_value(line: &[u8]) -> Option<&[u8]> {
    let first_key = &line[..line
        .iter()
        .position(|&byte| byte == b':')
        .unwrap_or(line.len())];
    let mut starts = memchr::memmem::find_iter(line, first_key)
        .take(4)
        .map(|start| &line[start..]);
    starts.find(|rest| serde_json::from_slice::<IgnoredAny>(rest).is_ok())
}

/// Only the last line can still be finished, and only while it has no line end.
fn diagnose(line: &[u8], index: usize, error: &serde_json::Error) -> ParseError {
    let in_line = ParseError::diagnose(line.trim_ascii(), error);
    let message = in_line
        .to_string()
        .replace("at line 1,", &format!("at line {},", index + 1));
    match in_line {
        ParseError::Unfinished(_) if !line.ends_with(b"\n") => ParseError::Unfinished(message),
        _ => ParseError::Malformed(message.replace("the file is", "a value is")),
    }
}
