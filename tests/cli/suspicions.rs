//! A suspected loss leaves the file as it was written, and is listed until it is dealt with.

use std::fs;

use serde_json::{Value, json};

use crate::{
    recover::{save, with_writes},
    workspace::*,
};

pub const PLAN: &str = "# Plan\n\n- [x] Fire the kiln\n- [ ] Glaze every pot\n  in blue\n- [ ] Sweep floors\n- [ ] Order more clay\n\nThat\nis\nall.\n";
pub const TASKS: &str = "specs/001/tasks.md";
pub const SPEC: &str = "specs/001/spec.md";
const REPAIR: &str = "on_violation = 'repair'";

pub fn without(words: &[&str]) -> String {
    let is_kept = |line: &&str| !words.iter().any(|word| line.contains(word));
    PLAN.split_inclusive('\n').filter(is_kept).collect()
}

/// The tasks that `status` lists as missing from any file.
pub fn missing(workspace: &Workspace) -> Vec<String> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let files = workspace.run("status --json").json_lines();
    let work = files.iter().flat_map(|file| list(&file["missing"]));
    let items = work.flat_map(|work| list(&work["items"]));
    let mut tasks =
        Vec::from_iter(items.filter_map(|item| Some(item["task"].as_str()?.to_owned())));
    tasks.dedup();
    tasks
}

pub fn has_warned(workspace: &Workspace) -> bool {
    let log = workspace.log();
    log.iter().any(|entry| entry["warnings"] != json!([]))
}

/// A Spec Kit project with one feature.
pub fn with_feature(tasks: &str) -> Workspace {
    let workspace = Workspace::empty();
    workspace.put(".specify/memory/constitution.md", "# Rules\n");
    workspace.put(TASKS, tasks);
    workspace.put(SPEC, "# Spec\n\nSell pots.\n");
    workspace.run("init").ok();
    workspace.run("watch --once").ok();
    workspace
}

#[test]
fn dropped_tasks_are_named_with_the_unfinished_first_and_come_back_beside_new_work() {
    let careless = without(&["kiln", "clay"]).replace("[ ] Sweep", "[x] Sweep");
    let workspace = with_writes("plan.md", REPAIR, &[PLAN, &careless]);
    assert_eq!(workspace.get("plan.md"), careless);
    assert_eq!(workspace.log()[1]["loss"], true);
    assert_eq!(missing(&workspace), ["Order more clay", "Fire the kiln"]);
    let status = workspace.run("status").out;
    assert!(
        status.contains("work is missing") && status.contains("\"Order more clay\""),
        "{status}"
    );
    workspace
        .run("brief --pause")
        .fails(1, "some recent work is missing");

    workspace.run("salvage --all").ok();
    assert_eq!(
        workspace.get("plan.md"),
        PLAN.replace("[ ] Sweep", "[x] Sweep")
    );
    assert!(workspace.run("brief --pause").ok().contains("All is saved"));
}

#[test]
fn a_loss_is_over_once_its_unfinished_tasks_are_written_again_in_any_words() {
    let pruned = without(&["kiln", "clay"]);
    let again = pruned.replace("\nThat", "- [ ] Order some more red clay\n\nThat");
    let workspace = with_writes("plan.md", "", &[PLAN, &pruned, &again]);
    assert_eq!(missing(&workspace), [""; 0]);
}

#[test]
fn one_loss_can_be_dismissed_alone() {
    let workspace = with_writes(
        "plan.md",
        "",
        &[PLAN, &without(&["clay"]), &without(&["clay", "floors"])],
    );
    workspace
        .run("salvage --dismiss 1")
        .fails(2, "no missing work");
    workspace.run("salvage --dismiss 2").ok();
    assert_eq!(missing(&workspace), ["Sweep floors"]);
    workspace.run("salvage --all").ok();
    assert_eq!(workspace.get("plan.md"), without(&["clay"]));
}

#[test]
fn only_the_recent_losses_are_shown_and_the_older_are_counted() {
    let names = [
        "kiln", "glaze", "wheel", "clay", "shelf", "brush", "apron", "van",
    ];
    let plan = |from: usize| {
        String::from_iter(names[from..].iter().map(|name| format!("- [ ] {name}\n")))
            + "\nA\nlong\nend of the plan\n"
    };
    let writes = Vec::from_iter((0..8).map(plan));
    let workspace = with_writes(
        "plan.md",
        "",
        &Vec::from_iter(writes.iter().map(String::as_str)),
    );
    let status = workspace.run("status").out;
    assert!(
        status.contains("\"apron\"") && status.contains("2 more losses"),
        "{status}"
    );
    assert!(
        !status.contains("\"kiln\"") && workspace.run("status --full").out.contains("\"kiln\"")
    );
}

