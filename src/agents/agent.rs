//! The agents that stateguard knows. Each is described by one file in `descriptions/`, and adding
//! an agent takes only such a file and its name here.

use std::fmt;

use clap::builder::PossibleValue;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::setup::Setup;
use crate::error::{Error, Result};

macro_rules! described {
    ($($name:literal),*) => {
        [$(Agent {
            name: $name,
            description: include_str!(concat!("descriptions/", $name, ".toml")),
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
    "devin",
    "amazon-q",
    "qwen",
    "aider",
    "roo"
];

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

    /// What people call it.
    pub fn title(self) -> String {
        self.setup().map_or(self.to_string(), |setup| setup.title)
    }

    /// How it is found and set up, and what its hooks can do.
    pub fn setup(self) -> Result<Setup> {
        #[derive(Deserialize)]
        struct SecondPart {
            setup: Setup,
        }
        let part: SecondPart = self.parse(self.parts().1)?;
        Ok(part.setup)
    }

    /// The description up to its `[setup]` table, and the rest. A hook runs at every tool call, and
    /// parses only the first.
    pub(super) fn parts(self) -> (&'static str, &'static str) {
        let start = self.description.find("\n[setup]");
        self.description.split_at(start.unwrap_or_default())
    }

    pub(super) fn parse<T: de::DeserializeOwned>(self, part: &str) -> Result<T> {
        toml::from_str(part).map_err(|error| {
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
