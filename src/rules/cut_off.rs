//! `cut-off`: the file ends in the middle of a line, and what came after that is gone. A format with
//! no closing bracket still parses then.

use super::findings::Findings;
use crate::{
    document::{Cut, Document},
    policy::{Level, Rule},
};

/// Returns whether it reported anything.
pub fn check(old: &Document, new: &Document, findings: &mut Findings) -> bool {
    if old.format().is_json() {
        return false;
    }
    let cut = Cut::find(old.source(), new.source());
    let Some(cut) = cut.filter(Cut::loses_more_lines) else {
        return false;
    };
    let mut level = findings.policy.level(Rule::CutOff);
    // A person may delete from the end of a word onwards, but stops in the middle of none.
    if !cut.is_in_a_word && !findings.policy.has_own_level(Rule::CutOff) {
        level = Level::Warn;
    }
    let message = || "the file ends in the middle of a line, and the rest is gone".into();
    findings.add(level, Rule::CutOff, "", message, |_| {});
    level == Level::Reject
}
