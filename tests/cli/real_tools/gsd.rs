//! GSD's real tools. `tests/real-tools.sh` installs them and runs this with no network.

use super::{guarded_tool::*, *};

const STATE: &str = ".planning/STATE.md";
const ROADMAP: &str = ".planning/ROADMAP.md";
const REQUIREMENTS: &str = ".planning/REQUIREMENTS.md";
const ARCHIVED_ROADMAP: &str = ".planning/milestones/v1.0-ROADMAP.md";
const MOVED_STATE: &str = ".planning/workstreams/kiln/STATE.md";
const PHASE: &str = ".planning/phases/01-log";

fn gsd(line: &str) -> String {
    format!("'{}' {line}", tool("node_modules/.bin/gsd-tools"))
}

fn start() -> GuardedTool {
    let workspace = Workspace::empty();
    workspace.put(STATE, include_str!("../../fixtures/gsd/STATE.md"));
    workspace.put(ROADMAP, include_str!("../../fixtures/gsd/ROADMAP.md"));
    workspace.put(
        REQUIREMENTS,
        include_str!("../../fixtures/gsd/REQUIREMENTS.md"),
    );
    workspace.put(".planning/config.json", "{}");
    for plan in [1, 2] {
        let text = format!("---\nphase: 01-log\nplan: 0{plan}\nwave: {plan}\n---\n# Plan\n");
        workspace.put(&format!("{PHASE}/01-0{plan}-PLAN.md"), text);
    }
    let files = [STATE, ROADMAP, REQUIREMENTS, ARCHIVED_ROADMAP, MOVED_STATE];
    GuardedTool::start(workspace, &files)
}

#[track_caller]
fn are_silent(cli: &GuardedTool, lines: &[&str]) {
    for line in lines {
        assert_eq!(cli.run(&gsd(line)), "", "{line}");
    }
}

/// Writes what the agents leave behind when they have carried out and verified the first phase.
fn finish_first_phase(cli: &GuardedTool) {
    for file in ["01-01-SUMMARY.md", "01-02-SUMMARY.md", "01-VERIFICATION.md"] {
        let text = "---\nstatus: passed\n---\n# Done\n";
        cli.workspace.put(&format!("{PHASE}/{file}"), text);
    }
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn work_on_a_phase_is_silent() {
    let cli = start();
    are_silent(
        &cli,
        &[
            "state planned-phase --phase 1 --name Log --plans 2",
            "roadmap annotate-dependencies 1",
            "state begin-phase --phase 1 --name Log --plans 2",
            "state update Status Executing",
            "state patch --Status Verifying",
            "state add-decision --phase 1 --summary Celsius",
            "state add-blocker --text Samples",
            "state resolve-blocker --text Samples",
            "state advance-plan",
            "state record-metric --phase 1 --plan 1 --duration 5min",
            "state record-session --stopped-at Lunch",
            "state add-roadmap-evolution --phase 2 --action added --note More",
            "quick-tasks-append --task Typo",
            "frontmatter set .planning/STATE.md --field owner --value 7",
            "phase add Export",
            r#"phase add-batch --descriptions '["Import", "Share"]'"#,
            "phase insert 1 Repair",
        ],
    );
    finish_first_phase(&cli);
    are_silent(
        &cli,
        &[
            "state update-progress",
            "roadmap update-plan-progress 1",
            "requirements mark-complete LOG-01",
            "phase complete 1",
            "state complete-phase",
            "state sync",
        ],
    );

    let roadmap = cli.workspace.get(ROADMAP);
    let last_section = &roadmap[roadmap.find("## Progress").unwrap()..];
    cli.lists(ROADMAP, last_section, "\"Phase 2: Charts - plot heat\"");
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn replanning_stands() {
    let cli = start();
    are_silent(
        &cli,
        &[
            "requirements mark-complete LOG-01",
            "requirements revert-phase LOG-01",
        ],
    );
    assert_eq!(cli.run(&gsd("phase remove 2 --force")), "task-removed");
    cli.workspace.clone().in_git();
    are_silent(
        &cli,
        &["roadmap upgrade --apply --convention milestone-prefixed"],
    );
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn going_back_and_forth_stands() {
    let cli = start();
    for line in [
        "state update Status Executing",
        "state update Status Verifying",
        "state update Status Executing",
        "requirements mark-complete LOG-01,CHART-01",
        "requirements revert-phase LOG-01,CHART-01",
        "requirements mark-complete LOG-01,CHART-01",
        "phase insert 1 Repair",
        "phase remove 1.1 --force",
    ] {
        cli.run(&gsd(line));
    }
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn tidying_the_state_stands() {
    let cli = start();
    are_silent(
        &cli,
        &[
            "state add-decision --phase 1 --summary Celsius",
            "state begin-phase --phase 2 --name Charts --plans 2",
            "state prune --keep-recent 1",
        ],
    );
    let placeholder = "**Current focus:** [Current phase name]\n\n## Current Position";
    assert_eq!(cli.replace(STATE, "## Current Position", placeholder), "");
    are_silent(&cli, &["state rebuild"]);

    cli.workspace
        .put(".planning/quick/1-typo/1-SUMMARY.md", "# Done\n");
    are_silent(
        &cli,
        &[
            "quick-tasks-append --task Typo",
            "milestone archive-quick v1.0",
        ],
    );

    assert_eq!(cli.run(&format!("rm {STATE}")), "file-deleted");
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn milestones_and_workstreams_stand() {
    let cli = start();
    finish_first_phase(&cli);
    are_silent(
        &cli,
        &[
            "phase complete 1",
            "milestone complete v1.0 --confirm --force",
        ],
    );
    let switch = gsd("state milestone-switch --milestone v2.0 --name Glazes");
    assert_eq!(cli.run(&switch), "");
    assert_eq!(
        cli.run(&gsd("workstream create glaze --migrate-name kiln")),
        ""
    );
    are_silent(&cli, &["workstream complete kiln"]);
    cli.undoes(ARCHIVED_ROADMAP, "", "file-emptied");
}
