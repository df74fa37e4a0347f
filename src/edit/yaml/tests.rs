use proptest::{prelude::*, sample::Index, test_runner::TestRunner};
use serde_json::{Value, json};

use super::*;
use crate::samples;

const SAMPLE: &str = include_str!("../../document/yaml/sample.yaml");

fn tree(text: &str) -> Tree {
    Tree::parse(to_json(text).unwrap().into()).unwrap()
}

fn rewritten(text: &str, new: &Value) -> Option<String> {
    rewrite(text, tree(text).root(), Tree::of(new).unwrap().root())
}

/// Each case is a text, and the text that it must become when given the value of the latter.
fn check(cases: &[(&str, &str)]) {
    for newline in ["\n", "\r\n"] {
        for (text, expected) in cases
            .iter()
            .filter(|(text, _)| newline == "\n" || text.contains('\n'))
        {
            let (text, expected) = (text.replace('\n', newline), expected.replace('\n', newline));
            let actual = rewrite(&text, tree(&text).root(), tree(&expected).root());
            assert_eq!(actual, Some(expected), "from {text:?}");
        }
    }
}

#[test]
fn a_scalar_keeps_its_comment_and_quotation_marks() {
    check(&[
        ("a:   1  # c\nb: 0x10\n", "a:   2  # c\nb: 0x10\n"),
        ("é: 'x' # c\nb: \"x\"\n", "é: 'it''s' # c\nb: \"z\"\n"),
        ("a:  # c\nb:\n", "a: 1  # c\nb:\n"),
        ("a: # c\n  x\n", "a: # c\n  z\n"),
        ("a: one\n  two # c\n", "a: three # c\n"),
    ]);
}

#[test]
fn entries_are_added_like_their_neighbours() {
    check(&[
        (
            "# top\nb: 1 # c\n# d\nd: 1\n",
            "# top\na: 0\nb: 1 # c\nc: 0\n# d\nd: 1\ne: 0\n",
        ),
        (
            "a:\n    b: 1\n",
            "a:\n    b: 1\n    c:\n        d:\n            - e: 1\n              f: []\n",
        ),
        ("a:\n- 'x'\n", "a:\n- 'w'\n- 'x'\nb:\n- - 1\n  - 2\n"),
        ("- b: 1 # c\n", "- a: 0\n  b: 1 # c\n  c: 2\n"),
        ("- 1\n\n- 2\n", "- 0\n\n- 1\n\n- 2\n\n- 3\n"),
        (
            "a:\n  b: 1\n  # of a\nc: 1\n",
            "a:\n  b: 1\n  # of a\nx: 1\nc: 1\n",
        ),
        ("a: 1", "a: 1\nb: 2"),
    ]);
}

#[test]
fn a_removed_entry_leaves_the_comments_above_it() {
    check(&[
        ("a: 1\n\n# head\nb: 2 # b\nc: 3\n", "a: 1\n\n# head\nc: 3\n"),
        ("a: 1\n\nb: 2\nc: 3\n", "a: 1\n\nc: 3\n"),
        ("- 1\n\n- 2\n\n- 3\n\n- 4\n", "- 2\n\n- 4\n"),
        ("- a: 1\n  b: 2\n", "- b: 2\n"),
        ("- a: 1\n  # b\n  b: 2\n", "- # b\n  b: 2\n"),
        (
            "a: # c\n  # d\n  - 1\nb:\n  c: 1\n",
            "a: [] # c\n  # d\nb: {}\n",
        ),
        ("- a: 1\n", "- {}\n"),
        ("# top\na: 1\n", "# top\n{}\n"),
        ("a: 1\nb: 2", "a: 1"),
    ]);
}

#[test]
fn moved_entries_take_their_comments_along() {
    check(&[
        (
            "l:\n  # a\n  - a # 1\n\n  # b\n  - b # 2\n",
            "l:\n  # b\n  - b # 2\n\n  # a\n  - a # 1\n",
        ),
        (
            "- id: 1\n  s: x # c\n- id: 2",
            "- id: 2\n- id: 1\n  s: z # c",
        ),
    ]);
}

#[test]
fn a_value_can_change_its_type() {
    check(&[
        (
            "a: [] # c\nb: {}\nc:\nd: ~\n",
            "a: # c\n  - 1\nb:\n  k: 1\nc:\n  - 1\nd:\n  k: 1\n",
        ),
        ("a: # c\n  - 1\nb: 1\n", "a: x # c\nb: 1\n"),
        ("a:\n- 1\n", "a:\n  k: 1\n"),
        ("- x\n-\n", "- k: 1\n  l: 2\n- 1\n"),
        ("{}\n", "a: 1\n"),
    ]);
}

#[test]
fn flow_collections_stay_in_flow_style() {
    check(&[
        ("a: [x, z] # c\n", "a: [w, x, {k: [1]}, z, \"a,b\"] # c\n"),
        ("a: { b: 1, c: 2 }\n", "a: { c: 3 }\n"),
        ("a: [ 1 ]\n", "a: []\n"),
        ("a: {b, c:}\n", "a: {b: 1, c: 2}\n"),
        (
            "a: [\n  1, # one\n  # two\n  2\n]\n",
            "a: [\n  # two\n  2,\n  1, # one\n  3\n]\n",
        ),
        ("a: [1, # one\n    2]\n", "a: [2,\n    1 # one\n    ]\n"),
    ]);
}

