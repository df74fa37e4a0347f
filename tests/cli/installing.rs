//! The program that setup, hooks and the service run, wherever stateguard was started from.
//! Stand-ins keep the real service managers out of reach.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use crate::workspace::*;

const LOCAL: &str = ".claude/settings.local.json";
const SET_UP: &str = "setup --yes --no-service";

/// A project that uses Claude Code. Its `PATH` has git and a few tools, but no stateguard or agent.
fn project() -> Workspace {
    let workspace = Workspace::new();
    workspace.put("CLAUDE.md", "Be brief.\n");
    let bin = workspace.top.join("bin");
    fs::create_dir(&bin).unwrap();
    for program in ["git", "sh", "cat", "chmod", "cp", "mkdir"] {
        symlink(which::which(program).unwrap(), bin.join(program)).unwrap();
    }
    workspace.with("PATH", bin.to_str().unwrap())
}

/// The same, with `folder` first on `PATH`.
fn with_folder(workspace: &Workspace, folder: &Path) -> Workspace {
    let path = format!("{}:{}/bin", folder.display(), workspace.top.display());
    workspace.clone().with("PATH", &path)
}

/// A shell writes it, since a file that this process has had open for writing may be busy.
fn put_script(workspace: &Workspace, file: &str, body: &str) {
    let script = r#"mkdir -p "${0%/*}"; cat > "$0"; chmod +x "$0""#;
    let mut shell = workspace.program("sh");
    shell.args(["-c", script]).arg(workspace.top.join(file));
    Run::of(&mut shell, &format!("#!/bin/sh\n{body}\n")).ok();
}

/// Runs the program from `folder`, which is first on `PATH`, as uvx does.
fn started_from(workspace: &Workspace, folder: &str) -> Workspace {
    let folder = workspace.top.join(folder);
    fs::create_dir_all(&folder).unwrap();
    let mut started = with_folder(workspace, &folder);
    started.binary = folder.join("stateguard");
    let mut copy = workspace.program("cp");
    Run::of(copy.args([&workspace.binary, &started.binary]), "").ok();
    started
}

fn copy(workspace: &Workspace) -> PathBuf {
    workspace.home.join("program-copy/stateguard")
}

fn value(workspace: &Workspace, file: &str) -> Value {
    serde_json::from_str(&workspace.get(file)).unwrap()
}

