//! BMAD's real installer and sprint scripts. `tests/real-tools.sh` installs them and runs this with
//! no network.

use super::{guarded_tool::*, *};

/// Not in the usual folder, so that `init` has to read BMAD's settings.
const STATUS: &str = "out/implementation-artifacts/sprint-status.yaml";
const FIRST_EPIC: &str = "## Epic 1: Firings\n### Story 1.1: Log\n### Story 1.2: Chart\n";

fn script(path: &str, line: &str) -> String {
    format!(
        "'{}' .claude/skills/{path} {line}",
        tool("python/bin/python")
    )
}

fn generate(options: &str) -> String {
    let line = format!(
        "generate --epic-file epics.md --status-file {STATUS} --stories-dir stories \
         --project Kiln --date '01-05-2026 09:00' {options}"
    );
    script("bmad-sprint-planning/scripts/sprint_plan.py", &line)
}

fn retrospective(options: &str) -> String {
    let line = format!("update --file {STATUS} --epic 1 {options}");
    script("bmad-retrospective/scripts/sprint_status.py", &line)
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn the_sprint_scripts_stand() {
    // The installer asks npm for a newer version, and has no switch of its own for that.
    let workspace = Workspace::empty().with("npm_config_offline", "true");
    let install =
        "install --directory . --modules bmm --tools claude-code --output-folder out --yes";
    let installer = tool("node_modules/.bin/bmad-method");
    run_line(&workspace, &format!("'{installer}' {install}")).ok();
    workspace.put("epics.md", FIRST_EPIC);
    let cli = GuardedTool::start(workspace, &[STATUS]);
    assert_eq!(cli.run(&generate("")), "");

    let stories = (1..=12).map(|number| format!("### Story 2.{number}: Mix glaze {number}\n"));
    let second_epic = format!("## Epic 2: Glazes\n{}", String::from_iter(stories));
    cli.workspace
        .put("epics.md", format!("{FIRST_EPIC}{second_epic}"));
    cli.workspace.put("stories/1-1-log.md", "# Log\n");
    assert_eq!(cli.run(&generate("")), "");
    for status in ["in-progress", "review", "in-progress", "done"] {
        assert_eq!(cli.run(&generate(&format!("--set 1-1-log={status}"))), "");
    }
    for options in [
        r#"--set-retro-done --add-action '[{"id": "a", "action": "Buy cones", "owner": "Ana"}]'"#,
        r#"--set-action-status '[{"id": "a", "status": "done"}]'"#,
    ] {
        assert_eq!(cli.run(&retrospective(options)), "");
    }

    cli.workspace.put("epics.md", FIRST_EPIC);
    assert_eq!(cli.run(&generate("")), "task-removed");
    assert_eq!(cli.run(&generate("--fresh")), "transition-forbidden");

    let broken = cli.workspace.get(STATUS).replace("epic-1: ", "epic-1: a: ");
    cli.undoes(STATUS, &broken, "invalid-syntax");
}
