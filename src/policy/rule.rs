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
    InvalidSyntax,
    FileEmptied,
    WorkWiped,
    TaskRemoved,
    TaskReopened,
    SectionRemoved,
    TextLost,
    ItemRemoved,
    ListShrank,
    RecordsReplaced,
    TextGarbled,
    UnfinishedRemoved,
    NoCheckpoint,
    SubagentWrite,
    UnreadChange,
    CutOff,
    CriterionRemoved,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Off,
    /// The write is an update. But if it is repaired or salvaged for another reason, this is taken back.
    Quiet,
    /// The write stands, and is a loss.
    Warn,
    /// The write is a violation.
    Reject,
}

impl Rule {
    /// The rules for bytes that are not a document.
    pub const UNREADABLE: [Self; 3] = [Self::InvalidJson, Self::InvalidSyntax, Self::TooLarge];

    pub fn usual_level(self) -> Level {
        match self {
            Self::WorkWiped | Self::ItemRemoved => Level::Off,
            Self::SectionRemoved => Level::Quiet,
            Self::StaleWrite
            | Self::TaskRemoved
            | Self::TaskReopened
            | Self::CriterionRemoved
            | Self::TextLost
            | Self::ListShrank
            | Self::RecordsReplaced
            | Self::TextGarbled
            | Self::UnfinishedRemoved => Level::Warn,
            _ if self.is_about_form() => Level::Warn,
            _ => Level::Reject,
        }
    }

    pub fn is_a_removal(self) -> bool {
        matches!(
            self,
            Self::FieldRemoved
                | Self::FileDeleted
                | Self::FileEmptied
                | Self::CutOff
                | Self::CriterionRemoved
                | Self::WorkWiped
                | Self::SectionRemoved
                | Self::TextLost
        ) || self.is_about_an_entry()
    }

    /// Whether it reports one entry that has left a list.
    pub fn is_about_an_entry(self) -> bool {
        matches!(
            self,
            Self::EntryRemoved | Self::RecordRemoved | Self::ItemRemoved | Self::TaskRemoved
        )
    }

    /// Whether the work that it misses may be in another file.
    pub fn may_be_a_move(self) -> bool {
        matches!(self, Self::TaskRemoved | Self::TextLost | Self::FileDeleted)
    }

    /// Whether it says that the write was made from an earlier version.
    pub fn is_about_an_old_copy(self) -> bool {
        matches!(self, Self::StaleWrite | Self::UnreadChange)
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
            Self::PhaseListsDisagree
                | Self::DuplicateKey
                | Self::Encoding
                | Self::NoCheckpoint
                | Self::SubagentWrite
        )
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
