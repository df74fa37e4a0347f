//! A name in another letter case is the same file just where the file system says so. Each test asks
//! its disk, and expects one file on Windows and macOS, and two on most disks of Linux.

use serde_json::json;

use crate::workspace::*;

const OTHER_SPELLINGS: [&str; 2] = [".reversa/State.json", ".REVERSA/state.json"];

fn ignores_case(workspace: &Workspace) -> bool {
    workspace.top.join("SHOP").exists()
}

fn stores(workspace: &Workspace) -> usize {
    workspace.home.join("files").read_dir().unwrap().count()
}

#[test]
fn a_running_guard_follows_a_file_that_is_renamed_to_another_spelling() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    let other = OTHER_SPELLINGS[0];
    workspace.rename(FILE, other);
    workspace.accepts(&numbered(1));
    workspace.undoes(CARELESS);
    workspace.logs("accepted rejected");
    let expected = if ignores_case(&workspace) {
        numbered(1)
    } else {
        STATE.into()
    };
    assert_eq!(workspace.get(other), expected);
    assert_eq!(stores(&workspace), 1);
}

#[test]
fn a_hook_denies_a_bad_edit_in_any_spelling() {
    let workspace = Workspace::known();
    for name in OTHER_SPELLINGS {
        let file = workspace.path(name);
        let removal =
            json!({"file_path": file, "old_string": "\"user_name\": \"Ana\",", "new_string": ""});
        for (tool, input) in [
            ("Write", json!({"file_path": file, "content": CARELESS})),
            ("Edit", removal),
        ] {
            let payload = json!({"hook_event_name": "PreToolUse", "cwd": workspace.root, "tool_name": tool, "tool_input": input});
            let answer = Run::of(&mut workspace.command("hook claude"), &payload.to_string()).ok();
            let is_denied = answer.contains(r#""permissionDecision":"deny""#);
            assert_eq!(is_denied, ignores_case(&workspace), "{tool} {name}");
        }
    }
}

#[test]
fn a_file_that_is_named_in_another_spelling_has_the_same_history() {
    for name in OTHER_SPELLINGS {
        let workspace = Workspace::known();
        workspace.put(name, CARELESS);
        let run = workspace.run(&format!("--file {name} watch --once"));
        let expected = if ignores_case(&workspace) {
            (1, "baseline rejected", 1)
        } else {
            (0, "baseline", 2)
        };
        assert_eq!(
            (run.code, &*workspace.events(), stores(&workspace)),
            expected,
            "{name}"
        );
        assert_eq!(workspace.read(), STATE);
    }
}

#[test]
fn a_hook_that_is_given_the_file_in_another_spelling_undoes_a_bad_write() {
    let workspace = Workspace::known();
    let name = OTHER_SPELLINGS[0];
    workspace.put(name, CARELESS);
    let payload = json!({"hook_event_name": "PostToolUse", "cwd": workspace.root, "tool_name": "Bash", "tool_input": {}});
    let mut hook = workspace.command(&format!("--file {name} hook claude"));
    Run::of(&mut hook, &payload.to_string()).ok();
    let expected = if ignores_case(&workspace) {
        STATE
    } else {
        CARELESS
    };
    assert_eq!(workspace.get(name), expected);
}

#[test]
fn a_glob_matches_any_spelling_and_a_file_keeps_its_store_when_that_changes() {
    const GOOD: &str = r#"{"a": 1, "b": 2}"#;
    const BAD: &str = r#"{"a": 1}"#;
    let workspace = Workspace::empty();
    workspace.put("stateguard.toml", "[[file]]\npath = 'plans/*.json'");
    workspace.put("Plans/Kiln.JSON", GOOD);
    workspace.run("approve").ok();
    workspace.run("watch --once");
    let renamed = "Plans/kiln.Json";
    workspace.rename("Plans/Kiln.JSON", renamed);
    workspace.put(renamed, BAD);
    workspace.run("watch --once");
    if ignores_case(&workspace) {
        assert_eq!(workspace.get(renamed), GOOD);
        assert_eq!(workspace.events(), "baseline rejected");
        assert_eq!(stores(&workspace), 1);
    } else {
        assert_eq!(workspace.get(renamed), BAD);
    }
}
