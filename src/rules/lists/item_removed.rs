//! `item-removed`: a list has lost an entry. A plain value that another takes the place of has only
//! changed.

use super::list::List;
use crate::{document::Step, policy::Rule, rules::findings::Findings, task::quote};

pub fn check(list: &List, findings: &mut Findings) {
    if !findings.is_on(findings.policy.level(Rule::ItemRemoved)) {
        return;
    }
    let is_shorter = list.pairing.right_count() < list.pairing.left_count();
    for (index, entry) in list
        .lost()
        .filter(|(_, entry)| is_shorter || entry.is_container())
    {
        let message = || format!("{} left this list", quote(entry));
        findings.report_removal(
            &[Rule::ItemRemoved],
            &list.path.join(Step::Index(index)),
            entry,
            message,
        );
    }
}
