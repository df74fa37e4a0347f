//! The rule `unread-change`, for a write whose writer is known to have read an earlier version.

use std::collections::BTreeSet;

use super::{
    base::{is_respelling, nearest},
    combine::combine,
    merged::shown_text,
    versions::{Side, Versions},
};
use crate::{
    diff::{Diff, Operation},
    document::{Document, Node},
    edit::Comments,
    policy::{Level, Policy, Rule},
    rules::Violation,
    task::TaskNames,
    text::some_of,
};

/// Naming a place takes a pass over the file.
const MOST_NAMED: usize = 50;

/// For a save of the whole file, whose writer last read `read`.
pub fn unread_change(
    policy: &Policy,
    read: &Document,
    present: &Document,
    write: &Document,
) -> Option<Violation> {
    // It may have read the file again in a way that no hook sees, such as a search.
    if nearest(policy, write.root(), [read.root(), present.root()])?.index > 0 {
        return None;
    }
    let versions = Versions {
        base: Some(read.root()),
        ours: present.root(),
        theirs: write.root(),
    };
    let mut places = overwritten(policy, versions, Side::Ours, write.root());
    let [old, new, written] = [read, present, write].map(comments_of);
    let added = Vec::from_iter(new.into_iter().filter(|comment| !old.contains(comment)));
    if !added.iter().any(|comment| written.contains(comment)) {
        places.extend(added.into_iter().map(shown_text));
    }
    violation(policy, &places)
}

/// For a patch. Theirs is what it makes of the version that was read, and `result` is what it makes of
/// the file now.
pub fn unread_change_by_patch(
    policy: &Policy,
    versions: Versions,
    result: Node,
) -> Option<Violation> {
    // A patch names each value that it sets, so that is meant, whatever it replaces.
    violation(policy, &overwritten(policy, versions, Side::Theirs, result))
}

fn comments_of(document: &Document) -> BTreeSet<&str> {
    let comments = document.may_have_comments().then(|| Comments::of(document));
    let all = comments
        .flatten()
        .into_iter()
        .flat_map(|comments| comments.all);
    all.map(|comment| comment.text).collect()
}

/// What has changed since the base, if `result` is not the merge in which `winner` settles conflicts.
fn overwritten(policy: &Policy, versions: Versions, winner: Side, result: Node) -> Vec<String> {
    let merged = combine(policy, versions, winner).tree;
    match versions.base {
        Some(base) if !changes(policy, result, merged.root()).is_empty() => {
            changes(policy, base, versions.ours)
        }
        _ => Vec::new(),
    }
}

fn changes(policy: &Policy, old: Node, new: Node) -> Vec<String> {
    let [old_names, new_names] = [old, new].map(|root| TaskNames::of(policy, root));
    let (mut places, mut named) = (Vec::new(), 0);
    Diff::new(policy, old, new).for_each(|change| {
        let place = match change.operation {
            Operation::Within { .. } | Operation::Move { .. } => return,
            _ if named == MOST_NAMED || is_respelling(policy, change) => return,
            Operation::Remove(_) => old_names.place(&change.location.old.to_string()),
            _ => new_names.place(&change.location.new.to_string()),
        };
        named += 1;
        if !places.contains(&place) {
            places.push(place);
        }
    });
    places
}

fn violation(policy: &Policy, places: &[String]) -> Option<Violation> {
    let places = Some(places).filter(|places| !places.is_empty())?;
    let message = format!(
        "it overwrites newer work; its writer has not read the changes to {}",
        some_of(places, 5)
    );
    (policy.level(Rule::UnreadChange) != Level::Off)
        .then(|| Violation::new(Rule::UnreadChange, "", message))
}
