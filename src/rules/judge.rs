//! Runs every rule over one diff.

use super::{
    Elsewhere,
    additions::Additions,
    cut_off, duplicate_key, encoding,
    entry_removed::EntryRemoved,
    field_removed::{self, Releases},
    file_emptied,
    findings::{Findings, Undo},
    lines::{self, TasksReplaced},
    lists::Lists,
    new_run::changed_run_marker,
    phases,
    record_removed::RecordRemoved,
    replaced::Replaced,
    schema_violated,
    tasks::{FinishedLines, Tasks, block_removed},
    text_garbled::TextGarbled,
    text_lost::TextLost,
    transition_forbidden, type_changed, unfinished_removed, value_blanked, value_changed,
    value_shrank,
    verdict::Verdict,
};
use crate::{
    diff::{Change, ClippedPatch, Diff},
    document::{Document, ParseError},
    policy::{Level, Policy},
};

/// The rules that need nothing but the change in hand.
const RULES: [fn(Change, &mut Findings); 9] = [
    type_changed::check,
    value_blanked::check,
    value_changed::check,
    value_shrank::check,
    transition_forbidden::check,
    field_removed::check,
    phases::check,
    unfinished_removed::check,
    lines::section_removed::check,
];

pub fn judge(policy: &Policy, old: &Document, new: Result<&Document, &ParseError>) -> Verdict {
    match new {
        Ok(new) => judge_with_patch(policy, old, new, &Elsewhere::default()).0,
        Err(error) => Verdict::unreadable(policy, error),
    }
}

/// The verdict, and the patch for the journal, from one pass over the diff.
pub fn judge_with_patch(
    policy: &Policy,
    old: &Document,
    new: &Document,
    elsewhere: &Elsewhere,
) -> (Verdict, ClippedPatch) {
    let mut findings = Findings::new(policy, elsewhere);
    let mut patch = ClippedPatch::default();
    let diff = Diff::new(policy, old.root(), new.root());
    // Every other finding would only say the same again, piece by piece.
    if cut_off::check(old, new, &mut findings) {
        diff.for_each(|change| patch.add(change));
        return (findings.verdict, patch);
    }
    check_values(diff, &mut findings, |change| patch.add(change));
    if let Some(path) = changed_run_marker(policy, old.root(), new.root()) {
        findings = Findings::new(policy, elsewhere);
        findings.verdict.new_run = Some(path);
    }
    check_form(Some(old), new, &mut findings);
    (findings.verdict, patch)
}

/// A first version has nothing to lose, so only the way in which it is written is judged.
pub fn judge_first(policy: &Policy, new: &Document) -> Verdict {
    let elsewhere = Elsewhere::default();
    let mut findings = Findings::new(policy, &elsewhere);
    check_form(None, new, &mut findings);
    findings.verdict.into_warnings()
}

/// The verdict on a diff, and the changes to take back so that it has no finding of level `from` or
/// above.
pub fn judge_for_undo(diff: Diff, from: Level) -> (Verdict, Undo) {
    let elsewhere = Elsewhere::default();
    let mut findings = Findings::new(diff.policy, &elsewhere);
    findings.undo = Some(Undo::default());
    findings.undo_from = from;
    if changed_run_marker(diff.policy, diff.old, diff.new).is_none() {
        check_values(diff, &mut findings, |_| {});
    }
    (findings.verdict, findings.undo.unwrap_or_default())
}

fn check_values(diff: Diff, findings: &mut Findings, mut also_visit: impl FnMut(Change)) {
    // Every other finding would only say the same again, piece by piece.
    if file_emptied::check(diff, findings) {
        return diff.for_each(also_visit);
    }
    let mut releases = Releases::default();
    let mut entry_removed = EntryRemoved::default();
    let mut record_removed = RecordRemoved::default();
    let additions = Additions::of(diff);
    let mut lists = Lists::new(&additions);
    let mut text_garbled = TextGarbled::default();
    let finished_lines = FinishedLines::of(diff.old);
    let mut tasks = Tasks::new(&additions, &finished_lines);
    let mut text_lost = TextLost::new(&finished_lines);
    let mut tasks_replaced = TasksReplaced::default();
    let mut replaced = Replaced::default();
    diff.for_each(|change| {
        also_visit(change);
        if releases.allows(diff.policy, change) {
            return;
        }
        findings.mark();
        for rule in RULES {
            rule(change, findings);
        }
        record_removed.check(change, &additions, findings);
        entry_removed.check(change, findings);
        lists.check(change, findings);
        text_garbled.check(change, findings);
        findings.name_task(change);
        tasks.check(change, findings);
        text_lost.note(change, findings);
        tasks_replaced.note(change, findings);
        replaced.note(change, findings);
    });
    block_removed::check(&additions, &finished_lines, findings);
    text_lost.check(diff, tasks.lost, findings);
    tasks_replaced.check(diff, findings);
    findings.verdict.replaces = replaced.check(diff, findings);
    schema_violated::check(diff, findings);
}

fn check_form(old: Option<&Document>, new: &Document, findings: &mut Findings) {
    duplicate_key::check(old, new, findings);
    encoding::check(old, new, findings);
}
