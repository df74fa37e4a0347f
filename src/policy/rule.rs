//! The names of the rules, and how seriously each is taken.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    InvalidJson,
    TooLarge,
    FileDeleted,
    FieldRemoved,
    EntryRemoved,
    RecordRemoved,
    ValueBlanked,
    ValueChanged,
    ValueShrank,
    TypeChanged,
    PhaseRegressed,
    PhaseSkipped,
    PhaseUnknown,
    TransitionForbidden,
    SchemaViolated,
    PhaseListsDisagree,
    DuplicateKey,
    Encoding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Reject,
    Warn,
    Off,
}

impl Rule {
    pub fn usual_level(self) -> Level {
        match self {
            Self::PhaseListsDisagree | Self::DuplicateKey | Self::Encoding => Level::Warn,
            _ => Level::Reject,
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
