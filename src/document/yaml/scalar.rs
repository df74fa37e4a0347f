//! Says which scalars are null, booleans and numbers, by the core schema of YAML 1.2.

use std::borrow::Cow;

use granit_parser::{Event, ScalarStyle};

/// The JSON for the scalar of this event, or `None` if it is a string.
pub fn json_literal<'a>(text: &'a str, event: &Event) -> Option<Cow<'a, str>> {
    let may_be_literal = match event.tag() {
        Some(tag) => matches!(tag.core_suffix(), Some("null" | "bool" | "int" | "float")),
        None => matches!(event.scalar(), Some((_, ScalarStyle::Plain { .. }))),
    };
    if !may_be_literal {
        return None;
    }
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some("null".into()),
        "true" | "True" | "TRUE" => Some("true".into()),
        "false" | "False" | "FALSE" => Some("false".into()),
        _ if text.starts_with("0x") => whole_number(&text[2..], 16),
        _ if text.starts_with("0o") => whole_number(&text[2..], 8),
        _ => decimal(text),
    }
}

/// One of over 128 bits stays a string, since converting it would take more than linear time.
fn whole_number(digits: &str, radix: u32) -> Option<Cow<'static, str>> {
    if digits.starts_with('+') {
        return None;
    }
    Some(u128::from_str_radix(digits, radix).ok()?.to_string().into())
}

/// Keeps the digits, but for what JSON forbids: a plus sign, leading zeros and a bare point.
fn decimal(text: &str) -> Option<Cow<'_, str>> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, rest) = split_digits(unsigned);
    let point = if rest.starts_with('.') { "." } else { "" };
    let (fraction, exponent) = split_digits(&rest[point.len()..]);
    if (whole.is_empty() && fraction.is_empty()) || !is_exponent_or_empty(exponent) {
        return None;
    }
    let json_whole = match whole.trim_start_matches('0') {
        "" => "0",
        digits => digits,
    };
    let has_bare_point = !point.is_empty() && fraction.is_empty();
    if json_whole == whole && !has_bare_point && !text.starts_with('+') {
        return Some(text.into());
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    let fraction = if has_bare_point { "0" } else { fraction };
    Some(
        [sign, json_whole, point, fraction, exponent]
            .concat()
            .into(),
    )
}

fn is_exponent_or_empty(text: &str) -> bool {
    let Some(signed) = text.strip_prefix(['e', 'E']) else {
        return text.is_empty();
    };
    let (digits, rest) = split_digits(signed.strip_prefix(['+', '-']).unwrap_or(signed));
    !digits.is_empty() && rest.is_empty()
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}
