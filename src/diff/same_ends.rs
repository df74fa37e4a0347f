//! Finds the children with which two containers start and end alike, by comparing their bytes.
//! Most writes change one place, and the children on either side of it then need no further look.

use crate::document::Node;

/// Comparing blocks is many times faster than comparing bytes, and is exact enough.
const BLOCK: usize = 64;

/// How many children are the same, byte for byte, at each end. No child counts for both.
#[derive(Clone, Copy, Default)]
pub struct SameEnds {
    pub start: usize,
    pub end: usize,
}

impl SameEnds {
    /// Also counts the children of `left`. `right_starts` says where each child of `right` starts.
    pub fn of(left: Node, right: Node, right_starts: &[u32]) -> (Self, usize) {
        // A key can hide one of the same name at the other end.
        if left.has_hidden_keys() || right.has_hidden_keys() || !left.is_container_like(right) {
            return (Self::default(), left.children().count());
        }
        let (old, new) = (left.raw(), right.raw());
        let same_at_start = same_bytes(old.chunks_exact(BLOCK).zip(new.chunks_exact(BLOCK)));
        let same_at_end = same_bytes(old.rchunks_exact(BLOCK).zip(new.rchunks_exact(BLOCK)));
        let (left_span, right_span) = (left.span(), right.span());

        // A child is whole within the same bytes if the next one starts there.
        let is_in_same_bytes = |start: &u32| *start as usize - right_span.start < same_at_start;
        let start = right_starts
            .partition_point(is_in_same_bytes)
            .saturating_sub(1);
        let rest = &right_starts[start..];
        let offset = match start {
            0 => 0,
            _ => rest[0] as usize - right_span.start,
        };

        let mut count = start;
        for child in left.children_from(left_span.start + offset) {
            let to_end = left_span.end - child.start();
            if to_end <= same_at_end
                && let Ok(twin) = rest.binary_search(&((right_span.end - to_end) as u32))
            {
                let end = rest.len() - twin;
                return (Self { start, end }, count + end);
            }
            count += 1;
        }
        (Self { start, end: 0 }, count)
    }
}

fn same_bytes<'a>(blocks: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> usize {
    blocks.take_while(|(old, new)| old == new).count() * BLOCK
}
