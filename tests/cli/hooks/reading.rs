//! Hooks know which version each conversation has read, so an old copy cannot overwrite newer work.

use super::*;
use crate::recover::with_writes;

const PLAN: &str = "plan.md";

/// Each character is the mark of one task.
fn plan(marks: &str) -> String {
    let tasks = [
        "Fire the kiln",
        "Glaze every pot",
        "Sweep floors",
        "Order more clay",
    ];
    let lines = marks
        .chars()
        .zip(tasks)
        .map(|(mark, task)| format!("- [{mark}] {task}\n"));
    format!("# Plan\n\n{}\nThat is all.\n", lines.collect::<String>())
}

struct Agent<'a>(&'a Workspace, &'a str);

impl Agent<'_> {
    /// Returns the reason if the call is denied, and otherwise what the agent is told after it.
    fn calls(&self, mut call: Value, effect: impl FnOnce()) -> Result<String, String> {
        call["session_id"] = self.1.into();
        if let Some(denial) = hook(self.0, "claude", "PreToolUse", call.clone()) {
            return Err(denial.to_string());
        }
        effect();
        let told = hook(self.0, "claude", "PostToolUse", call);
        Ok(told.map(|told| told.to_string()).unwrap_or_default())
    }

    fn reads(&self) {
        let read = tool("Read", json!({"file_path": self.0.path(PLAN)}));
        self.calls(read, || ()).unwrap();
    }

    fn writes(&self, marks: &str) -> Result<String, String> {
        let write = tool("Write", json!({"file_path": PLAN, "content": plan(marks)}));
        self.calls(write, || self.0.put(PLAN, plan(marks)))
    }

    fn runs(&self, command: &str) -> String {
        let effect = || {
            let before = self.0.log().len();
            let text = self.0.get(PLAN);
            self.0.shell(command).ok();
            if self.0.get(PLAN) != text && self.0.status().unwrap()["guarded"] == true {
                eventually("the guard has judged it", || self.0.log().len() > before);
            }
        };
        self.calls(tool("Bash", json!({"command": command})), effect)
            .unwrap()
    }

    fn copies(&self, marks: &str) -> String {
        self.0.put("draft", plan(marks));
        self.runs("cp draft plan.md")
    }
}

/// Ana has read the plan, and then Bo has ticked its first task.
fn after_bo_has_ticked(keys: &str, test: impl Fn(&Workspace, Agent, Agent)) {
    for has_guard in [false, true] {
        let workspace = with_writes(PLAN, keys, &[&plan("    ")]);
        let _guard = has_guard.then(|| workspace.watch());
        let (ana, bo) = (Agent(&workspace, "ana"), Agent(&workspace, "bo"));
        ana.reads();
        bo.runs("cat ./plan.md");
        assert_eq!(bo.writes("x   "), Ok(String::new()));
        test(&workspace, ana, bo);
    }
}

#[test]
fn an_old_copy_is_denied_until_its_writer_has_read_the_file() {
    after_bo_has_ticked("", |workspace, ana, _| {
        let denial = ana.writes(" x  ").unwrap_err();
        assert!(
            denial.contains("unread-change") && denial.contains("Fire the kiln"),
            "{denial}"
        );
        assert_eq!(workspace.get(PLAN), plan("x   "));
        ana.reads();
        ana.writes("    ").unwrap();
        assert_eq!(workspace.get(PLAN), plan("    "));
    });
}

#[test]
fn an_old_copy_that_was_saved_is_merged_each_time() {
    for keys in ["", "on_violation = 'repair'"] {
        after_bo_has_ticked(keys, |workspace, ana, _| {
            let told = ana.copies(" x  ");
            assert!(
                told.contains("unread-change") && told.contains("Fire the kiln"),
                "{told}"
            );
            assert_eq!(workspace.get(PLAN), plan("xx  "));
            ana.copies(" xx ");
            assert_eq!(workspace.get(PLAN), plan("xxx "));
        });
    }
}

#[test]
fn an_edit_in_place_is_left_alone() {
    after_bo_has_ticked("", |workspace, ana, _| {
        let told = ana.runs("sed 's/. . Sweep/[x] Sweep/' plan.md > new && mv new plan.md");
        assert_eq!((told, workspace.get(PLAN)), (String::new(), plan("x x ")));
    });
}

#[test]
fn a_precise_edit_does_not_count_as_reading_what_others_changed() {
    after_bo_has_ticked("", |workspace, ana, _| {
        let edit = json!({"file_path": PLAN, "old_string": "[ ] Sweep", "new_string": "[x] Sweep"});
        ana.calls(tool("Edit", edit), || workspace.put(PLAN, plan("x x ")))
            .unwrap();
        ana.writes("  xx").unwrap_err();
        ana.writes("x xx").unwrap();
    });
}

