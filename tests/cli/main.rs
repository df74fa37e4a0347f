//! Runs the real binary on real files, as a user would.
#![allow(clippy::unwrap_used, clippy::expect_used)]

mod audit;
mod cache;
mod check;
mod configuration;
mod daemon;
mod dry_run;
#[cfg(unix)]
mod edge_cases;
mod encodings;
mod formats;
mod git;
mod git_losses;
mod git_sequences;
mod hints;
mod hooks;
mod init;
mod inspect;
mod installing;
mod large_projects;
#[cfg(target_os = "linux")]
mod linux;
mod losses;
mod manual;
mod many_files;
mod mcp;
mod merge;
mod merge_driver;
mod moved_work;
mod moves;
mod plugin;
mod presets;
mod project;
mod reach;
#[cfg(unix)]
mod real_tools;
mod recover;
mod runs;
mod secrets;
mod service;
mod setup;
mod spellings;
mod stand_ins;
mod store;
mod structure;
mod suspicions;
#[cfg(unix)]
mod unix;
mod watch;
#[cfg(windows)]
mod windows;
mod workspace;
mod worktrees;
mod write;
