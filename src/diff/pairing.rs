//! Says which child of one container is which child of another.

use std::{collections::HashMap, ops::Range};

use fixedbitset::FixedBitSet;

use super::same_ends::SameEnds;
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
    same: SameEnds,
}

impl<'a> Pairing<'a> {
    pub(super) fn of_fields(left: Node<'a>, right: Node<'a>) -> Self {
        let mut pairing = Self::unpaired(left, right);
        pairing.join_prefix(|child| child.key.unwrap_or(child.value).raw());
        pairing.join_same_end();
        pairing.join_by(|child| Some(hash(child.name())));
        pairing
    }

    pub fn unpaired(left: Node<'a>, right: Node<'a>) -> Self {
        let right_starts: Vec<_> = right.children().map(|child| child.start() as u32).collect();
        let (same, left_count) = SameEnds::of(left, right, &right_starts);
        Self {
            left,
            right,
            same,
            partners: vec![NONE; left_count],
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
            same,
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
            same,
        }
    }

    /// Each left child, with the index of its partner.
    pub fn pairs(&self) -> impl Iterator<Item = (Child<'a>, Option<usize>)> + Clone {
        let partners = (0..self.left_count()).map(|index| self.partner(index));
        self.left.children().zip(partners)
    }

    /// The indexes of the left children, without those at either end that are unchanged and paired
    /// with their twins.
    pub(super) fn changed_range(&self) -> Range<usize> {
        let (left, right) = (self.left_count(), self.right_count());
        let is_twin = |left: usize, right: usize| self.partner(left) == Some(right);
        let start = (0..self.same.start).take_while(|&at| is_twin(at, at));
        let end = (1..=self.same.end).take_while(|back| is_twin(left - back, right - back));
        start.count()..left - end.count()
    }

    /// The left children in this range, with their indexes. It skips the start that both sides share.
    pub(super) fn left_children(
        &self,
        range: Range<usize>,
    ) -> impl Iterator<Item = (usize, Child<'a>)> + Clone + use<'a> {
        let first = range.start.min(self.same.start);
        let offset = match first {
            0 => 0,
            _ => self.right_starts[first] as usize - self.right.span().start,
        };
        let children = self.left.children_from(self.left.span().start + offset);
        (first..range.end).zip(children).skip(range.start - first)
    }

    /// The children that stand in the same place on both sides, after the start that they share.
    pub fn side_by_side(&self) -> impl Iterator<Item = (Child<'a>, Child<'a>)> {
        let (left, right) = (self.left_count(), self.right_count());
        let same_end = if left == right { self.same.end } else { 0 };
        self.left_children(self.same.start..left.min(right) - same_end)
            .map(|(index, child)| (child, self.right_child(index)))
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
    pub fn unpaired_before(&self, index: usize) -> Range<usize> {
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

    /// Undoes a pair, and returns its indexes.
    pub fn part(&mut self, left_index: usize) -> Option<(usize, usize)> {
        let partner = self.partner(left_index)?;
        self.partners[left_index] = NONE;
        self.right_paired.remove(partner);
        Some((left_index, partner))
    }

    /// Undoes the pairs of changed children for which `are_two` holds, and returns their indexes.
    pub fn part_where(
        &mut self,
        are_two: impl Fn(Node<'a>, Node<'a>) -> bool,
    ) -> Vec<(usize, usize)> {
        self.part_where_at(|_, old, new| are_two(old, new))
    }

    /// The same, and `are_two` gets the left child's index too.
    pub fn part_where_at(
        &mut self,
        are_two: impl Fn(usize, Node<'a>, Node<'a>) -> bool,
    ) -> Vec<(usize, usize)> {
        let mut parted = Vec::new();
        for (index, old) in self.left_children(self.changed_range()) {
            let new = self.partner(index).map(|new| self.right_child(new).value);
            if new.is_some_and(|new| old.value.raw() != new.raw() && are_two(index, old.value, new))
            {
                parted.extend(self.part(index));
            }
        }
        parted
    }

    /// Pairs the first children for as long as they have the same bytes, which needs no hashing.
    pub(super) fn join_prefix(&mut self, bytes: impl Fn(Child<'a>) -> &'a [u8]) {
        let difference = self
            .side_by_side()
            .position(|(left, right)| bytes(left) != bytes(right));
        let shorter = self.left_count().min(self.right_count());
        for index in 0..difference.map_or(shorter, |at| self.same.start + at) {
            self.join(index, index);
        }
    }

    /// Pairs the last children that have the same bytes, as far back as they are unpaired.
    pub(super) fn join_same_end(&mut self) {
        for back in 1..=self.same.end {
            let (left, right) = (self.left_count() - back, self.right_count() - back);
            if self.partner(left).is_some() || self.is_right_paired(right) {
                break;
            }
            self.join(left, right);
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
        for (index, child) in self.left_children(self.changed_range()) {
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
