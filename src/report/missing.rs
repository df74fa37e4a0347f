//! Work that the file lacks, in words for people and for agents.

use jiff::Timestamp;
use serde::Serialize;

use super::{Audience, HANDFUL};
use crate::{
    history::{Cause, Changes, EntryId, Loss, LostWork},
    task::name_place,
    text::{clip, json, plain},
};

/// The part of one entry's work that is missing from the file.
#[derive(Clone, Debug, Serialize)]
pub struct MissingWork {
    /// The entry to give to `salvage`.
    pub entry: EntryId,
    pub time: Timestamp,
    /// When the write was made, which is earlier if no guard saw it at once.
    #[serde(skip)]
    pub happened: Timestamp,
    pub cause: Cause,
    /// Empty if the work only removed entries from lists.
    pub items: Vec<LostWork>,
    pub unlisted: usize,
    /// The agent whose write it was, if that is known.
    pub agent: Option<String>,
    /// What a salvage would do to the file. It is empty while the file is gone.
    #[serde(skip)]
    pub lacks: Changes,
}

/// All the work that one file lacks, oldest first.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Missing {
    #[serde(rename = "missing")]
    pub work: Vec<MissingWork>,
    /// The work that the store could not keep, and so cannot be salvaged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pruned: Vec<MissingWork>,
    /// How many of the first in `work` are no longer recent.
    #[serde(skip)]
    pub old: usize,
}

impl Missing {
    pub fn newest(&self) -> Option<&MissingWork> {
        self.work.last().or(self.pruned.last())
    }

    /// The few newest losses, newest first. The rest are only counted, so that losses which were meant do
    /// not pile up.
    pub fn recent(&self) -> impl Iterator<Item = &MissingWork> {
        self.work[self.old..].iter().rev().take(HANDFUL)
    }

    pub fn is_empty(&self) -> bool {
        self.newest().is_none()
    }

    /// The first few paths of the pruned work, safe to print.
    pub fn pruned_paths(&self) -> String {
        let items = self.pruned.iter().flat_map(|work| &work.items);
        let paths = name_some(items, self.pruned.iter().map(|work| work.unlisted).sum());
        if paths.is_empty() {
            "a write's work".into()
        } else {
            paths
        }
    }
}

impl MissingWork {
    /// With the work that the list of losses remembers, which is none unless it was pruned.
    pub fn of(loss: &Loss) -> Self {
        Self {
            entry: loss.entry,
            time: loss.time,
            happened: loss.time,
            cause: loss.cause,
            items: loss.work.clone(),
            unlisted: loss.unlisted,
            agent: None,
            lacks: Changes::default(),
        }
    }

    pub fn items(&self, is_added: bool) -> impl Iterator<Item = &LostWork> {
        self.items
            .iter()
            .filter(move |item| item.is_added == is_added)
    }

    /// The first few paths, safe to print.
    pub fn paths(&self) -> String {
        if self.items.is_empty() && self.cause == Cause::Deleted {
            return "all of its text".into();
        }
        if self.items.is_empty() {
            return "a change to a list".into();
        }
        name_some(self.items.iter(), self.unlisted)
    }

    /// The task or path of each item, safe to print, and how many there are with those that are not listed.
    pub fn places(&self) -> (Vec<String>, usize) {
        let mut places = Vec::from_iter(self.items.iter().map(LostWork::name));
        places.dedup();
        let total = places.len() + self.unlisted;
        (places, total)
    }

    /// The first few paths with no word from the file, for a place that other people may see.
    pub fn without_values(mut self) -> String {
        for item in &mut self.items {
            item.task = None;
            item.value.clear();
        }
        self.paths()
    }

    /// Where the work went, as in "lost by write #4".
    pub fn source(&self, audience: &Audience) -> String {
        format!("{} {}", self.cause.words(), audience.name(self.entry))
    }

    pub fn salvage_command(&self, audience: &Audience) -> String {
        audience.command_on("salvage", self.entry)
    }
}

/// The tasks or paths of the first five items, and how many more there are.
pub fn name_some<'a>(items: impl Iterator<Item = &'a LostWork>, unlisted: usize) -> String {
    let mut paths = Vec::from_iter(items.map(LostWork::name));
    paths.dedup();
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
            Self::Suspected | Self::Warned => "lost by write",
            Self::Deleted => "deleted with the file in",
        }
    }
}

impl LostWork {
    /// The words of its task or its line, or else its path. It is safe to print.
    fn name(&self) -> String {
        let line = serde_json::from_str::<String>(&self.value)
            .ok()
            .filter(|_| self.path.starts_with("/lines/"));
        let line = line.map(|line| clip(line.trim(), 60));
        name_place(
            self.task.as_ref().or(line.as_ref()).map(String::as_str),
            &self.path,
        )
    }

    /// Formats the item for an agent. The text comes from the guarded file, so it is quoted as JSON
    /// to mark it as data.
    pub fn quoted(&self) -> String {
        let (path, value) = (json(&clip(&plain(&self.path), 120)), plain(&self.value));
        // A line's number means nothing to its reader, and shifts with each edit.
        if let Some(rest) = self.path.strip_prefix("/lines/") {
            return match (rest.split_once('/'), &self.task) {
                (Some((_, "done")), Some(task)) if value == "true" => {
                    format!("the tick of {}", json(task))
                }
                (Some((_, field)), Some(task)) => format!(
                    "the task {}: {} = {value}",
                    json(task),
                    json(&clip(field, 40))
                ),
                (None, Some(task)) if !value.contains(task.as_str()) => {
                    format!("{value}, in the task {}", json(task))
                }
                _ => value,
            };
        }
        // A task that is missing as a whole has its words in its value.
        let is_in_value =
            |task: &&String| value.contains(task.split(' ').next().unwrap_or_default());
        match self.task.as_ref().filter(|task| !is_in_value(task)) {
            Some(task) => format!("{path} = {value}, in the task {}", json(task)),
            None => format!("{path} = {value}"),
        }
    }
}
