//! What is undone, what warns and what is silent, in the formats other than a JSON object.

use super::*;
use crate::{document::Format, edit, merge, samples::in_format};

/// The violations in capitals, and then the warnings.
fn found(format: Format, keys: &str, old: &str, new: &str) -> String {
    let (old, policy) = in_format(format, keys, old);
    let verdict = judge(&policy, &old, old.read_next(new.to_owned().into()).as_ref());
    let violations = verdict
        .violations
        .iter()
        .map(|found| found.rule.to_string().to_uppercase());
    let warnings = verdict
        .warnings
        .iter()
        .map(|found| format!("{} {}", found.rule, found.path));
    violations
        .chain(warnings)
        .map(|found| found.trim().to_owned())
        .collect::<Vec<_>>()
        .join(", ")
}

const PLAN: &str = "\
# Plan

Fire the kiln every week.

## Setup

- [x] T001 Create the module
- [ ] T002 Add the table of firings
- [ ] Write tests

## Charts

- [ ] Plot the heat of each firing
- [ ] Write tests

| ID | Work | Status |
| --- | --- | --- |
| A-1 | Export to a sheet | `[ ]` |
";

#[track_caller]
fn edits_of_the_plan(cases: &[(&str, &str, &str)]) {
    for (from, to, expected) in cases {
        assert!(PLAN.contains(from), "{from}");
        let new = PLAN.replacen(from, to, 1);
        assert_eq!(
            found(Format::Markdown, "", PLAN, &new),
            *expected,
            "{from} → {to}"
        );
    }
}

#[test]
fn ticking_rewording_and_moving_a_task_are_silent() {
    let task = "- [ ] Plot the heat of each firing";
    edits_of_the_plan(&[
        (task, "- [x] Plot the heat of each firing", ""),
        (task, "- [x] Plot the heat of each firing ✅ 2026-07-17", ""),
        (task, "- [x] ✅ Plot the heat of each firing", ""),
        (task, "- [✅] Plot the heat of each firing", ""),
        (task, "- ✅ Plot the heat of each firing", ""),
        (task, "- [x] Drew a line chart", ""),
        (
            task,
            "- [ ] Plot the **heat** for every firing, in Celsius\n- [ ] Add a legend",
            "",
        ),
        (task, "- ~~Plot the heat of each firing~~", ""),
        (
            "T002 Add the table of firings",
            "T002 Add a table of all kilns",
            "",
        ),
        ("T002 Add", "T003 Add", ""),
        (
            "T002 Add the table of firings",
            "T002a Add a table\n- [ ] T002b Index it",
            "",
        ),
        ("sheet | `[ ]`", "sheet | Skipped", ""),
        ("- [ ] Plot", "- [N/A] Plot", ""),
        ("Export to a sheet | `[ ]`", "Wrote a CSV | `[X]`", ""),
        ("- [ ] Write tests", "- [x] Write tests", ""),
        ("## Charts", "## Graphs ✅", ""),
        ("## Charts\n\n", "", ""),
        ("- [x] T001 Create the module\n", "", ""),
        ("- [x] T001", "- [ ] T001", ""),
        ("T002 Add the table of firings", "T002a Make a schema", ""),
        (
            "Fire the kiln every week.",
            "Use it daily.\n\nAnd clean it.",
            "",
        ),
        ("Fire the kiln every week.\n\n", "", ""),
        (
            "- [ ] Write tests\n\n## Charts\n\n- [ ] Plot the heat of each firing\n",
            "- [x] Plot the heat of a firing (done early)\n- [ ] Write tests\n\n## Charts\n\n",
            "",
        ),
    ]);
    for line_end in ["\r\n", "\r"] {
        assert_eq!(
            found(Format::Markdown, "", PLAN, &PLAN.replace('\n', line_end)),
            ""
        );
    }
    assert_eq!(
        found(
            Format::Markdown,
            "",
            "- [ ] Módulo\n",
            "- [ ] Mo\u{301}dulo\n"
        ),
        ""
    );
}

