//! Reads `stateguard.toml` into policies.

use std::{ops::Range, path::Path, sync::Arc};

use serde::Deserialize;
use toml::Spanned;

use super::{
    FilePath, Level, Policy, Rule,
    preset::Presets,
    syntax::{ConfigError, parse_toml},
};
use crate::document::{Document, Format};

#[derive(Debug, Clone)]
pub struct Config {
    pub sections: Vec<Section>,
    /// Files that are not guarded, though a section matches them.
    pub exclude: Vec<FilePath>,
}

#[derive(Debug, Clone)]
pub struct Section {
    pub path: FilePath,
    pub policy: Arc<Policy>,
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
            #[serde(default)]
            exclude: Vec<FilePath>,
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
        Ok(Self {
            sections,
            exclude: tables.exclude,
        })
    }

    pub fn excludes(&self, relative: &Path) -> bool {
        self.exclude.iter().any(|path| path.matches(relative))
    }
}

fn section(
    table: Spanned<Policy>,
    presets: &Presets,
    read_schema: ReadSchema,
) -> Result<Section, (Range<usize>, String)> {
    let (whole, mut policy) = (table.span(), table.into_inner());
    policy.prepare()?;
    policy.own_levels = policy.levels.keys().copied().collect();
    if let Some(name) = policy.preset.clone() {
        let preset = presets
            .named(name.get_ref())
            .map_err(|error| (name.span(), error.to_string()))?;
        let base = preset.policy.without(&policy.without);
        policy.tool = base.tool;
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
