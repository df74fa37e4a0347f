//! Merges objects and arrays, value by value.

use std::{cell::LazyCell, collections::HashMap};

use super::{
    ids::FreeIds,
    line_rows::LineRows,
    lines::LineMerger,
    merged::{ConflictKind, Merged, add_new, shown},
    restored_lines::RestoredLines,
    rows::{Anchors, Row, Rows, Siblings},
    together::{Forced, forced_fields},
    versions::{Settlement, Side, Versions},
};
use crate::{
    diff::Matching,
    document::{Builder, Child, Format, Node, Path, Step, hash},
    policy::{Pattern, Policy},
    rules::shrank,
    task::{Likeness, Task, may_be_two_tasks, name_of},
};

pub struct Merger<'a, 'merge> {
    policy: &'a Policy,
    settlement: Settlement,
    /// In the result.
    path: Path<'a>,
    /// The fields and entries on the way to `path`.
    trail: Vec<Child<'a>>,
    json: Builder,
    merged: &'merge mut Merged,
}

impl<'a, 'merge> Merger<'a, 'merge> {
    /// The merge of the values at `path`, as JSON. Its conflicts go into `merged`.
    pub fn json(
        policy: &'a Policy,
        path: Path<'a>,
        versions: Versions<'a>,
        settlement: Settlement,
        merged: &'merge mut Merged,
    ) -> Vec<u8> {
        let (key, value) = (None, versions.ours);
        let mut merger = Self {
            policy,
            settlement,
            trail: Vec::from_iter(path.steps().last().map(|_| Child { key, value })),
            path,
            json: Builder::default(),
            merged,
        };
        merger.value(versions);
        merger.json.into_json()
    }

    fn value(&mut self, versions: Versions<'a>) {
        let Versions { base, ours, theirs } = versions;
        if ours.raw() == theirs.raw() || versions.is_untouched(Side::Theirs) {
            self.json.value(ours);
        } else if versions.is_untouched(Side::Ours) {
            self.json.value(theirs);
        } else if ours.is_container_like(theirs) {
            let base = base.filter(|base| base.is_container_like(ours));
            self.container(Versions { base, ..versions });
        } else {
            self.choose(versions);
        }
    }

    /// Chooses between two values that cannot be merged part by part.
    fn choose(&mut self, versions: Versions<'a>) {
        let Versions { base, ours, theirs } = versions;
        let has_grown = |side: Node| base.is_none_or(|base| !shrank(base, side));
        let chosen = if ours.has_same_value(theirs) || versions.is_unchanged(Side::Theirs) {
            ours
        } else if versions.is_unchanged(Side::Ours) {
            theirs
        } else if Pattern::any_matches(&self.policy.only_grows, self.path.steps())
            && has_grown(ours)
            && has_grown(theirs)
        {
            if shrank(ours, theirs) { ours } else { theirs }
        } else {
            let kind = base.map_or(ConflictKind::BothAdded, |_| ConflictKind::BothChanged);
            self.report(kind, Some(versions.on(self.settlement.winner.other())));
            versions.on(self.settlement.winner)
        };
        self.json.value(chosen);
    }

