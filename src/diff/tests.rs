use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::samples::{document, edited, edits, object, policy, seeded};

fn patch(keys: &str, old: &Value, new: &Value) -> Value {
    let (policy, old, new) = (policy(keys, ""), document(old), document(new));
    serde_json::to_value(Diff::new(&policy, old.root(), new.root())).unwrap()
}

fn clipped(old: &Value, new: &Value) -> (Value, bool) {
    let (policy, old, new) = (policy("", ""), document(old), document(new));
    let patch = ClippedPatch::of(Diff::new(&policy, old.root(), new.root()));
    (patch.stored().unwrap().to_value(), patch.is_clipped())
}

#[test]
fn entries_are_paired_before_they_are_compared() {
    let list = |entries| json!({"l": entries});
    for (old, new, expected) in [
        (
            json!(["a", "b", "c"]),
            json!(["b", "c"]),
            json!([{"op": "remove", "path": "/l/0"}]),
        ),
        (
            json!(["a", "b"]),
            json!(["x", "a", "b"]),
            json!([{"op": "add", "path": "/l/0", "value": "x"}]),
        ),
        (
            json!(["a", "b", "c"]),
            json!(["c", "a", "b"]),
            json!([{"op": "move", "from": "/l/2", "path": "/l/0"}]),
        ),
        (
            json!([{"id": 1}, {"id": 2, "s": "todo"}]),
            json!([{"id": 2, "s": "done"}]),
            json!([{"op": "remove", "path": "/l/0"}, {"op": "replace", "path": "/l/0/s", "value": "done"}]),
        ),
    ] {
        assert_eq!(patch("", &list(old), &list(new)), expected);
    }
}

#[test]
fn layout_key_order_and_escapes_are_no_change() {
    let old = crate::document::Document::parse(br#"{"a": "\u00e9", "b": [1, {"c": 2, "d": 3}]}"#)
        .unwrap();
    let new = document(&json!({"b": [1, {"d": 3, "c": 2}], "a": "é"}));
    assert!(Diff::new(&policy("", ""), old.root(), new.root()).is_empty());
}

#[test]
fn the_fields_of_a_wide_object_change_in_their_order() {
    let key = |n: usize| format!("a/{n}~");
    let old: Value = (0..600).map(|n| (key(n), json!(0))).collect();
    let new: Value = (300..900).rev().map(|n| (key(n), json!(n % 2))).collect();
    let path = |n| format!("/a~1{n}~0");
    let removed = (0..300).map(|n| json!({"op": "remove", "path": path(n)}));
    let replaced = (301..600).step_by(2);
    let replaced = replaced.map(|n| json!({"op": "replace", "path": path(n), "value": 1}));
    let added = (600..900).rev();
    let added = added.map(|n| json!({"op": "add", "path": path(n), "value": n % 2}));
    let expected: Value = removed.chain(replaced).chain(added).collect();
    assert_eq!(patch("", &old, &new), expected);
}

#[test]
fn a_stored_patch_is_clipped_and_says_so() {
    let small = json!([{"op": "add", "path": "/a", "value": 1}]);
    assert_eq!(clipped(&json!({}), &json!({"a": 1})), (small, false));

    let start = format!("\"{}…", "x".repeat(199));
    let abridged = json!([{"op": "add", "path": "/a", "value": start}, {"op": "add", "path": "/b", "value": 1}]);
    assert_eq!(
        clipped(&json!({}), &json!({"a": "x".repeat(5000), "b": 1})),
        (abridged, true)
    );

    let (many, is_clipped) = clipped(&json!({}), &(0..1000).map(|n| (n.to_string(), n)).collect());
    assert!(is_clipped && (4000..=4096).contains(&many.to_string().len()));
    assert_eq!(many[0], json!({"op": "add", "path": "/0", "value": 0}));
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn the_patch_leads_from_the_old_version_to_the_new(
        old in object(),
        unrelated in prop::option::weighted(0.2, object()),
        edits in edits(),
        keys in prop::sample::select(&["", "records = { '/*' = 'a', '/*/*' = 'b' }", "append_only = ['/*', '/*/*']"][..]),
    ) {
        let new = unrelated.unwrap_or_else(|| edited(old.clone(), edits));
        let operations: json_patch::Patch = serde_json::from_str(&patch(keys, &old, &new).to_string()).unwrap();
        let mut patched = old.clone();
        json_patch::patch(&mut patched, &operations).unwrap();
        prop_assert_eq!(operations.is_empty(), old == new);
        prop_assert_eq!(patched, new);
    }

    #[test]
    fn any_order_is_reached_by_moves(order in Just(Vec::from_iter(0..12)).prop_shuffle(), kept in 0..12_usize) {
        let (mut value, new) = (json!({"l": Vec::from_iter(2..14)}), json!({"l": order[kept..]}));
        let operations: json_patch::Patch = serde_json::from_str(&patch("", &value, &new).to_string()).unwrap();
        json_patch::patch(&mut value, &operations).unwrap();
        prop_assert_eq!(value, new);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    /// With a space inside each bracket, the versions have no end in common, and no child is skipped.
    #[test]
    fn skipping_the_unchanged_ends_gives_the_same_patch(
        old in prop::collection::vec(0..40_u32, 0..80),
        inserted in prop::collection::vec(0..400_u32, 0..3),
        place in any::<prop::sample::Index>(),
        removed in 0..3_usize,
    ) {
        let (mut new, at) = (old.clone(), place.index(old.len() + 1));
        new.splice(at..old.len().min(at + removed), inserted);
        let shapes: [fn(&[u32]) -> Value; 3] = [
            |numbers| json!(numbers),
            |numbers| numbers.iter().map(|n| json!({"n": n, "s": [n]})).collect(),
            |numbers| numbers.iter().map(|n| (format!("key {n}"), json!([n]))).collect(),
        ];
        for shape in shapes {
            let (old, new) = (shape(&old), shape(&new));
            let patch_to = |text: String| {
                let parse = |text: &str| crate::document::Document::parse(text.as_bytes()).unwrap();
                let (policy, old, new) = (policy("", ""), parse(&old.to_string()), parse(&text));
                serde_json::to_value(Diff::new(&policy, old.root(), new.root())).unwrap()
            };
            let mut spaced = new.to_string();
            spaced.insert(spaced.len() - 1, ' ');
            spaced.insert(1, ' ');
            prop_assert_eq!(patch_to(new.to_string()), patch_to(spaced));
        }
    }
}
