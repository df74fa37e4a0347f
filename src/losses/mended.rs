//! Says when a suspected loss is none after all, though its very text is not back in the file.

use crate::{
    document::Document,
    history::Entry,
    policy::{Policy, Rule},
    rules::{self, Elsewhere, Verdict},
    store::Store,
};

/// Whether the work that `entry` lost is now in other files, or its unfinished tasks are in `current`
/// again, be it in other words. `current` is nothing while the file is gone.
pub fn is_mended(
    policy: &Policy,
    store: &Store,
    entry: &Entry,
    current: Option<&Document>,
    elsewhere: &Elsewhere,
) -> bool {
    let Some(former) = entry.previous_digest().and_then(|it| store.document(it)) else {
        return false;
    };
    let judge = |new: Option<&Document>| -> Verdict {
        match new {
            Some(new) => rules::judge_with_patch(policy, &former, new, elsewhere).0,
            None => rules::judge_unless_moved(policy, &former, "", elsewhere),
        }
    };
    let Some(written) = entry.digest() else {
        return !judge(current).loses_something();
    };
    let Some(write) = store.document(written) else {
        return false;
    };
    let then = judge(Some(&write));
    let mut harms = then.all().filter(|reason| reason.is_harm()).peekable();
    harms.peek().is_none()
        || (harms.all(|reason| reason.rule == Rule::TaskRemoved)
            && !judge(current)
                .all()
                .any(|now| now.rule == Rule::TaskRemoved))
}
