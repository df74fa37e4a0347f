//! Where one run ends and the next begins, and what the brief says at each end.

use serde_json::json;

use crate::workspace::*;

const PHASES: [&str; 5] = [
    "reconhecimento",
    "escavacao",
    "interpretacao",
    "geracao",
    "revisao",
];

#[test]
fn a_new_branch_name_begins_a_new_run_of_ralph() {
    let stories = |branch: &str, ids: &[&str]| {
        let stories: Vec<_> = ids
            .iter()
            .map(|id| json!({"id": id, "passes": false}))
            .collect();
        json!({"branchName": branch, "userStories": stories}).to_string()
    };
    let workspace = Workspace::empty();
    let first = stories("ralph/firings", &["US-1", "US-2"]);
    workspace.put("prd.json", &first);
    workspace.run("init").ok();
    workspace.run("watch --once").ok();

    workspace.put("prd.json", stories("ralph/firings", &["US-1"]));
    workspace.run("watch --once").ok();
    assert_eq!(
        workspace.status().unwrap()["missing"][0]["items"][0]["task"],
        "US-2"
    );
    let second = stories("ralph/glazes", &["US-1"]);
    workspace.put("prd.json", &second);
    workspace.run("watch --once").ok();

    assert_eq!(workspace.get("prd.json"), second);
    assert_eq!(workspace.events(), "baseline accepted adopted");
    assert_eq!(workspace.log()[2]["new_run"], true);
    assert!(workspace.pins().contains(&first));
    assert_eq!(workspace.status().unwrap()["missing"], json!([]));
}

#[test]
fn starting_a_finished_run_again_leads_to_restart() {
    let workspace = Workspace::empty();
    let progress = json!({"units": ["auth"]});
    workspace.write(state(
        json!({"phase": "concluido", "completed": PHASES, "pending": [], "redator_progress": progress}),
    ));
    workspace.hook("PreToolUse");
    workspace.write(state(
        json!({"phase": PHASES[0], "completed": [], "pending": PHASES, "redator_progress": progress}),
    ));
    let told = workspace.hook("PostToolUse");
    assert!(
        told.contains("stateguard restart") && !told.contains("advance"),
        "{told}"
    );
    assert_eq!(workspace.log()[1]["looks_like_restart"], true);
    assert!(workspace.run("show 2").out.contains("stateguard restart"));

    workspace.run("restart").ok();
    assert_eq!(workspace.value()["redator_progress"], json!({}));
    let brief = workspace.run("brief").ok();
    assert!(
        brief.contains("`reversa` starts it") && !brief.contains("advance"),
        "{brief}"
    );
}

#[test]
fn a_finished_run_has_no_phase_to_do() {
    let workspace = Workspace::empty();
    workspace.write(state(
        json!({"phase": "concluido", "completed": PHASES[..4], "pending": []}),
    ));
    let brief = workspace.run("brief").ok();
    assert!(
        brief.contains("the run is finished") && !brief.contains("to do"),
        "{brief}"
    );
}

#[test]
fn the_detective_works_in_the_third_phase() {
    for name in ["detective", "detetive"] {
        let workspace = Workspace::known();
        workspace.write(state(
            json!({"phase": name, "completed": PHASES[..2], "pending": PHASES[2..]}),
        ));
        workspace.run("watch --once").ok();
        assert_eq!(workspace.log()[1]["warnings"], json!([]));
    }
}

#[test]
fn work_that_a_second_key_hides_is_named_and_outlives_advance() {
    let workspace = Workspace::empty();
    let start = r#"{"phase": "escavacao", "completed": ["reconhecimento"], "pending": ["escavacao", "interpretacao", "geracao", "revisao"]"#;
    workspace.write(format!(r#"{start}, "checkpoints": {{}}}}"#));
    workspace.hook("PreToolUse");
    let hidden = r#""checkpoints": {"scout": {"files": ["a.md"]}}"#;
    workspace.write(format!(r#"{start}, {hidden}, "checkpoints": {{}}}}"#));
    let told = workspace.hook("PostToolUse");
    assert!(
        told.contains("has a key twice") && told.contains("scout"),
        "{told}"
    );

    workspace.run("advance").ok();
    assert_eq!(workspace.value()["phase"], "interpretacao");
    assert!(workspace.read().contains(hidden));
    assert!(workspace.run("brief").ok().contains("Hidden in the file"));
}
