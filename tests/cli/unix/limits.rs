//! Files that may not be written, and a limit on descriptors.

use super::*;

/// Root may write anything.
fn without_root(workspace: Workspace) -> Workspace {
    if !is_root() {
        return workspace;
    }
    workspace.shell("chown -R 4001 .").ok();
    workspace.as_user(4001, 4001)
}

#[test]
fn a_read_only_file_or_folder_is_reported_until_it_is_mended() {
    let workspace = without_root(Workspace::new());
    let guard = workspace.watch();
    for (damage, path) in [
        ("echo {} > .reversa/state.json", FILE),
        ("rm .reversa/state.json", ".reversa"),
    ] {
        pause(&guard);
        workspace.shell(&format!("{damage}; chmod a-w {path}")).ok();
        guard.signal("CONT");
        eventually("status says why", || {
            workspace.run("status").out.contains("Permission denied")
        });
        workspace.run("doctor").fails(1, "chmod u+rwX");
        workspace.shell(&format!("chmod u+w {path}")).ok();
        workspace.holds(STATE);
        eventually("all is well", || workspace.run("status").code == 0);
    }
}

#[test]
fn a_deletion_that_fails_is_not_logged_and_the_file_stays_guarded() {
    let workspace = without_root(Workspace::new());
    workspace.run("watch --once").ok();
    workspace.shell("rm .reversa/state.json").ok();
    workspace.run("watch --once").fails(1, "file-deleted");
    workspace.shell("chmod a-w .reversa").ok();
    workspace.run("accept").fails(2, "Permission denied");
    workspace.shell("chmod u+w .reversa").ok();
    assert_eq!(workspace.events(), "baseline rejected");
    workspace.write(CARELESS);
    workspace.run("watch --once").fails(1, "field-removed");
    assert_eq!(workspace.read(), STATE);
}

/// As in an agent's sandbox.
#[test]
fn with_a_read_only_store_an_agents_commands_change_the_file_alone() {
    let workspace = Workspace::new();
    workspace.put("tasks/todo.md", "- [ ] Fire the kiln\n");
    let workspace = without_root(workspace);
    workspace.shell("stateguard init; stateguard watch --once; rm -r tasks; stateguard watch --once; chmod -R a-w $STATEGUARD_HOME").ok();
    workspace.run("brief --pause").fails(1, "todo.md");
    for line in ["salvage --all", "apply '{\"note\": 1}'", "advance"] {
        let said = workspace.run(line).ok();
        assert!(
            said.contains("the store is read-only from here") && !said.contains("pruned"),
            "{said}"
        );
    }
    assert_eq!(workspace.get("tasks/todo.md"), "- [ ] Fire the kiln\n");
    workspace
        .run("apply '{\"user_name\": null}'")
        .fails(1, "field-removed");
    workspace.run("restart").fails(2, "in an agent's sandbox");
    workspace.run("brief --pause").ok();

    let written = workspace.read();
    workspace
        .shell("chmod -R u+w $STATEGUARD_HOME; stateguard watch --once")
        .ok();
    assert!(workspace.read() == written && workspace.value()["phase"] == "interpretacao");
    assert!(!workspace.run("status").out.contains("missing"));
}

#[test]
fn a_thousand_workspaces_fit_in_a_few_descriptors() {
    let first = Workspace::new();
    let all: Vec<_> = (0..1000)
        .map(|n| first.sibling(&format!("many/{n}")))
        .collect();
    first.shell("stateguard add ../many/*").ok();
    let daemon = first.spawn(
        first
            .program("sh")
            .args(["-c", "ulimit -n 256; exec stateguard daemon"]),
    );
    daemon.says("guarding 1000 workspaces");
    all.iter()
        .step_by(111)
        .for_each(|workspace| workspace.undoes(CARELESS));
    eventually("all are guarded", || first.run("status --all").code == 0);
    assert!(!daemon.log().contains("polling"));
}
