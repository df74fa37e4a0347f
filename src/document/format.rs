//! The formats that a guarded file can have. Each is read into the same kind of tree.

use std::{fmt, path::Path};

use bytes::Bytes;
use serde::Deserialize;

use super::{ParseError, Tree, as_text, comments, json_lines, lines, markdown, toml, yaml};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    #[default]
    Json,
    /// JSON with comments and trailing commas.
    Jsonc,
    /// One JSON value on each line.
    Jsonl,
    Yaml,
    Toml,
    Markdown,
    Text,
    /// For a name that says nothing: JSON if the file holds a JSON object, and otherwise text.
    #[serde(skip)]
    JsonOrText,
}

const EXTENSIONS: [(&str, Format); 10] = [
    ("json", Format::Json),
    ("jsonc", Format::Jsonc),
    ("jsonl", Format::Jsonl),
    ("ndjson", Format::Jsonl),
    ("yaml", Format::Yaml),
    ("yml", Format::Yaml),
    ("toml", Format::Toml),
    ("md", Format::Markdown),
    ("markdown", Format::Markdown),
    ("mdc", Format::Markdown),
];

impl Format {
    pub fn of_path(path: &Path) -> Self {
        let extension = path.extension().unwrap_or_default();
        let known = EXTENSIONS
            .iter()
            .find(|(name, _)| extension.eq_ignore_ascii_case(name));
        known.map_or(Self::JsonOrText, |&(_, format)| format)
    }

    /// Whether the file's own text is its tree, so that a closing bracket shows that it is whole.
    pub fn is_json(self) -> bool {
        matches!(self, Self::Json | Self::Jsonc | Self::JsonOrText)
    }

    /// Whether its tree has the file's lines, as the array `/lines`.
    pub fn has_lines(self) -> bool {
        matches!(self, Self::Markdown | Self::Text)
    }

    pub(super) fn to_tree(self, source: &Bytes) -> Result<Tree, ParseError> {
        let tree = Tree::parse(self.to_json(source)?);
        match self {
            Self::Jsonl => json_lines::checked(source, tree),
            _ => tree,
        }
    }

    /// The text of the tree.
    fn to_json(self, source: &Bytes) -> Result<Bytes, ParseError> {
        let text = || {
            ParseError::check_for_zero_bytes(source)?;
            Ok::<_, ParseError>(as_text(source))
        };
        let json = match self {
            Self::Json | Self::JsonOrText => return Ok(source.clone()),
            Self::Jsonc => return Ok(comments::blank_out(&as_text(source))),
            Self::Jsonl => json_lines::to_json(source),
            Self::Yaml => yaml::to_json(&text()?),
            Self::Toml => toml::to_json(&text()?),
            Self::Markdown => markdown::to_json(&text()?),
            Self::Text => lines::to_json(&text()?),
        };
        match json {
            Ok(mut json) => {
                json.shrink_to_fit();
                Ok(json.into())
            }
            Err(error) => Err(ParseError::merge_markers_in(source).unwrap_or(error)),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Json => "JSON",
            Self::Jsonc => "JSON with comments",
            Self::Jsonl => "JSON Lines",
            Self::Yaml => "YAML",
            Self::Toml => "TOML",
            Self::Markdown => "Markdown",
            Self::Text | Self::JsonOrText => "text",
        })
    }
}
