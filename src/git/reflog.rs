//! How HEAD has moved since the guard last looked, from its reflog. That may be empty or turned off.

use std::collections::HashMap;

use super::{Inquiry, Position};

/// Newest first: each commit, and whether `git commit` made it from the work tree.
pub(super) struct Reflog(Vec<(String, bool)>);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// `git commit` made it since the last look.
    WorkTree,
    Other,
    /// No reflog says.
    Unknown,
}

#[derive(Default)]
pub(super) struct Moves<'a> {
    origins: HashMap<&'a str, Origin>,
    /// Where HEAD was before the latest commits from the work tree.
    pub checked_out: Option<&'a str>,
    pub has_switched: bool,
}

impl Reflog {
    pub fn read(inquiry: &Inquiry) -> Self {
        let arguments = [
            "log",
            "--walk-reflogs",
            "--format=%H %gs",
            "--max-count=500",
            "HEAD",
            "--",
        ];
        let log = inquiry.git(&arguments).text().unwrap_or_default();
        let step = |line: &str| {
            let (commit, message) = line.split_once(' ').unwrap_or((line, ""));
            // A commit that ends a merge or a cherry-pick holds what git wrote.
            let mut plain = ["commit:", "commit (amend)", "commit (initial)"].iter();
            (
                commit.to_owned(),
                plain.any(|start| message.starts_with(start)),
            )
        };
        Self(log.lines().map(step).collect())
    }

    /// `before` is the position at the last look.
    pub fn moves_since(&self, before: Option<&Position>) -> Moves<'_> {
        let former = before.and_then(|before| before.head.as_deref());
        let mut moves = Moves::default();
        let mut is_since_last_look = before.is_some();
        for (commit, is_plain) in &self.0 {
            is_since_last_look &= former != Some(commit);
            if is_since_last_look && *is_plain {
                moves.origins.insert(commit, Origin::WorkTree);
            } else {
                moves.origins.entry(commit).or_insert(Origin::Other);
            }
        }
        let mut commits = self.0.iter().map(|(commit, _)| commit.as_str());
        moves.checked_out = commits.find(|commit| moves.origin(commit) != Origin::WorkTree);
        moves.has_switched = moves.checked_out.is_some() && moves.checked_out != former;
        moves
    }
}

impl Moves<'_> {
    pub fn origin(&self, commit: &str) -> Origin {
        self.origins.get(commit).copied().unwrap_or(Origin::Unknown)
    }
}
