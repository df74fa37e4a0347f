//! Turns one TOML key, string, number, boolean or date into JSON.

use std::borrow::Cow;

use toml::value::Datetime;
use toml_parser::{
    ParseError as Mistake, Raw, Span,
    decoder::{Encoding, ScalarKind},
    parser::Event,
};

use super::errors;
use crate::document::ParseError;

pub fn key(text: &str, event: Event) -> Result<Vec<u8>, ParseError> {
    let mut json = Vec::new();
    convert(text, event, &mut json, write_key)?;
    Ok(json)
}

pub fn write(text: &str, event: Event, json: &mut Vec<u8>) -> Result<(), ParseError> {
    convert(text, event, json, write_value)
}

fn convert(
    text: &str,
    event: Event,
    json: &mut Vec<u8>,
    write: fn(Raw, &mut Vec<u8>) -> Result<(), Mistake>,
) -> Result<(), ParseError> {
    let (span, encoding) = (event.span(), event.encoding());
    let token = &text[span.start()..span.end()];
    let Err(mistake) = write(Raw::new_unchecked(token, encoding, span), json) else {
        return Ok(());
    };
    let completes = |ending: &String| {
        let whole = [token, ending].concat();
        let span = Span::new_unchecked(0, whole.len());
        write(Raw::new_unchecked(&whole, encoding, span), &mut Vec::new()).is_ok()
    };
    if span.end() == text.len() && endings(encoding).iter().any(completes) {
        return Err(errors::cut_short(text));
    }
    Err(errors::in_token(&mistake, text, event))
}

/// If a token is only cut short, one of these completes it.
fn endings(encoding: Option<Encoding>) -> Vec<String> {
    let quote = match encoding {
        Some(Encoding::BasicString) => "\"",
        Some(Encoding::LiteralString) => "'",
        Some(Encoding::MlBasicString) => "\"\"\"",
        Some(Encoding::MlLiteralString) => "'''",
        None => {
            let samples = ["true", "false", "inf", "nan", "0001-01-01", "0-01", "00:00"];
            let tails = |sample: &'static str| (0..sample.len()).map(|at| sample[at..].to_owned());
            return samples.into_iter().flat_map(tails).collect();
        }
    };
    // The cut may be inside an escape, or inside a line end.
    let rests = ["00000000", "n", "\n"];
    rests.map(|rest| [rest, quote].concat()).into()
}

fn write_key(raw: Raw, json: &mut Vec<u8>) -> Result<(), Mistake> {
    let mut name = Cow::Borrowed("");
    let mut mistake = None;
    raw.decode_key(&mut name, &mut mistake);
    match mistake {
        Some(mistake) => Err(mistake),
        None => write_string(&name, json),
    }
}

fn write_value(raw: Raw, json: &mut Vec<u8>) -> Result<(), Mistake> {
    let mut decoded = Cow::Borrowed("");
    let mut mistake = None;
    let kind = raw.decode_scalar(&mut decoded, &mut mistake);
    if raw.is_empty() {
        return Err(Mistake::new("a key with no value"));
    }
    if let Some(mistake) = mistake {
        return Err(mistake);
    }
    match kind {
        ScalarKind::String => write_string(&decoded, json)?,
        ScalarKind::Boolean(value) => json.extend(value.to_string().bytes()),
        ScalarKind::DateTime => match decoded.parse::<Datetime>() {
            Ok(_) => write_string(raw.as_str(), json)?,
            Err(_) => return Err(Mistake::new("an invalid date or time")),
        },
        ScalarKind::Integer(radix) => match i64::from_str_radix(&decoded, radix.value()) {
            Ok(number) => json.extend(number.to_string().bytes()),
            Err(_) => return Err(Mistake::new("not an integer that fits in 64 bits")),
        },
        ScalarKind::Float if decoded.ends_with("inf") || decoded.ends_with("nan") => {
            write_string(raw.as_str(), json)?;
        }
        ScalarKind::Float if decoded.parse().is_ok_and(f64::is_finite) => {
            json.extend(decoded.trim_start_matches('+').bytes());
        }
        ScalarKind::Float => return Err(Mistake::new("not a number that fits in 64 bits")),
    }
    Ok(())
}

fn write_string(string: &str, json: &mut Vec<u8>) -> Result<(), Mistake> {
    serde_json::to_writer(json, string).map_err(|error| Mistake::new(error.to_string()))
}
