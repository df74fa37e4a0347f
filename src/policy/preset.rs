//! The rule sets that are built in. Each is an ordinary configuration file, parsed on first use.

use std::sync::{Arc, OnceLock};

use super::{Config, Policy};
use crate::error::{Error, Result};

pub struct Preset {
    pub name: &'static str,
    /// The same as the `path` in `text`, so that finding a workspace parses nothing.
    pub path: &'static str,
    pub text: &'static str,
    parsed: OnceLock<Result<Arc<Policy>>>,
}

const fn preset(name: &'static str, path: &'static str, text: &'static str) -> Preset {
    Preset {
        name,
        path,
        text,
        parsed: OnceLock::new(),
    }
}

pub static ALL: [Preset; 4] = [
    preset(
        "reversa",
        ".reversa/state.json",
        include_str!("presets/reversa.toml"),
    ),
    preset(
        "task-master",
        ".taskmaster/tasks/tasks.json",
        include_str!("presets/task-master.toml"),
    ),
    preset("ralph", "prd.json", include_str!("presets/ralph.toml")),
    preset("json", "state.json", include_str!("presets/json.toml")),
];

/// What applies where there is no configuration.
pub static DEFAULT: &Preset = &ALL[0];

pub fn named(name: &str) -> Result<&'static Preset> {
    ALL.iter()
        .find(|preset| preset.name == name)
        .ok_or_else(|| {
            let names: Vec<_> = ALL.iter().map(|preset| preset.name).collect();
            Error::new(
                format!("there is no preset `{name}`"),
                format!("use one of {}", names.join(", ")),
            )
        })
}

pub fn policy(name: &str) -> Result<Arc<Policy>> {
    named(name)?.policy()
}

impl Preset {
    pub fn policy(&self) -> Result<Arc<Policy>> {
        let parse = || match Config::parse(self.text, &mut |_| Err("a preset has no schema".into()))
        {
            Ok(mut config) => Ok(config.sections.remove(0).policy),
            Err(error) => Err(error.in_file(self.name.as_ref())),
        };
        self.parsed.get_or_init(parse).clone()
    }
}
