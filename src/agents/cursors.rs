//! Remembers how far each conversation has read in the journal, so that each rejection is reported
//! to it once.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::{
    document::Digest,
    error::Result,
    history::{Cursor, Entry},
    store::Store,
    workspace::GuardedFile,
};

const CURSORS: &str = "told.json";
const CONVERSATIONS: usize = 32;
/// A new conversation is not shown entries older than this, since it cannot have made those writes.
const NEW_CONVERSATION_WINDOW: SignedDuration = SignedDuration::from_mins(15);

pub fn take_unread(
    guarded: &GuardedFile,
    conversation: &str,
    timeout: Duration,
) -> Result<Vec<Entry>> {
    let store = Store::lock(&guarded.store_root, &guarded.path, timeout)?;
    let name = Digest::of(conversation.as_bytes()).short();
    let mut cursors: Vec<(String, Cursor)> = store.read_json(CURSORS).unwrap_or_default();
    let known = cursors
        .iter()
        .position(|(other, _)| *other == name)
        .map(|at| cursors.remove(at).1);
    let mut cursor = known
        .or(cursors.iter().map(|(_, cursor)| *cursor).max())
        .unwrap_or_default();

    let mut unread = store.journal()?.unread(&mut cursor);
    unread.retain(|entry| {
        known.is_some()
            || Timestamp::now().duration_since(entry.latest_time()) < NEW_CONVERSATION_WINDOW
    });
    if known != Some(cursor) {
        cursors.insert(0, (name, cursor));
        cursors.truncate(CONVERSATIONS);
        store.write_json(CURSORS, &cursors)?;
    }
    Ok(unread)
}
