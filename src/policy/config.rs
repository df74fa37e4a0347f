//! Reads `stateguard.toml` into policies.

use std::{collections::BTreeMap, ops::Range, path::Path, sync::Arc};

use serde::Deserialize;
use toml::Spanned;

use super::{
    FilePath, Level, OnViolation, Policy, Rule,
    preset::{Presets, Tool},
    syntax::{ConfigError, parse_toml},
};
use crate::document::{Document, Format};

#[derive(Debug, Clone)]
pub struct Config {
    /// The `[[file]]` tables, and then the files of the tools. The first that matches a file applies.
    pub sections: Vec<Section>,
    pub tools: Vec<String>,
    /// For every file whose table names none.
    pub on_violation: Option<OnViolation>,
    /// Files that are not guarded, though a section matches them.
    pub exclude: Vec<FilePath>,
}

#[derive(Debug, Clone)]
pub struct Section {
    pub path: FilePath,
    pub policy: Arc<Policy>,
    /// Its preset, if it comes from `tools` and has no table.
    pub tool_preset: Option<Arc<str>>,
}

/// Gives the bytes of the schema file at a path inside the workspace.
pub type ReadSchema<'a> = &'a mut dyn FnMut(&str) -> Result<Vec<u8>, String>;

impl Config {
    pub fn parse(
        text: &str,
        presets: &Presets,
        read_schema: ReadSchema,
    ) -> Result<Self, ConfigError> {
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields, default)]
        struct Tables {
            tools: Vec<Spanned<String>>,
            on_violation: Option<OnViolation>,
            folders: BTreeMap<String, FilePath>,
            exclude: Vec<FilePath>,
            file: Vec<Spanned<Policy>>,
        }
        let tables: Tables = parse_toml(text)?;
        if tables.file.is_empty() && tables.tools.is_empty() {
            return Err(ConfigError {
                line: 1,
                message: "no file is named; list a tool in `tools`, or add a `[[file]]` table with a `path`".into(),
            });
        }
        let at = |(span, message)| ConfigError::at(text, span, message);
        let mut sections = Vec::new();
        for mut table in tables.file {
            let own = &mut table.get_mut().on_violation;
            *own = own.or(tables.on_violation);
            sections.push(section(table, presets, read_schema).map_err(at)?);
        }
        let mut tools = BTreeMap::new();
        for name in &tables.tools {
            let found = presets.tool_named(name.get_ref());
            tools.extend([found.map_err(|error| at((name.span(), error.to_string())))?]);
        }
        for tool in tools.values() {
            sections.extend(sections_of_tool(tool, &tables.folders, tables.on_violation));
        }
        Ok(Self {
            sections,
            tools: tools.values().map(|tool| tool.name.into()).collect(),
            on_violation: tables.on_violation,
            exclude: tables.exclude,
        })
    }

    pub fn excludes(&self, relative: &Path) -> bool {
        self.exclude.iter().any(|path| path.matches(relative))
    }
}

/// Each is optional. The paths of one preset share their rules.
fn sections_of_tool(
    tool: &Tool,
    moved: &BTreeMap<String, FilePath>,
    on_violation: Option<OnViolation>,
) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    for (path, preset) in tool.files(moved) {
        let same = sections
            .last()
            .filter(|last| last.tool_preset.as_deref() == Some(&preset.name));
        sections.push(match same {
            Some(same) => Section {
                path,
                ..same.clone()
            },
            None => Section {
                path,
                policy: Arc::new(Policy {
                    optional: Some(true),
                    on_violation,
                    ..Policy::clone(&preset.policy)
                }),
                tool_preset: Some(preset.name.as_str().into()),
            },
        });
    }
    sections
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
        tool_preset: None,
    })
}
