//! What the unit tests share: seeded property settings, arbitrary JSON, and short ways to make a policy or a document.

use std::sync::Arc;

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::Value;

use super::{
    document::{Document, Format, child},
    policy::{Config, Policy, preset::Presets},
};

pub const STATE: &str = include_str!("../examples/shop/.reversa/state.json");

pub fn seeded(cases: u32) -> ProptestConfig {
    // `PROPTEST_CASES` asks for more, or for fewer.
    let cases = std::env::var("PROPTEST_CASES")
        .ok()
        .and_then(|it| it.parse().ok())
        .unwrap_or(cases);
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Keys and values come from a small pool, so that entries often look alike.
pub fn json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (0..3).prop_map(Value::from),
        "[xé\"]{0,1}".prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 40, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec(("[a-c/~]", inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

pub fn object() -> impl Strategy<Value = Value> {
    prop::collection::vec(("[a-d]", json()), 1..4).prop_map(Value::from_iter)
}

pub fn document(value: &Value) -> Document {
    Document::parse(value.to_string().as_bytes()).unwrap()
}

/// A policy from the keys of one `[[file]]` table. Its `schema`, if it names one, is `schema`.
pub fn policy(keys: &str, schema: &str) -> Arc<Policy> {
    let text = format!("[[file]]\npath = 'a.json'\n{keys}");
    Config::parse(&text, &Presets::default(), &mut |_| Ok(schema.into()))
        .unwrap()
        .sections
        .remove(0)
        .policy
}

pub fn preset(name: &str) -> Arc<Policy> {
    Presets::default().named(name).unwrap().policy.clone()
}

/// The document, and the rules that its format gets under these keys of a `[[file]]`.
pub fn in_format(format: Format, keys: &str, text: &str) -> (Document, Arc<Policy>) {
    let document = Document::read(format, text.to_owned().into()).unwrap();
    let policy =
        Presets::default().with_format_defaults(&policy(keys, ""), format, Some(&document));
    (document, policy.unwrap())
}

/// The sample state with a merge patch applied.
pub fn state(patch: Value) -> Value {
    let mut state = serde_json::from_str(STATE).unwrap();
    json_patch::merge(&mut state, &patch);
    state
}

/// The pointer of every value below `path`.
pub fn pointers(value: &Value, path: &str) -> Vec<String> {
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

#[derive(Debug, Clone)]
pub enum Edit {
    Remove,
    Replace(Value),
    /// To an object, under a key of its own, or to the start of an array.
    Add(Value),
    Reverse,
}

pub fn edits() -> impl Strategy<Value = Vec<(Index, Edit)>> {
    let phases = &[
        "reconhecimento",
        "escavacao",
        "interpretacao",
        "geracao",
        "revisao",
        "done",
    ][..];
    let value = || prop_oneof![json(), prop::sample::select(phases).prop_map(Value::from)];
    let edit = prop_oneof![
        2 => Just(Edit::Remove),
        2 => value().prop_map(Edit::Replace),
        2 => value().prop_map(Edit::Add),
        1 => Just(Edit::Reverse),
    ];
    prop::collection::vec((any::<Index>(), edit), 0..6)
}

pub fn edited(mut root: Value, edits: Vec<(Index, Edit)>) -> Value {
    for (place, edit) in edits {
        let places = pointers(&root, "");
        if places.is_empty() {
            break;
        }
        let path = place.get(&places);
        match (edit, root.pointer_mut(path).unwrap()) {
            (Edit::Replace(new), old) => *old = new,
            (Edit::Add(new), Value::Array(entries)) => entries.insert(0, new),
            (Edit::Add(new), Value::Object(fields)) => {
                _ = fields.insert(format!("k{}", fields.len()), new)
            }
            (Edit::Reverse, Value::Array(entries)) => entries.reverse(),
            (Edit::Remove, _) => {
                _ = json_patch::jsonptr::Pointer::parse(path)
                    .unwrap()
                    .delete(&mut root)
            }
            _ => {}
        }
    }
    root
}
