use proptest::{prelude::*, sample::Index};
use serde_json::{Value, json};

use super::*;
use crate::{
    document::{Document, Tree},
    samples::{self, edited, edits, object, pointers, seeded},
};

/// The bytes of a file, which may have comments, after a merge patch.
fn patched(bytes: &[u8], patch: Value) -> Vec<u8> {
    let document = Document::with_comments(bytes.to_vec().into()).unwrap();
    let tree = merge_patch(document.tree(), Tree::of(&patch).unwrap().root()).unwrap();
    rewritten_bytes(&document, tree.root())
}

#[track_caller]
fn table(cases: &[(&str, Value, &str)]) {
    for (text, patch, expected) in cases {
        assert_eq!(
            String::from_utf8(patched(text.as_bytes(), patch.clone())).unwrap(),
            *expected
        );
    }
}

#[test]
fn a_rewrite_keeps_the_layout() {
    table(&[
        (
            "{\r\n\t\"b\": 1.50,\r\n\t\"a\": 1E3\r\n}",
            json!({"c": {"d": [1]}}),
            "{\r\n\t\"b\": 1.50,\r\n\t\"a\": 1E3,\r\n\t\"c\": {\r\n\t\t\"d\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n}",
        ),
        (
            r#"{"a":[1,2],"b":"\u00e9"}"#,
            json!({"a": [2, 3], "b": "é", "c": {"d": 1}}),
            r#"{"a":[2,3],"b":"\u00e9","c":{"d":1}}"#,
        ),
        (
            "{\n    \"a\": [\"x\"],\n\n    \"b\": 1\n}\n",
            json!({"a": ["x", "y"], "c": 2}),
            "{\n    \"a\": [\"x\", \"y\"],\n\n    \"b\": 1,\n    \"c\": 2\n}\n",
        ),
        (
            "{\n  \"a\": 1,\n  \"b\": 2,\n  \"c\": 3\n}",
            json!({"a": null}),
            "{\n  \"b\": 2,\n  \"c\": 3\n}",
        ),
        (
            "{\n  \"a\": [\n    1\n  ],\n  \"b\": []\n}",
            json!({"a": [], "b": [1]}),
            "{\n  \"a\": [],\n  \"b\": [\n    1\n  ]\n}",
        ),
        (
            r#"{"cut": "\ud83d", "n": 1}"#,
            json!({"n": 2}),
            r#"{"cut": "\ud83d", "n": 2}"#,
        ),
    ]);
}

#[test]
fn a_rewrite_keeps_comments_and_trailing_commas() {
    table(&[
        (
            "{\n  \"a\": 1 // one, two\n}",
            json!({"b": 2}),
            "{\n  \"a\": 1, // one, two\n  \"b\": 2\n}",
        ),
        (
            "{\n  \"a\": 1, // one, two\n  \"b\": 2\n}",
            json!({"b": null}),
            "{\n  \"a\": 1 // one, two\n}",
        ),
        (
            "{\n  // first\n  \"a\": 1,\n  \"b\": 2\n}",
            json!({"a": null}),
            "{\n  // first\n  \"b\": 2\n}",
        ),
        (
            "{\n  \"a\": 1,\n}",
            json!({"b": 2}),
            "{\n  \"a\": 1,\n  \"b\": 2,\n}",
        ),
        (
            "{\n  \"a\": 1,\n  \"b\": 2,\n}",
            json!({"b": null}),
            "{\n  \"a\": 1,\n}",
        ),
        (
            "{\n  // none yet\n}",
            json!({"a": 1}),
            "{\n  // none yet\n  \"a\": 1\n}",
        ),
        (
            "{\n  // none yet\n  \"a\": 1\n}",
            json!({"a": null}),
            "{\n  // none yet\n}",
        ),
        (
            "{\"a\": 1 /* x */, \"b\": 2}",
            json!({"b": 3}),
            "{\"a\": 1 /* x */, \"b\": 3}",
        ),
    ]);
}

