//! Runs the real binary on real files, as a user would.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod audit;
mod check;
mod configuration;
mod daemon;
mod dry_run;
#[cfg(unix)]
mod edge_cases;
mod encodings;
mod formats;
mod git;
#[cfg(unix)]
mod hints;
mod hooks;
mod init;
mod inspect;
#[cfg(unix)]
mod installing;
#[cfg(target_os = "linux")]
mod linux;
mod losses;
mod many_files;
mod mcp;
mod merge;
mod merge_driver;
mod moved_work;
#[cfg(unix)]
mod moves;
mod plugin;
mod presets;
mod project;
mod reach;
mod recover;
mod runs;
mod secrets;
mod setup;
mod store;
mod structure;
mod suspicions;
mod watch;
mod workspace;
mod worktrees;
mod write;
