//! Fields that are not merged one by one: a sequence with its lists, and the id and state of a task
//! that both sides added.

use super::versions::{Side, Versions};
use crate::{
    document::{Node, Path},
    policy::{Policy, Sequence},
    rules::Progress,
    task::{DONE_KEYS, ID_KEYS, STATUS_KEYS, Task},
};

/// How such a field is merged.
#[derive(Clone, Copy)]
pub enum Forced {
    /// This side is further on.
    Further(Side),
    /// They have gone in different directions.
    Conflict,
}

/// Those fields of the object at `path`, by their keys.
pub fn forced_fields<'a>(
    policy: &'a Policy,
    path: &Path,
    versions: Versions,
) -> Vec<(&'a str, Forced)> {
    let Versions { base, ours, theirs } = versions;
    let mut forced = Vec::new();
    for sequence in policy.sequences() {
        if sequence.field.matches_parent(path.steps()) {
            forced.extend(of_sequence(sequence, base, ours, theirs));
        }
    }
    if base.is_none() {
        forced.extend(of_new_task(versions));
    }
    forced
}

/// It keeps the id that the file has for it, and is done if either side has finished it.
fn of_new_task(versions: Versions) -> Vec<(&'static str, Forced)> {
    let Some((ours, theirs)) = Task::of(versions.ours).zip(Task::of(versions.theirs)) else {
        return Vec::new();
    };
    let mut fields = ID_KEYS.map(|key| (key, Side::Ours)).to_vec();
    if ours.is_done != theirs.is_done {
        let finisher = if ours.is_done {
            Side::Ours
        } else {
            Side::Theirs
        };
        fields.extend(
            DONE_KEYS
                .into_iter()
                .chain(STATUS_KEYS)
                .map(|key| (key, finisher)),
        );
    }
    fields.retain(|&(key, side)| versions.on(side).get(key).is_some());
    let further = |(key, side)| (key, Forced::Further(side));
    fields.into_iter().map(further).collect()
}

/// A sequence's field and lists move as one. If both sides went forward, the field is that of the
/// further one, and the lists merge as usual. If one went back, all three follow the winner.
fn of_sequence<'a>(
    sequence: &'a Sequence,
    base: Option<Node>,
    ours: Node,
    theirs: Node,
) -> Vec<(&'a str, Forced)> {
    let all = |forced| {
        sequence
            .list_keys()
            .chain([sequence.key()])
            .map(|key| (key, forced))
            .collect()
    };
    let position = |holder| Progress::of(sequence, holder).position;
    let further = if position(theirs) > position(ours) {
        Side::Theirs
    } else {
        Side::Ours
    };
    let Some(base) = base else {
        // With no base, merging the lists would bring back as pending what one side has finished.
        return if position(ours) == position(theirs) {
            Vec::new()
        } else {
            all(Forced::Further(further))
        };
    };
    if !Progress::differs(sequence, base, ours) || !Progress::differs(sequence, base, theirs) {
        return Vec::new();
    }
    if position(ours).min(position(theirs)) < position(base) {
        all(Forced::Conflict)
    } else if position(ours) == position(theirs) && position(ours) == position(base) {
        Vec::new()
    } else {
        vec![(sequence.key(), Forced::Further(further))]
    }
}