    fn container(&mut self, versions: Versions<'a>) {
        let mut matching = Matching::at(self.policy, &self.path);
        if matching.is_of_lines() && versions.ours.is_array() {
            let (lines, restored) = (LineRows::new(versions, matching), RestoredLines::default());
            return LineMerger::write(
                &lines,
                &restored,
                self.settlement,
                &mut self.json,
                self.merged,
            );
        }
        // Two entries that were written apart are not the same for standing in the same place.
        if versions.base.is_none() && matching == Matching::ContentOrPlace {
            matching = Matching::Content;
        }
        let mut rows = Rows::new(versions, |old, side| {
            let mut pairing = matching.pair(old, versions.on(side));
            let are_two = |one, other| match versions.base {
                Some(_) => may_be_two_tasks(one, other),
                None => identity(one) != identity(other),
            };
            let parted = pairing.part_where(|one, other| old.is_array() && are_two(one, other));
            (pairing, parted)
        });
        let siblings = rows.all();
        let (mut leader, mut forced) = (Side::Ours, Vec::new());
        if versions.ours.is_object() {
            rows.join_added(&siblings, |field| Some(hash(field.name())));
            forced = forced_fields(self.policy, &self.path, versions);
        } else {
            self.join_added_entries(&mut rows, &siblings, versions, matching);
            leader = self.leader(&rows, &siblings);
        }
        let mut free_keys = None;
        self.json.open(versions.ours.kind());
        let mut index = 0;
        for row in rows.in_order(leader, &siblings) {
            let child = rows.child(row.first().0, row.first().1);
            let (name, length) = (child.name(), self.json.length());
            self.path.push(Step::to(child, index));
            self.trail.push(child);
            let forced = forced.iter().find(|(key, _)| name.as_deref() == Some(key));
            match (forced, rows.versions_of(row)) {
                (Some(&(_, forced)), _) => self.forced_row(&rows, row, forced),
                (None, None) => self.on_one_side(&rows, row),
                (None, Some(values)) if !are_two_tasks(child, values) => {
                    self.on_both_sides(child, values, versions.base.is_some())
                }
                (None, Some(values)) => {
                    let keys = || {
                        [versions.ours, versions.theirs]
                            .into_iter()
                            .flat_map(Node::children)
                    };
                    let free = free_keys.get_or_insert_with(|| {
                        FreeIds::after(keys().filter_map(|field| field.name()))
                    });
                    self.two_fields(child, values, free);
                }
            }
            self.trail.pop();
            self.path.pop();
            index += usize::from(self.json.length() > length);
        }
        self.json.close(versions.ours.kind());
    }

    fn join_added_entries(
        &self,
        rows: &mut Rows<'a>,
        siblings: &Siblings,
        lists: Versions,
        matching: Matching,
    ) {
        let has_events = self.policy.format == Some(Format::Jsonl)
            && self.path.steps().is_empty()
            && !matches!(matching, Matching::Key(_));
        for anchors in [Anchors::All, Anchors::KeptByBoth]
            .into_iter()
            .filter(|_| has_events)
        {
            for runs in rows.runs(siblings, anchors) {
                let contents = Side::BOTH.map(|side| {
                    let added = runs.added[side as usize].iter();
                    added
                        .map(|&entry| rows.child(side, entry).value.fingerprint())
                        .collect()
                });
                rows.join_runs(&runs.added, &contents, |alike| alike);
            }
        }
        rows.join_added(siblings, |entry| {
            (!has_events || name_of(entry.value).is_some()).then(|| entry.value.fingerprint())
        });
        if !self.policy.is_append_only(self.path.steps()) {
            let counts = LazyCell::new(|| {
                let mut counts: HashMap<u64, u32> = HashMap::new();
                let entries = lists.ours.entries().chain(lists.theirs.entries());
                for task in entries.filter_map(identity) {
                    *counts.entry(task).or_default() += 1;
                }
                counts
            });
            // Words that a list has again and again tell of events, and not of one task.
            rows.join_added(siblings, |entry| {
                identity(entry.value).filter(|task| counts[task] == 2)
            });
        }
        rows.join_added(siblings, |entry| {
            Some(hash((matching.id_of(entry.value)?, identity(entry.value))))
        });
    }

    /// The side whose order a list gets.
    fn leader(&mut self, rows: &Rows, siblings: &Siblings) -> Side {
        if rows.agree_on_order(siblings, |_| true) {
            return Side::Ours;
        }
        match Side::BOTH.map(|side| rows.has_reordered(side, siblings, |_| true)) {
            [false, _] => return Side::Theirs,
            [true, true] => self.report(ConflictKind::BothReordered, None),
            [true, false] => {}
        }
        Side::Ours
    }

    fn on_one_side(&mut self, rows: &Rows<'a>, row: Row) {
        let (side, index) = row.first();
        let child = rows.child(side, index);
        let Some(base) = rows.base_value(row) else {
            if rows.is_rewritten(row) {
                self.report(ConflictKind::BothRewrote, None);
            }
            return self.json.child(child);
        };
        if base.has_same_value(child.value) {
            return;
        }
        let stays =
            side == self.settlement.winner || (self.settlement.keeps_both && rows.is_in_doubt(row));
        self.report(
            ConflictKind::removed_by(side.other()),
            (!stays).then_some(child.value),
        );
        if stays {
            self.json.child(child);
        }
    }

