//! JSON Lines, as an array with one entry for each line that is not blank.

use serde::de::IgnoredAny;

use super::{Builder, Kind, Node, ParseError, Tree, split_lines};

/// The lines are not parsed here, so the tree of this text must go through `checked`.
pub fn to_json(source: &[u8]) -> Result<Vec<u8>, ParseError> {
    ParseError::check_for_zero_bytes(source)?;
    let mut json = Builder::with_capacity(source.len() + 2);
    json.open(Kind::Array);
    values(source).for_each(|value| json.raw(value));
    json.close(Kind::Array);
    Ok(json.into_json())
}

/// Each line must be one entry of the tree. A valid array does not show that, since a line may hold
/// `1, 2`, or two lines `[1` and `2]`.
pub fn checked(source: &[u8], tree: Result<Tree, ParseError>) -> Result<Tree, ParseError> {
    let has_an_entry_for_each_line = |tree: &Tree| {
        let entries = tree.root().entries().map(Node::raw);
        entries.map(<[u8]>::len).eq(values(source).map(<[u8]>::len))
    };
    if tree.as_ref().is_ok_and(has_an_entry_for_each_line) {
        return tree;
    }
    for (index, line) in split_lines(source).enumerate() {
        let value = line.trim_ascii();
        if !value.is_empty()
            && let Err(error) = serde_json::from_slice::<IgnoredAny>(value)
        {
            let markers = ParseError::merge_markers_in(source);
            return Err(markers.unwrap_or_else(|| diagnose(line, index, &error)));
        }
    }
    tree
}

fn values(source: &[u8]) -> impl Iterator<Item = &[u8]> {
    let trimmed = split_lines(source).map(<[u8]>::trim_ascii);
    trimmed.filter(|value| !value.is_empty())
}

/// The lines that hold a whole value, of text that has others too.
pub fn whole_lines(source: &[u8]) -> Vec<u8> {
    let whole = split_lines(source).filter_map(whole_value);
    whole.flatten().copied().collect()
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
