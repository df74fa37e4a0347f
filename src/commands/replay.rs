//! Makes an earlier change to the file as it is now, so that the work since then stays.

use crate::{
    document::Document,
    error::{Error, Result},
    guard::Situation,
    merge::{self, Merged, Side, Texts, Versions},
};

/// The last good version, changed as `from` was changed into `to`. Where later work changed the same
/// value, `to` has its way, and the second result says so.
pub fn replay(
    situation: &Situation,
    from: Option<&Document>,
    to: Document,
) -> Result<(Document, Merged)> {
    let current = situation.last_good()?.document;
    if from.is_some_and(|from| current.bytes() == from.bytes()) || current.bytes() == to.bytes() {
        let merged = Merged::of(to.tree());
        return Ok((to, merged));
    }
    let versions = Versions {
        base: from.map(Document::root),
        ours: current.root(),
        theirs: to.root(),
    };
    let mut merged = merge::combine(&situation.policy, versions, Side::Theirs);
    let texts = Texts {
        base: from,
        theirs: &[to.source()],
        former: None,
    };
    let document = merge::to_document(&situation.policy, &mut merged, &current, texts);
    let document = document.map_err(|cause| {
        let name = situation.guarded.name();
        Error::new(
            format!("{name} has changed since, and the two cannot be merged: {cause}"),
            "make the change by hand",
        )
    })?;
    Ok((document, merged))
}
