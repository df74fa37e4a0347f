//! Says which child of one container is which child of another.

use std::collections::HashMap;

use fixedbitset::FixedBitSet;

use super::{Matching, arrays};
use crate::document::{Child, Node, hash};

/// Stands for no index. An `Option` would double the size of tables with millions of entries.
const NONE: u32 = u32::MAX;

/// The children of a left container, each with at most one partner in a right one.
pub struct Pairing<'a> {
    left: Node<'a>,
    right: Node<'a>,
    /// For each left child, the index of its partner.
    partners: Vec<u32>,
    /// Where each right child starts in its text.
    right_starts: Vec<u32>,
    right_paired: FixedBitSet,
}

impl<'a> Pairing<'a> {
    /// Pairs the fields of two objects by name, or the entries of two arrays as `matching` says.
    pub fn new(left: Node<'a>, right: Node<'a>, matching: Matching) -> Self {
        if left.is_object() {
            return Self::of_fields(left, right);
        }
        let mut pairing = Self::unpaired(left, right);
        arrays::pair(&mut pairing, matching);
        pairing
    }

    pub(super) fn of_fields(left: Node<'a>, right: Node<'a>) -> Self {
        let mut pairing = Self::unpaired(left, right);
        pairing.join_prefix(|child| child.key.unwrap_or(child.value).raw());
        pairing.join_by(|child| Some(hash(child.name())));
        pairing
    }

    pub fn unpaired(left: Node<'a>, right: Node<'a>) -> Self {
        let right_starts: Vec<_> = right.children().map(|child| child.start() as u32).collect();
        Self {
            left,
            right,
            partners: vec![NONE; left.children().count()],
            right_paired: FixedBitSet::with_capacity(right_starts.len()),
            right_starts,
        }
    }

    /// The same pairs, with left and right swapped.
    pub fn reversed(self) -> Self {
        let Self {
            left,
            right,
            partners,
            right_starts,
            ..
        } = self;
        // Reusing the table keeps the peak of memory down.
        let mut inverse = right_starts;
        inverse.fill(NONE);
        let mut paired = FixedBitSet::with_capacity(partners.len());
        for (index, partner) in partners.into_iter().enumerate() {
            if partner != NONE {
                inverse[partner as usize] = index as u32;
                paired.insert(index);
            }
        }
        Self {
            left: right,
            right: left,
            partners: inverse,
            right_starts: left.children().map(|child| child.start() as u32).collect(),
            right_paired: paired,
        }
    }

    /// Each left child, with the index of its partner.
    pub fn pairs(&self) -> impl Iterator<Item = (Child<'a>, Option<usize>)> + Clone {
        let partners = (0..self.left_count()).map(|index| self.partner(index));
        self.left.children().zip(partners)
    }

    pub fn partner(&self, left_index: usize) -> Option<usize> {
        let partner = self.partners[left_index];
        (partner != NONE).then_some(partner as usize)
    }

    pub fn right_child(&self, index: usize) -> Child<'a> {
        self.right.child_at(self.right_starts[index] as usize)
    }

    pub fn unpaired_right(&self) -> impl Iterator<Item = usize> {
        self.right_paired.zeroes()
    }

    /// The unpaired right children that stand directly before `index`, which may be the count.
    pub fn unpaired_before(&self, index: usize) -> std::ops::Range<usize> {
        let last_paired = (0..index).rfind(|&earlier| self.is_right_paired(earlier));
        last_paired.map_or(0, |paired| paired + 1)..index
    }

    pub fn is_right_paired(&self, index: usize) -> bool {
        self.right_paired.contains(index)
    }

    pub(super) fn left(&self) -> Node<'a> {
        self.left
    }

    pub(super) fn right(&self) -> Node<'a> {
        self.right
    }

    pub fn left_count(&self) -> usize {
        self.partners.len()
    }

    pub fn right_count(&self) -> usize {
        self.right_starts.len()
    }

    pub(super) fn is_of_arrays(&self) -> bool {
        self.left.is_array()
    }

    /// Whether the paired children are in the same order on both sides.
    pub fn keeps_order(&self) -> bool {
        self.partners
            .iter()
            .filter(|&&partner| partner != NONE)
            .is_sorted()
    }

    /// Whether one side has no unpaired child left.
    pub(super) fn is_complete(&self) -> bool {
        self.right_paired.is_full() || !self.partners.contains(&NONE)
    }

    pub fn join(&mut self, left_index: usize, right_index: usize) {
        self.partners[left_index] = right_index as u32;
        self.right_paired.insert(right_index);
    }

    /// Pairs the first children for as long as they have the same bytes, which needs no hashing.
    pub(super) fn join_prefix(&mut self, bytes: impl Fn(Child<'a>) -> &'a [u8]) {
        let both = self.left.children().zip(self.right.children());
        let length = both
            .take_while(|&(left, right)| bytes(left) == bytes(right))
            .count();
        for index in 0..length {
            self.join(index, index);
        }
    }

    /// Pairs the unpaired children that have the same identity, in their order.
    pub(super) fn join_by(&mut self, identity: impl Fn(Child<'a>) -> Option<u64>) {
        self.join_where(|_, child| identity(child), |_, child| identity(child));
    }

    /// Like `join_by`, with a function for each side that also gets the child's index.
    pub fn join_where(
        &mut self,
        left_identity: impl Fn(usize, Child<'a>) -> Option<u64>,
        right_identity: impl Fn(usize, Child<'a>) -> Option<u64>,
    ) {
        if self.is_complete() {
            return;
        }
        // Two halves need no padding beside a 32-bit value, which saves a quarter of the table.
        let halves = |identity: u64| [identity as u32, (identity >> 32) as u32];
        // The right children of each identity form a linked list, with the earliest first.
        let mut first = HashMap::with_hasher(foldhash::fast::FixedState::default());
        let mut next = vec![NONE; self.right_count()];
        for index in (0..self.right_count())
            .rev()
            .filter(|&index| !self.is_right_paired(index))
        {
            if let Some(identity) = right_identity(index, self.right_child(index)) {
                next[index] = first.insert(halves(identity), index as u32).unwrap_or(NONE);
            }
        }
        for (index, child) in self.left.children().enumerate() {
            if self.partner(index).is_none()
                && let Some(identity) = left_identity(index, child)
                && let Some(head) = first
                    .get_mut(&halves(identity))
                    .filter(|head| **head != NONE)
            {
                let partner = *head as usize;
                *head = next[partner];
                self.join(index, partner);
            }
        }
    }
}
