//! Races that take a lease or strace to bring about.

use serde_json::{Value, json};

use super::*;
use crate::{git_sequences, unix::races::race};

#[test]
fn in_place_while_a_reader_has_the_file_open() {
    race(
        "lease",
        |workspace, text| fs::write(workspace.path(FILE), text).unwrap(),
        true,
    );
}

/// Holds the guard up at one system call, so that the valid write lands at the worst moment for certain.
#[test]
fn a_write_in_the_middle_of_a_restore_stands() {
    if !needs_program("strace") {
        return;
    }
    for (way, call) in [
        ("lease", "ftruncate"),
        ("exchange", "renameat2"),
        ("rename", "renameat"),
        ("rename", "linkat"),
    ] {
        for write in [
            |workspace: &Workspace, text: &str| workspace.write(text),
            Workspace::write_by_rename,
        ] {
            let workspace = Workspace::known().with("STATEGUARD_RESTORE", way);
            // It is longer than the baseline, so a restore in place must shorten the file.
            workspace.write(format!("{{}}{:1000}", ""));
            let inject = format!("inject={call}:delay_enter=400ms:when=1");
            let mut guard = workspace.spawn(workspace.program("strace").args([
                "-e",
                call,
                "-e",
                &inject,
                "stateguard",
                "watch",
                "--once",
            ]));
            guard.says(&format!("{call}("));
            write(&workspace, &numbered(1));
            guard.child.wait().unwrap();
            assert_eq!(
                (workspace.read(), workspace.neighbours().len()),
                (numbered(1), 1),
                "{way} at {call}"
            );
        }
    }
}

/// The first write lands during an exchange, and is put back. The second replaces it while the guard still watches the
/// file that came out, and so before any look at the first.
#[test]
fn a_write_that_is_overwritten_during_an_exchange_is_merged() {
    if !needs_program("strace") {
        return;
    }
    let with_checkpoint = |name: &str| state(json!({"checkpoints": {name: {"files": []}}}));
    let workspace = Workspace::known().with("STATEGUARD_RESTORE", "exchange");
    workspace.write("{}");
    let line = "-e renameat2,clock_nanosleep -e inject=renameat2,clock_nanosleep:delay_enter=400ms \
                stateguard watch --once --repair";
    let mut guard = workspace.spawn(workspace.program("strace").args(line.split(' ')));
    guard.says("renameat2(");
    workspace.write_by_rename(&with_checkpoint("first"));
    // The guard sleeps for a millisecond at a time while it watches.
    guard.says("tv_nsec=1000000}");
    workspace.write_by_rename(&with_checkpoint("second"));
    guard.child.wait().unwrap();

    let both = json!({"checkpoints": {"first": {"files": []}, "second": {"files": []}}});
    let expected: Value = serde_json::from_str(&state(both)).unwrap();
    assert_eq!(workspace.value(), expected, "{}", workspace.run("log").out);
}

#[test]
fn a_write_that_comes_while_gits_version_is_being_read_does_not_undo_that_version() {
    if !needs_program("strace") {
        return;
    }
    let workspace = git_sequences::repository();
    let guard = workspace.watch();
    workspace.is_idle();
    eventually("it has noted where git stands", || {
        workspace.store().join("git.json").exists()
    });
    // The guard looks at git's index between reading the file and asking who wrote it.
    let pause = format!(
        "-f -o ../trace -P {} -e trace=statx -e inject=statx:delay_enter=300ms -p {}",
        workspace.path(".git/index").display(),
        guard.child.id()
    );
    let tracer = workspace.spawn(workspace.program("strace").args(pause.split(' ')));
    tracer.says("attached");

    let store_lock = workspace.lock_store();
    workspace.git("restore --source HEAD~ .").ok();
    let (restored, pauses) = (workspace.read(), workspace.get("../trace").len());
    drop(store_lock);
    eventually("it has read git's version", || {
        workspace.get("../trace")[pauses..].contains("statx(")
    });
    workspace.write(restored.replace("name", "title"));

    workspace.settles_on(&restored);
    assert_eq!(workspace.events(), "baseline adopted rejected");
}
