//! Lines up the lines of a text in the three versions. The diff would rather take a line for an edit
//! than report a loss. A merge must not put one task's work on another, so it keeps only the pairs
//! that are sure.

use std::{cell::LazyCell, collections::HashMap};

use fixedbitset::FixedBitSet;

use super::{
    rows::{Anchors, Row, Rows, Runs, Siblings},
    versions::{Side, Versions},
};
use crate::{
    diff::{Matching, Pairing},
    document::{Child, Line, LineKind, Node, hash},
    task::{Likeness, Outline, Role, Task, Words, spelling},
};

pub struct LineRows<'a> {
    pub rows: Rows<'a>,
    pub base: Outline,
    outlines: [Outline; 2],
    /// Our first new line at each place where both sides replaced the same lines.
    pub both_rewrote: FixedBitSet,
}

impl<'a> LineRows<'a> {
    pub fn new(versions: Versions<'a>, matching: Matching) -> Self {
        let base = versions.base.map(Outline::of).unwrap_or_default();
        let outlines = [versions.ours, versions.theirs].map(Outline::of);
        let rows = Rows::new(versions, |old, side| {
            let (new, new_outline) = (versions.on(side), &outlines[side as usize]);
            let mut pairing = matching.pair(old, new);
            let parted = match versions.base {
                None => {
                    pairing.part_where(|one, other| content(one) != content(other));
                    part_doubtful(&mut pairing, [old, new], [&outlines[0], new_outline])
                }
                Some(_) if versions.is_untouched(side) => Vec::new(),
                Some(_) => part_doubtful(&mut pairing, [old, new], [&base, new_outline]),
            };
            (pairing, parted)
        });
        let mut lines = Self {
            both_rewrote: FixedBitSet::with_capacity(outlines[0].count()),
            rows,
            base,
            outlines,
        };
        lines.join_additions();
        lines
    }

    pub fn outline(&self, side: Side) -> &Outline {
        &self.outlines[side as usize]
    }

    pub fn value(&self, side: Side, index: usize) -> Node<'a> {
        self.rows.child(side, index).value
    }

    pub fn role(&self, row: Row) -> Role {
        let (side, index) = row.first();
        self.outline(side).role(index)
    }

    pub fn is_blank(&self, row: Row) -> bool {
        let (side, index) = row.first();
        self.outline(side).is_blank(index)
    }

    pub fn parent_on(&self, side: Side, index: usize) -> Option<Row> {
        let parent = self.outline(side).parent(index)?;
        Some(self.rows.row(side, parent))
    }

    /// The lines that each side has directly under `parent`, or at the top of the file.
    pub fn children(&self, parent: Option<Row>) -> Siblings {
        Side::BOTH.map(|side| match parent.map(|parent| parent.on(side)) {
            Some(None) => Vec::new(),
            index => {
                let children = self.outline(side).children(index.flatten());
                children.map(|child| child as u32).collect()
            }
        })
    }

    fn join_additions(&mut self) {
        // Both sides have moved the line, unless each has a new task with such a line under it.
        for (ours, theirs) in self.rows.rewritten_by_both() {
            let has_new_owner = |side, line| {
                let owner = self.outline(side).owner(line);
                owner.is_some_and(|owner| self.rows.row(side, owner).base.is_none())
            };
            if content(self.value(Side::Ours, ours)) == content(self.value(Side::Theirs, theirs))
                && !(has_new_owner(Side::Ours, ours) && has_new_owner(Side::Theirs, theirs))
            {
                self.rows.join(ours, theirs);
            }
        }
        let task_with_id = |line: Child| {
            let task = Task::of(line.value)?;
            Some(hash((
                task.identity(),
                task.id.filter(|id| id.parse::<u64>().is_err())?,
            )))
        };
        self.rows.join_added(&self.rows.all(), task_with_id);
        let mut is_kept = FixedBitSet::with_capacity(self.base.count());
        for side in Side::BOTH {
            let lines = 0..self.outline(side).count();
            is_kept.extend(lines.filter_map(|line| self.rows.row(side, line).base));
        }
        self.join_under(None, &is_kept);
        for line in 0..self.outline(Side::Ours).count() {
            let row = self.rows.row(Side::Ours, line);
            if row.is_on_both_sides() && self.outline(Side::Ours).whole(line).len() > 1 {
                self.join_under(Some(row), &is_kept);
            }
        }
    }

    /// `is_kept` has the base's lines that at least one side still has.
    fn join_under(&mut self, parent: Option<Row>, is_kept: &FixedBitSet) {
        let siblings = self.children(parent);
        let [all_runs, wider_runs] = [Anchors::All, Anchors::KeptByBoth].map(|anchors| {
            let found = self.rows.runs(&siblings, anchors);
            found.iter().for_each(|runs| self.join_runs(runs));
            found
        });
        let is_under_task = parent.is_some_and(|parent| self.role(parent) == Role::Task);
        self.rows.join_added(&siblings, |entry| {
            let line = Line::of(entry.value).filter(|line| !line.is_filler())?;
            match line.kind {
                LineKind::Task { .. } => Some(Task::of_line(entry.value, &line).identity()),
                LineKind::Heading => Some(hash(("heading", spelling(&line)))),
                LineKind::Plain => is_under_task.then(|| spelling(&line)),
            }
        });
        for runs in all_runs.iter().chain(&wider_runs) {
            self.join_blanks_in_front(&runs.added[Side::Ours as usize]);
        }
        for runs in all_runs {
            let replaced = match runs.after {
                Some(before) => self.base.whole(before).end,
                None => parent
                    .and_then(|parent| parent.base)
                    .map_or(0, |line| line + 1),
            };
            let [ours, theirs] = Side::BOTH.map(|side| {
                let mut added = runs.added[side as usize].iter().copied();
                added.find(|&line| {
                    self.rows.row(side, line).is_lone_addition()
                        && !self.outline(side).is_blank(line)
                })
            });
            if replaced < self.base.count() && !is_kept[replaced] && !self.base.is_blank(replaced) {
                self.both_rewrote.extend(theirs.and(ours));
            }
        }
    }

    fn join_runs(&mut self, runs: &Runs) {
        let contents = Side::BOTH.map(|side| {
            let content = |&line: &usize| {
                let lines = self.outline(side).whole(line);
                let lines = lines.filter_map(|line| Line::of(self.value(side, line)));
                lines.fold(0, |all, line| hash((all, spelling(&line))))
            };
            runs.added[side as usize].iter().map(content).collect()
        });
        let roles = Side::BOTH.map(|side| {
            let lines = runs.added[side as usize].iter();
            Vec::from_iter(lines.map(|&line| self.outline(side).role(line)))
        });
        // Two lists of tasks become one list. Two passages each keep the blank line in front of them.
        let shared = |alike: usize| {
            let is_blank = |role: &&Role| matches!(role, Role::Blank | Role::SectionBreak);
            match roles
                .iter()
                .all(|roles| roles.get(alike) == Some(&Role::Task))
            {
                true => alike,
                false => alike - roles[0][..alike].iter().rev().take_while(is_blank).count(),
            }
        };
        self.rows.join_runs(&runs.added, &contents, shared);
    }

    fn join_blanks_in_front(&mut self, our_lines: &[usize]) {
        for &line in our_lines.iter().rev() {
            let twin = self.rows.row(Side::Ours, line).theirs;
            let before = line
                .checked_sub(1)
                .zip(twin.and_then(|twin| twin.checked_sub(1)));
            let is_lone_blank = |side, line| {
                self.outline(side).is_blank(line) && self.rows.row(side, line).is_lone_addition()
            };
            if let Some((ours, theirs)) = before
                && is_lone_blank(Side::Ours, ours)
                && is_lone_blank(Side::Theirs, theirs)
            {
                self.rows.join(ours, theirs);
            }
        }
    }
}

