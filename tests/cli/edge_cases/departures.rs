//! A workspace that moves under a running daemon.

use std::fs;

use super::*;

fn guarded_at(place: &str) -> (Workspace, Running) {
    let workspace = Workspace::empty().sibling(place);
    workspace.run("add").ok();
    let daemon = workspace.start("daemon");
    workspace.is_guarded_by(&daemon);
    (workspace, daemon)
}

#[test]
fn the_daemon_follows_the_work_with_no_command() {
    for (from, to, root) in [
        ("work/shop", "work/store", "work/store"),
        ("work/shop", "shop/moved", "shop/moved"),
        ("work", "jobs", "jobs/shop"),
    ] {
        let (old, daemon) = guarded_at("work/shop");
        fs::rename(old.top.join(from), old.top.join(to)).unwrap();
        let new = old.at(root);
        new.write(numbered(2));
        daemon.says("accepted");
        new.write("oops");
        new.holds(&numbered(2));
    }
}

#[test]
fn a_fresh_clone_keeps_the_guard_of_a_folder_that_was_set_aside() {
    let (workspace, daemon) = guarded_at("work/shop");
    fs::rename(&workspace.root, workspace.top.join("work/aside")).unwrap();
    daemon.says("run any command in its new place");
    workspace.write(numbered(2));
    workspace.is_guarded_by(&daemon);
    workspace.settles_on(&numbered(2));
    workspace.at("work/aside").write(numbered(3));
    workspace.undoes("oops");
    assert!(!daemon.log().contains("has moved"));
}