    fn on_both_sides(&mut self, child: Child<'a>, versions: Versions<'a>, is_in_old_list: bool) {
        self.json.key_of(child);
        let length = self.json.length();
        let (conflicts, lost) = (self.merged.conflicts.len(), self.merged.lost.len());
        self.value(versions);
        // Two new records that have the same id and disagree are different things, and are not mixed.
        let is_new_record = versions.base.is_none() && child.key.is_none() && is_in_old_list;
        if is_new_record
            && self.merged.conflicts.len() > conflicts
            && Task::of(child.value).is_none()
        {
            self.json.truncate(length);
            self.merged.conflicts.truncate(conflicts);
            self.merged.lost.truncate(lost);
            self.choose(versions);
        }
    }

    /// Two tasks cannot share a key, so theirs gets the next free one.
    fn two_fields(&mut self, field: Child<'a>, tasks: Versions<'a>, free: &mut FreeIds) {
        self.json.key_of(field);
        let key = field.name().unwrap_or_default();
        let keeps_both = tasks.base.is_none() || self.settlement.keeps_both;
        let task = Task::under_key(&key, tasks.theirs).filter(|_| keeps_both);
        let Some(renumbered) = task.and_then(|task| free.give(&task)) else {
            return self.choose(tasks);
        };
        self.json.value(tasks.ours);
        self.json.key(&renumbered.new_id);
        self.json.value(tasks.theirs);
        add_new(&mut self.merged.renumbered, [renumbered]);
    }

    fn forced_row(&mut self, rows: &Rows<'a>, row: Row, forced: Forced) {
        let on = |side| row.on(side).map(|index| rows.child(side, index));
        let side = match forced {
            Forced::Further(side) => side,
            Forced::Conflict => {
                let winner = self.settlement.winner;
                let [kept, lost] =
                    [winner, winner.other()].map(|side| on(side).map(|child| child.value));
                if kept.map(Node::fingerprint) != lost.map(Node::fingerprint) {
                    self.report(ConflictKind::BothChanged, lost);
                }
                winner
            }
        };
        on(side).inspect(|&child| self.json.child(child));
    }

    fn report(&mut self, kind: ConflictKind, lost: Option<Node>) {
        if !self.merged.is_full() {
            let task = self
                .trail
                .iter()
                .rev()
                .find_map(|&child| task_in(child, child.value));
            self.merged.report(
                kind,
                &self.path,
                task.map(|task| task.name()),
                lost.map(shown),
            );
        }
    }
}

/// The value as a task, if it stood in the place of `child`. A key is a task's id only if it has a
/// number, since `"project": {"name": "Shop", "status": "open"}` is the same under any name.
fn task_in<'a>(child: Child, value: Node<'a>) -> Option<Task<'a>> {
    match child.name() {
        Some(key) if key.contains(|c: char| c.is_ascii_digit()) => Task::under_key(&key, value),
        Some(_) => None,
        None => Task::of(value),
    }
}

/// What a task is known by, if the entry is one that has words.
fn identity(entry: Node) -> Option<u64> {
    let task = Task::of(entry).filter(|task| !task.words.is_empty());
    task.map(|task| task.identity())
}

/// Whether both sides have work under this key, and may mean different tasks by it.
fn are_two_tasks(field: Child, versions: Versions) -> bool {
    let task = |value| field.key.and_then(|_| task_in(field, value));
    let Some((ours, theirs)) = task(versions.ours).zip(task(versions.theirs)) else {
        return false;
    };
    let Some(base) = versions.base.and_then(task) else {
        return ours.identity() != theirs.identity();
    };
    let is_doubtful = |one: &Task, other: &Task| one.likeness(other) != Likeness::Same;
    Side::BOTH.iter().all(|&side| !versions.is_unchanged(side))
        && is_doubtful(&ours, &theirs)
        && (is_doubtful(&base, &ours) || is_doubtful(&base, &theirs))
}
