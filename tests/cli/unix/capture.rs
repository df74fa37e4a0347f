//! A write that comes while the guard is busy is read at once, and judged later.

use std::fs::File;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::pause;
use crate::workspace::*;

const READ: &str = "captured ";

struct Busy {
    workspace: Workspace,
    guard: Running,
}

impl Busy {
    /// A repairing guard that has seen a write, and cannot go on until the lock is dropped.
    fn start(workspace: Workspace) -> (Self, File) {
        let workspace = workspace.with("RUST_LOG", "debug");
        let guard = workspace.start("watch --repair");
        workspace.is_guarded_by(&guard);
        workspace.is_idle();
        let index = workspace.store().join("kept.json");
        let pruned = std::fs::read(&index).unwrap();
        workspace.write_by_rename(&state(json!({"first": 1})));
        eventually("the guard is idle again", || {
            std::fs::read(&index).unwrap() != pruned
        });
        let lock = workspace.lock_store();
        (Self { workspace, guard }, lock)
    }

    /// Returns once the write has been read.
    #[track_caller]
    fn hears(&self, write: impl FnOnce(&Workspace)) {
        let before = self.guard.log().len();
        write(&self.workspace);
        // Where no close is reported, the guard may also read the file while it is half written.
        let digest = hex::encode(Sha256::digest(self.workspace.read()));
        let line = format!("{READ}{}", &digest[..16]);
        eventually(&line, || self.guard.log()[before..].contains(&line));
    }
}

#[test]
fn work_that_is_overwritten_meanwhile_reaches_the_file() {
    races_keep_their_work(Workspace::new(), "");
}

#[test]
fn it_does_in_a_shared_store() {
    let workspace = Workspace::new();
    workspace.run("add --shared");
    workspace.run("watch --once").ok();
    assert_eq!(workspace.status().unwrap()["shared"], true);
    races_keep_their_work(workspace, "");
}

#[test]
fn it_does_in_a_file_of_a_megabyte() {
    races_keep_their_work(Workspace::new(), &" ".repeat(1 << 20));
}

pub fn races_keep_their_work(workspace: Workspace, padding: &str) {
    let (busy, lock) = Busy::start(workspace);
    let state = |patch| state(patch) + padding;
    busy.hears(|workspace| workspace.write(state(json!({"first": 1, "a": 1}))));
    busy.hears(|workspace| workspace.write_by_rename(&state(json!({"b": 1}))));
    busy.hears(|workspace| workspace.write(state(json!({"first": 1, "c": 1}))));
    drop(lock);
    let workspace = &busy.workspace;
    eventually("the file has the work of all", || {
        let text = workspace.read();
        let keys = ["\"first\"", "\"a\"", "\"b\"", "\"c\""];
        keys.iter().all(|key| text.contains(key))
    });
}

#[test]
fn valid_writes_are_each_backed_up_and_the_last_is_left_alone() {
    let (busy, lock) = Busy::start(Workspace::new());
    let writes = [2, 3, 4].map(|n| state(json!({"first": n})));
    for write in &writes {
        busy.hears(|workspace| workspace.write(write));
    }
    drop(lock);
    let workspace = &busy.workspace;
    let expected = "baseline accepted accepted accepted accepted";
    eventually(expected, || workspace.events() == expected);
    workspace.holds(&writes[2]);
}

#[test]
fn a_checkout_that_is_left_again_adds_nothing_to_the_file() {
    let workspace = Workspace::new().in_git();
    workspace.git("checkout -b other").ok();
    workspace.write(state(json!({"user_name": null, "other": 1})));
    workspace.commit("Other");
    workspace.git("checkout -").ok();
    let (busy, lock) = Busy::start(workspace);
    let workspace = &busy.workspace;
    busy.hears(|workspace| drop(workspace.git("checkout -f other").ok()));
    busy.hears(|workspace| drop(workspace.git("checkout -").ok()));
    drop(lock);
    let expected = "baseline accepted adopted adopted";
    eventually(expected, || workspace.events() == expected);
    workspace.holds(STATE);
}

#[test]
fn what_it_read_before_a_command_does_not_come_back() {
    let (busy, lock) = Busy::start(Workspace::new());
    let workspace = &busy.workspace;
    busy.hears(|workspace| workspace.write(state(json!({"unwanted": 1}))));
    pause(&busy.guard);
    drop(lock);
    workspace.run("restore 1").ok();
    busy.guard.signal("CONT");
    workspace.accepts(&numbered(1));
    workspace.holds(&numbered(1));
}

#[test]
fn a_write_that_a_hook_never_saw_is_kept_as_missing_work() {
    let (busy, lock) = Busy::start(Workspace::new());
    let workspace = &busy.workspace;
    busy.hears(|workspace| workspace.write(state(json!({"first": 1, "overwritten": 1}))));
    busy.hears(|workspace| workspace.write(state(json!({"first": 2}))));
    pause(&busy.guard);
    drop(lock);
    workspace.hook("PostToolUse");
    busy.guard.signal("CONT");
    workspace.logs("accepted displaced");
    let items = &workspace.status().unwrap()["missing"][0]["items"];
    assert_eq!(
        *items,
        json!([{"path": "/overwritten", "value": "1", "added": true}])
    );
}
