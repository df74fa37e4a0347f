//! Judges one step from an old document to a new one. Each rule has a file, and reads the changes
//! of the diff. A write is held only to what it makes worse.

mod duplicate_key;
mod encoding;
mod entry_removed;
mod field_removed;
mod findings;
mod new_run;
mod phases;
mod record_removed;
mod schema_violated;
#[cfg(test)]
mod tests;
mod transition_forbidden;
mod type_changed;
mod value_blanked;
mod value_changed;
mod value_shrank;
mod verdict;

pub use self::{
    duplicate_key::hidden_values,
    findings::Undo,
    new_run::changed_run_marker,
    phases::{Progress, advance, restart},
    value_shrank::shrank,
    verdict::{Verdict, Violation},
};
use self::{entry_removed::EntryRemoved, field_removed::Releases, findings::Findings};
use crate::{
    diff::{Change, ClippedPatch, Diff},
    document::{Document, ParseError},
    policy::Policy,
};

/// The rules that need nothing but the change in hand.
const RULES: [fn(Change, &mut Findings); 8] = [
    type_changed::check,
    value_blanked::check,
    value_changed::check,
    value_shrank::check,
    transition_forbidden::check,
    field_removed::check,
    record_removed::check,
    phases::check,
];

pub fn judge(policy: &Policy, old: &Document, new: Result<&Document, &ParseError>) -> Verdict {
    match new {
        Ok(new) => judge_with_patch(policy, old, new).0,
        Err(error) => Verdict::unreadable(error),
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

/// The verdict on a diff, and the changes to take back so that it passes.
pub fn judge_for_undo(diff: Diff) -> (Verdict, Undo) {
    let mut findings = Findings::new(diff.policy);
    findings.undo = Some(Undo::default());
    if changed_run_marker(diff.policy, diff.old, diff.new).is_none() {
        check_values(diff, &mut findings, |_| {});
    }
    (findings.verdict, findings.undo.unwrap_or_default())
}

fn check_values(diff: Diff, findings: &mut Findings, mut also_visit: impl FnMut(Change)) {
    let mut releases = Releases::default();
    let mut entry_removed = EntryRemoved::default();
    diff.for_each(|change| {
        also_visit(change);
        if releases.allows(diff.policy, change) {
            return;
        }
        for rule in RULES {
            rule(change, findings);
        }
        entry_removed.check(change, findings);
    });
    schema_violated::check(diff, findings);
}

fn check_form(old: Option<&Document>, new: &Document, findings: &mut Findings) {
    encoding::check(old, new, findings);
    duplicate_key::check(old, new, findings);
}
