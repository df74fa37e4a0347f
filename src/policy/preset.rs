//! The rule sets that are built in. Each tool has a file in `presets/`, with one `[preset.NAME]` table
//! for each kind of file that it keeps. Such a table has the keys of a `[[file]]`.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use serde::Deserialize;
use toml::Spanned;

use super::{FilePath, Policy, outside::Outside, parse_toml};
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
const TOOLS: [(&str, &str); 26] = tools![
    "reversa",
    "task-master",
    "ralph",
    "openspec",
    "kiro",
    "spec-kit",
    "bmad",
    "gsd",
    "beads",
    "feature-list",
    "ralph-loop",
    "superpowers",
    "memory-bank",
    "planning-with-files",
    "cursor-plans",
    "openclaw",
    "backlog",
    "conductor",
    "oh-my",
    "instructions",
    "notes",
    "claude-code",
    "log",
    "settings",
    "json",
    "formats"
];

#[derive(Debug)]
pub struct Tool {
    pub name: &'static str,
    /// A project uses the tool if one of these is there. Unless its file says otherwise, they are all its paths.
    pub found_by: Vec<FilePath>,
    /// Whether any project may come to have its files, so that `setup` lists it in advance.
    pub is_for_any_project: bool,
    /// What to tell a person if it is found, and has no file.
    pub note: Option<String>,
    /// The agent in whose own folder its files are.
    pub agent: Option<String>,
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
    /// Where its tool keeps such files, with each `{a,b}` spelled out.
    pub paths: Vec<FilePath>,
    pub outside: Option<Outside>,
    /// Besides those paths, the names by which a file is known to be of this kind.
    also_named: Vec<FilePath>,
}

impl Tool {
    fn parse(name: &'static str, text: &str) -> Result<Self> {
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields, default)]
        struct Tables {
            found_by: Option<Vec<FilePath>>,
            always: bool,
            note: Option<String>,
            agent: Option<String>,
            outside: BTreeMap<String, Outside>,
            also_at: BTreeMap<String, Vec<FilePath>>,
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
            let also_at = tables.also_at.remove(name.get_ref()).unwrap_or_default();
            presets.push(Preset {
                paths: policy
                    .path
                    .iter()
                    .chain(&also_at)
                    .flat_map(FilePath::alternatives)
                    .collect(),
                outside: tables.outside.remove(name.get_ref()),
                also_named: tables.also_named.remove(name.get_ref()).unwrap_or_default(),
                name: name.into_inner(),
                policy: Arc::new(policy),
            });
        }
        let found_by = match tables.found_by {
            Some(signs) => signs.iter().flat_map(FilePath::alternatives).collect(),
            None => presets
                .iter()
                .flat_map(|preset| preset.paths.clone())
                .collect(),
        };
        Ok(Self {
            name,
            found_by,
            is_for_any_project: tables.always,
            note: tables.note,
            agent: tables.agent,
            folders: tables.folders.unwrap_or_else(|| vec![String::new()]),
            moved: tables.moved,
            presets,
        })
    }

    /// Each path or glob that it may keep in a project. `moved` has the folders that are not at their usual place.
    pub fn files<'a>(
        &'a self,
        moved: &'a BTreeMap<String, FilePath>,
    ) -> impl Iterator<Item = (FilePath, &'a Preset)> {
        let presets = self.presets.iter();
        let paths = presets.flat_map(|preset| preset.paths.iter().map(move |path| (path, preset)));
        paths.flat_map(move |(usual, preset)| {
            let mut moves = moved.iter();
            let elsewhere = moves.find_map(|(from, to)| {
                let rest = usual.as_str().strip_prefix(from)?.strip_prefix('/')?;
                FilePath::try_from(format!("{}/{rest}", FilePath::escape(to.as_str()))).ok()
            });
            let path = elsewhere.unwrap_or(usual.clone());
            let in_folder = move |folder: &String| match folder.as_str() {
                "" => Some((path.clone(), preset)),
                _ => Some((
                    FilePath::try_from(format!("{folder}/{}", path.as_str())).ok()?,
                    preset,
                )),
            };
            self.folders.iter().filter_map(in_folder)
        })
    }
}

