//! `item-removed`: a list has lost an entry. A plain value that another takes the place of has only
//! changed.

use super::{Findings, List};
use crate::{
    document::Step,
    policy::{Level, Rule},
};

pub fn check(list: &List, findings: &mut Findings) {
    if findings.policy.level(Rule::ItemRemoved) == Level::Off {
        return;
    }
    let is_shorter = list.pairing.right_count() < list.pairing.left_count();
    for (index, entry) in list
        .lost()
        .filter(|(_, entry)| is_shorter || entry.is_container())
    {
        let message = || format!("{} left this list", entry.quote());
        findings.report_removal(
            &[Rule::ItemRemoved],
            &list.path.join(Step::Index(index)),
            entry,
            message,
        );
    }
}
