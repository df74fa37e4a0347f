//! `status`, `log`, `show`, `backups` and `doctor`.

use std::process::Stdio;

use serde_json::json;

use crate::workspace::*;

fn with_history() -> (Workspace, Running) {
    let workspace = Workspace::new();
    let guard = workspace.watch();
    workspace.undoes(CARELESS);
    workspace.undoes(CARELESS);
    workspace.accepts(&STATE.replace("\"phase\": \"escavacao\"", "\"phase\": \"interpretacao\""));
    workspace.undoes("{\"a\": 1,}");
    workspace.run("snapshot -m 'before lunch'").ok();
    (workspace, guard)
}

#[test]
fn what_a_person_reads() {
    let (workspace, _guard) = with_history();
    insta::assert_snapshot!(workspace.transcript(&["status", "status --all", "log", "show 3", "backups", "log --summary"]), @r#"
    $ stateguard status
    .reversa/state.json  guarded, and work is missing
    missing   it lacks 1 tick of a write undone at TIME
              still open: "payments (modules_analyzed)"
              `stateguard salvage 2` brings that back
              `stateguard salvage --dismiss` lets it go, if it was meant
    undone    a write at TIME
              a trailing comma at line 1, column 8 (`stateguard show 4`)
    undone    a write at TIME, 2 times
              /checkpoints/scout: this object and its 2 fields are gone, and 1 more (`stateguard show 2`)
    progress  interpretacao, phase 3 of 5
              ✓ reconhecimento · escavacao ▶ interpretacao · geracao · revisao
    backup    #3 at TIME
    guard     pid N
    $ stateguard status --all
    1 project  1 file guarded, and work is missing
    missing   shop: .reversa/state.json lacks 1 tick of a write undone at TIME
              still open: "payments (modules_analyzed)"
              `stateguard salvage 2` brings that back
    undone    a write to shop: .reversa/state.json at TIME
              a trailing comma at line 1, column 8 (`stateguard show 4`)
    undone    a write to shop: .reversa/state.json at TIME, 2 times
              /checkpoints/scout: this object and its 2 field… (`stateguard show 2`)
    progress  shop: .reversa/state.json  interpretacao, phase 3 of 5
              ✓ reconhecimento · escavacao ▶ interpretacao · geracao · revisao
    guard     pid N
    $ stateguard log
    baseline #1  TIME  .reversa/state.json  escavacao
    rejected #2  TIME  .reversa/state.json  2 times, last at TIME
      field-removed  /checkpoints/scout  this object and its 2 fields are gone
      phase-skipped  /phase              "escavacao" → "geracao"; escavacao is not completed
      Restored #1.
    accepted #3  TIME  .reversa/state.json  interpretacao  wrote /phase = "interpretacao"
      warning: phase-lists-disagree  /phase  the run is at "interpretacao", but escavacao is not completed
    rejected #4  TIME  .reversa/state.json
      invalid-json  a trailing comma at line 1, column 8
      Restored #3.
    pinned #5  TIME  .reversa/state.json  by USER
      before lunch
      Pinned #3.
    $ stateguard show 3
    accepted #3  TIME  .reversa/state.json  interpretacao  wrote /phase = "interpretacao"
      warning: phase-lists-disagree  /phase  the run is at "interpretacao", but escavacao is not completed

    @ line 5
        "chat_language": "en",
        "output_folder": "_reversa_sdd",
    -   "phase": "escavacao",
    +   "phase": "interpretacao",
        "completed": [
          "reconhecimento"
    $ stateguard backups
    #1     TIME  escavacao
           /home/files/HASH/good/HASH.json
    #3     TIME  interpretacao  wrote /phase = "interpretacao"  current  pinned: before lunch
           /home/files/HASH/good/HASH.json
    $ stateguard log --summary
    3 rejected writes, 0 denied edits, 0 losses

    rules
         2  field-removed
         2  phase-skipped
         1  invalid-json

    fields
         2  /checkpoints/scout
         2  /phase

    files
         3  /shop/.reversa/state.json
    "#);
}

#[test]
fn the_log_filters() {
    let (workspace, _guard) = with_history();
    for (flags, ids) in [
        ("--rejected", json!([2, 4])),
        ("--rule phase-skipped", json!([2])),
        ("--rejected -n 1", json!([4])),
        ("-n 2 --since 1h", json!([4, 5])),
        ("--since 2999-01-01", json!([])),
    ] {
        let entries = workspace.run(&format!("log --json {flags}")).json_lines();
        assert_eq!(
            entries
                .iter()
                .map(|entry| entry["id"].clone())
                .collect::<serde_json::Value>(),
            ids,
            "{flags}"
        );
    }
    assert_eq!(
        workspace.run("show 2 --against 3 --json").json()["repeats"],
        2
    );
    assert_eq!(
        workspace.run("-C _reversa_sdd status --json").json()["phase"],
        "interpretacao"
    );
}

#[test]
fn the_log_follows_and_ends_quietly_at_a_closed_pipe() {
    let (workspace, _guard) = with_history();
    let follower = workspace.start("log -n 1 --follow");
    follower.says("pinned #5");
    workspace.undoes("{}");
    follower.says("rejected #6");

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = workspace
        .command("log")
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn control_characters_never_come_out_raw_but_colour_does() {
    let evil = "\u{1b}]0;title\u{7}\u{9b}2J\u{202e}\r";
    let workspace = Workspace::empty().with("CLICOLOR_FORCE", "1");
    workspace.write(state(json!({evil: evil, "phase": evil, "user_name": evil, "checkpoints": {evil: {"completed_at": evil, "files": [evil]}}})));
    let guard = workspace.watch();
    workspace.undoes(&state(json!({format!("{evil}2"): 1})));
    workspace.undoes(evil);
    guard.says("rejected #3");
    let colour = regex::Regex::new("\u{1b}\\[[0-9;]+m").unwrap();
    let commands = [
        "status",
        "status --all",
        "log",
        "log --summary",
        "show 1",
        "show 2",
        "show 3",
        "salvage 2 --dry-run",
        "brief",
        "brief --pause",
    ];
    let printed = commands.iter().flat_map(|line| {
        [
            workspace.run(line).out,
            workspace.run(&format!("{line} --json")).out,
        ]
    });
    for text in printed.chain([guard.log()]) {
        assert!(
            !text.is_empty()
                && !colour
                    .replace_all(&text, "")
                    .contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}', '\r']),
            "{text:?}"
        );
    }
    assert!(colour.is_match(&workspace.run("log").out));
}

#[test]
fn doctor_gives_a_fix_that_works() {
    let workspace = Workspace::known();
    workspace.run("doctor").fails(1, "nothing guards");
    workspace.write(numbered(1));
    let _guard = workspace.watch();
    workspace.run("doctor").ok();

    let oldest = workspace.run("backups --json").json()[0]["path"]
        .as_str()
        .unwrap()
        .to_owned();
    std::fs::write(&oldest, "damaged").unwrap();
    let report = workspace.run("doctor --json").json();
    let problems: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["health"] == "problem")
        .collect();
    assert!(
        problems.len() == 1
            && problems[0]["message"]
                .as_str()
                .unwrap()
                .contains("version #1"),
        "{problems:?}"
    );
    if cfg!(unix) {
        workspace.shell(problems[0]["fix"].as_str().unwrap()).ok();
        workspace.run("doctor").ok();
    }
}

#[test]
fn the_log_says_what_changed_even_with_no_backups() {
    let workspace = Workspace::known();
    workspace.write(state(json!({"user_name": null, "note": 1})));
    workspace.run("watch --once").fails(1, "rejected");
    let many: serde_json::Value = (0..1000).map(|n| (format!("key{n}"), n)).collect();
    workspace.write(state(many));
    workspace.run("watch --once").ok();
    for folder in ["good", "rejected"] {
        std::fs::remove_dir_all(workspace.store().join(folder)).unwrap();
    }

    let log = workspace.log();
    assert_eq!(
        log[1]["patch"],
        json!([{"op": "remove", "path": "/user_name"}, {"op": "add", "path": "/note", "value": 1}])
    );
    assert_eq!(
        log[2]["patch"][0],
        json!({"op": "add", "path": "/key0", "value": 0})
    );
    assert_eq!(log[2]["patch_clipped"], true);
    assert!(log[2]["patch"].to_string().len() <= 4096);
}
