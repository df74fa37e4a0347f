//! Claude Code's memory, plans and task lists, which are in the home folder.

use super::*;

const PLAN: &str = "../home/.claude/plans/quiet-otter.md";

fn memory(workspace: &Workspace, name: &str) -> String {
    let project = workspace
        .top
        .join("shop")
        .to_str()
        .unwrap()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    format!("../home/.claude/projects/{project}/memory/{name}")
}

/// It insists if it is only asked.
fn write(workspace: &Workspace, name: &str, content: &str) {
    let input = json!({"file_path": workspace.top.join(name.trim_start_matches("../")), "content": content});
    assert!((0..2).any(|_| {
        !workspace
            .claude("PreToolUse", "one", "Write", input.clone())
            .contains("deny")
    }));
    workspace.put(name, content);
    workspace.claude("PostToolUse", "one", "Write", input);
}

fn stores(workspace: &Workspace) -> usize {
    workspace.home.join("files").read_dir().unwrap().count()
}

#[test]
fn an_audit_leaves_them_out() {
    let workspace = project();
    workspace.put(
        &memory(&workspace, "testing.md"),
        "Tests use a real database.\n",
    );
    workspace.set_up();
    assert_eq!(
        workspace.run("audit").ok(),
        "1 commit judged, 0 rejected.\n"
    );
}

#[test]
fn a_lost_memory_is_on_the_projects_screen_and_comes_back() {
    let workspace = project();
    let testing = memory(&workspace, "testing.md");
    workspace.put(&testing, "Tests use a real database.\n");
    workspace.put(
        "../home/.claude/projects/-other/memory/MEMORY.md",
        "Not ours.\n",
    );
    let preview = workspace.run("setup --dry-run --no-service").ok();
    assert!(
        preview.contains("guard Claude Code's memory of this project, in "),
        "{preview}"
    );
    workspace.set_up();
    assert_eq!(workspace.guarded_names(), ["TODO.md", "testing.md"]);

    std::fs::remove_file(workspace.path(&testing)).unwrap();
    workspace.look();
    let status = workspace.run("status").out;
    assert!(
        status.contains("claude-code: memory/testing.md deleted"),
        "{status}"
    );
    assert!(
        workspace
            .run("log --grep database")
            .ok()
            .contains("memory/testing.md")
    );
    workspace.follow(&status, "salvage").ok();
    assert_eq!(workspace.get(&testing), "Tests use a real database.\n");

    workspace.run("setup --yes --no-service --no-memory").ok();
    assert_eq!(workspace.guarded_names(), ["TODO.md"]);
}

#[test]
fn the_daemon_guards_a_memory_that_is_made_later() {
    let workspace = project();
    workspace.set_up();
    let daemon = workspace.start("daemon");
    let index = memory(&workspace, "MEMORY.md");
    daemon.says("guarding");
    workspace.put(&index, "- Prices are whole cents\n");
    eventually("the backup", || {
        workspace.run("log").out.contains("memory/MEMORY.md")
    });
    std::fs::remove_dir_all(workspace.path(&index).parent().unwrap()).unwrap();
    eventually("the deletion", || {
        workspace.run("log").out.contains("dormant")
    });
    let status = workspace.run("status").out;
    workspace.follow(&status, "salvage").ok();
    assert_eq!(workspace.get(&index), "- Prices are whole cents\n");
}

#[test]
fn only_the_users_own_settings_move_the_memory() {
    let workspace = project();
    let moved_to = |name: &str| json!({"autoMemoryDirectory": format!("~/{name}")}).to_string();
    workspace.put("../home/private/diary.md", "Dear diary\n");
    workspace.put("../home/kept/MEMORY.md", "Prices are whole cents.\n");
    workspace.put("../home/.claude/settings.json", moved_to("kept"));
    workspace.put(".claude/settings.json", moved_to("private"));
    workspace.put(".claude/settings.local.json", moved_to("private"));
    workspace.commit("settings");
    workspace.set_up();
    assert_eq!(workspace.guarded_names(), ["MEMORY.md", "TODO.md"]);
}

