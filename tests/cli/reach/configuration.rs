//! The line of tools, and what `setup` adds to it.

use super::*;

#[test]
fn one_line_names_the_tools_and_covers_files_that_come_later() {
    let workspace = project();
    workspace.put(".specify/memory/constitution.md", "# Rules\n");
    workspace.set_up();
    let text = workspace.get("stateguard.toml");
    let settings = Vec::from_iter(
        text.lines()
            .filter(|line| line.starts_with(char::is_alphabetic)),
    );
    assert_eq!(
        settings[0],
        r#"tools = ["spec-kit", "instructions", "notes"]"#
    );
    assert!(
        settings.len() == 2 && settings[1].starts_with("on_violation = \"repair\""),
        "{text}"
    );

    workspace.put("specs/001-cart/tasks.md", TODO);
    workspace.put("AGENTS.md", "# Rules\n");
    assert_eq!(
        workspace.guarded_names(),
        ["AGENTS.md", "TODO.md", "constitution.md", "tasks.md"]
    );
    assert!(
        workspace
            .run("status --json")
            .json_lines()
            .iter()
            .all(|file| file["on_violation"] == "repair")
    );
}

#[test]
fn setup_offers_a_new_tool_and_other_open_tasks_once() {
    let workspace = project();
    workspace.set_up();
    workspace.put(".kiro/specs/uploads/tasks.md", TODO);
    workspace.put("docs/launch.md", TODO);
    workspace.put("docs/done.md", "- [x] Open the shop\n");
    workspace.put(".github/pull_request_template.md", TODO);
    workspace.put("templates/feature.md", TODO);
    workspace.put(".gitignore", "private\n");
    workspace.put("private/job-search.md", TODO);
    let preview = workspace.run("setup --dry-run --no-service").ok();
    assert!(
        preview.contains("for their open tasks: docs/launch.md\n"),
        "{preview}"
    );
    assert_eq!(workspace.guarded_names(), ["TODO.md"]);

    workspace.set_up();
    assert_eq!(
        workspace.guarded_names(),
        ["TODO.md", "launch.md", "tasks.md"]
    );
    workspace.run("remove docs/launch.md TODO.md").ok();
    assert!(workspace.set_up().contains("There is nothing to change"));
    assert_eq!(workspace.guarded_names(), ["tasks.md"]);
}

#[test]
fn a_long_configuration_keeps_its_tables_and_gains_its_tool() {
    let workspace = project();
    workspace.put(".specify/memory/constitution.md", "# Rules\n");
    let old = "# Ours.\n\n[[file]]\npath = \"specs/*/tasks.md\"\npreset = \"spec-kit-tasks\"\noptional = true\non_violation = \"repair\"\n";
    workspace.put("stateguard.toml", old);
    workspace.run("approve").ok();
    workspace.set_up();
    let text = workspace.get("stateguard.toml");
    assert!(
        text.ends_with(old)
            && text.starts_with(
                "tools = [\"spec-kit\", \"instructions\", \"notes\"]\non_violation = \"repair\"\n"
            ),
        "{text}"
    );
    assert_eq!(workspace.guarded_names(), ["TODO.md", "constitution.md"]);
}

#[test]
fn a_table_outranks_its_tool_and_has_the_common_remedy() {
    let workspace = project();
    let table = "[[file]]\npath = \"TODO.md\"\nlevels = { task-removed = \"reject\" }\n";
    workspace.put(
        "stateguard.toml",
        format!("tools = [\"notes\"]\non_violation = \"repair\"\n{table}"),
    );
    workspace.run("add").ok();
    workspace.replace(
        "TODO.md",
        "- [ ] Take payments\n- [ ] Refund an order\n",
        "- [x] Take payments\n",
    );
    assert_eq!(
        workspace.get("TODO.md"),
        TODO.replace("[ ] Take", "[x] Take")
    );
}

#[test]
fn no_configuration_reaches_out_of_the_project() {
    let workspace = project();
    for (text, error) in [
        (
            "tools = [\"claude-code\"]",
            "there is no tool `claude-code`",
        ),
        (
            "tools = [\"spec-kat\"]",
            "line 1: there is no tool `spec-kat`; use one of spec-kit",
        ),
        (
            "tools = [\"backlog\"]\nfolders = { backlog = \"../home\" }",
            "bad path",
        ),
        ("[[file]]\npreset = \"claude-memory\"", "has no `path`"),
        ("[[file]]\npath = \"~/.claude/plans/*.md\"", "bad path"),
    ] {
        workspace.put("stateguard.toml", text);
        workspace.run("approve").fails(2, error);
    }
}

#[test]
fn setup_follows_a_folder_that_has_since_been_moved() {
    let workspace = project();
    workspace.set_up();
    workspace.put(
        ".claude/settings.json",
        r#"{"plansDirectory": "./work/plans"}"#,
    );
    workspace.set_up();
    workspace.put("work/plans/quiet-otter.md", "# Ledger\n");
    assert_eq!(workspace.guarded_names(), ["TODO.md", "quiet-otter.md"]);
    workspace.look();
    assert!(workspace.set_up().contains("There is nothing to change"));
}
