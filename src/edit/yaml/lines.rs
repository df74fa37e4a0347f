//! Finds lines, and the comments and spacing between the tokens of a YAML text.

/// Where the line that holds `at` ends, before its line break.
pub fn line_end(text: &str, at: usize) -> usize {
    let length = memchr::memchr2(b'\r', b'\n', &text.as_bytes()[at..]);
    length.map_or(text.len(), |length| at + length)
}

/// The number of bytes before `at` in its line.
pub fn column(text: &str, at: usize) -> usize {
    at - text[..at].rfind('\n').map_or(0, |end| end + 1)
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// Where the next token starts, after any spacing and comments.
pub fn next_token(text: &str, mut at: usize) -> usize {
    loop {
        match text.as_bytes().get(at) {
            Some(b' ' | b'\t' | b'\r' | b'\n') => at += 1,
            Some(b'#') => at = line_end(text, at),
            _ => return at,
        }
    }
}

/// The end of the line that holds `at`, and of the comments below that are indented past `column`.
pub fn end_with_comments(text: &str, at: usize, column: usize) -> usize {
    let mut end = line_end(text, at);
    while let Some(line_break) = text[end..].find('\n') {
        let start = end + line_break + 1;
        let depth = indentation(&text[start..]);
        if depth <= column || !text[start + depth..].starts_with('#') {
            break;
        }
        end = line_end(text, start);
    }
    end
}

/// Splits before the last line break. With no line break, the first part is empty.
pub fn split_last_line(text: &str) -> (&str, &str) {
    let at = text.rfind('\n').unwrap_or(0);
    let before = &text[..at];
    text.split_at(before.strip_suffix('\r').unwrap_or(before).len())
}

/// The text from the end of one entry's line to the next entry. Each line starts with its break.
#[derive(Clone, Copy)]
pub struct Gap<'a> {
    pub blank_lines: &'a str,
    /// The lines from the first comment on.
    pub comments: &'a str,
    /// The line break and indentation of the entry itself.
    pub opening: &'a str,
}

impl<'a> Gap<'a> {
    pub fn new(text: &'a str) -> Self {
        let (lines, opening) = split_last_line(text);
        let blank_length = match lines.find('#') {
            Some(comment) => split_last_line(&lines[..comment]).0.len(),
            None => lines.len(),
        };
        let (blank_lines, comments) = lines.split_at(blank_length);
        Self {
            blank_lines,
            comments,
            opening,
        }
    }
}
