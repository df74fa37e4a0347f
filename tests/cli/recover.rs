//! `restore`, `accept` and `salvage`, with and without a running guard.

use serde_json::json;

use crate::workspace::*;

/// Runs `test` on a workspace whose entry 2 is the careless write.
fn with_and_without_a_guard(test: impl Fn(&Workspace)) {
    for guarded in [true, false] {
        let workspace = Workspace::known();
        let _guard = guarded.then(|| workspace.watch());
        workspace.write(CARELESS);
        if guarded {
            workspace.holds(STATE);
        }
        test(&workspace);
    }
}

/// A workspace that guards only this file, with these keys, and has judged each of these writes.
pub fn with_writes(name: &str, keys: &str, writes: &[&str]) -> Workspace {
    let workspace = Workspace::empty();
    workspace.put(
        "stateguard.toml",
        format!("[[file]]\npath = '{name}'\n{keys}"),
    );
    workspace.run("approve").ok();
    for write in writes {
        save(&workspace, name, write);
    }
    workspace
}

/// Returns what the guard says of the write.
pub fn save(workspace: &Workspace, name: &str, content: &str) -> String {
    workspace.put(name, content);
    workspace.run("watch --once").out
}

#[test]
fn accept_lets_the_write_through_and_can_be_undone() {
    with_and_without_a_guard(|workspace| {
        assert!(
            workspace
                .run("accept")
                .ok()
                .contains("`stateguard restore 1` undoes this")
        );
        workspace.settles_on(CARELESS);
        workspace.run("restore 1").ok();
        workspace.settles_on(STATE);
        workspace.run("restore 3").ok();
        workspace.settles_on(CARELESS);
        assert_eq!(
            workspace.events(),
            "baseline rejected overruled restored restored"
        );
    });
}

#[test]
fn salvage_keeps_the_new_work_in_the_layout_of_the_file() {
    with_and_without_a_guard(|workspace| {
        let before = (workspace.read(), workspace.events());
        assert!(workspace.run("salvage --dry-run").ok().contains("Left out"));
        assert_eq!((workspace.read(), workspace.events()), before);
        workspace.run("salvage").ok();
        workspace.settles_on(
            &STATE
                .replace("\"orders\"]", "\"orders\", \"payments\"]")
                .replace("[\"payments\", ", "["),
        );
        workspace.run("restore 1").ok();
        workspace.settles_on(STATE);
    });
}

#[test]
fn what_a_person_reads() {
    let workspace = Workspace::known();
    workspace.write(CARELESS);
    let lines = [
        "restore",
        "restore",
        "restore 2",
        "accept 1",
        "accept 9",
        "salvage",
        "salvage",
        "restore 1 --dry-run",
    ];
    insta::assert_snapshot!(workspace.transcript(&lines), @r#"
    $ stateguard restore
    rejected #2  TIME  .reversa/state.json
      field-removed  /checkpoints/scout  this object and its 2 fields are gone
      phase-skipped  /phase              "escavacao" → "geracao"; escavacao is not completed
      Restored #1.
      The rejected write also added "payments (modules_analyzed)".
    hint: `stateguard salvage 2` keeps what it added; `stateguard accept 2` keeps all of it
    $ stateguard restore
    .reversa/state.json already holds that version.
    $ stateguard restore 2
    error: #2 of .reversa/state.json is not a good version
    hint: `stateguard accept 2` lets it through; `stateguard backups` lists the good versions
    [exit 2]
    $ stateguard accept 1
    error: #1 of .reversa/state.json is not a rejected write
    hint: `stateguard log --rejected` lists those
    [exit 2]
    $ stateguard accept 9
    error: .reversa/state.json has no entry #9
    hint: `stateguard log` lists its entries
    [exit 2]
    $ stateguard salvage
    salvaged #3  TIME  .reversa/state.json  escavacao  from #2  by USER  ticked "payments (modules_analyzed)"
      Pinned #1.
    @ line 26
              "auth",
              "orders",
    +         "payments"
            ],
            "modules_pending": [
    -         "payments",
              "users"
            ]
    hint: `stateguard restore 1` undoes this
    Left out, because it breaks a rule:
      field-removed  /checkpoints/scout  this object and its 2 fields are gone
      phase-skipped  /phase              "escavacao" → "geracao"; escavacao is not completed
    $ stateguard salvage
    That write has nothing more to give .reversa/state.json.
    Left out, because it breaks a rule:
      field-removed  /checkpoints/scout  this object and its 2 fields are gone
      phase-skipped  /phase              "escavacao" → "geracao"; escavacao is not completed
    $ stateguard restore 1 --dry-run
    .reversa/state.json would change:
    @ line 26
              "auth",
              "orders"
    -         "payments"
            ],
            "modules_pending": [
    +         "payments",
              "users"
            ]
    "#);
}

#[test]
fn a_write_that_is_not_json_can_be_salvaged_but_not_accepted() {
    let workspace = Workspace::known();
    workspace.write(format!(
        "```json\n{}```\n",
        state(json!({"notes": ["new"], "project": null}))
    ));
    workspace.run("accept").fails(2, "a Markdown fence");
    workspace.run("salvage").ok();
    assert_eq!(
        (&workspace.value()["notes"], &workspace.value()["project"]),
        (&json!(["new"]), &json!("shop"))
    );
}

