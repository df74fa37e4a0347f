//! The work behind `stateguard setup`. A [`Plan`] is made with no change to the disk, shown by
//! [`preview`], and carried out by [`apply()`]. That keeps a record, from which [`Undo`] works.

mod agents;
mod apply;
mod configuration;
mod driver;
mod plan;
pub mod preview;
mod proof;
mod record;
mod service;
pub mod summary;
mod undo;

use std::path::Path;

pub use self::{
    apply::apply,
    driver::extend_merge_driver,
    plan::Plan,
    record::{forget_hooks, has_hooked, what_is_gone},
    undo::Undo,
};
use crate::text;

/// A file's path inside the workspace, safe to print.
fn name_in(root: &Path, file: &Path) -> String {
    text::path(file.strip_prefix(root).unwrap_or(file))
}