/// With no base, neither of two lines is an edit of the other, so they are one only if this is equal.
fn content(entry: Node) -> Option<u64> {
    match Task::of(entry) {
        Some(task) => Some(task.identity()),
        None => Line::of(entry).map(|line| spelling(&line)),
    }
}

fn likeness(old: Node, new: Node) -> Likeness {
    let as_task = |entry| Line::of(entry).map(|line| Task::of_line(entry, &line));
    if old.raw() == new.raw() {
        return Likeness::Same;
    }
    let tasks = as_task(old).zip(as_task(new));
    tasks.map_or(Likeness::Different, |(old, new)| old.likeness(&new))
}

fn wording(entry: Node) -> u64 {
    Line::of(entry).map_or(0, |line| {
        hash((line.is_task(), Words::wording(line.content())))
    })
}

/// Parts the pairs that may be two different lines, and returns their indexes.
fn part_doubtful(
    pairing: &mut Pairing,
    lines: [Node; 2],
    [old, new]: [&Outline; 2],
) -> Vec<(usize, usize)> {
    let (mut parted, mut renamed) = (Vec::new(), FixedBitSet::with_capacity(old.count()));
    for (index, entry) in lines[0].entries().enumerate() {
        let Some(partner) = pairing.partner(index) else {
            continue;
        };
        let is_same = || likeness(entry, pairing.right_child(partner).value) == Likeness::Same;
        match (old.role(index), new.role(partner)) {
            (Role::Task, _) | (_, Role::Task) if !is_same() => {
                parted.extend(pairing.part(index));
            }
            (Role::Heading, _) => renamed.set(index, !is_same()),
            _ => {}
        }
    }

    let counts = LazyCell::new(|| {
        let mut counts: HashMap<u64, [u32; 2]> = HashMap::new();
        for (version, lines) in lines.into_iter().enumerate() {
            for entry in lines.entries() {
                counts.entry(wording(entry)).or_default()[version] += 1;
            }
        }
        counts
    });
    for (index, entry) in lines[0].entries().enumerate() {
        let Some(partner) = pairing.partner(index) else {
            continue;
        };
        let are_paired = |old: Option<usize>, new: Option<usize>| match old {
            Some(old) => new.is_some() && pairing.partner(old) == new && !renamed[old],
            None => new.is_none(),
        };
        if are_paired(old.parent(index), new.parent(partner)) {
            continue;
        }
        // A line that is there once has moved. Of many equal ones, one may have gone and one come.
        let is_unique = || {
            let own = wording(entry);
            own == wording(pairing.right_child(partner).value) && counts[&own] == [1, 1]
        };
        let is_gone = |line: usize| pairing.partner(line).is_none();
        let new_owner = new.owner(partner);
        let is_sure = match (old.role(index), old.owner(index)) {
            (Role::Blank | Role::SectionBreak, _) => !old.parent(index).is_some_and(is_gone),
            (Role::Text, None) => {
                let has_new_parent = new
                    .parent(partner)
                    .is_some_and(|line| !pairing.is_right_paired(line));
                !(has_new_parent && old.parent(index).is_some_and(is_gone)) || is_unique()
            }
            (_, None) => is_unique(),
            (_, owner) if are_paired(owner, new_owner) => true,
            // Under a new task, it is that task's own.
            _ if new_owner.is_some_and(|owner| !pairing.is_right_paired(owner)) => false,
            (role, Some(owner)) => (role == Role::Text || is_gone(owner)) && is_unique(),
        };
        if !is_sure {
            parted.extend(pairing.part(index));
        }
    }
    parted
}
