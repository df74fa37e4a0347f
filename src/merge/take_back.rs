//! Builds the version that a diff leads to when some of its changes are left out.

use fixedbitset::FixedBitSet;

use crate::{
    diff::{Diff, Matching, Pairing},
    document::{Builder, Node, Path, Step, Tree},
    policy::Policy,
    rules::Undo,
};

pub fn take_back(diff: Diff, undo: &Undo) -> Tree {
    let mut writer = Writer {
        policy: diff.policy,
        undo,
        path: Path::default(),
        json: Builder::default(),
    };
    writer.value(Some(diff.old), diff.new);
    // Its parts are valid and stay at their depth, so this does not fail.
    writer
        .json
        .finish()
        .unwrap_or_else(|_| diff.old.tree().clone())
}

struct Writer<'a> {
    policy: &'a Policy,
    undo: &'a Undo,
    /// In the old version, as the diff has it.
    path: Path<'a>,
    json: Builder,
}

impl<'a> Writer<'a> {
    fn value(&mut self, old: Option<Node<'a>>, new: Node<'a>) {
        match old {
            Some(old) if self.undo.restores(old) || self.undo.discards(new) => self.json.value(old),
            _ if !new.is_container() || !self.undo.reaches_into(old, new) => self.json.value(new),
            Some(old) if old.is_container_like(new) => self.changed_container(old, new),
            _ => self.added_container(new),
        }
    }

    /// A child that comes back goes in front of the one that followed it before.
    fn changed_container(&mut self, old: Node<'a>, new: Node<'a>) {
        let new_to_old = Pairing::new(old, new, Matching::at(self.policy, &self.path)).reversed();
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
                self.json.key_of(child);
                self.path.push(Step::to(child, old_index));
                self.value(Some(new_to_old.right_child(old_index).value), child.value);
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

    /// Lines of text that went together come back together, as a task does with its notes.
    fn restore_before(&mut self, new_to_old: &Pairing, anchors: &FixedBitSet, old_index: usize) {
        let start = (0..old_index)
            .rfind(|&earlier| anchors.contains(earlier))
            .map_or(0, |anchor| anchor + 1);
        let removed = (start..old_index).filter(|&index| !new_to_old.is_right_paired(index));
        let removed = removed.map(|index| new_to_old.right_child(index));
        let restores_all = self.policy.has_lines_at(self.path.steps())
            && removed.clone().any(|child| self.undo.restores(child.value));
        for child in removed {
            if restores_all || self.undo.restores(child.value) {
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
