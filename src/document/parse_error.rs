//! Says in a person's words why some bytes are not one JSON object.

use std::fmt;

use super::{MAX_BYTES, MAX_DEPTH};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParseErrorKind {
    /// More bytes could still make it whole.
    Unfinished,
    Malformed,
    TooLarge,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParseError {
    pub kind: ParseErrorKind,
    message: String,
}

impl ParseError {
    pub fn oversize() -> Self {
        Self {
            kind: ParseErrorKind::TooLarge,
            message: format!("the file is over the limit of {} MiB", MAX_BYTES >> 20),
        }
    }

    pub(super) fn too_deep() -> Self {
        Self {
            kind: ParseErrorKind::TooLarge,
            message: format!("the file is nested deeper than {MAX_DEPTH} levels"),
        }
    }

    pub(super) fn not_an_object(found: &str) -> Self {
        Self {
            kind: ParseErrorKind::Malformed,
            message: format!("the file holds {found}, not a JSON object"),
        }
    }

    pub(super) fn diagnose(text: &str, error: &serde_json::Error) -> Self {
        let kind = if error.is_eof() {
            ParseErrorKind::Unfinished
        } else {
            ParseErrorKind::Malformed
        };
        let message = if text.trim().is_empty() {
            "the file is empty".to_owned()
        } else if text.bytes().all(|byte| byte == 0) {
            "the file holds only zero bytes, as a crash can leave it".to_owned()
        } else {
            let (cause, offset) = cause(text, error);
            let before = &text[..text.floor_char_boundary(offset)];
            let column = before
                .rsplit('\n')
                .next()
                .map_or(0, |line| line.chars().count())
                + 1;
            format!(
                "{cause} at line {}, column {column}",
                before.matches('\n').count() + 1
            )
        };
        Self { kind, message }
    }
}

fn cause(text: &str, error: &serde_json::Error) -> (String, usize) {
    // serde_json counts columns in bytes, from 1.
    let line_start: usize = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let offset = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let line_with = |start: &str| {
        text.match_indices(start)
            .map(|(at, _)| at)
            .find(|&at| at == 0 || text.as_bytes()[at - 1] == b'\n')
    };
    let said = error.to_string();
    let said = said.split(" at line ").next().unwrap_or_default();
    let rest = &text[offset..];

    let (cause, offset) = if let Some(at) = text.find('\0') {
        ("zero bytes", at)
    } else if let Some(at) = line_with("<<<<<<<")
        .or_else(|| line_with("======="))
        .or_else(|| line_with(">>>>>>>"))
    {
        ("merge markers", at)
    } else if let Some(at) = line_with("```") {
        ("a Markdown fence", at)
    } else if error.is_eof() {
        ("the file is cut short", text.trim_end().len())
    } else if rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with('#') {
        ("a comment", offset)
    } else if said == "trailing comma" {
        (
            "a trailing comma",
            text[..offset].rfind(',').unwrap_or(offset),
        )
    } else if said == "trailing characters" {
        ("text after the end", offset)
    } else if rest.starts_with(['\'', '“', '”', '‘']) {
        ("a quotation mark that is not \"", offset)
    } else {
        (said, offset)
    };
    (cause.to_owned(), offset)
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}