#[test]
fn a_loss_in_a_plan_stands_with_a_warning() {
    edits_of_the_plan(&[
        (
            "- [ ] T002 Add the table of firings\n",
            "",
            "task-removed /lines/7",
        ),
        (
            "- [x] T001 Create the module\n- [ ] T002",
            "- [ ] T001 Create the module\n- [x] T002",
            "task-reopened /lines/6",
        ),
        ("- [ ] Write tests\n", "", "task-removed /lines/8"),
        (
            "Plot the heat of each firing",
            "List glazes",
            "task-removed /lines/12",
        ),
        (
            "T002 Add the table of firings",
            "T009 Add a list of glazes",
            "task-removed /lines/7",
        ),
        (
            "T002 Add the table of firings",
            "T002 Store them in SQLite",
            "task-removed /lines/7",
        ),
        (
            "| A-1 | Export to a sheet | `[ ]` |\n",
            "",
            "task-removed /lines/17",
        ),
    ]);
    let notes = "# Notes\n\n- one a\n- two b\n- three c\n- four d\n- five e\n\nA long line that stays where it is, and is longer than all of those together.\n";
    let elided = "# Notes\n\nA long line that stays where it is, and is longer than all of those together.\n";
    assert_eq!(found(Format::Markdown, "", notes, elided), "");
    assert_eq!(
        found(
            Format::Markdown,
            "levels = { text-lost = 'warn' }",
            notes,
            elided
        ),
        "text-lost"
    );
    let warned = |old: &str, new: &str| {
        found(
            Format::Markdown,
            "",
            &format!("{PLAN}{old}"),
            &format!("{PLAN}{new}"),
        )
    };
    assert_eq!(warned("- one\n- two\n", "... (unchanged)\n"), "text-lost");
    assert_eq!(
        warned(
            "<!--\na\nb\nc\nd\ne\n-->\n### [NAME]\n- [ ] [Requirement 1]\n- [ ] TBD\n",
            "- [ ] Sell\n"
        ),
        ""
    );
    assert_eq!(
        found(
            Format::Markdown,
            "",
            "- [ ] T1 Fire\n- [ ] T2 Glaze\n",
            "- [ ] T1 Buy\n- [ ] T2 Sell\n"
        ),
        "task-removed /lines/0, task-removed /lines/1"
    );
    assert_eq!(
        warned(
            "| B-1 | Complete (2026-01-05) |\n| B-2 | Pending |\n",
            "| B-1 | Not started |\n| B-2 | Done |\n"
        ),
        "task-reopened /lines/18"
    );
    assert_eq!(
        warned("| B-1 | TBD | Pending |\n", "| B-1 | Phase 2 | Pending |\n"),
        ""
    );
    let front = "---\nname: ports\ntype: project\n---\nUse 8100.\n";
    assert_eq!(
        found(
            Format::Markdown,
            "",
            front,
            "---\nname: ports\n---\nUse 8100.\n"
        ),
        ""
    );
}

#[test]
fn a_plan_is_undone_only_if_it_is_emptied_or_cut_off_in_a_word() {
    let after = |new: &str| found(Format::Markdown, "", PLAN, new);
    let up_to = |text: &str| &PLAN[..PLAN.find(text).unwrap() + text.len()];
    assert_eq!(after(" \n\n"), "FILE-EMPTIED");
    assert_eq!(after(up_to("Plot the he")), "CUT-OFF");
    assert_eq!(
        after(&up_to("Plot the he").replace("[ ] T002", "[x] T002")),
        "CUT-OFF"
    );
    assert!(after(up_to("Plot the heat")).starts_with("cut-off, task-removed"));
    assert!(after(up_to("each firing\n")).starts_with("task-removed"));
    assert!(after("- [x] Plot the heat of each firing\n").starts_with("task-removed"));
    assert_eq!(found(Format::Markdown, "", "", PLAN), "");
    // Anyone may shorten the last line.
    assert_eq!(
        found(Format::Text, "", "one\ntwo pots\n", "one\ntwo pot"),
        ""
    );
    for (old, new) in [
        ("a: um\nb: ação\nc: 3\n", "a: um\nb: aç"),
        ("a: один\nb: два\n", "a: од"),
    ] {
        assert_eq!(found(Format::Yaml, "", old, new), "CUT-OFF");
    }
}

