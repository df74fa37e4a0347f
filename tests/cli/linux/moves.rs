//! Moves that are cut short, and disks that are not mounted.

use super::*;

#[test]
fn a_move_that_dies_at_any_step_is_finished_by_the_next_command() {
    if !needs_program("strace") {
        return;
    }
    for call in ["renameat", "rename", "unlink"] {
        for nth in 1.. {
            let old = Workspace::new().well_used();
            // Its history must be set aside, which is a move of its own.
            let earlier = old.sibling("new");
            earlier.run("watch --once").ok();
            fs::remove_dir_all(&earlier.root).unwrap();
            let new = old.moved_to("new");
            // The question mark lets strace pass over a call that this architecture lacks.
            let injection = format!("inject=?{call}:signal=KILL:when={nth}");
            let arguments = ["-o", "../trace", "-e", &injection, "stateguard", "log"];
            if Run::of(new.program("strace").args(arguments), "").code == 0 {
                assert!(call != "renameat" || nth > 10 || !cfg!(target_arch = "x86_64"));
                break;
            }
            // Every other time, the folder has moved on before the next command.
            let name = ["new", "newer"][nth % 2];
            let last = new.moved_to(name);
            last.has_all_that_it_had();
            assert_eq!(last.added(), [name], "{injection}");
            let gone = last.gone();
            let files = gone
                .as_array()
                .unwrap()
                .iter()
                .map(|gone| gone["files"].as_array().unwrap().len());
            assert_eq!(files.sum::<usize>(), 1, "{injection}: {gone}");
        }
    }
}

#[test]
fn a_workspace_on_an_unmounted_disk_is_deleted_only_by_name() {
    let workspace = Workspace::new();
    let script = "
        mkdir ../disk; touch ../disk/beneath; mount -t tmpfs none ../disk
        cp -r . ../disk/shop; stateguard add ../disk/shop; umount ../disk";
    let Some(run) = isolated(&workspace, script) else {
        return;
    };
    run.ok();
    insta::assert_snapshot!(workspace.transcript(&["stores delete --yes"]), @"
    $ stateguard stores delete --yes
    There is nothing to delete.
    Kept /disk/shop, whose disk may be unmounted.
    hint: if it is gone for good, run `stateguard stores delete --yes /disk/shop`
    ");
    assert_eq!(workspace.gone()[0]["may_be_unmounted"], true);
    workspace.run("stores delete --yes ../disk/shop").ok();
    assert_eq!(workspace.gone(), serde_json::json!([]));
}
