//! A workspace with dozens of guarded files, some of which appear later.

use std::fs;

use serde_json::Value;

use crate::workspace::*;

const CONFIG: &str = "
[[file]]
preset = 'reversa'

[[file]]
path = 'specs/*/lists/*.json'
optional = true

[[file]]
path = 'later/deep/notes.json'
optional = true
";
const GOOD: &str = r#"{"a": 1}"#;
/// It loses `a`, and holds work to salvage.
const BAD: &str = r#"{"b": 2}"#;

fn list(number: usize) -> String {
    format!("specs/{number:02}/lists/a.json")
}

fn configured(workspace: Workspace, config: &str) -> Workspace {
    workspace.put("stateguard.toml", config);
    workspace.run("approve").ok();
    workspace
}

/// Reversa's file and this many lists, which no guard has seen.
fn with_lists(count: usize) -> Workspace {
    let workspace = configured(Workspace::new(), CONFIG);
    for number in 1..=count {
        workspace.put(&list(number), GOOD);
    }
    workspace
}

fn known(count: usize) -> Workspace {
    let workspace = with_lists(count);
    workspace.run("watch --once").ok();
    workspace
}

fn reject(workspace: &Workspace, numbers: &[usize]) {
    for number in numbers {
        workspace.put(&list(*number), BAD);
    }
    workspace.run("watch --once").fails(1, "rejected");
}

fn content(workspace: &Workspace, name: &str) -> String {
    let value: Value = serde_json::from_str(&workspace.get(name)).unwrap();
    value.to_string()
}

#[track_caller]
fn reaches_state(workspace: &Workspace, name: &str, state: &str) {
    eventually(&format!("{name} is {state}"), || {
        workspace
            .run(&format!("status --json --file {name}"))
            .json()["state"]
            == state
    });
}

#[test]
fn an_optional_file_counts_once_it_exists_or_has_history() {
    let workspace = known(0);
    for command in ["snapshot", "suspend", "resume", "brief"] {
        workspace.run(command).ok();
    }
    let count = || workspace.run("status --json").json_lines().len();
    assert_eq!(count(), 1);
    let stores = fs::read_dir(workspace.store().parent().unwrap()).unwrap();
    assert_eq!(stores.count(), 1);

    workspace.put("later/deep/notes.json", GOOD);
    assert_eq!(count(), 2);
    workspace.run("watch --once").ok();
    fs::remove_file(workspace.path("later/deep/notes.json")).unwrap();
    assert_eq!(count(), 2);
    workspace.run("restore").ok();
    assert_eq!(workspace.get("later/deep/notes.json"), GOOD);
}

#[test]
fn a_guard_takes_in_files_that_appear_and_lets_an_archived_one_go() {
    let workspace = with_lists(0);
    let _guard = workspace.watch();
    workspace.put("later/deep/notes.json", GOOD);
    workspace.put(&list(1), GOOD);
    workspace.put("../outside/lists/a.json", GOOD);
    workspace.rename("../outside", "specs/02");
    for name in ["later/deep/notes.json", &list(1), &list(2)] {
        reaches_state(&workspace, name, "guarded");
        workspace.put(name, BAD);
        eventually("it is restored", || workspace.get(name) == GOOD);
    }

    workspace.rename("specs/01", "archived");
    reaches_state(&workspace, &list(1), "dormant");
    workspace.run("status").ok();
    workspace.run("salvage --all").ok();
    workspace.run("brief --pause").fails(1, "specs/01");
    workspace.run("salvage --dismiss").ok();
    workspace.run("brief --pause").ok();
    assert!(!workspace.path("specs/01").exists());
}

#[test]
fn unrelated_writes_cause_no_rescan() {
    let config = format!("{CONFIG}\n[[file]]\npath = '**/plan.json'");
    let workspace = configured(Workspace::new(), &config).with("RUST_LOG", "debug");
    let guard = workspace.watch();
    // A restore shows that the guard has dealt with every earlier event.
    workspace.undoes("{}");
    workspace.undoes("[]");
    let rescans = || guard.log().matches("rescanning").count();
    guard.says(":3  ");
    let before = rescans();
    for _ in 0..20 {
        workspace.put("draft", "text");
        workspace.rename("draft", "notes.txt");
    }
    workspace.undoes(CARELESS);
    guard.says(":4  ");
    assert_eq!(rescans(), before);
}

#[test]
fn watch_announces_many_files_in_one_line() {
    let workspace = with_lists(49);
    let guard = workspace.start("watch");
    guard.says("guarding 50 files");
    let root = workspace.root.display();
    assert_eq!(guard.log(), format!("guarding 50 files in {root}\n"));
    workspace.run("status").ok();
}

