//! Merges the comments of YAML, TOML and JSON with comments, so that each stays with its task.

use std::collections::{HashMap, HashSet};

use super::{
    merged::{Lost, shown_text},
    task_lists::moved_tasks,
};
use crate::{
    diff::Matching,
    document::{Document, Node, Path, Step, is_stand_in},
    edit::{Comment, Comments, Position},
    policy::Policy,
    task::{Task, may_be_two_tasks},
};

/// A comment of one of the versions.
struct Placed<'a> {
    comment: Comment<'a>,
    /// The offsets of its owner and its neighbour in the result's tree, if they are there.
    owner: Option<usize>,
    neighbour: Option<usize>,
}

/// A comment is known by its owner in the result and its text.
type Key<'a> = (Option<usize>, &'a str);

impl<'a> Placed<'a> {
    fn key(&self) -> Key<'a> {
        (self.owner, self.comment.text)
    }
}

/// How often each text is there.
fn counts<'a>(comments: &[Placed<'a>]) -> HashMap<&'a str, usize> {
    let mut counts = HashMap::new();
    for placed in comments {
        *counts.entry(placed.comment.text).or_default() += 1;
    }
    counts
}

fn keys<'a>(comments: &[Placed<'a>]) -> HashSet<Key<'a>> {
    comments.iter().map(Placed::key).collect()
}

/// `result`, with the comments that a merge should have, and the new ones that it has no place for.
/// With no base, it gets all the comments of all the versions, but for one such as
/// "... (unchanged)" that the version before any loss did not have.
pub fn with_merged_comments(
    policy: &Policy,
    result: Document,
    base: Option<&Document>,
    before_loss: &Document,
    ours: &Document,
    theirs: &[Document],
) -> (Document, Vec<Lost>) {
    let has_comments = [ours]
        .into_iter()
        .chain(theirs)
        .any(Document::may_have_comments);
    let present = has_comments.then(|| Comments::of(&result)).flatten();
    let place = |version| placed(policy, version, result.root());
    let Some((present, mut wanted)) = present.and_then(|present| Some((present, place(ours)?)))
    else {
        return (result, Vec::new());
    };
    let old = base.and_then(place);
    let (old_keys, old_counts) = old
        .as_deref()
        .map(|old| (keys(old), counts(old)))
        .unwrap_or_default();
    for theirs in theirs.iter().filter_map(place) {
        // A heading above a list seems to get a new owner on each side that puts a task on top.
        let (our_counts, mut room) = (counts(&wanted), counts(&theirs));
        let (our_keys, their_keys) = (keys(&wanted), keys(&theirs));
        wanted.retain(|ours| their_keys.contains(&ours.key()) || !old_keys.contains(&ours.key()));
        let kept_counts = counts(&wanted);
        for (text, room) in &mut room {
            let count = |counts: &HashMap<&str, usize>| counts.get(text).copied().unwrap_or(0);
            let most = match old {
                Some(_) => (count(&our_counts) + *room).saturating_sub(count(&old_counts)),
                None => *room,
            };
            *room = most.saturating_sub(count(&kept_counts));
        }
        for placed in theirs {
            let is_new = !our_keys.contains(&placed.key()) && !old_keys.contains(&placed.key());
            if let Some(room @ 1..) = room.get_mut(placed.comment.text).filter(|_| is_new) {
                *room -= 1;
                wanted.push(placed);
            }
        }
    }

    if base.is_none() && wanted.iter().any(|placed| is_stand_in(placed.comment.text)) {
        let known = place(before_loss).unwrap_or_default();
        let known = counts(&known);
        wanted.retain(|placed| {
            !is_stand_in(placed.comment.text) || known.contains_key(placed.comment.text)
        });
    }

    let key_here = |comment: &Comment<'_>| Some(comment.owner.span().start);
    let wanted_keys = keys(&wanted);
    let (kept, removed): (Vec<_>, Vec<_>) = present
        .all
        .iter()
        .partition(|comment| wanted_keys.contains(&(key_here(comment), comment.text)));
    let kept: HashSet<Key> = kept
        .into_iter()
        .map(|comment| (key_here(comment), comment.text))
        .collect();
    wanted.retain(|placed| !kept.contains(&placed.key()));
    let added = Vec::from_iter(wanted.iter().filter_map(|placed| {
        let mut comment = placed.comment.clone();
        if placed.neighbour.is_none() {
            comment.position = Position::Above;
        }
        Some((placed.neighbour.or(placed.owner)?, comment))
    }));
    let is_in_order = removed.is_empty() && added.is_empty();
    let changed = (!is_in_order)
        .then(|| present.changed(&removed, &added))
        .flatten();
    // An old comment goes with its task.
    let is_lost = |placed: &&Placed| match placed.owner {
        Some(_) => changed.is_none(),
        None => old.is_some() && !old_keys.contains(&placed.key()),
    };
    let lost = wanted.iter().filter(is_lost).map(|placed| Lost {
        path: String::new(),
        task: Task::of(placed.comment.owner).map(|task| task.name()),
        value: shown_text(placed.comment.text),
    });
    let lost = lost.collect();
    (changed.unwrap_or_else(|| result.clone()), lost)
}

fn placed<'a>(policy: &Policy, version: &'a Document, result: Node) -> Option<Vec<Placed<'a>>> {
    if !version.may_have_comments() {
        return Some(Vec::new());
    }
    let comments = Comments::of(version)?.all;
    let mut offsets = HashMap::new();
    follow(
        policy,
        &mut Path::default(),
        [version.root(), result],
        &mut offsets,
    );
    if comments
        .iter()
        .any(|comment| !offsets.contains_key(&comment.owner.span().start))
    {
        for task in moved_tasks(policy, version.root(), result) {
            follow(policy, &mut Path::default(), task, &mut offsets);
        }
    }
    let in_result = |value: Node| offsets.get(&value.span().start).copied();
    let place = |comment: Comment<'a>| Placed {
        owner: in_result(comment.owner),
        neighbour: in_result(comment.neighbour),
        comment,
    };
    Some(comments.into_iter().map(place).collect())
}

/// Notes where each value of a version is in the result.
fn follow<'a>(
    policy: &Policy,
    path: &mut Path<'a>,
    [old, new]: [Node<'a>; 2],
    offsets: &mut HashMap<usize, usize>,
) {
    offsets.insert(old.span().start, new.span().start);
    if !old.is_container_like(new) {
        return;
    }
    let pairing = Matching::at(policy, path).pair(old, new);
    for (index, (child, partner)) in pairing.pairs().enumerate() {
        let successor = partner.map(|partner| pairing.right_child(partner).value);
        let is_same =
            |&successor: &Node| child.key.is_some() || !may_be_two_tasks(child.value, successor);
        if let Some(successor) = successor.filter(is_same) {
            path.push(Step::to(child, index));
            follow(policy, path, [child.value, successor], offsets);
            path.pop();
        }
    }
}
