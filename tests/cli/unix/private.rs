//! A private file comes back private.

use super::*;

fn set_mode(workspace: &Workspace, name: &str, mode: u32) {
    fs::set_permissions(workspace.path(name), fs::Permissions::from_mode(mode)).unwrap();
}

fn mode(workspace: &Workspace) -> u32 {
    workspace
        .path(FILE)
        .metadata()
        .unwrap()
        .permissions()
        .mode()
        & 0o777
}

fn rename_in(workspace: &Workspace, content: &str, mode: u32) {
    workspace.put("draft", content);
    set_mode(workspace, "draft", mode);
    fs::rename(workspace.path("draft"), workspace.path(FILE)).unwrap();
}

#[test]
fn the_stricter_mode_comes_back() {
    for way in WAYS {
        for (line, before, stub, events) in [
            ("watch --once", 0o600, 0o644, "baseline rejected"),
            ("watch --once", 0o644, 0o600, "baseline rejected"),
            (
                "watch --once --repair",
                0o600,
                0o644,
                "baseline rejected repaired",
            ),
        ] {
            let workspace = Workspace::new().with("STATEGUARD_RESTORE", way);
            set_mode(&workspace, FILE, before);
            workspace.run("watch --once").ok();
            rename_in(&workspace, CARELESS, stub);
            workspace.run(line).fails(1, "rejected");
            workspace.run(line).ok();
            assert_eq!(
                (mode(&workspace), workspace.events().as_str()),
                (0o600, events),
                "{way}"
            );
        }
    }
}

#[test]
fn a_chmod_after_the_last_backup_counts() {
    let workspace = Workspace::new();
    set_mode(&workspace, FILE, 0o644);
    let _guard = workspace.watch();
    set_mode(&workspace, FILE, 0o600);
    workspace.logs("accepted");
    rename_in(&workspace, "{}", 0o644);
    workspace.holds(STATE);
    assert_eq!(mode(&workspace), 0o600);
}
