//! One operation of a diff, and its place in both versions.

use crate::document::{Child, Node, Path};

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
