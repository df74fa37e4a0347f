//! Work that the file lacks, in words for people and for agents.

use jiff::Timestamp;
use serde::Serialize;

use super::Audience;
use crate::{
    history::{Entry, EntryId},
    text::{clip, json, plain},
};

/// The part of one entry's work that is missing from the file.
#[derive(Debug, Serialize)]
pub struct MissingWork {
    /// The entry to give to `salvage`.
    pub entry: EntryId,
    pub time: Timestamp,
    pub cause: Cause,
    /// Empty if the work only removed entries from lists.
    pub items: Vec<Item>,
    pub unlisted: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Rejected,
    Git,
    StaleWrite,
}

#[derive(Debug, Serialize)]
pub struct Item {
    pub path: String,
    /// JSON text, which may be cut short.
    pub value: String,
    /// True if the file has nothing at this path, and false if it has another value.
    #[serde(rename = "added")]
    pub is_added: bool,
}

impl MissingWork {
    pub fn new(entry: &Entry) -> Self {
        let cause = if entry.discarded {
            Cause::Git
        } else if entry.is_good() {
            Cause::StaleWrite
        } else {
            Cause::Rejected
        };
        Self {
            entry: entry.id,
            time: entry.latest_time(),
            cause,
            items: Vec::new(),
            unlisted: 0,
        }
    }

    pub fn items(&self, is_added: bool) -> impl Iterator<Item = &Item> {
        self.items
            .iter()
            .filter(move |item| item.is_added == is_added)
    }

    /// The first few paths, safe to print.
    pub fn paths(&self) -> String {
        if self.items.is_empty() {
            return "a change to a list".into();
        }
        name_some(self.items.iter(), self.unlisted)
    }

    /// One line of `status`.
    pub fn describe(&self) -> String {
        format!("{} ({} {})", self.paths(), self.cause.words(), self.entry)
    }

    pub fn salvage_command(&self, audience: &Audience) -> String {
        format!("{} salvage {}", audience.command, self.entry.number())
    }
}

/// The paths of the first five items, and how many more there are.
pub fn name_some<'a>(items: impl Iterator<Item = &'a Item>, unlisted: usize) -> String {
    let paths: Vec<_> = items.map(|item| plain(&item.path)).collect();
    let shown = paths.len().min(5);
    match paths.len() - shown + unlisted {
        0 => paths.join(", "),
        more => format!("{} and {more} more", paths[..shown].join(", ")),
    }
}

impl Cause {
    pub fn words(self) -> &'static str {
        match self {
            Self::Rejected => "from rejected write",
            Self::Git => "discarded by git in",
            Self::StaleWrite => "taken back by stale write",
        }
    }
}

impl Item {
    /// Formats the item for an agent. The text comes from the guarded file, so it is quoted as JSON
    /// to mark it as data.
    pub fn quoted(&self) -> String {
        format!(
            "{} = {}",
            json(&clip(&plain(&self.path), 120)),
            plain(&self.value)
        )
    }
}
