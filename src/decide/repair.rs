//! The merge of the baseline with what a write was allowed to do.

use std::{collections::HashSet, sync::Arc};

use super::Judgement;
use crate::{
    diff::{ClippedPatch, Diff, Operation},
    document::{Document, Node},
    edit,
    history::Backup,
    merge::{self, Merged, Side, Versions},
    policy::Policy,
    rules,
    text::clip,
};

const MOST_PATHS: usize = 1000;

pub struct Repair {
    pub document: Arc<Document>,
    /// From the baseline to `document`.
    pub patch: ClippedPatch,
    /// Whether it lacks something of the baseline that somebody may want back.
    pub has_loss: bool,
    /// The paths at which a value of one side was left out.
    pub conflicts: Vec<String>,
    /// The paths at which the write had an earlier version's value, and the baseline's stays.
    pub kept_newer: Vec<String>,
}

impl Repair {
    /// The baseline with the write's allowed changes, if it has any. Text that is not a whole
    /// document is never merged: it may be anything, such as an error page.
    pub fn of(policy: &Policy, baseline: &Backup, judgement: &Judgement) -> Option<Self> {
        let (ours, write) = (&baseline.document, judgement.whole()?);
        // The work of a new run does not belong in the finished one.
        if merge::is_error_reply(ours.root(), write.root()) || judgement.verdict.looks_like_restart
        {
            return None;
        }
        // Half a line would be taken for an edit of that line.
        if ours.without_half_line(write.bytes()).len() < write.bytes().len() {
            return None;
        }
        let donor = write.bytes();
        let write = merge::with_hidden_work(policy, write.tree());
        let earlier = judgement.made_from.as_ref();
        let versions = Versions {
            base: Some(earlier.map_or(ours.root(), |earlier| earlier.tree.root())),
            ours: ours.root(),
            theirs: write.root(),
        };
        let mut kept_newer = Vec::new();
        let merged = if judgement.verdict.passes() {
            merge::merge_valid_write(policy, versions)
        } else {
            let merged = merge::merge(policy, versions, Side::Ours);
            if earlier.is_some() {
                kept_newer = unexplained_changes(policy, judgement, write.root(), &merged);
            }
            merged
        };
        let document = edit::carry_over(ours, merged.tree.root(), &[donor]).ok()?;
        drop(merged.tree);
        if document.bytes() == ours.bytes() {
            return None;
        }
        let (verdict, patch) = rules::judge_with_patch(policy, ours, &document);
        // Outside JSON, the text can read differently from the tree that it was written for.
        if !ours.format().is_json() && !verdict.passes() {
            return None;
        }
        let has_loss = verdict.loses_something()
            || (patch.losses() > 0 && removes_a_record(policy, ours.root(), document.root()));
        let conflicts = merged.conflicts.into_iter();
        Some(Self {
            document: document.into(),
            patch,
            has_loss,
            conflicts: conflicts.map(|conflict| conflict.path).collect(),
            kept_newer,
        })
    }

    /// A valid write that overtook a repair, with the work of that repair added. It is nothing if
    /// the write has all of that work already.
    pub fn after_overtaking(
        policy: &Policy,
        unwritten: &Backup,
        judgement: &Judgement,
    ) -> Option<Self> {
        let repair = Self::of(policy, unwritten, judgement).unwrap_or_else(|| Self {
            document: unwritten.document.clone(),
            patch: ClippedPatch::default(),
            has_loss: false,
            conflicts: Vec::new(),
            kept_newer: Vec::new(),
        });
        let write = judgement.whole()?.root();
        let adds_work = !Diff::new(policy, write, repair.document.root()).is_empty();
        adds_work.then_some(repair)
    }
}

/// The paths at which the merge differs from the write, and which no rule or conflict names.
fn unexplained_changes(
    policy: &Policy,
    judgement: &Judgement,
    write: Node,
    merged: &Merged,
) -> Vec<String> {
    let reasons = judgement.verdict.violations.iter().chain(&merged.left_out);
    let named: HashSet<&str> = reasons
        .map(|reason| reason.path.as_str())
        .chain(
            merged
                .conflicts
                .iter()
                .map(|conflict| conflict.path.as_str()),
        )
        .filter(|path| !path.is_empty())
        .collect();
    let mut paths = Vec::new();
    Diff::new(policy, write, merged.tree.root()).for_each(|change| {
        let path = match change.operation {
            _ if paths.len() == MOST_PATHS => return,
            Operation::Within { .. } | Operation::Move { .. } => return,
            Operation::Remove(_) => change.location.old.to_string(),
            _ => change.location.new.to_string(),
        };
        let parent = path.rsplit_once('/').map_or("", |(parent, _)| parent);
        if !named.contains(path.as_str()) && !named.contains(parent) {
            paths.push(clip(&path, 100));
        }
    });
    paths
}

/// The rules let a list lose a few records without a warning. In a write that has gone wrong
/// elsewhere, that may well be part of the mistake.
fn removes_a_record(policy: &Policy, old: Node, new: Node) -> bool {
    let mut is_found = false;
    Diff::new(policy, old, new).for_each(|change| {
        if let Operation::Remove(child) = change.operation {
            is_found |= child.key.is_none() && child.value.is_container();
        }
    });
    is_found
}
