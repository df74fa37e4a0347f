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
    StaleWrite,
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
        if self.is_about_form() || self == Self::StaleWrite {
            Level::Warn
        } else {
            Level::Reject
        }
    }

    pub fn is_a_removal(self) -> bool {
        matches!(
            self,
            Self::FieldRemoved | Self::FileDeleted | Self::EntryRemoved | Self::RecordRemoved
        )
    }

    pub fn is_about_phases(self) -> bool {
        matches!(
            self,
            Self::PhaseRegressed | Self::PhaseSkipped | Self::PhaseUnknown
        )
    }

    /// Whether breaking it loses nothing that the file had.
    pub fn is_about_form(self) -> bool {
        matches!(
            self,
            Self::PhaseListsDisagree | Self::DuplicateKey | Self::Encoding
        )
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
