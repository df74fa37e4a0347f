//! The program that setup, hooks and the service run, wherever stateguard was started from.
//! Stand-ins keep the real service managers out of reach.

use std::{env::consts::EXE_SUFFIX, fs, path::PathBuf};

use serde_json::{Value, json};

use crate::workspace::*;

const LOCAL: &str = ".claude/settings.local.json";
pub const SET_UP: &str = "setup --yes --no-service";

/// A project that uses Claude Code. Its `PATH` has no stateguard and no agent.
pub fn project() -> Workspace {
    let workspace = Workspace::new();
    workspace.put("CLAUDE.md", "Be brief.\n");
    workspace.with_bare_path()
}

/// Runs the program from `folder`, which is first on `PATH`, as uvx does.
fn started_from(workspace: &Workspace, folder: &str) -> Workspace {
    let folder = workspace.top.join(folder);
    workspace.with_first_on_path(&folder).installed_in(&folder)
}

pub fn copy(workspace: &Workspace) -> PathBuf {
    let folder = workspace.home.join("program-copy");
    folder.join(format!("stateguard{EXE_SUFFIX}"))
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
    let mut shell = workspace.native_shell(&hook_command(workspace));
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
        let path = unit.lines().find(|line| line.contains("PATH=")).unwrap();
        assert!(path.contains("bin") && !path.contains("cache"), "{path}");
        let preview = once.transcript(&["setup --dry-run --no-service"]);
        assert!(
            preview.contains("copy stateguard to ~/program-copy"),
            "{preview}"
        );
        assert!(!copy(&workspace).exists());
        once.run(SET_UP).fails(0, "is not on your PATH");
        fs::remove_dir_all(workspace.top.join("cache")).unwrap();

        assert_hook_undoes(&workspace);
        let server = &value(&workspace, ".mcp.json")["mcpServers"]["stateguard"];
        assert_eq!(server["command"], json!(copy(&workspace)));
        let driver = workspace.git("config merge.stateguard.driver").ok();
        assert!(driver.contains(&with_slashes(copy(&workspace))));
    }
}

#[test]
fn the_bare_name_is_used_only_if_it_leads_straight_to_the_program() {
    let workspace = project();
    let folder = workspace.binary.parent().unwrap();
    workspace.with_first_on_path(folder).run(SET_UP).ok();
    assert!(
        hook_command(&workspace)
            .split(' ')
            .any(|word| word == "stateguard")
    );
    assert!(!copy(&workspace).exists());

    workspace.put_script("bin/stateguard", "exit 1");
    workspace.run("doctor").fails(1, "through a script");
    // As under pyenv, whose launcher puts the real folder first.
    workspace.with_first_on_path(folder).run(SET_UP).ok();
    assert_hook_undoes(&workspace);
}

#[test]
fn the_copy_stays_until_nothing_runs_it() {
    let first = project().in_git();
    let second = first.sibling("second");
    second.put("CLAUDE.md", "");
    first.run(SET_UP).ok();
    let mut from_copy = second.with_first_on_path(copy(&first).parent().unwrap());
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

#[test]
fn on_windows_the_service_runs_a_copy_that_an_upgrade_replaces() {
    let workspace = project().with_task_scheduler();
    let installed = started_from(&workspace, "installed");
    installed.run("service install").ok();
    let task = workspace.get("../home/task.xml").replace('\0', "");
    assert!(task.contains(copy(&workspace).to_str().unwrap()));
    let service = workspace.spawn(workspace.program(copy(&workspace)).arg("daemon"));
    service.says("guarding");

    // Linux too refuses to write into a program that runs.
    let upgrade = || {
        let append = format!("echo newer >> ../installed/stateguard{EXE_SUFFIX}");
        Run::of(&mut workspace.native_shell(&append), "").ok();
    };
    let is_current = || fs::read(copy(&workspace)).unwrap() == fs::read(&installed.binary).unwrap();
    upgrade();
    assert!(!is_current());
    let preview = installed.run("setup --dry-run").ok();
    assert!(preview.contains("up to date\n") && preview.contains("restart the service"));
    installed.run("service install").ok();
    assert!(is_current());
    assert!(!installed.run("setup --dry-run").ok().contains("restart"));
    installed.run("add").ok();
    workspace.is_guarded_by(&service);

    drop(service);
    upgrade();
    installed.run(SET_UP).ok();
    assert!(is_current());
    let files = fs::read_dir(copy(&workspace).parent().unwrap()).unwrap();
    let files = files.map(|entry| entry.unwrap().path());
    let programs = Vec::from_iter(files.filter(|file| file.is_file()));
    assert_eq!(programs, [copy(&workspace)]);
    installed.run("service uninstall").ok();
    assert!(!copy(&workspace).exists());
}

#[test]
fn setup_tests_its_hook_through_the_shell_whatever_the_folder_is_called() {
    let mut workspace = project();
    workspace.home = workspace.top.join("Ana's (x86) R&D é");
    let said = workspace.run(SET_UP).ok();
    assert!(
        said.contains("Tested: a bad write to a scratch file was undone."),
        "{said}"
    );
    assert_hook_undoes(&workspace);
}