#[test]
fn a_level_that_is_set_holds_in_every_case() {
    for (level, from, to, expected) in [
        (
            "task-removed = 'warn'",
            "- [x] T001 Create the module\n",
            "",
            "task-removed /lines/6",
        ),
        (
            "task-removed = 'reject'",
            "- [x] T001 Create the module\n",
            "",
            "TASK-REMOVED",
        ),
        (
            "task-reopened = 'warn'",
            "[x] T001",
            "[ ] T001",
            "task-reopened /lines/6",
        ),
        (
            "section-removed = 'warn'",
            "## Charts\n\n",
            "",
            "section-removed /lines/10",
        ),
        (
            "work-wiped = 'reject', task-removed = 'quiet'",
            &PLAN[8..],
            "",
            "WORK-WIPED",
        ),
    ] {
        let (keys, new) = (
            format!("levels = {{ {level} }}"),
            PLAN.replacen(from, to, 1),
        );
        assert_eq!(
            found(Format::Markdown, &keys, PLAN, &new),
            expected,
            "{level}"
        );
    }
}

#[test]
fn reopening_is_suspect_for_several_tasks_or_beside_progress() {
    let old = "- [x] Phase one: Fire\n  - [x] Load it\n- [x] Glaze pots\n- [ ] Sell\n\n| Phase one: Fire | Done |\n";
    let count = |changes: &[(&str, &str)]| {
        let new = changes
            .iter()
            .fold(old.to_owned(), |text, (from, to)| text.replace(from, to));
        found(Format::Markdown, "", old, &new)
            .matches("task-reopened")
            .count()
    };
    let [fire, load, glaze] = [
        ("[x] Phase", "[ ] Phase"),
        ("[x] Load", "[ ] Load"),
        ("[x] Glaze", "[ ] Glaze"),
    ];
    assert_eq!(count(&[fire, load, ("Done", "Pending")]), 0);
    assert_eq!(count(&[fire, glaze]), 2);
    assert_eq!(count(&[glaze, ("[ ] Sell", "[x] Sell")]), 1);
    assert_eq!(
        count(&[
            ("[x] Glaze pots", "[ ] Glaze pots (they cracked)"),
            ("[ ] Sell", "[x] Sell")
        ]),
        0
    );
}

