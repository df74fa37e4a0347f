//! The agents that stateguard knows. Each is described by one file in `descriptions/`, and adding
//! an agent takes only such a file and its name here.

use std::fmt;

use clap::builder::PossibleValue;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{contract::Contract, setup::Setup};
use crate::{error::Result, policy::parse_toml};

macro_rules! described {
    ($($name:literal),*) => {
        [$(Agent { name: $name, description: include_str!(concat!("descriptions/", $name, ".toml")) }),*]
    };
}

const AGENTS: &[Agent] = &described![
    "claude",
    "codex",
    "gemini",
    "opencode",
    "cursor",
    "copilot",
    "antigravity",
    "cline",
    "kiro",
    "windsurf",
    "amazon-q",
    "qwen",
    "aider",
    "roo"
];

/// A description has two parts, and this line begins the second. A hook runs at every tool call,
/// so it parses only the first.
const SETUP_TABLE: &str = "\n[setup]";

#[derive(Clone, Copy)]
pub struct Agent {
    name: &'static str,
    description: &'static str,
}

impl Agent {
    pub const ALL: &[Self] = AGENTS;

    pub fn named(name: &str) -> Option<Self> {
        AGENTS.iter().find(|agent| agent.name == name).copied()
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    /// How it calls a hook, and how it is answered.
    pub(super) fn contract(self) -> Result<Contract> {
        self.parse(self.parts().0)
    }

    /// How it is found and set up, and what its hooks can do.
    pub fn setup(self) -> Result<Setup> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Tables {
            setup: Setup,
        }
        let tables: Tables = self.parse(self.parts().1)?;
        Ok(tables.setup)
    }

    fn parts(self) -> (&'static str, &'static str) {
        let start_of_setup = self.description.find(SETUP_TABLE).unwrap_or_default();
        self.description.split_at(start_of_setup)
    }

    fn parse<T: de::DeserializeOwned>(self, text: &str) -> Result<T> {
        parse_toml(text).map_err(|error| error.in_file(self.name.as_ref()))
    }
}

impl PartialEq for Agent {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name)
    }
}

impl Serialize for Agent {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl<'de> Deserialize<'de> for Agent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::named(&name).ok_or_else(|| de::Error::custom(format!("there is no agent `{name}`")))
    }
}

impl clap::ValueEnum for Agent {
    fn value_variants<'a>() -> &'a [Self] {
        AGENTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name))
    }
}
