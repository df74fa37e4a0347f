//! The difference between two versions, as a JSON Patch (RFC 6902). The rules, salvage, the log and
//! `show` all read this one diff.
//!
//! json-patch compares arrays by index and needs whole trees. So the children of each container are
//! paired first, those with equal bytes are passed over, and json-patch compares the rest one pair
//! at a time. Changes are visited as they are found and never collected, so a diff of millions of
//! them takes no more memory than a small one.

mod arrays;
mod lines;
mod moves;
mod pairing;
mod patch;
mod same_ends;
#[cfg(test)]
mod tests;
mod words;

use std::ops::ControlFlow;

use json_patch::PatchOperation;
use serde_json::Value;

use self::moves::Moves;
pub use self::{
    arrays::{Matching, name_of},
    pairing::Pairing,
    patch::{ClippedPatch, StoredPatch},
    words::Words,
};
use crate::{
    document::{Child, Kind, Node, Path, Step},
    policy::Policy,
};

#[derive(Clone, Copy)]
pub struct Diff<'a> {
    /// It says which arrays hold records, and by which key.
    pub policy: &'a Policy,
    pub old: Node<'a>,
    pub new: Node<'a>,
}

#[derive(Clone, Copy)]
pub enum Operation<'a> {
    Add(Child<'a>),
    Remove(Child<'a>),
    Replace {
        old: Node<'a>,
        new: Node<'a>,
    },
    /// An entry goes to an earlier index of its array.
    Move {
        entry: Node<'a>,
        to: usize,
    },
    /// Not part of the patch. It follows the operations inside an object or an array, for the rules
    /// that judge one as a whole.
    Within {
        old: Node<'a>,
        new: Node<'a>,
    },
}

/// One operation, and where it happens.
#[derive(Clone, Copy)]
pub struct Change<'a, 'walk> {
    pub operation: Operation<'a>,
    pub location: &'walk Location<'a>,
}

/// One place in both versions. The three paths differ below an array whose entries have shifted.
#[derive(Default)]
pub struct Location<'a> {
    pub old: Path<'a>,
    pub new: Path<'a>,
    /// The path once the patch's earlier operations have been applied.
    pub patch: Path<'a>,
    /// The old and new version of each container on the way here, from the root down.
    pub parents: Vec<(Node<'a>, Node<'a>)>,
}

impl<'a> Change<'a, '_> {
    /// The old and new value, if something is at this place in both versions.
    pub fn values(&self) -> Option<(Node<'a>, Node<'a>)> {
        match self.operation {
            Operation::Replace { old, new } | Operation::Within { old, new } => Some((old, new)),
            _ => None,
        }
    }
}

impl<'a> Diff<'a> {
    pub fn new(policy: &'a Policy, old: Node<'a>, new: Node<'a>) -> Self {
        Self { policy, old, new }
    }

    /// Visits the changes in the order of the patch, until `visit` breaks.
    pub fn try_for_each(self, mut visit: impl FnMut(Change<'a, '_>) -> ControlFlow<()>) {
        let mut walk = Walk {
            policy: self.policy,
            location: Location::default(),
            visited: 0,
            visit: &mut visit,
        };
        let root = |value| Some(Child { key: None, value });
        _ = walk.compare(root(self.old), root(self.new));
    }

    pub fn for_each(self, mut visit: impl FnMut(Change<'a, '_>)) {
        self.try_for_each(|change| {
            visit(change);
            ControlFlow::Continue(())
        });
    }

    /// How many operations the patch has, counted up to `most`.
    pub fn count(self, most: usize) -> usize {
        let mut count = 0;
        self.try_for_each(|change| {
            if count == most {
                return ControlFlow::Break(());
            }
            if !matches!(change.operation, Operation::Within { .. }) {
                count += 1;
            }
            ControlFlow::Continue(())
        });
        count
    }

    pub fn is_empty(self) -> bool {
        self.count(1) == 0
    }
}

