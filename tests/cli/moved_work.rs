//! Work that has moved to another file, or a file that has moved, is not lost.

use std::fs;

use serde_json::json;

use crate::{
    recover::{save, with_writes},
    suspicions::{PLAN, SPEC, TASKS, missing, with_feature, without},
    workspace::*,
};

fn events_of(workspace: &Workspace, file: &str) -> String {
    let log = workspace
        .run(&format!("log --json --file {file}"))
        .json_lines();
    Vec::from_iter(log.iter().map(|entry| entry["event"].as_str().unwrap())).join(" ")
}

#[test]
fn a_task_that_goes_to_another_file_is_not_lost_whichever_is_saved_first() {
    for is_added_first in [true, false] {
        let workspace = with_writes("plan.md", "", &[PLAN]);
        let add = || workspace.put("docs/later.md", "# Later\n\n* Order more clay (in May)\n");
        is_added_first.then(add);
        let report = save(&workspace, "plan.md", &without(&["clay"]));
        assert_eq!(report.contains("warning"), !is_added_first, "{report}");
        add();
        assert_eq!(missing(&workspace), [""; 0]);
    }
}

#[test]
fn a_salvage_brings_back_only_the_tasks_that_did_not_move() {
    let workspace = with_writes("plan.md", "", &[PLAN]);
    workspace.put("later.md", "- [ ] Glaze every pot\n");
    save(
        &workspace,
        "plan.md",
        &without(&["Glaze", "blue", "floors"]),
    );
    assert_eq!(missing(&workspace), ["Sweep floors"]);
    workspace.run("salvage").ok();
    assert_eq!(workspace.get("plan.md"), without(&["Glaze", "blue"]));
}

#[test]
fn a_copy_that_nobody_meant_as_a_move_hides_no_loss() {
    let quoted = format!("The agent read:\n\n```md\n{PLAN}```\n");
    let workspace = with_feature(PLAN);
    workspace.put("specs/002/tasks.md", PLAN);
    workspace.run("watch --once").ok();
    save(&workspace, TASKS, &PLAN.replace("# Plan", "# The plan"));
    save(&workspace, TASKS, PLAN);
    for (name, text) in [
        (
            "specs/002/tasks.md",
            &*PLAN.replace("[ ] Sweep", "[x] Sweep"),
        ),
        ("specs/001/tasks.md.bak", PLAN),
        ("chat.md", &quoted),
        (".history/tasks.md", PLAN),
        ("worktree/tasks.md", PLAN),
        ("worktree/.git", "gitdir: elsewhere"),
    ] {
        workspace.put(name, text);
    }
    save(&workspace, TASKS, &without(&["clay"]));
    assert_eq!(missing(&workspace), ["Order more clay"]);
}

#[test]
fn text_that_is_split_off_into_other_files_is_not_lost() {
    let section = |topic: &str| {
        format!("## {topic}\n\nAll about {topic}, at some length.\nAnd more on {topic}.\n")
    };
    let notes = ["Kilns", "Glazes", "Clay"].map(section).concat();
    let workspace = with_writes("NOTES.md", "", &[&notes]);
    for topic in ["Kilns", "Glazes", "Clay"] {
        workspace.put(&format!("docs/{topic}.md"), section(topic));
    }
    assert!(!save(&workspace, "NOTES.md", "See docs.\n").contains("warning"));
}

#[test]
fn a_renamed_file_keeps_its_history_and_its_guard() {
    for has_guard in [false, true] {
        let workspace = with_writes("plan.md", "", &[PLAN, &without(&["clay"])]);
        let _guard = has_guard.then(|| workspace.watch());
        workspace.rename("plan.md", "docs/roadmap.md");
        if !has_guard {
            workspace.run("watch --once").ok();
        }
        let file = || workspace.status().map(|status| status["file"].clone());
        eventually("the new name is guarded", || {
            file() == Some(json!(workspace.path("docs/roadmap.md")))
        });
        assert_eq!(
            events_of(&workspace, "docs/roadmap.md"),
            "baseline accepted moved"
        );
        assert_eq!(missing(&workspace), ["Order more clay"]);

        workspace.put("docs/roadmap.md", "");
        if !has_guard {
            workspace.run("watch --once").fails(1, "file-emptied");
        }
        eventually("it is restored", || {
            workspace.get("docs/roadmap.md") == without(&["clay"])
        });
        workspace.run("salvage --all").ok();
        assert_eq!(workspace.get("docs/roadmap.md"), PLAN);
        assert!(!workspace.path("plan.md").exists());
    }
}

#[test]
fn a_file_may_get_its_name_back_and_the_name_that_it_left_stays_guarded() {
    let workspace = with_writes("plan.md", "", &[PLAN]);
    for [from, to] in [["plan.md", "todo.md"], ["todo.md", "plan.md"]] {
        workspace.rename(from, to);
        workspace.run("watch --once").ok();
    }
    assert_eq!(events_of(&workspace, "plan.md"), "baseline moved moved");
    workspace.rename("plan.md", "todo.md");
    workspace.run("watch --once").ok();
    save(&workspace, "plan.md", "- [ ] Something else\n");
    assert_eq!(workspace.run("status --json").json_lines().len(), 2);
}

#[test]
fn a_renamed_folder_keeps_its_histories_and_an_edit_on_the_way_is_judged() {
    let workspace = with_feature(PLAN);
    workspace.rename("specs/001", "specs/001-shop");
    workspace.put("specs/001-shop/tasks.md", without(&["clay"]));
    for _ in 0..2 {
        workspace.run("watch --once").ok();
    }
    assert_eq!(
        events_of(&workspace, "specs/001-shop/spec.md"),
        "baseline moved"
    );
    assert_eq!(
        events_of(&workspace, "specs/001-shop/tasks.md"),
        "baseline moved accepted"
    );
    assert_eq!(missing(&workspace), ["Order more clay"]);
}

