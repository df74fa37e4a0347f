use super::to_json;
use crate::document::{ParseError, Tree};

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

#[test]
fn keys_keep_their_order_and_numbers_their_digits() {
    let expected = concat!(
        r#"{"title":"Shé\t\"op\" é","a b":{"c":"C:\\dir"},"#,
        r#""numbers":[1000,0,255,15,3,-1.50e+03,"inf","-nan",true,false],"#,
        r#""dates":["2024-04-30","2024-10-01 07:32:00.25+05:30","2024-01-01T00:00:00Z","#,
        r#""07:32:00"],"notes":"one \"\" two😀","raw":"x'y","task":[{"id":1,"log":{}},{}],"#,
        r#""phase":{"one":{"steps":[{"id":1,"by":{"name":"x","at":[[],{}]}},{"id":2}]},"#,
        r#""now":"one"}}"#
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
        ("a = 1\n'a' = 2", "duplicate key", 2, 1),
        ("[a]\n[b]\n[a]\n", "duplicate key", 3, 2),
        ("'é' = “x”\n", "a curly quotation mark", 1, 7),
        ("a\u{a0}= 1", "a no-break space", 1, 2),
        ("a = 'x'\u{a0}\n", "a no-break space", 1, 8),
        ("```toml\na = 1\n```", "a Markdown fence", 1, 1),
        ("a = 1\n\u{feff}b = 2", "a zero-width space", 2, 1),
        (
            "a = done\n",
            "string values must be quoted, expected literal string",
            1,
            5,
        ),
        ("[a\n", "unclosed table, expected `]`", 1, 3),
        (
            "a=9223372036854775808\n",
            "not an integer that fits in 64 bits",
            1,
            3,
        ),
        ("a = 1e999\n", "not a number that fits in 64 bits", 1, 5),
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
        let tree = Tree::parse(json(&form(80)).into()).unwrap();
        assert_eq!(tree.depth(), 80);
        let refusal = to_json(&form(100_000)).unwrap_err().to_string();
        assert_eq!(refusal, "the file is nested deeper than 80 levels");
    }
    let opening = format!("{{{}a=", "a.".repeat(78));
    let both = format!("a = {}1{}", opening.repeat(79), "}".repeat(79));
    assert_eq!(to_json(&both), Err(ParseError::TooDeep));
    assert!(to_json(&format!("a = {}", "[}".repeat(100_000))).is_err());
}

#[test]
fn the_limit_on_size_is_exact() {
    let sized = |size: usize| to_json(&format!("#{}", "-".repeat(size - 1)));
    assert_eq!(sized(1 << 20), Ok(b"{}".into()));
    assert_eq!(sized((1 << 20) + 1), Err(ParseError::TooLargeForToml));
}
