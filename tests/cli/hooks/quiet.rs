//! A hook skips a workspace in which nothing has happened, and misses nothing by that.

use std::fs;

use serde_json::json;

use super::{context, hook, tool};
use crate::workspace::*;

const CONFIG: &str = "[[file]]\npreset = 'reversa'\n[[file]]\npath = 'plans/*/tasks.json'\n";

/// Returns once a hook has found all in order, and has left its note.
fn quiet_workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.put("stateguard.toml", CONFIG);
    workspace.put("plans/a/tasks.json", r#"{"a": 1}"#);
    workspace.run("approve").ok();
    workspace.becomes_quiet();
    workspace
}

#[test]
fn an_unrelated_call_does_not_open_the_store() {
    let workspace = quiet_workspace();
    let store = workspace
        .run(&format!("status --json --file {FILE}"))
        .json();
    let lock = fs::File::open(format!("{}/lock", store["store"].as_str().unwrap())).unwrap();
    lock.lock().unwrap();
    let errors = |event: &str, command: &str| {
        let mut payload = tool("Bash", json!({"command": command}));
        let rest = json!({"session_id": "one", "cwd": workspace.root, "hook_event_name": event});
        json_patch::merge(&mut payload, &rest);
        Run::of(&mut workspace.command("hook claude"), &payload.to_string()).err
    };
    assert_eq!(errors("PreToolUse", "ls"), "");
    assert_eq!(errors("PostToolUse", "ls"), "");
    assert!(errors("PreToolUse", "jq . .reversa/state.json").contains("locked"));
}

/// Windows has no time of change that a program cannot set.
#[cfg(unix)]
#[test]
fn a_write_that_keeps_the_size_and_the_time_is_still_undone() {
    let workspace = quiet_workspace();
    let modified = workspace.path(FILE).metadata().unwrap().modified().unwrap();
    workspace.write(STATE.replace("user_name", "user_nome"));
    let file = fs::File::options().write(true).open(workspace.path(FILE));
    file.unwrap().set_modified(modified).unwrap();
    assert!(workspace.hook("PostToolUse").contains("/user_name"));
    assert_eq!(workspace.read(), STATE);
}

#[test]
fn a_write_that_another_process_has_undone_is_still_told() {
    let workspace = quiet_workspace();
    workspace.write(CARELESS);
    workspace.run("watch --once").fails(1, "rejected");
    let told = context(hook(&workspace, "claude", "PostToolUse", json!({})));
    assert!(told.contains("/checkpoints/scout"), "{told}");
}

#[test]
fn a_new_file_that_matches_a_glob_gets_a_baseline() {
    let workspace = quiet_workspace();
    workspace.put("plans/b/tasks.json", r#"{"b": 1}"#);
    workspace.hook("PostToolUse");
    workspace.put("plans/b/tasks.json", "{}");
    workspace.hook("PostToolUse");
    assert_eq!(workspace.get("plans/b/tasks.json"), r#"{"b": 1}"#);
}

#[test]
fn a_bad_edit_is_still_denied() {
    let workspace = quiet_workspace();
    let write = |file| {
        let input = json!({"file_path": workspace.path(file), "content": "{}"});
        hook(&workspace, "claude", "PreToolUse", tool("Write", input))
    };
    assert_eq!(write("src/main.rs"), None);
    let answer = write("plans/a/tasks.json").unwrap();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn a_read_of_a_quiet_file_counts_however_the_command_names_it() {
    const NAME: &str = "plans/my a/tasks.json";
    for read in [
        "cat plans/*/*.json|head",
        "echo \"$(cat plans/*/*.json)\"",
        r"cat plans/my\ a/tasks.json",
        "cat plans/*/{tasks,other}.json",
    ] {
        let workspace = quiet_workspace();
        let shell = |event: &str, command: &str| {
            let mut payload = tool("Bash", json!({"command": command}));
            let rest =
                json!({"session_id": "one", "cwd": workspace.root, "hook_event_name": event});
            json_patch::merge(&mut payload, &rest);
            Run::of(&mut workspace.command("hook claude"), &payload.to_string()).ok()
        };
        workspace.put(NAME, r#"{"a": 1}"#);
        shell("PostToolUse", "cat tasks.json");
        workspace.put(NAME, r#"{"a": 5}"#);
        workspace.becomes_quiet();
        shell("PostToolUse", read);
        shell("PreToolUse", "cp draft tasks.json");
        workspace.put(NAME, r#"{"a": 1, "c": 1}"#);
        shell("PostToolUse", "cp draft tasks.json");
        assert_eq!(workspace.get(NAME), r#"{"a": 1, "c": 1}"#, "{read}");
    }
}
