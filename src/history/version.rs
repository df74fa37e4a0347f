//! How entries and the bytes that they store are named.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::document::{Digest, MAX_BYTES};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EntryId(u64);

impl EntryId {
    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// Its number once the entry `from` has become `to`. An earlier entry keeps its own.
    pub fn shifted(self, from: Self, to: Self) -> Self {
        self.0
            .checked_sub(from.0)
            .map_or(self, |later| Self(to.0.saturating_add(later)))
    }

    pub fn number(self) -> u64 {
        self.0
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("#{}", self.0))
    }
}

impl FromStr for EntryId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim_start_matches('#')
            .parse()
            .map(Self)
            .map_err(|_| "an entry is a number, as `stateguard log` shows it")
    }
}

/// Identifies stored bytes, and the entry that stored them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub id: EntryId,
    pub digest: Digest,
    pub size: u64,
}

impl Version {
    pub fn can_be_judged(&self) -> bool {
        self.size <= MAX_BYTES
    }
}
