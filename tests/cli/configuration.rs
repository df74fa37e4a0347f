//! `stateguard.toml`: `init`, approval, globs and the three ways to answer a violation.

use serde_json::json;

use crate::workspace::*;

fn configured(keys: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.put(
        "stateguard.toml",
        format!("[[file]]\npreset = 'reversa'\n{keys}\n"),
    );
    workspace.run("approve").ok();
    workspace
}

#[test]
fn init_detects_the_presets_and_its_examples_are_valid() {
    let workspace = Workspace::new();
    workspace.put(
        "prd.json",
        "{\"userStories\": [{\"id\": \"US-1\", \"passes\": false}]}",
    );
    insta::assert_snapshot!(workspace.transcript(&["init", "init"]), @r"
    $ stateguard init
    Wrote and approved stateguard.toml, for:
      .reversa/state.json, by the reversa rules
      prd.json, by the ralph rules
      whenever they are there: .reversa/plan.md, .reversa/active-requirements.json, _reversa_forward/*/actions.md and 12 more
    hint: `stateguard watch` or `stateguard add` starts guarding
    $ stateguard init
    error: /shop/stateguard.toml exists already
    hint: edit it, then run `stateguard approve`
    [exit 2]
    ");
    workspace
        .run("apply --file prd.json '{\"userStories\": 1}'")
        .fails(1, "type-changed");

    let uncommented = regex::Regex::new(r"(?m)^# (\w+ = |\[\[)")
        .unwrap()
        .replace_all(&workspace.get("stateguard.toml"), "$1")
        .into_owned();
    workspace.put("stateguard.toml", uncommented);
    assert!(workspace.run("approve").ok().contains("+ may_remove = "));
}

#[test]
fn an_edit_counts_only_once_a_person_approves_it() {
    let workspace = configured("");
    let guard = workspace.watch();
    workspace.put(
        "stateguard.toml",
        "[[file]]\npreset = 'reversa'\non_violation = 'observe'\n",
    );
    guard.says("nobody approved");
    workspace.undoes(CARELESS);
    assert!(
        workspace
            .run("status")
            .ok()
            .contains("+ on_violation = 'observe'")
    );
    workspace
        .run("doctor")
        .fails(1, "+ on_violation = 'observe'");

    workspace.run("approve").ok();
    workspace.accepts(CARELESS);
    assert_eq!(
        workspace.run("log --rejected --json").json_lines()[1]["event"],
        "observed"
    );
    assert_eq!(workspace.pins(), [STATE]);
}

#[test]
fn neither_a_new_configuration_nor_a_changed_schema_is_obeyed_unapproved() {
    let workspace = Workspace::known();
    workspace.put(
        "schema.json",
        "{\"properties\": {\"version\": {\"type\": \"string\"}}}",
    );
    workspace.put(
        "stateguard.toml",
        "[[file]]\npreset = 'reversa'\nmay_remove = ['/user_name']\nschema = 'schema.json'",
    );
    workspace
        .run("apply '{\"user_name\": null}'")
        .fails(1, "field-removed");
    workspace.run("add").ok();
    workspace.put("schema.json", "{}");
    workspace.run("apply '{\"user_name\": null}'").ok();
    workspace
        .run("apply '{\"version\": 2}'")
        .fails(1, "schema-violated");
    std::fs::remove_file(workspace.path("stateguard.toml")).unwrap();
    workspace
        .run("apply '{\"version\": 2}'")
        .fails(1, "schema-violated");
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    let workspace = Workspace::empty();
    workspace.put(
        "stateguard.toml",
        "\u{feff}[[file]]\r\npath = 'a.json'\r\nnever_blanc = []\r\n",
    );
    insta::assert_snapshot!(workspace.transcript(&["approve"]), @"
    $ stateguard approve
    error: /shop/stateguard.toml, line 3: unknown key `never_blanc`; did you mean `never_blank`?
    hint: correct that line; docs/configuration.md lists every key
    [exit 2]
    ");
}

#[test]
fn repair_keeps_what_a_write_added_and_puts_back_what_it_lost() {
    let workspace = configured("on_violation = 'repair'");
    let _guard = workspace.watch();
    workspace.write(CARELESS);
    workspace.logs("repaired");
    eventually("it is repaired", || workspace.read().contains("scout"));
    let value = workspace.value();
    assert_eq!(
        (
            &value["phase"],
            &value["checkpoints"]["archaeologist"]["modules_analyzed"][2]
        ),
        (&json!("escavacao"), &json!("payments"))
    );
    workspace.undoes("{}");
    assert_eq!(workspace.events(), "baseline rejected repaired rejected");
}

#[test]
fn a_glob_takes_in_files_that_are_made_later() {
    let workspace = Workspace::empty();
    workspace.put("stateguard.toml", "[[file]]\npath = 'runs/**/*.json'");
    workspace.run("watch").fails(2, "nobody has approved");
    workspace.run("approve").ok();
    workspace.put("runs/first.json", "{\"a\": 1}");
    let guard = workspace.watch();
    workspace.put("runs/x/y/later.json", "{\"b\": 1}");
    guard.says("later.json");
    workspace.put("runs/x/y/later.json", "{}");
    eventually("it is restored", || {
        workspace.get("runs/x/y/later.json") == "{\"b\": 1}"
    });

    drop(guard);
    std::fs::remove_file(workspace.path("runs/first.json")).unwrap();
    workspace.run("watch --once").fails(1, "file-deleted");
}

#[test]
#[cfg(unix)]
fn a_clone_cannot_lead_the_guard_out_of_the_workspace() {
    let workspace = Workspace::empty();
    workspace.put("../outside/a.json", "{\"a\": 1}");
    workspace
        .shell("ln -s ../outside folder; ln -s ../outside/a.json link.json")
        .ok();
    for path in ["folder/a.json", "link.json"] {
        workspace.put("stateguard.toml", format!("[[file]]\npath = '{path}'"));
        workspace.run("approve").ok();
        workspace
            .run("apply '{\"b\": 1}'")
            .fails(2, "leads out of the workspace");
    }
    workspace.put(
        "stateguard.toml",
        "[[file]]\npath = '**/*.json'\nschema = 'link.json'",
    );
    workspace
        .run("approve")
        .fails(2, "no such file inside the workspace");
    assert_eq!(workspace.get("../outside/a.json"), "{\"a\": 1}");
}

#[test]
fn init_for_another_file_goes_on_guarding_the_default_one() {
    let workspace = Workspace::known();
    workspace.put("other.json", "{}");
    workspace.run("init --file other.json").ok();
    workspace.write(CARELESS);
    workspace.run("watch --once").fails(1, "rejected");
    assert_eq!(workspace.read(), STATE);
}

#[test]
fn a_glob_passes_over_drafts() {
    let workspace = Workspace::empty();
    workspace.put("stateguard.toml", "[[file]]\npath = 'plans/*'");
    let drafts = [
        "a.tmp.json",
        "a.json.tmp42",
        ".temp-a.json",
        "a.json~",
        ".#a.json",
    ];
    for name in drafts.iter().chain(&["template.json"]) {
        workspace.put(&format!("plans/{name}"), "{}");
    }
    workspace.run("approve").ok();
    workspace.run("watch --once").ok();
    for name in drafts.iter().chain(&["template.json"]) {
        std::fs::remove_file(workspace.path("plans").join(name)).unwrap();
    }
    workspace.run("watch --once").fails(1, "file-deleted");
    assert_eq!(
        std::fs::read_dir(workspace.path("plans")).unwrap().count(),
        1
    );
}

#[test]
fn init_goes_by_whole_names_and_not_by_their_endings() {
    for (name, preset) in [("old-prd.json", "json"), ("docs/prd.json", "ralph")] {
        let workspace = Workspace::empty();
        workspace.put(name, "{}");
        let report = workspace.run(&format!("init --json --file {name}")).json();
        assert_eq!(report["files"], json!([{"path": name, "preset": preset}]));
    }
}
