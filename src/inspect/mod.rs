//! Reads how files stand and what happened to them. Nothing here takes a lock or changes a guarded file.

mod activity;
mod allowance;
pub mod audit;
mod current;
pub mod health;
mod left_behind;
mod search;
mod status;
mod timeline;

pub use self::{
    allowance::allowance,
    current::{current, work},
    left_behind::{LeftBehind, left_behind},
    search::search,
    status::{has_missing_work, is_put_away, missing_work, status, statuses},
    timeline::{
        bytes_of, difference, end, entry, explain, journal, no_entry, policy, with_changes,
        work_taken,
    },
};
