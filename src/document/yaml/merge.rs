//! Carries out `<<`, which gives a map the fields of other maps that it does not have itself.

use std::{collections::HashSet, ops::Range};

use granit_parser::Marker;

use super::{errors, output::Output};
use crate::document::{Node, ParseError, Tree};

/// The most `<<` keys in one map. More than one is already unusual.
pub const MAX_KEYS: usize = 1000;
/// Merging needs a copy of the maps and a table of their keys, so their size is bounded.
const MAX_MERGED_BYTES: usize = 512 << 10;

/// Whether this JSON is a map or a list that starts with one. Otherwise `<<` is a key like any.
pub fn can_merge(value: &[u8]) -> bool {
    value.starts_with(b"{") || value.starts_with(b"[{")
}

/// Adds to the unclosed map at `start`. Its own fields win, and then those of the earliest source.
pub fn add_fields(
    output: &mut Output,
    start: usize,
    sources: &[Range<usize>],
    at: Marker,
) -> Result<(), ParseError> {
    let size = output.since(start).len() + sources.iter().map(Range::len).sum::<usize>();
    if size > MAX_MERGED_BYTES {
        let cause = format!("a map of over {} KiB that uses <<", MAX_MERGED_BYTES >> 10);
        return Err(errors::malformed(&cause, at));
    }
    output.count_reread(size)?;

    let own = Tree::parse([output.since(start), b"}"].concat().into())?;
    let sources = sources
        .iter()
        .map(|source| Tree::parse(output.aside(source.clone()).to_vec().into()))
        .collect::<Result<Vec<_>, _>>()?;
    // All keys were escaped in the same way, so equal names have equal bytes.
    let own_keys = own.root().children().filter_map(|field| field.key);
    let mut keys: HashSet<_> = own_keys.map(Node::raw).collect();
    for source in sources.iter().map(Tree::root) {
        let single = source.is_object().then_some(source);
        for map in single.into_iter().chain(source.entries()) {
            if !map.is_object() {
                return Err(errors::malformed("<< with an entry that is not a map", at));
            }
            for field in map.children() {
                if let Some(key) = field.key
                    && keys.insert(key.raw())
                {
                    output.separate()?;
                    output.write(key.raw())?;
                    output.write(b":")?;
                    output.write(field.value.raw())?;
                }
            }
        }
    }
    Ok(())
}
