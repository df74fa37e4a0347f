//! Reads how files stand and what happened to them. Nothing here takes a lock or changes a file.

pub mod audit;
pub mod health;
mod status;
mod timeline;

pub use self::{
    status::{full_status, has_missing_work, is_put_away, missing_work, status},
    timeline::{bytes_of, difference, end, entry, explain, journal, no_entry, policy, work_taken},
};
