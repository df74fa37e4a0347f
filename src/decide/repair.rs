//! The merge of the baseline with what a write was allowed to do.

use std::{collections::HashSet, sync::Arc};

use super::Judgement;
use crate::{
    diff::{ClippedPatch, Diff, Operation},
    document::{Cut, Document, Node},
    history::Backup,
    merge::{self, Conflict, Merged, Side, Texts, Versions},
    policy::{Policy, Rule},
    rules::{self, Elsewhere, Verdict},
    task::TaskNames,
    text::{clip, some_of},
};

const MOST_PATHS: usize = 1000;

pub struct Repair {
    pub document: Arc<Document>,
    /// From the baseline to `document`.
    pub patch: ClippedPatch,
    /// The losses of the write that it could not take back, or had no reason to.
    pub verdict: Verdict,
    /// Whether it lacks a record of the baseline, which somebody may want back.
    pub removes_a_record: bool,
    /// Whether it lacks work of either side that broke no rule.
    pub leaves_work_out: bool,
    /// What its writer has to be told, each as a clause.
    pub notes: Vec<String>,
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
        if !ours.format().is_json() && Cut::find(ours.source(), write.source()).is_some() {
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
        let rules = || {
            judgement
                .verdict
                .violations
                .iter()
                .map(|reason| reason.rule)
        };
        let mut merged = if judgement.verdict.passes() {
            merge::merge_valid_write(policy, versions, Side::Theirs)
        } else if rules().all(|rule| rule == Rule::UnreadChange) {
            merge::merge_valid_write(policy, versions, Side::Ours)
        } else {
            let merged = merge::merge(policy, versions, Side::Ours);
            // That rule names the newer work itself, and a new id would pass for an older value.
            if earlier.is_some()
                && merged.renumbered.is_empty()
                && !rules().any(|rule| rule == Rule::UnreadChange)
            {
                kept_newer = unexplained_changes(policy, judgement, write.root(), &merged);
            }
            merged
        };
        let texts = Texts {
            theirs: &[donor],
            ..Texts::default()
        };
        let document = merge::to_document(policy, &mut merged, ours, texts).ok()?;
        let notes = notes(policy, &merged, &kept_newer);
        drop(merged.tree);
        // If all its work gave way in conflicts, the repair still records that as a loss.
        if document.bytes() == ours.bytes() && merged.lost.is_empty() {
            return None;
        }
        let (verdict, patch) =
            rules::judge_with_patch(policy, ours, &document, &Elsewhere::default());
        // Outside JSON, the text can read differently from the tree that it was written for.
        if !ours.format().is_json() && !verdict.passes() {
            return None;
        }
        let removes_a_record =
            patch.losses() > 0 && removes_a_record(policy, ours.root(), document.root());
        Some(Self {
            document: document.into(),
            patch,
            verdict,
            removes_a_record,
            leaves_work_out: !merged.lost.is_empty(),
            notes,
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
            verdict: Verdict::default(),
            removes_a_record: false,
            leaves_work_out: false,
            notes: Vec::new(),
        });
        let write = judgement.whole()?.root();
        let adds_work = !Diff::new(policy, write, repair.document.root()).is_empty();
        adds_work.then_some(repair)
    }
}

/// `kept_newer` has the paths at which the write had an earlier version's value, and the baseline's stays.
fn notes(policy: &Policy, merged: &Merged, kept_newer: &[String]) -> Vec<String> {
    let mut notes = Vec::from_iter(merged.renumbered.iter().take(5).map(ToString::to_string));
    let mut add = |before: &str, mut places: Vec<String>, after: &str| {
        places.dedup();
        if !places.is_empty() {
            notes.push(format!("{before} {}, and {after}", some_of(&places, 5)));
        }
    };
    let is_lost = |conflict: &&Conflict| merged.lost.iter().any(|lost| lost.path == conflict.path);
    let (one_kept, both_kept): (Vec<_>, Vec<_>) = merged.conflicts.iter().partition(is_lost);
    let places = |conflicts: Vec<&Conflict>| conflicts.into_iter().map(Conflict::place).collect();
    add(
        "two writes changed",
        places(one_kept),
        "only one value is kept",
    );
    add(
        "two writes disagree on",
        places(both_kept),
        "the work of both is kept",
    );
    // Finding a task takes a pass over the file, and only the first few are shown.
    let names = TaskNames::of(policy, merged.tree.root());
    let name = |(index, path): (usize, &String)| {
        if index < 20 {
            names.place(path)
        } else {
            path.clone()
        }
    };
    let older = kept_newer.iter().enumerate().map(name).collect();
    add(
        "the write had older values at",
        older,
        "the newer ones are kept",
    );
    notes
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
            // The merge lacks it, so its place there is that of its list or object.
            Operation::Remove(child) if child.key.is_none() => {
                let mut list = change.location.new.clone();
                list.pop();
                list.to_string()
            }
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
