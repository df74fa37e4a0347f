//! All that differs between platforms, behind safe functions. All `unsafe` code is in this module.

pub mod child;
pub mod claim;
pub mod ctrl_z;
pub mod desktop;
pub mod disk;
mod folder;
pub mod lease;
pub mod memory;
pub mod names;
pub mod parallel;
pub mod process;
pub mod search_path;
pub mod stat;
pub mod system;
pub mod systemd;
pub mod xcode;

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::sync::LazyLock;

pub use self::{
    folder::{Access, Folder, FolderId, Open, make_folder, optional},
    platform::{file_id, free_space, is_shared_folder, links, reserve, set_attributes, share},
};

/// The strongest way of restoring that the guard may use. `STATEGUARD_RESTORE` lowers it, for a
/// file system whose leases or exchanges are unreliable, or to test another platform's method on
/// Linux.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum RestoreMethod {
    Rename,
    Exchange,
    Lease,
}

static RESTORE_METHOD: LazyLock<RestoreMethod> =
    LazyLock::new(|| match std::env::var("STATEGUARD_RESTORE").as_deref() {
        Ok("rename") => RestoreMethod::Rename,
        Ok("exchange") => RestoreMethod::Exchange,
        _ if system::current() == system::System::MacOs => RestoreMethod::Exchange,
        _ => RestoreMethod::Lease,
    });
