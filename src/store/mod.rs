//! One folder for each guarded file: its journal and its versions. `docs/store.md` describes the
//! layout.

mod backups;
mod catalog;
mod journal;
mod layout;
mod lock;
mod losses;
mod open;
mod owner;
mod relocation;
mod retention;
mod root;
mod versions;

pub use self::{
    journal::Journal,
    layout::{CONVERSATIONS, QUIET, read_json, write_json},
    lock::Lock,
    open::{LOCK_TIMEOUT, Store},
    owner::{LivenessLock, Owner, Runner},
    relocation::path_aside,
    root::{StoreRoot, key},
    versions::VersionKind,
};
