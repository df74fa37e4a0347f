use super::*;
use crate::{
    document::{Format, LINES},
    samples::in_format,
};

/// Each task by its name, after `>` if it is a subtask and `x` if it is done.
fn tasks(format: Format, keys: &str, text: &str) -> String {
    let (document, policy) = in_format(format, keys, text);
    let mut names = Vec::new();
    for_each_task(&policy, document.root(), |found| {
        let nesting = if found.is_subtask { "> " } else { "" };
        let tick = if found.task.is_done { "x " } else { "" };
        names.push(format!("{nesting}{tick}{}", found.task.name()));
    });
    names.join(", ")
}

#[test]
fn every_format_has_tasks() {
    for (format, keys, text, expected) in [
        (
            Format::Markdown,
            "",
            "# Plan\n- [x] **T1**: Fire\n  - [ ] Light it\n  - a note\n```\n- [ ] Sample\n```\n- [ ] 2. Glaze\n",
            "x T1 Fire, > Light it, 2 Glaze",
        ),
        (
            Format::Markdown,
            "",
            "| No | Area | Work | State |\n|---|---|---|---|\n| 7 | Shop | Sell the pots | Done |\n",
            "x 7 Sell the pots",
        ),
        (
            Format::Json,
            "",
            r#"{"stories": [{"id": 4, "title": "Pay", "passes": false, "parts": [{"name": "Card", "status": "done"}]}]}"#,
            "4 Pay, > x Card",
        ),
        (
            Format::Jsonl,
            "",
            "{\"task\": \"Fire\", \"done\": true}\n{\"name\": \"web\", \"status\": \"running\"}\n",
            "x Fire",
        ),
        (
            Format::Yaml,
            "",
            "tasks:\n  t1: {summary: Fire, state: open}\n",
            "t1 Fire",
        ),
        (
            Format::Toml,
            "",
            "[[step]]\ntitle = 'Fire'\nstatus = 'odd'\n",
            "Fire",
        ),
        (
            Format::Yaml,
            "preset = 'bmad'",
            "project: kiln\ndevelopment_status:\n  1-1-fire: done\n  1-2-glaze: backlog\n",
            "x 1-1-fire, 1-2-glaze",
        ),
        (
            Format::Json,
            "preset = 'reversa'",
            r#"{"checkpoints": {"a": {"modules_analyzed": ["auth"], "modules_pending": ["cart"], "files": ["f"]}}}"#,
            "x auth (modules_analyzed), cart (modules_pending)",
        ),
    ] {
        assert_eq!(tasks(format, keys, text), expected);
    }
}

#[test]
fn only_words_make_two_tasks_one() {
    for (one, other, expected) in [
        ("Fire the kiln", "fire the **kiln**!", Likeness::Same),
        ("Fire the kiln", "Fire the kiln (twice)", Likeness::Same),
        ("Fire", "Fire - done on day 2", Likeness::Same),
        ("Fire", "**BLOCKED:** Fire", Likeness::Same),
        ("Fire.", "[P] Fire. See T3", Likeness::Same),
        ("Fix PR#2", "Fix PR #2", Likeness::Same),
        ("Fire the kiln", "Fire the big kiln", Likeness::InDoubt),
        ("Fire the kiln", "Do not fire the kiln", Likeness::InDoubt),
        ("Fire", "Fire `big` pots (twice)", Likeness::InDoubt),
        ("Fire", "Fire-proof the shed", Likeness::InDoubt),
        ("Fire", "Fire, glaze and sell", Likeness::InDoubt),
        ("Fix save()", "Fix save() callers", Likeness::InDoubt),
        ("Add C++ bindings", "Add C# bindings", Likeness::InDoubt),
        ("Port to C", "Port to C++", Likeness::InDoubt),
        ("Ligar para João", "Ligar para JoÃ£o", Likeness::Same),
        ("添加购物车", "添加新的购物车", Likeness::InDoubt),
        ("添加购物车", "添加购物车（完成）", Likeness::Same),
        ("Add the cart page", "Test the cart page", Likeness::InDoubt),
        (
            "Add the cart page",
            "Fix the cart total",
            Likeness::Different,
        ),
    ] {
        assert_eq!(Likeness::of(one, other), expected, "{other}");
    }
}

#[test]
fn lines_are_nested_under_their_task_fence_or_heading() {
    // Each line starts with the index of its parent.
    let lines = [
        "-:# Plan",
        "0:",
        "0:## Kiln",
        "2:- [ ] Fire",
        "3:  - [ ] Light",
        "4:",
        "4:    with care",
        "2:- [ ] Glaze",
        "7:twice",
        "2:",
        "2:```",
        "10:# no heading",
        "10:```",
        "2:Prose",
        "0:## Shop",
        "-:",
    ]
    .map(|line| line.split_once(':').unwrap());
    let text = String::from_iter(lines.map(|(_, line)| format!("{line}\n")));
    let (document, _) = in_format(Format::Markdown, "", &text);
    let outline = Outline::of(document.root().get(LINES).unwrap());
    for (index, (parent, line)) in lines.into_iter().enumerate() {
        assert_eq!(outline.parent(index), parent.parse().ok(), "{index} {line}");
    }
    assert_eq!(outline.whole(3), 3..7);
}

#[test]
fn a_place_is_named_by_its_task_and_without_secrets() {
    let text = "# Plan\n- [ ] T1 Log in with password=hunter2hunter2\n  - soon\n";
    let (document, policy) = in_format(Format::Markdown, "", text);
    let name = |pointer| TaskNames::of(&policy, document.root()).place(pointer);
    assert_eq!(
        name("/lines/1/done"),
        "\"T1 Log in with password=[hidden]\""
    );
    assert_eq!(name("/lines/2"), name("/lines/1"));
    assert_eq!(name("/lines/0"), "\"# Plan\"");
    assert_eq!(name("/lines/9"), "/lines/9");
}
