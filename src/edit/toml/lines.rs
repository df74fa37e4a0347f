//! Keeps what `toml_edit` does not: line ends, and comments that belong to no key.

use std::collections::HashSet;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use toml_parser::{Source, lexer::TokenKind};

/// Splits off the comments that a blank line sets apart at the top, so that they stay there.
pub fn split_heading(text: &str) -> (&str, &str) {
    let mut end = 0;
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        at += line.len();
        if line.trim().is_empty() {
            end = at;
        } else if !line.trim_start().starts_with('#') {
            break;
        }
    }
    text.split_at(end)
}

/// Each comment in `text`, with the index of its line.
pub fn comments(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut line = 0;
    Source::new(text).lex().filter_map(move |token| {
        let written = &text[token.span().start()..token.span().end()];
        line += written.matches('\n').count();
        (token.kind() == TokenKind::Comment).then_some((line, written))
    })
}

/// `edited`, with the line ends of `original` and any free comments that it has lost.
pub fn restore(original: &str, edited: &str) -> String {
    let whole_lines: Vec<_> = original.split_inclusive('\n').collect();
    let old: Vec<_> = original.lines().collect();
    let new: Vec<_> = edited.lines().collect();
    let is_mostly_crlf = 2 * original.matches("\r\n").count() > original.matches('\n').count();
    let newline = if is_mostly_crlf { "\r\n" } else { "\n" };
    let lost = lost_free_comments(original, &old, edited);

    let mut result = String::new();

    for change in capture_diff_slices(Algorithm::Myers, &old, &new) {
        let is_equal = change.tag() == DiffTag::Equal;
        for index in change.old_range() {
            if is_equal || lost.contains(&index) {
                result.push_str(whole_lines[index]);
                if !whole_lines[index].ends_with('\n') {
                    result.push_str(newline);
                }
            }
        }
        if !is_equal {
            for line in &new[change.new_range()] {
                result.push_str(line);
                result.push_str(newline);
            }
        }
    }
    if !original.is_empty() && !original.ends_with('\n') {
        result.truncate(result.trim_end_matches(['\r', '\n']).len());
    }
    result
}

/// A comment with a blank line below it is not about the next key, but `toml_edit` removes it with
/// that key. This finds the lines of such comments, with the blank one.
fn lost_free_comments(original: &str, lines: &[&str], edited: &str) -> HashSet<usize> {
    let kept: HashSet<_> = comments(edited).map(|(_, comment)| comment).collect();
    let all: Vec<_> = comments(original).collect();
    let mut lost = HashSet::new();
    for (index, comment) in all.into_iter().rev() {
        let is_alone = lines[index].trim_start() == comment;
        let below = index + 1;
        let is_above_blank = lines.get(below).is_some_and(|line| line.trim().is_empty());
        if is_alone && !kept.contains(comment) && (is_above_blank || lost.contains(&below)) {
            lost.extend([index, below]);
        }
    }
    lost
}
