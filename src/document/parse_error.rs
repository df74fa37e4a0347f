//! Says in a person's words why some bytes are not a document.

use super::{Kind, MAX_BYTES, MAX_DEPTH, MAX_LINES, MAX_TOML_BYTES, as_text, split_lines};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// More bytes could still make it whole.
    #[error("{0}")]
    Unfinished(String),
    #[error("{0}")]
    Malformed(String),
    #[error("merge markers at line {line}, column 1")]
    MergeMarkers { line: usize },
    #[error("the file holds {0}, not a JSON object")]
    NotAnObject(Kind),
    #[error("the file is over the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("the file is over the limit of {} MiB for TOML", MAX_TOML_BYTES >> 20)]
    TooLargeForToml,
    #[error("the file is nested deeper than {MAX_DEPTH} levels")]
    TooDeep,
    #[error("the file is over the limit of {MAX_LINES} lines")]
    TooManyLines,
    #[error("with its aliases written out, the file would be over three times as large")]
    Expands,
    #[error("the file has more tasks and headings than its size allows")]
    TooDense,
}

impl ParseError {
    pub fn is_over_a_limit(&self) -> bool {
        matches!(
            self,
            Self::TooLarge
                | Self::TooLargeForToml
                | Self::TooDeep
                | Self::TooManyLines
                | Self::Expands
                | Self::TooDense
        )
    }

    pub(super) fn check_for_zero_bytes(text: &[u8]) -> Result<(), Self> {
        match memchr::memchr(0, text) {
            None => Ok(()),
            Some(_) if text.iter().all(|&byte| byte == 0) => Err(Self::Malformed(
                "the file holds only zero bytes, as a crash can leave it".into(),
            )),
            Some(at) => Err(Self::Malformed(locate(
                "the file is not UTF-8 text: it has zero bytes",
                text,
                at,
            ))),
        }
    }

    /// Only the first marker counts, since a line of equals signs also underlines a heading.
    pub(super) fn merge_markers_in(text: &[u8]) -> Option<Self> {
        let line = line_of(text, line_that_starts_with(text, "<<<<<<<")?);
        Some(Self::MergeMarkers { line })
    }

    pub(super) fn diagnose(json: &[u8], error: &serde_json::Error) -> Self {
        let line_that_starts_with = |start| line_that_starts_with(json, start);
        let markers = ["<<<<<<<", "=======", ">>>>>>>"];
        // serde_json calls a number that the end of the text cuts off invalid.
        let ends_in_a_number = offset(json, error) + 1 == json.len()
            && b"+-.eE".contains(&json[json.len() - 1])
            && error.to_string().starts_with("invalid number");
        let is_unfinished = error.is_eof() || ends_in_a_number;
        let message = if json.trim_ascii().is_empty() {
            "the file is empty".to_owned()
        } else if let Err(zero_bytes) = Self::check_for_zero_bytes(json) {
            zero_bytes.to_string()
        } else if let Some(at) = markers.into_iter().find_map(line_that_starts_with) {
            return Self::MergeMarkers {
                line: line_of(json, at),
            };
        } else if let Some(at) = line_that_starts_with("```") {
            locate("a Markdown fence", json, at)
        } else if is_unfinished {
            locate("the file is cut short", json, json.trim_ascii_end().len())
        } else {
            explain(json, error)
        };
        if is_unfinished {
            Self::Unfinished(message)
        } else {
            Self::Malformed(message)
        }
    }
}

/// serde_json counts lines and columns from 1, and columns in bytes.
fn offset(json: &[u8], error: &serde_json::Error) -> usize {
    let lines_before = split_lines(json).take(error.line().saturating_sub(1));
    let line_start: usize = lines_before.map(<[u8]>::len).sum();
    (line_start + error.column().saturating_sub(1)).min(json.len())
}

/// Names the usual mistakes better than the parser does.
fn explain(json: &[u8], error: &serde_json::Error) -> String {
    let at = offset(json, error);
    let is_at = |starts: &[&str]| {
        starts
            .iter()
            .any(|start| json[at..].starts_with(start.as_bytes()))
    };
    let before = json[..at].trim_ascii_end();
    let said = error.to_string();
    let said = said.split(" at line ").next().unwrap_or_default();

    if is_at(&["//", "/*", "#"]) {
        locate("a comment", json, at)
    } else if said == "trailing characters" {
        locate("text after the end", json, at)
    } else if is_at(&["}", "]"]) && before.ends_with(b",") {
        locate("a trailing comma", json, before.len() - 1)
    } else if is_at(&["'", "“", "”", "‘"]) {
        locate("a quotation mark that is not \"", json, at)
    } else {
        locate(said, json, at)
    }
}

fn line_that_starts_with(text: &[u8], start: &str) -> Option<usize> {
    memchr::memmem::find_iter(text, start).find(|&at| at == 0 || text[at - 1] == b'\n')
}

fn line_of(json: &[u8], at: usize) -> usize {
    memchr::memchr_iter(b'\n', &json[..at]).count() + 1
}

pub(super) fn locate(cause: &str, json: &[u8], at: usize) -> String {
    let line_start = memchr::memrchr(b'\n', &json[..at]).map_or(0, |end| end + 1);
    let column = as_text(&json[line_start..at]).chars().count() + 1;
    format!("{cause} at line {}, column {column}", line_of(json, at))
}
