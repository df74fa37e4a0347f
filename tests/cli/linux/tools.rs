//! The real Task Master and pre-commit. `tests/real-tools.sh` installs them and runs these with no network.

use serde_json::json;

use super::*;

const TASKS: &str = ".taskmaster/tasks/tasks.json";

fn tool(path: &str) -> String {
    format!(
        "{}/{path}",
        std::env::var("STATEGUARD_TOOLS").expect("run this through tests/real-tools.sh")
    )
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn task_master_is_never_fought() {
    let task = |id: u32, dependencies: &[u32], subtasks| {
        json!({"id": id, "title": format!("Task {id}"), "description": "d", "details": "x", "testStrategy": "t", "status": "pending",
               "priority": "medium", "dependencies": dependencies, "subtasks": subtasks})
    };
    let subtask = |id: u32| json!({"id": id, "title": "Step", "description": "d", "details": "x", "status": "pending", "dependencies": []});
    let tasks = [
        task(1, &[], json!([subtask(1), subtask(2)])),
        task(2, &[1], json!([])),
        task(3, &[], json!([subtask(1)])),
        task(4, &[], json!([])),
    ];
    let workspace = Workspace::empty()
        .with("TASKMASTER_SKIP_AUTO_UPDATE", "1")
        .with("CI", "1");
    workspace.put(TASKS, json!({"master": {"tasks": tasks, "metadata": {"created": "2026-01-01T00:00:00Z", "updated": "2026-01-01T00:00:00Z", "description": "Main"}}}).to_string());
    workspace.put(
        ".taskmaster/config.json",
        "{\"global\": {\"anonymousTelemetry\": false}}",
    );
    assert!(workspace.run("init").ok().contains("task-master rules"));
    let _guard = workspace.watch();

    for line in [
        "list",
        "set-status --id=1.1 --status=done",
        "set-status --id=1 --status=in-progress",
        "add-dependency --id=3 --depends-on=2",
        "remove-dependency --id=3 --depends-on=2",
        "add-subtask --parent=2 --title=More",
        "set-status --id=1 --status=done",
        "set-status --id=1 --status=pending",
        "fix-dependencies",
        "add-tag feature --copy-from-current",
        "use-tag feature",
        "set-status --id=2 --status=review",
        "use-tag master",
        "rename-tag feature later",
        "add-tag empty",
        "move --from=4 --from-tag=master --to-tag=empty",
        "delete-tag later --yes",
        "move --from=3 --to=7",
        "remove-subtask --id=1.2 --convert",
        "remove-subtask --id=2.1",
        "clear-subtasks --id=1",
        "add-subtask --parent=1 --task-id=7",
        "remove-task --id=2 --yes",
    ] {
        Run::of(
            workspace
                .program(tool("node_modules/.bin/task-master"))
                .args(line.split(' ')),
            "",
        )
        .ok();
        workspace.run("watch --once");
        assert_eq!(
            workspace.run("log --rejected").ok(),
            "",
            "task-master {line}"
        );
    }
    assert!(
        workspace
            .run("log -n 1")
            .ok()
            .contains("warning: record-removed")
            && workspace.pins().iter().any(|pin| pin.contains("Task 2"))
    );

    let good = workspace.get(TASKS);
    for bad in ["{}".into(), good.replace("\"details\"", "\"detail\"")] {
        workspace.put(TASKS, bad);
        eventually("it is restored", || workspace.get(TASKS) == good);
    }
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn pre_commit_stops_a_bad_commit() {
    let workspace = Workspace::new();
    let hooks = Workspace::empty();
    hooks.put(
        ".pre-commit-hooks.yaml",
        include_str!("../../../.pre-commit-hooks.yaml"),
    );
    let hooks = hooks.in_git();
    let revision = hooks.git("rev-parse HEAD").ok();
    let config = json!({"repos": [{"repo": hooks.root, "rev": revision.trim(), "hooks": [{"id": "stateguard-system"}]}]});
    workspace.put(".pre-commit-config.yaml", config.to_string());
    let workspace = workspace.in_git();
    Run::of(
        workspace
            .program(tool("python/bin/pre-commit"))
            .arg("install"),
        "",
    )
    .ok();

    workspace.write(numbered(1));
    workspace.commit("good");
    workspace.write(CARELESS);
    workspace
        .git("commit -am bad")
        .fails(1, "/checkpoints/scout");
    workspace.git("rm -qf .reversa/state.json").ok();
    workspace.put(".reversa/plan.md", "");
    workspace.git("add -A").ok();
    workspace.git("commit -m gone").fails(1, "file-deleted");
}
