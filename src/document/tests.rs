use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::samples::{object, seeded};

#[test]
fn damage_is_named_with_its_place() {
    for (text, message) in [
        (" \n", "the file is empty"),
        (
            "\0\0\0\0",
            "the file holds only zero bytes, as a crash can leave it",
        ),
        ("{\"a\": 1\0\0", "zero bytes at line 1, column 8"),
        ("{\n\"é\": [1,", "the file is cut short at line 2, column 9"),
        (
            "{\n<<<<<<< HEAD\n\"a\": 1}",
            "merge markers at line 2, column 1",
        ),
        ("{\n  // why\n}", "a comment at line 2, column 3"),
        ("{\"a\": 1 /* why */}", "a comment at line 1, column 9"),
        ("{\"a\": 1,\n}", "a trailing comma at line 1, column 8"),
        ("```json\n{}\n```", "a Markdown fence at line 1, column 1"),
        ("{}\n}", "text after the end at line 2, column 1"),
        (
            "{“a”: 1}",
            "a quotation mark that is not \" at line 1, column 2",
        ),
        ("[]", "the file holds an array, not a JSON object"),
    ] {
        assert_eq!(
            Document::parse(text.as_bytes()).unwrap_err().to_string(),
            message,
            "{text:?}"
        );
    }
}

#[test]
fn the_limits_are_exact() {
    let nested = |depth: usize| {
        format!(
            "{{\"a\":{}{}}}",
            "[".repeat(depth - 1),
            "]".repeat(depth - 1)
        )
    };
    assert!(Document::parse(nested(100).as_bytes()).is_ok());
    assert_eq!(
        Document::parse(nested(101).as_bytes()).unwrap_err().kind,
        ParseErrorKind::TooLarge
    );
    assert!(Document::parse(format!("{{\"a\":\"\\\"{}\"}}", "[".repeat(200)).as_bytes()).is_ok());
    let sized = |size: u64| format!("{{\"a\":\"{}\"}}", "x".repeat(size as usize - 8));
    assert!(Document::parse(sized(MAX_BYTES).as_bytes()).is_ok());
    assert_eq!(
        Document::parse(sized(MAX_BYTES + 1).as_bytes())
            .unwrap_err()
            .kind,
        ParseErrorKind::TooLarge
    );
}

#[test]
fn every_encoding_reads_the_same_and_is_kept() {
    let text = "{\"ação\": \"é\"}";
    let utf16 = [true, false]
        .into_iter()
        .flat_map(|big_endian| [true, false].map(|mark| Encoding::Utf16 { big_endian, mark }));
    for encoding in utf16.chain([Encoding::Utf8 { mark: true }, Encoding::Windows1252]) {
        let document = Document::parse(&encoding::encode(text, encoding)).unwrap();
        assert_eq!(
            (&document.value, document.encoding),
            (&json!({"ação": "é"}), encoding)
        );
        assert_eq!(
            document.rewrite(&json!({"ação": "ã"})),
            encoding::encode("{\"ação\": \"ã\"}", encoding)
        );
    }
    let mixed = ["{\"ação\": \"".as_bytes(), b"\xe9\"}"].concat();
    assert_eq!(Document::parse(&mixed).unwrap().value, json!({"ação": "é"}));
}

#[test]
fn what_javascript_reads_is_read_and_left_as_written() {
    let text = r#"{"cut": "\ud83d", "whole": "\ud83d\ude00\\ud83d", "tag": {"$serde_json::private::Number": "x"}, "n": 1}"#;
    let document = Document::parse(text.as_bytes()).unwrap();
    assert_eq!(document.value["whole"], "😀\\ud83d");
    let mut value = document.value.clone();
    value["n"] = 2.into();
    assert_eq!(
        document.rewrite(&value),
        text.replace("\"n\": 1", "\"n\": 2").as_bytes()
    );
}

#[test]
fn duplicate_keys_are_found_at_any_depth() {
    let document =
        Document::parse(br#"{"a": [{"x/y": 1, "x\u002fy": 2}], "b": ":", "b": 3}"#).unwrap();
    assert_eq!(
        (document.duplicate_keys(), &document.value["b"]),
        (vec!["/a/0/x~1y".into(), "/b".into()], &json!(3))
    );
}

#[test]
fn a_rewrite_keeps_the_layout() {
    for (text, patch, expected) in [
        (
            "{\r\n\t\"b\": 1.50,\r\n\t\"a\": 1E3\r\n}",
            json!({"c": {"d": [1]}}),
            "{\r\n\t\"b\": 1.50,\r\n\t\"a\": 1E3,\r\n\t\"c\": {\r\n\t\t\"d\": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n}",
        ),
        (
            r#"{"a":[1,2],"b":"\u00e9"}"#,
            json!({"a": [2, 3], "c": {"d": 1}}),
            r#"{"a":[2,3],"b":"\u00e9","c":{"d":1}}"#,
        ),
        (
            "{\n    \"a\": [\"x\"],\n\n    \"b\": 1\n}\n",
            json!({"a": ["x", "y"]}),
            "{\n    \"a\": [\"x\", \"y\"],\n\n    \"b\": 1\n}\n",
        ),
        (
            "{\n  \"a\": 1,\n  \"b\": 2,\n  \"c\": 3\n}",
            json!({"a": null}),
            "{\n  \"b\": 2,\n  \"c\": 3\n}",
        ),
    ] {
        let document = Document::parse(text.as_bytes()).unwrap();
        let mut value = document.value.clone();
        json_patch::merge(&mut value, &patch);
        assert_eq!(
            String::from_utf8(document.rewrite(&value)).unwrap(),
            expected
        );
    }
}

#[test]
fn a_rescue_takes_only_what_is_whole() {
    for (text, expected) in [
        ("```json\n{\"a\": 1}\n```", Some(json!({"a": 1}))),
        (
            "{\"a\": 1, // why\n\"b\": [2,],}",
            Some(json!({"a": 1, "b": [2]})),
        ),
        ("{\"a\": 1}\n  }\n}", Some(json!({"a": 1}))),
        (
            "{\"a\": {\"b\": 1, \"c\": [1, 2, 3",
            Some(json!({"a": {"b": 1}})),
        ),
        ("{\"a\": 1, \"b\": 12\0\0\0", Some(json!({"a": 1}))),
        (
            "{\n<<<<<<< HEAD\n\"a\": 1\n=======\n\"a\": 2\n>>>>>>> other\n}",
            None,
        ),
    ] {
        assert_eq!(Document::rescue(text.as_bytes()), expected, "{text:?}");
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_rewrite_holds_the_new_value(old in object(), new in object(), pretty: bool) {
        let text = if pretty { format!("{old:#}") } else { old.to_string() };
        let document = Document::parse(text.as_bytes()).unwrap();
        prop_assert_eq!(document.rewrite(&old), text.as_bytes());
        prop_assert_eq!(Document::parse(&document.rewrite(&new)).unwrap().value, new);
    }
}
