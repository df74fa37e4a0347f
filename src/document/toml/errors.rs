//! Says in a person's words why a text is not TOML.

use toml_parser::{Expected, ParseError as Mistake, parser::Event};

use crate::{document::ParseError, text};

pub fn cut_short(text: &str) -> ParseError {
    let end = text.trim_ascii_end().len();
    ParseError::Unfinished(locate("the file is cut short", text, end))
}

pub fn malformed(cause: &str, text: &str, at: usize) -> ParseError {
    ParseError::Malformed(locate(cause, text, at))
}

pub fn defined_twice(key_json: &[u8], text: &str, at: usize) -> ParseError {
    let key = text::plain(&text::clip(&String::from_utf8_lossy(key_json), 60));
    malformed(&format!("a second definition of {key}"), text, at)
}

pub fn offset(mistake: &Mistake) -> usize {
    let span = mistake.unexpected().or(mistake.context());
    span.map_or(0, |span| span.start())
}

/// For a token that is missing or out of place at the offset `at`.
pub fn in_syntax(mistake: &Mistake, text: &str, at: usize) -> ParseError {
    // The parser gives up on a bracket only at the end of the text, but points before any comments.
    let is_left_open = matches!(
        mistake.description(),
        "unclosed array" | "unclosed inline table"
    );
    let rest = &text[text.floor_char_boundary(at)..];
    if is_left_open || rest.trim_start_matches([' ', '\t']).is_empty() {
        return cut_short(text);
    }
    let first_character = &rest[..rest.ceil_char_boundary(1)];
    match usual_mistake(first_character) {
        Some((_, cause)) => malformed(cause, text, at),
        None => malformed(&describe(mistake), text, at),
    }
}

/// For a key, value or comment that is wrong in itself.
pub fn in_token(mistake: &Mistake, text: &str, event: Event) -> ParseError {
    let (start, end) = (event.span().start(), event.span().end());
    let token = &text[start..end];
    let is_free_text = event.encoding().is_some() || token.starts_with('#');
    if token.starts_with("```") {
        return malformed("a Markdown fence", text, start);
    }
    if !is_free_text && let Some((at, cause)) = usual_mistake(token) {
        return malformed(cause, text, start + at);
    }
    malformed(&describe(mistake), text, offset(mistake).clamp(start, end))
}

/// Finds a character that is hard to tell from the right one, or cannot be seen at all.
fn usual_mistake(text: &str) -> Option<(usize, &'static str)> {
    text.char_indices().find_map(|(at, character)| {
        let cause = match character {
            '“' | '”' | '„' | '‘' | '’' => "a curly quotation mark",
            '\u{a0}' | '\u{202f}' => "a no-break space",
            '\u{200b}' | '\u{feff}' => "a zero-width space",
            '\0' => "zero bytes",
            _ => return None,
        };
        Some((at, cause))
    })
}

/// The parser's descriptions are fixed words, with nothing from the file in them.
fn describe(mistake: &Mistake) -> String {
    let cause = match mistake.description() {
        "string values must be quoted" => return "text without quotation marks".to_owned(),
        other => other,
    };
    let expected = mistake.expected().unwrap_or_default();
    let names: Vec<_> = expected.iter().filter_map(name_of).collect();
    if names.is_empty() {
        return cause.to_owned();
    }
    format!("{cause} (expected {})", names.join(" or "))
}

fn name_of(expected: &Expected) -> Option<String> {
    match expected {
        Expected::Literal("\n") => Some("a new line".to_owned()),
        Expected::Literal(literal) => Some(format!("`{}`", text::plain(literal))),
        Expected::Description(description) => Some((*description).to_owned()),
        _ => None,
    }
}

fn locate(cause: &str, text: &str, at: usize) -> String {
    let before = &text[..text.floor_char_boundary(at)];
    let line = before.matches('\n').count() + 1;
    let line_start = before.rfind('\n').map_or(0, |end| end + 1);
    let column = before[line_start..].chars().count() + 1;
    format!("{cause} at line {line}, column {column}")
}
