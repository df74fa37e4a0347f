//! Where the file is and what stands in its place: modes, owners, links, folders and pipes.

use std::os::unix::fs::{MetadataExt, chown};

use super::*;

#[test]
fn a_restore_keeps_the_mode_and_owner_and_leaves_nothing_beside_the_file() {
    for (way, has_reader) in WAYS
        .map(|way| (way, false))
        .into_iter()
        .chain([("lease", true)])
    {
        let workspace = Workspace::new().with("STATEGUARD_RESTORE", way);
        let file = workspace.path(FILE);
        fs::set_permissions(&file, fs::Permissions::from_mode(0o664)).unwrap();
        chown(&file, is_root().then_some(4001), is_root().then_some(4002)).unwrap();
        let attributes = || {
            file.metadata()
                .map(|file| (file.mode(), file.uid(), file.gid()))
                .unwrap()
        };
        let (before, _guard) = (attributes(), workspace.watch());
        let _reader = has_reader.then(|| fs::File::open(&file));
        workspace.undoes(CARELESS);
        assert_eq!(attributes(), before, "{way}");
        fs::remove_file(&file).unwrap();
        workspace.holds(STATE);
        assert_eq!(attributes(), before, "{way}");
        eventually("nothing is beside it", || {
            workspace.neighbours() == ["state.json"]
        });
    }
}

#[test]
fn a_link_that_was_there_is_followed_and_kept() {
    let workspace = Workspace::new();
    workspace
        .shell(
            "mkdir ../real; mv .reversa/state.json ../real; ln -s ../../real/state.json .reversa",
        )
        .ok();
    let _guard = workspace.watch();
    workspace.accepts(&numbered(1));
    workspace.undoes(CARELESS);
    workspace.write_by_rename(CARELESS);
    workspace.holds(&numbered(1));
    assert!(
        workspace.path(FILE).is_symlink() && workspace.get("../real/state.json") == numbered(1)
    );
}

#[test]
fn a_new_link_is_never_written_through() {
    for way in WAYS {
        let workspace = Workspace::new().with("STATEGUARD_RESTORE", way);
        workspace.put("victim", "{\"precious\": 1}");
        let _guard = workspace.watch();
        for link in ["ln -sf ../victim", "ln -f victim"] {
            workspace.shell(&format!("{link} {FILE}")).ok();
            workspace.holds(STATE);
            assert!(
                workspace.get("victim") == "{\"precious\": 1}"
                    && !workspace.path(FILE).is_symlink(),
                "{way}: {link}"
            );
        }
    }
}

#[test]
fn a_pipe_or_folder_hangs_nothing_and_a_folders_contents_stay() {
    let workspace = Workspace::new().with("F", FILE);
    let guard = workspace.watch();
    for make in ["mkfifo $F", "mkdir $F"] {
        workspace.shell(&format!("rm $F; {make}")).ok();
        workspace.holds(STATE);
    }
    workspace
        .shell("rm $F; mkdir $F; echo work > $F/precious")
        .ok();
    guard.says("move that folder away");
    workspace.shell("mv $F moved").ok();
    workspace.holds(STATE);
    assert_eq!(workspace.get("moved/precious"), "work\n");
}
