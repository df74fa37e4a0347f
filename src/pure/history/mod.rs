//! What the store remembers: the entries of the journal, and which of their versions are still kept.

mod entry;
mod ledger;
mod standing;

pub use self::{
    entry::{Cursor, Entry, EntryId, Event, Outcome, Version},
    ledger::Ledger,
    standing::{Attributes, Mode, Site, Standing, Suspension},
};
