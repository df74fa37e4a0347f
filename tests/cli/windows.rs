//! What only Windows has: share modes, and a limit on the length of a path.

use std::{
    fs::{self, File},
    io::Write,
    os::windows::fs::OpenOptionsExt,
    time::Duration,
};

use crate::workspace::*;

const SHARE_NOTHING: u32 = 0;
const SHARE_READING: u32 = 1;
/// As Node and Rust do.
const SHARE_ALL: u32 = 7;

fn open_to_write(workspace: &Workspace, sharing: u32) -> std::io::Result<File> {
    let mut options = File::options();
    options.write(true).truncate(true).share_mode(sharing);
    options.open(workspace.path(FILE))
}

/// Writes `content`, and keeps the file open.
fn hold(workspace: &Workspace, content: &str, sharing: u32) -> File {
    let mut writer = None;
    when_free(|| open_to_write(workspace, sharing).map(|file| writer = Some(file)));
    let mut writer = writer.unwrap();
    writer.write_all(content.as_bytes()).unwrap();
    writer
}

fn outcomes(workspace: &Workspace) -> Vec<String> {
    let rejected = workspace.run("log --rejected --json").json_lines();
    let outcomes = rejected
        .iter()
        .map(|entry| entry["outcome"].as_str().unwrap().into());
    outcomes.collect()
}

#[track_caller]
fn complains(workspace: &Workspace, words: &str) {
    eventually(&format!("status says {words:?}"), || {
        let status = workspace.run("status");
        status.code == 1 && status.out.contains(words)
    });
}

fn half_a_write_is_not_judged(sharing: u32) {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    let valid = numbered(1);
    let (first, second) = valid.split_at(100);
    let mut writer = hold(&workspace, first, sharing);
    complains(&workspace, "open for writing");
    writer.write_all(second.as_bytes()).unwrap();
    drop(writer);
    workspace.settles_on(&valid);
    assert_eq!(workspace.events(), "baseline accepted");
}

#[test]
fn a_writer_that_shares_the_file_is_waited_for() {
    half_a_write_is_not_judged(SHARE_ALL);
}

#[test]
fn a_writer_that_shares_nothing_is_waited_for() {
    half_a_write_is_not_judged(SHARE_NOTHING);
}

#[test]
fn a_bad_write_that_is_kept_open_is_reported_and_then_undone() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    let writer = hold(&workspace, CARELESS, SHARE_READING);
    complains(&workspace, "open for writing");
    assert_eq!(workspace.read(), CARELESS);
    assert_eq!(workspace.events(), "baseline");
    drop(writer);
    workspace.holds(STATE);
    eventually("all is well", || workspace.run("status").code == 0);
    assert_eq!(outcomes(&workspace), ["restored"]);
}

#[test]
fn a_restore_that_a_reader_blocks_is_reported_and_made_once_it_closes() {
    let workspace = Workspace::known();
    workspace.write(CARELESS);
    let mut options = File::options();
    options.read(true).share_mode(SHARE_READING);
    let reader = options.open(workspace.path(FILE)).unwrap();
    workspace
        .run("watch --once")
        .fails(2, "another program keeps it open");
    assert_eq!(outcomes(&workspace), ["stuck"]);

    let guard = workspace.start("watch");
    // The log must be true while the guard waits and tries again, too.
    eventually("the guard has tried", || {
        assert_eq!(outcomes(&workspace), ["stuck"]);
        guard.log().contains("another program keeps it open")
    });
    complains(&workspace, "another program keeps it open");
    assert_eq!(workspace.read(), CARELESS);
    assert!(!workspace.run("log").ok().contains("Restored"));
    drop(reader);
    workspace.holds(STATE);
    eventually("all is well", || workspace.run("status").code == 0);
    assert_eq!(outcomes(&workspace), ["restored"]);
}

#[test]
fn the_guard_stays_out_of_a_burst_of_valid_writes() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    // A busy computer can pause the writer for so long that the guard looks. But a guard that read
    // after each write would spoil every burst.
    eventually("a burst is one entry, and no write of it fails", || {
        workspace.accepts(STATE);
        let entries = workspace.log().len();
        let fails = |n: &u64| {
            std::thread::sleep(Duration::from_millis(n % 10));
            let writer = open_to_write(&workspace, SHARE_NOTHING);
            writer
                .and_then(|mut file| file.write_all(numbered(n).as_bytes()))
                .is_err()
        };
        let failures = (0..50).filter(fails).count();
        workspace.accepts(&numbered(50));
        (failures, workspace.log().len()) == (0, entries + 1)
    });
    assert_eq!(outcomes(&workspace), [""; 0]);
}

#[test]
fn a_file_whose_path_is_over_the_old_limit_is_guarded() {
    const GOOD: &str = r#"{"a": 1, "b": 2}"#;
    let workspace = Workspace::empty();
    // Wine cannot resolve a folder whose path is much longer than 258.
    let room = 256 - workspace.root.as_os_str().len();
    let file = format!("{}/{}/plan.json", "d".repeat(100), "e".repeat(room - 100));
    workspace.put(&file, GOOD);
    workspace.put("stateguard.toml", "[[file]]\npath = '**/plan.json'");
    workspace.run("approve").ok();
    workspace.run("watch --once").ok();
    workspace.put(&file, r#"{"a": 1}"#);
    workspace.run("watch --once").fails(1, "field-removed");
    assert_eq!(workspace.get(&file), GOOD);
    assert_eq!(
        workspace.status().unwrap()["file"],
        workspace.path(&file).to_str().unwrap()
    );
}

#[test]
fn doctor_names_the_command_that_makes_a_file_writable() {
    let workspace = Workspace::known();
    let file = workspace.path(FILE);
    let mut permissions = file.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&file, permissions).unwrap();
    workspace
        .run("doctor")
        .fails(1, &format!("attrib -R '{}'", file.display()));
}
