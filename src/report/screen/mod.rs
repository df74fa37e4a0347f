//! The screen of `status`: trouble first, then progress, and a count of the files that are quiet.

mod layout;
mod missing;
mod page;
mod problems;
mod progress;
mod refused;
mod subject;

pub use self::{
    layout::{Size, cut},
    page::{describe, headline},
    subject::{FileReport, GoneFolder, Screen, WorkspaceReport},
};
