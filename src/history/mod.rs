//! What the store remembers: the entries of the journal, and which of their versions are still
//! kept.

mod backup;
mod end;
mod entry;
mod fate;
mod retention;
mod state;

pub use self::{
    backup::{Backup, EarlierVersion},
    end::JournalEnd,
    entry::{Cursor, Entry, EntryId, Event, Outcome, Version, Writer},
    fate::{Fate, with_fates},
    retention::RetentionIndex,
    state::{Attributes, FileIdentity, GuardState, Mode, Suspension},
};
