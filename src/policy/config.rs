//! Reads `stateguard.toml` into policies, or says on which line it is wrong and what was probably meant.

use std::{ops::Range, path::Path, sync::Arc};

use serde::{Deserialize, de::DeserializeOwned};
use toml::Spanned;

use super::{FilePath, Level, Policy, Rule, preset::Presets};
use crate::{
    document::{Document, Format},
    error::Error,
    text,
};

#[derive(Debug, Clone)]
pub struct Config {
    pub sections: Vec<Section>,
}

#[derive(Debug, Clone)]
pub struct Section {
    pub path: FilePath,
    pub policy: Arc<Policy>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct ConfigError {
    pub line: usize,
    pub message: String,
}

/// Gives the bytes of the schema file at a path inside the workspace.
pub type ReadSchema<'a> = &'a mut dyn FnMut(&str) -> Result<Vec<u8>, String>;

impl Config {
    pub fn parse(
        text: &str,
        presets: &Presets,
        read_schema: ReadSchema,
    ) -> Result<Self, ConfigError> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Tables {
            #[serde(default)]
            file: Vec<Spanned<Policy>>,
        }
        let tables: Tables = parse_toml(text)?;
        if tables.file.is_empty() {
            return Err(ConfigError {
                line: 1,
                message: "no file is named; add a `[[file]]` table with a `path`".into(),
            });
        }
        let sections = tables
            .file
            .into_iter()
            .map(|table| section(table, presets, read_schema));
        let sections = sections
            .collect::<Result<_, _>>()
            .map_err(|(span, message)| ConfigError::at(text, span, message))?;
        Ok(Self { sections })
    }
}

fn section(
    table: Spanned<Policy>,
    presets: &Presets,
    read_schema: ReadSchema,
) -> Result<Section, (Range<usize>, String)> {
    let (whole, mut policy) = (table.span(), table.into_inner());
    policy.prepare()?;
    if let Some(name) = policy.preset.clone() {
        let preset = presets
            .named(name.get_ref())
            .map_err(|error| (name.span(), error.to_string()))?;
        let base = preset.policy.without(&policy.without);
        policy = policy.on_top_of(&base);
    }
    if let Some(schema) = &policy.schema {
        let path = schema.get_ref().as_str();
        let compiled = read_schema(path).and_then(|bytes| {
            let document = Document::parse(&bytes).map_err(|error| error.to_string())?;
            jsonschema::validator_for(&document.root().to_value()).map_err(|error| {
                format!(
                    "{error}; it must be a valid JSON Schema that refers to nothing outside itself"
                )
            })
        });
        policy.validator =
            Some(Arc::new(compiled.map_err(|fault| {
                (schema.span(), format!("schema {path}: {fault}"))
            })?));
    }
    if policy
        .installed_with
        .as_ref()
        .is_some_and(|name| name.contains(['/', '\\']))
    {
        return Err((
            whole,
            "`installed_with` names a file in the same folder; leave the folder out".into(),
        ));
    }
    if let Some(rule) = Rule::UNREADABLE
        .into_iter()
        .find(|&rule| policy.level(rule) != Level::Reject)
    {
        let why = "what cannot be read cannot be a baseline; use `on_violation = \"observe\"`";
        return Err((
            whole,
            format!("`{rule}` has no other level than reject, since {why}"),
        ));
    }
    let path = policy.path.clone().ok_or((
        whole,
        "this `[[file]]` has no `path`; add one, or a `preset`".into(),
    ))?;
    // Such a glob also matches lock files and logs, which nobody meant to have guarded.
    if path.is_glob() && path.as_str().ends_with('*') {
        policy.format.get_or_insert(Format::Json);
    }
    Ok(Section {
        path,
        policy: Arc::new(policy),
    })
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
    fn at(text: &str, span: Range<usize>, message: String) -> Self {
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