#[test]
fn what_was_saved_under_the_new_name_before_the_rename_was_noticed_stays_in_its_history() {
    let workspace = with_feature(PLAN);
    workspace.rename("specs/001", "specs/002");
    for plan in [PLAN.to_owned(), PLAN.replace("[ ] Sweep", "[x] Sweep")] {
        workspace.put("specs/002/tasks.md", plan);
        workspace.run("watch --once --file specs/002/tasks.md").ok();
    }
    workspace.run("watch --once").ok();
    assert_eq!(
        events_of(&workspace, "specs/002/tasks.md"),
        "baseline moved accepted accepted"
    );
    workspace.run("restore 3 --file specs/002/tasks.md").ok();
    assert_eq!(workspace.get("specs/002/tasks.md"), PLAN);
}

#[test]
fn an_archived_folder_is_neither_lost_nor_guarded() {
    let workspace = with_feature(PLAN);
    workspace.rename("specs/001", "archive/001");
    let report = workspace.run("watch --once").ok();
    assert!(
        report.contains("it has moved to") && !report.contains("warning"),
        "{report}"
    );
    fs::remove_dir_all(workspace.path("archive")).unwrap();
    workspace.run("watch --once").ok();
    assert_eq!(missing(&workspace), [""; 0]);
    assert!(!workspace.path(SPEC).exists());
}

#[cfg(unix)]
#[test]
fn state_is_put_back_if_it_was_only_copied_and_not_if_it_was_renamed() {
    let workspace = with_writes("s.json", "", &[r#"{"round": 3}"#]);
    fs::copy(workspace.path("s.json"), workspace.path("copy.json")).unwrap();
    fs::write(workspace.path("copy.json"), workspace.get("s.json")).unwrap();
    fs::remove_file(workspace.path("s.json")).unwrap();
    workspace.run("watch --once").fails(1, "file-deleted");

    workspace.rename("s.json", "state.json");
    workspace.run("watch --once").ok();
    assert!(!workspace.path("s.json").exists());
    workspace.put("state.json", "{}");
    workspace.run("watch --once").fails(1, "field-removed");
}

#[test]
fn a_file_that_is_renamed_to_a_backup_is_as_good_as_deleted() {
    let workspace = with_writes("s.json", "", &[r#"{"round": 3}"#]);
    workspace.rename("s.json", "s.json.bak");
    workspace.run("watch --once").fails(1, "file-deleted");

    let workspace = with_writes("plan.md", "", &[PLAN]);
    workspace.rename("plan.md", "plan.md.bak");
    workspace.run("watch --once").ok();
    save(&workspace, "plan.md", &without(&["clay"]));
    assert_eq!(missing(&workspace), ["Order more clay"]);
}

#[test]
fn a_file_that_another_is_moved_onto_keeps_its_own_history() {
    let workspace = with_feature(PLAN);
    workspace.rename(SPEC, TASKS);
    workspace.run(&format!("watch --once --file {SPEC}")).ok();
    workspace.run("watch --once").ok();
    assert_eq!(events_of(&workspace, TASKS), "baseline accepted");
    assert_eq!(
        missing(&workspace)[..3],
        ["Glaze every pot", "Sweep floors", "Order more clay"]
    );
}

#[test]
fn a_task_has_not_moved_to_a_transcript_or_to_a_file_that_always_had_it() {
    let workspace = with_feature(PLAN);
    save(&workspace, "specs/002/tasks.md", PLAN);
    save(
        &workspace,
        "specs/002/tasks.md",
        &PLAN.replace("[ ] Sweep", "[x] Sweep"),
    );
    workspace.put(".aider.chat.history.md", PLAN);
    save(&workspace, TASKS, &without(&["clay"]));
    assert_eq!(missing(&workspace), ["Order more clay"]);
}

#[test]
fn a_record_has_not_moved_to_a_note_that_names_it() {
    let tasks = |titles: &[&str]| {
        json!(Vec::from_iter(
            titles
                .iter()
                .map(|title| json!({"title": title, "done": false}))
        ))
        .to_string()
    };
    let workspace = with_writes(
        "tasks.json",
        "",
        &[&tasks(&["Fire the kiln", "Order more clay"])],
    );
    workspace.put("notes.md", "# Next\n\n- Order more clay\n");
    save(&workspace, "tasks.json", &tasks(&["Fire the kiln"]));
    assert_eq!(missing(&workspace), ["Order more clay"]);
}

#[test]
fn a_pause_agrees_with_status_about_an_archived_file() {
    let workspace = with_feature(PLAN);
    save(&workspace, TASKS, &without(&["clay"]));
    workspace.rename("specs/001", "archive/001");
    workspace.run("watch --once").ok();
    assert_eq!(missing(&workspace), ["Order more clay"]);
    workspace.run("brief --pause").fails(1, "missing");
    assert!(
        workspace
            .run("salvage --all")
            .err
            .contains("was taken away")
    );
    workspace.run("salvage --dismiss").ok();
    assert!(workspace.run("brief --pause").ok().contains("All is saved"));

    let workspace = with_writes("s.json", "main = true", &[r#"{"round": 3}"#]);
    workspace.rename("s.json", "archive/s.json");
    assert!(workspace.run("brief --pause").ok().contains("All is saved"));
}
