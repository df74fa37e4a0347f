//! Walks two versions side by side, and visits each change.

use std::ops::ControlFlow;

use super::{
    Change, Location, Matching, Operation, Pairing,
    fields::{self, Field},
    moves::Moves,
};
use crate::{
    document::{Child, Node, Step},
    policy::Policy,
};

/// json-patch gets this many changed fields of an object at a time, since it needs copies of them.
const FIELDS_AT_ONCE: usize = 256;

#[derive(Clone, Copy)]
pub struct Diff<'a> {
    /// It says which arrays hold records, and by which key.
    pub policy: &'a Policy,
    pub old: Node<'a>,
    pub new: Node<'a>,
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
        _ = walk.compare(self.old, self.new);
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

    fn compare(&mut self, old: Node<'a>, new: Node<'a>) -> ControlFlow<()> {
        if !old.is_container_like(new) {
            if fields::shallow(old) != fields::shallow(new) {
                self.emit(Operation::Replace { old, new })?;
            }
            return ControlFlow::Continue(());
        }
        let visited_before = self.visited;
        let pairing = Matching::at(self.policy, &self.location.old).pair(old, new);
        self.location.parents.push((old, new));
        if old.is_object() {
            self.compare_fields(pairing)?;
        } else {
            self.compare_entries(pairing)?;
        }
        self.location.parents.pop();
        if self.visited > visited_before {
            self.emit(Operation::Within { old, new })?;
        }
        ControlFlow::Continue(())
    }

    /// Changes and removes the old fields in their order, and then adds the new ones.
    fn compare_fields(&mut self, pairing: Pairing<'a>) -> ControlFlow<()> {
        let old_fields = pairing.left_children(pairing.changed_range());
        let old_fields = old_fields.map(|(index, old)| Field {
            old: Some(old),
            new: pairing.partner(index).map(|new| pairing.right_child(new)),
        });
        let new_fields = pairing.unpaired_right().map(|index| Field {
            old: None,
            new: Some(pairing.right_child(index)),
        });
        let bytes = |field: Option<Child<'a>>| field.map(|field| field.value.raw());
        let mut changed = old_fields
            .chain(new_fields)
            .filter(|field| bytes(field.old) != bytes(field.new));
        loop {
            let batch: Vec<_> = changed.by_ref().take(FIELDS_AT_ONCE).collect();
            for (field, operation) in batch.iter().zip(fields::operations(&batch)) {
                self.visit_field(*field, operation)?;
            }
            if batch.len() < FIELDS_AT_ONCE {
                return ControlFlow::Continue(());
            }
        }
    }

    fn visit_field(&mut self, field: Field<'a>, own: Option<Operation<'a>>) -> ControlFlow<()> {
        let Some(child) = field.old.or(field.new) else {
            return ControlFlow::Continue(());
        };
        self.enter(child, [0; 3]);
        if let Some(operation) = own {
            self.emit(operation)?;
        } else if let Some(new) = field.new {
            self.compare(child.value, new.value)?;
        }
        self.leave();
        ControlFlow::Continue(())
    }

    /// Changes, removes and moves the old entries in their order, and then adds the new ones.
    fn compare_entries(&mut self, pairing: Pairing<'a>) -> ControlFlow<()> {
        let mut moves = Moves::needed_by(&pairing);
        let range = match moves {
            Some(_) => 0..pairing.left_count(),
            None => pairing.changed_range(),
        };
        let mut kept = range.start;
        for (old_index, child) in pairing.left_children(range) {
            let Some(new_index) = pairing.partner(old_index) else {
                self.enter(child, [old_index, kept, kept]);
                self.emit(Operation::Remove(child))?;
                self.leave();
                continue;
            };
            let successor = pairing.right_child(new_index);
            let differs = child.value.raw() != successor.value.raw();
            let destination = moves.as_mut().map_or(kept, |moves| moves.place(new_index));
            if differs || destination != kept {
                self.enter(child, [old_index, new_index, kept]);
                if differs {
                    self.compare(child.value, successor.value)?;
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
            self.emit(Operation::Add(child))?;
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
