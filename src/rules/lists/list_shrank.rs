//! `list-shrank`: a list of three or more entries has lost most of them, and is half as long at most.

use super::list::List;
use crate::{
    policy::{Level, Pattern, Rule},
    rules::findings::Findings,
};

/// Returns whether it reported all that the list lost.
pub fn check(list: &List, findings: &mut Findings) -> bool {
    let policy = findings.policy;
    let (before, after) = (list.pairing.left_count(), list.pairing.right_count());
    let is_blanked = after == 0 && Pattern::any_matches(&policy.never_blank, list.path.steps());
    if before < 3 || after * 2 > before || is_blanked {
        return false;
    }
    let (lost, level) = (list.lost().count(), policy.level(Rule::ListShrank));
    if lost * 2 <= before || level == Level::Off {
        return false;
    }
    let message = || format!("this list lost {lost} of its {before} entries");
    findings.report(Rule::ListShrank, list.path, message, |undo| {
        list.lost().for_each(|(_, entry)| undo.restore(entry));
    });
    level >= policy.level(Rule::ItemRemoved)
}
