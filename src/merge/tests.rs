use proptest::prelude::*;
use serde_json::{Value, json};

use super::{merged::ConflictKind, *};
use crate::{
    document::Document,
    policy::{Policy, Rule},
    rules,
    samples::{document, edited, edits, object, policy, preset, seeded, state},
};

fn merged(policy: &Policy, [base, ours, theirs]: [&Value; 3]) -> (Value, Merged) {
    let [base, ours, theirs] = [base, ours, theirs].map(document);
    let versions = Versions {
        base: Some(base.root()),
        ours: ours.root(),
        theirs: theirs.root(),
    };
    let merged = merge(policy, versions, Side::Ours);
    (merged.tree.root().to_value(), merged)
}

fn conflicts(merged: &Merged) -> String {
    let each = merged
        .conflicts
        .iter()
        .map(|conflict| format!("{:?} {}", conflict.kind, conflict.path));
    each.collect::<Vec<_>>().join(", ")
}

/// Each case is the value of `/v` in the base, ours, theirs and the result, and the conflicts.
#[track_caller]
fn table(keys: &str, cases: &[([Value; 4], &str)]) {
    for (values, expected_conflicts) in cases {
        let [base, ours, theirs, expected] = values.clone().map(|value| json!({"v": value}));
        let (result, report) = merged(&policy(keys, ""), [&base, &ours, &theirs]);
        // As text, so that the order of keys counts.
        assert_eq!(
            (result.to_string(), conflicts(&report).as_str()),
            (expected.to_string(), *expected_conflicts)
        );
    }
}

#[test]
fn independent_changes_are_both_kept_in_their_order() {
    table(
        "",
        &[
            (
                [
                    json!({"a": 1}),
                    json!({"a": 2}),
                    json!({"a": 1, "b": 1}),
                    json!({"a": 2, "b": 1}),
                ],
                "",
            ),
            (
                [
                    json!({"a": 1}),
                    json!({"a": 1, "c": 1}),
                    json!({"b": 1, "a": 1}),
                    json!({"b": 1, "a": 1, "c": 1}),
                ],
                "",
            ),
            (
                [
                    json!([1, 3]),
                    json!([1, 3, 4]),
                    json!([0, 1, 2, 3, 5]),
                    json!([0, 1, 2, 3, 4, 5]),
                ],
                "",
            ),
            (
                [json!([1, 2, 3]), json!([2, 3]), json!([1, 2]), json!([2])],
                "",
            ),
            (
                [
                    json!([1]),
                    json!([1, 2]),
                    json!([1, 2, 3]),
                    json!([1, 2, 3]),
                ],
                "",
            ),
            (
                [
                    json!([1, 2]),
                    json!([1, 2, 3]),
                    json!([2, 1]),
                    json!([2, 1, 3]),
                ],
                "",
            ),
            (
                [
                    json!(null),
                    json!({"a": 1}),
                    json!({"b": 1}),
                    json!({"a": 1, "b": 1}),
                ],
                "",
            ),
            (
                [
                    json!([{"id": 1, "s": 0}, {"id": 2, "s": 0}]),
                    json!([{"id": 2, "s": 1}, {"id": 1, "s": 0}]),
                    json!([{"id": 1, "s": 2}, {"id": 2, "s": 0}]),
                    json!([{"id": 2, "s": 1}, {"id": 1, "s": 2}]),
                ],
                "",
            ),
        ],
    );
}

#[test]
fn a_conflict_keeps_ours_and_is_reported() {
    let record = |value| json!([{"id": 1, "s": value}]);
    table(
        "",
        &[
            ([json!(1), json!(2), json!(3), json!(2)], "BothChanged /v"),
            (
                [json!({}), json!({"a": 1}), json!({"a": 2}), json!({"a": 1})],
                "BothAdded /v/a",
            ),
            (
                [record(0), record(1), json!([]), record(1)],
                "RemovedByTheirs /v/0",
            ),
            (
                [record(0), json!([]), record(1), json!([])],
                "RemovedByOurs /v/0",
            ),
            (
                [
                    json!([1, 2, 3]),
                    json!([2, 1, 3]),
                    json!([1, 3, 2]),
                    json!([2, 1, 3]),
                ],
                "BothReordered /v",
            ),
        ],
    );
    table(
        "records = { '/v' = 'id' }",
        &[(
            [json!([]), record(1), record(2), record(1)],
            "BothAdded /v/0",
        )],
    );
}

