//! The real pre-commit.

use serde_json::json;

use super::*;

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
