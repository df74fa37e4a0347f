//! What the unit tests share: seeded property settings, arbitrary JSON, and short ways to make a policy or a document.

use std::sync::Arc;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::Value;

use super::{
    document::Document,
    policy::{Config, Policy},
};

pub const STATE: &str = include_str!("../examples/shop/.reversa/state.json");

pub fn seeded(cases: u32) -> ProptestConfig {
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
    Config::parse(&text, &mut |_| Ok(schema.into()))
        .unwrap()
        .sections
        .remove(0)
        .policy
}
