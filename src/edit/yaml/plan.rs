//! Says which entries of a collection stay, change, come and go, and in which order.

use std::collections::HashSet;

use fixedbitset::FixedBitSet;

use super::outline::{Entry, Style};
use crate::{
    diff::{Matching, Pairing},
    document::{Kind, Node, hash},
};

/// `index` counts the entries of the old text. `old` and `new` are for `Node::child_at`.
#[derive(Clone, Copy)]
pub enum Step {
    Keep { index: u32 },
    Change { index: u32, old: u32, new: u32 },
    Add { new: u32 },
}

impl Step {
    pub fn index(self) -> Option<usize> {
        match self {
            Self::Keep { index } | Self::Change { index, .. } => Some(index as usize),
            Self::Add { .. } => None,
        }
    }
}

pub struct Plan {
    /// One for each entry of the new text.
    pub steps: Vec<Step>,
    /// The entries of the old text that have a step.
    pub survivors: FixedBitSet,
}

impl Plan {
    pub fn new(entries: &[&Entry], old: Node, new: Node) -> Self {
        let pairing = Matching::ContentOrPlace.pair(old, new).reversed();
        let (visible, unseen) = sort_entries(entries, old, &pairing);
        let mut unseen = unseen.into_iter().peekable();
        let mut steps = Vec::with_capacity(pairing.left_count());
        let mut next_index = 0;
        for (child, partner) in pairing.pairs() {
            let index = partner.and_then(|partner| visible.get(partner).copied());
            next_index = index.unwrap_or(next_index);
            while let Some(index) = unseen.next_if(|&index| index <= next_index) {
                steps.push(Step::Keep { index });
                next_index = next_index.max(index + 1);
            }
            let old_child = partner.map(|partner| pairing.right_child(partner));
            let new = child.start() as u32;
            match (index, old_child) {
                (Some(index), Some(old_child)) => {
                    let old = old_child.start() as u32;
                    steps.push(Step::Change { index, old, new });
                    next_index = index + 1;
                }
                // A field that comes from `<<` needs an entry only if it is to differ.
                (None, Some(merged)) if merged.value.has_same_value(child.value) => {}
                _ => steps.push(Step::Add { new }),
            }
        }
        steps.extend(unseen.map(|index| Step::Keep { index }));
        let mut survivors = FixedBitSet::with_capacity(entries.len());
        survivors.extend(steps.iter().filter_map(|step| step.index()));
        Self { steps, survivors }
    }

    /// Whether no entry comes, goes or moves.
    pub fn is_in_place(&self) -> bool {
        let indexes = self.steps.iter().map(|step| step.index());
        indexes.eq((0..self.survivors.len()).map(Some))
    }

    /// The removed entries that stood directly before `index`, which may be the count.
    pub fn removed_before(&self, index: usize) -> std::ops::Range<usize> {
        let survivor = (0..index).rfind(|&earlier| self.survivors.contains(earlier));
        survivor.map_or(0, |survivor| survivor + 1)..index
    }
}

/// Whether the text of the old value can stay as it is.
pub fn is_unchanged(entry: &Entry, old: Node, new: Node) -> bool {
    let ignores_spelling =
        old.kind() == Kind::String || matches!(entry.style, Style::Alias | Style::Pair);
    old.raw() == new.raw() || (ignores_spelling && old.has_same_value(new))
}

/// The indexes of the entries that are children of `old`, and of those that stay though they are
/// not: `<<`, and a key that a later one hides. That must go if the later one does, or it would
/// take its place.
fn sort_entries(entries: &[&Entry], old: Node, new_to_old: &Pairing) -> (Vec<u32>, Vec<u32>) {
    let mut removed = HashSet::new();
    if old.has_hidden_keys() {
        let indexes = new_to_old.unpaired_right();
        removed.extend(indexes.map(|index| hash(new_to_old.right_child(index).name())));
    }
    let (mut visible, mut unseen) = (Vec::new(), Vec::new());
    let mut children = old.written_children();
    for (index, entry) in (0..).zip(entries) {
        if entry.is_merge {
            unseen.push(index);
        } else if let Some(child) = children.next() {
            if !child.is_hidden() {
                visible.push(index);
            } else if !removed.contains(&hash(child.name())) {
                unseen.push(index);
            }
        }
    }
    (visible, unseen)
}
