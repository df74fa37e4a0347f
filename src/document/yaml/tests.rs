use proptest::{prelude::*, sample::Index};

use super::*;
use crate::{document::Tree, samples};

const SAMPLE: &str = include_str!("sample.yaml");
const RARE_SYNTAX: &str = "%YAML 1.2\n%TAG !e! tag:e,2026:\n---\nbase: &base {a: !!int 1}\n\
    \"two\":\n  <<: [*base]\n  ? [k]\n  : !e!x 'it''s'\n  v: !<tag:x> y\n...\n\
    ---\n- -1\n---\n- a\n";
const SYNTAX_CHARACTER: &str = "[-:?#&*!|>'\"%,\\[\\]{}\\\\ \t\r\né]?";

fn json(text: &str) -> String {
    String::from_utf8(to_json(text).unwrap()).unwrap()
}

#[test]
fn scalars_follow_the_core_schema() {
    for (yaml, expected) in [
        ("[~, Null, TRUE, no, '1']", r#"[null,null,true,"no","1"]"#),
        ("[1.10, -0, 1e3, 2E-2]", "[1.10,-0,1e3,2E-2]"),
        ("123456789012345678901234", "123456789012345678901234"),
        ("[+1, 007, -.5, 1., 0x1F, 0o17]", "[1,7,-0.5,1.0,31,15]"),
        ("[.inf, 2026-01-02, 1_0]", r#"[".inf","2026-01-02","1_0"]"#),
        ("[., 1e, 0x, 0x+1]", r#"[".","1e","0x","0x+1"]"#),
        ("[!!str 1, !!int '1', !Ref 1]", r#"["1",1,"1"]"#),
        ("a:\nb: !!str\n", r#"{"a":null,"b":""}"#),
        ("a: |\r\n  x\r\n  y\r\n", r#"{"a":"x\ny\n"}"#),
    ] {
        assert_eq!(json(yaml), expected);
    }
}

#[test]
fn keys_become_text() {
    assert_eq!(json("010: a\n~: b"), r#"{"010":"a","~":"b"}"#);
    assert_eq!(json("a: 1\na: 2"), r#"{"a":1,"a":2}"#);
    assert_eq!(
        json("a: 0\n[&n 1, b]: *n\n*n : c"),
        r#"{"a":0,"[1,\"b\"]":1,"1":"c"}"#
    );
}

#[test]
fn documents_with_nothing_in_them_do_not_count() {
    for text in ["", " \n", "# a\n", "---\n# a\n"] {
        assert_eq!(json(text), "{}");
    }
    assert_eq!(json("---\na: 1\n---\n"), r#"{"a":1}"#);
    assert_eq!(json("a: 1\n---\n- b\n"), r#"[{"a":1},["b"]]"#);
}

#[test]
fn aliases_are_expanded_and_merged() {
    assert_eq!(
        json("- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 3, <<: [*b, *a]}"),
        r#"[{"x":1,"y":1},{"y":2,"z":2},{"x":3,"y":2,"z":2}]"#
    );
    assert_eq!(
        json("- &b {<<: &a {x: &n 1}, y: 2}\n- [*a, *b, *n]"),
        r#"[{"y":2,"x":1},[{"x":1},{"y":2,"x":1},1]]"#
    );
    assert_eq!(json("[{'<<': {}}, {<<: 1}]"), r#"[{"<<":{}},{"<<":1}]"#);
}

#[test]
fn mistakes_are_named() {
    for (text, message) in [
        (
            "a:\n\tb: 1\n",
            "a tab used for indentation at line 2, column 2",
        ),
        (
            "```yaml\na: 1\n```\n",
            "a Markdown fence at line 1, column 1",
        ),
        ("a: 1\n```", "a Markdown fence at line 2, column 1"),
        (
            "a: 1\nb\nc: 1\n",
            "a line with no colon after its key at line 2, column 1",
        ),
        ("é: b\0\0", "zero bytes at line 1, column 5"),
        (
            "&a [*a]",
            "an alias inside the value that it stands for at line 1, column 5",
        ),
    ] {
        assert_eq!(to_json(text), Err(ParseError::Malformed(message.into())));
    }
    for text in [
        "a: b: c",
        "a: *b\n",
        "a: \"\\q\"",
        "a: [1}",
        "a: [1\n---\n",
        "a: 1\n- b\n",
    ] {
        let result = to_json(text);
        assert!(
            matches!(result, Err(ParseError::Malformed(_))),
            "{text:?}: {result:?}"
        );
    }
}

#[test]
fn every_prefix_parses_or_is_unfinished() {
    for text in [SAMPLE, RARE_SYNTAX, &SAMPLE.replace('\n', "\r\n")] {
        to_json(text).unwrap();
        let wrong: Vec<_> = text
            .char_indices()
            .map(|(end, _)| (text[..end].lines().last(), to_json(&text[..end])))
            .filter(|(_, result)| !matches!(result, Ok(_) | Err(ParseError::Unfinished(_))))
            .collect();
        assert_eq!(wrong, []);
    }
}

#[test]
fn depth_is_limited() {
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    assert!(to_json(&nested(MAX_DEPTH)).is_ok());
    for text in [
        nested(MAX_DEPTH + 1),
        "[".repeat(100_000),
        "- ".repeat(100_000),
        format!("- &a {}\n- [*a]", nested(MAX_DEPTH - 1)),
        format!("{}\n---\na", nested(MAX_DEPTH)),
    ] {
        assert_eq!(to_json(&text), Err(ParseError::TooDeep));
    }
}

#[test]
fn a_billion_laughs_are_too_large() {
    let mut text = "- &0 lol\n".to_owned();
    for level in 0..9 {
        text += &format!("- &{} [{}]\n", level + 1, format!("*{level},").repeat(10));
    }
    assert_eq!(to_json(&text), Err(ParseError::Expands));
}

#[test]
fn shapes_that_would_take_too_much_memory_are_refused() {
    let tags: String = (0..200).map(|n| format!("%TAG !t{n}! x\n")).collect();
    for (text, cause) in [
        (
            "- &a x\n".repeat(MAX_ANCHORS + 1),
            "more than 20000 anchors",
        ),
        (tags, "more than 100 %TAG directives"),
        (
            format!("<<: {{}}\na: {}", "x".repeat(600_000)),
            "a map of over 512 KiB",
        ),
    ] {
        assert!(to_json(&text).unwrap_err().to_string().starts_with(cause));
    }
}

proptest! {
    #![proptest_config(samples::seeded(1000))]

    #[test]
    fn damaged_text_gives_json_or_an_error(
        text in prop::sample::select(&[SAMPLE, RARE_SYNTAX][..]),
        changes in prop::collection::vec((any::<Index>(), SYNTAX_CHARACTER), 1..4),
    ) {
        let mut bytes = text.as_bytes().to_vec();
        for (place, new) in changes {
            let at = place.index(bytes.len());
            bytes.splice(at..=at, new.bytes());
        }
        if let Ok(json) = to_json(&String::from_utf8_lossy(&bytes)) {
            Tree::parse(json.into()).unwrap();
        }
    }
}
