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
      The rejected write also added /checkpoints/archaeologist/modules_analyzed/2.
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
    salvaged #3  TIME  .reversa/state.json  escavacao  from #2  by USER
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
    for verb in ["accept", "salvage", "restore"] {
        workspace
            .run(&format!("{verb} 2"))
            .fails(2, "never written");
    }
    assert_eq!(workspace.read(), STATE);
}