/// The tools, each parsed when it is first needed. Clones share them, so that a thousand workspaces
/// hold one copy.
#[derive(Debug, Clone, Default)]
pub struct Presets {
    tools: Arc<[OnceLock<Result<Tool>>; TOOLS.len()]>,
    /// Thousands of files can have the same rules and the same format.
    with_defaults: Arc<Mutex<Vec<WithDefaults>>>,
}

/// A policy, the preset of a format, and the one on top of the other.
type WithDefaults = (Arc<Policy>, &'static str, Arc<Policy>);

const MOST_WITH_DEFAULTS: usize = 16;

impl Presets {
    fn tool(&self, index: usize) -> Result<&Tool> {
        let (name, text) = TOOLS[index];
        self.tools[index]
            .get_or_init(|| Tool::parse(name, text))
            .as_ref()
            .map_err(Clone::clone)
    }

    pub fn tools(&self) -> Result<Vec<&Tool>> {
        (0..TOOLS.len()).map(|index| self.tool(index)).collect()
    }

    /// A tool that `tools` may list, with its rank among them all.
    pub fn tool_named(&self, name: &str) -> Result<(usize, &Tool)> {
        let is_in_projects = |tool: &Tool| !tool.found_by.is_empty();
        if let Some(index) = TOOLS.iter().position(|(known, _)| *known == name)
            && is_in_projects(self.tool(index)?)
        {
            return Ok((index, self.tool(index)?));
        }
        let tools = self
            .tools()?
            .into_iter()
            .filter(|tool| is_in_projects(tool));
        Err(no_such("tool", name, tools.map(|tool| tool.name).collect()))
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
        Err(no_such(
            "preset",
            name,
            all.map(|preset| preset.name.as_str()).collect(),
        ))
    }

    /// The preset of the tool that keeps its file under this name, compared part by part.
    pub fn for_path(&self, file: &Path) -> Result<Option<&Preset>> {
        for index in 0..TOOLS.len() {
            let fits = |preset: &&Preset| {
                let mut names = preset.paths.iter().chain(&preset.also_named);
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
        self.named(preset_of_format(format, document))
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
        let name = preset_of_format(format, document);
        let mut known = self.with_defaults.lock();
        let is_same =
            |(own, format, _): &&WithDefaults| Arc::ptr_eq(own, policy) && *format == name;
        if let Some((.., combined)) = known.iter().find(is_same) {
            return Ok(combined.clone());
        }
        let combined = Arc::new(Policy::clone(policy).on_top_of(&self.named(name)?.policy));
        known.insert(0, (policy.clone(), name, combined.clone()));
        known.truncate(MOST_WITH_DEFAULTS);
        Ok(combined)
    }
}

fn preset_of_format(format: Format, document: Option<&Document>) -> &'static str {
    match document.map_or(format, Document::format) {
        Format::Jsonl => "jsonl",
        Format::Yaml => "yaml",
        Format::Toml => "toml",
        Format::Markdown => "markdown",
        Format::Text => "text",
        _ if document.is_some_and(|document| document.root().is_array()) => "json-array",
        Format::Json | Format::Jsonc | Format::JsonOrText => GENERIC,
    }
}

/// The list is long, so the error gives the names that are close, if any are.
fn no_such(kind: &str, name: &str, mut names: Vec<&str>) -> Error {
    let is_close = |known: &&str| strsim::jaro_winkler(name, known) > 0.8;
    if names.iter().any(is_close) {
        names.retain(is_close);
    }
    Error::new(
        format!("there is no {kind} `{name}`"),
        format!("use one of {}", names.join(", ")),
    )
}
