//! Spells a string so that readers of YAML 1.1 and 1.2 both take it for that string.

use std::borrow::Cow;

use super::outline::Style;

/// Some reader takes each of these for null, a boolean or a number.
const RESERVED_WORDS: [&str; 11] = [
    "null", "true", "false", "yes", "no", "y", "n", "on", "off", ".inf", ".nan",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Block,
    /// Inside brackets or braces.
    Flow,
}

/// The string on one line, in the quotation marks of `like` if it has any and they can hold it.
pub fn spell(text: &str, like: Style, context: Context) -> Cow<'_, str> {
    if like == Style::DoubleQuoted || text.contains(needs_escape) {
        double_quoted(text).into()
    } else if like == Style::SingleQuoted {
        format!("'{}'", text.replace('\'', "''")).into()
    } else if can_be_plain(text, context) {
        text.into()
    } else {
        double_quoted(text).into()
    }
}

/// Whether `|` or `|-` can hold the string, with no further indicators.
pub fn can_be_block(text: &str) -> bool {
    let starts_and_ends_well = !text.starts_with(char::is_whitespace) && !text.ends_with("\n\n");
    let is_plain_line = |line: &str| !line.contains(needs_escape) && !line.ends_with(' ');
    !text.is_empty() && starts_and_ends_well && text.split('\n').all(is_plain_line)
}

fn can_be_plain(text: &str, context: Context) -> bool {
    let starts_well =
        text.starts_with(|c: char| c.is_alphanumeric() || "_./$(".contains(c) || !c.is_ascii());
    let has_syntax = text.contains(": ")
        || text.contains(" #")
        || text.starts_with("...")
        || text.ends_with(':')
        || text.trim() != text
        || (context == Context::Flow && text.contains([',', '[', ']', '{', '}', ':', '?']));
    let is_reserved = RESERVED_WORDS
        .iter()
        .any(|word| text.eq_ignore_ascii_case(word));
    starts_well && !has_syntax && !is_reserved && !may_be_number_or_date(text)
}

/// Errs towards yes, to cover every base, `1_000`, `12:30` and timestamps in one rule.
fn may_be_number_or_date(text: &str) -> bool {
    let fits = |c: char| c.is_ascii_hexdigit() || "xXoOtTZ_.,:+- ".contains(c);
    text.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == '_') && text.chars().all(fits)
}

/// YAML 1.1 breaks lines at U+2028 and U+2029, and no version allows the others in a file.
fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}

fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            _ if needs_escape(c) => quoted += &format!("\\u{:04x}", u32::from(c)),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