#[test]
fn strings_of_several_lines_are_block_scalars() {
    check(&[
        (
            "a: | # c\n    x\n\nb: 1\n",
            "a: |- # c\n    x\n\n    z\n\nb: 1\n",
        ),
        ("a: >\n  x\n  z\n", "a: >\n  w\n"),
        ("a: | # c\n  x\n", "a: 1 # c\n"),
        ("a: x # c\n", "a: | # c\n  x\n  z\n"),
        ("a: |+\n  x\n\n", "a: |+\n  x\n\nb: 1\n"),
        ("a: x", "a: \"x\\nz\\n\""),
        ("a: |\nb: 1\n", "a: |\nc: 1\nb: 1\n"),
        ("a: x\n  # c\n", "a: \"x\\nz\"\n  # c\n"),
    ]);
}

#[test]
fn a_text_with_no_value_gets_one() {
    check(&[
        ("", "a:\n  - 1\n"),
        ("# c", "# c\na: 1\n"),
        ("---\n# c\n", "---\n# c\na: 1\n"),
    ]);
}

#[test]
fn strings_that_look_like_something_else_are_quoted() {
    let strings = "no|Y|1.10|2026-01-02|2026-01-02T10:00:00Z|12:30|\
        1_000|0b1|1e3|.inf|~||a: b|a #b|- a|*a|<<|=|a:| a";
    for text in strings.split('|') {
        let expected = format!("\"{text}\": \"{text}\"\n");
        assert_eq!(rewritten("", &json!({text: text})), Some(expected));
    }
    check(&[(
        "",
        "- 1-2-user-auth\n- ./a.md\n- http://a/b#c\n- é, it's\n- \"\\u2028\\t\"\n",
    )]);
}

#[test]
fn anchors_merges_and_repeated_keys_stay() {
    check(&[
        ("a: &a [1]\nb: *a\nc: !t x\n", "a: &a [1]\nb: *a\nc: !t z\n"),
        (
            "a: &a\n  k: 1\nb:\n  <<: *a\n",
            "a: &a\n  k: 1\nb:\n  <<: *a\n  k: 2\n",
        ),
        ("a: 1\nb: 1\na: 2\n", "a: 1\nb: 1\na: 3\n"),
        ("a: 1\nb: 1\na: 2\n", "b: 1\n"),
        (
            "---\na: 1\n...\n--- # c\na: 2\n",
            "---\na: 1\nb: 1\n...\n--- # c\na: 3\n",
        ),
    ]);
}

#[test]
fn unsafe_edits_are_refused() {
    for (text, new) in [
        ("a: &a 1\nb: *a\n", json!({"a": 2, "b": 1})),
        ("a: &a 1\nb: *a\n", json!({"b": 1})),
        ("<<: {a: 1}\n", json!({})),
        ("? a\n: 1\n", json!({"a": 2})),
        ("a: 1\n---\na: 2\n", json!([{"a": 1}])),
        (&"- 1\n".repeat(70_000), json!([])),
    ] {
        assert_eq!(rewritten(text, &new), None);
    }
}

/// The comments of the sample whose entries are still in `new`.
fn surviving_comments(new: &Value) -> Vec<String> {
    let mut comments = vec!["# Sprint status".to_owned(), "# The end".to_owned()];
    let mut expect = |name: &str, survives: bool| {
        if survives {
            comments.push(format!("# about {name}"));
        }
    };
    for key in ["project", "blocked", "labels", "phases"] {
        expect(key, new.get(key).is_some());
    }
    for key in ["by", "at"] {
        expect(key, new["review"].get(key).is_some());
    }
    let entries = |key: &str| new[key].as_array().cloned().unwrap_or_default();
    for phase in ["plan", "build"] {
        expect(phase, entries("phases").contains(&json!(phase)));
    }
    let has_notes = |story: &Value| story["id"] == 1 && story.get("notes").is_some();
    for name in ["one", "notes"] {
        expect(name, entries("stories").iter().any(has_notes));
    }
    comments
}

#[test]
fn any_edit_gives_the_new_value_and_keeps_comments() {
    let refusals = std::cell::Cell::new(0);
    let old = tree(SAMPLE).root().to_value();
    let cases = (samples::edits(), prop::sample::select(&["\n", "\r\n"][..]));
    let result = TestRunner::new(samples::seeded(500)).run(&cases, |(edits, newline)| {
        let new = samples::edited(old.clone(), edits);
        let Some(edited) = rewritten(&SAMPLE.replace('\n', newline), &new) else {
            refusals.set(refusals.get() + 1);
            return Ok(());
        };
        prop_assert_eq!(&tree(&edited).root().to_value(), &new);
        prop_assert_eq!(
            edited.matches('\n').count(),
            edited.matches(newline).count()
        );
        for comment in surviving_comments(&new) {
            prop_assert_eq!(
                edited.matches(&comment).count(),
                1,
                "{} in {}",
                comment,
                edited
            );
        }
        Ok(())
    });
    result.unwrap();
    assert!(refusals.get() <= 5, "{} refusals", refusals.get());
}

proptest! {
    #![proptest_config(samples::seeded(500))]

    #[test]
    fn any_string_can_be_written(text in "[-a1:#'\"\\\\,\\[|>. \t\n\u{85}é]{0,6}") {
        let new = json!({"a": text, "b": [text, 1], "c": text, "d": {&text: text}});
        prop_assert!(rewritten("a: 'x'\nb: [1]\nc: >\n  x\n", &new).is_some());
    }

    #[test]
    fn editing_damaged_text_never_panics(
        changes in prop::collection::vec((any::<Index>(), "[-:?#&*!|>'\",\\[\\]{} \t\né]?"), 1..4),
        edits in samples::edits(),
    ) {
        let mut bytes = SAMPLE.as_bytes().to_vec();
        for (place, new) in changes {
            let at = place.index(bytes.len());
            bytes.splice(at..=at, new.bytes());
        }
        let text = String::from_utf8_lossy(&bytes);
        if to_json(&text).is_ok() {
            rewritten(&text, &samples::edited(tree(&text).root().to_value(), edits));
        }
    }
}
