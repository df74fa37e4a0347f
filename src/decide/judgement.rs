//! What the rules and the history say about the write in hand.

use std::sync::Arc;

use super::{FileStatus, History, Observation, Whereabouts};
use crate::{
    diff::ClippedPatch,
    document::{Document, Node, ParseError},
    history::{EarlierVersion, JournalEnd},
    merge,
    policy::{Level, OnViolation, Policy, Rule},
    rules::{self, Stage, Verdict},
};

/// How many earlier versions are read at first. Most writes were made from the baseline.
pub const FIRST_VERSIONS: usize = 3;

#[derive(Default)]
pub struct Judgement {
    /// Nothing if the file is missing.
    pub document: Option<Result<Arc<Document>, ParseError>>,
    pub verdict: Verdict,
    pub patch: Option<ClippedPatch>,
    /// Whether it removes or replaces anything, be that allowed or not.
    pub takes_away: bool,
    /// The earlier version that it was made from, if that is not the baseline.
    pub made_from: Option<EarlierVersion>,
    pub is_stale: bool,
    /// Whether it may be only the first part of what its writer has to write.
    pub may_be_cut_short: bool,
}

impl Judgement {
    /// Fails with the number of earlier versions to read, if it needs more than `seen` has.
    pub fn of(policy: &Policy, end: &JournalEnd, seen: &Observation) -> Result<Self, usize> {
        let mut judgement = Self::default();
        let elsewhere = &seen.whereabouts.elsewhere;
        if let Some(former) = seen.removed_with_folder(end) {
            return Ok(Self::of_removed_folder(policy, seen, &former.document));
        }
        let last = seen.baseline.as_ref().map(|baseline| &*baseline.document);
        let parsed = match &seen.file {
            FileStatus::Present(write) => {
                let bytes = write.bytes.as_deref().unwrap_or_default();
                judgement.may_be_cut_short = last.is_some_and(|last| last.may_continue(bytes));
                write.parse_after(seen.baseline.as_ref()).map(Arc::new)
            }
            FileStatus::Missing(what) => {
                judgement.verdict = rules::judge_deletion(policy, last, what, elsewhere);
                return Ok(judgement);
            }
            FileStatus::Busy => return Ok(judgement),
        };
        match (&parsed, &seen.baseline) {
            (Err(error), _) => judgement.verdict = Verdict::unreadable(policy, error),
            (Ok(new), None) => judgement.verdict = rules::judge_first(policy, new),
            (Ok(new), Some(baseline)) => {
                let for_whole = (seen.is_earlier_version || seen.is_announced)
                    .then(|| policy.for_whole_write());
                let (verdict, patch) = rules::judge_with_patch(
                    for_whole.as_ref().unwrap_or(policy),
                    &baseline.document,
                    new,
                    elsewhere,
                );
                judgement.takes_away = patch.losses() > 0;
                let read = seen
                    .last_read
                    .as_ref()
                    .filter(|_| verdict.new_run.is_none());
                let unread = read.and_then(|read| {
                    merge::unread_change(policy, &read.document, &baseline.document, new)
                });
                let may_be_stale = verdict.passes()
                    && unread.is_none()
                    && verdict.new_run.is_none()
                    && patch.losses() > 0
                    && policy.level(Rule::StaleWrite) != Level::Off;
                let will_be_merged = seen.baseline_was_never_written
                    || (!verdict.passes() && policy.on_violation() == OnViolation::Repair);
                judgement.verdict = verdict;
                judgement.patch = Some(patch);
                if let Some(violation) = unread {
                    judgement.made_from = read.cloned().map(Into::into);
                    judgement.is_stale = true;
                    judgement
                        .verdict
                        .add(policy.level(Rule::UnreadChange), violation);
                } else if may_be_stale || will_be_merged {
                    judgement.made_from = made_from(
                        policy,
                        seen.history.as_ref(),
                        baseline.document.root(),
                        new.root(),
                    )?;
                }
                if may_be_stale
                    && let Some(earlier) = &judgement.made_from
                    && is_nearer(
                        policy,
                        as_kept(seen, earlier),
                        baseline.document.root(),
                        new.root(),
                    )
                    && let Some(violation) = merge::stale_write(
                        policy,
                        earlier.tree.root(),
                        baseline.document.root(),
                        new.root(),
                    )
                {
                    judgement.is_stale = true;
                    let level = if is_insisted_on(seen, new) {
                        Level::Warn
                    } else {
                        policy.level(Rule::StaleWrite)
                    };
                    judgement.verdict.add(level, violation);
                }
            }
        }
        judgement.document = Some(parsed);
        Ok(judgement)
    }