#[test]
fn a_task_that_is_finished_may_lose_all_its_steps_but_no_single_criterion() {
    let after = |old: &str, new: &str| {
        found(
            Format::Markdown,
            "",
            &format!("{PLAN}\n{old}"),
            &format!("{PLAN}\n{new}"),
        )
    };
    let steps = "- [ ] Open the shop\n  - [ ] Paint a sign\n  - [ ] Buy shelves\n";
    assert_eq!(after(steps, "- [x] Open the shop\n"), "");
    assert_eq!(
        after(steps, "- [x] Open the shop\n  - [x] Paint a sign\n"),
        "task-removed /lines/21"
    );
    let section = "## Phase 3: Online orders\n\n- [ ] Rent a server\n- [ ] Take photos\n";
    assert_eq!(after(section, "- [x] Phase 3: Online orders (2/2)\n"), "");
    let criteria =
        "- [ ] Pay\n  - Acceptance criteria:\n    - Cards work\n    - No double charge\n";
    let fewer = criteria.replace("    - No double charge\n", "");
    assert_eq!(after(criteria, &fewer), "");
    assert_eq!(
        after(criteria, &fewer.replace("[ ]", "[x]")),
        "criterion-removed /lines/22"
    );

    let story = |passes: bool, criteria: &str| {
        format!(
            r#"[{{"title": "Pay", "passes": {passes}, "acceptanceCriteria": [{criteria}], "blockers": [{}]}}]"#,
            if passes { "" } else { "\"No bank yet\"" }
        )
    };
    let (both, one) = (r#""Cards work", "No double charge""#, r#""Cards work""#);
    let after = |new: String| found(Format::Json, "", &story(false, both), &new);
    assert_eq!(
        after(story(true, one)),
        "criterion-removed /0/acceptanceCriteria/1"
    );
    assert_eq!(after(story(true, both)), "");
    assert_eq!(after(story(false, one)), "");
}

#[test]
fn words_that_many_tasks_share_do_not_make_one_a_rewording_of_another() {
    let list = |names: &[&str]| {
        String::from_iter(
            names
                .iter()
                .map(|name| format!("- [ ] Create the {name} model in src/models\n")),
        )
    };
    let (old, new) = (
        list(&["kiln", "glaze", "wheel", "shelf"]),
        list(&["kiln"]) + "\nCreate each model in src/models.\n",
    );
    let lost = found(Format::Markdown, "", &old, &new);
    // The new line is the successor of one task, and cannot stand for the others too.
    assert_eq!(lost, "task-removed /lines/2, task-removed /lines/3");
}

#[test]
fn a_short_task_does_not_give_way_to_one_on_another_subject() {
    let old = "- [ ] T1 Write unit tests for login\n- [ ] T2 Deploy\n";
    let new = "- [ ] T2 Deploy\n- [x] T3 Write unit tests for billing\n";
    assert_eq!(
        found(Format::Markdown, "", old, new),
        "task-removed /lines/0"
    );
}

#[test]
fn a_template_has_no_work_to_lose() {
    let template = "# Tasks: [FEATURE]\n\nSay what [your project] is for, at some length.\n\n- [ ] Set up the linter\n- [ ] Create [first model]\n";
    let filled = "# Tasks\n\n- [ ] Buy clay\n";
    assert_eq!(found(Format::Markdown, "", template, filled), "");
    let begun = template.replace("[FEATURE]", "Kiln");
    assert!(found(Format::Markdown, "", &begun, filled).contains("task-removed"));
}

#[test]
fn text_is_lost_to_a_template_but_not_to_a_rewrite_or_a_digest() {
    let plan = "# Plan: Firings\n\nKeep each firing in a table.\n\n**Language**: Go 1.24\n\n**Storage**: one SQLite file\n";
    let template = "# Plan: [FEATURE]\n\n[Say what it is for]\n\n**Language**: [fill this in]\n\n**Storage**: [fill this in]\n";
    let rewrite =
        "# Design\n\nA server in Rust stores the kiln's readings in Postgres, and draws them.\n";
    assert_eq!(found(Format::Markdown, "", plan, template), "text-lost");
    assert_eq!(found(Format::Markdown, "", template, plan), "");
    assert_eq!(found(Format::Markdown, "", plan, rewrite), "");
    assert_eq!(found(Format::Markdown, "", plan, "Soon.\n"), "text-lost");
    assert_eq!(
        found(Format::Markdown, "may_shrink = true", plan, "Soon.\n"),
        ""
    );
    assert_eq!(
        found(
            Format::Markdown,
            "may_shrink = true",
            plan,
            "# Plan: Firings\n\n... (the rest is unchanged)\n---\n"
        ),
        "text-lost"
    );
    assert_eq!(
        found(
            Format::Markdown,
            "",
            plan,
            &format!("{plan}\n- ???? ?????\n")
        ),
        "text-garbled /lines/8"
    );
}

#[test]
fn other_text_warns_only_when_most_of_it_goes() {
    let text = "one a\ntwo b\nthree c\nfour d\nfive e\n";
    for (keys, new, expected) in [
        ("", "one a\ntwo b\nthree c\n", ""),
        ("", "five e\n", "text-lost"),
        ("", "", "FILE-EMPTIED"),
        (
            "append_only = ['/lines']",
            "one a\ntwo b\nthree c\nfour d\nfive e, and more\n",
            "",
        ),
        (
            "append_only = ['/lines']",
            "one a\nother\nthree c\nfour d\nfive e\n",
            "ENTRY-REMOVED",
        ),
    ] {
        assert_eq!(found(Format::Text, keys, text, new), expected, "{new}");
    }
    assert_eq!(found(Format::Text, "", "Phase: 2\n", "Phase: 3\n"), "");
}

#[test]
fn keys_and_entries_of_other_formats_may_go_in_silence_unless_they_are_unfinished_tasks() {
    let yaml = "name: kiln\ntodo: [a, b]\ndone: []\ntasks:\n  t1: {status: open, note: first of all}\n  t2: {status: open, note: second of all}\n";
    let lines = "{\"id\": 1, \"s\": \"open\"}\n{\"id\": 2, \"s\": \"open\"}\n{\"id\": 3, \"s\": \"open\"}\n";
    let toml = "model = 'm'\n[notes]\ncommand = 'n'\n[repl]\ncommand = 'r'\n";
    let array = r#"[{"name": "a", "passes": true}, {"name": "b", "passes": true}, {"name": "c", "passes": false}]"#;
    for (format, keys, old, new, expected) in [
        (Format::Yaml, "", yaml, yaml.replace("name: kiln\n", ""), ""),
        (Format::Yaml, "", yaml, yaml.replace("[a, b]", "[b]"), ""),
        (
            Format::Yaml,
            "",
            yaml,
            yaml.replace("[a, b]\ndone: []", "[b]\ndone: [a]"),
            "",
        ),
        (
            Format::Yaml,
            "",
            yaml,
            "name: kiln\n".into(),
            "task-removed /tasks/t1, task-removed /tasks/t2",
        ),
        (
            Format::Yaml,
            "",
            &yaml.replace("open", "done"),
            "name: kiln\ntodo: [a, b]\ndone: []\n".into(),
            "",
        ),
        (Format::Yaml, "", yaml, "name: [\n".into(), "INVALID-SYNTAX"),
        (Format::Yaml, "", yaml, "# nothing\n".into(), "FILE-EMPTIED"),
        (
            Format::Yaml,
            "levels = { field-removed = 'reject' }",
            yaml,
            yaml.replace("name: kiln\n", ""),
            "FIELD-REMOVED",
        ),
        (
            Format::Jsonl,
            "",
            lines,
            lines.replace("\"id\": 2, \"s\": \"open\"", "\"id\": 2, \"s\": \"done\""),
            "",
        ),
        (
            Format::Jsonl,
            "",
            lines,
            lines.replace("{\"id\": 2, \"s\": \"open\"}\n", ""),
            "",
        ),
        (
            Format::Jsonl,
            "",
            lines,
            "{\"id\": 4, \"s\": \"open\"}\n".into(),
            "text-lost",
        ),
        (
            Format::Jsonl,
            "preset = 'log'",
            "0\n{\"t\": 1, \"a\": 1}\n",
            "0\n{\"t\": 1, \"a\": 2}\n".into(),
            "VALUE-CHANGED",
        ),
        (
            Format::Toml,
            "",
            toml,
            toml.replace("[notes]\ncommand = 'n'\n", ""),
            "",
        ),
        (
            Format::Toml,
            "preset = 'settings'",
            toml,
            toml.replace("[notes]\ncommand = 'n'\n", ""),
            "SECTION-REMOVED",
        ),
        (
            Format::Toml,
            "preset = 'settings'",
            toml,
            toml.replace("model = 'm'\n", ""),
            "",
        ),
        (
            Format::Json,
            "",
            array,
            r#"[{"name": "c", "passes": false}]"#.into(),
            "",
        ),
        (Format::Json, "", array, "[]".into(), "FILE-EMPTIED"),
        (
            Format::Jsonc,
            "",
            "{\"a\": 1, // one\n\"b\": 2}",
            "{\"a\": 1}".into(),
            "FIELD-REMOVED",
        ),
    ] {
        assert_eq!(found(format, keys, old, &new), expected, "{new}");
    }
}

#[test]
fn json_objects_get_the_warnings_too() {
    let records = |titles: [&str; 3]| {
        let [a, b, c] = titles;
        format!(
            r#"{{"tasks": [{{"id": 1, "title": "{a}"}}, {{"id": 2, "title": "{b}"}}, {{"id": 3, "title": "{c}"}}]}}"#
        )
    };
    let tasks = records(["Log firings", "Chart heat", "Export"]);
    let run = |more: &str| {
        format!(
            r#"{{"phase": "revisao", "completed": ["reconhecimento", "escavacao", "interpretacao", "geracao"], {more}}}"#
        )
    };
    let finished = |more: &str| run(more).replacen("revisao", "concluido", 1);
    let reversa = "preset = 'reversa'";
    let cases: [(&str, &str, &str, &str); 16] = [
        (
            "",
            r#"{"a": [1, 2, 3, 4]}"#,
            r#"{"a": [1]}"#,
            "list-shrank /a",
        ),
        ("", r#"{"a": [1, 2, 3, 4]}"#, r#"{"a": [1, 2]}"#, ""),
        ("", r#"{"a": [1, 2, 3]}"#, r#"{"a": [4, 5, 6]}"#, ""),
        (
            "",
            r#"{"a": [1, 2, 3], "b": []}"#,
            r#"{"a": [], "b": [1, 2, 3]}"#,
            "",
        ),
        (
            "may_remove = ['/a/*']",
            r#"{"a": [1, 2, 3]}"#,
            r#"{"a": []}"#,
            "",
        ),
        (
            "",
            r#"{"a": "João"}"#,
            r#"{"a": "JoÃ£o!"}"#,
            "text-garbled /a",
        ),
        (
            "",
            r#"{"a": "João"}"#,
            r#"{"a": "Jo\ufffdo"}"#,
            "text-garbled /a",
        ),
        (
            "",
            r#"{"a": ["Jo\u00e3o"]}"#,
            r#"{"a": ["Jo?o"]}"#,
            "text-garbled /a/0",
        ),
        ("", r#"{"a": "são"}"#, r#"{"a": "SÃO, e não"}"#, ""),
        ("", r#"{"a": "JoÃ£o"}"#, r#"{"a": "João"}"#, ""),
        (
            "records = { '/tasks' = 'id' }",
            &tasks,
            &records(["List recipes", "Scale one", "Export"]),
            "records-replaced /tasks",
        ),
        (
            "records = { '/tasks' = 'id' }",
            &tasks,
            &records(["Log all firings", "Chart the heat", "Print"]),
            "",
        ),
        (
            reversa,
            &run(r#""checkpoints": {}"#),
            &finished(r#""checkpoints": {}"#),
            "no-checkpoint /phase",
        ),
        (
            reversa,
            &run(r#""checkpoints": {"a": {}}"#),
            &finished(r#""checkpoints": {"a": {}}"#),
            "",
        ),
        (
            reversa,
            r#"{"newproject_progress": {"stage": "drafter"}}"#,
            "{}",
            "unfinished-removed /newproject_progress",
        ),
        (
            reversa,
            r#"{"newproject_progress": {"stage": "done"}}"#,
            "{}",
            "",
        ),
    ];
    for (keys, old, new, expected) in cases {
        assert_eq!(found(Format::Json, keys, old, new), expected, "{new}");
    }
}

#[test]
fn a_configuration_both_loosens_and_tightens_its_preset() {
    let tag = r#"{"tasks": [{"id": 1, "title": "Fire", "status": "pending", "details": "d", "updatedAt": "t"}]}"#;
    let old = format!(r#"{{"master": {tag}, "glaze": {tag}}}"#);
    let (no_tag, no_details) = (
        format!(r#"{{"master": {tag}}}"#),
        old.replacen(r#""details": "d", "#, "", 1),
    );
    let no_time = old.replacen(r#", "updatedAt": "t""#, "", 1);
    for (keys, new, expected) in [
        ("", &no_tag, "task-removed /glaze/tasks/0"),
        (
            "levels = { record-removed = 'reject' }",
            &no_tag,
            "RECORD-REMOVED",
        ),
        ("never_remove = ['/glaze']", &no_tag, "FIELD-REMOVED"),
        ("without = ['warn_on_removal']", &no_details, ""),
        ("", &no_details, "field-removed /master/tasks/0/details"),
        ("may_remove = ['/*/tasks/*/details']", &no_details, ""),
        (
            "levels = { field-removed = 'reject' }",
            &no_details,
            "FIELD-REMOVED",
        ),
        ("", &no_time, ""),
        (
            "never_remove = ['/*/tasks/*/updatedAt']",
            &no_time,
            "FIELD-REMOVED",
        ),
    ] {
        assert_eq!(
            found(
                Format::Json,
                &format!("preset = 'task-master'\n{keys}"),
                &old,
                new
            ),
            expected,
            "{keys}"
        );
    }
}

#[test]
fn what_only_warned_can_be_put_back_beside_the_new_work() {
    let (old, policy) = in_format(Format::Markdown, "", PLAN);
    let kept = PLAN.replace("[ ] T002", "[X] T002") + "\nA new note.\n";
    let section = &PLAN[PLAN.find("## Charts").unwrap()..PLAN.find("| ID").unwrap()];
    let new = old
        .read_next(
            kept.replace(section, "")
                .replace("[x] T001", "[ ] T001")
                .into(),
        )
        .unwrap();
    let tree = merge::without_losses(&policy, old.root(), new.root()).tree;
    assert_eq!(edit::rewrite(&new, tree.root()).unwrap().bytes(), &kept);
}

#[test]
fn what_went_together_comes_back_together_and_in_its_place() {
    let entry = |n| format!("## Day {n}\nFired pot number {n}\nStatus: ok\n---\n");
    let plan = "# A\n- [ ] Ship\n  by May\n# B\n- [x] Test\nMore\n# C\n- [ ] Sell\n";
    for (format, old, new, expected) in [
        (
            Format::Text,
            entry(1) + &entry(2),
            entry(5),
            entry(1) + &entry(2) + &entry(5),
        ),
        (
            Format::Markdown,
            entry(1) + &entry(2),
            entry(5),
            entry(1) + &entry(2) + &entry(5),
        ),
        (
            Format::Markdown,
            plan.into(),
            plan.replace("- [ ] Ship\n  by May\n", ""),
            plan.into(),
        ),
        (
            Format::Markdown,
            plan.into(),
            plan.replace("# B\n- [x] Test\nMore\n", "") + "- [ ] Test\n",
            format!("{plan}- [ ] Test\n"),
        ),
    ] {
        let (old, policy) = in_format(format, "", &old);
        let new = old.read_next(new.into()).unwrap();
        let tree = merge::without_losses(&policy, old.root(), new.root()).tree;
        assert_eq!(edit::rewrite(&new, tree.root()).unwrap().bytes(), &expected);
    }
}

#[test]
fn trimming_archiving_and_wrapping_are_not_undone() {
    let events = |from| {
        (from..20)
            .map(|n| format!("{{\"at\": {n}}}\n"))
            .collect::<String>()
    };
    assert_eq!(
        found(Format::Jsonl, "", &events(0), &events(15)),
        "text-lost"
    );
    assert_eq!(
        found(
            Format::Json,
            "",
            r#"[{"title": "Fire", "done": true}]"#,
            "[]"
        ),
        ""
    );
    let words = "one two three four five six seven eight nine ten eleven twelve\n";
    assert_eq!(
        found(Format::Markdown, "", &words.replace(' ', "\n"), words),
        ""
    );
    let front = |title| format!("---\ntitle: {title}\nowner: Ana\n---\n");
    assert_eq!(
        found(
            Format::Markdown,
            "",
            &front("Shop"),
            &front("Shop: the plan")
        ),
        ""
    );
}

#[test]
fn a_record_is_a_task_by_its_words_and_not_by_its_id() {
    let stories = |second: &str| {
        format!(
            r#"{{"userStories": [{{"id": "US-1", "title": "Pay", "passes": true}}, {{{second}, "description": "Soon", "passes": false}}]}}"#
        )
    };
    let old = stories(r#""id": "US-2", "title": "Refund an order""#);
    for (second, expected) in [
        (r#""id": "US-2", "title": "Refund a whole order""#, ""),
        (r#""id": "US-7", "title": "Refund an order""#, ""),
        (
            r#""id": "US-2", "title": "Verify the age""#,
            "task-removed /userStories/1",
        ),
        (
            r#""id": "US-3", "title": "Verify the age""#,
            "task-removed /userStories/1",
        ),
        (r#""id": "US-2", "title": """#, "VALUE-BLANKED"),
        (r#""id": "US-2""#, "field-removed /userStories/1/title"),
    ] {
        assert_eq!(
            found(Format::Json, "preset = 'ralph'", &old, &stories(second)),
            expected,
            "{second}"
        );
    }
    let (old, policy) = in_format(
        Format::Json,
        "preset = 'ralph'\nlevels = { transition-forbidden = 'warn' }",
        &old,
    );
    let reopened = old.read_next(
        String::from_utf8_lossy(old.bytes())
            .replace("true", "false")
            .into(),
    );
    let message = &judge(&policy, &old, reopened.as_ref()).warnings[0].message;
    assert_eq!(
        message,
        "in \"US-1 Pay\": true → false; that value is final"
    );
}
