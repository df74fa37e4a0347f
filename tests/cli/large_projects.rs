//! Enough files that they are worked on side by side, and that git is asked about them in batches.

use serde_json::{Value, json};

use crate::workspace::*;

const FILES: usize = 70;

fn name(n: usize) -> String {
    format!("plans/{n:02}/state.json")
}

fn content(n: usize, more: Value) -> String {
    let mut value = json!({"own": n, "late": 1});
    json_patch::merge(&mut value, &more);
    format!("{value:#}\n")
}

/// On the branch `old` every file lacks a field. Git logs each of its runs.
fn project() -> Workspace {
    let workspace = Workspace::empty();
    workspace.put("stateguard.toml", "[[file]]\npath = 'plans/*/state.json'\n");
    (0..FILES).for_each(|n| workspace.put(&name(n), content(n, json!({"late": null}))));
    let workspace = workspace.in_git();
    workspace.git("branch old").ok();
    (0..FILES).for_each(|n| workspace.put(&name(n), content(n, json!({}))));
    workspace.commit("late");
    workspace.run("approve").ok();
    let trace = workspace.top.join("trace");
    let workspace = workspace.with("GIT_TRACE", trace.to_str().unwrap());
    workspace.becomes_quiet();
    workspace
}

/// What the hook after a tool says, and how often it starts git.
fn hook(workspace: &Workspace) -> (String, usize) {
    workspace.put("../trace", "");
    let said = workspace.hook("PostToolUse");
    (said, workspace.get("../trace").matches("built-in").count())
}

/// Answers are shared only once git's folder would show another run.
fn wait_for_git_to_settle(workspace: &Workspace) {
    let changed = workspace
        .path(".git")
        .metadata()
        .unwrap()
        .modified()
        .unwrap();
    eventually("git is over", || {
        changed.elapsed().is_ok_and(|time| time.as_millis() > 200)
    });
}

fn events(workspace: &Workspace, n: usize) -> String {
    let log = workspace
        .run(&format!("log --json --file {}", name(n)))
        .json_lines();
    Vec::from_iter(log.iter().map(|entry| entry["event"].as_str().unwrap())).join(" ")
}

#[test]
fn after_a_commit_git_is_started_three_times_and_no_store_is_opened() {
    let workspace = project();
    let status = workspace
        .run(&format!("status --json --file {}", name(5)))
        .json();
    let lock = std::fs::File::open(format!("{}/lock", status["store"].as_str().unwrap())).unwrap();
    lock.lock().unwrap();
    workspace.put("README", "");
    workspace.commit("readme");
    let payload =
        json!({"hook_event_name": "PostToolUse", "session_id": "one", "cwd": workspace.root});
    workspace.put("../trace", "");
    let run = Run::of(&mut workspace.command("hook claude"), &payload.to_string());
    assert_eq!((run.out.as_str(), run.err.as_str()), ("", ""));
    assert_eq!(workspace.get("../trace").matches("built-in").count(), 3);
}

#[test]
fn an_audit_starts_git_no_more_often_for_all_files_than_for_one() {
    let workspace = project();
    let audit = |line: &str| {
        workspace.put("../trace", "");
        let said = workspace.run(&format!("audit {line}")).out;
        let runs = workspace.get("../trace").matches("built-in").count();
        (said.lines().last().unwrap().to_owned(), runs)
    };
    (0..FILES).for_each(|n| workspace.put(&name(n), content(n, json!({"own": null}))));
    workspace.git("add -A").ok();
    let (_, runs) = audit(&format!("--staged --file {}", name(3)));
    assert_eq!(
        audit("--staged"),
        ("70 staged files judged, 70 rejected.".into(), runs)
    );
    workspace.commit("lose");
    let (_, runs) = audit(&format!("--file {}", name(3)));
    assert_eq!(
        audit("HEAD"),
        ("3 commits judged, 1 rejected.".into(), runs)
    );
}

#[test]
fn a_checkout_of_all_is_adopted_file_by_file() {
    let workspace = project();
    workspace.put(&name(40), content(40, json!({"uncommitted": 1})));
    workspace.becomes_quiet();
    workspace.git("switch -qf old").ok();
    workspace.put(&name(41), "{}");
    wait_for_git_to_settle(&workspace);
    let (said, runs) = hook(&workspace);
    assert!(
        said.contains("/uncommitted") && said.contains("/own"),
        "{said}"
    );
    assert!(runs < FILES, "git ran {runs} times");
    assert_eq!(workspace.git("status --porcelain").ok(), "");
    let log = workspace.log();
    let count =
        |field: &str, value: Value| log.iter().filter(|entry| entry[field] == value).count();
    assert_eq!(count("event", json!("adopted")), FILES);
    assert_eq!(count("discarded", json!(true)), 1);
    assert_eq!(events(&workspace, 41), "baseline adopted rejected");
}

