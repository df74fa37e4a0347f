//! What needs a POSIX shell, signals or modes. It runs on macOS too, whose tools lack GNU's options.

mod browse;
pub mod capture;
pub mod git_kinds;
mod hints;
mod installing;
mod limits;
mod manual;
mod places;
mod private;
mod progress;
pub mod races;
mod service;
pub mod terminal;
pub mod writers;

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use crate::workspace::*;

/// The values of `STATEGUARD_RESTORE`: Linux's own way, that of macOS and of a file's non-owner, and the portable one.
pub const WAYS: [&str; 3] = ["lease", "exchange", "rename"];

/// Threads run on for a moment after the signal is sent, and could still take a lock.
pub fn pause(guard: &Running) {
    guard.signal("STOP");
    eventually("all its threads have stopped", || is_stopped(guard));
}

#[cfg(target_os = "linux")]
fn is_stopped(guard: &Running) -> bool {
    let mut statuses = crate::linux::thread_statuses(guard);
    statuses.all(|status| status.is_ok_and(|text| text.contains("T (stopped)")))
}

#[cfg(not(target_os = "linux"))]
fn is_stopped(guard: &Running) -> bool {
    let mut ps = Command::new("ps");
    ps.args(["-o", "state=", "-p", &guard.child.id().to_string()]);
    Run::of(&mut ps, "").ok().trim().starts_with('T')
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

impl Workspace {
    /// The same workspace as another user, with a home and a copy of the program that this user can reach.
    pub fn as_user(&self, user: u32, group: u32) -> Self {
        let (home, binary) = (
            self.top.join(format!("home-{user}")),
            self.top.join("bin/stateguard"),
        );
        fs::set_permissions(&self.top, fs::Permissions::from_mode(0o755)).unwrap();
        [&home, binary.parent().unwrap()]
            .into_iter()
            .for_each(|folder| fs::create_dir_all(folder).unwrap());
        std::os::unix::fs::chown(&home, Some(user), None).unwrap();
        // By another process, so that no child of this one inherits a descriptor that writes to it.
        assert!(
            binary.exists()
                || Command::new("cp")
                    .args([&self.binary, &binary])
                    .status()
                    .unwrap()
                    .success()
        );
        let mut other = self.clone();
        other.prefix = shlex::split(&format!(
            "setpriv --reuid {user} --regid {user} --groups {group}"
        ))
        .unwrap();
        (other.home, other.binary) = (home, binary);
        other
    }

    pub fn neighbours(&self) -> Vec<String> {
        fs::read_dir(self.path(".reversa"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect()
    }
}
