//! Modes of the program's copy and of the service, and a git that is missing or is only Apple's stub.

use std::os::unix::fs::MetadataExt;

use super::*;
use crate::installing::{SET_UP, copy, project};

#[test]
fn the_test_fails_if_the_written_hook_cannot_run() {
    let workspace = project().in_git();
    workspace.run(SET_UP).ok();
    fs::set_permissions(copy(&workspace), fs::Permissions::from_mode(0o644)).unwrap();
    let run = workspace.run(SET_UP);
    assert!(!run.out.contains("Tested:") && run.out.contains("denied"));
    run.fails(1, "was not undone by Claude Code's hook");
}

#[test]
fn only_its_owner_can_change_the_service_whatever_the_umask() {
    for (supervisor, definition) in [
        (
            "launchd",
            "Library/LaunchAgents/dev.stateguard.daemon.plist",
        ),
        ("systemd", ".config/systemd/user/stateguard.service"),
    ] {
        let workspace = project().with("STATEGUARD_SUPERVISOR", supervisor);
        workspace.put_script("bin/launchctl", "test $1 != print");
        workspace.put_script("bin/systemctl", "");
        let definition = workspace.home.join(definition);
        let install = || {
            let mut shell = workspace.program("sh");
            shell.args(["-c", "umask 0; \"$0\" service install"]);
            Run::of(shell.arg(&workspace.binary), "").ok();
        };
        install();
        fs::set_permissions(&definition, fs::Permissions::from_mode(0o666)).unwrap();
        install();
        for file in [definition, copy(&workspace)] {
            for path in file.ancestors().take_while(|it| *it != workspace.home) {
                assert_eq!(path.metadata().unwrap().mode() & 0o022, 0, "{path:?}");
            }
        }
    }
}

#[test]
fn apples_git_is_called_only_if_the_developer_tools_have_one() {
    let workspace = project().in_git();
    let git = which::which("git").unwrap();
    let stub = format!("echo >> \"$HOME/called\"; exec '{}' \"$@\"", git.display());
    workspace.put_script("apple/git", &stub);
    let tools = format!("echo '{}/tools'", workspace.top.display());
    let mac = workspace.with_first_on_path(&workspace.top.join("apple"));
    let is_called = |xcode_select: &str| {
        workspace.put_script("apple/xcode-select", xcode_select);
        // Another git further on is used in its place.
        mac.run("setup --dry-run --no-service")
            .fails(0, "install the merge driver");
        workspace.home.join("called").exists()
    };
    assert!(!is_called("exit 2"));
    assert!(!is_called(&tools));
    workspace.put("../tools/usr/bin/git", "");
    assert!(is_called(&tools));
}

#[test]
fn with_no_git_the_hooks_go_where_git_would_not_commit_them() {
    let workspace = project().in_git();
    fs::remove_file(workspace.top.join("bin/git")).unwrap();
    workspace.run(SET_UP).fails(1, "Tested:");
    let personal = workspace.get("../home/.claude/settings.json");
    assert!(personal.contains("hook claude"));
}
