//! stateguard guards the files in which AI coding agents keep their progress.
//!
//! Its interface is the command line and its JSON; this library only runs that.
//! `ARCHITECTURE.md` shows the layers.

mod agents;
mod cli;
mod commands;
mod daemon;
mod decide;
mod diff;
mod document;
mod edit;
mod error;
mod file;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod git;
mod guard;
mod history;
mod inspect;
mod losses;
mod mcp;
mod merge;
mod moves;
mod os;
mod policy;
mod report;
mod rules;
#[cfg(test)]
mod samples;
mod service;
mod store;
mod task;
mod text;
mod workspace;

pub use cli::run;
