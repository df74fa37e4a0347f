//! All that the guard must remember about a file between two looks.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Version;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GuardState {
    /// The last good version.
    pub baseline: Option<Version>,
    pub mode: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspension: Option<Suspension>,
    #[serde(rename = "site")]
    pub identity: FileIdentity,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Guarding,
    /// The file was taken away on purpose. The next one is a new baseline.
    Dormant,
    /// Git left a conflict in the file.
    Conflict,
    /// The conflict has a resolution, which its owner may still be working on.
    Resolving,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Suspension {
    pub since: Timestamp,
    pub until: Timestamp,
}

impl GuardState {
    /// Whether there is a baseline that the file is held to.
    pub fn is_active(&self) -> bool {
        self.baseline.is_some() && self.mode != Mode::Dormant
    }

    /// When the suspension ends, if one is in force. Setting the clock far back ends a suspension
    /// instead of extending it.
    pub fn suspended_until(&self, now: Timestamp) -> Option<Timestamp> {
        let Suspension { since, until } = self.suspension?;
        (now < until && since.duration_since(now) < SignedDuration::from_mins(1)).then_some(until)
    }
}

/// The file's folder, link and attributes at the time that it became the baseline.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileIdentity {
    /// Distinguishes the folder from one created later under the same name.
    pub folder: String,
    /// What the file pointed to, if it was a symlink.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attributes: Option<Attributes>,
    /// Whether the policy's `installed_with` file was beside it.
    pub installed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attributes {
    pub mode: u32,
    pub owner: u32,
    pub group: u32,
}

impl Attributes {
    /// Whether the group or others may read it, and could not read a file with `other`.
    pub fn exposes_more_than(self, other: Self) -> bool {
        self.mode & !other.mode & 0o044 != 0
    }

    /// These, unless they would show a file that had `former` to more people.
    pub fn as_private_as(self, former: Self) -> Self {
        if !self.exposes_more_than(former) {
            return self;
        }
        Self {
            mode: former.mode & (self.mode | 0o700),
            ..former
        }
    }
}
