//! `list-shrank`: a list of three or more entries has lost most of them, and is half as long at most.

use super::list::List;
use crate::{
    policy::{Pattern, Rule},
    rules::findings::Findings,
    task::Task,
};

/// Returns whether it reported all that the list lost.
pub fn check(list: &List, findings: &mut Findings) -> bool {
    let policy = findings.policy;
    let (before, after) = (list.pairing.left_count(), list.pairing.right_count());
    let is_blanked = after == 0 && Pattern::any_matches(&policy.never_blank, list.path.steps());
    if before < 3 || after * 2 > before || is_blanked {
        return false;
    }
    let lost = list.lost().count();
    // `task-removed` speaks for tasks.
    let is_suspect = list.lost().any(|(_, entry)| Task::of(entry).is_none());
    let level = policy.level_unless_meant(Rule::ListShrank, is_suspect);
    if lost * 2 <= before || !findings.is_on(level) {
        return false;
    }
    let message = || format!("this list lost {lost} of its {before} entries");
    findings.add(level, Rule::ListShrank, list.path, message, |undo| {
        list.lost().for_each(|(_, entry)| undo.restore(entry));
    });
    level >= policy.level(Rule::ItemRemoved)
}