#[test]
fn what_is_lost_during_a_suspension_or_by_a_checkout_is_not_listed() {
    let workspace = with_writes("plan.md", "", &[&without(&["clay"])]).in_git();
    workspace.git("switch -q -c side").ok();
    save(&workspace, "plan.md", PLAN);
    workspace.commit("clay");
    workspace.run("watch --once").ok();
    workspace.git("switch -q main").ok();
    workspace.run("suspend").ok();
    save(&workspace, "plan.md", &without(&["clay", "floors"]));
    assert_eq!(missing(&workspace), [""; 0]);
}

#[test]
fn a_removed_folder_is_listed_and_comes_back_whole() {
    for salvage in ["salvage", "salvage --all"] {
        let workspace = with_feature(PLAN);
        fs::remove_dir_all(workspace.path("specs")).unwrap();
        let open = ["Glaze every pot", "Sweep floors", "Order more clay"];
        assert_eq!(missing(&workspace), open, "before any guard has looked");
        workspace.run("watch --once").ok();
        assert!(!workspace.path("specs").exists());
        assert_eq!(missing(&workspace), open);
        workspace.run("brief --pause").fails(1, "missing");

        workspace.run(salvage).ok();
        assert_eq!(workspace.get(TASKS), PLAN);
        assert_eq!(workspace.get(SPEC), "# Spec\n\nSell pots.\n");
        assert_eq!(missing(&workspace), [""; 0]);
    }
}

#[test]
fn a_finished_folder_may_go() {
    let workspace = with_feature(&PLAN.replace("[ ]", "[x]"));
    fs::remove_dir_all(workspace.path("specs/001")).unwrap();
    workspace.run("watch --once").ok();
    assert!(!has_warned(&workspace));
    assert!(workspace.run("brief --pause").ok().contains("All is saved"));
}

#[test]
fn a_folder_that_git_takes_away_is_lost_only_if_git_cannot_bring_it_back() {
    for has_guard in [false, true] {
        let workspace = with_feature(PLAN).in_git();
        let _guard = has_guard.then(|| workspace.start("watch"));
        eventually("every file is guarded", || {
            !has_guard || workspace.run("status").code == 0
        });
        workspace.git("switch -q -c side").ok();
        workspace.put("specs/002/tasks.md", "- [ ] Paint a sign\n");
        workspace.commit("second");
        workspace.run("watch --once").ok();
        workspace.git("switch -q main").ok();
        workspace.run("watch --once").ok();
        assert_eq!(missing(&workspace), [""; 0]);

        workspace.put("specs/003/tasks.md", "- [ ] Book a stall\n");
        workspace.run("watch --once").ok();
        workspace.git("clean -qfd specs").ok();
        workspace.run("watch --once").ok();
        assert_eq!(missing(&workspace), ["Book a stall"]);
    }
}

#[test]
fn a_file_that_is_deleted_and_written_anew_has_still_lost_its_tasks() {
    for looks_between in [false, true] {
        let workspace = with_feature(PLAN);
        fs::rename(workspace.path("specs/001"), workspace.top.join("outside")).unwrap();
        if looks_between {
            workspace.run("watch --once").ok();
        }
        workspace.put(TASKS, without(&["clay"]));
        workspace.run("watch --once").ok();
        assert_eq!(missing(&workspace), ["Order more clay"]);
        workspace.run("salvage --all").ok();
        assert_eq!(workspace.get(TASKS), PLAN);
    }
}

#[test]
fn deleted_state_is_put_back_unless_its_work_is_finished() {
    for (passes, is_put_back) in [(false, true), (true, false)] {
        let prd =
            json!({"userStories": [{"id": "US-1", "title": "Pay by card", "passes": passes}]});
        let workspace = with_writes("prd.json", "preset = 'ralph'", &[&prd.to_string()]);
        fs::remove_file(workspace.path("prd.json")).unwrap();
        workspace.run("watch --once");
        assert_eq!(workspace.path("prd.json").exists(), is_put_back);
        assert_eq!(missing(&workspace), [""; 0]);
    }
}

