//! What is on disk: the guarded file, its store, the workspace around it, and git.

pub mod file;
pub mod git;
pub mod home;
pub mod store;
pub mod workspace;
