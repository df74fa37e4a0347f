//! Remembers how much of the journal each conversation has heard, so that it hears of each rejection once.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::{
    disk::{store::Store, workspace::Target},
    pure::{
        document::Digest,
        error::Result,
        history::{Cursor, Entry},
    },
};

const TOLD: &str = "told.json";
const CONVERSATIONS: usize = 32;
/// A conversation that was never seen before did not make writes older than this.
const STRANGER: SignedDuration = SignedDuration::from_mins(15);

pub fn take_news(target: &Target, conversation: &str, patience: Duration) -> Result<Vec<Entry>> {
    let store = Store::lock(&target.vault, &target.file, patience)?;
    let name = Digest::of(conversation.as_bytes()).short();
    let mut told: Vec<(String, Cursor)> = store.read_json(TOLD).unwrap_or_default();
    let known = told
        .iter()
        .position(|(other, _)| *other == name)
        .map(|at| told.remove(at).1);
    let mut cursor = known
        .or(told.iter().map(|(_, cursor)| *cursor).max())
        .unwrap_or_default();

    let mut news = store.journal()?.news(&mut cursor);
    news.retain(|entry| {
        known.is_some() || Timestamp::now().duration_since(entry.latest_time()) < STRANGER
    });
    if known != Some(cursor) {
        told.insert(0, (name, cursor));
        told.truncate(CONVERSATIONS);
        store.write_json(TOLD, &told)?;
    }
    Ok(news)
}
