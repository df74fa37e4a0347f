//! The agents that stateguard knows. Each is described by one file in `descriptions/`, and adding
//! an agent takes only such a file and its name here.

use std::fmt;

use clap::builder::PossibleValue;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{contract::Contract, setup::Setup};
use crate::error::{Error, Result};

macro_rules! described {
    ($($name:literal),*) => {
        [$(Agent {
            name: $name,
            contract: include_str!(concat!(env!("OUT_DIR"), "/", $name, ".contract.json")),
            setup: include_str!(concat!(env!("OUT_DIR"), "/", $name, ".setup.json")),
        }),*]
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

#[derive(Clone, Copy)]
pub struct Agent {
    name: &'static str,
    /// The two parts of its description, which `build.rs` has turned into JSON.
    contract: &'static str,
    setup: &'static str,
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
        self.parse(self.contract)
    }

    /// How it is found and set up, and what its hooks can do.
    pub fn setup(self) -> Result<Setup> {
        self.parse(self.setup)
    }

    fn parse<T: de::DeserializeOwned>(self, json: &str) -> Result<T> {
        serde_json::from_str(json).map_err(|error| {
            Error::new(
                format!("the description of {self} is wrong: {error}"),
                format!("correct src/agents/descriptions/{self}.toml"),
            )
        })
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
