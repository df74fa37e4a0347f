//! The marked block in the instruction file of an agent that cannot be told of a rejection.

use std::ops::Range;

use crate::text;

const BEGIN: &str = "<!-- stateguard:begin -->";
const END: &str = "<!-- stateguard:end -->";
const WORDS: &str = include_str!("instructions.md");

#[derive(Debug, thiserror::Error)]
#[error("it has `{BEGIN}` with no `{END}` after it")]
pub struct Unclosed;

/// Where the block is, from its first mark to the end of its second.
fn find(text: &str) -> Result<Option<Range<usize>>, Unclosed> {
    let Some(start) = text.find(BEGIN) else {
        return Ok(None);
    };
    let length = text[start..].find(END).ok_or(Unclosed)?;
    Ok(Some(start..start + length + END.len()))
}

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Brings the block up to date where it is, or else adds it at the end.
pub fn add_to(text: &str, program: &str) -> Result<String, Unclosed> {
    let line_end = line_end(text);
    let words = WORDS.replace("$program", &text::program_word(program));
    let lines: Vec<_> = words.lines().collect();
    let block = [BEGIN, &lines.join(line_end), END].join(line_end);
    Ok(match find(text)? {
        Some(old) => [&text[..old.start], &block, &text[old.end..]].concat(),
        None if text.is_empty() => block + line_end,
        None => [text, line_end, &block, line_end].concat(),
    })
}

/// Takes out the block and the line ends that came with it. Returns nothing if that was all.
pub fn remove_from(text: &str) -> Result<Option<String>, Unclosed> {
    let Some(block) = find(text)? else {
        return Ok(Some(text.to_owned()));
    };
    let line_end = line_end(text);
    let (mut before, after) = (&text[..block.start], &text[block.end..]);
    let after = after.strip_prefix(line_end).unwrap_or(after);
    // If the user has written below the block, the line above it still needs its end.
    if after.is_empty() || before.ends_with(&line_end.repeat(2)) {
        before = before.strip_suffix(line_end).unwrap_or(before);
    }
    Ok(Some([before, after].concat()).filter(|rest| !rest.is_empty()))
}
