//! `init` finds each tool, and what a configuration does not name stays unguarded.

use serde_json::json;

use crate::workspace::*;

fn guarded(workspace: &Workspace) -> Vec<String> {
    let root = format!("{}/", workspace.root.display()).replace('\\', "/");
    let status = workspace.run("status --json").json_lines();
    let files = status
        .iter()
        .map(|status| status["file"].as_str().unwrap().replace('\\', "/"));
    files.map(|file| file.replace(&root, "")).collect()
}

#[test]
fn with_no_configuration_or_an_old_one_only_the_state_is_guarded() {
    let workspace = Workspace::new();
    workspace.put(".reversa/plan.md", "- [ ] a\n");
    assert_eq!(guarded(&workspace), [FILE]);
    workspace.put("stateguard.toml", "[[file]]\npreset = 'reversa'");
    workspace.run("approve").ok();
    assert_eq!(guarded(&workspace), [FILE]);
}

#[test]
fn init_covers_the_files_that_reversa_writes_later_wherever_its_output_goes() {
    let workspace = Workspace::empty();
    workspace.write(state(json!({"output_folder": "docs/specs"})));
    workspace.run("init").ok();
    assert_eq!(guarded(&workspace), [FILE]);
    let guard = workspace.watch();
    let log = "_reversa_forward/001-sales/progress.jsonl";
    for (file, text) in [
        (log, "{\"action\": \"T001\"}\n"),
        ("docs/specs/reconstruction-plan.md", "- [ ] a\n"),
    ] {
        workspace.put(file, text);
        guard.says(file.rsplit('/').next().unwrap());
    }
    eventually("both have a baseline", || {
        workspace.events() == "baseline baseline baseline"
    });
    workspace.put(log, "{\"action\": \"T002\"}\n");
    eventually("the log is back", || workspace.get(log).contains("T001"));
    workspace.run("advance").ok();
}

#[test]
fn init_finds_ralph_beside_its_script() {
    let workspace = Workspace::empty();
    workspace.put("scripts/ralph/ralph.sh", "");
    workspace.run("init").ok();
    workspace.put("scripts/ralph/prd.json", "{}");
    workspace.put("scripts/ralph/progress.txt", "Started\n");
    assert_eq!(
        guarded(&workspace),
        ["scripts/ralph/prd.json", "scripts/ralph/progress.txt"]
    );
}

#[test]
fn a_path_with_glob_marks_is_guarded_however_it_is_named() {
    const WHOLE: &str = r#"{"a": 1, "b": 2}"#;
    for file in [
        "app/[slug]/a.json",
        "[post-id]/tmp.json",
        "{a,b}/target/a.json",
    ] {
        for way in ["init", "setup --yes --no-service", "approve"] {
            let workspace = Workspace::empty();
            workspace.put(file, WHOLE);
            workspace.put("app/s/a.json", WHOLE);
            let workspace = workspace.in_git();
            if way == "approve" {
                workspace.put("stateguard.toml", format!("[[file]]\npath = '{file}'"));
                workspace.run(way).ok();
            } else {
                workspace.run(&format!("{way} --file {file}")).ok();
                assert_eq!(workspace.run("status --json").json_lines().len(), 1);
            }
            workspace.run("watch --once").ok();
            workspace.run("merge-driver install").ok();
            let attribute = workspace.git(&format!("check-attr merge {file}")).ok();
            assert!(attribute.ends_with("stateguard\n"), "{way}: {attribute}");

            workspace.put(file, r#"{"a": 1}"#);
            workspace.commit("lose b");
            workspace.run("audit").fails(1, "1 rejected");
            workspace.put(file, "");
            workspace.run("watch --once");
            assert_eq!(workspace.get(file), WHOLE, "{way}: {file}");
        }
    }
}

#[test]
#[cfg(unix)]
fn a_name_that_no_configuration_can_hold_is_refused() {
    let workspace = Workspace::empty();
    workspace.put(r"a\b.json", "{}");
    workspace
        .run(r"init --file 'a\b.json'")
        .fails(2, "cannot name");
}