#[test]
fn accepting_a_deletion_lets_the_file_go() {
    let workspace = Workspace::known();
    std::fs::remove_file(workspace.path(FILE)).unwrap();
    workspace.run("accept").ok();
    workspace.run("watch --once").ok();
    assert!(!workspace.path(FILE).exists());
    workspace.run("restore").ok();
    assert_eq!(workspace.read(), STATE);
}

#[test]
fn accept_can_be_rehearsed_on_an_unseen_write_and_warns_of_later_work() {
    let workspace = Workspace::known();
    workspace.write(CARELESS);
    assert!(
        workspace
            .run("accept --dry-run")
            .ok()
            .contains("would not change")
    );
    workspace.run("watch --once").fails(1, "rejected");
    workspace.write(numbered(1));
    assert!(
        workspace
            .run("accept")
            .ok()
            .contains("also drops what was saved after #2")
    );
    assert_eq!(
        (workspace.read(), workspace.pins()),
        (CARELESS.into(), vec![numbered(1)])
    );
}

#[test]
fn an_edit_that_was_denied_is_not_taken_for_a_deletion() {
    let workspace = Workspace::known();
    let payload = serde_json::json!({
        "hook_event_name": "PreToolUse", "session_id": "one", "cwd": workspace.root, "tool_name": "Write",
        "tool_input": {"file_path": workspace.path(FILE), "content": CARELESS},
    });
    Run::of(&mut workspace.command("hook claude"), &payload.to_string()).ok();
    assert_eq!(workspace.events(), "baseline denied");
    // An earlier release kept no copy of the edit.
    let journal = workspace.store().join("journal.jsonl");
    let lines = std::fs::read_to_string(&journal).unwrap();
    let version = regex::Regex::new(r#""version":\{"id":2,[^}]*\},"#).unwrap();
    std::fs::write(journal, &*version.replace(&lines, "")).unwrap();
    for verb in ["accept", "salvage", "restore"] {
        workspace
            .run(&format!("{verb} 2"))
            .fails(2, "never written");
    }
    assert_eq!(workspace.read(), STATE);
}

/// The second write is rejected, and holds work.
const WITH_WORK: [&str; 2] = [r#"{"p":"x"}"#, r#"{"work":1}"#];

#[test]
fn a_salvage_leaves_an_edit_in_a_suspension_alone_unless_it_is_named() {
    let workspace = with_writes("s.json", "", &WITH_WORK);
    workspace.run("suspend").ok();
    let edit = r#"{"p":"x","hand":"edit",}"#;
    save(&workspace, "s.json", edit);
    for line in [
        "salvage",
        "salvage 2",
        "salvage --all",
        "salvage --all --dry-run",
    ] {
        workspace.run(line).fails(2, "a salvage would overwrite");
    }
    assert_eq!(workspace.get("s.json"), edit);
    workspace.run("salvage 4").ok();
    assert_eq!(workspace.get("s.json"), r#"{"p":"x","hand":"edit"}"#);
}

#[test]
fn a_salvage_does_not_create_a_file_that_was_taken_away() {
    let workspace = with_writes("s.json", "", &WITH_WORK);
    workspace.run("suspend").ok();
    std::fs::remove_file(workspace.path("s.json")).unwrap();
    for line in ["salvage --all --dry-run", "salvage --all", "salvage 2"] {
        workspace.run(line).fails(2, "a salvage would create it");
    }
    assert!(!workspace.path("s.json").exists());
    workspace.run("restore").ok();
    workspace.run("salvage --all").ok();
    assert_eq!(workspace.get("s.json"), r#"{"p":"x","work":1}"#);
}

#[test]
fn a_salvage_never_cuts_a_log_that_has_outgrown_the_guard() {
    let grown = "a\n".repeat(510_000);
    let workspace = with_writes("l.txt", "", &[&"a\n".repeat(260_000), &grown]);
    assert_eq!(
        workspace.run("salvage --all --dry-run").ok(),
        "l.txt would not change.\n"
    );
    assert_eq!(
        workspace.run("salvage --all").ok(),
        "No work is missing from l.txt.\n"
    );
    workspace.run("salvage").fails(2, "too large");
    assert!(workspace.get("l.txt") == grown);
}

#[test]
fn a_write_of_an_earlier_run_is_taken_only_by_name() {
    let workspace = Workspace::known();
    workspace.write(CARELESS);
    workspace.run("restart").ok();
    insta::assert_snapshot!(workspace.transcript(&["salvage", "accept"]), @r"
    $ stateguard salvage
    error: no write to .reversa/state.json has been rejected in this run
    hint: #2 is from an earlier run; `stateguard salvage 2` takes it all the same
    [exit 2]
    $ stateguard accept
    error: no write to .reversa/state.json has been rejected in this run
    hint: #2 is from an earlier run; `stateguard accept 2` takes it all the same
    [exit 2]
    ");
    workspace.run("accept 2").ok();
    assert_eq!(workspace.read(), CARELESS);
}

#[test]
fn a_rejected_deletion_has_no_work_to_salvage() {
    let workspace = Workspace::known();
    std::fs::remove_file(workspace.path(FILE)).unwrap();
    workspace
        .run("salvage")
        .fails(2, "it deleted the file, and has no work to bring back");
}

#[test]
fn accept_does_not_take_the_repair_of_that_write_for_later_work() {
    let workspace = with_writes("s.json", "on_violation = 'repair'", &WITH_WORK);
    let report = workspace.run("accept").ok();
    assert!(!report.contains("also drops"), "{report}");
    assert_eq!(workspace.events(), "baseline rejected repaired overruled");
}
