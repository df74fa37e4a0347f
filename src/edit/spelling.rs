//! The tree of a YAML or TOML file does not say how a value was spelt: whether `2026-01-05` was a
//! date or a string, or had a tag or a comment. So a line that an edit has carried over from
//! another version is given that version's spelling.

use std::collections::{HashMap, HashSet};

use crate::document::{Document, Format, hash, split_lines};

/// Files with more lines than this keep the editor's spelling, so that memory stays bounded.
const MOST_LINES: usize = 50_000;

/// `edited` was made from `original`, with values from the texts `donors`.
pub fn with_spelling_of(edited: Document, original: &Document, donors: &[String]) -> Document {
    let may_differ = matches!(
        edited.format(),
        Format::Yaml | Format::Toml | Format::Markdown
    );
    if !may_differ || split_lines(edited.source()).nth(MOST_LINES).is_some() {
        return edited;
    }
    let known: HashSet<_> = split_lines(original.source())
        .take(MOST_LINES)
        .map(<[u8]>::trim_ascii_end)
        .collect();
    let mut spellings = HashMap::new();
    for line in donors
        .iter()
        .flat_map(|donor| split_lines(donor.as_bytes()).take(MOST_LINES))
        .map(<[u8]>::trim_ascii_end)
    {
        if !known.contains(line) {
            spellings.entry(bare_form(line)).or_insert(line);
        }
    }
    let mut text = Vec::new();
    for line in split_lines(edited.source()) {
        let own = line.trim_ascii_end();
        // A comment that the file already had stays.
        let may_change = !known.contains(own) && without_comment(own) == own;
        let borrowed = spellings.get(&bare_form(own)).filter(|_| may_change);
        text.extend(*borrowed.unwrap_or(&own));
        text.extend(&line[own.len()..]);
    }
    match edited.read_next(edited.to_bytes(text).into()) {
        Ok(respelt) if respelt.root().has_same_value(edited.root()) => respelt,
        _ => edited,
    }
}

fn without_comment(line: &[u8]) -> &[u8] {
    &line[..memchr::memmem::find(line, b" #").unwrap_or(line.len())]
}

/// A hash of the line without its comment, quotes, tags and leading zeros.
fn bare_form(line: &[u8]) -> u64 {
    let indent = line.len() - line.trim_ascii_start().len();
    let words = without_comment(line).split(|byte| b" \t\"'".contains(byte));
    let words = words.filter(|word| !word.is_empty() && !word.starts_with(b"!"));
    let bytes = words.flat_map(|word| word.iter().skip_while(|&&byte| byte == b'0'));
    hash((indent, bytes.collect::<Vec<_>>()))
}
