use proptest::prelude::*;
use serde_json::Value;

use super::rewrite;
use crate::{
    document::{Tree, toml::to_json},
    samples::{edited, edits, seeded},
};

fn tree(text: &str) -> Tree {
    Tree::parse(to_json(text).unwrap().into()).unwrap()
}

fn change(text: &str, json: &str) -> Option<String> {
    let new = Tree::parse(json.to_owned().into()).unwrap();
    rewrite(text, tree(text).root(), new.root()).ok()
}

/// Checks an edit with both kinds of line end.
#[track_caller]
fn check(text: &str, json: &str, expected: &str) {
    for newline in ["\n", "\r\n"] {
        let result = change(&text.replace('\n', newline), json);
        assert_eq!(result, Some(expected.replace('\n', newline)));
    }
}

#[test]
fn a_changed_value_keeps_its_comment_and_style() {
    check(
        "# A.\na  =  'x'  # Why.\n\n\"b\" = 0xFF\nc = 2024-01-01 # Day.\nd = 2024-01-01\ne = 'x'",
        r#"{"a":"y","b":255,"c":"2025-02-03T04:05:06Z","d":"soon","e":"it's\n"}"#,
        "# A.\na  =  'y'  # Why.\n\n\"b\" = 0xFF\nc = 2025-02-03T04:05:06Z # Day.\nd = \"soon\"\n\
         e = \"it's\\n\"",
    );
}

