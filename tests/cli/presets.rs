//! The presets of the tools that tests/real-tools.sh cannot run, on the writes that their sources
//! describe.

use serde_json::{Value, json};

use crate::workspace::*;

/// What `check` makes of a step: "quiet", or "warns" or "undone" and the first rule.
fn verdict(preset: &str, extension: &str, old: impl ToString, new: impl ToString) -> String {
    let workspace = Workspace::empty();
    workspace.put(&format!("old.{extension}"), old.to_string());
    workspace.put(&format!("new.{extension}"), new.to_string());
    let line = format!("check old.{extension} new.{extension} --preset {preset} --json");
    let found = workspace.run(&line).json();
    let first_rule = |list: &str| found[list][0]["rule"].as_str();
    match (first_rule("violations"), first_rule("warnings")) {
        (Some(rule), _) => format!("undone {rule}"),
        (None, Some(rule)) => format!("warns {rule}"),
        (None, None) => "quiet".into(),
    }
}

fn patched(old: &Value, patch: Value) -> Value {
    let mut new = old.clone();
    json_patch::merge(&mut new, &patch);
    new
}

#[test]
fn a_paused_reversa_feature_does_not_go_unnoticed() {
    let [first, second, third] = ["001", "002", "003"].map(|name| json!({"feature-dir": name}));
    let old = json!({"feature-dir": "003", "note": "Mine", "paused-features": [first, second],
                     "stages-completed": ["requirements", "plan", "to-do"]});
    let after = |patch| verdict("reversa-requirements", "json", &old, patched(&old, patch));

    let next = json!({"feature-dir": "004", "note": null, "stages-completed": [],
                      "paused-features": [first, second, third]});
    assert_eq!(after(next), "quiet");
    assert_eq!(
        after(json!({"paused-features": [first]})),
        "warns record-removed"
    );
    assert_eq!(
        after(json!({"paused-features": null})),
        "warns record-removed"
    );
    assert_eq!(after(json!({"feature-dir": null})), "undone field-removed");
}

#[test]
fn reversas_regression_history_may_grow_and_move() {
    let item = "| W001 | A refund needs a receipt |\n";
    let block = "### 2026-01-05\n\n| W001 | red | The rule is gone |\n\n";
    let old = format!("# Watch\n\n{item}\n## History\n\n{block}## Archived\n\n");
    let after = |new| verdict("reversa-regression-watch", "md", &old, new);

    let newer = "### 2026-02-09\n\n| W001 | green | It is back |\n\n";
    assert_eq!(
        after(old.replace(block, &format!("{newer}{block}"))),
        "quiet"
    );
    assert_eq!(after(old.replace(item, "") + item), "quiet");
    assert_eq!(after(old.replace(block, newer)), "warns entry-removed");
}

#[test]
fn a_reversa_migration_may_be_regenerated() {
    let old = json!({"completedAgents": ["curator"], "pendingAgents": ["designer"],
                     "pendingDecisions": ["a", "b", "c"], "lastCheckpoint": {"note": "Paused"},
                     "currentAgent": {"topologyApproved": true}});
    let after = |patch| verdict("reversa-migration", "json", &old, patched(&old, patch));

    let next = json!({"completedAgents": ["curator", "designer"], "pendingAgents": [],
                      "pendingDecisions": [], "lastCheckpoint": {"note": null}});
    assert_eq!(after(next), "quiet");
    assert_eq!(after(json!({"completedAgents": []})), "warns entry-removed");
    let withdrawn = json!({"currentAgent": {"topologyApproved": false}});
    assert_eq!(after(withdrawn), "warns transition-forbidden");
    assert_eq!(
        after(json!({"completedAgents": null})),
        "undone field-removed"
    );
}

#[test]
fn reversa_may_be_uninstalled() {
    let workspace = Workspace::new();
    let installed = [
        (".reversa/plan.md", "# Plan\n\n- [ ] Map the folders\n"),
        (".reversa/config.toml", "[project]\nname = \"shop\"\n"),
        (".reversa/version", "1.2.56"),
    ];
    for (file, content) in installed {
        workspace.put(file, content);
    }
    workspace.run("init").ok();
    workspace.run("watch --once").ok();

    let files = installed.map(|(file, _)| workspace.path(file));
    files
        .iter()
        .for_each(|file| std::fs::remove_file(file).unwrap());
    workspace.run("watch --once").ok();
    assert!(!crate::suspicions::has_warned(&workspace));
    assert!(files.iter().all(|file| !file.exists()));
}

#[test]
fn only_passes_may_change_in_a_feature_list() {
    let feature = |name| json!({"description": name, "steps": ["Open", "Look"], "passes": true});
    let old = json!([feature("Save"), feature("List")]);
    let after = |patch| {
        let new = json!([patched(&old[0], patch), old[1]]);
        verdict("feature-list", "json", &old, new)
    };
    assert_eq!(after(json!({"passes": false})), "quiet");
    assert_eq!(
        after(json!({"description": "Store"})),
        "undone record-removed"
    );
    assert_eq!(after(json!({"steps": ["Open"]})), "undone value-changed");
}

#[test]
fn an_export_of_beads_may_lose_anything_but_open_issues() {
    let issue = "{\"id\": \"kiln-1\", \"status\": \"closed\", \"closed_at\": \"2026-01-05\"}\n";
    let memory = "{\"key\": \"port\", \"value\": \"8100\"}\n";
    let old = format!("{issue}{memory}");
    let after = |new: &str| verdict("beads", "jsonl", &old, new);

    let reopened = "{\"id\": \"kiln-1\", \"status\": \"open\"}\n";
    assert_eq!(after(&format!("{reopened}{memory}")), "quiet");
    assert_eq!(after(&old.replace("8100", "8200")), "quiet");
    assert_eq!(after(issue), "quiet");
    assert_eq!(after(&old.replace("kiln", "oven")), "quiet");
    assert_eq!(after(""), "undone file-emptied");
    assert_eq!(
        verdict("beads", "jsonl", format!("{reopened}{memory}"), memory),
        "warns task-removed"
    );
}

