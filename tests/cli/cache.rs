//! A running guard keeps the parsed versions of busy files, and still sees what others do to their stores.

use std::fs;

use serde_json::json;

use crate::workspace::*;

#[test]
fn a_command_between_two_writes_counts() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    workspace.undoes(CARELESS);
    workspace.run("accept").ok();
    workspace.undoes("{}");
    assert_eq!(workspace.read(), CARELESS);
    assert_eq!(workspace.events(), "baseline rejected overruled rejected");
}

#[test]
fn new_rules_apply_to_a_file_that_was_just_written() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    let nameless = state(json!({"user_name": null}));
    workspace.undoes(&nameless);
    workspace.put(
        "stateguard.toml",
        "[[file]]\npreset = 'reversa'\nmay_remove = ['/user_name']\n[[file]]\npath = 'b.json'",
    );
    workspace.put("b.json", "{}");
    workspace.run("approve").ok();
    eventually("the guard has read them", || {
        workspace.run("status --file b.json").code == 0
    });
    workspace.write(&nameless);
    eventually("the write is accepted", || {
        let log = workspace.run(&format!("log --json --file {FILE}"));
        log.json_lines().last().unwrap()["event"] == "accepted"
    });
}

#[test]
fn a_damaged_backup_is_written_again_from_memory() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    workspace.is_idle();
    workspace.undoes(CARELESS);
    workspace.logs("rejected");
    let backups = workspace.run("backups --json").json();
    fs::write(backups[0]["path"].as_str().unwrap(), "damaged").unwrap();
    workspace.accepts(&numbered(1));
    let mut backups = workspace.backups(|_| true);
    backups.sort();
    assert_eq!(backups, [STATE.to_owned(), numbered(1)]);
}
