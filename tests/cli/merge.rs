//! Nobody's work is lost: repair, stale writes, and what is still missing.

use serde_json::{Value, json};

use crate::{
    recover::{save, with_writes},
    workspace::*,
};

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
fn under_repair_a_stale_write_stands_too() {
    let workspace = Workspace::new();
    let _guard = repairing(&workspace);
    workspace.accepts(&with_finished_tasks(&workspace).1);
    assert_eq!(
        missing(&workspace),
        [work("stale-write", &["/one", "/two"])]
    );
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
        pause.contains("work is missing") && !pause.contains("All is saved"),
        "{pause}"
    );

    let preview = workspace.run("salvage --all --dry-run").ok();
    assert!(
        preview.contains(r#"+   "uncommitted": 1"#) && preview.contains(r#"+   "version": "2""#),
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

#[test]
fn a_writer_that_keeps_its_old_copy_never_takes_newer_values_back_where_that_is_rejected() {
    let workspace = Workspace::new();
    workspace.put(
        "stateguard.toml",
        format!("[[file]]\npreset = 'reversa'\n{MERGE_STALE}"),
    );
    workspace.run("approve").ok();
    let _guard = repairing(&workspace);
    workspace.accepts(&state(json!({"a": "todo", "b": "todo"})));
    workspace.accepts(&state(json!({"a": "done", "b": "done"})));
    let mut copy = json!({"a": "todo", "b": "todo"});
    for own in ["x", "y", "z"] {
        copy[own] = true.into();
        workspace.write(state(copy.clone()));
        let mut expected = copy.clone();
        json_patch::merge(&mut expected, &json!({"a": "done", "b": "done"}));
        becomes(&workspace, expected);
    }
}

#[test]
fn a_servers_error_is_nobodys_work() {
    let workspace = Workspace::new();
    let _guard = repairing(&workspace);
    workspace.undoes(r#"{"error": {"code": 502}, "version": 2}"#);
    assert_eq!(missing(&workspace), []);
    workspace.write(r#"{"note": "only my part"}"#);
    becomes(&workspace, json!({"note": "only my part"}));
}

#[test]
fn work_that_a_second_key_hides_in_a_rejected_write_is_kept() {
    let workspace = Workspace::new();
    let _guard = repairing(&workspace);
    let work = json!({"checkpoints": {"writer": {"units": 1}}});
    workspace.write(state(work.clone()).replace("\n}", ",\n\"checkpoints\": {}}"));
    becomes(&workspace, work);
}

#[test]
fn of_two_rejected_values_the_later_comes_back() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    for name in ["first", "second"] {
        workspace.undoes(&state(json!({"user_name": null, "project": name})));
    }
    workspace.run("salvage --all").ok();
    becomes(&workspace, json!({"project": "second"}));
}

#[test]
fn work_stays_listed_through_an_accept_and_after_its_salvage_is_undone() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    workspace.undoes(&state(json!({"project": null, "ana": 1})));
    workspace.undoes(&state(json!({"user_name": null})));
    workspace.run("accept 3").ok();
    assert_eq!(missing(&workspace), [work("rejected", &["/ana"])]);
    workspace.run("salvage --all").ok();
    assert_eq!(missing(&workspace), []);
    workspace.run("restore 4").ok();
    assert_eq!(missing(&workspace), [work("rejected", &["/ana"])]);
}

#[test]
fn a_discarded_value_is_missing_even_if_git_changed_it_too() {
    let workspace = Workspace::new().in_git();
    let _guard = workspace.watch();
    workspace.accepts(&state(json!({"project": "committed", "a": 1})));
    workspace.commit("second");
    workspace.accepts(&state(json!({"project": "uncommitted", "a": 1})));
    workspace.git("reset --hard HEAD~").ok();
    workspace.settles_on(STATE);
    assert_eq!(missing(&workspace), [work("git", &["/project"])]);
    let log = workspace.run("log").ok();
    assert!(
        log.contains("discarded uncommitted work at /project")
            && log.contains("stateguard salvage 4"),
        "{log}"
    );
    workspace.run("salvage --all").ok();
    becomes(&workspace, json!({"project": "uncommitted"}));
}

#[test]
fn a_cut_off_write_keeps_the_lists_that_it_had_finished() {
    let workspace = Workspace::known();
    let lists = json!({"phase": "interpretacao", "completed": ["reconhecimento", "escavacao"], "pending": ["interpretacao", "geracao", "revisao"]});
    let write = state(lists.clone());
    workspace.write(&write[..write.find("scout").unwrap()]);
    workspace.run("salvage").ok();
    becomes(&workspace, lists);
}

#[test]
fn a_salvage_never_overwrites_a_git_conflict() {
    let workspace = Workspace::new().in_git();
    workspace.git("switch -q -c side").ok();
    workspace.write(numbered(1));
    workspace.commit("side");
    workspace.git("switch -q main").ok();
    workspace.write(numbered(2));
    workspace.commit("main");
    workspace.run("watch --once").ok();
    workspace.git("merge side").fails(1, "CONFLICT");
    let conflict = workspace.read();
    workspace.run("salvage --all").fails(2, "git conflict");
    assert_eq!(workspace.read(), conflict);
}

const REPAIR: &str = "on_violation = 'repair'";
const MERGE_STALE: &str = "on_violation = 'repair'\nlevels = { stale-write = 'reject' }";
const IDLE: &str = r#"{"status":"idle","current":null,"done":[]}"#;
const RUNNING: &str = r#"{"status":"running","current":"T1","done":[]}"#;
const FINISHED: &str = r#"{"status":"idle","current":null,"done":["T1"]}"#;

#[test]
fn a_stale_write_stands_when_its_writer_makes_it_again() {
    let reordered = r#"{"done": ["T1"], "current": null, "status": "idle"}"#;
    for again in [FINISHED, reordered] {
        let workspace = with_writes("s.json", MERGE_STALE, &[IDLE, RUNNING]);
        workspace.hook("PreToolUse");
        let report = save(&workspace, "s.json", FINISHED);
        assert!(
            report.contains("write it again or change one value at a time, and it stands"),
            "{report}"
        );
        let told = workspace.hook("PostToolUse");
        assert!(told.contains("write exactly the same again"), "{told}");
        let repaired = r#"{"status":"running","current":"T1","done":["T1"]}"#;
        assert_eq!(workspace.get("s.json"), repaired);

        save(&workspace, "s.json", again);
        assert_eq!(workspace.get("s.json"), again);
        let entry = workspace.log().pop().unwrap();
        assert_eq!(entry["warnings"][0]["rule"], "stale-write");
        assert_eq!(workspace.pins(), [repaired]);
    }
}

#[test]
fn a_stale_write_with_nothing_to_repair_stands_the_second_time_too() {
    let workspace = with_writes("s.json", MERGE_STALE, &[IDLE, RUNNING, IDLE]);
    assert_eq!(workspace.get("s.json"), RUNNING);
    save(&workspace, "s.json", IDLE);
    assert_eq!(workspace.get("s.json"), IDLE);
    assert_eq!(workspace.events(), "baseline accepted rejected accepted");
}

#[test]
fn stale_writes_that_differ_or_that_follow_another_save_are_merged() {
    let other = r#"{"status":"idle","current":null,"done":["T2"]}"#;
    let workspace = with_writes("s.json", MERGE_STALE, &[IDLE, RUNNING, FINISHED, other]);
    assert_eq!(
        workspace.get("s.json"),
        r#"{"status":"running","current":"T1","done":["T1","T2"]}"#
    );
    let next = r#"{"status":"running","current":"T2","done":["T1"]}"#;
    let workspace = with_writes(
        "s.json",
        MERGE_STALE,
        &[IDLE, RUNNING, FINISHED, next, FINISHED],
    );
    assert_eq!(workspace.get("s.json"), next);
}

#[test]
fn a_repair_names_the_values_that_it_kept_newer() {
    let writes = [
        r#"{"p":"x","t":"todo"}"#,
        r#"{"p":"x","t":"done"}"#,
        r#"{"t":"todo","why":"tests fail"}"#,
    ];
    let workspace = with_writes("s.json", REPAIR, &writes);
    assert_eq!(
        workspace.log().pop().unwrap()["note"],
        "the write had older values at /t, and the newer ones are kept"
    );
}

#[test]
fn neither_repair_nor_salvage_carries_over_a_loss_that_only_warns() {
    let whole = r#"{"p":"x","tasks":[{"id":1},{"id":2},{"id":3}]}"#;
    for keys in [REPAIR, ""] {
        let workspace = with_writes("s.json", keys, &[whole, r#"{"tasks":[{"id":4}]}"#]);
        workspace.run("salvage --all").ok();
        assert_eq!(
            workspace.get("s.json"),
            r#"{"p":"x","tasks":[{"id":1},{"id":2},{"id":3},{"id":4}]}"#
        );
    }
    let writes = ["p: x\nowner: ana\nstatus: todo\n", "status: done\n"];
    let workspace = with_writes("s.yaml", "never_remove = ['/p']", &writes);
    workspace.run("salvage").ok();
    assert_eq!(workspace.get("s.yaml"), "p: x\nowner: ana\nstatus: done\n");
}

#[test]
fn a_repair_that_drops_a_record_pins_the_version_before() {
    let whole = r#"{"p":"x","tasks":[{"id":1},{"id":2}]}"#;
    let workspace = with_writes("s.json", REPAIR, &[whole, r#"{"tasks":[{"id":2}]}"#]);
    assert_eq!(workspace.get("s.json"), r#"{"p":"x","tasks":[{"id":2}]}"#);
    assert_eq!(workspace.pins(), [whole]);
}

#[test]
fn salvage_all_reports_a_conflict_between_two_rejected_writes() {
    let writes = [
        r#"{"p":"x","tasks":[]}"#,
        r#"{"tasks":[{"id":2,"t":"write parser"}]}"#,
        r#"{"tasks":[{"id":2,"t":"fix login"}]}"#,
    ];
    let workspace = with_writes("s.json", "records = { '/tasks' = 'id' }", &writes);
    assert_eq!(
        workspace.run("salvage --all --json").json()["conflicts"],
        json!([{"path": "/tasks/0", "kind": "both-added"}])
    );
    assert_eq!(
        parsed(&workspace.get("s.json")),
        json!({"p": "x", "tasks": [{"id": 2, "t": "fix login"}]})
    );
}

#[test]
fn work_stays_missing_through_a_visit_to_another_branch() {
    for branch in ["older", "without"] {
        let workspace = with_writes("s.json", "", &[r#"{"p":"x"}"#]).in_git();
        workspace.git("branch older").ok();
        workspace.git("switch -qc without").ok();
        workspace.git("rm -q s.json").ok();
        workspace.commit("without");
        workspace.git("switch -q main").ok();
        save(&workspace, "s.json", r#"{"p":"x","cp":{"a":1}}"#);
        workspace.commit("more");
        save(&workspace, "s.json", r#"{"cp":{"a":1,"b":2}}"#);
        for branch in [branch, "main"] {
            workspace.git(&format!("switch -q {branch}")).ok();
            workspace.run("watch --once");
        }
        assert_eq!(missing(&workspace), [work("rejected", &["/cp/b"])]);
    }
}

#[test]
fn work_that_was_written_again_and_then_removed_is_not_missing() {
    let writes = [
        r#"{"p":"x","at":1,"l":[]}"#,
        r#"{"at":2,"l":["work"]}"#,
        r#"{"p":"x","at":3,"l":["work"]}"#,
        r#"{"p":"x","at":4,"l":[]}"#,
    ];
    assert_eq!(missing(&with_writes("s.json", "", &writes)), []);
}

#[test]
fn salvage_all_does_not_add_small_removals_up_to_a_loss() {
    let writes = [
        r#"{"p":"x","l":[1,2,3,4]}"#,
        r#"{"l":[1,2],"a":5}"#,
        r#"{"l":[3,4],"b":6}"#,
    ];
    let workspace = with_writes("s.json", "", &writes);
    workspace.run("salvage --all").ok();
    assert_eq!(
        parsed(&workspace.get("s.json")),
        json!({"p": "x", "l": [1, 2, 3, 4], "a": 5, "b": 6})
    );
}

#[test]
fn a_new_plan_that_git_discarded_comes_back_in_the_place_of_the_old_one() {
    let old = "- [ ] T1 write parser\n- [ ] T2 fix login\n";
    let new = "- [ ] T1 draw icons\n- [ ] T2 ship release\n";
    let workspace = with_writes("p.md", "", &[old]).in_git();
    save(&workspace, "p.md", new);
    workspace.git("reset --hard").ok();
    workspace.run("salvage --all").ok();
    assert_eq!(workspace.get("p.md"), new);
}

#[test]
fn a_repair_keeps_two_tasks_with_one_id_and_says_which_has_a_new_one() {
    let writes = [
        "- [ ] T1 Fire\n- [ ] T2 Glaze\n",
        "- [x] T1 Fire\n- [ ] T2 Glaze\n- [x] T3 Paint signs\n",
        "- [ ] T1 Fire\n- [ ] T2 Glaze\n- [ ] T3 Book a stall\n",
    ];
    let keys = "on_violation = 'repair'\nlevels = { stale-write = 'reject' }";
    let workspace = with_writes("p.md", keys, &writes);
    assert_eq!(
        workspace.get("p.md"),
        format!("{}- [ ] T4 Book a stall\n", writes[1])
    );
    let note = workspace.log().pop().unwrap()["note"].to_string();
    assert!(
        note.contains(r#"\"T3 Book a stall\" now has the id T4"#),
        "{note}"
    );
    assert_eq!(missing(&workspace), []);
}

#[test]
fn what_a_repair_leaves_out_is_missing_until_it_is_salvaged() {
    let plan = |status: &str, more: &str| {
        format!(r#"{{{more}"tasks":[{{"title":"Fire","status":"{status}"}}]}}"#)
    };
    let writes = [
        plan("pending", r#""a":1,"#),
        plan("blocked", r#""a":1,"b":2,"#),
        plan("done", r#""a":1,"c":3,"#),
    ];
    let workspace = with_writes(
        "s.json",
        "on_violation = 'repair'",
        &writes.each_ref().map(String::as_str),
    );
    let all = r#""a":1,"b":2,"c":3,"#;
    assert_eq!(workspace.get("s.json"), plan("blocked", all));
    let item =
        json!({"path": "/tasks/0/status", "task": "Fire", "value": "\"done\"", "added": false});
    assert_eq!(
        workspace.status().unwrap()["missing"][0]["items"],
        json!([item])
    );
    workspace.run("salvage --all").ok();
    assert_eq!(workspace.get("s.json"), plan("done", all));
    assert_eq!(missing(&workspace), []);
}

#[test]
fn a_write_that_only_lost_things_is_salvaged_byte_for_byte() {
    let plan = "# Steps\nsteps:\n  - {title: 'Fire', done: true}\n\n  # in blue\n  - {title: Glaze, done: false}\n";
    let workspace = with_writes(
        "p.yaml",
        "",
        &[plan, "steps:\n- title: Fire\n  done: false\n"],
    );
    workspace.run("salvage").ok();
    assert_eq!(workspace.get("p.yaml"), plan);
}

#[test]
fn neither_a_task_that_is_replaced_twice_nor_a_quoted_id_makes_a_write_stale() {
    let list = |ids: [&str; 3], title: &str| {
        let titles = ["Fire the kiln", title, "Sweep floors"];
        let task = |(id, title)| format!(r#"{{"id":{id},"title":"{title}","status":"pending"}}"#);
        let tasks = Vec::from_iter(ids.into_iter().zip(titles).map(task));
        format!(r#"{{"tasks":[{}]}}"#, tasks.join(","))
    };
    let (numbers, strings) = (["1", "2", "3"], ["\"1\"", "\"2\"", "\"3\""]);
    for writes in [
        ["Glaze pots", "Order clay", "Paint signs"].map(|title| list(numbers, title)),
        [numbers, strings, numbers].map(|ids| list(ids, "Glaze pots")),
    ] {
        let keys = "records = { '/tasks' = 'id' }\nlevels = { record-removed = 'warn' }";
        let workspace = with_writes("s.json", keys, &writes.each_ref().map(String::as_str));
        assert_eq!(workspace.events(), "baseline accepted accepted");
        assert!(
            missing(&workspace)
                .iter()
                .all(|(cause, _)| cause != "stale-write")
        );
    }
}
