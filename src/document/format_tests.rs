//! How JSON Lines, Markdown and text are read. YAML and TOML have tests beside their code.

use serde_json::{Value, json};

use super::*;

fn read(format: Format, text: &str) -> Result<Value, ParseError> {
    Document::read(format, text.to_owned().into()).map(|document| document.root().to_value())
}

/// One letter for each line: plain, heading, open task or done task.
fn kinds(text: &str) -> String {
    let document = Document::read(Format::Markdown, text.to_owned().into()).unwrap();
    let lines = document.root().get(LINES).unwrap().entries();
    let letter = |entry| match Line::of(entry).unwrap().kind {
        LineKind::Plain => '.',
        LineKind::Heading => 'h',
        LineKind::Task { done: false } => 'o',
        LineKind::Task { done: true } => 'x',
    };
    lines.map(letter).collect()
}

#[test]
fn markdown_is_front_matter_and_lines() {
    let text = "\u{feff}---\r\nname: kiln\r\n---\r\n# Plan\r\n\r\n- [X] T1 Fire\r\n| T2 | `[ ]` |";
    assert_eq!(
        read(Format::Markdown, text).unwrap(),
        json!({"front_matter": {"name": "kiln"}, "lines": [
            {"heading": "# Plan"},
            "",
            {"task": "- [ ] T1 Fire", "done": true, "mark": "[X]"},
            {"task": "| T2 | `[ ]` |", "done": false},
        ]})
    );
}

#[test]
fn tasks_are_found_however_they_are_ticked() {
    for (text, expected) in [
        (
            "- [x] a\n- [x] a ✅ 2026-07-17\n- [x] ✅ a\n- [✅] a\n- ✅ a\n- ✔️ a",
            "xxxxxx",
        ),
        (
            "* [ ] a\n  + [] b\n1. [~] c\n2) [\u{a0}] d\n> - ⬜ e",
            "ooooo",
        ),
        (
            "- a\n- [1] cited\n- [x](link)\n-[x] tight\n[x] bare\n- [P] tag",
            "......",
        ),
        (
            "| Task | Done |\n|---|:-:|\n| a | [X] |\n| b | **Not started** |\n| c | ✅ Done |\n| d | 3 |",
            "..xox.",
        ),
        (
            "```\n# no\n- [ ] no\n```\n<!--\n- [ ] no\n-->\n- [ ] yes",
            ".......o",
        ),
        (
            "<details>\n<summary>Old</summary>\n- [x] a\n</details>",
            "..x.",
        ),
        ("Title\n=====\n\n## Part\n#tag", "h..h."),
        ("---\nnot: yaml: here\n---\n- [ ] a", "o"),
        ("---\nJust words\n---\n- [ ] a", ".h.o"),
    ] {
        assert_eq!(kinds(text), expected, "{text}");
    }
}

#[test]
fn code_stays_code_however_long_it_is() {
    let code = "- [ ] in the code\n".repeat(20_000);
    let found = kinds(&format!("- [ ] a\n```\n{code}```\n# After\n- [x] b\n"));
    assert_eq!(found, format!("o{}hx", ".".repeat(20_002)));
}

#[test]
fn a_task_has_an_id_only_if_it_starts_with_one() {
    for (content, id) in [
        ("T001 Create", Some("T001")),
        ("**US-3**: Pay", Some("US-3")),
        ("1.2 Add", Some("1.2")),
        ("03-01: Build", Some("03-01")),
        ("| T002 | Expose |", Some("T002")),
        ("Phase 1: Log", None),
        ("3 retries", None),
        ("2026-07-17 met", None),
        ("OAuth2 login", None),
    ] {
        assert_eq!(task::id(content), id, "{content}");
    }
}

#[test]
fn json_lines_name_the_line_at_fault() {
    assert_eq!(
        read(Format::Jsonl, "{\"a\": 1}\r\n\r\n[2]"),
        Ok(json!([{"a": 1}, [2]]))
    );
    assert_eq!(read(Format::Jsonl, ""), Ok(json!([])));
    for (text, error) in [
        (
            "{}\n{\"a\":",
            ParseError::Unfinished("the file is cut short at line 2, column 6".into()),
        ),
        (
            "{}\n{\"a\":\n{}\n",
            ParseError::Malformed("a value is cut short at line 2, column 6".into()),
        ),
        (
            "{}{}\n",
            ParseError::Malformed("text after the end at line 1, column 3".into()),
        ),
        (
            "{}\n1, 2\n",
            ParseError::Malformed("text after the end at line 2, column 2".into()),
        ),
        (
            "{}\n[1\n2]\n",
            ParseError::Malformed("a value is cut short at line 2, column 3".into()),
        ),
        ("{}\n<<<<<<< HEAD\n", ParseError::MergeMarkers { line: 2 }),
    ] {
        assert_eq!(read(Format::Jsonl, text), Err(error));
    }
}

#[test]
fn what_is_not_text_or_is_past_a_limit_is_refused() {
    let zero_bytes = ParseError::Malformed(
        "the file is not UTF-8 text: it has zero bytes at line 1, column 4".into(),
    );
    assert_eq!(read(Format::Text, "PNG\0\0"), Err(zero_bytes));
    assert_eq!(
        read(Format::Markdown, &"\n".repeat(500_001)),
        Err(ParseError::TooManyLines)
    );
    assert_eq!(
        read(Format::Markdown, &"- [X] a\n".repeat(100_000)),
        Err(ParseError::TooDense)
    );
    let deep = format!("{}{}", "[".repeat(100), "]".repeat(100));
    assert_eq!(read(Format::Jsonl, &deep), Err(ParseError::TooDeep));
}

#[test]
fn a_name_that_says_nothing_leaves_it_to_the_content() {
    let format = |text: &'static str| {
        Document::read(Format::of_path("state".as_ref()), text.into())
            .unwrap()
            .format()
    };
    assert_eq!(
        [format("{\"a\": 1}"), format("{a"), format("[1]")],
        [Format::Json, Format::Text, Format::Text]
    );
}
