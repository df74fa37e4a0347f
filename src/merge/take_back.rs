//! Builds the version that a diff leads to when some of its changes are left out.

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
        let last_kept =
            (0..new_to_old.left_count()).rfind(|&index| new_to_old.partner(index).is_some());
        self.json.open(new.kind());
        if last_kept.is_none() {
            self.restore_before(&new_to_old, new_to_old.right_count());
        }
        for (index, (child, old_index)) in new_to_old.pairs().enumerate() {
            if let Some(old_index) = old_index {
                self.restore_before(&new_to_old, old_index);
                self.json.key_of(child);
                self.path.push(Step::to(child, old_index));
                self.value(Some(new_to_old.right_child(old_index).value), child.value);
                self.path.pop();
            } else if !self.undo.discards(child.value) {
                self.json.key_of(child);
                self.value(None, child.value);
            }
            if Some(index) == last_kept {
                self.restore_before(&new_to_old, new_to_old.right_count());
            }
        }
        self.json.close(new.kind());
    }

    fn restore_before(&mut self, new_to_old: &Pairing, old_index: usize) {
        for removed in new_to_old.unpaired_before(old_index) {
            let removed = new_to_old.right_child(removed);
            if self.undo.restores_removed(removed.value) {
                self.json.child(removed);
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