#[test]
fn a_plan_belongs_to_the_project_that_writes_it_even_from_a_worktree() {
    let workspace = project();
    workspace.put("../home/.claude/plans/of-another.md", TODO);
    workspace.set_up();
    workspace.git("worktree add -q ../side -b side").ok();
    let side = workspace.at("side");
    write(
        &side,
        PLAN,
        "# Ledger\n- [x] Copy invoices\n- [ ] Drop the old table\n",
    );
    write(&side, PLAN, "# Screens\n- [ ] Label the search box\n");
    write(
        &side,
        &memory(&workspace, "MEMORY.md"),
        "Prices are whole cents.\n",
    );
    let status = workspace.run("status").out;
    assert!(
        status.contains("plans/quiet-otter.md lost") && status.contains("Drop the old table"),
        "{status}"
    );
    assert!(workspace.run("log").ok().contains("memory/MEMORY.md"));
    assert!(!workspace.guarded_names().contains(&"of-another.md".into()));
}

#[test]
fn a_task_list_is_in_the_timeline_and_its_clean_up_stands() {
    let workspace = project();
    workspace.set_up();
    let file = "../home/.claude/tasks/one/1.json";
    for (tool, status) in [("TaskCreate", "pending"), ("TaskUpdate", "completed")] {
        workspace.put(
            file,
            json!({"id": "1", "subject": "Weigh the glaze", "status": status}).to_string(),
        );
        workspace.claude("PostToolUse", "one", tool, json!({}));
    }
    assert!(
        workspace
            .run("log")
            .ok()
            .contains("ticked \"1 Weigh the glaze\"")
    );
    write(&workspace, PLAN, TODO);
    workspace.delete("../home/.claude/tasks/one");
    std::fs::remove_file(workspace.path(PLAN)).unwrap();
    workspace.look();
    let status = workspace.run("status").out;
    assert!(
        !status.contains("missing") && !workspace.path(PLAN).exists(),
        "{status}"
    );
    workspace.run(&format!("restore {PLAN}")).ok();
    assert_eq!(workspace.get(PLAN), TODO);
}

#[test]
fn the_stores_of_old_task_lists_do_not_pile_up() {
    let workspace = project();
    workspace.set_up();
    let before = stores(&workspace);
    for session in 0..14 {
        let folder = format!("../home/.claude/tasks/s{session}");
        workspace.put(
            &format!("{folder}/1.json"),
            r#"{"id": "1", "subject": "Fire", "status": "pending"}"#,
        );
        workspace.claude(
            "PostToolUse",
            &format!("s{session}"),
            "TaskCreate",
            json!({}),
        );
        workspace.delete(&folder);
    }
    assert_eq!(stores(&workspace), before + 10);
}

#[test]
fn undoing_setup_lets_go_of_them() {
    let workspace = project();
    workspace.set_up();
    workspace.run("setup --undo --yes").ok();
    let before = stores(&workspace);
    write(&workspace, PLAN, TODO);
    write(&workspace, &memory(&workspace, "MEMORY.md"), TODO);
    assert_eq!(stores(&workspace), before);
}

#[test]
fn a_project_that_has_moved_keeps_its_old_memory_and_gains_the_new() {
    let workspace = project();
    workspace.put(&memory(&workspace, "old.md"), "Prices are whole cents.\n");
    workspace.set_up();
    let moved = workspace.at("shop2");
    std::fs::rename(&workspace.root, &moved.root).unwrap();
    moved.run("status");
    moved.claude("SessionStart", "one", "", json!({}));
    moved.put(
        &memory(&moved, "new.md").replace("shop/", "shop2/"),
        "Glaze is weighed.\n",
    );
    assert_eq!(moved.guarded_names(), ["TODO.md", "new.md", "old.md"]);
    moved.look();
    assert!(moved.set_up().contains("There is nothing to change"));
}

#[test]
fn an_open_task_that_goes_from_its_list_is_a_loss_and_a_finished_one_is_not() {
    let workspace = project();
    workspace.set_up();
    let tasks = [
        ("1", "Weigh the glaze", "completed"),
        ("2", "Fire the kiln", "pending"),
    ];
    let file = |id| format!("../home/.claude/tasks/one/{id}.json");
    for (id, subject, status) in tasks {
        workspace.put(
            &file(id),
            json!({"id": id, "subject": subject, "status": status}).to_string(),
        );
    }
    workspace.claude("PostToolUse", "one", "TaskCreate", json!({}));
    for (id, ..) in tasks {
        std::fs::remove_file(workspace.path(&file(id))).unwrap();
    }
    workspace.look();
    let status = workspace.run("status").out;
    assert!(
        status.contains("Fire the kiln") && !status.contains("glaze"),
        "{status}"
    );
    workspace.follow(&status, "salvage").ok();
    assert!(workspace.path(&file("2")).exists() && !workspace.path(&file("1")).exists());
}
