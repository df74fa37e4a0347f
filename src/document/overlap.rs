//! Finds what a new text has in common with an earlier one at either end. That need not be read
//! again, so a small change to a large file takes little more time than comparing the bytes.

use std::ops::Range;

/// At least this many bytes are the same at the start of both texts, and at their end.
pub struct Overlap {
    pub start: usize,
    pub end: usize,
    old_length: usize,
    new_length: usize,
}

impl Overlap {
    pub fn of(old: &[u8], new: &[u8]) -> Self {
        // Comparing blocks is many times faster than comparing bytes, and is exact enough.
        const BLOCK: usize = 64;
        let is_same = |(old, new): &(&[u8], &[u8])| old == new;
        let from_start = old.chunks_exact(BLOCK).zip(new.chunks_exact(BLOCK));
        let from_end = old.rchunks_exact(BLOCK).zip(new.rchunks_exact(BLOCK));
        Self {
            start: from_start.take_while(is_same).count() * BLOCK,
            end: from_end.take_while(is_same).count() * BLOCK,
            old_length: old.len(),
            new_length: new.len(),
        }
    }

    /// For an offset in the new text, the part of the old text that is the same from there on.
    pub fn same_from(&self, at: usize) -> Option<Range<usize>> {
        let rest = self.new_length - at;
        if rest <= self.end {
            Some(self.old_length - rest..self.old_length)
        } else {
            (at < self.start).then_some(at..self.start)
        }
    }
}
