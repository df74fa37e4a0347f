//! Notices that another text has taken the file's name, as when the next plan is saved over the last.

use std::collections::HashSet;

use super::findings::Findings;
use crate::{
    diff::{Change, Diff, Operation},
    document::{LINES, Line, LineKind, Node, hash, mask_text},
    policy::Rule,
    text::clip,
};

/// A longer text is not compared word by word.
const LARGEST: usize = 1 << 20;
/// People reword a text of a few words freely. It takes twice as many to call that a loss.
const FEWEST_WORDS: usize = 3;

#[derive(Default)]
pub struct Replaced {
    /// The size of the old lines that went or changed.
    bytes: usize,
}

impl Replaced {
    pub fn note(&mut self, change: Change, findings: &Findings) {
        let old = match change.operation {
            Operation::Remove(child) => child.value,
            Operation::Replace { old, .. } | Operation::Within { old, .. } => old,
            _ => return,
        };
        if findings.policy.has_lines_at(change.location.old.parent()) {
            self.bytes += old.raw().len();
        }
    }

    /// The old text's title, if most of its lines and of its words are gone. For a memory that is a loss.
    pub fn check(self, diff: Diff, findings: &mut Findings) -> Option<String> {
        let (old, new) = (diff.old.get(LINES)?, diff.new.get(LINES)?);
        if self.bytes * 3 < old.raw().len() * 2 || old.raw().len().max(new.raw().len()) > LARGEST {
            return None;
        }
        let (old_words, new_words) = (words(old), words(new));
        let kept = old_words.intersection(&new_words).count();
        if old_words.len() < FEWEST_WORDS || kept * 2 > old_words.len() {
            return None;
        }
        let is_reported = findings.verdict.all().any(|reason| reason.is_harm());
        let is_nearly_all = old_words.len() >= 2 * FEWEST_WORDS && kept * 4 <= old_words.len();
        if diff.policy.is_memory()
            && is_nearly_all
            && !is_reported
            && !findings.elsewhere.has_text(old)
        {
            let message = || "other text has taken the place of nearly all of it".to_owned();
            findings.report(Rule::TextLost, "", message, |undo| {
                undo.restore_removed(diff)
            });
        }
        let lines = || old.entries().filter_map(Line::of);
        let title = lines().take(20).find(|line| line.kind == LineKind::Heading);
        let title = title.or_else(|| lines().find(|line| !line.is_filler()))?;
        Some(clip(&mask_text(title.content()), 80))
    }
}

fn words(lines: Node) -> HashSet<u64> {
    let mut words = HashSet::new();
    for line in lines.entries().filter_map(Line::of) {
        let all = line.text.split(|c: char| !c.is_alphanumeric());
        words.extend(
            all.filter(|word| word.len() > 3)
                .map(|word| hash(word.to_lowercase())),
        );
    }
    words
}
