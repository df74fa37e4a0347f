//! Writes an entry of the journal to the guard's log, with fields for journald to filter by.

use std::collections::BTreeSet;

use crate::{
    history::Entry,
    inspect,
    report::{self, unpainted},
    store::Store,
    workspace::GuardedFile,
};

/// Only a private log, such as the user's own terminal, may quote the file.
pub fn entry(guarded: &GuardedFile, store: &Store, entry: &Entry, is_private: bool) {
    let mut audience = guarded.audience();
    let file = audience.file.clone();
    if guarded.is_default() && std::env::current_dir().is_ok_and(|here| here == guarded.root) {
        audience.file = guarded.name();
        audience.take_as_default();
    }
    let text = unpainted(&if is_private {
        inspect::explain(guarded, store, entry, &audience, 10)
    } else {
        report::entry::without_values(entry, &audience)
    });
    let (text, event, id) = (text.trim_end(), entry.event.to_string(), entry.id.number());
    let rules: BTreeSet<_> = entry.reasons().map(|reason| reason.rule).collect();
    if rules.is_empty() && entry.note.is_none() {
        return tracing::info!(file, event, entry = id, "{text}");
    }
    // A journald field can have several values, but tracing's fields are fixed at compile time.
    let mut rules = rules.iter().map(ToString::to_string);
    let [a, b, c, d, e, f, g, h] = std::array::from_fn(|_| rules.next());
    tracing::warn!(
        file,
        event,
        entry = id,
        rule = a,
        rule = b,
        rule = c,
        rule = d,
        rule = e,
        rule = f,
        rule = g,
        rule = h,
        "{text}"
    );
}
