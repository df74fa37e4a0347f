use std::collections::BTreeSet;

use base64::prelude::*;
use proptest::{prelude::*, sample::Index};
use serde_json::{Value, json};

use super::*;
use crate::{
    document::Document,
    merge,
    policy::Policy,
    samples::{self, STATE, document, object, pointers, policy, preset, seeded, state},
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

/// Checks each step's violations, and that it passes once they are taken back.
#[track_caller]
fn table(policy: &Policy, steps: &[(Value, Value, &str)]) {
    for (old, new, expected) in steps {
        assert_eq!(found(policy, old, new), *expected, "{old} → {new}");
        let fixed = merge::without_violations(policy, document(old).root(), document(new).root());
        assert_eq!(
            found(policy, old, &fixed.root().to_value()),
            "",
            "the fix of {old} → {new}"
        );
    }
}

#[test]
fn the_labelled_writes() {
    let policy = preset("reversa");
    for case in include_str!("../../tests/fixtures/writes.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
    {
        let after = match (case["after_text"].as_str(), case["after_base64"].as_str()) {
            (Some(text), _) => text.into(),
            (_, Some(encoded)) => BASE64_STANDARD.decode(encoded).unwrap(),
            _ => case["after"].to_string().into_bytes(),
        };
        let before = document(&case["before"]);
        let verdict = judge(&policy, &before, before.read_next(after.into()).as_ref());
        assert_eq!(verdict.word(), case["verdict"], "{}", case["name"]);
        for (labels, reasons) in [
            ("rules", &verdict.violations),
            ("warnings", &verdict.warnings),
        ] {
            let reported: BTreeSet<_> = reasons
                .iter()
                .map(|reason| reason.rule.to_string())
                .collect();
            let expected: BTreeSet<String> = serde_json::from_value(case[labels].clone()).unwrap();
            assert_eq!(reported, expected, "{labels} of {}", case["name"]);
        }
    }
}

#[test]
fn phases() {
    let at = |phase: Value, completed: &[&str]| json!({"phase": phase, "completed": completed});
    let three = ["scout", "escavacao", "Interpretação"];
    let four = ["scout", "escavacao", "Interpretação", "writer"];
    table(
        &preset("reversa"),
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
            &preset("reversa"),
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
                "field-removed /l/1/b",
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
        &preset("task-master"),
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
    // Its neighbours are the same 64-bit float.
    const BIG: u64 = 1_234_567_890_123_456_700;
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
            step("grows", json!("1.9"), json!("1.10"), ""),
            step("grows", json!("1.10"), json!("1.9"), "value-shrank /grows"),
            step("grows", json!(1.9), json!(1.10), "value-shrank /grows"),
            step("grows", json!("-2"), json!("-1"), ""),
            step("grows", json!(BIG + 1), json!(BIG), "value-shrank /grows"),
            step("once", json!(BIG), json!(BIG + 1), "value-changed /once"),
            step(
                "log",
                json!([BIG, BIG + 1]),
                json!([BIG]),
                "entry-removed /log/1",
            ),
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
fn dropping_one_object_leaves_the_rules_on_for_the_others() {
    let keys = "set_once = ['/l/*/owner']\n[[file.transitions]]\nfield = '/l/*/s'\nallow = { todo = ['done'] }";
    let step = |old, new, expected| (json!({"l": old}), json!({"l": new}), expected);
    table(
        &policy(keys, ""),
        &[
            step(
                json!([{"id": 1, "s": "todo"}, {"id": 2, "s": "done", "owner": "ana", "notes": "x"}]),
                json!([{"id": 2, "s": "todo", "owner": "bob"}]),
                "transition-forbidden /l/0/s, value-changed /l/0/owner, field-removed /l/1/notes",
            ),
            // With no value to know it by, it is known by its place between two neighbours.
            step(
                json!([{"s": "done"}, {"n": 1}, {"n": 2}]),
                json!([{"s": "todo"}, {"n": 1}]),
                "transition-forbidden /l/0/s",
            ),
            step(
                json!([{"s": "done", "a": 1}, {"s": "done", "b": 1}]),
                json!([{"s": "done", "b": 1}]),
                "",
            ),
        ],
    );
}

#[test]
fn never_remove_is_an_exception_to_the_keys_that_let_things_go() {
    let keys = "may_remove = ['/a']\nwarn_on_removal = ['/b/*']\nnever_remove = ['/*/id']";
    let old = json!({"a": {"id": 1, "x": 1}, "b": {"id": 1, "x": [1]}});
    table(
        &policy(keys, ""),
        &[
            (
                old.clone(),
                json!({"a": {"id": 1}, "b": {"id": 1, "x": null}}),
                "",
            ),
            (
                old.clone(),
                json!({"a": {"x": 1}, "b": {"x": 1}}),
                "field-removed /a/id, field-removed /b/id, type-changed /b/x",
            ),
        ],
    );
}

#[test]
fn a_new_run_is_not_held_to_the_old_one() {
    let step = |old, new, expected| {
        (
            json!({"run": old, "work": 1}),
            json!({"run": new}),
            expected,
        )
    };
    table(&policy("", ""), &[step("a", "b", "field-removed /work")]);
    let policy = policy("new_run_when_changed = ['/run']", "");
    for (old, new, expected) in [
        step("a", "b", ""),
        step("a", "a", "field-removed /work"),
        step("a", "", "field-removed /work"),
        step("", "b", "field-removed /work"),
    ] {
        assert_eq!(found(&policy, &old, &new), expected);
    }
}

#[test]
fn millions_of_violations_are_counted_and_not_all_listed() {
    let (old, new) = (json!({"l": Vec::from_iter(0..50_000)}), json!({"l": []}));
    let verdict = judge(
        &policy("append_only = ['/l']", ""),
        &document(&old),
        Ok(&document(&new)),
    );
    assert!(verdict.violations.len() < 20_000);
    assert_eq!(verdict.violations.len() + verdict.unlisted, 50_000);
}

#[test]
fn advancing_passes_at_every_step_in_the_spelling_of_the_file() {
    let policy = preset("reversa");
    let (mut value, mut phases) = (
        json!({"phase": "Reconnaissance", "completed": [], "pending": ["Reconnaissance", "extra", "Excavation"]}),
        Vec::new(),
    );
    while let Ok(next) = advance(&policy, document(&value).tree()) {
        let next = next.root().to_value();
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
        prop_assert_eq!(found(&preset("reversa"), &old, &new), "");
    }

    #[test]
    fn a_removed_field_is_reported_whatever_else_the_write_does(
        extra in prop::collection::vec(object(), 2..6),
        removals in prop::collection::vec(any::<Index>(), 1..4),
        dropped in prop::option::of(any::<Index>()),
        reverses: bool,
        adds: bool,
    ) {
        let record = |(id, body): (usize, &Value)| json!({"id": id, "done": false, "note": "x", "body": body});
        let old = state(json!({"records": Vec::from_iter(extra.iter().enumerate().map(record))}));
        let mut new = old.clone();
        let dropped = dropped.map(|index| index.index(extra.len()));
        let mut fields = vec!["/version".to_owned(), "/checkpoints/scout/files".to_owned()];
        for id in (0..extra.len()).filter(|&id| Some(id) != dropped) {
            fields.extend([format!("/records/{id}/note"), format!("/records/{id}/body")]);
            new["records"][id]["done"] = true.into();
        }
        let removed: BTreeSet<_> = removals.iter().map(|index| index.get(&fields)).collect();
        for pointer in &removed {
            json_patch::jsonptr::Pointer::parse(pointer).unwrap().delete(&mut new).unwrap();
        }
        let records = new["records"].as_array_mut().unwrap();
        records.retain(|record| dropped.is_none_or(|dropped| record["id"] != dropped));
        if reverses {
            records.reverse();
        }
        if adds {
            records.insert(0, json!({"id": "new", "done": true}));
        }
        let reported = found(&preset("reversa"), &old, &new);
        let reported: BTreeSet<_> = reported.split(", ").map(str::to_owned).collect();
        prop_assert_eq!(reported, removed.iter().map(|pointer| format!("field-removed {pointer}")).collect());
    }
}
