//! Reads TOML into compact JSON text.

#[cfg(test)]
mod tests;

use toml::{
    Spanned,
    de::{DeTable, DeValue, Error},
};

use super::{Builder, Kind, MAX_DEPTH, MAX_TOML_BYTES, ParseError, parse_error::locate};

/// The JSON object that a TOML text holds. Dates, `inf` and `nan` become strings, as written.
pub fn to_json(text: &str) -> Result<Vec<u8>, ParseError> {
    if text.len() as u64 > MAX_TOML_BYTES {
        return Err(ParseError::TooLargeForToml);
    }
    let root = DeTable::parse(text).map_err(|error| diagnose(text, &error))?;
    let root = Spanned::new(root.span(), DeValue::Table(root.into_inner()));
    let mut json = Builder::with_capacity(text.len());
    let written = write(&mut json, text, &root, 0);
    take_apart(root);
    written.map(|()| json.into_json())
}

/// Dotted keys can nest tables thousands deep, and dropping those level by level would overflow the stack.
fn take_apart(root: Spanned<DeValue>) {
    let mut rest = vec![root];
    while let Some(value) = rest.pop() {
        match value.into_inner() {
            DeValue::Table(table) => rest.extend(table.into_iter().map(|(_, field)| field)),
            DeValue::Array(array) => rest.extend(array),
            _ => {}
        }
    }
}

fn write(
    json: &mut Builder,
    text: &str,
    value: &Spanned<DeValue>,
    depth: usize,
) -> Result<(), ParseError> {
    let too_large = |kind: &str| {
        let cause = format!("not {kind} that fits in 64 bits");
        ParseError::Malformed(locate(&cause, text.as_bytes(), value.span().start))
    };
    match value.get_ref() {
        _ if depth > MAX_DEPTH => return Err(ParseError::TooDeep),
        DeValue::Table(table) => {
            json.open(Kind::Object);
            for (key, field) in table {
                json.key(key.get_ref());
                write(json, text, field, depth + 1)?;
            }
            json.close(Kind::Object);
        }
        DeValue::Array(array) => {
            json.open(Kind::Array);
            for entry in array {
                write(json, text, entry, depth + 1)?;
            }
            json.close(Kind::Array);
        }
        DeValue::String(string) => json.string(string),
        DeValue::Boolean(flag) => json.raw(flag.to_string().as_bytes()),
        DeValue::Integer(integer) => match i64::from_str_radix(integer.as_str(), integer.radix()) {
            Ok(number) => json.raw(number.to_string().as_bytes()),
            Err(_) => return Err(too_large("an integer")),
        },
        DeValue::Float(float) if float.as_str().parse().is_ok_and(f64::is_finite) => {
            json.raw(float.as_str().trim_start_matches('+').as_bytes());
        }
        DeValue::Float(float) if float.as_str().ends_with(|last: char| last.is_ascii_digit()) => {
            return Err(too_large("a number"));
        }
        DeValue::Float(_) | DeValue::Datetime(_) => json.string(&text[value.span()]),
    }
    Ok(())
}

/// The parser's messages are fixed words, with nothing from the file in them.
fn diagnose(text: &str, error: &Error) -> ParseError {
    let (message, span) = (error.message(), error.span().unwrap_or_default());
    if message.contains("recurs") {
        return ParseError::Malformed("the file is nested deeper than 80 levels".into());
    }
    if text.starts_with("```") {
        return ParseError::Malformed(locate("a Markdown fence", text.as_bytes(), 0));
    }
    // The parser gives up on a bracket only at the end of the text, but points before any comments.
    let is_left_open =
        message.starts_with("unclosed array,") || message.starts_with("unclosed inline table,");
    let rest = &text.as_bytes()[span.end..];
    let is_in_last_word = !rest.iter().any(u8::is_ascii_whitespace);
    let cause = match text[text.floor_char_boundary(span.start)..].chars().next() {
        Some('“' | '”' | '„' | '‘' | '’') => "a curly quotation mark",
        Some('\u{a0}' | '\u{202f}') => "a no-break space",
        Some('\u{200b}' | '\u{feff}') => "a zero-width space",
        _ => message,
    };
    let message = locate(cause, text.as_bytes(), span.start);
    if is_left_open || is_in_last_word {
        ParseError::Unfinished(message)
    } else {
        ParseError::Malformed(message)
    }
}
