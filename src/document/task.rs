//! Finds the mark and the id of a task in a line of Markdown: a list item, a table row or a heading.

use std::ops::Range;

pub const OPEN: &str = "[ ]";
const DONE: &str = "[x]";
const DONE_SIGNS: [char; 4] = ['✅', '✔', '✓', '☑'];
const OPEN_SIGNS: [char; 6] = ['⬜', '☐', '🔲', '⏳', '🔄', '🚧'];
/// Asks for a sign to be drawn in colour, and is invisible.
const VARIATION_SELECTOR: char = '\u{fe0f}';

/// The statuses of finished work, in English, Portuguese and Spanish.
const DONE_WORDS: &[&str] = &[
    "done",
    "complete",
    "completed",
    "finished",
    "closed",
    "shipped",
    "passed",
    "resolved",
    "merged",
    "cancelled",
    "canceled",
    "archived",
    "concluído",
    "concluido",
    "concluída",
    "concluida",
    "feito",
    "hecho",
    "completado",
];
const OPEN_WORDS: &[&str] = &[
    "todo",
    "to do",
    "pending",
    "planned",
    "not started",
    "in progress",
    "in-progress",
    "blocked",
    "deferred",
    "pendente",
    "em andamento",
    "pendiente",
    "en curso",
];

pub fn means_done(status: &str) -> bool {
    DONE_WORDS.contains(&status_words(status).as_str())
}

pub fn means_open(status: &str) -> bool {
    OPEN_WORDS.contains(&status_words(status).as_str())
}

/// A short status in lower case, without a date or a remark in brackets after it.
fn status_words(status: &str) -> String {
    let words = status
        .split(|c: char| c == '(' || c.is_ascii_digit())
        .next();
    words
        .filter(|_| status.len() < 32)
        .unwrap_or_default()
        .trim()
        .to_lowercase()
}

/// Where the line's mark is, if the line is a task.
pub fn find_mark(line: &str) -> Option<Range<usize>> {
    if line.trim_start().starts_with('|') {
        return mark_in_row(line);
    }
    let item = after_bullet(line).or_else(|| box_in_heading(line))?;
    let start = line.len() - item.len();
    let length = box_length(item).or_else(|| sign_length(item))?;
    Some(start..start + length)
}

pub fn is_done(mark: &str) -> bool {
    let inside = mark.trim_start_matches(['[', ' ']);
    let is_crossed = mark.starts_with('[') && inside.starts_with(['x', 'X']);
    is_crossed || inside.starts_with(DONE_SIGNS) || means_done(mark)
}

pub fn usual_mark(done: bool) -> &'static str {
    if done { DONE } else { OPEN }
}

/// The task with `mark` in its place. A mark that disagrees with `done` gives way to the usual one.
pub fn with_mark(task: &str, done: bool, mark: Option<&str>) -> String {
    let mark = match mark {
        Some(mark) if is_done(mark) == done => mark,
        Some(word) if word.starts_with(char::is_alphabetic) && done => "Done",
        Some(word) if word.starts_with(char::is_alphabetic) => "Pending",
        _ => usual_mark(done),
    };
    match find_mark(task) {
        Some(place) => [&task[..place.start], mark, &task[place.end..]].concat(),
        None => format!("- {mark} {task}"),
    }
}

/// The line after its bullet and its box.
pub fn content(line: &str) -> &str {
    let item = after_bullet(line)
        .or_else(|| box_in_heading(line))
        .unwrap_or(line);
    item[box_length(item).unwrap_or(0)..].trim()
}

/// The first word of a task's content, if it looks like `T001`, `US-3`, `1.2` or `03-01`, or is
/// a number that is set apart, as in `3. Ship` or `| 3 |`.
pub fn id(content: &str) -> Option<&str> {
    let is_in_id = |c: char| c.is_alphanumeric() || matches!(c, '-' | '.' | '_');
    let word = content
        .split(|c| !is_in_id(c))
        .find(|word| word.contains(char::is_alphanumeric))?;
    let word = word.trim_matches(['-', '.', '_']);
    let is_digit = |c: char| c.is_ascii_digit();
    let is_date = word.len() == 10 && word.split('-').map(str::len).eq([4, 2, 2]);
    let has_prose = word
        .split(|c: char| !c.is_lowercase())
        .any(|run| run.len() > 1)
        && !word.contains('-');
    let is_set_apart = || {
        let rest = content.split_once(word).map_or("", |(_, rest)| rest);
        rest.trim_start().starts_with('|')
            || [". ", ") ", ": "].iter().any(|end| rest.starts_with(end))
    };
    let is_amount = word.chars().all(is_digit) && !is_set_apart();
    (word.contains(is_digit) && !is_amount && !is_date && !has_prose).then_some(word)
}

pub fn after_bullet(line: &str) -> Option<&str> {
    let line = line.trim_start_matches([' ', '\t', '>']);
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if after_number.len() < line.len() {
        after_number.strip_prefix(['.', ')'])?
    } else {
        line.strip_prefix(['-', '*', '+'])?
    };
    rest.starts_with(char::is_whitespace)
        .then(|| rest.trim_start())
}

/// A heading from its box on, if it begins with one.
fn box_in_heading(line: &str) -> Option<&str> {
    let text = line
        .strip_prefix('#')?
        .trim_start_matches('#')
        .strip_prefix(' ')?;
    Some(text)
        .filter(|text| text.starts_with("[ ]") || text.starts_with("[~]") || text.starts_with(DONE))
}

/// A box holds one sign or none. `[1]` and `[x](url)` are links.
fn box_length(text: &str) -> Option<usize> {
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    let mut signs = inside
        .chars()
        .filter(|&c| !c.is_whitespace() && c != VARIATION_SELECTOR);
    let is_sign = |c: char| !c.is_alphanumeric() || matches!(c, 'x' | 'X');
    let is_box =
        signs.next().is_none_or(is_sign) && signs.next().is_none() && !rest.starts_with(['(', '[']);
    is_box.then_some(inside.len() + 2)
}

fn sign_length(text: &str) -> Option<usize> {
    let rest = text
        .strip_prefix(DONE_SIGNS)
        .or_else(|| text.strip_prefix(OPEN_SIGNS))?;
    Some(text.len() - rest.trim_start_matches(VARIATION_SELECTOR).len())
}

/// The first cell that is a box, or else the last one that is a status.
fn mark_in_row(row: &str) -> Option<Range<usize>> {
    let is_padding = |c: char| c.is_whitespace() || matches!(c, '`' | '*');
    let (mut status, mut cell_start) = (None, 0);
    for cell in row.split('|') {
        let text = cell.trim_matches(is_padding);
        let start = cell_start + cell.len() - cell.trim_start_matches(is_padding).len();
        cell_start += cell.len() + 1;
        if box_length(text) == Some(text.len()) {
            return Some(start..start + text.len());
        }
        if means_done(text) || means_open(text) {
            status = Some(start..start + text.len());
        } else if let Some(length) = sign_length(text) {
            // A few words beside the sign, as in "✅ Done", are part of the mark.
            let length = if text.len() < 24 { text.len() } else { length };
            status = Some(start..start + length);
        }
    }
    status
}
