//! The difference between two versions, as a JSON Patch (RFC 6902). The rules, salvage, the log and
//! `show` all read this one diff.
//!
//! json-patch compares arrays by index and needs whole trees. So the children of each container are
//! paired first, those with equal bytes are set aside, and json-patch makes the operations for what
//! is left of each object. Changes are visited as they are found and never collected, so a diff of
//! millions of them takes no more memory than a small one.

mod arrays;
mod blocks;
mod change;
mod fields;
mod lines;
mod moves;
mod nesting;
mod pairing;
mod patch;
mod same_ends;
#[cfg(test)]
mod tests;
mod walk;

pub use self::{
    arrays::Matching,
    change::{Change, Location, Operation},
    pairing::Pairing,
    patch::{ClippedPatch, StoredPatch},
    walk::Diff,
};
