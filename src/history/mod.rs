//! What the store remembers: the entries of the journal, its losses, and which of their versions are still
//! kept.

mod backup;
mod changes;
mod compare;
mod end;
mod entry;
mod losses;
mod name;
mod retention;
mod state;
mod version;

pub use self::{
    backup::{Backup, EarlierVersion},
    changes::{Changes, Item, Items, Verb},
    compare::compare,
    end::JournalEnd,
    entry::{Cursor, Entry, Event, GoingBack, Outcome, Writer},
    losses::{Cause, Fate, Loss, LossIndex, LostWork},
    name::{EntryName, Tag},
    retention::RetentionIndex,
    state::{Attributes, FileIdentity, GuardState, Mode, Suspension},
    version::{EntryId, Version},
};
