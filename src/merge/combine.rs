//! Combines the changes of two sides. It honours a removal, and does not judge.

use std::borrow::Cow;

use super::{
    Conflict, ConflictKind, MOST_CONFLICTS, Merged, Side, Versions,
    rows::{Row, Rows},
};
use crate::{
    diff::Matching,
    document::{Builder, Child, Format, Node, Path, Step, Tree},
    policy::{Pattern, Policy, Sequence},
    rules::{Progress, changed_run_marker, shrank},
    text::clip,
};

/// Where both sides changed one value and no rule says how to join them, `winner` has its way.
pub fn combine(policy: &Policy, versions: Versions, winner: Side) -> Merged {
    // Usually nothing has happened since the base, and then no copy of the tree is needed.
    if versions
        .base
        .is_some_and(|base| base.raw() == versions.ours.raw())
    {
        return Merged {
            tree: versions.theirs.tree().clone(),
            conflicts: Vec::new(),
            left_out: Vec::new(),
        };
    }
    if let Some(path) = differing_run(policy, versions) {
        let side = if winner == Side::Ours {
            versions.ours
        } else {
            versions.theirs
        };
        return Merged {
            tree: side.tree().clone(),
            conflicts: vec![Conflict {
                path,
                kind: ConflictKind::DifferentRuns,
            }],
            left_out: Vec::new(),
        };
    }
    let mut merger = Merger {
        policy,
        winner,
        path: Path::default(),
        json: Builder::default(),
        conflicts: Vec::new(),
    };
    merger.value(versions.base, versions.ours, versions.theirs);
    let ours = versions.ours.tree();
    Merged {
        // Its parts are valid and stay at their depth, so this does not fail.
        tree: merger.json.finish().unwrap_or_else(|_| ours.clone()),
        conflicts: merger.conflicts,
        left_out: Vec::new(),
    }
}

/// All that two containers at `path` hold. Where they disagree, the later one counts.
pub fn union(policy: &Policy, path: &Path, earlier: Node, later: Node) -> Option<Tree> {
    let mut merger = Merger {
        policy,
        winner: Side::Theirs,
        path: path.clone(),
        json: Builder::default(),
        conflicts: Vec::new(),
    };
    merger.value(None, earlier, later);
    merger.json.finish().ok()
}

/// Two runs can use the same ids for different things, so the work of one never goes into the other.
fn differing_run(policy: &Policy, Versions { base, ours, theirs }: Versions) -> Option<String> {
    let path = changed_run_marker(policy, ours, theirs)?;
    let is_unchanged = |side: Node| base.is_some_and(|base| base.has_same_value(side));
    (!is_unchanged(ours) && !is_unchanged(theirs)).then_some(path)
}

struct Merger<'a> {
    policy: &'a Policy,
    winner: Side,
    /// In the result.
    path: Path<'a>,
    json: Builder,
    conflicts: Vec<Conflict>,
}

/// How a field is merged that goes together with others, as a sequence's lists do.
#[derive(Clone, Copy)]
enum Forced {
    /// This side is further on.
    Further(Side),
    /// They have gone in different directions.
    Conflict,
}

impl<'a> Merger<'a> {
    fn value(&mut self, base: Option<Node<'a>>, ours: Node<'a>, theirs: Node<'a>) {
        let is_unchanged = |side: Node| base.is_some_and(|base| base.raw() == side.raw());
        if ours.raw() == theirs.raw() || is_unchanged(theirs) {
            self.json.value(ours);
        } else if is_unchanged(ours) {
            self.json.value(theirs);
        } else if ours.is_container_like(theirs) {
            self.container(
                base.filter(|base| base.is_container_like(ours)),
                ours,
                theirs,
            );
        } else {
            let value = self.choose(base, ours, theirs);
            self.json.value(value);
        }
    }