#[test]
fn a_reset_of_all_lists_each_loss_and_starts_no_git_for_each() {
    let workspace = project();
    (0..FILES).for_each(|n| workspace.put(&name(n), content(n, json!({"uncommitted": 1}))));
    workspace.becomes_quiet();
    workspace.git("reset -q --hard").ok();
    wait_for_git_to_settle(&workspace);
    let (_, runs) = hook(&workspace);
    assert!(runs < FILES, "git ran {runs} times");
    let log = workspace.log();
    let discarded = log.iter().filter(|entry| entry["discarded"] == true);
    assert_eq!(discarded.count(), FILES);
}

/// A note from before the switch would take the removal for a part of it.
#[test]
fn a_file_that_was_passed_over_knows_where_git_stands() {
    let workspace = project();
    workspace.git("switch -qc other").ok();
    workspace.put("README", "");
    workspace.commit("readme");
    workspace.git("switch -q main").ok();
    workspace.git("merge -q other").ok();
    workspace.becomes_quiet();
    workspace.git(&format!("rm -q {}", name(3))).ok();
    hook(&workspace);
    let status = workspace
        .run(&format!("status --json --file {}", name(3)))
        .json();
    assert_eq!(status["missing"].as_array().unwrap().len(), 1, "{status}");
}

#[test]
fn each_conversation_hears_of_a_file_that_has_since_become_quiet() {
    let workspace = project();
    let second =
        json!({"hook_event_name": "PostToolUse", "session_id": "two", "cwd": workspace.root});
    let second = || Run::of(&mut workspace.command("hook claude"), &second.to_string()).ok();
    assert_eq!(second(), "");
    workspace.put(&name(7), "{\"own\": 7}");
    assert!(hook(&workspace).0.contains("/late"));
    workspace.becomes_quiet();
    assert!(second().contains("/late"));
    assert_eq!(second(), "");
}

#[test]
fn a_committed_write_that_no_guard_saw_is_what_comes_back() {
    let workspace = project();
    let work = content(2, json!({"work": 1}));
    workspace.put(&name(2), &work);
    workspace.commit("work");
    workspace.put(&name(2), "oops");
    hook(&workspace);
    assert_eq!(workspace.get(&name(2)), work);
    assert_eq!(events(&workspace, 2), "baseline accepted rejected");
}

#[test]
fn all_go_back_to_a_time_and_a_search_finds_one() {
    let workspace = project();
    let before = jiff::Timestamp::now();
    eventually("the file system's clock, which lags, is past that", || {
        workspace.put("../now", "now");
        let now = workspace.path("../now").metadata().unwrap().modified();
        jiff::Timestamp::try_from(now.unwrap()).unwrap() > before
    });
    (0..FILES)
        .for_each(|n| workspace.put(&name(n), content(n, json!({"note": format!("Ação {n}x")}))));
    hook(&workspace);
    let found = workspace.run("log --json --grep 'AÇÃO 33X'").json_lines();
    assert_eq!(Vec::from_iter(found.iter().map(|entry| &entry["id"])), [2]);
    workspace.run(&format!("restore --at {before}")).ok();
    assert_eq!(workspace.git("status --porcelain").ok(), "");
    assert_eq!(
        workspace
            .run("log --json --grep 'ação 33x'")
            .json_lines()
            .len(),
        2
    );
}

#[test]
fn of_many_tasks_that_go_at_once_only_those_that_are_nowhere_else_are_missing() {
    let workspace = Workspace::empty();
    workspace.put("stateguard.toml", "[[file]]\npath = 'plans/*.md'\n");
    let name = |n: usize| format!("plans/{n:02}.md");
    let kept = |n: usize| format!("# Plan\n\n- [ ] Keep the ledger {n}\n- [ ] Send the bill {n}\n");
    let task = |n: usize| format!("- [ ] Build alpha{n} beta{n} gamma{n}\n");
    (0..FILES).for_each(|n| workspace.put(&name(n), kept(n) + &task(n)));
    workspace.run("approve").ok();
    workspace.becomes_quiet();
    (0..FILES).for_each(|n| workspace.put(&name(n), kept(n)));
    let moved = String::from_iter((0..FILES).filter(|n| n % 10 != 0).map(task));
    workspace.put("later.md", moved);
    workspace.hook("PostToolUse");
    workspace.run("salvage --all").ok();
    let is_back = |n: &usize| workspace.get(&name(*n)) != kept(*n);
    let back = Vec::from_iter((0..FILES).filter(is_back));
    assert_eq!(back, [0, 10, 20, 30, 40, 50, 60]);
}
