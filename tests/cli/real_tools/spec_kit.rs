//! The real `specify` and its scripts. `tests/real-tools.sh` installs it and runs this with no
//! network.

use super::{guarded_tool::*, *};

const CONSTITUTION: &str = ".specify/memory/constitution.md";
const FEATURE: &str = ".specify/feature.json";
const SPEC: &str = "specs/001-firings/spec.md";
const PLAN: &str = "specs/001-firings/plan.md";
const TASKS: &str = "specs/001-firings/tasks.md";
const INIT: &str = "init --here --force --integration claude --script sh --ignore-agent-tools";

fn specify(line: &str) -> String {
    format!("'{}' {line}", tool("python/bin/specify"))
}

fn script(line: &str) -> String {
    format!("bash .specify/scripts/bash/{line}")
}

fn start() -> GuardedTool {
    // The scripts read presets with the first `python3` that they find, which must have PyYAML.
    let path = format!("{}:{}", tool("python/bin"), std::env::var("PATH").unwrap());
    let workspace = Workspace::empty().with("PATH", &path);
    run_line(&workspace, &specify(INIT)).ok();
    GuardedTool::start(workspace, &[CONSTITUTION, FEATURE, SPEC, PLAN, TASKS])
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn the_scripts_stand() {
    let cli = start();
    let create = |name| {
        cli.run(&script(&format!(
            "create-new-feature.sh --short-name {name} Work"
        )))
    };
    assert_eq!(create("firings"), "");
    assert_eq!(cli.run(&script("setup-plan.sh")), "");
    assert_eq!(cli.replace(PLAN, "[FEATURE]", "Firings"), "");
    cli.run_without_change(&script("setup-plan.sh"));
    cli.run_without_change(&script("setup-tasks.sh"));
    let tasks = cli.workspace.get(".specify/templates/tasks-template.md");
    assert_eq!(cli.put(TASKS, &tasks), "");
    assert_eq!(cli.replace(TASKS, "[ ] T001", "[X] T001"), "");

    // The script drops any key that an agent has added.
    assert_eq!(cli.replace(FEATURE, "{", r#"{"branch": "firings", "#), "");
    assert_eq!(create("glazes"), "");
    let back = "env SPECIFY_FEATURE_DIRECTORY=specs/001-firings";
    assert_eq!(cli.run(&format!("{back} {}", script("setup-plan.sh"))), "");

    let real_tasks = "# Tasks: Firings\n\n- [ ] T001 Add the table\n";
    assert_eq!(cli.put(TASKS, real_tasks), "");
    cli.undoes(TASKS, "", "file-emptied");
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn upgrades_and_presets_stand() {
    let cli = start();
    cli.run_without_change(&specify(INIT));
    cli.run_without_change(&specify("preset add constitution-sync"));

    let preset = "schema_version: '1.0'\n\
        preset: {id: short, name: Short, version: 1.0.0, description: A short constitution}\n\
        requires: {speckit_version: '>=0.1.0'}\n\
        provides: {templates: [{type: template, name: constitution-template, file: short.md}]}\n";
    cli.workspace.put("../short/preset.yml", preset);
    cli.workspace
        .put("../short/short.md", "# Constitution\n\nTest first.\n");
    let add = specify("preset add --dev ../short");
    assert_eq!(cli.run(&add), "");
    assert_eq!(cli.run(&specify("preset remove short")), "");

    cli.undoes(CONSTITUTION, "", "file-emptied");
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn a_resumed_workflow_stands() {
    let mut cli = start();
    let workflow = "schema_version: '1.0'\n\
        workflow: {id: fire, name: Fire, version: 1.0.0}\n\
        steps: [{id: load, type: shell, run: 'true'}, {id: heat, type: shell, run: test -e lit}]\n";
    cli.workspace.put("fire.yml", workflow);
    let failed = run_line(&cli.workspace, &specify("workflow run fire.yml --json")).json();
    let id = failed["run_id"].as_str().unwrap();
    let state = format!(".specify/workflows/runs/{id}/state.json");
    cli.follow(&state);

    cli.workspace.put("lit", "");
    assert_eq!(cli.run(&specify(&format!("workflow resume {id}"))), "");
    cli.undoes(&state, "{}", "file-emptied");
}
