//! What commands do besides their main job.

use std::os::unix::fs::PermissionsExt;

use super::*;

#[test]
fn an_added_file_gets_the_merge_driver_until_setup_is_undone() {
    let workspace = Workspace::new().in_git();
    let driver = |file: &str| {
        workspace.put(file, "{}");
        workspace.run(&format!("add {file}")).ok();
        workspace.git(&format!("check-attr merge {file}")).ok()
    };
    assert_eq!(driver("a.json"), "a.json: merge: unspecified\n");
    workspace.run("setup --yes --no-service").ok();
    assert_eq!(driver("b.json"), "b.json: merge: stateguard\n");
    workspace.run("setup --undo --yes").ok();
    assert!(!workspace.path(".git/info/attributes").exists());
}

#[test]
fn the_log_says_that_an_agents_name_is_unknown() {
    let workspace = Workspace::known();
    assert_eq!(workspace.run("log --agent Codex").err, "No entries.\n");
    assert_eq!(
        workspace.run("log --agent cluade").err,
        "No entries.\nwarning: there is no agent \"cluade\"; try claude\n"
    );
}

#[test]
fn only_its_owner_can_change_a_new_store_root() {
    let workspace = Workspace::new();
    workspace
        .shell("umask 0; STATEGUARD_HOME=$HOME/state/new stateguard add")
        .ok();
    for folder in ["state", "state/new"] {
        let mode = workspace
            .home
            .join(folder)
            .metadata()
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o777, 0o755);
    }
}
