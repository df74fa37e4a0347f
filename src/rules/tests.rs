use base64::prelude::*;
use proptest::{prelude::*, sample::Index};
use serde_json::{Value, json};

use super::*;
use crate::{
    document::child,
    policy::preset,
    samples::{self, STATE, document, object, policy, seeded},
};

fn found(policy: &Policy, old: &Value, new: &Value) -> String {
    let verdict = judge(policy, &document(old), Ok(&document(new)));
    verdict
        .violations
        .iter()
        .map(|violation| format!("{} {}", violation.rule, violation.path))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Checks each step's violations, and that what `salvage` makes of it passes.
#[track_caller]
fn table(policy: &Policy, steps: &[(Value, Value, &str)]) {
    for (old, new, expected) in steps {
        assert_eq!(found(policy, old, new), *expected, "{old} → {new}");
        assert_eq!(
            found(policy, old, &salvage(policy, old, new, old).value),
            "",
            "salvage of {old} → {new}"
        );
    }
}

fn state(patch: Value) -> Value {
    let mut state = serde_json::from_str(STATE).unwrap();
    json_patch::merge(&mut state, &patch);
    state
}

#[test]
fn the_labelled_writes() {
    let policy = preset::DEFAULT.policy().unwrap();
    for case in include_str!("../../tests/fixtures/writes.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
    {
        let after = match (case["after_text"].as_str(), case["after_base64"].as_str()) {
            (Some(text), _) => text.into(),
            (_, Some(encoded)) => BASE64_STANDARD.decode(encoded).unwrap(),
            _ => case["after"].to_string().into_bytes(),
        };
        let verdict = judge(
            &policy,
            &document(&case["before"]),
            Document::parse(&after).as_ref(),
        );
        assert_eq!(verdict.word(), case["verdict"], "{}", case["name"]);
        for (labels, reasons) in [
            ("rules", &verdict.violations),
            ("warnings", &verdict.warnings),
        ] {
            let reported = |rule: &Value| {
                reasons
                    .iter()
                    .any(|reason| *rule == reason.rule.to_string())
            };
            assert!(
                case[labels].as_array().unwrap().iter().all(reported),
                "{}: {verdict:?}",
                case["name"]
            );
        }
    }
}

#[test]
fn phases() {
    let at = |phase: Value, completed: &[&str]| json!({"phase": phase, "completed": completed});
    let three = ["scout", "escavacao", "Interpretação"];
    let four = ["scout", "escavacao", "Interpretação", "writer"];
    table(
        &preset::DEFAULT.policy().unwrap(),
        &[
            (at(json!(""), &[]), at(json!(" Reconhecimento "), &[]), ""),
            (
                at(json!("escavacao"), &[]),
                at(json!("geracao"), &["escavacao", "architect"]),
                "",
            ),
            (
                at(json!("geracao"), &three),
                at(json!("done"), &three),
                "phase-unknown /phase",
            ),
            (at(json!("revisao"), &three), at(json!("done"), &three), ""),
            (
                at(json!("custom"), &three),
                at(json!("geracao"), &three),
                "",
            ),
            (
                at(json!("custom"), &three),
                at(json!("revisao"), &three),
                "phase-skipped /phase",
            ),
            (
                at(json!("custom"), &three),
                at(json!("escavacao"), &three),
                "phase-regressed /phase",
            ),
            (at(json!("custom"), &[]), at(json!(null), &[]), ""),
            (
                at(json!("done"), &four),
                at(json!("revisao"), &four),
                "phase-regressed /phase",
            ),
            (
                at(json!("escavacao"), &["scout", "scout", "Extra"]),
                at(json!("escavacao"), &["extra", "reconhecimento"]),
                "",
            ),
            (
                at(json!("escavacao"), &[]),
                at(json!("escavacao"), &["interpretacao"]),
                "phase-skipped /completed/0",
            ),
            (state(json!({})), state(json!({"pending": ["geracao"]})), ""),
            (
                state(json!({})),
                state(json!({"pending": ["revisao"]})),
                "phase-skipped /pending/2",
            ),
        ],
    );
}

#[test]
fn a_warning_comes_only_from_the_write_that_causes_it() {
    let warnings = |old: &[u8], new: &[u8]| {
        judge(
            &preset::DEFAULT.policy().unwrap(),
            &Document::parse(old).unwrap(),
            Document::parse(new).as_ref(),
        )
        .warnings
        .len()
    };
    let ahead = STATE.replace("\"phase\": \"escavacao\"", "\"phase\": \"interpretacao\"");
    for odd in [
        ahead.into_bytes(),
        STATE.replacen('{', "{\"version\": 0,", 1).into_bytes(),
        [&b"{\"\xe9\": 1,"[..], &STATE.as_bytes()[1..]].concat(),
    ] {
        let later = [&b"{\"new\": 1,"[..], &odd[1..]].concat();
        assert_eq!(
            (warnings(STATE.as_bytes(), &odd), warnings(&odd, &later)),
            (1, 0)
        );
    }
}

#[test]
fn objects_in_arrays() {
    let list = |entries: Value| json!({"l": entries});
    let step = |old, new, expected| (list(old), list(new), expected);
    table(
        &policy("", ""),
        &[
            step(
                json!([{"id": 1, "a": 1}, {"id": 2}]),
                json!([{"id": 2, "b": 1}, {"id": 1, "a": 2}]),
                "",
            ),
            step(
                json!([{"id": 1, "a": 1}, {"id": 2}]),
                json!([{"id": 3, "a": 1}, {"id": 2}, {"id": 1}]),
                "field-removed /l/0/a",
            ),
            step(
                json!([{"id": 1, "n": "x", "a": 1}]),
                json!([{"id": 3, "n": "y", "a": 2}, {"id": 1, "n": "x"}]),
                "field-removed /l/0/a",
            ),
            step(
                json!([{"id": 1, "a": 1}, {"id": 2, "b": 1}]),
                json!([{"id": 2}]),
                "",
            ),
            step(
                json!([{"id": 1, "ok": true, "why": "x"}, {"id": 2, "ok": true}]),
                json!([{"id": 2, "ok": true}, {"id": 3, "ok": true}]),
                "",
            ),
            step(
                json!([{"a": 1, "b": 2}]),
                json!([{"c": 1}, {"a": 5, "b": 6}]),
                "",
            ),
            step(json!([{"a": 1}]), json!([{}]), "field-removed /l/0/a"),
            step(
                json!([[{"a": 1, "b": 2}]]),
                json!([[{"a": 1}]]),
                "field-removed /l/0/0/b",
            ),
            step(json!([{"a": 1}]), json!(["a"]), ""),
            // A rolling queue, in which one value is the same by chance.
            step(
                json!([{"id": 1, "by": "ana", "why": "x"}]),
                json!([{"id": 2, "by": "ana"}]),
                "",
            ),
            step(
                json!([{"id": 1, "a": 1, "b": 2, "c": 3, "d": 4}]),
                json!([{"id": 2, "a": 1, "b": 2, "c": 3}]),
                "field-removed /l/0/d",
            ),
        ],
    );
    let module = |name| json!([{"module": name, "status": "done"}]);
    table(
        &policy("append_only = ['/l']", ""),
        &[step(module("auth"), module("orders"), "entry-removed /l/0")],
    );
}

#[test]
fn records() {
    let tasks = |entries: Value| json!({"t": entries});
    let old = tasks(json!([{"id": 1, "s": "todo", "n": 1}, {"id": 2, "s": "done"}]));
    let keys = "records = { '/t' = 'id' }\n[[file.transitions]]\nfield = '/t/*/s'\nallow = { todo = ['doing'], doing = ['done'], '*' = ['dropped'] }";
    let step = |new, expected| (old.clone(), tasks(new), expected);
    table(
        &policy(keys, ""),
        &[
            step(
                json!([{"id": "2", "s": "dropped"}, {"id": "1", "s": "Doing", "n": 2}]),
                "",
            ),
            step(
                json!([{"id": 2, "s": "done"}, {"id": 3}]),
                "record-removed /t/0",
            ),
            step(
                json!([{"id": 2, "s": "todo"}, {"id": 1, "s": "done"}]),
                "transition-forbidden /t/1/s, field-removed /t/0/n, transition-forbidden /t/0/s",
            ),
            step(
                json!([{"id": 1, "s": "doing"}]),
                "field-removed /t/0/n, record-removed /t/1",
            ),
        ],
    );
    table(
        &policy(
            "records = { '/t' = 'id' }\n[[file.sequence]]\nfield = '/t/*/s'\nsteps = ['todo', 'doing', 'done']",
            "",
        ),
        &[
            step(
                json!([{"id": 2, "s": "done"}, {"id": 1, "s": "doing", "n": 1}]),
                "",
            ),
            step(
                json!([{"id": 1, "s": "done", "n": 1}, {"id": 2, "s": "doing"}]),
                "phase-skipped /t/0/s, phase-regressed /t/1/s",
            ),
            step(
                json!([{"id": 1, "s": "todo", "n": 1}, {"id": 2, "s": "over"}]),
                "phase-unknown /t/1/s",
            ),
        ],
    );
}

#[test]
fn task_master_may_lose_a_tag_or_a_task_but_not_its_main_tag_or_a_field() {
    let old = json!({"master": {"tasks": [{"id": 1, "title": "a"}], "metadata": {"created": 1}}, "old": {"tasks": []}});
    let step = |new, expected| (old.clone(), new, expected);
    table(
        &preset::policy("task-master").unwrap(),
        &[
            step(json!({"master": {"tasks": [], "metadata": {}}}), ""),
            step(
                json!({"master": {"tasks": [{"id": "1"}]}}),
                "field-removed /master/tasks/0/title",
            ),
            step(
                json!({"tasks": [{"id": 1, "title": "a"}]}),
                "field-removed /master",
            ),
        ],
    );
}

#[test]
fn values() {
    let keys = "set_once = ['/once']\nonly_grows = ['/grows']\nappend_only = ['/log']\nmay_remove = ['/tmp']\nlevels = { type-changed = 'off' }";
    let step = |key: &str, old: Value, new: Value, expected| {
        (json!({key: old}), json!({key: new}), expected)
    };
    table(
        &policy(keys, ""),
        &[
            step("once", json!(null), json!(1), ""),
            step("once", json!(1.0), json!(1), ""),
            step("once", json!(1), json!(2), "value-changed /once"),
            step("grows", json!(9), json!("10"), ""),
            step("grows", json!("1.9.0"), json!("1.10.0"), ""),
            step(
                "grows",
                json!("2026-01-01T12:00:00Z"),
                json!("2026-01-01T10:00:00-03:00"),
                "",
            ),
            step("grows", json!(2), json!(1), "value-shrank /grows"),
            step("grows", json!(2), json!(null), "value-shrank /grows"),
            step(
                "log",
                json!([{"n": 1}, 2]),
                json!([2, {"n": 1, "m": 1}, 3]),
                "",
            ),
            step(
                "log",
                json!([{"n": 1}, 2]),
                json!([{"n": 3}, 2]),
                "entry-removed /log/0",
            ),
            step("tmp", json!({"a": {"b": [1]}}), json!({"a": 1}), ""),
            step("other", json!([1]), json!(1), ""),
        ],
    );
}

#[test]
fn a_schema_holds_a_write_only_to_what_it_makes_worse() {
    let item = json!({"required": ["id"], "properties": {"id": {"type": "integer"}}, "additionalProperties": false});
    let schema = json!({"properties": {"t": {"items": item}}, "dependentRequired": {"a": ["b"]}});
    let step = |old, new, expected| (json!({"t": old}), json!({"t": new}), expected);
    table(
        &policy("schema = 's.json'", &schema.to_string()),
        &[
            step(json!([{"id": "x"}]), json!([{"id": 1}, {"id": "x"}]), ""),
            step(
                json!([{"id": "x"}]),
                json!([{"id": "x"}, {"id": "y"}]),
                "schema-violated /t/1/id",
            ),
            step(
                json!([{"id": 1, "old": 1}]),
                json!([{"id": 1, "old": 2, "new": 1}]),
                "schema-violated /t/0/new",
            ),
            step(json!([]), json!([{}, {"id": 1}]), "schema-violated /t/0/id"),
            (json!({}), json!({"a": 1, "c": 1}), "schema-violated /b"),
        ],
    );
}

#[test]
fn salvage_keeps_the_new_work_and_any_later_work() {
    let policy = preset::DEFAULT.policy().unwrap();
    let modules = |done: &[&str]| json!({"modules_analyzed": done});
    let write = state(
        json!({"phase": "geracao", "user_name": "Bia", "checkpoints": {"scout": null, "writer": {"n": 1}, "archaeologist": modules(&["auth", "users"])}}),
    );
    let current = state(
        json!({"user_name": "Cris", "checkpoints": {"archaeologist": modules(&["auth", "orders", "payments"])}}),
    );
    let salvaged = salvage(&policy, &state(json!({})), &write, &current);
    let all = modules(&["auth", "orders", "payments", "users"]);
    assert_eq!(
        salvaged.value,
        state(
            json!({"user_name": "Cris", "checkpoints": {"writer": {"n": 1}, "archaeologist": all}})
        )
    );
    assert_eq!(
        (salvaged.left_out.len(), salvaged.superseded),
        (3, vec!["/user_name".to_owned()])
    );
}

#[test]
fn advancing_passes_at_every_step_in_the_spelling_of_the_file() {
    let policy = preset::DEFAULT.policy().unwrap();
    let (mut value, mut phases) = (
        json!({"phase": "Reconnaissance", "completed": [], "pending": ["Reconnaissance", "extra", "Excavation"]}),
        Vec::new(),
    );
    while let Ok(next) = advance(&policy, &value) {
        assert_eq!(found(&policy, &value, &next), "");
        phases.push(next["phase"].clone());
        value = next;
    }
    assert_eq!(
        phases,
        [
            "Excavation",
            "interpretation",
            "generation",
            "review",
            "concluido"
        ]
    );
    assert_eq!(
        (
            &value["pending"],
            value["completed"].as_array().unwrap().len()
        ),
        (&json!(["extra"]), 5)
    );
}

/// The pointer of every value below `path`.
fn pointers(value: &Value, path: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (child(path, key), value))
            .collect(),
        Value::Array(entries) => entries
            .iter()
            .enumerate()
            .map(|(at, value)| (format!("{path}/{at}"), value))
            .collect(),
        _ => Vec::new(),
    };
    children
        .into_iter()
        .flat_map(|(path, value)| pointers(value, &path).into_iter().chain([path]))
        .collect()
}