#[test]
fn ralph_may_reset_its_log() {
    let head = "# Ralph Progress Log\nStarted: Monday\n---\n";
    let old =
        format!("{head}## US-001\n- Made the table, and found that the tests need a database\n");
    let after = |new: &str| verdict("ralph-progress", "txt", &old, new);
    assert_eq!(
        after(&format!("## Codebase Patterns\n- Use UTC\n{old}")),
        "quiet"
    );
    assert_eq!(after(head), "warns text-lost");
    assert_eq!(after(&head.replace("Monday", "Friday")), "quiet");
}

/// Saves `earlier`, `later` and `earlier` again under repair, which `setup` turns on. Each must stand.
/// Returns the warnings of the last.
#[track_caller]
fn there_and_back(preset: &str, file: &str, earlier: &str, later: &str) -> Vec<String> {
    let workspace = Workspace::empty();
    let config = format!("[[file]]\npath = '{file}'\npreset = '{preset}'\non_violation = 'repair'");
    workspace.put("stateguard.toml", config);
    workspace.put(file, earlier);
    workspace.run("approve").ok();
    for version in [earlier, later, earlier] {
        workspace.put(file, version);
        workspace.run("watch --once");
        assert_eq!(workspace.get(file), version, "{preset}");
    }
    let log = workspace.log();
    let warnings = log.last().unwrap()["warnings"].as_array();
    let rules = warnings.into_iter().flatten().map(|found| &found["rule"]);
    rules.map(|rule| rule.as_str().unwrap().into()).collect()
}

/// An agent that is told of a repair can make its write again, but a program does not.
#[test]
fn a_tool_may_go_back_to_an_earlier_version_under_repair() {
    let running = r#"{"run_id": "a", "status": "running", "error": null}"#;
    let failed = r#"{"run_id": "a", "status": "failed", "error": "No fire"}"#;
    assert!(there_and_back("spec-kit-run", "run.json", running, failed).is_empty());

    let first = r#"{"feature_directory": "001"}"#;
    let second = r#"{"feature_directory": "002", "branch": "glazes"}"#;
    assert!(there_and_back("spec-kit-feature", "feature.json", first, second).is_empty());

    let usual = "# Constitution\n\nTest first.\n\n## Scope\n\nOne kiln.\n";
    let changed = "# Constitution\n\nShip on Fridays.\n\n## Scope\n\nEvery studio in town.\n";
    assert!(there_and_back("spec-kit-constitution", "rules.md", usual, changed).is_empty());

    let open = "{\"id\":\"a\",\"status\":\"open\"}\n{\"id\":\"b\",\"status\":\"open\"}\n";
    let closed = open.replace("open", "closed");
    assert_eq!(
        there_and_back("beads", "issues.jsonl", open, &closed),
        ["task-reopened"; 2]
    );

    let fresh = "development_status:\n  1-1-kiln: backlog\n  1-2-glaze: backlog\n";
    let done = fresh.replace("backlog", "done");
    assert!(
        there_and_back("bmad", "status.yaml", fresh, &done)
            .contains(&"transition-forbidden".into())
    );
}

#[test]
fn reopening_several_tasks_stands_under_repair() {
    let open = "# Work\n\n- [ ] Log a firing\n- [ ] Chart a firing\n- [ ] Export\n";
    let done = open.replace("[ ]", "[x]");
    for preset in [
        "gsd-state",
        "gsd-roadmap",
        "gsd-requirements",
        "gsd-workstream",
        "openspec-spec",
        "reversa-reconstruction",
        "spec-kit-tasks",
        "spec-kit-plan",
        "spec-kit-spec",
    ] {
        let warnings = there_and_back(preset, "work.md", open, &done);
        assert_eq!(warnings, ["task-reopened"; 3], "{preset}");
    }
    assert!(there_and_back("spec-kit-checklist", "work.md", open, &done).is_empty());

    let entries = json!([
        {"id": "a", "description": "Log", "passes": false},
        {"id": "b", "description": "Chart", "passes": false},
    ]);
    let stories = json!({"branchName": "kiln", "userStories": entries});
    for (preset, failing) in [("feature-list", entries), ("ralph", stories)] {
        let failing = failing.to_string();
        let passing = failing.replace("false", "true");
        let warnings = there_and_back(preset, "work.json", &failing, &passing);
        assert!(warnings.contains(&"task-reopened".into()), "{preset}");
    }
}

#[test]
fn starting_again_stands_under_repair_where_the_tool_does_that() {
    let new = json!({"completedAgents": [], "stage": "start"}).to_string();
    let finished = json!({"completedAgents": ["curator"], "stage": "end"}).to_string();
    for preset in ["reversa-migration", "reversa-docs"] {
        let warnings = there_and_back(preset, "state.json", &new, &finished);
        assert!(warnings.contains(&"stale-write".into()), "{preset}");
    }

    let first = json!({"feature-dir": "001", "paused-features": []});
    let second = json!({"feature-dir": "002", "paused-features": [{"feature-dir": "001"}]});
    let [first, second] = [first, second].map(|version| version.to_string());
    let warnings = there_and_back("reversa-requirements", "active.json", &first, &second);
    assert!(warnings.contains(&"stale-write".into()));

    let [early, late] = [1, 2].map(|step| json!({"phase": step, "task": step}).to_string());
    assert!(there_and_back("gsd-handoff", "handoff.json", &early, &late).is_empty());
}
