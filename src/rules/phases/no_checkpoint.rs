//! `no-checkpoint`: the run has finished, and has nothing to show for it.

use super::change::PhaseChange;
use crate::{document::Node, policy::Rule, rules::findings::Findings};

/// `holder` is the new version of the object with the sequence's field.
pub fn check(change: &PhaseChange, holder: Node, findings: &mut Findings) {
    let end = change.sequence.end();
    if let Some(key) = &change.sequence.checkpoints
        && change.before.position < end
        && change.position_after() == end
        && holder.get(key).is_none_or(Node::is_blank)
    {
        change.report_move(
            Rule::NoCheckpoint,
            &format!("the run is finished, but `{key}` is empty"),
            findings,
        );
    }
}
