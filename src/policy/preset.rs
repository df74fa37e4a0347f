//! The rule sets that are built in. Each tool has a file in `presets/`, with one `[preset.NAME]` table
//! for each kind of file that it keeps. Such a table has the keys of a `[[file]]`.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, OnceLock},
};

use serde::Deserialize;
use toml::Spanned;

use super::{FilePath, Policy, parse_toml};
use crate::{
    document::{Document, Format},
    error::{Error, Result},
};

/// What applies where there is no configuration, and to which file.
pub const DEFAULT: &str = "reversa";
pub const DEFAULT_PATH: &str = ".reversa/state.json";
/// What applies to a JSON object that belongs to no known tool.
pub const GENERIC: &str = "json";
/// These files are named along with their folder, which may be a link.
pub const PATHS_IN_FOLDERS: [&str; 2] = [DEFAULT_PATH, ".taskmaster/tasks/tasks.json"];

macro_rules! tools {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("presets/", $name, ".toml")))),*] };
}

/// Where two presets fit one file, the earlier one applies.
const TOOLS: [(&str, &str); 13] = tools![
    "reversa",
    "task-master",
    "ralph",
    "openspec",
    "spec-kit",
    "bmad",
    "gsd",
    "beads",
    "feature-list",
    "log",
    "settings",
    "json",
    "formats"
];

#[derive(Debug)]
pub struct Tool {
    pub name: &'static str,
    /// `init` takes a project to use the tool if one of these is there.
    pub found_by: Vec<String>,
    /// The folders that the tool may be installed in. Its paths are relative to that folder.
    pub folders: Vec<String>,
    pub moved: Vec<MovedFolder>,
    pub presets: Vec<Preset>,
}

/// A folder that the tool's own settings can put somewhere else.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MovedFolder {
    pub folder: String,
    pub file: String,
    pub pointer: String,
}

#[derive(Debug)]
pub struct Preset {
    pub name: String,
    pub policy: Arc<Policy>,
    /// Besides its `path`, the names by which a file is known to be of this kind.
    also_named: Vec<FilePath>,
}

impl Tool {
    fn parse(name: &'static str, text: &str) -> Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields, default)]
        struct Tables {
            found_by: Vec<String>,
            folders: Option<Vec<String>>,
            moved: Vec<MovedFolder>,
            also_named: BTreeMap<String, Vec<FilePath>>,
            preset: BTreeMap<Spanned<String>, Policy>,
        }
        let mut tables: Tables = parse_toml(text).map_err(|error| error.in_file(name.as_ref()))?;
        let mut in_order: Vec<_> = tables.preset.into_iter().collect();
        in_order.sort_by_key(|(name, _)| name.span().start);
        let mut presets = Vec::new();
        let tool = name;
        for (name, mut policy) in in_order {
            policy.tool = Some(tool);
            policy
                .prepare()
                .map_err(|(_, fault)| Error::new(fault, "correct that preset"))?;
            presets.push(Preset {
                also_named: tables.also_named.remove(name.get_ref()).unwrap_or_default(),
                name: name.into_inner(),
                policy: Arc::new(policy),
            });
        }
        Ok(Self {
            name,
            found_by: tables.found_by,
            folders: tables.folders.unwrap_or_else(|| vec![String::new()]),
            moved: tables.moved,
            presets,
        })
    }
}

/// The tools, each parsed when it is first needed. Clones share them, so that a thousand workspaces
/// hold one copy.
#[derive(Debug, Clone, Default)]
pub struct Presets(Arc<[OnceLock<Result<Tool>>; TOOLS.len()]>);

impl Presets {
    fn tool(&self, index: usize) -> Result<&Tool> {
        let (name, text) = TOOLS[index];
        self.0[index]
            .get_or_init(|| Tool::parse(name, text))
            .as_ref()
            .map_err(Clone::clone)
    }

    pub fn tools(&self) -> Result<Vec<&Tool>> {
        (0..TOOLS.len()).map(|index| self.tool(index)).collect()
    }

    pub fn named(&self, name: &str) -> Result<&Preset> {
        let table = format!("[preset.{name}]");
        let index = TOOLS.iter().position(|(_, text)| text.contains(&table));
        let tool = index.map(|index| self.tool(index)).transpose()?;
        if let Some(preset) =
            tool.and_then(|tool| tool.presets.iter().find(|preset| preset.name == name))
        {
            return Ok(preset);
        }
        let all = self.tools()?.into_iter().flat_map(|tool| &tool.presets);
        let mut names: Vec<_> = all.map(|preset| preset.name.as_str()).collect();
        // The list is long, so it gives the names that are close, if any are.
        let is_close = |known: &&str| strsim::jaro_winkler(name, known) > 0.8;
        if names.iter().any(is_close) {
            names.retain(is_close);
        }
        Err(Error::new(
            format!("there is no preset `{name}`"),
            format!("use one of {}", names.join(", ")),
        ))
    }

    /// The preset of the tool that keeps its file under this name, compared part by part.
    pub fn for_path(&self, file: &Path) -> Result<Option<&Preset>> {
        for index in 0..TOOLS.len() {
            let fits = |preset: &&Preset| {
                let mut names = preset.policy.path.iter().chain(&preset.also_named);
                preset.name != GENERIC && names.any(|name| name.matches_end_of(file))
            };
            if let Some(preset) = self.tool(index)?.presets.iter().find(fits) {
                return Ok(Some(preset));
            }
        }
        Ok(None)
    }

    /// What every file of this format gets. `document` is a version of it, if there is one.
    pub fn for_format(&self, format: Format, document: Option<&Document>) -> Result<&Preset> {
        self.named(match document.map_or(format, Document::format) {
            Format::Jsonl => "jsonl",
            Format::Yaml => "yaml",
            Format::Toml => "toml",
            Format::Markdown => "markdown",
            Format::Text => "text",
            _ if document.is_some_and(|document| document.root().is_array()) => "json-array",
            Format::Json | Format::Jsonc | Format::JsonOrText => GENERIC,
        })
    }

    /// The policy, on top of what every file of its format gets.
    pub fn with_format_defaults(
        &self,
        policy: &Arc<Policy>,
        format: Format,
        document: Option<&Document>,
    ) -> Result<Arc<Policy>> {
        let is_json_object = document.map_or(format.is_json(), Document::is_json_object);
        if is_json_object {
            return Ok(policy.clone());
        }
        let defaults = &self.for_format(format, document)?.policy;
        Ok(Arc::new(Policy::clone(policy).on_top_of(defaults)))
    }
}
