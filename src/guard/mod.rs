//! The engine, for one file: it captures and observes each write, has `decide` assess it, and
//! executes the plan. The daemon, hooks, `status` and every command come through here.

mod assess;
mod cache;
mod capture;
mod disk;
mod execute;
mod git_note;
mod observe;
mod reconcile;
mod situation;
mod transaction;
pub mod writers;

pub use self::{
    cache::Cache,
    capture::Capture,
    git_note::{by_repository, git_problem, note_unchanged, noted_git_problem},
    reconcile::{Guard, Next, assess, sync_and_prune},
    situation::Situation,
};
