//! Judges one step from an old document to a new one. A write is held only to what it makes worse.

mod arrays;
mod merge;
mod pairing;
mod phases;
mod progress;
mod salvage;
mod schema;
#[cfg(test)]
mod tests;
mod values;
mod verdict;
mod walk;

use std::collections::HashSet;

pub use self::{
    progress::{Progress, advance, restart},
    salvage::{Salvage, additions, salvage},
    verdict::{Verdict, Violation},
};
use super::{
    document::{Document, ParseError},
    policy::{Policy, Rule},
};

pub fn judge(policy: &Policy, old: &Document, new: Result<&Document, &ParseError>) -> Verdict {
    let new = match new {
        Ok(new) => new,
        Err(error) => return Verdict::damaged(error),
    };
    let mut verdict = Verdict::default();
    for breach in walk::breaches(policy, &old.value, &new.value) {
        verdict.add(breach.level, breach.violation);
    }
    for warning in form_warnings(Some(old), new) {
        verdict.add(policy.level(warning.rule), warning);
    }
    verdict
}

/// What is odd about how `new` is written, and was not about `old`.
pub fn form_warnings(old: Option<&Document>, new: &Document) -> Vec<Violation> {
    let mut warnings = Vec::new();
    if let Some(name) = new.encoding.foreign_name()
        && old.and_then(|old| old.encoding.foreign_name()) != Some(name)
    {
        let message =
            format!("the file is {name}, and most tools read only UTF-8; save it as UTF-8");
        warnings.push(Violation::new(Rule::Encoding, "", message));
    }
    let twice = new.duplicate_keys();
    if !twice.is_empty() {
        let known: HashSet<_> = old
            .map(Document::duplicate_keys)
            .into_iter()
            .flatten()
            .collect();
        let warn = |path: &String| {
            Violation::new(
                Rule::DuplicateKey,
                path,
                "this key is there twice; the last one counts",
            )
        };
        warnings.extend(twice.iter().filter(|path| !known.contains(*path)).map(warn));
    }
    warnings
}
