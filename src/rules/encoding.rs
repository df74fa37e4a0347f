//! `encoding`: the file has become UTF-16 or Windows-1252.

use super::Findings;
use crate::{document::Document, policy::Rule};

pub fn check(old: Option<&Document>, new: &Document, findings: &mut Findings) {
    if let Some(name) = new.encoding().foreign_name()
        && old.and_then(|old| old.encoding().foreign_name()) != Some(name)
    {
        let message =
            || format!("the file is {name}, and most tools read only UTF-8; save it as UTF-8");
        findings.report(Rule::Encoding, "", message, |_| {});
    }
}
