//! Builds the version that a diff leads to when some of its changes are left out.

use fixedbitset::FixedBitSet;

use super::{
    combine::tidy,
    line_rows::LineRows,
    lines::LineMerger,
    merged::Merged,
    replace::built,
    restored_lines::RestoredLines,
    versions::{Settlement, Side, Versions},
};
use crate::{
    diff::{Diff, Matching, Pairing},
    document::{Builder, Child, Node, Path, Step},
    policy::Policy,
    rules::Undo,
    task::may_be_two_tasks,
};

pub fn take_back(diff: Diff, undo: &Undo) -> Merged {
    let mut writer = Writer {
        policy: diff.policy,
        undo,
        path: Path::default(),
        json: Builder::default(),
        merged: Merged::of(diff.old.tree()),
    };
    writer.value(Some(diff.old), diff.new);
    let mut merged = writer.merged;
    merged.tree = built(writer.json.into_json(), diff.old.tree());
    tidy(diff.policy, diff.old, diff.new, &mut merged);
    merged
}

struct Writer<'a> {
    policy: &'a Policy,
    undo: &'a Undo,
    /// In the old version, as the diff has it.
    path: Path<'a>,
    json: Builder,
    merged: Merged,
}

impl<'a> Writer<'a> {
    fn value(&mut self, old: Option<Node<'a>>, new: Node<'a>) {
        match old {
            Some(old) if self.undo.restores(old) || self.undo.discards(new) => self.json.value(old),
            _ if !new.is_container() || !self.undo.reaches_into(old, Some(new)) => {
                self.json.value(new)
            }
            Some(old) if self.policy.has_lines_at(self.path.steps()) && new.is_array() => {
                self.lines(old, new)
            }
            Some(old) if old.is_container_like(new) => self.changed_container(old, new),
            _ => self.added_container(new),
        }
    }

    /// This is a merge in which the old version holds on to some of its lines.
    fn lines(&mut self, old: Node<'a>, new: Node<'a>) {
        let versions = Versions {
            base: Some(old),
            ours: old,
            theirs: new,
        };
        let settlement = Settlement {
            winner: Side::Theirs,
            keeps_both: true,
        };
        let lines = LineRows::new(versions, Matching::at(self.policy, &self.path));
        let restored = RestoredLines::new(&lines, self.undo);
        LineMerger::write(
            &lines,
            &restored,
            settlement,
            &mut self.json,
            &mut self.merged,
        );
    }

    /// A child that comes back goes in front of the one that followed it before.
    fn changed_container(&mut self, old: Node<'a>, new: Node<'a>) {
        let new_to_old = Matching::at(self.policy, &self.path)
            .pair(old, new)
            .reversed();
        let anchors = anchors(&new_to_old);
        let is_anchor = |index: usize| {
            new_to_old
                .partner(index)
                .is_some_and(|old| anchors.contains(old))
        };
        let last_anchor = (0..new_to_old.left_count()).rfind(|&index| is_anchor(index));
        self.json.open(new.kind());
        if last_anchor.is_none() {
            self.restore_before(&new_to_old, &anchors, new_to_old.right_count());
        }
        for (index, (child, old_index)) in new_to_old.pairs().enumerate() {
            if let Some(old_index) = old_index {
                if is_anchor(index) {
                    self.restore_before(&new_to_old, &anchors, old_index);
                }
                self.path.push(Step::to(child, old_index));
                self.changed_child(new_to_old.right_child(old_index).value, child);
                self.path.pop();
            } else if !self.undo.discards(child.value) {
                self.json.key_of(child);
                self.value(None, child.value);
            }
            if Some(index) == last_anchor {
                self.restore_before(&new_to_old, &anchors, new_to_old.right_count());
            }
        }
        self.json.close(new.kind());
    }

    /// What one task has lost is not given to another, so it comes back whole beside that one.
    fn changed_child(&mut self, old: Node<'a>, new: Child<'a>) {
        self.json.key_of(new);
        if new.key.is_none()
            && self.undo.reaches_into(Some(old), None)
            && may_be_two_tasks(old, new.value)
        {
            self.json.value(old);
            self.value(None, new.value);
        } else {
            self.value(Some(old), new.value);
        }
    }

    fn restore_before(&mut self, new_to_old: &Pairing, anchors: &FixedBitSet, old_index: usize) {
        let start = (0..old_index)
            .rfind(|&earlier| anchors.contains(earlier))
            .map_or(0, |anchor| anchor + 1);
        for index in (start..old_index).filter(|&index| !new_to_old.is_right_paired(index)) {
            let child = new_to_old.right_child(index);
            if self.undo.restores(child.value) {
                self.json.child(child);
            }
        }
    }

    fn added_container(&mut self, new: Node<'a>) {
        self.json.open(new.kind());
        for child in new.children() {
            if !self.undo.discards(child.value) {
                self.json.key_of(child);
                self.value(None, child.value);
            }
        }
        self.json.close(new.kind());
    }
}

/// The old children that are kept, but for any that has moved away from its neighbours by itself.
fn anchors(new_to_old: &Pairing) -> FixedBitSet {
    let mut anchors = FixedBitSet::with_capacity(new_to_old.right_count());
    let mut kept = (0..new_to_old.left_count())
        .filter_map(|index| new_to_old.partner(index))
        .peekable();
    let mut previous = None;
    while let Some(index) = kept.next() {
        let next = kept.peek().copied().unwrap_or(usize::MAX);
        let has_moved = previous < Some(next) && (Some(index) < previous || index > next);
        if !has_moved {
            anchors.insert(index);
            previous = Some(index);
        }
    }
    anchors
}
