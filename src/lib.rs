//! stateguard guards the JSON file in which an AI coding agent keeps its progress.
//!
//! Its interface is the command line and its JSON; this library only runs that. `ARCHITECTURE.md` shows the layers.

mod cli;
mod daemon;
mod disk;
mod doctor;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod guard;
mod hooks;
mod pure;
mod service;
mod sys;

pub use cli::run;