#[test]
fn reports_on_fifty_files_are_short() {
    let workspace = with_lists(49);
    insta::assert_snapshot!(workspace.transcript(&["watch --once"]), @"
    $ stateguard watch --once
    Took a baseline of 50 files.
    ");
    workspace.put(&list(7), BAD);
    let commands = [
        "watch --once",
        "status",
        "snapshot -m safe",
        "suspend",
        "resume",
        "resume",
        "log -n 5",
    ];
    insta::assert_snapshot!(workspace.transcript(&commands), @r"
    $ stateguard watch --once
    rejected TAG:2  TIME  specs/07/lists/a.json
      field-removed  /a  this field is gone; it held 1
      Restored TAG:1.
      The rejected write also added /b.
    hint: `stateguard salvage TAG:2` keeps what it added; `stateguard accept TAG:2` keeps all of it
    Nothing new in 49 files.
    [exit 1]
    $ stateguard status
    shop  50 files not guarded, and work is missing
    problem   no guard is running; `stateguard watch` starts one
              for one that stays: `stateguard service install` and `stateguard add`
    missing   specs/07/lists/a.json lacks 1 value of a write undone at TIME
              /b
              `stateguard salvage TAG:2` brings that back
              `stateguard salvage --dismiss` lets it go, if it was meant
    undone    a write to specs/07/lists/a.json at TIME
              /a: this field is gone; it held 1 (`stateguard show TAG:2`)
    progress  .reversa/state.json  escavacao, phase 2 of 5
              ✓ reconhecimento ▶ escavacao · interpretacao · geracao · revisao
    quiet     48 files; `stateguard status --full` lists all
    [exit 1]
    $ stateguard snapshot -m safe
    Pinned the last good version of 50 files.
    $ stateguard suspend
    Suspended 50 files. Nothing is restored until TIME.
    $ stateguard resume
    Resumed 50 files.
    $ stateguard resume
    No file is suspended.
    $ stateguard log -n 5
    baseline  TIME  50 files: .reversa/state.json, specs/01/lists/a.json and 48 more
    rejected TAG:2  TIME  specs/07/lists/a.json
      field-removed  /a  this field is gone; it held 1
      Restored TAG:1.
    pinned  TIME  50 files: .reversa/state.json, specs/01/lists/a.json and 48 more
      safe
    suspended  TIME  50 files: .reversa/state.json, specs/01/lists/a.json and 48 more
    resumed  TIME  50 files: .reversa/state.json, specs/01/lists/a.json and 48 more
    ");
    for command in ["status --json", "snapshot --json", "resume --json"] {
        assert_eq!(workspace.run(command).json_lines().len(), 50, "{command}");
    }
    assert_eq!(workspace.run("log -n 7 --json").json_lines().len(), 7);
    assert_eq!(
        workspace
            .run("status --full")
            .out
            .matches(".json  ")
            .count(),
        50
    );
    let doctor = workspace.run("doctor").out;
    assert_eq!(doctor.matches("nothing guards").count(), 1, "{doctor}");
    assert_eq!(doctor.matches("and 49 more like it").count(), 1, "{doctor}");
}

#[test]
fn log_follows_a_file_that_appears() {
    let workspace = known(1);
    let log = workspace.start("log --follow");
    log.says(&list(1));
    workspace.put(&list(2), GOOD);
    workspace.run("watch --once").ok();
    log.says(&list(2));
    assert_eq!(log.log().lines().count(), 3);
}

#[test]
fn writing_commands_find_the_main_file() {
    let phases = "[[file.sequence]]\nfield = '/stage'\nsteps = ['one', 'two']";
    // The keys of a.json and b.json, and the files that `apply` and `advance` then choose.
    let cases = [
        ("", "", None, None),
        ("", "main = true", Some("b.json"), Some("b.json")),
        (phases, "", Some("a.json"), Some("a.json")),
        (phases, "main = true", Some("b.json"), Some("a.json")),
        (phases, phases, None, None),
        ("preset = 'ralph'", "", Some("a.json"), Some("a.json")),
        ("preset = 'ralph'\nmain = false", "", None, None),
        (
            "main = true",
            &format!("main = true\n{phases}"),
            Some("b.json"),
            Some("b.json"),
        ),
    ];
    for (a, b, applied, advanced) in cases {
        let config = format!(
            "[[file]]\npath = 'absent.json'\nmain = true\n\
             [[file]]\npath = 'a.json'\n{a}\n[[file]]\npath = 'b.json'\n{b}"
        );
        let workspace = configured(Workspace::empty(), &config);
        workspace.put("a.json", r#"{"stage": "one"}"#);
        workspace.put("b.json", r#"{"stage": "one"}"#);
        for (command, chosen) in [(r#"apply '{"x": 1}'"#, applied), ("advance", advanced)] {
            let run = workspace.run(command);
            match chosen {
                Some(name) => assert!(run.out.contains(name), "{config}: {run:?}"),
                None => run.fails(2, "2 guarded files could be the main one"),
            }
        }
    }
}

#[test]
fn a_brief_covers_the_main_file_and_names_other_missing_work() {
    let workspace = known(9);
    let alone = workspace.run(&format!("brief --file {FILE}")).ok();
    assert_eq!(
        workspace.run("brief").ok(),
        alone + "Also guarded: 9 other files.\n"
    );
    workspace.run("brief --pause").ok();

    workspace.put(&list(3), BAD);
    workspace
        .run("brief --pause")
        .fails(1, &format!("{}. Run `stateguard show ", list(3)));
    let brief = workspace.run("brief --json").json();
    assert_eq!(brief["phase"], "escavacao");
    assert_eq!(
        brief["other_files"]["troubles"][0]["missing"][0]["items"][0]["path"],
        "/b"
    );
    for text in [workspace.run("brief").ok(), workspace.hook("SessionStart")] {
        assert_eq!(text.matches("stateguard brief for").count(), 1, "{text}");
        assert_eq!(text.matches("Missing from").count(), 1, "{text}");
        assert!(text.contains("Also guarded: 9 other files."), "{text}");
    }
}

#[test]
fn recovery_asks_for_a_file_only_when_several_fit() {
    let workspace = known(6);
    reject(&workspace, &[1, 2]);
    let commands = [
        "salvage",
        "accept 2 --dry-run",
        "show 2 --raw",
        "restore",
        "accept 9",
        "accept 1 --file specs/01/lists/a.json",
    ];
    insta::assert_snapshot!(workspace.transcript(&commands), @r"
    $ stateguard salvage
    error: 2 guarded files have a write to recover
    hint: choose one:
      stateguard salvage TAG:2   # specs/01/lists/a.json
      stateguard salvage TAG:2   # specs/02/lists/a.json
    [exit 2]
    $ stateguard accept 2 --dry-run
    error: 2 guarded files have a rejected write #2
    hint: choose one:
      stateguard accept --dry-run TAG:2   # specs/01/lists/a.json
      stateguard accept --dry-run TAG:2   # specs/02/lists/a.json
    [exit 2]
    $ stateguard show 2 --raw
    error: 2 guarded files have an entry #2
    hint: choose one:
      stateguard show --raw TAG:2   # specs/01/lists/a.json
      stateguard show --raw TAG:2   # specs/02/lists/a.json
    [exit 2]
    $ stateguard restore
    error: no guarded files are damaged or gone
    hint: `stateguard status` shows what is missing, and how to bring it back
    [exit 2]
    $ stateguard accept 9
    error: no guarded files have a rejected write #9
    hint: `stateguard status` shows what is missing, and how to bring it back
    [exit 2]
    $ stateguard accept 1 --file specs/01/lists/a.json
    error: #1 of specs/01/lists/a.json is not a rejected write
    hint: `stateguard --file specs/01/lists/a.json log --rejected` lists those
    [exit 2]
    ");
    workspace.run(&format!("--file {} salvage", list(1))).ok();
    workspace.run("accept").ok();
    assert_eq!(content(&workspace, &list(1)), r#"{"a":1,"b":2}"#);
    assert_eq!(workspace.get(&list(2)), BAD);
    assert_eq!(workspace.run("show --json").json()["event"], "overruled");
    workspace
        .run("salvage")
        .fails(2, "no guarded files have a write to recover");

    // No guard has seen these writes.
    workspace.put(&list(3), BAD);
    workspace.run("salvage").ok();
    assert_eq!(content(&workspace, &list(3)), r#"{"a":1,"b":2}"#);
    workspace.put(&list(4), "{");
    workspace.put(&list(5), "{");
    workspace
        .run("restore")
        .fails(2, "2 guarded files are damaged or gone");
    workspace.put(&list(5), GOOD);
    workspace.run("restore").ok();
    assert_eq!(workspace.get(&list(4)), GOOD);
}

#[test]
fn salvage_all_and_dismiss_cover_every_file() {
    let workspace = known(4);
    reject(&workspace, &[1]);
    workspace.put(&list(2), BAD);
    assert_eq!(workspace.run("salvage --all --json").json_lines().len(), 2);
    for number in [1, 2] {
        assert_eq!(content(&workspace, &list(number)), r#"{"a":1,"b":2}"#);
    }
    reject(&workspace, &[3, 4]);
    assert_eq!(
        workspace.run("salvage --dismiss --json").json_lines().len(),
        2
    );
    assert_eq!(
        workspace.run("salvage --all").ok(),
        "No work is missing from any file.\n"
    );
    assert_eq!(workspace.get(&list(3)), GOOD);
}
