//! Each row of `fixtures/presets.jsonl` is a write that a tool makes, or an accident, with its verdict.

use super::*;

fn verdict(row: &Value) -> &'static str {
    let workspace = Workspace::empty();
    let write = |files: &Value| {
        for (name, text) in files.as_object().unwrap() {
            if let Some(text) = text.as_str() {
                workspace.put(name, text);
                continue;
            }
            let path = workspace.path(name);
            std::fs::remove_file(&path).unwrap();
            for folder in path
                .ancestors()
                .skip(1)
                .take_while(|folder| *folder != workspace.root)
            {
                std::fs::remove_dir(folder).ok();
            }
        }
    };
    write(&row["before"]);
    workspace.run("init").ok();
    assert!(
        workspace
            .get("stateguard.toml")
            .contains(&row["tool"].to_string()),
        "{}",
        row["about"]
    );
    workspace.look();
    write(&row["after"]);
    workspace.look();
    if workspace
        .log()
        .iter()
        .any(|entry| entry["event"] == "rejected")
    {
        "violation"
    } else if workspace.run("status").out.contains("work is missing") {
        "loss"
    } else {
        "update"
    }
}

#[test]
fn each_write_gets_its_verdict() {
    let rows = include_str!("../../fixtures/presets.jsonl").lines();
    let rows = Vec::from_iter(rows.map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let wrong = |rows: &[Value]| {
        let verdicts = rows.iter().map(|row| (row, verdict(row)));
        let wrong = verdicts.filter(|(row, verdict)| row["verdict"] != *verdict);
        Vec::from_iter(
            wrong.map(|(row, verdict)| format!("{}: {} {verdict}", row["tool"], row["about"])),
        )
    };
    let wrong = std::thread::scope(|scope| {
        let threads = Vec::from_iter(rows.chunks(15).map(|rows| scope.spawn(|| wrong(rows))));
        Vec::from_iter(
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap()),
        )
    });
    assert_eq!(wrong, [""; 0]);
}

#[test]
#[cfg(unix)]
fn a_link_between_instruction_files_is_guarded_once() {
    let workspace = project();
    workspace.put("AGENTS.md", "# Rules\n\nPrices are whole cents.\n");
    std::os::unix::fs::symlink("AGENTS.md", workspace.path("CLAUDE.md")).unwrap();
    workspace.put("../dotfiles/GEMINI.md", "# Mine\n");
    std::os::unix::fs::symlink("../dotfiles/GEMINI.md", workspace.path("GEMINI.md")).unwrap();
    workspace.set_up();
    assert_eq!(workspace.guarded_names(), ["AGENTS.md", "TODO.md"]);

    let empty = json!({"file_path": workspace.path("CLAUDE.md"), "content": ""});
    assert!(
        workspace
            .claude("PreToolUse", "one", "Write", empty)
            .contains("deny")
    );
    workspace.put("CLAUDE.md", "");
    workspace.look();
    assert!(
        workspace.get("CLAUDE.md").contains("whole cents")
            && workspace.path("CLAUDE.md").is_symlink()
    );
    assert_eq!(workspace.guarded_names(), ["AGENTS.md", "TODO.md"]);
}

#[test]
#[cfg(unix)]
fn instructions_that_move_behind_a_link_lose_nothing() {
    let workspace = project();
    workspace.put("CLAUDE.md", "# Rules\n\nPrices are whole cents.\n");
    workspace.set_up();
    workspace.rename("CLAUDE.md", "AGENTS.md");
    std::os::unix::fs::symlink("AGENTS.md", workspace.path("CLAUDE.md")).unwrap();
    workspace.look();
    assert!(!workspace.run("status").out.contains("missing"));
    assert_eq!(workspace.guarded_names(), ["AGENTS.md", "TODO.md"]);
}

#[test]
fn a_checklist_in_the_instructions_is_not_the_next_step() {
    let workspace = project();
    workspace.put("TODO.md", "# Work\n\n- [x] Add the basket\n");
    workspace.put(
        "CLAUDE.md",
        "# Before a release\n\n- [ ] Bump the version\n",
    );
    workspace.set_up();
    assert!(!workspace.run("brief").ok().contains("CLAUDE.md"));
}

#[test]
fn a_plan_that_gives_way_to_the_next_is_pinned_under_its_title() {
    let workspace = project();
    let first =
        "# Ledger migration\n\n- [x] Copy every invoice across\n- [x] Compare monthly totals\n";
    workspace.put("PLAN.md", first);
    workspace.set_up();
    workspace.put("PLAN.md", "# Screens\n\n- [ ] Label the search box\n");
    workspace.look();
    assert!(!workspace.run("status").out.contains("missing"));
    let backups = workspace.run("backups PLAN.md").ok();
    assert!(
        backups.contains("pinned: Ledger migration, before"),
        "{backups}"
    );
}

#[test]
fn reversas_writer_may_save_its_own_progress_as_a_subagent() {
    let workspace = Workspace::known();
    for (patch, warnings) in [
        (json!({"redator_progress": {"done": 1}}), 0),
        (json!({"redator_progress": {"done": 2}, "note": 1}), 1),
    ] {
        let input = json!({"file_path": workspace.path(FILE), "content": state(patch.clone())});
        let payload = json!({"hook_event_name": "PreToolUse", "session_id": "one", "agent_id": "writer", "cwd": workspace.root, "tool_name": "Write", "tool_input": input});
        Run::of(&mut workspace.command("hook claude"), &payload.to_string()).ok();
        workspace.write(state(patch));
        workspace.look();
        let last = workspace.log().pop().unwrap();
        assert_eq!(
            (
                &last["writer"]["subagent"],
                last["warnings"].as_array().unwrap().len()
            ),
            (&json!("writer"), warnings)
        );
    }
}

#[test]
fn finished_work_may_be_pruned_or_give_way() {
    let workspace = project();
    let review =
        "## Review\n\n".to_owned() + &"The session check compared the wrong field.\n".repeat(9);
    workspace.put(
        "tasks/todo.md",
        format!("# Fix login\n\n- [x] Patch it\n\n{review}"),
    );
    workspace.set_up();
    workspace.replace(
        "TODO.md",
        "- [ ] Refund",
        "- [ ] Print labels\n- [ ] Refund",
    );
    workspace.tick("TODO.md", "Print");
    workspace.tick("TODO.md", "Take");
    workspace.put("TODO.md", "# Work\n\n- [ ] Refund an order\n");
    workspace.put("tasks/todo.md", "# Dark mode\n\n- [ ] Pick colours\n");
    workspace.look();
    let status = workspace.run("status").out;
    assert!(!status.contains("missing"), "{status}");
}
