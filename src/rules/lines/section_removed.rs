//! `section-removed`: a heading is gone from a Markdown file. For a table of YAML or TOML, see
//! `field_removed`.

use super::removed_line::removed_line;
use crate::{
    diff::Change, document::LineKind, policy::Rule, rules::findings::Findings, task::quote,
};

pub fn check(change: Change, findings: &mut Findings) {
    if let Some((heading, line)) = removed_line(findings.policy, change)
        && line.kind == LineKind::Heading
    {
        let message = || format!("the section {} is gone", quote(heading));
        findings.report_removal(
            &[Rule::SectionRemoved],
            &change.location.old,
            heading,
            message,
        );
    }
}