#[test]
fn mixed_line_ends_and_long_strings_are_kept() {
    let text = "a = 1\r\nb = '''\r\nx\r\n'''\nc = '''\nx\n'''\n";
    let result = change(text, r#"{"a":1,"b":"x\r\n","c":"x\ny\n"}"#);
    assert_eq!(result.unwrap(), text.replace("\nx\n", "\nx\ny\n"));
}

#[test]
fn keys_come_and_go_but_free_comments_stay() {
    check(
        "# Top.\n\na = 1\n[t]\n  x = 1\n  # Free.\n\n  # About y.\n  y = 2\n  z = 3\n",
        r#"{"first":0,"a":1,"t":{"x":1,"z":3,"a b":[1,2]}}"#,
        "# Top.\n\nfirst = 0\na = 1\n[t]\n  x = 1\n  # Free.\n\n  z = 3\n  \"a b\" = [1, 2]\n",
    );
}

#[test]
fn new_objects_are_written_like_their_neighbours() {
    check(
        "[a]\nx = { p = 1 }\n\n# B.\n[b]\n\n[c.d]\n",
        r#"{"a":{"x":{"p":1},"y":{"q":2}},"n":{"k":1},"b":{},"c":{},"l":[{"i":1}]}"#,
        "[a]\nx = { p = 1 }\ny = { q = 2 }\n\n[n]\nk = 1\n\n# B.\n[b]\n\n[c]\n\n[[l]]\ni = 1\n",
    );
    check("[a]\nx = 1\n\n[b]\n", r#"{"b":{}}"#, "[b]\n");
}

#[test]
fn entries_of_an_array_take_their_comments_along() {
    let text = "a = [ # All.\n  1, # One.\n  # Two.\n  2,\n  3, # Three.\n] # End.\n";
    check(
        text,
        r#"{"a":[0,3,2,1,4]}"#,
        "a = [ # All.\n  0,\n  3, # Three.\n  # Two.\n  2,\n  1, # One.\n  4,\n] # End.\n",
    );
    check(
        text,
        r#"{"a":[1]}"#,
        "a = [ # All.\n  1, # One.\n] # End.\n",
    );
    check(
        "a = [\n 1 # One.\n]\n",
        r#"{"a":[1,2]}"#,
        "a = [\n 1, # One.\n 2\n]\n",
    );
    check(
        "a = ['x', 'y']\n",
        r#"{"a":["w","x","y"]}"#,
        "a = ['w', 'x', 'y']\n",
    );
    check("a = [ 1, 2 ]\n", r#"{"a":[2]}"#, "a = [ 2 ]\n");
    check("a = []\n", r#"{"a":[1,2]}"#, "a = [1, 2]\n");
}

#[test]
fn tables_of_an_array_take_their_comments_and_inner_tables_along() {
    let text = "# One.\n[[t]]\nid = 1\n[t.log]\n\n[other]\n\n# Two.\n[[t]]\nid = 2\n";
    check(
        text,
        r#"{"t":[{"id":0},{"id":1,"log":{}},{"id":5},{"id":2},{"id":3}],"other":{}}"#,
        "[[t]]\nid = 0\n\n# One.\n[[t]]\nid = 1\n[t.log]\n\n[other]\n\n[[t]]\nid = 5\n\n\
         # Two.\n[[t]]\nid = 2\n\n[[t]]\nid = 3\n",
    );
    check(
        &text.replace("[other]\n\n", ""),
        r#"{"t":[{"id":2},{"id":1,"log":{}}]}"#,
        "# Two.\n[[t]]\nid = 2\n\n# One.\n[[t]]\nid = 1\n[t.log]\n",
    );
    check(
        text,
        r#"{"t":[{"id":2}],"other":{}}"#,
        "[other]\n\n# Two.\n[[t]]\nid = 2\n",
    );
}

#[test]
fn inline_tables_and_dotted_keys_keep_their_form() {
    check(
        "a = { x = 1, p.q = 2 } # A.\nb = {}\nc.d = 1 # D.\nc.e = 2\nf.g = 1\n",
        r#"{"a":{"p":{"q":3,"r":4},"y":5},"b":{"k":1},"c":{"d":2,"h":3},"f":{}}"#,
        "a = { p.q = 3, p.r = 4, y = 5 } # A.\nb = { k = 1 }\nc.d = 2 # D.\nc.h = 3\nf = {}\n",
    );
}

#[test]
fn a_change_of_type_keeps_the_comments() {
    check(
        "a = 1 # A.\n\n# B.\n[b]\n\n[[c]]\nx = 1 # X.\n",
        r#"{"a":{"k":[]},"b":true,"c":[{"x":1},2]}"#,
        "a = { k = [] } # A.\n# B.\nb = true\n# X.\nc = [{ x = 1 }, 2]\n",
    );
}

#[test]
fn what_cannot_be_written_safely_is_refused() {
    for json in [
        r#"{"a":null}"#,
        r#"{"a":[{"b":null}]}"#,
        r#"{"a":1e999}"#,
        "[]",
    ] {
        assert_eq!(change("a = 1\n", json), None);
    }
    let scattered = "a.x = 1\nb = 2\na.y = 3\n";
    assert_eq!(change(scattered, r#"{"a":{"x":1,"y":3},"b":4}"#), None);
}

#[test]
fn an_edit_may_reach_the_limit_but_not_pass_it() {
    let text = format!("a = 1\n#{}", "-".repeat((1 << 20) - 7));
    assert_eq!(change(&text, r#"{"a":2}"#), Some(text.replace('1', "2")));
    let error = rewrite(&text, tree(&text).root(), tree("a = 10").root()).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the file is over the limit of 1 MiB for TOML"
    );
}

/// Each value that starts with `v` is named in a comment that belongs to it.
const SAMPLE: &str = r#"# Top.

a = "v1" # v1
# v2
b.c = 'v2'
b.d = { e = 1, f.g = [1, 2], f.h = 2024-01-01 }
list = [
  "v3", # v3
  # v4
  "v4",
  [1, { x = 2 }],
  "v5" # v5
]
wide = {
  p = "v6", # v6
  q = "v7", # v7
}

[[task]]
id = "v8" # v8
[task.log.x]
at = 1

[deep.er]
k = "v9" # v9

[[task]]
id = "va" # va
[[task.step]]
n = "vb" # vb
[[task.step]]
n = 2

[deep]
# End.
"#;

fn without_nulls(value: &mut Value) {
    match value {
        Value::Null => *value = 7.into(),
        Value::Array(entries) => entries.iter_mut().for_each(without_nulls),
        Value::Object(fields) => fields.values_mut().for_each(without_nulls),
        _ => {}
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_edit_gives_the_new_tree_and_keeps_comments(edits in edits(), has_crlf: bool) {
        let newline = if has_crlf { "\r\n" } else { "\n" };
        let text = SAMPLE.replace('\n', newline);
        let mut new = edited(tree(&text).root().to_value(), edits);
        without_nulls(&mut new);
        let json = new.to_string();
        let result = change(&text, &json).expect(&json);

        prop_assert_eq!(tree(&result).root().to_value(), new);
        prop_assert!(result.starts_with("# Top.") && result.contains("# End."));
        prop_assert_eq!(result.matches('\n').count(), result.matches(newline).count());
        for name in "123456789ab".chars().map(|digit| format!("v{digit}")) {
            let has_survived = json.contains(&format!("\"{name}\""));
            let has_comment = result.contains(&format!("# {name}"));
            prop_assert!(has_comment || !has_survived, "{name} in {result}");
        }
    }
}
