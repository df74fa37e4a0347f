//! Reads TOML, or says on which line it is wrong and what was probably meant.

use std::{ops::Range, path::Path};

use serde::de::DeserializeOwned;

use crate::{error::Error, text};

#[derive(Debug, PartialEq, Eq)]
pub struct ConfigError {
    pub line: usize,
    pub message: String,
}

pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, ConfigError> {
    toml::from_str(text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let mut error = ConfigError::at(text, span, suggest(error.message()));
        // An error in a key or a value is exact. Only broken syntax leaves the cause unclear.
        if text.parse::<toml::Table>().is_err()
            && let Some(cause) = text.lines().nth(error.line - 1).and_then(pasting_damage)
        {
            error.message = cause;
        }
        error
    })
}

/// Names what copying from a web page or a chat has left in a line, and the eye passes over.
fn pasting_damage(line: &str) -> Option<String> {
    if ["```", "~~~"]
        .iter()
        .any(|fence| line.trim_start().starts_with(fence))
    {
        return Some("this is a Markdown code fence, not TOML; delete it and its partner".into());
    }
    let mut open_quote = None;
    for (index, character) in line.chars().enumerate() {
        let (name, remedy) = match character {
            _ if open_quote == Some(character) => {
                open_quote = None;
                continue;
            }
            _ if open_quote.is_some() => continue,
            '"' | '\'' => {
                open_quote = Some(character);
                continue;
            }
            '#' => return None,
            '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a no-break space", "type a plain space"),
            '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}' => {
                ("an invisible character", "delete it")
            }
            '‘' | '’' | '“' | '”' => ("a curly quote", "type a straight one"),
            _ if character.is_whitespace() && !character.is_ascii() => {
                ("an unusual space", "type a plain one")
            }
            _ => continue,
        };
        let (column, code) = (index + 1, u32::from(character));
        return Some(format!(
            "column {column} has {name} (U+{code:04X}); {remedy}"
        ));
    }
    None
}

/// Turns serde's "unknown field `x`, expected one of `a`, `b`" into a suggestion where one name is close.
fn suggest(message: &str) -> String {
    let message = message
        .replace("unknown field", "unknown key")
        .replace("unknown variant", "unknown value");
    let mut names = message.split('`').skip(1).step_by(2);
    let (Some((head, _)), Some(typed)) = (message.split_once(", expected"), names.next()) else {
        return message;
    };
    let scored = names.map(|name| (strsim::jaro_winkler(typed, name), name));
    match scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
    {
        Some((_, name)) if head.starts_with("unknown") => format!("{head}; did you mean `{name}`?"),
        _ => message,
    }
}

impl ConfigError {
    pub(super) fn at(text: &str, span: Range<usize>, message: String) -> Self {
        Self {
            line: text
                .bytes()
                .take(span.start)
                .filter(|&byte| byte == b'\n')
                .count()
                + 1,
            message,
        }
    }

    pub fn in_file(self, file: &Path) -> Error {
        let message = format!("{}, line {}: {}", text::path(file), self.line, self.message);
        Error::new(
            message,
            "correct that line; docs/configuration.md lists every key",
        )
    }
}
