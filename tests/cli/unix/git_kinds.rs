//! Each kind of repository, and each program that checks files out, with each kind of guard.

use serde_json::json;

use super::WAYS;
use crate::workspace::*;

const OLD: &str = "{\n\"a\": 1\n}\n";
const NEW: &str = "{\n\"a\": 1,\n\"b\": 2\n}\n";

#[derive(Debug, Clone, Copy)]
pub enum Watcher {
    Guard,
    Hooks,
    /// Nothing runs until a step is over.
    Nobody,
}

/// `main` has `NEW`, the branch `old` has `OLD`, and the branch `none` lacks the file.
pub fn repository(init: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.put(
        "../home/.gitconfig",
        "[user]\nname = Test\nemail = test@example.com\n[protocol \"file\"]\nallow = always",
    );
    workspace.put(".reversa/plan.md", "");
    workspace.shell(&format!("git init -q -b main {init}")).ok();
    workspace.commit("none");
    for (branch, text) in [("none", OLD), ("old", NEW)] {
        workspace.git(&format!("branch {branch}")).ok();
        workspace.write(text);
        workspace.commit("work");
    }
    workspace
}

/// Runs each script, checks that the file then stays as the script left it, and ends with a bad write.
pub fn stands(workspace: &Workspace, watcher: Watcher, scripts: &[&str]) {
    let _guard = matches!(watcher, Watcher::Guard).then(|| workspace.watch());
    let look = |event: &str| match watcher {
        Watcher::Guard => {}
        Watcher::Hooks => {
            let payload = json!({"hook_event_name": event, "cwd": workspace.root, "tool_name": "Bash", "tool_input": {}});
            Run::of(&mut workspace.command("hook claude"), &payload.to_string()).ok();
        }
        Watcher::Nobody => _ = workspace.run("watch --once"),
    };
    for script in scripts {
        look("PreToolUse");
        let left = workspace
            .shell(&format!("{script} >&2\ncat {FILE} || true"))
            .ok();
        look("PostToolUse");
        eventually(&format!("{watcher:?} takes in `{script}`"), || {
            let events = workspace.events();
            assert!(!events.contains("rejected"), "{watcher:?} undid `{script}`");
            match left.as_str() {
                "" => events.ends_with("dormant"),
                left => workspace.backups(|backup| backup["current"] == true) == [left],
            }
        });
    }
    let good = workspace.read();
    workspace.write("{\"bad\": 1}");
    look("PostToolUse");
    workspace.holds(&good);
}

const GIT_STEPS: [&str; 7] = [
    "git switch -q old",
    "git switch -q none",
    "git switch -q main",
    "echo '{\"a\": 1, \"b\": 2, \"c\": 3}' > draft; mv draft .reversa/state.json; true",
    "git checkout -- .reversa && git add -A",
    "git revert -n HEAD && git commit -qam back",
    "git reset -q --hard HEAD~",
];

fn with_each_watcher(workspace: impl Fn() -> Workspace, scripts: &[&str]) {
    for watcher in [Watcher::Guard, Watcher::Hooks, Watcher::Nobody] {
        stands(&workspace(), watcher, scripts);
    }
}

/// The same user's workspace in a folder that `script` makes from the repository.
fn derived(script: &str, folder: &str) -> Workspace {
    let mut workspace = repository("");
    workspace.shell(script).ok();
    workspace.root = workspace.top.join(folder);
    workspace
}

#[test]
fn with_each_way_to_restore() {
    for way in WAYS {
        with_each_watcher(
            || repository("").with("STATEGUARD_RESTORE", way),
            &GIT_STEPS,
        );
    }
}

#[test]
fn with_reftable() {
    let has_reftable = Workspace::empty().git("init --ref-format=reftable").code == 0;
    if needs("git 2.45", has_reftable) {
        with_each_watcher(|| repository("--ref-format=reftable"), &GIT_STEPS);
    }
}

#[test]
fn with_no_reflogs() {
    with_each_watcher(
        || repository("; git config core.logAllRefUpdates false"),
        &GIT_STEPS,
    );
}

#[test]
fn with_sha_256() {
    with_each_watcher(|| repository("--object-format=sha256"), &GIT_STEPS);
}

#[test]
fn in_a_worktree() {
    with_each_watcher(
        || {
            derived(
                "git switch -q --detach; git worktree add -q ../tree main",
                "tree",
            )
        },
        &GIT_STEPS,
    );
}

#[test]
fn in_a_submodule() {
    let script = "git init -q ../outer; cd ../outer; git submodule add -q ../shop inner";
    with_each_watcher(|| derived(script, "outer/inner"), &GIT_STEPS);
}

#[test]
fn in_a_partial_clone() {
    let script = "git config uploadpack.allowFilter true; git clone -q --filter=blob:none \"file://$PWD\" ../partial";
    with_each_watcher(|| derived(script, "partial"), &GIT_STEPS);
}

pub fn needs_pygit2() -> bool {
    let import = Workspace::empty().shell("python3 -c 'import pygit2'");
    needs("pygit2", import.code == 0)
}

#[test]
fn with_libgit2() {
    if !needs_pygit2() {
        return;
    }
    let checkout = |branch| {
        format!(
            "python3 -c 'import pygit2; pygit2.Repository(\".\").checkout(\"refs/heads/{branch}\")'"
        )
    };
    let scripts = ["old", "main", "none", "main"].map(checkout);
    with_each_watcher(|| repository(""), &scripts.each_ref().map(String::as_str));
}

#[test]
fn with_jj() {
    if needs_program("jj") {
        let scripts = [
            "jj restore --from old",
            "jj undo",
            "jj new old",
            "jj new none",
            "jj new main",
        ];
        with_each_watcher(|| derived("jj git init --colocate", "shop"), &scripts);
    }
}

#[test]
fn a_git_that_fails_is_reported_and_its_conflict_is_not_overwritten() {
    let workspace = repository("");
    workspace.run("watch --once").ok();
    workspace
        .shell("git switch -q old; echo '{\"a\": 5}' > .reversa/state.json; git commit -qam other; git switch -q main")
        .ok();
    workspace.git("merge old").fails(1, "CONFLICT");
    let conflict = workspace.read();
    // Git refuses a repository of another user, and this is its own switch for testing that.
    workspace.put(
        "../bin/git",
        format!(
            "#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec {} \"$@\"",
            which::which("git").unwrap().display()
        ),
    );
    workspace.shell("chmod +x ../bin/git").ok();
    let run = |line: &str| workspace.shell(&format!("PATH=$PWD/../bin:$PATH stateguard {line}"));
    run("watch --once").ok();
    assert_eq!(workspace.read(), conflict);
    for line in ["status", "doctor"] {
        assert!(run(line).out.contains("dubious ownership"), "{line}");
    }
}

#[test]
fn a_switch_is_adopted_though_the_history_is_too_long_to_search() {
    let workspace = repository("");
    let git = which::which("git").unwrap();
    let endless = "case \"$*\" in *rev-list*) exec sleep 600;; esac";
    let script = format!("#!/bin/sh\n{endless}\nexec {} \"$@\"", git.display());
    workspace.put("../bin/git", script);
    workspace.shell("chmod +x ../bin/git").ok();
    let look = || {
        workspace
            .shell("PATH=$PWD/../bin:$PATH stateguard watch --once")
            .ok()
    };
    look();
    workspace.git("switch -q old").ok();
    look();
    assert_eq!(workspace.events(), "baseline adopted");
    let status = workspace.run("status --json").json();
    assert_eq!(status["missing"], serde_json::json!([]));
}
