//! `encoding`: the file is no longer UTF-8.

use super::findings::Findings;
use crate::{
    document::{Document, Encoding},
    policy::Rule,
};

/// This comes after the other rules.
pub fn check(old: Option<&Document>, new: &Document, findings: &mut Findings) {
    if new.encoding() == Encoding::Other {
        // Text that could not be read only seems garbled, and keys in it only seem alike.
        let verdict = &mut findings.verdict;
        for found in [&mut verdict.violations, &mut verdict.warnings] {
            found.retain(|found| !matches!(found.rule, Rule::TextGarbled | Rule::DuplicateKey));
        }
    }
    let message = match new.encoding() {
        same if old.is_some_and(|old| old.encoding() == same) => return,
        Encoding::Utf8 => return,
        Encoding::Utf16Le | Encoding::Utf16Be => {
            "the file is UTF-16, and most tools read only UTF-8; save it as UTF-8"
        }
        Encoding::Other => {
            "the file is not UTF-8, so it is backed up and restored but never edited; save it as UTF-8"
        }
    };
    findings.report(Rule::Encoding, "", || message.into(), |_| {});
}