#[test]
fn a_hidden_value_stays_unless_its_key_is_removed() {
    let text = r#"{"c": {"x": 1}, "p": 1, "c": {}}"#;
    table(&[
        (text, json!({"p": 2}), r#"{"c": {"x": 1}, "p": 2, "c": {}}"#),
        (
            text,
            json!({"c": {"y": 2}}),
            r#"{"c": {"x": 1}, "p": 1, "c": {"y": 2}}"#,
        ),
        (text, json!({"c": null}), r#"{"p": 1}"#),
    ]);
}

#[test]
fn every_encoding_reads_the_same_and_is_kept() {
    let encodings: [fn(&str) -> Vec<u8>; 6] = [
        |text| format!("\u{feff}{text}").into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
        |text| encoding_rs::WINDOWS_1252.encode(text).0.into(),
    ];
    for encode in encodings {
        let bytes = encode("{\"ação\": \"é\"}");
        assert_eq!(
            Document::parse(&bytes).unwrap().root().to_value(),
            json!({"ação": "é"})
        );
        assert_eq!(
            patched(&bytes, json!({"ação": "ã"})),
            encode("{\"ação\": \"ã\"}")
        );
    }
}

#[test]
fn bytes_that_do_not_change_are_left_alone_whatever_their_encoding() {
    let mixed = |rest: &str| ["{\"ação\": \"x".as_bytes(), b"\xc3\"", rest.as_bytes()].concat();
    assert_eq!(
        Document::parse(&mixed("}")).unwrap().root().to_value(),
        json!({"ação": "xÃ"})
    );
    assert_eq!(
        patched(&mixed("}"), json!({"n": "é"})),
        mixed(", \"n\": \"é\"}")
    );
    assert_eq!(
        patched(b"{\"a\": \"\xe9\"}", json!({"n": "\u{3b1}"})),
        b"{\"a\": \"\xe9\", \"n\": \"\\u03b1\"}"
    );
}

fn operation(
    old: &Value,
    (name, path, from, suffix, value): (&str, Index, Index, &str, Value),
) -> Value {
    let places = [vec![String::new()], pointers(old, "")].concat();
    json!({"op": name, "path": format!("{}{suffix}", path.get(&places)), "from": from.get(&places), "value": value})
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_rewrite_holds_the_new_value(old in object(), edits in edits(), layout in 0..3) {
        let text = match layout {
            0 => old.to_string(),
            1 => format!("{old:#}"),
            _ => format!("{old:#}").replace('\n', " // a, \"b\"\n"),
        };
        let document = Document::with_comments(text.clone().into()).unwrap();
        prop_assert_eq!(rewritten_bytes(&document, Tree::of(&old).unwrap().root()), text.as_bytes());
        let new = edited(old, edits);
        let bytes = rewritten_bytes(&document, Tree::of(&new).unwrap().root());
        prop_assert_eq!(Document::with_comments(bytes.into()).unwrap().root().to_value(), new);
    }

    #[test]
    fn a_merge_patch_does_what_the_crate_does(mut value in object(), patch in object()) {
        let tree = merge_patch(&Tree::of(&value).unwrap(), Tree::of(&patch).unwrap().root()).unwrap();
        json_patch::merge(&mut value, &patch);
        prop_assert_eq!(tree.root().to_value(), value);
    }

    #[test]
    fn a_json_patch_does_what_the_crate_does(
        mut value in object(),
        parts in prop::collection::vec((
            prop::sample::select(&["add", "add", "remove", "replace", "move", "copy", "test"][..]),
            any::<Index>(),
            any::<Index>(),
            prop::sample::select(&["", "", "", "/-", "/0", "/01", "/new"][..]),
            samples::json(),
        ), 1..3),
    ) {
        let operations: Value = parts.into_iter().map(|parts| operation(&value, parts)).collect();
        let operations: json_patch::Patch = serde_json::from_str(&operations.to_string()).unwrap();
        let ours = apply_patch(&Tree::of(&value).unwrap(), &operations).map(|tree| tree.root().to_value());
        let theirs = json_patch::patch(&mut value, &operations).map(|()| value);
        prop_assert_eq!(ours.ok(), theirs.ok());
    }
}
