//! Nobody's work is lost: repair, stale writes, and what is still missing.

use serde_json::{Value, json};

use crate::workspace::*;

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn repairing(workspace: &Workspace) -> Running {
    let guard = workspace.start("watch --repair");
    workspace.is_guarded_by(&guard);
    guard
}

#[track_caller]
fn becomes(workspace: &Workspace, patch: Value) {
    let expected = parsed(&state(patch));
    eventually("the file holds the merge", || {
        serde_json::from_str::<Value>(&workspace.read()).is_ok_and(|value| value == expected)
    });
}

/// The paths that `status` lists as missing, for each entry.
fn missing(workspace: &Workspace) -> Vec<(String, Vec<String>)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let status = workspace.status().unwrap();
    let works = status["missing"].as_array().unwrap().iter();
    works
        .map(|work| {
            let items = work["items"].as_array().unwrap().iter();
            (
                text(&work["cause"]),
                items.map(|item| text(&item["path"])).collect(),
            )
        })
        .collect()
}

fn work(cause: &str, paths: &[&str]) -> (String, Vec<String>) {
    (
        cause.into(),
        paths.iter().map(|&path| path.into()).collect(),
    )
}

#[test]
fn a_repair_keeps_the_write_and_what_was_saved_since_its_base() {
    let workspace = Workspace::new();
    let _guard = repairing(&workspace);
    workspace.accepts(&state(json!({"task": "todo"})));
    workspace.accepts(&state(json!({"task": "done", "ana": 1})));
    workspace.write(state(json!({"task": "todo", "bo": 2, "project": "store"})));
    becomes(
        &workspace,
        json!({"task": "done", "ana": 1, "bo": 2, "project": "store"}),
    );
    workspace.logs("rejected repaired");
    assert_eq!(missing(&workspace), []);
}

#[test]
fn a_repair_takes_a_skipped_phase_back_in_all_three_places() {
    let workspace = Workspace::new();
    let _guard = repairing(&workspace);
    workspace.write(state(
        json!({"phase": "geracao", "pending": ["geracao", "revisao"], "ana": 1}),
    ));
    becomes(&workspace, json!({"ana": 1}));
}

#[test]
fn what_is_not_a_whole_document_is_never_merged() {
    let workspace = Workspace::new();
    let _guard = repairing(&workspace);
    for text in [
        "HTTP/1.1 500\n\n{\"error\": \"overloaded\"}",
        "```json\n{\"new\": 1}\n```",
        "{\"new\": 1, \"more",
    ] {
        workspace.undoes(text);
    }
    assert_eq!(workspace.events(), "baseline rejected rejected rejected");
}

#[test]
fn racing_writers_lose_nothing_that_reached_the_store() {
    let workspace = Workspace::new();
    let _guard = repairing(&workspace);
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let workspace = &workspace;
            scope.spawn(move || {
                for step in 0..10 {
                    let mut value = workspace.value();
                    std::thread::sleep(std::time::Duration::from_millis(5));
                    value["checkpoints"][format!("racer-{writer}-{step}")] = json!({});
                    let draft = format!("draft-{writer}");
                    workspace.put(&draft, format!("{value:#}"));
                    while std::fs::rename(workspace.path(&draft), workspace.path(FILE)).is_err() {}
                }
            });
        }
    });
    let name = regex::Regex::new(r#""racer-\d+-\d+""#).unwrap();
    eventually("the file has each checkpoint that the store has", || {
        let files = walkdir::WalkDir::new(workspace.store())
            .into_iter()
            .flatten();
        let kept: String = files
            .filter_map(|file| std::fs::read_to_string(file.path()).ok())
            .collect();
        let text = workspace.read();
        name.is_match(&kept)
            && name
                .find_iter(&kept)
                .all(|found| text.contains(found.as_str()))
    });
}

/// A history in which two tasks were finished, and the copy from before that with a change of its own.
fn with_finished_tasks(workspace: &Workspace) -> (String, String) {
    let newer = state(json!({"one": "done", "two": "done"}));
    workspace.accepts(&state(json!({"one": "todo", "two": "todo"})));
    workspace.accepts(&newer);
    (newer, state(json!({"one": "todo", "two": "todo", "bo": 1})))
}

