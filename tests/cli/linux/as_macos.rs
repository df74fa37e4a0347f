//! The guard with only what macOS offers, where `/proc` can show what it watches.

use std::{os::unix::fs::MetadataExt, path::Path};

use super::*;

/// Whether it hears of what is made in the folder. The folders above a workspace are watched only for their own rename.
fn watches(guard: &Running, folder: &Path) -> bool {
    let inode = folder.metadata().unwrap().ino();
    let watch = regex::Regex::new(&format!(
        r"inotify wd:\w+ ino:{inode:x} sdev:\w+ mask:(\w+)"
    ))
    .unwrap();
    let descriptors = fs::read_dir(format!("/proc/{}/fdinfo", guard.child.id())).unwrap();
    let descriptions: String = descriptors
        .flat_map(|entry| fs::read_to_string(entry?.path()))
        .collect();
    let mut masks = watch
        .captures_iter(&descriptions)
        .map(|found| u32::from_str_radix(&found[1], 16).unwrap());
    masks.any(|mask| mask & libc::IN_CREATE != 0)
}

/// On macOS a watch covers a whole tree, and the folder above a project is often the home folder.
#[test]
fn a_deleted_workspace_leaves_no_watch_above_it_and_is_guarded_when_it_is_back() {
    let workspace = Workspace::known().with("STATEGUARD_PLATFORM", "macos");
    workspace.run("add").ok();
    let daemon = workspace.start("daemon");
    workspace.is_guarded_by(&daemon);
    assert!(watches(&daemon, &workspace.root));

    let outside = workspace.at("home");
    // The guard may put the file back before its folder has gone.
    eventually("it is deleted", || {
        fs::remove_dir_all(&workspace.root).is_ok()
    });
    eventually("the guard has seen it go", || {
        let log = outside.run(&format!("log --json --file ../shop/{FILE}"));
        log.json_lines()
            .last()
            .is_some_and(|entry| entry["event"] == "dormant")
    });
    for folder in workspace.top.ancestors() {
        assert!(!watches(&daemon, folder), "{folder:?}");
    }

    workspace.write(numbered(1));
    eventually("it is watched again", || watches(&daemon, &workspace.root));
    workspace.settles_on(&numbered(1));
    workspace.undoes(CARELESS);
    assert!(!watches(&daemon, &workspace.top));
}
