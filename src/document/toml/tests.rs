use proptest::{prelude::*, sample::Index};
use serde_json::Value;

use super::to_json;
use crate::{
    document::{MAX_DEPTH, ParseError, Tree},
    samples::seeded,
};

const SAMPLE: &str = r#"# A plan.
title = "Sh\u00e9\t\"op\" é" # The name.
'a b'."c" = 'C:\dir'
numbers = [+1_000, -0, 0xFF, 0o17, 0b11, -1.50e+03, inf, -nan, true, false]
dates = [2024-04-30, 2024-10-01 07:32:00.25+05:30, 2024-01-01T00:00:00Z, 07:32:00]
notes = """
one "" \
  two\U0001F600"""
raw = '''
x'y'''

[phase.one]
steps = [
  # First.
  { id = 1, by.name = "x", by.at = [[], {}] }, # One.
  { id = 2 },
]

[[task]]
id = 1
[phase]
now = "one"
[task.log]
[[task]]
"#;

fn json(text: &str) -> String {
    String::from_utf8(to_json(text).unwrap()).unwrap()
}

fn is_same(ours: &Value, theirs: &toml::Value) -> bool {
    match (ours, theirs) {
        (Value::Object(ours), toml::Value::Table(theirs)) => {
            let has = |(key, value)| theirs.get::<String>(key).is_some_and(|v| is_same(value, v));
            ours.len() == theirs.len() && ours.iter().all(has)
        }
        (Value::Array(ours), toml::Value::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| is_same(a, b))
        }
        (Value::String(ours), toml::Value::Datetime(theirs)) => ours.parse().ok() == Some(*theirs),
        (Value::String(ours), toml::Value::Float(theirs)) => {
            !theirs.is_finite() && ours.ends_with(if theirs.is_nan() { "nan" } else { "inf" })
        }
        (_, toml::Value::String(theirs)) => ours.as_str() == Some(theirs),
        (_, toml::Value::Integer(theirs)) => ours.as_i64() == Some(*theirs),
        (_, toml::Value::Float(theirs)) => ours.as_f64() == Some(*theirs),
        (_, toml::Value::Boolean(theirs)) => ours.as_bool() == Some(*theirs),
        _ => false,
    }
}

fn assert_agrees(text: &str) {
    match (to_json(text), text.parse::<toml::Table>()) {
        (Ok(ours), Ok(theirs)) => {
            let tree = Tree::parse(ours.into()).unwrap();
            assert!(!tree.root().has_hidden_keys(), "{text}");
            assert!(is_same(&tree.root().to_value(), &theirs.into()), "{text}");
        }
        (Err(_), Err(_)) => {}
        (ours, theirs) => panic!("{text:?}: {:?} but {theirs:?}", ours.err()),
    }
}

#[test]
fn keys_keep_their_order_and_numbers_their_digits() {
    let expected = concat!(
        r#"{"title":"Shé\t\"op\" é","a b":{"c":"C:\\dir"},"#,
        r#""numbers":[1000,0,255,15,3,-1.50e+03,"inf","-nan",true,false],"#,
        r#""dates":["2024-04-30","2024-10-01 07:32:00.25+05:30","2024-01-01T00:00:00Z","#,
        r#""07:32:00"],"notes":"one \"\" two😀","raw":"x'y","phase":{"one":{"steps":["#,
        r#"{"id":1,"by":{"name":"x","at":[[],{}]}},{"id":2}]},"now":"one"},"#,
        r#""task":[{"id":1,"log":{}},{}]}"#
    );
    assert_eq!(json(SAMPLE), expected);
    assert_eq!(json(&SAMPLE.replace('\n', "\r\n")), expected);
    assert_eq!(
        json("a=9223372036854775807"),
        r#"{"a":9223372036854775807}"#
    );
    for blank in ["", " \n\t\r\n", "# Nothing."] {
        assert_eq!(json(blank), "{}");
    }
}

