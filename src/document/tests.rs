use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::samples::{object, seeded};

fn tree(text: &str) -> Tree {
    parse_value(text.as_bytes()).unwrap()
}

#[test]
fn a_parse_error_is_named_with_its_place() {
    for (text, message) in [
        (" \n", "the file is empty"),
        (
            "\0\0\0\0",
            "the file holds only zero bytes, as a crash can leave it",
        ),
        (
            "{\"a\": 1\0\0",
            "the file is not UTF-8 text: it has zero bytes at line 1, column 8",
        ),
        ("{\n\"é\": [1,", "the file is cut short at line 2, column 9"),
        (
            "{\"a\": \"x\\",
            "the file is cut short at line 1, column 10",
        ),
        ("{\"a\": tr", "the file is cut short at line 1, column 9"),
        ("{\"a\": 1.", "the file is cut short at line 1, column 9"),
        ("{\"a\": -", "the file is cut short at line 1, column 8"),
        (
            "{\n<<<<<<< HEAD\n\"a\": 1}",
            "merge markers at line 2, column 1",
        ),
        ("{\n  // why\n}", "a comment at line 2, column 3"),
        ("{\"a\": 1 /* why */}", "a comment at line 1, column 9"),
        ("{\"a\": 1,\n}", "a trailing comma at line 1, column 8"),
        ("{\"a\": [1, ]}", "a trailing comma at line 1, column 9"),
        ("```json\n{}\n```", "a Markdown fence at line 1, column 1"),
        ("{}\n}", "text after the end at line 2, column 1"),
        (
            "{“a”: 1}",
            "a quotation mark that is not \" at line 1, column 2",
        ),
        ("3", "the file holds a number, not a JSON object"),
    ] {
        assert_eq!(
            Document::parse(text.as_bytes()).unwrap_err().to_string(),
            message,
            "{text:?}"
        );
    }
}

#[test]
fn every_prefix_of_a_document_counts_as_unfinished() {
    let text = r#"{"a": [-1.5e+3, true, null, "é\u00e9\n"], "b": {"c": 0}}"#.as_bytes();
    for length in 0..text.len() {
        let error = Document::parse(&text[..length]).unwrap_err();
        assert!(
            matches!(error, ParseError::Unfinished(_)),
            "{length}: {error}"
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
    for depth in [101, 100_000] {
        assert_eq!(
            Document::parse(nested(depth).as_bytes()).unwrap_err(),
            ParseError::TooDeep
        );
    }
    assert!(Document::parse(format!("{{\"a\":\"\\\"{}\"}}", "[".repeat(200)).as_bytes()).is_ok());
    let sized = |size: u64| format!("{{\"a\":\"{}\"}}", "x".repeat(size as usize - 8));
    assert!(Document::parse(sized(MAX_BYTES).as_bytes()).is_ok());
    assert_eq!(
        Document::parse(sized(MAX_BYTES + 1).as_bytes()).unwrap_err(),
        ParseError::TooLarge
    );
}

#[test]
fn what_javascript_reads_is_read() {
    let text = r#"{"cut": "a\ud83d", "whole": "\ud83d\ude00\\ud83d", "tag": {"$serde_json::private::Number": "x"}}"#;
    let value = tree(text).root().to_value();
    assert!(value["cut"].as_str().unwrap().starts_with("a\u{fffd}"));
    assert_eq!(value["whole"], "😀\\ud83d");
    assert_eq!(value["tag"]["$serde_json::private::Number"], "x");
}

#[test]
fn the_last_of_two_equal_keys_counts() {
    let tree = tree(r#"{"a": [{"x/y": 1, "x\u002fy": 2}], "b": ":", "b": 3}"#);
    assert_eq!(tree.root().to_value(), json!({"a": [{"x/y": 2}], "b": 3}));
    assert_eq!(tree.root().pointer("/a/0/x~1y").unwrap().raw(), b"2");
}

#[test]
fn numbers_are_compared_by_value_and_whole_ones_exactly() {
    let ascending: [&[&str]; 12] = [
        &["-1e400"],
        &["-2"],
        &["-0.5"],
        &["0", "-0", "0.0", "0e9"],
        &["0.1", "0.10", "1e-1", "0.10000000000000001"],
        &["1", "1.0", "10e-1"],
        &["1.9"],
        &["1000", "1E3", "1e+3"],
        &["1234567890123456700"],
        &["1234567890123456789"],
        &["123456789012345678901234567890"],
        &["1e400"],
    ];
    let ranked: Vec<_> = (0..)
        .zip(ascending)
        .flat_map(|(rank, texts)| texts.iter().map(move |text| (rank, *text)))
        .collect();
    for (rank, text) in &ranked {
        for (other_rank, other) in &ranked {
            let (a, b) = (tree(text), tree(other));
            assert_eq!(
                a.root().as_number().cmp(&b.root().as_number()),
                i32::cmp(rank, other_rank),
                "{text} {other}"
            );
            assert_eq!(
                a.root().has_same_value(b.root()),
                rank == other_rank,
                "{text} {other}"
            );
        }
    }
}

#[test]
fn only_what_is_whole_is_recovered_from_other_text() {
    for (text, expected) in [
        ("```json\n{\"a\": 1}\n```", Some((json!({"a": 1}), false))),
        (
            "{\"a\": 1, // why\nb: [2,],}",
            Some((json!({"a": 1, "b": [2]}), false)),
        ),
        ("{\"a\": 1}\n  }\n}", Some((json!({"a": 1}), false))),
        (
            "{\"a\": {\"b\": 1, \"c\": [1, 2, 3",
            Some((json!({"a": {"b": 1, "c": [1, 2]}}), true)),
        ),
        ("{\"a\": [\"x\", \"y", Some((json!({"a": ["x"]}), true))),
        (
            "{\"a\": [{\"n\": 1}, {\"n\": 2, \"m\": [3], \"o",
            Some((json!({"a": [{"n": 1}]}), true)),
        ),
        ("{\"a\": 1, \"b\": 12\0\0\0", Some((json!({"a": 1}), true))),
        (
            "{\n\"z\": 0,\n<<<<<<< HEAD\n\"a\": 1\n=======\n\"a\": 2\n>>>>>>> other\n}",
            None,
        ),
    ] {
        let recovered = Recovered::read(Format::Json, Kind::Object, text.as_bytes());
        assert_eq!(
            recovered.map(|read| (read.tree.root().to_value(), read.cut_at.is_some())),
            expected,
            "{text:?}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_tree_holds_what_serde_json_reads(value in object(), pretty: bool) {
        let text = if pretty { format!(" {value:#}\n") } else { value.to_string() };
        prop_assert_eq!(tree(&text).root().to_value(), value);
    }

    #[test]
    fn fingerprints_are_equal_just_where_values_are(a in object(), b in object()) {
        let (first, second) = (tree(&format!("{a:#}")), tree(&b.to_string()));
        prop_assert_eq!(first.root().has_same_value(second.root()), a == b);
        prop_assert!(first.root().has_same_value(tree(&a.to_string()).root()));
    }
}
