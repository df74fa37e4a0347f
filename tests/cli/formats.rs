//! Each format, through the guard, the commands, the hook, `audit` and the merge driver.

use std::{fs, io::Write};

use serde_json::{Value, json};

use crate::workspace::*;

/// A file with a comment where its format has them, and what two people each add to it.
pub struct Sample {
    pub name: &'static str,
    pub text: &'static str,
    /// What a careless write drops.
    pub part: &'static str,
    /// Each is the old text to find, and the text to put in its place.
    pub ours: [&'static str; 2],
    pub theirs: [&'static str; 2],
    /// The patch that makes the change `ours`.
    pub patch: &'static str,
}

pub const SAMPLES: [Sample; 7] = [
    Sample {
        name: "plan.md",
        text: "---\nowner: João # leads\n---\n# Plan\n\n- [ ] T1 Fire\n- [ ] T2 Glaze\n- [ ] T3 Sell the pots\n",
        part: "- [ ] T3 Sell the pots\n",
        ours: ["[ ] T1", "[x] T1"],
        theirs: ["[ ] T2", "[X] T2"],
        patch: r#"[{"op": "replace", "path": "/lines/2/done", "value": true}]"#,
    },
    Sample {
        name: "issues.jsonl",
        text: "{\"id\": 1, \"by\": \"João\"}\n{\"id\": 2, \"s\": \"open\"}\n{\"id\": 3, \"s\": \"new\"}\n",
        part: "{\"id\": 3, \"s\": \"new\"}\n",
        ours: ["\"João\"}", "\"João\", \"n\": 1}"],
        theirs: ["open", "done"],
        patch: r#"[{"op": "add", "path": "/0/n", "value": 1}]"#,
    },
    Sample {
        name: "status.yaml",
        text: "# The sprint\nowner: João\nfire: todo # first\nglaze: todo\nsell: later\n",
        part: "sell: later\n",
        ours: ["fire: todo", "fire: done"],
        theirs: ["glaze: todo", "glaze: doing"],
        patch: r#"{"fire": "done"}"#,
    },
    Sample {
        name: "state.toml",
        text: "# The sprint\nowner = 'João'\nfire = 1 # first\nglaze = 1\nsell = 1\n",
        part: "sell = 1\n",
        ours: ["fire = 1", "fire = 2"],
        theirs: ["glaze = 1", "glaze = 3"],
        patch: r#"{"fire": 2}"#,
    },
    Sample {
        name: "list.json",
        text: "[\n  {\"name\": \"João\", \"n\": 1},\n  {\"name\": \"b\", \"m\": 1},\n  {\"name\": \"c\"},\n  {\"name\": \"d\"}\n]\n",
        part: "  {\"name\": \"c\"},\n",
        ours: ["\"n\": 1", "\"n\": 2"],
        theirs: ["\"m\": 1", "\"m\": 3"],
        patch: r#"[{"op": "replace", "path": "/0/n", "value": 2}]"#,
    },
    Sample {
        name: "agent.jsonc",
        text: "{\n  // João's\n  \"fire\": 1,\n  \"glaze\": 1,\n  \"sell\": 1,\n}\n",
        part: "  \"sell\": 1,\n",
        ours: ["\"fire\": 1", "\"fire\": 2"],
        theirs: ["\"glaze\": 1", "\"glaze\": 3"],
        patch: r#"{"fire": 2}"#,
    },
    Sample {
        name: "notes.txt",
        text: "João fires at one\nglaze at one\nand the last line is longer than all the others\n",
        part: "and the last line is longer than all the others\n",
        ours: ["fires at one", "fires at two"],
        theirs: ["glaze at one", "glaze at three"],
        patch: r#"[{"op": "replace", "path": "/lines/0", "value": "João fires at two"}]"#,
    },
];

pub const STRICT: &str = "levels = { field-removed = 'reject', task-removed = 'reject', item-removed = 'reject', text-lost = 'reject' }";

impl Sample {
    /// A workspace that guards it with these keys, and has it as the baseline.
    pub fn known(&self, keys: &str) -> Workspace {
        let workspace = Workspace::empty();
        workspace.put(self.name, self.text);
        workspace.put(
            "stateguard.toml",
            format!("[[file]]\npath = '{}'\n{keys}", self.name),
        );
        workspace.run("approve").ok();
        workspace.run("watch --once").ok();
        workspace
    }

    pub fn with(&self, changes: &[[&str; 2]]) -> String {
        changes
            .iter()
            .fold(self.text.into(), |text: String, [from, to]| {
                text.replacen(from, to, 1)
            })
    }
}

/// Each sample waits out a grace period or two, so they run side by side.
pub fn each(test: impl Fn(&Sample) + Sync) {
    std::thread::scope(|scope| {
        for sample in &SAMPLES {
            let thread = std::thread::Builder::new().name(sample.name.into());
            thread.spawn_scoped(scope, || test(sample)).unwrap();
        }
    });
}

#[test]
fn an_emptied_file_comes_back_and_a_deleted_one_does_if_it_is_json() {
    each(|sample| {
        let workspace = sample.known("");
        workspace.put(sample.name, "");
        workspace.run("watch --once").fails(1, "rejected");
        assert_eq!(workspace.get(sample.name), sample.text);
        fs::remove_file(workspace.path(sample.name)).unwrap();
        let report = workspace.run("watch --once");
        assert!(report.out.contains("file-deleted"), "{report:?}");
        let is_json = sample.name.ends_with(".json") || sample.name.ends_with(".jsonc");
        assert_eq!(workspace.path(sample.name).exists(), is_json);
        workspace.run("salvage --all").ok();
        assert_eq!(workspace.get(sample.name), sample.text);
    });
}

#[test]
fn a_loss_stands_is_pinned_is_told_and_can_be_salvaged() {
    each(|sample| {
        let workspace = sample.known(&STRICT.replace("reject", "warn"));
        workspace.hook("PreToolUse");
        let careless = sample.with(&[sample.ours, [sample.part, ""]]);
        workspace.put(sample.name, &careless);
        let told = workspace.hook("PostToolUse");
        assert!(
            told.contains("lost something")
                && told.contains(&format!(
                    "salvage {}",
                    workspace.log()[1]["name"].as_str().unwrap()
                )),
            "{told}"
        );
        assert_eq!(
            (workspace.get(sample.name), workspace.pins()),
            (careless, vec![sample.text.into()])
        );
        workspace.run("salvage").ok();
        assert_eq!(workspace.get(sample.name), sample.with(&[sample.ours]));
    });
}

#[test]
fn a_repair_keeps_the_new_work_and_the_comments() {
    each(|sample| {
        let workspace = sample.known(STRICT);
        workspace.put(sample.name, sample.with(&[sample.ours, [sample.part, ""]]));
        workspace.run("watch --once --repair").fails(1, "repaired");
        assert_eq!(workspace.get(sample.name), sample.with(&[sample.ours]));
    });
}

#[test]
fn apply_changes_only_its_value_however_the_file_was_saved() {
    type Save = fn(&str) -> Vec<u8>;
    let ways: [Save; 5] = [
        |text| {
            text.replace('\n', if text.contains("//") { "\n" } else { "\r" })
                .into()
        },
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| text.trim_end().into(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    each(|sample| {
        for save in ways {
            let workspace = Workspace::empty();
            workspace.put(sample.name, save(sample.text));
            workspace
                .run(&format!("apply --file {} '{}'", sample.name, sample.patch))
                .ok();
            assert_eq!(
                fs::read(workspace.path(sample.name)).unwrap(),
                save(&sample.with(&[sample.ours]))
            );
        }
    });
}

#[test]
fn a_bad_edit_is_denied_and_a_bad_commit_is_found() {
    each(|sample| {
        let workspace = sample.known(STRICT).in_git();
        let payload = json!({
            "hook_event_name": "PreToolUse", "session_id": "one", "cwd": workspace.root, "tool_name": "Edit",
            "tool_input": {"file_path": workspace.path(sample.name), "old_string": sample.part, "new_string": ""},
        });
        let answer = Run::of(&mut workspace.command("hook claude"), &payload.to_string()).json();
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");

        workspace.put(sample.name, sample.with(&[sample.ours]));
        workspace.commit("good");
        workspace.run("audit").ok();
        workspace.put(sample.name, sample.with(&[[sample.part, ""]]));
        workspace.commit("careless");
        workspace.run("audit").fails(1, "careless");
    });
}

#[test]
fn git_merges_changes_to_neighbouring_lines_under_a_live_guard() {
    each(|sample| {
        let workspace = sample.known(STRICT).in_git();
        workspace.run("merge-driver install").ok();
        let _guard = workspace.watch();
        workspace.git("switch -q -c side").ok();
        workspace.put(sample.name, sample.with(&[sample.theirs]));
        workspace.commit("theirs");
        workspace.git("switch -q main").ok();
        workspace.put(sample.name, sample.with(&[sample.ours]));
        workspace.commit("ours");
        workspace.git("merge -q side").ok();
        let both = sample.with(&[sample.ours, sample.theirs]);
        eventually("the merge is the baseline", || {
            workspace.backups(|backup| backup["current"] == true) == [both.clone()]
        });
        assert_eq!(workspace.get(sample.name), both);
    });
}

#[test]
fn the_merge_driver_never_drops_a_new_comment() {
    let sample = &SAMPLES[2];
    let workspace = sample.known("").in_git();
    workspace.run("merge-driver install").ok();
    workspace.git("switch -q -c side").ok();
    let comment = ["sell: later", "sell: later # in May"];
    workspace.put(sample.name, sample.with(&[comment]));
    workspace.commit("theirs");
    workspace.git("switch -q main").ok();
    workspace.put(sample.name, sample.with(&[sample.ours]));
    workspace.commit("ours");
    workspace.git("merge -q side").ok();
    assert_eq!(
        workspace.get(sample.name),
        sample.with(&[sample.ours, comment])
    );
}

fn append(workspace: &Workspace, name: &str, text: &str) {
    let file = fs::OpenOptions::new()
        .append(true)
        .open(workspace.path(name));
    file.unwrap().write_all(text.as_bytes()).unwrap();
}

#[test]
fn a_writer_that_saves_line_by_line_is_not_cut_off() {
    each(|sample| {
        let workspace = sample.known(STRICT).with("RUST_LOG", "debug");
        let guard = workspace.watch();
        let text = sample.with(&[sample.ours]);
        let waits = || guard.log().matches("may not have finished").count();
        let (last, first_lines) = (text.rfind(sample.part).unwrap(), waits());
        workspace.put(sample.name, &text[..last]);
        eventually("the guard waits", || waits() > first_lines);
        append(&workspace, sample.name, &text[last..]);
        workspace.logs("accepted");
        assert_eq!(
            (workspace.get(sample.name), workspace.events().as_str()),
            (text, "baseline accepted")
        );
    });
}

#[test]
fn half_an_appended_line_is_left_for_as_long_as_it_takes() {
    let sample = &SAMPLES[1];
    let workspace = sample.known("");
    let _guard = workspace.watch();
    append(&workspace, sample.name, "{\"id\": 4,");
    workspace.logs("tolerated");
    append(&workspace, sample.name, " \"s\": \"new\"}\n");
    workspace.logs("baseline tolerated accepted");
    assert_eq!(
        workspace.get(sample.name),
        format!("{}{{\"id\": 4, \"s\": \"new\"}}\n", sample.text)
    );

    // A line that is ended and still broken is undone, and the whole lines beside it can be salvaged.
    append(&workspace, sample.name, "{\"id\": 5}\nnot json\n");
    workspace.logs("rejected");
    workspace.run("salvage").ok();
    assert!(
        workspace
            .get(sample.name)
            .ends_with("\"new\"}\n{\"id\": 5}\n")
    );
}

#[test]
fn a_log_that_outgrows_the_limit_is_let_go_and_not_cut_back() {
    let workspace = Workspace::empty();
    let line = format!("\"{}\"\n", "x".repeat(9 << 20));
    workspace.put("log.jsonl", &line);
    workspace.run("watch --once log.jsonl").ok();
    append(&workspace, "log.jsonl", &line);
    assert!(
        workspace
            .run("watch --once log.jsonl")
            .out
            .contains("not guarded until it is smaller")
    );
    assert_eq!(workspace.get("log.jsonl").len(), 2 * line.len());
    workspace
        .run("status --file log.jsonl")
        .fails(1, "over the limit");
}

#[test]
fn toml_that_outgrows_its_limit_is_let_go_and_not_cut_back() {
    let workspace = Workspace::empty();
    let field = |key: &str| format!("{key} = '{}'\n", "x".repeat(600 << 10));
    workspace.put("s.toml", field("a"));
    workspace.run("watch --once s.toml").ok();
    append(&workspace, "s.toml", &field("b"));
    let said = workspace.run("watch --once s.toml").out;
    assert!(said.contains("1 MiB for TOML"), "{said}");
    assert!(workspace.get("s.toml") == field("a") + &field("b"));
}

#[test]
fn a_backup_that_cannot_be_read_is_restored_but_undoes_no_work() {
    let large = format!("a = '{}'\n", "x".repeat(1 << 20));
    let workspace = Workspace::empty();
    workspace.put("s.toml", &large);
    // As text, it is within the limits.
    for keys in ["format = 'text'", ""] {
        workspace.put(
            "stateguard.toml",
            format!("[[file]]\npath = 's.toml'\n{keys}"),
        );
        workspace.run("approve").ok();
        workspace.run("watch --once").ok();
    }
    workspace.put("s.toml", "");
    workspace.run("watch --once").fails(1, "Restored #");
    assert!(workspace.get("s.toml") == large);
    workspace
        .run("apply '{\"b\": 1}'")
        .fails(1, "1 MiB for TOML");

    append(&workspace, "s.toml", "b = 1\n");
    let said = workspace.run("watch --once").out;
    assert!(said.contains("not guarded until it is smaller"), "{said}");
    assert!(workspace.get("s.toml").ends_with("b = 1\n"));
    workspace.run("restore 1").ok();
    assert!(workspace.get("s.toml") == large);

    workspace.put("s.toml", "c = 1\n");
    workspace.run("watch --once").ok();
    assert_eq!(workspace.get("s.toml"), "c = 1\n");
}

#[test]
fn a_record_that_lands_on_a_dead_writers_half_line_can_be_salvaged() {
    let sample = &SAMPLES[1];
    let workspace = sample.known("");
    append(&workspace, sample.name, "{\"id\": 4, \"s\": {\"id\": 5}\n");
    workspace.run("salvage").ok();
    assert_eq!(
        workspace.get(sample.name),
        format!("{}{{\"id\": 5}}\n", sample.text)
    );
}

#[test]
fn a_conflict_in_markdown_never_becomes_the_baseline() {
    let sample = &SAMPLES[0];
    let workspace = sample.known("").in_git();
    let _guard = workspace.watch();
    workspace.git("switch -q -c side").ok();
    workspace.put(sample.name, sample.with(&[sample.theirs]));
    workspace.commit("theirs");
    workspace.git("switch -q main").ok();
    workspace.put(sample.name, sample.with(&[sample.ours]));
    workspace.commit("ours");
    workspace.git("merge side").fails(1, "CONFLICT");
    workspace.logs("conflict");
    workspace.put(sample.name, sample.with(&[sample.ours, sample.theirs]));
    workspace.logs("conflict accepted");
    assert_eq!(workspace.log().pop().unwrap()["warnings"], json!([]));
}

#[test]
fn a_glob_with_no_extension_takes_only_json() {
    let workspace = Workspace::empty();
    workspace.put("st/a.json", "{}");
    workspace.put("st/run.lock", "123 busy");
    workspace.put("stateguard.toml", "[[file]]\npath = 'st/*'");
    workspace
        .run("approve")
        .fails(0, "name it or its extension");
    workspace.run("watch --once");
    fs::remove_file(workspace.path("st/run.lock")).unwrap();
    workspace.run("watch --once").ok();
    assert!(!workspace.path("st/run.lock").exists());
}

#[test]
fn the_brief_of_a_plan_lists_its_open_tasks() {
    let sample = Sample {
        text: "- [x] Fire\n- [ ] Glaze\n",
        ..SAMPLES[0]
    };
    let brief = sample.known("").run("brief").ok();
    assert!(
        brief.contains("Progress: 1 of 2 tasks done\nOpen tasks: \"Glaze\"\n")
            && !brief.contains("apply"),
        "{brief}"
    );
}

#[test]
fn an_edit_that_cannot_be_made_safely_is_refused_and_a_repair_restores() {
    let sample = Sample {
        name: "a.yaml",
        text: "first: &shared {a: 1}\nsecond: *shared\nlast: 1\n",
        ..SAMPLES[2]
    };
    let workspace = sample.known(STRICT);
    workspace
        .run(r#"apply '{"first": {"a": 2}}'"#)
        .fails(1, "without harm");
    workspace.put(sample.name, "first: {a: 2}\nsecond: {a: 1}\n");
    workspace
        .run("watch --once --repair")
        .fails(1, "Restored #1");
    assert_eq!(workspace.get(sample.name), sample.text);
}

#[test]
fn a_finished_plan_may_be_deleted_and_restore_brings_it_back() {
    let sample = Sample {
        text: "# Plan\n- [x] Fire\n",
        ..SAMPLES[0]
    };
    let workspace = sample.known("");
    fs::remove_file(workspace.path(sample.name)).unwrap();
    workspace.run("watch --once").ok();
    assert_eq!(workspace.log()[1]["warnings"], serde_json::json!([]));
    assert!(!workspace.path(sample.name).exists());
    workspace.run("restore").ok();
    assert_eq!(workspace.get(sample.name), sample.text);
}

#[test]
fn every_loss_is_pinned_and_the_closed_ones_up_to_a_limit_that_spares_the_first() {
    let tasks = |from: usize| {
        (from..12)
            .map(|n| format!("- [ ] T{n} task\n"))
            .collect::<String>()
            + "\nThe\nend\n.\n"
    };
    let workspace = Workspace::empty();
    workspace.put(
        "stateguard.toml",
        "[[file]]\npath = 'plan.md'\nkeep = { pins = 4 }",
    );
    workspace.run("approve").ok();
    for from in 0..10 {
        workspace.put("plan.md", tasks(from));
        workspace.run("watch --once").ok();
        assert_eq!(workspace.pins().len(), from);
    }
    workspace.run("salvage --dismiss").ok();
    workspace.put("plan.md", tasks(9) + "More.\n");
    workspace.run("watch --once").ok();
    let pins = workspace.pins();
    assert_eq!(pins.len(), 4);
    assert!(pins.contains(&tasks(0)) && pins.contains(&tasks(8)));
}

#[test]
fn a_file_that_cannot_be_guarded_is_refused_with_the_reason() {
    let aliases: String = (1..30)
        .map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1))
        .collect();
    for (name, text, reason) in [
        ("logo.png", "PNG\0\0", "only text can be guarded"),
        ("a.yaml", "a:\n\t- b\n", "at line 2"),
        ("a.toml", "a = 1\na = 2\n", "at line 2"),
        ("a.json", "3", "holds a number"),
        ("laughs.yaml", &format!("a0: &a0 x\n{aliases}"), "aliases"),
    ] {
        let workspace = Workspace::empty();
        workspace.put(name, text);
        workspace
            .run(&format!("init --file {name}"))
            .fails(2, reason);
        assert!(!workspace.path("stateguard.toml").exists());
        workspace.put("stateguard.toml", format!("[[file]]\npath = '{name}'"));
        workspace.run("approve").fails(2, reason);
    }
}

#[test]
fn init_writes_the_format_of_a_json_file_with_comments() {
    let workspace = Workspace::empty();
    workspace.put("settings.json", SAMPLES[5].text);
    let files: Value = workspace.run("init --json --file settings.json").json()["files"].take();
    assert_eq!(
        files,
        json!([{"path": "settings.json", "preset": "json", "format": "jsonc"}])
    );
    workspace.put("stateguard.toml", "[[file]]\npath = 'settings.json'");
    workspace
        .run("approve")
        .fails(2, "add `format = \"jsonc\"`");
}

#[test]
fn json_under_another_extension_is_still_held_to_the_rules_of_json() {
    let sample = Sample {
        name: "run.state",
        text: "{\"a\": 1, \"b\": 2}",
        ..SAMPLES[0]
    };
    let workspace = sample.known("");
    for (write, rule) in [
        ("{\"a\": 1}", "field-removed"),
        ("some text", "invalid-json"),
    ] {
        workspace.put(sample.name, write);
        workspace.run("watch --once").fails(1, rule);
    }
}