#[test]
fn mistakes_are_named_and_located() {
    let cases = [
        ("a = 1\n'a' = 2", "a second definition of \"a\"", 2, 1),
        ("[a]\n[b]\n[a]", "a second definition of \"a\"", 3, 2),
        ("a = 1\na = [", "a second definition of \"a\"", 2, 1),
        ("'é' = “x”", "a curly quotation mark", 1, 7),
        ("a\u{a0}= 1", "a no-break space", 1, 2),
        ("a = 'x'\u{a0}\n", "a no-break space", 1, 8),
        ("```toml\na = 1\n```", "a Markdown fence", 1, 1),
        ("a = 1\n\0\0", "zero bytes", 2, 1),
        ("a = 1\n\u{feff}b = 2", "a zero-width space", 2, 1),
        ("a = done", "text without quotation marks", 1, 5),
        ("a =\n", "a key with no value", 1, 4),
        ("a = 2024-13", "an invalid date or time", 1, 5),
        ("[a\n", "unclosed table (expected `]`)", 1, 3),
        (
            "a=9223372036854775808\n",
            "not an integer that fits in 64 bits",
            1,
            3,
        ),
    ];
    for (text, cause, line, column) in cases {
        let message = format!("{cause} at line {line}, column {column}");
        assert_eq!(to_json(text), Err(ParseError::Malformed(message)));
    }
    let long_key = format!("{} = 1\n", "k".repeat(5000));
    assert!(to_json(&long_key.repeat(2)).unwrap_err().to_string().len() < 150);
}

#[test]
fn every_prefix_is_whole_or_unfinished() {
    for sample in [SAMPLE.to_owned(), SAMPLE.replace('\n', "\r\n")] {
        for (end, _) in sample.char_indices() {
            let prefix = &sample[..end];
            assert_agrees(prefix);
            let result = to_json(prefix);
            let is_right = matches!(result, Ok(_) | Err(ParseError::Unfinished(_)));
            assert!(is_right, "{prefix}: {result:?}");
        }
    }
}

#[test]
fn depth_is_limited_in_every_form() {
    let forms: [fn(usize) -> String; 5] = [
        |n| format!("a = {}{}", "[".repeat(n - 1), "]".repeat(n - 1)),
        |n| format!("a = {}1{}", "{a=".repeat(n - 1), "}".repeat(n - 1)),
        |n| format!("{}a = 1", "a.".repeat(n - 1)),
        |n| format!("[{}a]", "a.".repeat(n - 2)),
        |n| format!("[[{}a]]", "a.".repeat(n - 3)),
    ];
    for form in forms {
        let tree = Tree::parse(json(&form(MAX_DEPTH)).into()).unwrap();
        assert_eq!(tree.depth(), MAX_DEPTH);
        assert_eq!(to_json(&form(MAX_DEPTH + 1)), Err(ParseError::TooDeep));
        assert_eq!(to_json(&form(100_000)), Err(ParseError::TooDeep));
    }
    assert!(to_json(&format!("a = {}", "[}".repeat(100_000))).is_err());
}

#[test]
fn shapes_that_would_take_too_much_memory_are_refused() {
    let refusal = |text: String| to_json(&text).unwrap_err().to_string();
    let dense = format!("[[t]]\n{}a=1\n", "a.".repeat(90)).repeat(2000);
    assert!(refusal(dense).starts_with("too many keys"));
    let long_key = format!("{} = 1", "k".repeat(300_000));
    assert!(refusal(long_key).starts_with("a key of over 256 KiB"));
    let sparse = format!("a = [{}]", "\n".repeat(40_000));
    assert!(refusal(sparse).starts_with("a value that goes on for too long"));
}

fn line() -> impl Strategy<Value = String> {
    let path = r#"(a|b|"a")(\.[ab]){0,2}"#;
    let field = format!(r"{path} = (1|\[\]|\{{\}}|\[\{{a=1\}},2,\])");
    let line = format!(r"\[{path}\]|\[\[{path}\]\]|{field}|{path} = \{{({field},){{1,3}}\}}");
    prop::string::string_regex(&line).unwrap()
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn tables_are_defined_as_the_toml_crate_has_it(lines in prop::collection::vec(line(), 1..6)) {
        assert_agrees(&lines.join("\n"));
    }

    #[test]
    fn damaged_text_is_judged_as_the_toml_crate_does(
        changes in prop::collection::vec(
            (any::<Index>(), 0..3usize, r##"[\[\]{}.,="'#\\ \n\r\x00_0e:+é-]{0,2}"##),
            1..3,
        )
    ) {
        let mut bytes = SAMPLE.as_bytes().to_vec();
        for (place, length, new) in changes {
            let at = place.index(bytes.len() - length);
            bytes.splice(at..at + length, new.bytes());
        }
        assert_agrees(&String::from_utf8_lossy(&bytes));
    }
}
