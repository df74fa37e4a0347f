//! What needs Linux: its leases, namespaces, users, tools and services.

mod agents;
mod bmad;
mod browse;
mod cache;
mod capture;
mod crashes;
mod desktop;
mod faults;
mod git_kinds;
mod git_sequences;
mod gsd;
mod guarded_tool;
mod health;
mod manual;
mod moves;
mod openspec;
mod places;
mod private;
mod progress;
mod races;
mod service;
mod shared;
mod soak;
mod spec_kit;
mod task_master;
mod terminal;
mod tools;
mod writers;

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use crate::workspace::*;

/// The values of `STATEGUARD_RESTORE`: Linux's own way, that of macOS and of a file's non-owner, and the portable one.
const WAYS: [&str; 3] = ["lease", "exchange", "rename"];

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

fn needs_root() -> bool {
    needs("root, to act as other users", is_root()) && needs_program("setpriv")
}

/// Each thread's `status` in `/proc`. That of a thread which has just ended cannot be read.
fn thread_statuses(guard: &Running) -> impl Iterator<Item = std::io::Result<String>> {
    let threads = fs::read_dir(format!("/proc/{}/task", guard.child.id())).unwrap();
    threads.map(|thread| fs::read_to_string(thread?.path().join("status")))
}

/// Threads run on for a moment after the signal is sent, and could still take a lock.
fn pause(guard: &Running) {
    guard.signal("STOP");
    eventually("all its threads have stopped", || {
        thread_statuses(guard).all(|status| status.is_ok_and(|text| text.contains("T (stopped)")))
    });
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

impl Workspace {
    /// The same workspace as another user, with a home and a copy of the program that this user can reach.
    fn as_user(&self, user: u32, group: u32) -> Self {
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

    fn neighbours(&self) -> Vec<String> {
        fs::read_dir(self.path(".reversa"))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect()
    }
}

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