#[test]
fn the_rules_say_how_values_join() {
    table(
        "only_grows = ['/v']",
        &[
            ([json!(1), json!(2), json!(3), json!(3)], ""),
            (
                [json!("1.8"), json!("1.10"), json!("1.9"), json!("1.10")],
                "",
            ),
        ],
    );
    table(
        "append_only = ['/v']",
        &[(
            [
                json!([1, 2]),
                json!([1, 2, 3]),
                json!([4]),
                json!([1, 2, 3, 4]),
            ],
            "",
        )],
    );
}

#[test]
fn a_loss_that_only_warns_is_taken_back_unless_the_write_was_valid() {
    let old = json!({"tasks": [{"id": 1}, {"id": 2}, {"id": 3}]});
    let write = json!({"tasks": [{"id": 4}]});
    let policy = policy("", "");
    let (result, report) = merged(&policy, [&old, &old, &write]);
    assert_eq!(
        result,
        json!({"tasks": [{"id": 1}, {"id": 2}, {"id": 3}, {"id": 4}]})
    );
    let left_out: Vec<_> = report.left_out.iter().map(|reason| reason.rule).collect();
    assert_eq!(left_out, [Rule::ListShrank]);

    let (old, valid) = (document(&old), document(&write));
    let versions = Versions {
        base: Some(old.root()),
        ours: old.root(),
        theirs: valid.root(),
    };
    let result = merge_valid_write(&policy, versions, Side::Theirs).tree;
    assert_eq!(result.root().to_value(), write);
}

#[test]
fn a_warning_about_form_takes_nothing_back() {
    let old = state(json!({"created_files": ["a", "b", "c"]}));
    let write = state(json!({"phase": "interpretacao", "created_files": ["d"]}));
    assert_eq!(
        merged(&preset("reversa"), [&old, &old, &write]).0,
        state(json!({"phase": "interpretacao", "created_files": ["a", "b", "c", "d"]}))
    );
}