fn scrambled(mut value: Value, edits: Vec<(Index, Option<Value>)>) -> Value {
    for (place, replacement) in edits {
        let places = pointers(&value, "");
        if !places.is_empty() {
            salvage::assign(&mut value, place.get::<String>(&places), replacement);
        }
    }
    value
}

fn edits() -> impl Strategy<Value = Vec<(Index, Option<Value>)>> {
    let phase = prop::sample::select(
        &[
            "reconhecimento",
            "escavacao",
            "interpretacao",
            "geracao",
            "revisao",
            "done",
        ][..],
    );
    prop::collection::vec(
        (
            any::<Index>(),
            prop::option::of(prop_oneof![samples::json(), phase.prop_map(Value::from)]),
        ),
        0..6,
    )
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_write_that_only_adds_fields_passes(old in object(), added in prop::collection::vec((any::<Index>(), "[a-e]", samples::json()), 1..8)) {
        let old = state(json!({"extra": [old.clone(), old["a"], old]}));
        let mut new = old.clone();
        for (place, key, value) in added {
            let objects: Vec<_> = pointers(&new, "").into_iter().filter(|path| new.pointer(path).unwrap().is_object()).collect();
            new.pointer_mut(place.get::<String>(&objects)).unwrap().as_object_mut().unwrap().entry(key).or_insert(value);
        }
        prop_assert_eq!(found(&preset::DEFAULT.policy().unwrap(), &old, &new), "");
    }

    #[test]
    fn removing_any_field_never_passes(extra in object(), place: Index) {
        let old = state(json!({"extra": [extra]}));
        let fields: Vec<_> = pointers(&old, "").into_iter().filter(|path| old.pointer(path.rsplit_once('/').unwrap().0).unwrap().is_object()).collect();
        let mut new = old.clone();
        salvage::assign(&mut new, place.get::<String>(&fields), None);
        prop_assert!(found(&preset::DEFAULT.policy().unwrap(), &old, &new).contains("field-removed"));
    }

    #[test]
    fn what_salvage_makes_passes_and_keeps_a_new_field(extra in object(), before in edits(), written in edits(), later in edits()) {
        let policy = preset::DEFAULT.policy().unwrap();
        let base = scrambled(state(json!({"extra": [extra]})), before);
        let (mut write, current) = (scrambled(base.clone(), written), scrambled(base.clone(), later));
        write["work"] = "new".into();
        let salvaged = salvage(&policy, &base, &write, &current).value;
        prop_assert_eq!((found(&policy, &current, &salvaged), &salvaged["work"]), (String::new(), &json!("new")));
        if found(&policy, &base, &write).is_empty() {
            prop_assert_eq!(salvage(&policy, &base, &write, &base).value, write);
        }
    }
}
