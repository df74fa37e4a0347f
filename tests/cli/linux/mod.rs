//! What needs Linux: strace, namespaces, `/proc`, leases, inotify, other users, systemd or D-Bus.

mod as_macos;
mod crashes;
mod desktop;
mod faults;
mod health;
mod libgit2;
mod moves;
mod open_writers;
mod places;
mod races;
mod service;
mod shared;
mod soak;

use std::{fs, process::Command};

use crate::{
    unix::{WAYS, is_root, pause},
    workspace::*,
};

fn needs_root() -> bool {
    needs("root, to act as other users", is_root()) && needs_program("setpriv")
}

/// Each thread's `status` in `/proc`. That of a thread which has just ended cannot be read.
pub fn thread_statuses(guard: &Running) -> impl Iterator<Item = std::io::Result<String>> {
    let threads = fs::read_dir(format!("/proc/{}/task", guard.child.id())).unwrap();
    threads.map(|thread| fs::read_to_string(thread?.path().join("status")))
}

/// Runs `script` in namespaces of its own, as their root. It can call `wait_for CONDITION`.
fn isolated(workspace: &Workspace, script: &str) -> Option<Run> {
    let flags = [
        "--user",
        "--map-root-user",
        "--mount",
        "--pid",
        "--fork",
        "--kill-child",
        "--mount-proc",
    ];
    let allowed = Command::new("unshare")
        .args(flags)
        .arg("true")
        .output()
        .is_ok_and(|output| output.status.success());
    workspace.put("../good.json", STATE);
    workspace.put("../careless.json", CARELESS);
    let script = format!("{WAIT_FOR}\n{script}");
    needs("user namespaces", allowed).then(|| {
        Run::of(
            workspace
                .program("unshare")
                .args(flags)
                .args(["sh", "-exc", &script]),
            "",
        )
    })
}

const WAIT_FOR: &str =
    r#"wait_for() { timeout 60 sh -c "until { $1; } >/dev/null 2>&1; do sleep 0.02; done"; }"#;

/// A number from `/proc/PID/status`.
fn process_figure(process: &Running, name: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", process.child.id())).unwrap();
    status
        .lines()
        .find_map(|line| {
            line.strip_prefix(name)?
                .split_whitespace()
                .nth(1)?
                .parse()
                .ok()
        })
        .unwrap()
}
