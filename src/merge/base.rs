//! Finds the version that a write was made from.

use crate::{diff::Diff, document::Node, policy::Policy};

/// Versions that differ by more changes than this count as equally far apart.
const FAR: usize = 10_000;

pub struct Nearest {
    pub index: usize,
    /// Whether the last candidate was as near as any, so that an older one could be nearer still.
    pub is_open_ended: bool,
}

/// The candidate from which the fewest changes lead to `write`. Of equals, it is the first.
pub fn nearest<'a>(
    policy: &Policy,
    write: Node,
    candidates: impl IntoIterator<Item = Node<'a>>,
) -> Option<Nearest> {
    let (mut found, mut fewest) = (None, FAR);
    for (index, candidate) in candidates.into_iter().enumerate() {
        let changes = Diff::new(policy, candidate, write).count(fewest + 1);
        let nearest = found.get_or_insert(Nearest {
            index,
            is_open_ended: false,
        });
        nearest.is_open_ended = changes <= fewest;
        if changes < fewest {
            nearest.index = index;
            fewest = changes;
        }
    }
    found
}
