//! Makes a refused write fit to be merged.

use super::{
    merged::Merged,
    take_back::take_back,
    values::Merger,
    versions::{Settlement, Side, Versions},
};
use crate::{
    diff::{Diff, Operation},
    document::{Builder, Node, Path, Step, Tree},
    policy::Policy,
    rules::Undo,
};

/// The keys under which servers say what went wrong.
const ERROR_KEYS: [&str; 4] = ["error", "errors", "message", "detail"];

/// Whether the write is a server's error that was saved over the file, and so nobody's work: it has
/// a new key of that kind, and no field of the file as it was.
pub fn is_error_reply(old: Node, write: Node) -> bool {
    let is_new = |key: &&str| write.get(key).is_some() && old.get(key).is_none();
    let mut first_fields = write.children().take(20);
    ERROR_KEYS.iter().any(is_new)
        && !first_fields.any(|field| {
            let known = field.name().and_then(|name| old.get(&name));
            known.is_some_and(|known| known.has_same_value(field.value))
        })
}

/// A write that was cut short, with what it had not yet reached of `old` put back. `length` is that
/// of its text before closing brackets were added.
pub fn completed(policy: &Policy, old: Node, write: Node, length: usize) -> Tree {
    let (diff, mut undo) = (Diff::new(policy, old, write), Undo::default());
    diff.for_each(|change| {
        let parent = change.location.parents.last();
        if let Operation::Remove(child) = change.operation
            && parent.is_some_and(|(_, parent)| parent.span().end > length)
        {
            undo.restore(child.value);
        }
    });
    take_back(diff, &undo).tree
}

/// The write, with the work that a second key of the same name hides.
pub fn with_hidden_work(policy: &Policy, write: &Tree) -> Tree {
    if !write.root().has_hidden_keys() {
        return write.clone();
    }
    uncovered(policy, &Path::default(), write.root()).unwrap_or_else(|| write.clone())
}

fn uncovered<'a>(policy: &Policy, path: &Path<'a>, container: Node<'a>) -> Option<Tree> {
    let mut json = Builder::default();
    uncover(policy, path, container, &mut json)?;
    json.finish().ok()
}

fn uncover<'a>(
    policy: &Policy,
    path: &Path<'a>,
    value: Node<'a>,
    json: &mut Builder,
) -> Option<()> {
    if !value.has_hidden_keys() {
        json.value(value);
        return Some(());
    }
    let hidden: Vec<_> = value
        .written_children()
        .filter(|child| child.is_hidden())
        .take(100)
        .collect();
    json.open(value.kind());
    for (index, child) in value.children().enumerate() {
        json.key_of(child);
        let path = path.join(Step::to(child, index));
        let twins: Vec<_> = hidden
            .iter()
            .filter(|twin| twin.name() == child.name() && twin.value.is_container_like(child.value))
            .collect();
        if twins.is_empty() {
            uncover(policy, &path, child.value, json)?;
            continue;
        }
        let mut all = uncovered(policy, &path, child.value)?;
        for twin in twins.into_iter().rev() {
            let earlier = uncovered(policy, &path, twin.value)?;
            all = union(policy, &path, earlier.root(), all.root())?;
        }
        json.value(all.root());
    }
    json.close(value.kind());
    Some(())
}

/// All that two containers at `path` hold. Where they disagree, the later one counts.
fn union(policy: &Policy, path: &Path, earlier: Node, later: Node) -> Option<Tree> {
    let versions = Versions {
        base: None,
        ours: earlier,
        theirs: later,
    };
    let settlement = Settlement {
        winner: Side::Theirs,
        keeps_both: true,
    };
    let json = Merger::json(
        policy,
        path.clone(),
        versions,
        settlement,
        &mut Merged::of(later.tree()),
    );
    Tree::parse(json.into()).ok()
}
