//! A difference between two versions, for reading.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::{BAD, DIM, GOOD, paint};
use crate::{
    document::{Document, text_of},
    text::{clip, plain},
};

const MOST_LINES: usize = 2000;

/// Documents are compared by content, so layout and key order do not show. Anything else is compared as text.
pub fn versions(old: &[u8], new: &[u8]) -> String {
    let pretty = |document: &Document| format!("{:#}\n", document.value);
    match (Document::parse(old), Document::parse(new)) {
        (Ok(old), Ok(new)) => lines(
            &pretty(&old),
            &pretty(&Document::parse(&old.rewrite(&new.value)).unwrap_or(new)),
        ),
        _ => lines(&text_of(old), &text_of(new)),
    }
}

pub fn lines(old: &str, new: &str) -> String {
    let (old, new): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    // A comma that only follows from a new neighbour is no change.
    let [bare_old, bare_new] = [&old, &new].map(|lines| {
        lines
            .iter()
            .map(|line| line.trim_end_matches(','))
            .collect::<Vec<_>>()
    });
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(2))
        .diff_slices(&bare_old, &bare_new);
    let mut shown = Vec::new();
    for group in diff.grouped_ops(2) {
        shown.push(paint(
            DIM,
            format!(
                "@ line {}",
                group.first().map_or(0, |op| op.old_range().start) + 1
            ),
        ));
        shown.extend(
            group
                .iter()
                .flat_map(|op| diff.iter_changes(op))
                .take(MOST_LINES)
                .map(|change| {
                    let line = change
                        .new_index()
                        .map(|at| new[at])
                        .or(change.old_index().map(|at| old[at]))
                        .unwrap_or_default();
                    let line = plain(&clip(line, 300).replace('\t', "  "));
                    match change.tag() {
                        ChangeTag::Delete => paint(BAD, format!("- {line}")),
                        ChangeTag::Insert => paint(GOOD, format!("+ {line}")),
                        ChangeTag::Equal => format!("  {line}"),
                    }
                }),
        );
        if shown.len() > MOST_LINES {
            shown.push(paint(DIM, "… and more"));
            break;
        }
    }
    shown.into_iter().map(|line| line + "\n").collect()
}
