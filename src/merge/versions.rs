//! What goes into a merge.

use crate::document::Node;

#[derive(Clone, Copy)]
pub struct Versions<'a> {
    /// With no base, all that theirs has counts as added, and it removes and replaces nothing.
    pub base: Option<Node<'a>>,
    pub ours: Node<'a>,
    pub theirs: Node<'a>,
}

impl<'a> Versions<'a> {
    pub fn on(self, side: Side) -> Node<'a> {
        match side {
            Side::Ours => self.ours,
            Side::Theirs => self.theirs,
        }
    }

    /// Whether this side is the base, byte for byte.
    pub fn is_untouched(self, side: Side) -> bool {
        self.base
            .is_some_and(|base| base.raw() == self.on(side).raw())
    }

    pub fn is_unchanged(self, side: Side) -> bool {
        self.base
            .is_some_and(|base| base.has_same_value(self.on(side)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Ours,
    Theirs,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Ours, Self::Theirs];

    pub fn other(self) -> Self {
        match self {
            Self::Ours => Self::Theirs,
            Self::Theirs => Self::Ours,
        }
    }
}

/// How conflicts are settled.
#[derive(Clone, Copy)]
pub struct Settlement {
    pub winner: Side,
    /// Whether two tasks that may be one are both kept. The merge driver has a person to ask.
    pub keeps_both: bool,
}
