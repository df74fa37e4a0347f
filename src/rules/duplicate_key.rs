//! `duplicate-key`: an object now has a key twice, so that the first value is hidden.

use std::collections::HashSet;

use super::{findings::Findings, verdict::Violation};
use crate::{
    document::{Document, Node, Path, Step, hash},
    policy::Rule,
};

pub fn check(old: Option<&Document>, new: &Document, findings: &mut Findings) {
    let mut known = HashSet::new();
    if let Some(old) = old {
        for_each_hidden(
            old.root(),
            &mut Path::default(),
            0,
            &mut |_, identity, _| {
                known.insert(identity);
            },
        );
    }
    for_each_hidden(
        new.root(),
        &mut Path::default(),
        0,
        &mut |path, identity, value| {
            if known.insert(identity) {
                findings.report(Rule::DuplicateKey, path, || message(value), |_| {});
            }
        },
    );
}

/// The first few hidden values that have content, whichever write hid them.
pub fn hidden_values(document: &Document) -> Vec<Violation> {
    let mut found = Vec::new();
    for_each_hidden(
        document.root(),
        &mut Path::default(),
        0,
        &mut |path, _, value| {
            if found.len() < 10 && !value.is_blank() {
                found.push(Violation::new(
                    Rule::DuplicateKey,
                    &path.to_string(),
                    message(value),
                ));
            }
        },
    );
    found
}

fn message(hidden: Node) -> String {
    format!(
        "this key is there twice; the last one counts, and hides {}",
        hidden.quote()
    )
}

/// Visits each hidden value with its path, and a hash of that path.
fn for_each_hidden<'a>(
    node: Node<'a>,
    path: &mut Path<'a>,
    path_hash: u64,
    visit: &mut dyn FnMut(&Path, u64, Node),
) {
    if !node.has_hidden_keys() {
        return;
    }
    for (index, child) in node.written_children().enumerate() {
        let step = Step::to(child, index);
        let child_hash = hash((path_hash, &step));
        path.push(step);
        if child.is_hidden() {
            visit(path, child_hash, child.value);
        } else {
            for_each_hidden(child.value, path, child_hash, visit);
        }
        path.pop();
    }
}