#[test]
fn a_stale_write_gets_a_warning_and_a_pin() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    let (newer, stale) = with_finished_tasks(&workspace);
    workspace.accepts(&stale);
    assert_eq!(
        workspace.log().pop().unwrap()["warnings"][0]["rule"],
        "stale-write"
    );
    assert_eq!(workspace.pins(), [newer]);
    assert_eq!(
        missing(&workspace),
        [work("stale-write", &["/one", "/two"])]
    );
    workspace.run("salvage --all").ok();
    becomes(&workspace, json!({"one": "done", "two": "done", "bo": 1}));
}

#[test]
fn under_repair_a_stale_write_keeps_the_newer_values() {
    let workspace = Workspace::new();
    let _guard = repairing(&workspace);
    workspace.write(with_finished_tasks(&workspace).1);
    becomes(&workspace, json!({"one": "done", "two": "done", "bo": 1}));
}

#[test]
fn at_level_reject_a_stale_write_is_undone() {
    let workspace = Workspace::new();
    workspace.put(
        "stateguard.toml",
        format!(
            "[[file]]\npath = '{FILE}'\npreset = 'reversa'\nlevels = {{ stale-write = 'reject' }}"
        ),
    );
    workspace.run("approve").ok();
    let _guard = workspace.watch();
    workspace.undoes(&with_finished_tasks(&workspace).1);
    assert_eq!(missing(&workspace), [work("rejected", &["/bo"])]);
}

#[test]
fn one_value_that_is_changed_back_is_not_stale() {
    let workspace = Workspace::new();
    let _guard = repairing(&workspace);
    for task in ["todo", "done", "todo"] {
        workspace.accepts(&state(json!({"task": task})));
    }
    assert_eq!(workspace.log().pop().unwrap()["warnings"], json!([]));
}

#[test]
fn all_missing_work_is_listed_and_comes_back_in_one_step() {
    let workspace = Workspace::new().in_git();
    let _guard = workspace.watch();
    workspace.accepts(&state(json!({"uncommitted": 1})));
    workspace.git("reset --hard").ok();
    workspace.settles_on(STATE);
    workspace.undoes(&state(
        json!({"user_name": null, "project": "first", "ana": 1}),
    ));
    workspace.undoes(&state(json!({"user_name": null, "version": "2"})));
    workspace.undoes(r#"{"project": "shop", "list": [{"a": 1}, {"b": 2}, {"c": "cut"#);
    workspace.accepts(&state(json!({"later": 1})));
    assert_eq!(
        missing(&workspace),
        [
            work("git", &["/uncommitted"]),
            work("rejected", &["/project", "/ana"]),
            work("rejected", &["/version"]),
            work("rejected", &["/list"]),
        ]
    );
    let pause = workspace.run("brief --pause").out;
    assert!(
        pause.contains("salvage --all") && !pause.contains("All is saved"),
        "{pause}"
    );

    let preview = workspace.run("salvage --all --dry-run").ok();
    assert!(
        preview.contains("/uncommitted") && preview.contains("/version"),
        "{preview}"
    );
    becomes(&workspace, json!({"later": 1}));
    workspace.run("salvage --all").ok();
    becomes(
        &workspace,
        json!({"later": 1, "uncommitted": 1, "project": "first", "ana": 1, "version": "2", "list": [{"a": 1}, {"b": 2}]}),
    );
    assert_eq!(missing(&workspace), []);
}

#[test]
fn missing_work_can_be_dismissed() {
    let workspace = Workspace::known();
    workspace.write(CARELESS);
    workspace.run("watch --once").fails(1, "rejected");
    assert_eq!(missing(&workspace).len(), 1);
    workspace.run("salvage --dismiss").ok();
    assert_eq!(
        (missing(&workspace), workspace.read()),
        (vec![], STATE.into())
    );
}

#[test]
fn the_agent_is_told_what_git_discarded() {
    let workspace = Workspace::new().in_git();
    workspace.write(state(json!({"uncommitted": 1})));
    workspace.hook("PreToolUse");
    workspace.git("checkout -- .").ok();
    let told = workspace.hook("PostToolUse");
    assert!(
        told.contains("/uncommitted") && told.contains("stateguard salvage"),
        "{told}"
    );
    assert_eq!(workspace.read(), STATE);
}
