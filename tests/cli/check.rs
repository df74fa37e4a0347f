//! `check`, and how every command reports an error.

use serde_json::json;

use crate::workspace::*;

#[test]
fn a_rejection_lists_every_violation_and_the_diff() {
    let workspace = Workspace::new();
    workspace.put("new.json", CARELESS);
    insta::assert_snapshot!(workspace.transcript(&["check .reversa/state.json new.json"]), @r#"
    $ stateguard check .reversa/state.json new.json
    reject  new.json
      field-removed  /checkpoints/scout  this object and its 2 fields are gone
      phase-skipped  /phase              "escavacao" → "geracao"; escavacao is not completed

    @ line 5
        "chat_language": "en",
        "output_folder": "_reversa_sdd",
    -   "phase": "escavacao",
    +   "phase": "geracao",
        "completed": [
          "reconhecimento"
    @ line 16
        ],
        "checkpoints": {
    -     "scout": {
    -       "completed_at": "2026-04-26T10:30:00Z",
    -       "files": [
    -         "inventory.md"
    -       ]
    -     },
          "archaeologist": {
            "modules_analyzed": [
              "auth",
              "orders",
    +         "payments"
            ],
            "modules_pending": [
    -         "payments",
              "users"
            ]
    [exit 1]
    "#);
    assert_eq!(
        std::fs::read_dir(&workspace.home).unwrap().count(),
        1,
        "it touches nothing"
    );
}

#[test]
fn the_patch_leads_from_old_to_new() {
    let workspace = Workspace::new();
    workspace.put("new.json", CARELESS);
    let (report, mut value) = (
        workspace
            .run("check .reversa/state.json new.json --json")
            .json(),
        workspace.value(),
    );
    json_patch::patch(
        &mut value,
        &serde_json::from_value::<json_patch::Patch>(report["patch"].clone()).unwrap(),
    )
    .unwrap();
    assert_eq!(
        (value, &report["verdict"]),
        (serde_json::from_str(CARELESS).unwrap(), &json!("reject"))
    );

    workspace.put("new.json", "{");
    assert_eq!(
        workspace
            .run("check .reversa/state.json new.json --json")
            .json()["patch"],
        json!(null)
    );
    workspace.put("new.json", state(json!({"phase": "revisao"})));
    workspace
        .run("check .reversa/state.json new.json --preset json")
        .ok();
}

#[test]
fn errors_name_the_file_the_cause_and_the_next_step() {
    let workspace = Workspace::empty();
    workspace.put("cut.json", "{\"a\": ");
    let lines = [
        "check cut.json cut.json",
        "check cut.json cut.json --preset ralf",
        "status",
        "restore --file cut.json",
        "watch nowhere",
    ];
    insta::assert_snapshot!(workspace.transcript(&lines), @r"
    $ stateguard check cut.json cut.json
    error: cannot judge against cut.json: the file is cut short at line 1, column 6
    hint: the old version must be JSON; --preset chooses another format
    [exit 2]
    $ stateguard check cut.json cut.json --preset ralf
    error: there is no preset `ralf`
    hint: use one of ralph
    [exit 2]
    $ stateguard status
    error: no .reversa/state.json and no stateguard.toml in /shop or above it
    hint: go to the project, name a file with --file, or run `stateguard setup`; `stateguard status --all` lists your projects
    [exit 2]
    $ stateguard restore --file cut.json
    error: no good version of /shop/cut.json is kept
    hint: once the file can be read, `stateguard --file /shop/cut.json watch` or `stateguard --file /shop/cut.json snapshot` keeps one
    [exit 2]
    $ stateguard watch nowhere
    error: there is no folder /shop/nowhere
    hint: check the path
    [exit 2]
    ");
    workspace
        .run("check missing.json cut.json")
        .fails(2, "cannot read missing.json");
}

#[test]
fn every_command_has_examples_a_man_page_and_completions() {
    let workspace = Workspace::empty();
    let (help, completions) = (
        workspace.run("help --all").ok(),
        workspace.run("completions bash").ok(),
    );
    workspace.run("manual man").ok();
    let listed = help.split("Options").next().unwrap().lines();
    let mut commands =
        Vec::from_iter(listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()));
    commands.push("help");
    // Each command has a page, and some have more for their own commands.
    let pages = std::fs::read_dir(workspace.path("man")).unwrap();
    for page in pages.map(|page| page.unwrap().file_name().into_string().unwrap()) {
        let is_of = |command| page.starts_with(&format!("stateguard-{command}"));
        assert!(
            page == "stateguard.1" || commands.iter().any(is_of),
            "{page}"
        );
    }
    for command in commands {
        assert!(
            workspace
                .run(&format!("{command} --help"))
                .ok()
                .contains(&format!("Examples:\n  stateguard {command}")),
            "{command}"
        );
        assert!(
            workspace
                .get(&format!("man/stateguard-{command}.1"))
                .contains(".SH NAME")
                && completions.contains(command),
            "{command}"
        );
    }
}

#[test]
fn the_first_page_of_help_fits_a_screen_and_has_no_plumbing() {
    let workspace = Workspace::empty();
    let page = workspace.run("--help").ok();
    assert!(
        page.lines().count() < 24 && page.lines().all(|line| line.len() <= 80),
        "{page}"
    );
    let explained = page
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    assert_eq!(
        Vec::from_iter(explained),
        ["setup", "status", "log", "salvage", "restore", "accept"]
    );
    assert!(
        ["hook", "daemon", "mcp"]
            .iter()
            .all(|name| !page.contains(name))
    );
    assert_eq!(
        [workspace.run("help").ok(), workspace.run("").err],
        [&*page; 2]
    );
    assert_eq!(
        workspace.run("help restore").ok(),
        workspace.run("restore --help").ok()
    );
}

#[test]
fn a_closed_pipe_does_not_change_the_answer() {
    let workspace = Workspace::known();
    workspace.put("new.json", CARELESS);
    for (line, code) in [
        ("check .reversa/state.json new.json", 1),
        ("log --follow", 0),
    ] {
        let writer = std::io::pipe().unwrap().1;
        assert_eq!(
            workspace
                .command(line)
                .stdout(writer)
                .status()
                .unwrap()
                .code(),
            Some(code),
            "{line}"
        );
    }
}

#[test]
fn help_opens_with_what_the_command_is_for() {
    let workspace = Workspace::empty();
    let first_lines = ["-h", "check -h", "doctor -h", "stores -h"]
        .map(|line| workspace.run(line).ok().lines().next().unwrap().to_owned());
    assert_eq!(
        first_lines,
        [
            "Guards the files in which AI coding agents keep their progress",
            "Say whether a change from OLD to NEW would be rejected, and change nothing",
            "Find out why something does not work, and how to fix it",
            "List, delete or move the backups and history of workspaces that are gone",
        ]
    );
}
