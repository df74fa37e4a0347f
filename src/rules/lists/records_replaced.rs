//! `records-replaced`: most of the records in a list are now about other things, as when one list
//! of tasks is saved over another that uses the same ids.

use super::{Findings, List};
use crate::{
    diff::{Pairing, Words},
    document::{Node, Path, Step},
    policy::{Level, Rule},
};

/// The keys that say in words what a record is about, the surest first.
const TITLE_KEYS: [&str; 5] = ["title", "name", "summary", "description", "text"];

/// It is about a file's own records, and not about the lists inside them.
pub fn may_apply(path: &Path, old: Node, new: Node) -> bool {
    let is_inside_a_record = path
        .steps()
        .iter()
        .any(|step| matches!(step, Step::Index(_)));
    let has_records = |list: Node| {
        list.entries()
            .take(2)
            .filter(|entry| entry.is_object())
            .count()
            == 2
    };
    // At least two records have changed, and a list that only grew has changed none.
    let has_two_changes = || {
        let pairing = Pairing::unpaired(old, new);
        let both = pairing.side_by_side();
        let mut changed = both.filter(|(old, new)| old.value.raw() != new.value.raw());
        changed.nth(1).is_some()
    };
    !is_inside_a_record && has_records(old) && has_records(new) && has_two_changes()
}

/// Returns whether it reported all that the list lost.
pub fn check(list: &List, findings: &mut Findings) -> bool {
    let level = findings.policy.level(Rule::RecordsReplaced);
    if level == Level::Off {
        return false;
    }
    let retitled = || {
        let pairs = list.pairing.pairs().filter_map(|(old, partner)| {
            Some((old.value, list.pairing.right_child(partner?).value))
        });
        pairs.filter(|&(old, new)| old.raw() != new.raw() && has_another_title(old, new))
    };
    let exchanged = list
        .lost()
        .count()
        .min(list.pairing.unpaired_right().count());
    let (replaced, all) = (retitled().count() + exchanged, list.pairing.left_count());
    if replaced < 2 || replaced * 2 <= all {
        return false;
    }
    let message = || format!("{replaced} of these {all} records are now about other things");
    findings.report(Rule::RecordsReplaced, list.path, message, |undo| {
        retitled().for_each(|(old, _)| undo.restore(old));
        list.lost().for_each(|(_, entry)| undo.restore(entry));
    });
    level >= findings.policy.level(Rule::ItemRemoved)
}

fn has_another_title(old: Node, new: Node) -> bool {
    let titles = TITLE_KEYS
        .iter()
        .find_map(|key| old.get(key)?.as_str().zip(new.get(key)?.as_str()));
    titles.is_some_and(|(old, new)| {
        old != new && Words::of(&old).likeness(&Words::of(&new)) < Words::ALIKE
    })
}