#[test]
fn a_new_run_closes_the_losses_of_all_the_files_of_its_tool() {
    let workspace = Workspace::new();
    workspace.put(".reversa/plan.md", PLAN);
    workspace.run("init").ok();
    workspace.run("watch --once").ok();
    save(&workspace, ".reversa/plan.md", &without(&["clay"]));
    assert_eq!(missing(&workspace), ["Order more clay"]);
    workspace.run("restart").ok();
    assert_eq!(missing(&workspace), [""; 0]);
    save(
        &workspace,
        ".reversa/plan.md",
        &without(&["clay", "floors"]),
    );
    assert_eq!(missing(&workspace), ["Sweep floors"]);
}

#[test]
fn new_stories_in_the_place_of_finished_ones_are_a_new_run() {
    let prd = |title: &str, passes: bool| {
        json!({"branchName": "main", "userStories": [{"id": 1, "title": title, "passes": passes}]})
            .to_string()
    };
    let workspace = with_writes(
        "prd.json",
        "preset = 'ralph'",
        &[&prd("Pay", true), &prd("Search", false)],
    );
    assert_eq!(workspace.log()[1]["new_run"], true);
    let workspace = with_writes(
        "prd.json",
        "preset = 'ralph'",
        &[&prd("Pay", false), &prd("Search", false)],
    );
    assert_eq!(missing(&workspace), ["1 Pay"]);
}

#[test]
fn a_file_that_is_cut_off_is_restored_and_only_its_new_work_is_missing() {
    for name in ["plan.md", "plan.txt"] {
        let ticked = PLAN.replace("[ ] Glaze", "[x] Glaze");
        let cut = &ticked[..ticked.find("ors\n").unwrap()];
        let workspace = with_writes(name, REPAIR, &[PLAN, cut]);
        assert_eq!(workspace.get(name), PLAN);
        workspace.run("salvage --all").ok();
        assert_eq!(workspace.get(name), ticked);
    }
}

#[test]
fn a_rejected_write_that_is_an_earlier_version_may_be_a_rewind() {
    let workspace = Workspace::known();
    workspace.hook("SessionStart");
    save(
        &workspace,
        ".reversa/state.json",
        &state(json!({"later": 1})),
    );
    workspace.hook("PostToolUse");
    workspace.write(STATE);
    let told = workspace.hook("PostToolUse");
    assert!(
        told.contains("the user's own rewind") && told.contains("accept 3"),
        "{told}"
    );
    assert!(!told.contains("broke these rules"), "{told}");
    assert!(workspace.run("show 3").ok().contains("your own rewind"));
    assert!(workspace.run("status").out.contains("your own rewind"));

    workspace.write(state(json!({"other": 1})));
    assert!(!workspace.hook("PostToolUse").contains("rewind"));
}

#[test]
fn a_loss_that_is_committed_before_any_guard_looks_is_still_listed() {
    let workspace = with_writes("plan.md", "", &[PLAN]).in_git();
    workspace.run("watch --once").ok();
    workspace.put("plan.md", without(&["clay"]));
    workspace.commit("less");
    workspace.run("watch --once").ok();
    assert_eq!(missing(&workspace), ["Order more clay"]);

    let workspace = with_feature(&without(&["Glaze", "floors"])).in_git();
    workspace.run("watch --once").ok();
    workspace.git("rm -rq specs").ok();
    workspace.run("watch --once").ok();
    assert_eq!(missing(&workspace), ["Order more clay"]);
}

#[test]
fn an_undo_is_not_taken_for_a_write_that_was_cut_off() {
    let first = "- [ ] Fire the kiln\n- [ ] Glaze the pot";
    let workspace = with_writes(
        "plan.md",
        "",
        &[first, &format!("{first}s\nIn blue.\n"), first],
    );
    assert_eq!(workspace.events(), "baseline accepted accepted");
}

#[test]
fn status_waits_for_the_verdict_on_a_file_that_has_just_shrunk() {
    let workspace = with_feature(PLAN);
    let guard = workspace.start("watch");
    eventually("it is guarded", || workspace.run("status").code == 0);
    workspace.put(TASKS, without(&["clay", "all."]));
    assert_eq!(missing(&workspace), ["Order more clay"], "{}", guard.log());
}