#[test]
fn a_writer_may_take_back_its_own_work() {
    after_bo_has_ticked("", |workspace, _, bo| {
        bo.writes("xx  ").unwrap();
        bo.writes(" x  ").unwrap();
        assert_eq!(workspace.get(PLAN), plan(" x  "));
    });
}

#[test]
fn talk_of_the_file_and_a_namesake_are_no_reading() {
    after_bo_has_ticked("", |_, ana, _| {
        let todo = tool(
            "TodoWrite",
            json!({"todos": [{"content": "Update plan.md"}]}),
        );
        ana.calls(todo, || ()).unwrap();
        ana.runs("cat other/plan.md || true");
        ana.writes(" x  ").unwrap_err();
    });
}

#[test]
fn a_writer_of_whom_nothing_is_known_is_not_held_to_a_version() {
    after_bo_has_ticked("", |workspace, _, _| {
        Agent(workspace, "new").writes("    ").unwrap();
        assert_eq!(workspace.get(PLAN), plan("    "));
    });
}

#[test]
fn the_rule_can_be_turned_off_and_rests_while_the_guard_only_observes() {
    for keys in [
        "levels = { unread-change = 'off' }",
        "on_violation = 'observe'",
    ] {
        after_bo_has_ticked(keys, |workspace, ana, _| {
            ana.writes("    ").unwrap();
            assert_eq!(workspace.get(PLAN), plan("    "));
        });
    }
}

#[test]
fn a_comment_that_its_writer_has_not_read_is_kept_too() {
    let plan = |note: &str, status: &str| {
        format!(
            "tasks:\n  - title: Fire the kiln\n{note}    status: pending\n  - title: Sweep floors\n    status: {status}\n"
        )
    };
    let note = "    # It takes two days.\n";
    let workspace = with_writes("plan.yaml", "", &[&plan("", "pending")]);
    let ana = Agent(&workspace, "ana");
    ana.runs("cat plan.yaml");
    crate::recover::save(&workspace, "plan.yaml", &plan(note, "pending"));
    workspace.put("draft", plan("", "done"));
    assert!(
        ana.runs("cp draft plan.yaml")
            .contains("It takes two days.")
    );
    assert_eq!(workspace.get("plan.yaml"), plan(note, "done"));
}

#[test]
fn a_command_that_works_on_the_present_file_may_undo_what_it_has_not_been_shown() {
    after_bo_has_ticked("", |workspace, ana, _| {
        ana.runs("sed 's/.x. Fire/[ ] Fire/' plan.md > new && mv new plan.md");
        assert_eq!(workspace.get(PLAN), plan("    "));
    });
}

#[test]
fn a_persons_edit_is_not_taken_for_that_of_a_command_that_only_reads() {
    after_bo_has_ticked("", |workspace, ana, _| {
        let diff = tool("Bash", json!({"command": "git diff plan.md"}));
        ana.calls(diff, || workspace.put(PLAN, plan("    ")))
            .unwrap();
        assert_eq!(workspace.get(PLAN), plan("    "));
    });
}

#[test]
fn listing_the_file_is_no_reading_and_a_glob_is() {
    after_bo_has_ticked("", |_, ana, _| {
        ana.runs("ls -l plan.md; wc -l plan.md");
        ana.writes("    ").unwrap_err();
        ana.runs("cat *.md");
        ana.writes("    ").unwrap();
    });
}

#[test]
fn a_value_that_both_changed_stays_and_the_other_is_listed() {
    let task =
        |status: &str| format!(r#"{{"tasks":[{{"id":1,"title":"Ship","status":"{status}"}}]}}"#);
    let workspace = with_writes("s.json", "", &[&task("pending")]);
    let ana = Agent(&workspace, "ana");
    ana.runs("cat s.json");
    crate::recover::save(&workspace, "s.json", &task("done"));
    let write = tool(
        "Write",
        json!({"file_path": "s.json", "content": task("review")}),
    );
    assert!(ana.calls(write, || ()).unwrap_err().contains("1 Ship"));
    workspace.put("draft", task("review"));
    ana.runs("cp draft s.json");
    assert_eq!(workspace.get("s.json"), task("done"));
    assert_eq!(
        workspace.status().unwrap()["missing"][0]["items"][0]["value"],
        "\"review\""
    );
}

#[test]
fn a_log_that_is_overwritten_twice_gains_both_lines() {
    let log = "# Progress\n## Day 1\n- did the login page\n- its tests pass\n";
    let workspace = with_writes("progress.txt", "on_violation = 'repair'", &[log]);
    let ana = Agent(&workspace, "ana");
    ana.runs("cat progress.txt");
    for line in ["- did cart", "- did search"] {
        ana.runs(&format!("echo '{line}' > progress.txt"));
        workspace.run("salvage").ok();
    }
    assert_eq!(
        workspace.get("progress.txt"),
        format!("{log}- did cart\n- did search\n")
    );
}
