//! The end of a journal, which is all that a decision needs of it.

use super::{Entry, EntryId, GuardState};

#[derive(Debug, Clone, Default)]
pub struct JournalEnd {
    /// `None` if the journal is empty, or its last line is corrupt.
    pub last: Option<Entry>,
    /// The highest id that has been used.
    pub last_id: EntryId,
    pub state: GuardState,
    /// What was found wrong with the store. It is noted in the next entry.
    pub damage: Option<String>,
}

impl JournalEnd {
    /// Updates this after `entry` has been written.
    pub fn advance(&mut self, entry: &Entry) {
        *self = Self {
            last: Some(entry.clone()),
            last_id: entry.id,
            state: entry.state.clone(),
            damage: None,
        };
    }
}
