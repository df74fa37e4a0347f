//! The real OpenSpec CLI. `tests/real-tools.sh` installs it and runs this with no network.

use super::{guarded_tool::*, *};

const SPEC: &str = "openspec/specs/firings/spec.md";
const NESTED_SPEC: &str = "openspec/specs/shop/glazes/spec.md";
const CHANGE: &str = "openspec/changes/next";
const TASKS: &str = "openspec/changes/next/tasks.md";
const OPEN_TASKS: &str = "## 1. Work\n\n- [ ] 1.1 Make the table\n- [ ] 1.2 Add the form\n- [ ] 1.3 Test both\n- [ ] 1.4 Ship\n";

fn openspec(line: &str) -> String {
    format!("'{}' {line}", tool("node_modules/.bin/openspec"))
}

fn requirement(name: &str) -> String {
    format!(
        "### Requirement: {name}\nThe app SHALL let a potter do this.\n\n\
         #### Scenario: Online\n- **WHEN** a potter asks\n- **THEN** it is done\n\n"
    )
}

fn start() -> GuardedTool {
    let workspace = Workspace::empty()
        .with("OPENSPEC_TELEMETRY", "0")
        .with("OPENSPEC_NO_UPDATE_CHECK", "1");
    run_line(&workspace, &openspec("init --tools none")).ok();
    let requirements = ["Save", "List", "Print"].map(requirement).concat();
    let spec =
        format!("# firings\n\n## Purpose\nKeep firings.\n\n## Requirements\n\n{requirements}");
    workspace.put(SPEC, spec);
    GuardedTool::start(workspace, &[SPEC, NESTED_SPEC, TASKS])
}

/// Starts a change to one spec, with the files that an agent would write.
fn propose(cli: &GuardedTool, spec: &str, delta: &str) {
    cli.run_without_change(&openspec("new change next"));
    cli.workspace.put(&spec.replace("openspec", CHANGE), delta);
    assert_eq!(cli.put(TASKS, OPEN_TASKS), "");
}

fn archive(cli: &GuardedTool) -> String {
    let warnings = cli.run(&openspec("archive next --yes"));
    assert!(!cli.workspace.path(CHANGE).exists());
    // OpenSpec refuses to archive one name twice in a day.
    fs::remove_dir_all(cli.workspace.path("openspec/changes/archive")).unwrap();
    warnings
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn archiving_stands() {
    let cli = start();
    let added = format!("## ADDED Requirements\n\n{}", requirement("Share"));
    propose(&cli, SPEC, &added);
    assert_eq!(cli.replace(TASKS, "[ ]", "[x]"), "");
    assert_eq!(archive(&cli), "");

    let reworded = requirement("Save").replace("do this", "save a firing");
    let renamed = "- FROM: `### Requirement: List`\n- TO: `### Requirement: Browse`\n";
    let delta =
        format!("## RENAMED Requirements\n\n{renamed}\n## MODIFIED Requirements\n\n{reworded}");
    propose(&cli, SPEC, &delta);
    assert_eq!(archive(&cli), "");

    let removed = "## REMOVED Requirements\n\n### Requirement: Print\n";
    propose(&cli, SPEC, removed);
    assert_eq!(archive(&cli), "");

    propose(&cli, NESTED_SPEC, &added);
    assert_eq!(archive(&cli), "");
    propose(&cli, NESTED_SPEC, &removed.replace("Print", "Share"));
    let settings = format!("{CHANGE}/.openspec.yaml");
    let retiring = cli.workspace.get(&settings) + "retire_capabilities: true\n";
    cli.workspace.put(&settings, retiring);
    assert_eq!(archive(&cli), "");
    assert!(!cli.workspace.path(NESTED_SPEC).exists());

    cli.undoes(SPEC, "", "file-emptied");
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn wiped_tasks_come_back() {
    let cli = start();
    propose(&cli, SPEC, "");
    cli.lists(TASKS, "- [ ] 1.1 Make the table\n", "1.2 Add the form");
}
