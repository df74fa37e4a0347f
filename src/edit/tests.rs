use proptest::prelude::*;
use serde_json::{Value, json};

use super::{operations::merge_patch, *};
use crate::{
    document::{Document, Tree},
    samples::{edited, edits, object, seeded},
};

/// The bytes of a file, which may have comments, after a merge patch.
fn patched(bytes: &[u8], patch: Value) -> Vec<u8> {
    let document = Document::with_comments(bytes.to_vec().into()).unwrap();
    let tree = merge_patch(document.tree(), &patch).unwrap();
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
fn byte_order_marks_and_utf_16_are_kept() {
    let encodings: [fn(String) -> Vec<u8>; 3] = [
        String::into_bytes,
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        for marks in ["\u{feff}", "\u{feff}\u{feff}"] {
            let file = |value| encode(format!("{marks}{{\"ação\": \"{value}\"}}"));
            assert_eq!(patched(&file("é"), json!({"ação": "😀"})), file("😀"));
        }
    }
}

#[test]
fn text_that_could_not_be_read_is_never_carried_over() {
    let good = Document::parse(b"{}").unwrap();
    let carried = |bytes: &[u8]| {
        let edited = carry_over(&good, Document::parse(bytes).unwrap().root(), &[bytes]);
        edited.ok().map(|edited| edited.root().to_value())
    };
    assert_eq!(carried(b"{\"a\": \"caf\xe9\"}"), None);
    let written_so = json!({"a": "caf\u{fffd}"});
    assert_eq!(carried(written_so.to_string().as_bytes()), Some(written_so));
}

fn applied(text: &str, patch: &str) -> Result<String, EditError> {
    let document = Document::parse(text.as_bytes()).unwrap();
    let tree = Patch::parse(patch.as_bytes(), "f")
        .unwrap()
        .apply(document.tree())?;
    Ok(String::from_utf8(rewrite(&document, tree.root())?.bytes().to_vec()).unwrap())
}

#[test]
fn a_patch_keeps_the_order_of_keys_and_every_digit() {
    let rest = r#""b": 1E3, "c": [-0, 0.10, 123456789012345678901234567890]"#;
    let text = format!(r#"{{"o": {{"a": 1, {rest}}}}}"#);
    for (patch, added) in [
        (
            r#"{"o": {"y": 1.50, "z": 2, "a": null}}"#,
            r#", "y": 1.50, "z": 2"#,
        ),
        (r#"[{"op": "remove", "path": "/o/a"}]"#, ""),
        (
            r#"[{"op": "move", "from": "/o/a", "path": "/o/z"}]"#,
            r#", "z": 1"#,
        ),
    ] {
        let expected = format!(r#"{{"o": {{{rest}{added}}}}}"#);
        assert_eq!(applied(&text, patch).unwrap(), expected);
    }
}

#[test]
fn a_patch_that_fails_names_its_operation() {
    let patch = r#"[{"op": "test", "path": "/a", "value": 1.0}, {"op": "remove", "path": "/b"}]"#;
    assert_eq!(
        applied(r#"{"a": 1}"#, patch).unwrap_err().to_string(),
        "operation '/1' failed at path '/b': path is invalid"
    );
}

#[test]
fn a_short_patch_cannot_grow_a_file_without_end() {
    let refusal = |operations: &str| {
        let patch = format!("[{}]", [operations; 200].join(","));
        applied(r#"{"a": ["some text"]}"#, &patch)
            .unwrap_err()
            .to_string()
    };
    let double = r#"{"op": "copy", "from": "/a", "path": "/a/-"}"#;
    assert_eq!(
        refusal(double),
        "it copies over 1 MiB more than the file holds"
    );
    let wrap = r#"{"op": "add", "path": "/b", "value": []},
        {"op": "move", "from": "/a", "path": "/b/0"}, {"op": "move", "from": "/b", "path": "/a"}"#;
    assert_eq!(refusal(wrap), ParseError::TooDeep.to_string());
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
}
