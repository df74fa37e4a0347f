//! Judges one step from an old document to a new one. Each rule has a file, and reads the changes
//! of the diff. A write is held only to what it makes worse.

mod duplicate_key;
mod encoding;
mod entry_removed;
mod field_removed;
mod file_deleted;
mod file_emptied;
mod findings;
mod finished;
#[cfg(test)]
mod format_tests;
mod lines;
mod lists;
mod new_run;
mod phases;
mod record_removed;
mod schema_violated;
#[cfg(test)]
mod tests;
mod text_garbled;
mod transition_forbidden;
mod type_changed;
mod unfinished_removed;
mod value_blanked;
mod value_changed;
mod value_shrank;
mod verdict;
mod work_wiped;

pub use self::{
    duplicate_key::hidden_values,
    file_deleted::judge_deletion,
    findings::Undo,
    new_run::changed_run_marker,
    phases::{Progress, advance, restart},
    value_shrank::shrank,
    verdict::{Verdict, Violation},
};
use self::{
    entry_removed::EntryRemoved,
    field_removed::Releases,
    findings::Findings,
    lines::{TasksReplaced, TextLost},
    lists::Lists,
    text_garbled::TextGarbled,
    work_wiped::WorkWiped,
};
use crate::{
    diff::{Change, ClippedPatch, Diff},
    document::{Document, Line, Masked, Node, ParseError, mask_text},
    policy::{Level, Policy},
    text,
};

/// The rules that need nothing but the change in hand.
const RULES: [fn(Change, &mut Findings); 12] = [
    type_changed::check,
    value_blanked::check,
    value_changed::check,
    value_shrank::check,
    transition_forbidden::check,
    field_removed::check,
    record_removed::check,
    phases::check,
    unfinished_removed::check,
    lines::task_removed::check,
    lines::task_reopened::check,
    lines::section_removed::check,
];

pub fn judge(policy: &Policy, old: &Document, new: Result<&Document, &ParseError>) -> Verdict {
    match new {
        Ok(new) => judge_with_patch(policy, old, new).0,
        Err(error) => Verdict::unreadable(policy, error),
    }
}

/// The verdict, and the patch for the journal, from one pass over the diff.
pub fn judge_with_patch(
    policy: &Policy,
    old: &Document,
    new: &Document,
) -> (Verdict, ClippedPatch) {
    let mut findings = Findings::new(policy);
    let mut patch = ClippedPatch::default();
    check_values(
        Diff::new(policy, old.root(), new.root()),
        &mut findings,
        |change| patch.add(change),
    );
    if let Some(path) = changed_run_marker(policy, old.root(), new.root()) {
        findings = Findings::new(policy);
        findings.verdict.new_run = Some(path);
    }
    check_form(Some(old), new, &mut findings);
    (findings.verdict, patch)
}

/// A first version has nothing to lose, so only the way in which it is written is judged.
pub fn judge_first(policy: &Policy, new: &Document) -> Verdict {
    let mut findings = Findings::new(policy);
    check_form(None, new, &mut findings);
    let mut verdict = findings.verdict;
    verdict.warnings.append(&mut verdict.violations);
    verdict
}

/// The verdict on a diff, and the changes to take back so that it has no finding of level `from` or
/// above.
pub fn judge_for_undo(diff: Diff, from: Level) -> (Verdict, Undo) {
    let mut findings = Findings::new(diff.policy);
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
    let mut lists = Lists::new(diff);
    let mut text_garbled = TextGarbled::default();
    let mut text_lost = TextLost::default();
    let mut tasks_replaced = TasksReplaced::default();
    let mut work_wiped = WorkWiped::default();
    diff.for_each(|change| {
        also_visit(change);
        if releases.allows(diff.policy, change) {
            return;
        }
        for rule in RULES {
            rule(change, findings);
        }
        entry_removed.check(change, findings);
        lists.check(change, findings);
        text_garbled.check(change, findings);
        text_lost.note(diff.policy, change);
        tasks_replaced.note(change, findings);
        work_wiped.note(diff.policy, change);
    });
    work_wiped.check(diff, findings);
    text_lost.check(diff, findings);
    tasks_replaced.check(diff, findings);
    schema_violated::check(diff, findings);
}

/// An entry of a list for a message. A task or a heading is quoted by its text.
fn quote(entry: Node) -> String {
    match Line::of(entry).filter(|_| entry.is_object() && !Masked(entry).is_secret()) {
        Some(line) if line.content().starts_with('|') => {
            text::json(&text::clip(&mask_text(line.written().trim()), 80))
        }
        Some(line) => text::json(&text::clip(&mask_text(line.content()), 80)),
        None => entry.quote(),
    }
}

fn check_form(old: Option<&Document>, new: &Document, findings: &mut Findings) {
    duplicate_key::check(old, new, findings);
    encoding::check(old, new, findings);
}