    /// Whoever removes a whole folder may be uninstalling a tool, so that is never undone.
    fn of_removed_folder(policy: &Policy, seen: &Observation, former: &Document) -> Self {
        let Whereabouts {
            elsewhere,
            folder_stage,
            ..
        } = &seen.whereabouts;
        let document = seen.file.write().map(|write| write.parse().map(Arc::new));
        let verdict = match &document {
            Some(Ok(new)) => rules::judge_with_patch(policy, former, new, elsewhere).0,
            _ if policy.folder_may_go == Some(true) => Verdict::default(),
            // Notes and specifications go along with the tasks that they are for.
            _ if folder_stage.is_some_and(|stage| stage != Stage::Unfinished) => Verdict::default(),
            _ => rules::judge_unless_moved(policy, former, "its folder was removed", elsewhere),
        };
        Self {
            document,
            verdict: verdict.into_warnings(),
            ..Self::default()
        }
    }

    pub fn whole(&self) -> Option<&Arc<Document>> {
        self.document.as_ref()?.as_ref().ok()
    }
}

/// A write that the baseline explains just as well gives no reason to call it stale.
fn is_nearer(policy: &Policy, earlier: Node, baseline: Node, write: Node) -> bool {
    merge::nearest(policy, write, [baseline, earlier]).is_some_and(|nearest| nearest.index > 0)
}

/// After a tie, the base is what several versions have in common. This is the one that it is named for.
fn as_kept<'a>(seen: &'a Observation, base: &'a EarlierVersion) -> Node<'a> {
    let mut kept = seen.history.iter().flat_map(|history| &history.versions);
    kept.find(|kept| kept.version == base.version)
        .unwrap_or(base)
        .tree
        .root()
}

/// Whether the write has the same values as the one before it, which was undone only as stale. The
/// guard cannot tell an old copy from a change of mind, but whoever makes the write again means it.
fn is_insisted_on(seen: &Observation, write: &Document) -> bool {
    let history = seen.history.as_ref();
    let undone = history.and_then(|history| history.undone_as_stale);
    undone.is_some_and(|undone| undone == write.root().fingerprint())
}

/// The earlier version that is nearest to the write, unless that is the baseline alone. Fails with the
/// number of versions to read, if it needs more than `history` has.
pub fn made_from(
    policy: &Policy,
    history: Option<&History>,
    baseline: Node,
    write: Node,
) -> Result<Option<EarlierVersion>, usize> {
    let history = history.ok_or(FIRST_VERSIONS)?;
    let earlier = history.versions.iter().map(|earlier| earlier.tree.root());
    let Some(nearest) = merge::nearest(policy, write, [baseline].into_iter().chain(earlier)) else {
        return Ok(None);
    };
    if nearest.is_open_ended && !history.is_complete {
        return Err(history.versions.len() * 4);
    }
    let version = |index: usize| index.checked_sub(1).map(|index| &history.versions[index]);
    let mut found = version(nearest.index).cloned();
    // Where several versions are as near, the merge starts from what they have in common.
    for older in nearest.ties.into_iter().filter_map(version) {
        let newer = found.as_ref().map_or(baseline, |newer| newer.tree.root());
        found = Some(EarlierVersion {
            tree: merge::common_base(policy, newer, older.tree.root()),
            ..older.clone()
        });
    }
    if !history.repaired.is_empty() {
        let so_far = version(nearest.index).map_or(baseline, |earlier| earlier.tree.root());
        let repaired = history.repaired.iter().map(|write| write.tree.root());
        let nearest = merge::nearest(policy, write, [so_far].into_iter().chain(repaired));
        if let Some(index) = nearest.and_then(|nearest| nearest.index.checked_sub(1)) {
            found = Some(history.repaired[index].clone());
        }
    }
    Ok(found)
}
