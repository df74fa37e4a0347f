//! Works out the indexes for the `move` operations that reorder an array.

use super::Pairing;

/// Sorts by insertion: each surviving entry in turn moves in front of the earlier ones that come
/// after it in the new array. A Fenwick tree counts those, so that the time is not quadratic.
pub struct Moves {
    counts: Vec<u32>,
}

impl Moves {
    /// Nothing if the entries are in order already.
    pub fn needed_by(pairing: &Pairing) -> Option<Self> {
        (!pairing.keeps_order()).then(|| Self {
            counts: vec![0; pairing.right_count() + 1],
        })
    }

    /// Takes the next entry's index in the new array, and returns its index among those so far.
    pub fn place(&mut self, new_index: usize) -> usize {
        let mut earlier = 0;
        let mut at = new_index;
        while at > 0 {
            earlier += self.counts[at] as usize;
            at &= at - 1;
        }
        at = new_index + 1;
        while at < self.counts.len() {
            self.counts[at] += 1;
            at += at & at.wrapping_neg();
        }
        earlier
    }
}