#[test]
fn all_that_a_second_key_hides_is_uncovered() {
    for (write, expected) in [
        (r#"{"l":["a","new"],"l":["a"]}"#, r#"{"l":["a","new"]}"#),
        (r#"{"l":[1],"l":[2],"l":[3]}"#, r#"{"l":[1,2,3]}"#),
        (r#"{"l":[1],"l":[]}"#, r#"{"l":[1]}"#),
        (
            r#"{"o":{"l":[1],"n":1},"o":{"l":[2],"n":2}}"#,
            r#"{"o":{"l":[1,2],"n":2}}"#,
        ),
        (
            r#"{"l":[{"id":1,"s":0},{"id":2}],"l":[{"id":1,"s":1}]}"#,
            r#"{"l":[{"id":1,"s":1},{"id":2}]}"#,
        ),
    ] {
        let write = Document::parse(write.as_bytes()).unwrap();
        let tree = with_hidden_work(&policy("", ""), write.tree());
        assert_eq!(tree.root().to_value().to_string(), expected);
    }
}

#[test]
fn the_phase_and_its_lists_move_as_one() {
    let steps = [
        "reconhecimento",
        "escavacao",
        "interpretacao",
        "geracao",
        "revisao",
    ];
    let at = |index: usize| {
        state(
            json!({"phase": steps[index], "completed": steps[..index], "pending": steps[index..]}),
        )
    };
    let policy = preset("reversa");
    assert_eq!(merged(&policy, [&at(1), &at(2), &at(3)]).0, at(3));
    assert_eq!(merged(&policy, [&at(1), &at(3), &at(2)]).0, at(3));

    let skip = state(
        json!({"phase": "geracao", "completed": steps[..2], "pending": ["geracao", "revisao", "extra"]}),
    );
    let mut expected = at(1);
    expected["pending"]
        .as_array_mut()
        .unwrap()
        .push("extra".into());
    assert_eq!(merged(&policy, [&at(1), &at(1), &skip]).0, expected);

    // The git merge driver honours a step back, but not half of one.
    let [base, ours, theirs] = [at(1), at(2), at(0)].map(|value| document(&value));
    let combined = combine(
        &policy,
        Versions {
            base: Some(base.root()),
            ours: ours.root(),
            theirs: theirs.root(),
        },
        Side::Ours,
    );
    assert_eq!(combined.tree.root().to_value(), at(2));
    assert_eq!(
        conflicts(&combined),
        "BothChanged /phase, BothChanged /completed, BothChanged /pending"
    );
}

#[test]
fn a_merge_keeps_the_new_work_and_any_later_work() {
    let modules = |done: &[&str]| json!({"modules_analyzed": done});
    let checkpoints =
        json!({"scout": null, "writer": {"n": 1}, "archaeologist": modules(&["auth", "users"])});
    let write = state(json!({"phase": "geracao", "user_name": "Bia", "checkpoints": checkpoints}));
    let current = state(
        json!({"user_name": "Cris", "checkpoints": {"archaeologist": modules(&["auth", "orders", "payments"])}}),
    );
    let (result, report) = merged(&preset("reversa"), [&state(json!({})), &current, &write]);
    let mut all = modules(&["auth", "orders", "payments", "users"]);
    all["modules_pending"] = json!(["payments"]);
    assert_eq!(
        result,
        state(
            json!({"user_name": "Cris", "checkpoints": {"writer": {"n": 1}, "archaeologist": all}})
        )
    );
    let left_out: Vec<_> = report
        .left_out
        .iter()
        .map(|violation| violation.path.as_str())
        .collect();
    assert_eq!(
        left_out,
        [
            "/checkpoints/scout",
            "/checkpoints/archaeologist/modules_analyzed/1",
            "/phase"
        ]
    );
    assert_eq!(conflicts(&report), "BothChanged /user_name");
}

#[test]
fn a_write_is_stale_if_it_takes_back_several_values_and_has_nothing_newer() {
    let task = |status: &str, [first, second]: [&str; 2]| {
        let parts = json!([{"id": 1, "s": first}, {"id": 2, "s": second}]);
        json!({"tasks": [{"id": 1, "s": status, "at": null, "parts": parts}]})
    };
    let earlier = json!({"a": 0, "b": 0, "c": 0, "own": 0, "queue": [], "ready": [], "tasks": task("todo", ["todo", "todo"])["tasks"]});
    let with = |patch: Value| {
        let mut value = earlier.clone();
        json_patch::merge(&mut value, &patch);
        document(&value)
    };
    let mut done = task("done", ["todo", "todo"]);
    done["tasks"][0]["at"] = "noon".into();
    for (baseline, write, expected) in [
        (json!({"a": 1, "b": 1}), json!({"own": 1}), Some("/a, /b")),
        (json!({"a": 1, "b": 1}), json!({}), Some("/a, /b")),
        (
            json!({"a": 1, "b": 1, "own": 1}),
            json!({"own": 2}),
            Some("/a, /b"),
        ),
        (json!({"a": 1}), json!({"own": 1}), None),
        (json!({"a": 1, "b": 1, "c": 1}), json!({"c": 1}), None),
        (done, json!({"own": 1}), None),
        // Both writers set one value alike.
        (
            json!({"a": 1, "b": 1, "c": 1}),
            json!({"c": 1, "own": 1}),
            Some("/a, /b"),
        ),
        // A queue is filled, and then drained or worked off.
        (json!({"queue": ["e", "f"]}), json!({}), None),
        (
            json!({"queue": ["e"], "a": 1}),
            json!({"ready": ["e"]}),
            None,
        ),
        // A task is reopened with its subtask, or two subtasks go back by themselves.
        (task("done", ["done", "done"]), json!({}), None),
        (
            task("todo", ["done", "done"]),
            json!({}),
            Some("/tasks/0/parts/0, /tasks/0/parts/1"),
        ),
    ] {
        let (earlier, baseline, write) = (with(json!({})), with(baseline), with(write));
        let found = stale_write(
            &policy("", ""),
            earlier.root(),
            baseline.root(),
            write.root(),
        );
        let expected =
            expected.map(|paths| format!("it was made from an older copy, and takes back {paths}"));
        assert_eq!(found.map(|violation| violation.message), expected);
    }
}

#[test]
fn new_records_with_one_id_and_the_work_of_two_runs_are_never_mixed() {
    let (mine, other) = (
        json!({"id": 2, "title": "a"}),
        json!({"id": 2, "title": "b", "parts": [1]}),
    );
    table(
        "records = { '/v' = 'id' }",
        &[(
            [json!([]), json!([mine]), json!([other]), json!([mine])],
            "BothAdded /v/0",
        )],
    );
    let run = |name: &str, passes: bool| json!({"run": name, "passes": passes});
    table(
        "new_run_when_changed = ['/v/run']",
        &[
            (
                [
                    run("a", false),
                    run("b", false),
                    run("a", true),
                    run("b", false),
                ],
                "DifferentRuns /v/run",
            ),
            (
                [
                    run("a", true),
                    run("a", true),
                    json!({"run": "b"}),
                    json!({"run": "b"}),
                ],
                "",
            ),
        ],
    );
}

#[test]
fn a_write_that_works_on_one_task_and_takes_back_all_of_another_is_stale() {
    let tasks = |first: [&str; 2], second: &str| {
        document(
            &json!({"tasks": [{"id": 1, "s": first[0], "note": first[1]}, {"id": 2, "s": second}]}),
        )
    };
    let (earlier, baseline) = (tasks(["todo", ""], "todo"), tasks(["done", "how"], "todo"));
    let is_stale = |write: Document| {
        stale_write(
            &policy("", ""),
            earlier.root(),
            baseline.root(),
            write.root(),
        )
        .is_some()
    };
    assert!(is_stale(tasks(["todo", ""], "doing")));
    assert!(!is_stale(tasks(["todo", ""], "todo")));
}

#[test]
fn tasks_that_go_back_with_a_new_time_were_reopened_on_purpose() {
    let tasks = |tasks: [(&str, u32); 3]| {
        let done = tasks.iter().filter(|(status, _)| *status == "done").count();
        let entries = tasks.iter().enumerate();
        let entries = entries.map(|(id, (status, at))| json!({"id": id, "s": status, "at": at}));
        document(&json!({"tasks": entries.collect::<Vec<_>>(), "done": done}))
    };
    let (todo, done, reopened) = (("todo", 1), ("done", 2), ("todo", 3));
    let taken_back = |baseline, write| {
        let (earlier, baseline, write) = (tasks([todo; 3]), tasks(baseline), tasks(write));
        let policy = policy("", "");
        let found = stale_write(&policy, earlier.root(), baseline.root(), write.root())?;
        Some(found.message.split_once("takes back ")?.1.to_owned())
    };
    assert_eq!(taken_back([done, todo, todo], [reopened, todo, todo]), None);
    assert_eq!(
        taken_back([done, done, todo], [reopened, reopened, todo]),
        None
    );
    // These writers worked on one task, and took another back with its old time.
    assert_eq!(
        taken_back([done, todo, todo], [todo, todo, ("doing", 3)]).unwrap(),
        "/tasks/0, /done"
    );
    assert_eq!(
        taken_back([done, done, todo], [("doing", 3), todo, todo]).unwrap(),
        "/tasks/1, /done"
    );
}

#[test]
fn dropping_what_may_be_removed_is_not_stale() {
    let earlier = document(&json!({"meta": {}}));
    let baseline = document(&json!({"meta": {"created": 1, "updated": 2}}));
    let is_stale = |keys| {
        let (policy, write) = (policy(keys, ""), earlier.root());
        stale_write(&policy, earlier.root(), baseline.root(), write).is_some()
    };
    assert!(is_stale(""));
    assert!(!is_stale("may_remove = ['/meta']"));
}

/// What one writer does to a file of records, in a way that shows who did what.
#[derive(Debug, Clone)]
enum Work {
    AddField(usize),
    AddRecord(usize),
    Log,
    SetStatus(usize),
    RemoveRecord(usize),
    Reverse,
}

fn work() -> impl Strategy<Value = Vec<Work>> {
    let one = prop_oneof![
        3 => (0..4_usize).prop_map(Work::AddField),
        2 => (0..5_usize).prop_map(Work::AddRecord),
        2 => Just(Work::Log),
        3 => (0..4_usize).prop_map(Work::SetStatus),
        1 => (0..4_usize).prop_map(Work::RemoveRecord),
        1 => Just(Work::Reverse),
    ];
    prop::collection::vec(one, 0..6)
}

fn base() -> Value {
    let tasks = (0..4).map(|id| json!({"id": id, "title": format!("Task {id}"), "status": "todo"}));
    json!({"log": ["start"], "tasks": Vec::from_iter(tasks)})
}

fn worked(who: &str, steps: &[Work]) -> Value {
    let mut value = base();
    for (step, work) in steps.iter().enumerate() {
        let mark = format!("{who}-{step}");
        let tasks = value["tasks"].as_array_mut().unwrap();
        let task = |tasks: &[Value], id: usize| tasks.iter().position(|task| task["id"] == id);
        match *work {
            Work::AddField(id) => task(tasks, id)
                .into_iter()
                .for_each(|at| tasks[at][&mark] = mark.as_str().into()),
            Work::SetStatus(id) => task(tasks, id)
                .into_iter()
                .for_each(|at| tasks[at]["status"] = mark.as_str().into()),
            Work::AddRecord(at) => tasks.insert(at.min(tasks.len()), json!({"id": mark})),
            Work::RemoveRecord(id) => tasks.retain(|task| task["id"] != id),
            Work::Reverse => tasks.reverse(),
            Work::Log => value["log"].as_array_mut().unwrap().push(mark.into()),
        }
    }
    value
}

fn marks(value: &Value, who: &str) -> Vec<String> {
    let text = value.to_string();
    (0..6)
        .map(|step| format!("\"{who}-{step}\""))
        .filter(|mark| text.contains(mark))
        .collect()
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn no_work_is_lost_or_taken_back_without_a_conflict(ours in work(), theirs in work(), by_key: bool) {
        let keys = if by_key { "records = { '/tasks' = 'id' }\nlevels = { record-removed = 'off', task-removed = 'off' }" } else { "levels = { task-removed = 'off' }" };
        let policy = policy(keys, "");
        let (ours, theirs) = (worked("ours", &ours), worked("theirs", &theirs));
        let (result, report) = merged(&policy, [&base(), &ours, &theirs]);
        prop_assert_eq!(marks(&result, "ours"), marks(&ours, "ours"));

        let mut expected_conflicts = Vec::new();
        let mut expected = theirs.clone();
        for id in 0..4 {
            let task = |value: &Value| value["tasks"].as_array().unwrap().iter().find(|task| task["id"] == id).cloned();
            let (before, in_result) = (task(&base()), task(&result));
            let in_expected = expected["tasks"].as_array_mut().unwrap().iter_mut().find(|task| task["id"] == id);
            match (task(&ours), in_expected) {
                (None, Some(theirs)) => {
                    prop_assert_eq!(in_result, None);
                    expected_conflicts.extend((before.as_ref() != Some(theirs)).then_some(ConflictKind::RemovedByOurs));
                    *theirs = Value::Null;
                }
                (Some(ours), None) if Some(&ours) == before.as_ref() => prop_assert_eq!(in_result, None),
                (Some(_), None) => expected_conflicts.push(ConflictKind::RemovedByTheirs),
                (Some(ours), Some(theirs)) if ours["status"] != "todo" && theirs["status"] != "todo" => {
                    expected_conflicts.push(ConflictKind::BothChanged);
                    theirs["status"] = Value::Null;
                }
                _ => {}
            }
        }
        prop_assert_eq!(marks(&result, "theirs"), marks(&expected, "theirs"));
        let sorted = |kinds: Vec<ConflictKind>| {
            let mut names: Vec<_> = kinds.iter().map(|kind| format!("{kind:?}")).filter(|name| name != "BothReordered").collect();
            names.sort();
            names
        };
        prop_assert_eq!(sorted(report.conflicts.iter().map(|conflict| conflict.kind).collect()), sorted(expected_conflicts));
        prop_assert_eq!(merged(&policy, [&base(), &result, &theirs]).0, result, "merging again changes nothing");
    }

    #[test]
    fn the_result_passes_and_keeps_a_new_field(extra in object(), before in edits(), written in edits(), later in edits()) {
        let policy = preset("reversa");
        let passes = |old: &Value, new: &Value| rules::judge(&policy, &document(old), Ok::<&Document, _>(&document(new))).passes();
        let base = edited(state(json!({"extra": [extra]})), before);
        let (mut write, current) = (edited(base.clone(), written), edited(base.clone(), later));
        write["work"] = "new".into();
        let result = merged(&policy, [&base, &current, &write]).0;
        prop_assert!(passes(&current, &result));
        prop_assert_eq!(&result["work"], "new");
        let verdict = rules::judge(&policy, &document(&base), Ok(&document(&write)));
        if verdict.passes() && !verdict.loses_something() {
            prop_assert_eq!(merged(&policy, [&base, &base, &write]).0, write);
        }
    }
}
