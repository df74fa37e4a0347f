//! The rule sets that are built in. Each is an ordinary configuration file.

use std::{
    path::Path,
    sync::{Arc, OnceLock},
};

use super::{Config, Policy};
use crate::error::{Error, Result};

#[derive(Debug)]
pub struct Preset {
    pub name: &'static str,
    /// The same as the `path` in `text`, so that finding a workspace parses nothing.
    pub path: &'static str,
    text: &'static str,
}

/// What applies where there is no configuration.
pub const DEFAULT: &Preset = &Preset {
    name: "reversa",
    path: ".reversa/state.json",
    text: include_str!("presets/reversa.toml"),
};

/// What applies to a file that belongs to no known tool.
pub const GENERIC: &Preset = &Preset {
    name: "json",
    path: "state.json",
    text: include_str!("presets/json.toml"),
};

pub const ALL: [&Preset; 4] = [
    DEFAULT,
    &Preset {
        name: "task-master",
        path: ".taskmaster/tasks/tasks.json",
        text: include_str!("presets/task-master.toml"),
    },
    &Preset {
        name: "ralph",
        path: "prd.json",
        text: include_str!("presets/ralph.toml"),
    },
    GENERIC,
];

pub fn named(name: &str) -> Result<&'static Preset> {
    ALL.into_iter()
        .find(|preset| preset.name == name)
        .ok_or_else(|| {
            let names = ALL.map(|preset| preset.name).join(", ");
            Error::new(
                format!("there is no preset `{name}`"),
                format!("use one of {names}"),
            )
        })
}

/// The preset of the tool that keeps its file under this name, compared part by part.
pub fn for_path(file: &Path) -> Option<&'static Preset> {
    ALL.into_iter()
        .find(|preset| preset.name != GENERIC.name && file.ends_with(preset.path))
}

impl Preset {
    pub fn parse(&self) -> Result<Arc<Policy>> {
        match Config::parse(self.text, &mut |_| Err("a preset has no schema".into())) {
            Ok(mut config) => Ok(config.sections.remove(0).policy),
            Err(error) => Err(error.in_file(self.name.as_ref())),
        }
    }
}

/// The presets, each parsed when it is first needed. Clones share them, so that a thousand
/// workspaces hold one copy.
#[derive(Debug, Clone, Default)]
pub struct Presets(Arc<[OnceLock<Result<Arc<Policy>>>; ALL.len()]>);

impl Presets {
    pub fn get(&self, preset: &Preset) -> Result<Arc<Policy>> {
        match ALL.iter().position(|known| known.name == preset.name) {
            Some(index) => self.0[index].get_or_init(|| preset.parse()).clone(),
            None => preset.parse(),
        }
    }
}
