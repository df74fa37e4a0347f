//! What the store remembers: the entries of the journal, its losses, and which of their versions are still
//! kept.

mod backup;
mod end;
mod entry;
mod losses;
mod retention;
mod state;
mod version;

pub use self::{
    backup::{Backup, EarlierVersion},
    end::JournalEnd,
    entry::{Cursor, Entry, Event, Outcome, Writer},
    losses::{Cause, Fate, Loss, LossIndex, LostWork},
    retention::RetentionIndex,
    state::{Attributes, FileIdentity, GuardState, Mode, Suspension},
    version::{EntryId, Version},
};
