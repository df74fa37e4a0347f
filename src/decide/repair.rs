//! The merge of the baseline with what a write was allowed to do.

use std::sync::Arc;

use super::Judgement;
use crate::{
    diff::Diff,
    document::Document,
    edit,
    history::Backup,
    merge::{self, Side, Versions},
    policy::Policy,
    rules,
};

pub struct Repair {
    pub document: Arc<Document>,
    /// The paths at which a value of one side was left out.
    pub conflicts: Vec<String>,
}

impl Repair {
    /// The baseline with the write's allowed changes, if it has any. Text that is not a whole
    /// document is never merged: it may be anything, such as an error page.
    pub fn of(
        policy: &Policy,
        baseline: &Backup,
        judgement: &Judgement,
        winner: Side,
    ) -> Option<Self> {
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
        let (source, write) = (write.source(), merge::with_hidden_work(write.tree()));
        let base = judgement.made_from.as_ref().unwrap_or(baseline);
        let versions = Versions {
            base: Some(base.document.root()),
            ours: ours.root(),
            theirs: write.root(),
        };
        let merged = merge::merge(policy, versions, winner);
        let edited = edit::rewrite(ours, merged.tree.root()).ok()?;
        drop(merged.tree);
        let document = edit::with_spelling_of(edited, ours, &[source]);
        // Outside JSON, the text can read differently from the tree that it was written for.
        let is_sound =
            ours.format().is_json() || rules::judge(policy, ours, Ok(&document)).passes();
        if document.bytes() == ours.bytes() || !is_sound {
            return None;
        }
        let conflicts = merged.conflicts.into_iter();
        Some(Self {
            document: document.into(),
            conflicts: conflicts.map(|conflict| conflict.path).collect(),
        })
    }

    /// A valid write that overtook a repair, with the work of that repair added. It is nothing if
    /// the write has all of that work already.
    pub fn after_overtaking(
        policy: &Policy,
        unwritten: &Backup,
        judgement: &Judgement,
    ) -> Option<Self> {
        let repair = Self::of(policy, unwritten, judgement, Side::Theirs).unwrap_or_else(|| Self {
            document: unwritten.document.clone(),
            conflicts: Vec::new(),
        });
        let write = judgement.whole()?.root();
        let adds_work = !Diff::new(policy, write, repair.document.root()).is_empty();
        adds_work.then_some(repair)
    }
}
