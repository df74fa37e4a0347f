//! What comes out of a merge: the result, and all that its writers have to be told.

use std::fmt;

use serde::Serialize;

use super::versions::Side;
use crate::{
    document::{Line, Masked, Node, Tree, mask_text},
    rules::Violation,
    task::name_place,
    text::{clip, json, plain},
};

/// Each list of a merge stops at this length.
const MOST: usize = 1000;

pub struct Merged {
    pub tree: Tree,
    pub conflicts: Vec<Conflict>,
    /// The parts of theirs that broke a rule, or lost something with a warning.
    pub left_out: Vec<Violation>,
    /// The work of either side that broke no rule, and is not in the result.
    pub lost: Vec<Lost>,
    pub renumbered: Vec<Renumbered>,
}

/// A place where the two sides disagree.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Conflict {
    pub path: String,
    pub kind: ConflictKind,
    /// The id and words of the task that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ConflictKind {
    BothChanged,
    BothAdded,
    /// Ours removed what theirs changed.
    RemovedByOurs,
    /// Theirs removed what ours changed.
    RemovedByTheirs,
    BothReordered,
    /// Both replaced the same task, or the same lines of a text. The result has what each wrote.
    BothRewrote,
    /// One began a new run, and the other went on with the old one.
    DifferentRuns,
    /// Only the merge driver reports this.
    BreaksSchema,
}

/// A value, task or comment that a merge left out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Lost {
    /// Where it would be in the result.
    pub path: String,
    /// The id and words of the task that it is, or is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// Short JSON without secrets. A line or a comment is a string, as it was written.
    pub value: String,
}

/// A new task whose id the other side had given to another task.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Renumbered {
    /// Its words, after its former id.
    pub task: String,
    pub old_id: String,
    pub new_id: String,
}

impl Merged {
    /// A result with nothing to tell.
    pub fn of(tree: &Tree) -> Self {
        Self {
            tree: tree.clone(),
            conflicts: Vec::new(),
            left_out: Vec::new(),
            lost: Vec::new(),
            renumbered: Vec::new(),
        }
    }

    /// Takes the result of a further merge, and keeps the reports of both.
    pub fn add(&mut self, next: Self) {
        self.tree = next.tree;
        add_new(&mut self.conflicts, next.conflicts);
        add_new(&mut self.left_out, next.left_out);
        add_new(&mut self.lost, next.lost);
        add_new(&mut self.renumbered, next.renumbered);
    }

    pub(super) fn is_full(&self) -> bool {
        self.conflicts.len().max(self.lost.len()) >= MOST
    }

    /// `lost` is the value that gives way, if one does.
    pub(super) fn report(
        &mut self,
        kind: ConflictKind,
        path: &dyn fmt::Display,
        task: Option<String>,
        lost: Option<String>,
    ) {
        let path = clip(&path.to_string(), 400);
        if let Some(value) = lost {
            let (path, task) = (path.clone(), task.clone());
            add_new(&mut self.lost, [Lost { path, task, value }]);
        }
        add_new(&mut self.conflicts, [Conflict { path, kind, task }]);
    }
}

pub fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if list.len() < MOST && !list.contains(&item) {
            list.push(item);
        }
    }
}

pub fn shown(value: Node) -> String {
    Masked(value).abridged(240)
}

pub fn shown_line(entry: Node) -> String {
    match Line::of(entry).filter(|_| !Masked(entry).is_secret()) {
        Some(line) => shown_text(&line.written()),
        None => shown(entry),
    }
}

pub fn shown_text(text: &str) -> String {
    json(&clip(&mask_text(text.trim()), 240))
}

impl Conflict {
    pub fn place(&self) -> String {
        name_place(self.task.as_deref(), &self.path)
    }
}

impl fmt::Display for Lost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&plain(&self.value))?;
        match name_place(self.task.as_deref(), &self.path) {
            place if place.is_empty() => Ok(()),
            place => write!(f, " in {place}"),
        }
    }
}

impl fmt::Display for Renumbered {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (task, old, new) = (json(&self.task), plain(&self.old_id), plain(&self.new_id));
        write!(
            f,
            "{task} now has the id {new}, since another task has {old}"
        )
    }
}

impl fmt::Display for ConflictKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::BothChanged => "both changed it",
            Self::BothAdded => "both added it",
            Self::RemovedByOurs | Self::RemovedByTheirs => {
                "one removed it, and the other changed it"
            }
            Self::BothReordered => "both reordered it",
            Self::BothRewrote => "both replaced it",
            Self::BreaksSchema => "together, the changes break the schema",
            Self::DifferentRuns => "they belong to different runs",
        })
    }
}

impl ConflictKind {
    pub(super) fn removed_by(side: Side) -> Self {
        match side {
            Side::Ours => Self::RemovedByOurs,
            Side::Theirs => Self::RemovedByTheirs,
        }
    }
}