fn hook_command(workspace: &Workspace) -> String {
    let hook = &value(workspace, LOCAL)["hooks"]["PostToolUse"][0]["hooks"][0];
    hook["command"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_hook_undoes(workspace: &Workspace) {
    workspace.write("{}");
    let payload = json!({"hook_event_name": "PostToolUse", "cwd": workspace.root});
    let mut shell = workspace.program("sh");
    shell.args(["-c", &hook_command(workspace)]);
    Run::of(&mut shell, &payload.to_string()).ok();
    assert_eq!(workspace.read(), STATE);
}

#[test]
fn a_project_stays_protected_once_the_environment_is_gone() {
    for (folder, mark) in [
        ("cache/bin", "../cache/pyvenv.cfg"),
        ("cache/bin", "../cache/conda-meta/history"),
        ("cache/node_modules/.bin", "../cache/package.json"),
    ] {
        let workspace = project().in_git();
        workspace.put(mark, "");
        let once = started_from(&workspace, folder);
        let unit = once.run("service print --format systemd").ok();
        assert!(unit.contains(&format!("PATH={}/bin\n", workspace.top.display())));
        once.run("setup --dry-run --no-service")
            .fails(0, "copy stateguard to ~/program-copy");
        assert!(!copy(&workspace).exists());
        once.run(SET_UP).fails(0, "is not on your PATH");
        fs::remove_dir_all(workspace.top.join("cache")).unwrap();

        assert_hook_undoes(&workspace);
        let server = &value(&workspace, ".mcp.json")["mcpServers"]["stateguard"];
        assert_eq!(server["command"], json!(copy(&workspace)));
        let driver = workspace.git("config merge.stateguard.driver").ok();
        assert!(driver.contains(copy(&workspace).to_str().unwrap()));
    }
}

#[test]
fn the_bare_name_is_used_only_if_it_leads_straight_to_the_program() {
    let workspace = project().in_git();
    let folder = workspace.binary.parent().unwrap();
    with_folder(&workspace, folder).run(SET_UP).ok();
    assert!(hook_command(&workspace).contains(" stateguard hook"));
    assert!(!copy(&workspace).exists());

    put_script(&workspace, "bin/stateguard", "exit 1");
    workspace.run("doctor").fails(1, "through a script");
    // As under pyenv, whose launcher puts the real folder first.
    with_folder(&workspace, folder).run(SET_UP).ok();
    assert_hook_undoes(&workspace);
}

#[test]
fn the_test_fails_if_the_written_hook_cannot_run() {
    let workspace = project().in_git();
    workspace.run(SET_UP).ok();
    let mut chmod = workspace.program("chmod");
    Run::of(chmod.arg("-x").arg(copy(&workspace)), "").ok();
    let run = workspace.run(SET_UP);
    assert!(!run.out.contains("Tested:") && run.out.contains("denied"));
    run.fails(1, "was not undone by Claude Code's hook");
}

#[test]
fn the_copy_stays_until_nothing_runs_it() {
    let first = project().in_git();
    let second = first.sibling("second");
    second.put("CLAUDE.md", "");
    first.run(SET_UP).ok();
    let mut from_copy = with_folder(&second, copy(&first).parent().unwrap());
    from_copy.binary = copy(&first);
    from_copy.run("hooks install").ok();
    first.run("setup --undo --yes").ok();
    assert!(copy(&first).exists());

    first.run("merge-driver install").ok();
    second.run("hooks uninstall").ok();
    assert!(copy(&first).exists());
    first.run("merge-driver uninstall").ok();
    assert!(!first.home.join("program-copy").exists());
}

#[test]
fn the_copy_stays_for_a_project_that_has_moved() {
    let first = project();
    let second = first.sibling("second");
    first.run(SET_UP).ok();
    second.run(SET_UP).ok();
    let moved = first.moved_to("moved");
    second.run("setup --undo --yes").ok();
    assert_hook_undoes(&moved);
}

#[test]
#[cfg(target_os = "linux")]
fn on_windows_the_service_runs_a_copy_that_an_upgrade_replaces() {
    let workspace = project().with("STATEGUARD_SUPERVISOR", "task-scheduler");
    put_script(&workspace, "bin/schtasks", "echo $1 >> ../calls");
    let installed = started_from(&workspace, "installed");
    installed.run("service install").ok();
    let task = workspace.get("../home/task.xml").replace('\0', "");
    assert!(task.contains(copy(&workspace).to_str().unwrap()));
    let service = workspace.spawn(workspace.program(copy(&workspace)).arg("daemon"));
    service.says("guarding");

    // Linux too refuses to write into a program that runs.
    let upgrade = || {
        let mut shell = workspace.program("sh");
        shell.args(["-c", "echo newer >> ../installed/stateguard"]);
        Run::of(&mut shell, "").ok();
    };
    upgrade();
    let preview = installed.run("setup --dry-run").ok();
    assert!(preview.contains("up to date\n") && preview.contains("restart the service"));
    installed.run("service install").ok();
    assert!(fs::read(copy(&workspace)).unwrap().ends_with(b"newer\n"));
    assert!(!installed.run("setup --dry-run").ok().contains("restart"));

    drop(service);
    upgrade();
    installed.run(SET_UP).ok();
    assert!(fs::read(copy(&workspace)).unwrap() == fs::read(&installed.binary).unwrap());
    installed.run("service uninstall").ok();
    assert!(!copy(&workspace).exists());
}

#[test]
#[cfg(target_os = "linux")]
fn only_its_owner_can_change_the_service_whatever_the_umask() {
    use std::os::unix::fs::MetadataExt;

    for (supervisor, definition) in [
        (
            "launchd",
            "Library/LaunchAgents/dev.stateguard.daemon.plist",
        ),
        ("systemd", ".config/systemd/user/stateguard.service"),
    ] {
        let workspace = project().with("STATEGUARD_SUPERVISOR", supervisor);
        put_script(&workspace, "bin/launchctl", "test $1 != print");
        put_script(&workspace, "bin/systemctl", "");
        let definition = workspace.home.join(definition);
        let install = || {
            let mut shell = workspace.program("sh");
            shell.args(["-c", "umask 0; \"$0\" service install"]);
            Run::of(shell.arg(&workspace.binary), "").ok();
        };
        install();
        Run::of(workspace.program("chmod").arg("666").arg(&definition), "").ok();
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
    put_script(&workspace, "apple/git", &stub);
    let tools = format!("echo '{}/tools'", workspace.top.display());
    let mac = with_folder(&workspace, &workspace.top.join("apple"));
    let is_called = |xcode_select: &str| {
        put_script(&workspace, "apple/xcode-select", xcode_select);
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

#[test]
#[cfg(target_os = "linux")]
fn doctor_says_that_a_notification_could_not_be_shown() {
    let workspace = Workspace::new();
    let no_bus = format!("unix:path={}/no-bus", workspace.top.display());
    let workspace = workspace.with("DBUS_SESSION_BUS_ADDRESS", &no_bus);
    workspace.put("../home/settings.toml", "");
    let daemon = workspace.start("daemon");
    workspace.run("add").ok();
    workspace.is_guarded_by(&daemon);
    let complains = || workspace.run("doctor").out.contains("could not be shown");
    assert!(!complains());
    workspace.undoes(CARELESS);
    eventually("doctor says so", complains);
    workspace.put("../home/settings.toml", "desktop_notifications = false");
    assert!(!complains());
}

#[test]
fn a_later_git_init_commits_no_path_of_this_machine() {
    let workspace = project();
    workspace.put("GEMINI.md", "");
    workspace.put(".roorules", "");
    workspace.run(SET_UP).fails(0, "again after `git init`");
    assert_hook_undoes(&workspace);
    let workspace = workspace.in_git();
    workspace.run(SET_UP).fails(0, "MCP server for claude");
    workspace.git("add -A").ok();
    for place in ["HEAD", "--cached"] {
        let search = format!("grep -lF -e {} {place}", workspace.top.display());
        assert_eq!(workspace.git(&search).code, 1, "{place}");
    }
}

#[test]
fn undo_leaves_the_personal_hooks_that_another_project_uses() {
    const PERSONAL: &str = "../home/.gemini/settings.json";
    for uninstall in ["hooks uninstall", "hooks uninstall --user"] {
        let first = project();
        let second = first.sibling("second");
        for workspace in [&first, &second] {
            workspace.put(".gemini/settings.json", "{}\n");
        }
        let (first, second) = (first.in_git(), second.in_git());
        first.run(SET_UP).ok();
        first.run(uninstall).ok();
        second.run(SET_UP).ok();
        first.run("setup --undo --yes").ok();
        assert!(second.get(PERSONAL).contains("hook gemini"), "{uninstall}");
    }
}

#[test]
fn undo_takes_the_hooks_out_of_personal_settings_that_were_edited() {
    const PERSONAL: &str = "../home/.gemini/settings.json";
    let workspace = project();
    workspace.put("GEMINI.md", "");
    workspace.run(SET_UP).ok();
    let edited = workspace.get(PERSONAL).replacen('{', "{\"theme\": 1,", 1);
    workspace.put(PERSONAL, edited);
    workspace.run("setup --undo --yes").ok();
    assert_eq!(value(&workspace, PERSONAL), json!({"theme": 1}));
    assert!(!copy(&workspace).exists());
}