struct Walk<'a, 'visit> {
    policy: &'a Policy,
    location: Location<'a>,
    visited: usize,
    visit: &'visit mut dyn FnMut(Change<'a, '_>) -> ControlFlow<()>,
}

impl<'a> Walk<'a, '_> {
    fn emit(&mut self, operation: Operation<'a>) -> ControlFlow<()> {
        self.visited += 1;
        (self.visit)(Change {
            operation,
            location: &self.location,
        })
    }

    fn compare(&mut self, old: Option<Child<'a>>, new: Option<Child<'a>>) -> ControlFlow<()> {
        if let Some(operation) = operation(old, new) {
            return self.emit(operation);
        }
        let Some((old, new)) = old.zip(new).map(|(old, new)| (old.value, new.value)) else {
            return ControlFlow::Continue(());
        };
        if !old.is_container() {
            return ControlFlow::Continue(());
        }
        let visited_before = self.visited;
        self.location.parents.push((old, new));
        self.compare_children(old, new)?;
        self.location.parents.pop();
        if self.visited > visited_before {
            self.emit(Operation::Within { old, new })?;
        }
        ControlFlow::Continue(())
    }

    /// Changes, removes and moves the old children in their order, and then adds the new ones.
    fn compare_children(&mut self, old: Node<'a>, new: Node<'a>) -> ControlFlow<()> {
        let pairing = Pairing::new(old, new, Matching::at(self.policy, &self.location.old));
        let mut moves = Moves::needed_by(&pairing);
        let range = match moves {
            Some(_) => 0..pairing.left_count(),
            None => pairing.changed_range(),
        };
        let mut kept = range.start;
        for (old_index, child) in pairing.left_children(range) {
            let Some(new_index) = pairing.partner(old_index) else {
                self.enter(child, [old_index, kept, kept]);
                self.compare(Some(child), None)?;
                self.leave();
                continue;
            };
            let successor = pairing.right_child(new_index);
            let differs = child.value.raw() != successor.value.raw();
            let destination = moves.as_mut().map_or(kept, |moves| moves.place(new_index));
            if differs || destination != kept {
                self.enter(child, [old_index, new_index, kept]);
                if differs {
                    self.compare(Some(child), Some(successor))?;
                }
                if destination != kept {
                    self.emit(Operation::Move {
                        entry: child.value,
                        to: destination,
                    })?;
                }
                self.leave();
            }
            kept += 1;
        }
        for new_index in pairing.unpaired_right() {
            let child = pairing.right_child(new_index);
            self.enter(child, [new_index; 3]);
            self.compare(None, Some(child))?;
            self.leave();
        }
        ControlFlow::Continue(())
    }

    fn enter(&mut self, child: Child<'a>, [old, new, patch]: [usize; 3]) {
        self.location.old.push(Step::to(child, old));
        self.location.new.push(Step::to(child, new));
        self.location.patch.push(Step::to(child, patch));
    }

    fn leave(&mut self) {
        self.location.old.pop();
        self.location.new.pop();
        self.location.patch.pop();
    }
}

/// What json-patch does to turn one side of a pair into the other. It sees containers empty, so for
/// two of a kind it does nothing, and their children are then paired in turn.
fn operation<'a>(old: Option<Child<'a>>, new: Option<Child<'a>>) -> Option<Operation<'a>> {
    let shallow = |child: Child| match child.value.kind() {
        Kind::Object => Value::Object(Default::default()),
        Kind::Array => Value::Array(Vec::new()),
        _ => child.value.to_value(),
    };
    let side = |child: Option<Child>| Value::from_iter(child.map(shallow));
    Some(match json_patch::diff(&side(old), &side(new)).first()? {
        PatchOperation::Add(_) => Operation::Add(new?),
        PatchOperation::Remove(_) => Operation::Remove(old?),
        _ => Operation::Replace {
            old: old?.value,
            new: new?.value,
        },
    })
}