    /// Chooses between two values that cannot be merged part by part.
    fn choose(&mut self, base: Option<Node<'a>>, ours: Node<'a>, theirs: Node<'a>) -> Node<'a> {
        let is_unchanged = |side: Node| base.is_some_and(|base| base.has_same_value(side));
        if ours.has_same_value(theirs) || is_unchanged(theirs) {
            return ours;
        }
        if is_unchanged(ours) {
            return theirs;
        }
        let has_grown = |side: Node| base.is_none_or(|base| !shrank(base, side));
        if Pattern::any_matches(&self.policy.only_grows, self.path.steps())
            && has_grown(ours)
            && has_grown(theirs)
        {
            return if shrank(ours, theirs) { ours } else { theirs };
        }
        self.conflict(if base.is_some() {
            ConflictKind::BothChanged
        } else {
            ConflictKind::BothAdded
        });
        if self.winner == Side::Ours {
            ours
        } else {
            theirs
        }
    }

    fn container(&mut self, base: Option<Node<'a>>, ours: Node<'a>, theirs: Node<'a>) {
        let is_json_lines =
            self.policy.format == Some(Format::Jsonl) && self.path.steps().is_empty();
        let rows = Rows::new(
            base,
            ours,
            theirs,
            Matching::at(self.policy, &self.path),
            is_json_lines,
        );
        if rows.both_reordered() {
            self.conflict(ConflictKind::BothReordered);
        }
        if rows.both_rewrote() {
            self.conflict(ConflictKind::BothRewrote);
        }
        let mut forced = Vec::new();
        if self.policy.has_lines_at(self.path.parent()) {
            forced.extend(forced_tick(base, ours, theirs));
        }
        for sequence in self.policy.sequences() {
            if ours.is_object() && sequence.field.matches_parent(self.path.steps()) {
                forced.extend(forced_fields(sequence, base, ours, theirs));
            }
        }
        self.json.open(ours.kind());
        let mut index = 0;
        rows.for_each(|row| {
            let Some(child) = row.ours.or(row.theirs) else {
                return;
            };
            let length = self.json.length();
            self.path.push(Step::to(child, index));
            let name = child.name().filter(|_| !forced.is_empty());
            match forced
                .iter()
                .find(|(key, _)| name == Some(Cow::Borrowed(*key)))
            {
                Some(&(_, forced)) => self.forced_row(row, forced),
                None if base.is_some() && ours.is_array() && row.base.is_none() => {
                    self.added_entry(row)
                }
                None => self.row(row),
            }
            self.path.pop();
            index += usize::from(self.json.length() > length);
        });
        self.json.close(ours.kind());
    }

    fn row(&mut self, row: Row<'a>) {
        let base = row.base.map(|base| base.value);
        let (only, side, conflict) = match (row.ours, row.theirs) {
            (Some(ours), Some(theirs)) => {
                self.json.key_of(ours);
                return self.value(base, ours.value, theirs.value);
            }
            (Some(ours), None) => (ours, Side::Ours, ConflictKind::RemovedByTheirs),
            (None, Some(theirs)) => (theirs, Side::Theirs, ConflictKind::RemovedByOurs),
            (None, None) => return,
        };
        match base {
            None => self.json.child(only),
            Some(base) if base.has_same_value(only.value) => {}
            Some(_) => {
                self.conflict(conflict);
                if side == self.winner {
                    self.json.child(only);
                }
            }
        }
    }

    /// Two new records that have the same id and disagree are different things, and are not mixed.
    fn added_entry(&mut self, row: Row<'a>) {
        let (length, conflicts) = (self.json.length(), self.conflicts.len());
        self.row(row);
        if let Some((ours, theirs)) = row.ours.zip(row.theirs)
            && self.conflicts.len() > conflicts
        {
            self.json.truncate(length);
            self.conflicts.truncate(conflicts);
            let value = self.choose(None, ours.value, theirs.value);
            self.json.value(value);
        }
    }

    fn forced_row(&mut self, row: Row<'a>, forced: Forced) {
        let fingerprint = |child: Option<Child>| child.map(|child| child.value.fingerprint());
        let side = match forced {
            Forced::Further(side) => side,
            Forced::Conflict => {
                if fingerprint(row.ours) != fingerprint(row.theirs) {
                    self.conflict(ConflictKind::BothChanged);
                }
                self.winner
            }
        };
        if let Some(child) = if side == Side::Ours {
            row.ours
        } else {
            row.theirs
        } {
            self.json.child(child);
        }
    }

    fn conflict(&mut self, kind: ConflictKind) {
        if self.conflicts.len() < MOST_CONFLICTS {
            self.conflicts.push(Conflict {
                path: clip(&self.path.to_string(), 400),
                kind,
            });
        }
    }
}

/// A task's `done` and `mark` are one value. Two ways of ticking it are no conflict.
fn forced_tick(base: Option<Node>, ours: Node, theirs: Node) -> Vec<(&'static str, Forced)> {
    let keys = ["done", "mark"];
    let tick = |task: Node| keys.map(|key| task.get(key).map(Node::fingerprint));
    let is_done = |task: Node| task.get("done").is_some_and(|done| done.raw() == b"true");
    let forced = match base.map(tick) {
        Some(base) if base == tick(ours) => Forced::Further(Side::Theirs),
        Some(base) if base == tick(theirs) => Forced::Further(Side::Ours),
        _ if is_done(ours) && is_done(theirs) => Forced::Further(Side::Ours),
        _ => Forced::Conflict,
    };
    keys.map(|key| (key, forced)).into()
}

/// A sequence's field and lists move as one. If both sides went forward, the field is that of the
/// further one, and the lists merge as usual. If one went back, all three follow the winner.
fn forced_fields<'a>(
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
