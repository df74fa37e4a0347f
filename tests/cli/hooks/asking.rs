//! A hook denies a call that would cause a loss once, and lets it go ahead if it is repeated.

use super::*;
#[cfg(unix)]
use crate::suspicions::{TASKS, with_feature};
use crate::{
    recover::with_writes,
    suspicions::{PLAN, missing, without},
};

fn said(workspace: &Workspace, event: &str, call: &Value) -> String {
    let reply = hook(workspace, "claude", event, call.clone());
    reply.map(|reply| reply.to_string()).unwrap_or_default()
}

fn write(content: &str) -> Value {
    tool("Write", json!({"file_path": "plan.md", "content": content}))
}

fn bash(command: &str) -> Value {
    tool("Bash", json!({ "command": command }))
}

#[test]
fn a_confirmed_loss_is_shown_to_the_person_and_not_told_to_that_agent() {
    let workspace = with_writes("plan.md", "", &[PLAN]);
    let (shorter, other) = (without(&["clay"]), json!({"session_id": "two"}));
    said(&workspace, "PreToolUse", &other);
    let question = said(&workspace, "PreToolUse", &write(&shorter));
    for words in ["deny", "Order more clay", "same call again"] {
        assert!(question.contains(words), "{question}");
    }
    // A model does not repeat itself to the letter.
    let again = write(&(shorter + "\n"));
    assert_eq!(said(&workspace, "PreToolUse", &again), "");
    workspace.put("plan.md", again["tool_input"]["content"].as_str().unwrap());
    assert_eq!(said(&workspace, "PostToolUse", &again), "");
    assert_eq!(said(&workspace, "Stop", &json!({})), "");
    assert_eq!(missing(&workspace), ["Order more clay"]);
    assert!(said(&workspace, "PostToolUse", &other).contains("Order more clay"));
}

#[test]
fn an_answer_covers_only_the_loss_that_was_asked_about_and_only_once() {
    let workspace = with_writes("plan.md", "", &[PLAN]);
    let is_denied =
        |content: &str| said(&workspace, "PreToolUse", &write(content)).contains("deny");
    let (shorter, shortest) = (without(&["clay"]), without(&["clay", "floors"]));
    assert!(is_denied(&shorter) && is_denied(&shortest) && !is_denied(&shortest));
    workspace.put("plan.md", &shortest);
    said(&workspace, "PostToolUse", &write(&shortest));
    workspace.run("salvage").ok();
    assert!(is_denied(&shortest));
}

#[test]
fn two_sets_of_hooks_both_deny_one_call_and_both_let_the_next_through() {
    let workspace = with_writes("plan.md", "", &[PLAN]);
    let mut call = write(&without(&["clay"]));
    for (id, is_denied) in [("a", true), ("a", true), ("b", false), ("b", false)] {
        call["tool_use_id"] = id.into();
        assert_eq!(
            said(&workspace, "PreToolUse", &call).contains("deny"),
            is_denied
        );
    }
    assert_eq!(workspace.events(), "baseline denied");
}

#[test]
fn text_that_a_hook_saw_whole_is_not_cut_off() {
    let workspace = with_writes("plan.md", "", &["# Notes on the kiln\nStep: 12\nHot\n"]);
    let shorter = "# Notes on the kiln\nStep: 1";
    assert_eq!(said(&workspace, "PreToolUse", &write(shorter)), "");
    workspace.put("plan.md", shorter);
    assert_eq!(said(&workspace, "PostToolUse", &write(shorter)), "");
    assert_eq!(workspace.get("plan.md"), shorter);
}

#[test]
fn a_precise_edit_is_not_denied_and_its_loss_is_told_once() {
    let workspace = with_writes("plan.md", "", &[PLAN]);
    let edit =
        json!({"file_path": "plan.md", "old_string": "- [ ] Order more clay\n", "new_string": ""});
    let edit = tool("Edit", edit);
    assert_eq!(said(&workspace, "PreToolUse", &edit), "");
    workspace.put("plan.md", without(&["clay"]));
    assert!(said(&workspace, "PostToolUse", &edit).contains("Order more clay"));
    assert_eq!(said(&workspace, "PostToolUse", &bash("ls")), "");
    assert_eq!(said(&workspace, "Stop", &json!({})), "");
}

#[test]
fn nothing_is_asked_if_the_work_has_been_moved_or_the_guard_is_suspended() {
    let workspace = with_writes("plan.md", "", &[PLAN]);
    workspace.put("later.md", "- [ ] Order more clay\n");
    assert_eq!(
        said(&workspace, "PreToolUse", &write(&without(&["clay"]))),
        ""
    );
    workspace.run("suspend").ok();
    assert_eq!(said(&workspace, "PreToolUse", &write("Done.\n")), "");
}

#[cfg(unix)]
#[test]
fn a_plain_removal_or_overwrite_in_a_shell_is_asked_about() {
    let overwrite = format!("cat > {TASKS} <<'EOF'\n{}EOF", without(&["clay"]));
    for command in ["rm -rf specs", "cd specs/001 && rm *.md", &overwrite] {
        let workspace = with_feature(PLAN);
        let call = bash(command);
        let question = said(&workspace, "PreToolUse", &call);
        assert!(
            question.contains("deny") && question.contains("Order more clay"),
            "{question}"
        );
        assert_eq!(said(&workspace, "PreToolUse", &call), "");
        workspace.shell(command).ok();
        assert_eq!(said(&workspace, "PostToolUse", &call), "", "{command}");
        assert!(missing(&workspace).contains(&"Order more clay".into()));
    }
}

#[cfg(unix)]
#[test]
fn a_removal_that_no_hook_foresaw_is_told_and_that_of_finished_work_is_neither() {
    let workspace = with_feature(PLAN);
    let call = bash("find specs -delete");
    assert_eq!(said(&workspace, "PreToolUse", &call), "");
    workspace.shell("find specs -delete").ok();
    let told = said(&workspace, "PostToolUse", &call);
    assert!(
        told.contains("Order more clay") && told.contains("stateguard salvage "),
        "{told}"
    );

    let workspace = with_feature(&PLAN.replace("[ ]", "[x]"));
    assert_eq!(said(&workspace, "PreToolUse", &bash("rm -r specs/001")), "");
}
