//! What the store remembers: the entries of the journal, its losses, and which of their versions are still
//! kept.

mod backup;
mod end;
mod entry;
mod losses;
mod retention;
mod state;

pub use self::{
    backup::{Backup, EarlierVersion},
    end::JournalEnd,
    entry::{Cursor, Entry, EntryId, Event, Outcome, Version, Writer},
    losses::{Cause, Fate, Loss, LossIndex, LostWork},
    retention::RetentionIndex,
    state::{Attributes, FileIdentity, GuardState, Mode, Suspension},
};
