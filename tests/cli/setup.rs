//! `stateguard setup`. No real service manager is on the `PATH` of these tests.

use std::{collections::BTreeMap, fs, path::Path};

use serde_json::{Value, json};

use crate::workspace::*;

const SETTINGS: &str = ".claude/settings.local.json";

/// A project in git that uses Claude Code, on a computer with no service manager and no agent.
fn project() -> Workspace {
    let workspace = Workspace::new().in_git_if_installed();
    workspace.put(SETTINGS, "{\r\n\t\"model\": \"any\"\r\n}");
    isolated(workspace)
}

fn isolated(workspace: Workspace) -> Workspace {
    let workspace = workspace.with_bare_path();
    workspace.with_first_on_path(workspace.binary.parent().unwrap())
}

/// Every file and folder below `top`, with its mode and bytes.
fn tree(top: &Path) -> BTreeMap<String, (fs::Permissions, Vec<u8>)> {
    let entry = |entry: walkdir::DirEntry| {
        let mode = entry.path().metadata().unwrap().permissions();
        let bytes = fs::read(entry.path()).unwrap_or_default();
        (entry.path().display().to_string(), (mode, bytes))
    };
    walkdir::WalkDir::new(top)
        .into_iter()
        .flatten()
        .map(entry)
        .collect()
}

#[track_caller]
fn assert_same(top: &Path, before: &BTreeMap<String, (fs::Permissions, Vec<u8>)>) {
    let now = tree(top);
    let names = now.keys().chain(before.keys());
    let different: Vec<_> = names
        .filter(|name| now.get(*name) != before.get(*name))
        .collect();
    assert!(different.is_empty(), "{different:?}");
}

fn value(workspace: &Workspace, file: &str) -> Value {
    serde_json::from_str(&workspace.get(file)).unwrap()
}

#[test]
fn in_a_container_the_hooks_protect_the_file() {
    let workspace = project();
    let said = workspace.transcript(&["setup --yes"]);
    insta::assert_snapshot!(regex::Regex::new("projects/[^/]+").unwrap().replace(&said, "projects/-shop"), @r"
    $ stateguard setup --yes
    Project  /shop
    Files    .reversa/state.json
    Agents   Claude Code

    Setup will:
      create and approve stateguard.toml, set to repair a bad write
      guard Claude Code's memory of this project, in ~/.claude/projects/-shop/memory
      guard the plans that Claude Code writes for it, in ~/.claude/plans
      guard the task lists that Claude Code writes for it, in ~/.claude/tasks
      edit .git/info/exclude: so that git commits no path of this machine
      edit .claude/settings.local.json: hooks for claude
      create .mcp.json: MCP server for claude
      install the merge driver in this clone's git settings
      back up 1 file
      add the project to those that the daemon guards

    Tested: a bad write to a scratch file was undone.
    No daemon is running, because there is no service manager here.
      The hooks still check the files each time an agent has used a tool, and undo a bad write then.
      To have any program's bad write undone at once, keep `stateguard daemon` running.
    Claude Code: bad edits are refused, and it hears of any write that is undone.
      note: Claude Code loads a project's hooks only when started in its root; `hooks install --user` works anywhere
    hint: `stateguard status` shows where things stand, and `stateguard setup --undo` goes back
    ");
    assert_eq!(workspace.events(), "baseline");
    assert_eq!(
        workspace.git("check-attr merge .reversa/plan.md").ok(),
        ".reversa/plan.md: merge: stateguard\n"
    );

    workspace.write(CARELESS);
    assert!(workspace.hook("PostToolUse").contains("/checkpoints/scout"));
    assert_eq!(workspace.events(), "baseline rejected repaired");
}

#[test]
fn nothing_changes_without_consent() {
    let workspace = project();
    let before = tree(&workspace.top);
    let dry_run = workspace.run("setup --dry-run --yes").ok();
    assert!(dry_run.ends_with("daemon guards\n\nNothing was changed.\n"));
    workspace.run("setup").fails(2, "there is no terminal");
    assert_same(&workspace.top, &before);

    workspace.run("setup --yes").ok();
    let before = tree(&workspace.top);
    workspace.run("setup --undo --dry-run").ok();
    workspace
        .run("setup --undo")
        .fails(2, "there is no terminal");
    assert_same(&workspace.top, &before);
}

#[test]
#[cfg(unix)]
fn in_a_terminal_it_asks_once() {
    let workspace = project();
    let answer = |keys, ending| {
        let terminal = crate::unix::terminal::Terminal::open(&workspace, "stateguard setup")?;
        terminal.after("", "Go ahead?");
        terminal.after(keys, ending);
        Some(terminal.tmux("capture-pane -p -S -").ok())
    };
    let before = tree(&workspace.root);
    let Some(refused) = answer("Enter", "ended with 1") else {
        return;
    };
    assert!(refused.contains("Nothing was changed."), "{refused}");
    assert_same(&workspace.root, &before);
    let agreed = answer("y Enter", "ended with 0").unwrap();
    assert_eq!(agreed.matches("Go ahead?").count(), 1);
    assert_eq!(workspace.events(), "baseline");
}

#[test]
fn every_agent_is_set_up_once_and_undone_byte_for_byte() {
    let workspace = project();
    workspace.write(state(json!({"engines": ["codex", "aider", "roo-code"]})));
    for folder in [
        ".gemini",
        ".opencode",
        ".cursor",
        ".github/hooks",
        ".antigravity",
        ".cline",
        ".kiro",
        ".amazonq",
        ".qwen",
    ] {
        fs::create_dir_all(workspace.path(folder)).unwrap();
    }
    workspace.put(".windsurfrules", "Be brief.\r\nNo line end");
    workspace.put(".git/info/attributes", "*.png binary");
    let before = tree(&workspace.root);

    let report = workspace.run("setup --yes --json").json();
    assert_eq!(report["agents"].as_array().unwrap().len(), 15);
    assert_eq!(report["problems"], json!([]));
    for file in [".windsurfrules", ".roorules"] {
        assert!(workspace.get(file).contains("<!-- stateguard:begin -->"));
    }
    assert!(!workspace.path("CLAUDE.md").exists());
    let codex: toml::Table = workspace.get(".codex/config.toml").parse().unwrap();
    assert_eq!(
        json!(codex)["mcp_servers"]["stateguard"]["env_vars"],
        json!(["STATEGUARD_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"])
    );

    let once = tree(&workspace.top);
    let again = workspace.run("setup --json").json();
    assert_eq!(
        (&again["steps"], &again["proved"]),
        (&json!([]), &json!(true))
    );
    assert_same(&workspace.top, &once);

    workspace.run("setup --undo --yes").ok();
    assert_same(&workspace.root, &before);
    assert_eq!(workspace.backups(|_| true), [workspace.read()]);
    assert_eq!(workspace.status().unwrap()["on_violation"], "restore");
    assert_eq!(workspace.run("remove --json").json()["removed"], json!([]));
    workspace.run("setup --undo").fails(0, "nothing to undo");
}

#[test]
fn undo_goes_back_to_before_the_first_run() {
    let workspace = project();
    let before = tree(&workspace.root);
    workspace.run("setup --yes").ok();
    // From another place, the program writes other commands.
    let moved = workspace.installed_in(&workspace.top);
    moved.write(state(json!({"engines": ["codex"]})));
    moved
        .run("setup --yes")
        .fails(0, &format!("edit {SETTINGS}"));
    workspace.write(STATE);

    workspace.run("setup --undo --yes").ok();
    assert_same(&workspace.root, &before);
}

#[test]
fn undo_keeps_what_the_user_has_edited_since() {
    let workspace = project();
    workspace.run("setup --yes").ok();
    workspace.put(
        SETTINGS,
        workspace.get(SETTINGS).replace("\"any\"", "\"mine\""),
    );
    let configuration = workspace.get("stateguard.toml") + "# Mine.\n";
    workspace.put("stateguard.toml", &configuration);
    let attributes = workspace.get(".git/info/attributes") + "*.png binary\n";
    workspace.put(".git/info/attributes", attributes);
    workspace.git("config alias.mine status").ok();

    insta::assert_snapshot!(workspace.transcript(&["setup --undo --yes"]), @r"
    $ stateguard setup --undo --yes
    In /shop, undoing setup will:
      remove .mcp.json
      put .git/info/exclude back as it was
      take stateguard out of .claude/settings.local.json, and keep your edits
      keep stateguard.toml, which has been edited since
      withdraw setup's approval of stateguard.toml
      stop guarding the agents' own files
      take back the merge driver
      remove the project from those that the daemon guards

    Setup is undone. The backups are kept.
    ");
    assert_eq!(value(&workspace, SETTINGS), json!({"model": "mine"}));
    assert_eq!(workspace.get("stateguard.toml"), configuration);
    assert_eq!(workspace.get(".git/info/attributes"), "*.png binary\n");
    assert_eq!(workspace.git("config alias.mine").ok(), "status\n");
    assert_eq!(workspace.git("config merge.stateguard.driver").code, 1);
}

#[test]
fn undo_never_removes_an_edited_file() {
    let workspace = project();
    workspace.put("opencode.json", "{}");
    workspace.run("setup --yes").ok();
    let plugin = ".opencode/plugins/stateguard.js";
    let edited = workspace.get(plugin) + "// Mine.\n";
    workspace.put(plugin, &edited);
    let kept = format!("keep {plugin}, which has been edited since");
    workspace.run("setup --undo --yes").fails(0, &kept);
    assert_eq!(workspace.get(plugin), edited);
}

#[test]
fn undo_leaves_what_was_installed_by_hand() {
    let workspace = project();
    for line in ["init", "add", "hooks install", "merge-driver install"] {
        workspace.run(line).ok();
    }
    let before = tree(&workspace.root);
    workspace.run("setup --yes").ok();
    workspace.run("setup --undo --yes").ok();
    assert_same(&workspace.root, &before);
    assert_eq!(workspace.run("approve --json").json()["changed"], false);
    assert_eq!(
        workspace.run("remove --json").json()["removed"],
        json!([workspace.root])
    );
}

#[test]
fn a_cloned_configuration_is_shown_as_text_before_it_is_approved() {
    let workspace = project();
    let cloned = "# \u{9b}2J\u{202e}\n[[file]]\npreset = \"reversa\"\non_violation = \"observe\"\n";
    workspace.put("stateguard.toml", cloned);
    let shown = "Read it first:\n  | # \\u009b2J\\u202e\n  | [[file]]\n  | preset = \"reversa\"\n  \
                 | on_violation = \"observe\"\n\nSetup will:\n  approve stateguard.toml\n";
    workspace.run("setup").fails(2, shown);
    assert_eq!(workspace.status().unwrap()["on_violation"], "restore");

    assert!(workspace.run("setup --yes --json").err.contains(shown));
    assert_eq!(workspace.status().unwrap()["on_violation"], "observe");
    assert_eq!(workspace.get("stateguard.toml"), cloned);
}

#[test]
fn a_running_daemon_passes_the_test_and_keeps_no_trace_of_it() {
    let workspace = project();
    let daemon = workspace.start("daemon");
    daemon.says("guarding 0 workspaces");
    workspace
        .run("setup --yes")
        .fails(0, "was undone.\nThe daemon guards 1 file");
    daemon.says("field-removed");
    let all = workspace.run("status --all --json").json();
    assert_eq!(all.as_array().unwrap().len(), 1);
    assert_eq!(all[0]["guarded"], true);

    workspace.run("setup --undo --yes").ok();
    assert_eq!(workspace.status().unwrap()["guarded"], false);
}

#[test]
fn a_service_that_fails_is_reported_and_the_rest_is_done() {
    let workspace = project();
    let systemctl = if cfg!(windows) {
        "for %%a in (show disable daemon-reload) do if %2==%%a exit 0\necho refused >&2\nexit 1"
    } else {
        "case $2 in show|disable|daemon-reload) ;; *) echo refused >&2; exit 1;; esac"
    };
    workspace.put_script("bin/systemctl", systemctl);
    let unit = workspace
        .home
        .join(".config/systemd/user/stateguard.service");
    workspace
        .run("setup --yes --no-service")
        .fails(0, "because you gave --no-service");
    assert!(!unit.exists());

    workspace
        .run("setup --yes")
        .fails(1, "problem: the service did not start");
    assert!(unit.exists());
    workspace.run("setup --undo --yes").ok();
    assert!(!unit.exists());
}

#[test]
fn a_damaged_settings_file_is_left_out() {
    let workspace = project();
    workspace.put(SETTINGS, "{\"model\": ");
    let run = workspace.run("setup --yes");
    assert!(run.out.contains("Nothing undoes a bad write by itself"));
    run.fails(1, "problem: no hooks for claude: cannot use");
    assert_eq!(workspace.get(SETTINGS), "{\"model\": ");
    assert_eq!(workspace.events(), "baseline");
}

#[test]
fn a_run_that_fails_half_way_can_be_undone() {
    let workspace = project();
    workspace.put(".git/config.lock", "");
    let before = tree(&workspace.root);
    workspace
        .run("setup --yes")
        .fails(2, "or with --undo to go back");
    workspace.run("setup --undo --yes").ok();
    assert_same(&workspace.root, &before);
}

#[test]
fn a_file_of_no_known_tool_and_with_no_tasks_must_be_named() {
    let workspace = isolated(Workspace::empty());
    workspace.put("kiln.md", "Fire it slowly.\n");
    workspace.put("another-project/tasks.md", "- [ ] Fire the kiln\n");
    workspace
        .run("setup --yes")
        .fails(2, "found no progress file");
    fs::remove_dir_all(workspace.path("another-project")).unwrap();
    workspace.put("todo.txt", "Sweep\n");
    workspace
        .run("setup --yes --file kiln.md --file todo.txt")
        .ok();
    assert_eq!(tables(&workspace), ["kiln.md markdown", "todo.txt text"]);
    assert_eq!(workspace.events(), "baseline baseline");
}

/// The path and preset of each table in `stateguard.toml`.
fn tables(workspace: &Workspace) -> Vec<String> {
    let configuration: toml::Table = workspace.get("stateguard.toml").parse().unwrap();
    let text = |table: &toml::Value, key| table[key].as_str().unwrap().to_owned();
    let tables = configuration
        .get("file")
        .into_iter()
        .flat_map(|tables| tables.as_array().unwrap());
    tables
        .map(|table| text(table, "path") + " " + &text(table, "preset"))
        .collect()
}

#[test]
fn a_named_file_is_added_to_those_of_the_known_tools() {
    for (named, added) in [
        ("kiln.md", &["kiln.md markdown"][..]),
        ("progress.txt", &[]),
    ] {
        let workspace = isolated(Workspace::empty());
        workspace.put("prd.json", r#"{"userStories": []}"#);
        workspace.put(named, "- [ ] Fire the kiln\n");
        workspace.run(&format!("setup --yes --file {named}")).ok();
        assert_eq!(tables(&workspace), added);
        assert!(
            workspace
                .get("stateguard.toml")
                .contains("tools = [\"ralph\"")
        );
    }
}

#[test]
fn a_file_that_the_configuration_lacks_is_added_to_it() {
    let workspace = project();
    workspace.run("setup --yes").ok();
    workspace.put("notes/plan.md", "- [ ] Fire the kiln\n");
    let line = "-C notes setup --yes --file plan.md";
    workspace
        .run("setup --file ../plan.md")
        .fails(2, "is outside");
    let before = workspace.get("stateguard.toml");
    assert!(
        workspace
            .run(line)
            .ok()
            .contains("+ path = \"notes/plan.md\"")
    );
    assert!(workspace.get("stateguard.toml").starts_with(&before));
    let status = workspace.run("status --json --file notes/plan.md").json();
    assert_eq!(status["on_violation"], "repair");
    workspace.run("setup --undo --yes").ok();
    assert!(!workspace.path("stateguard.toml").exists());
}

#[test]
fn a_file_with_another_merge_driver_keeps_it() {
    for line in ["setup --yes --json", "merge-driver install --json"] {
        let workspace = project();
        fs::remove_dir_all(workspace.path(".reversa")).unwrap();
        let paths = ["log.jsonl", "runs/*.json", "later/*.jsonl", "notes/*.md"];
        let tables = paths.map(|path| format!("[[file]]\npath = '{path}'\n"));
        workspace.put("stateguard.toml", tables.concat());
        workspace.put(
            ".gitattributes",
            "*.jsonl merge=union\nruns/a.json binary\n",
        );
        for file in ["log.jsonl", "runs/a.json", "runs/b.json"] {
            workspace.put(file, "{}\n");
        }
        workspace.run("approve").ok();
        assert_eq!(
            workspace.run(line).json()["notes"],
            json!([
                "later/*.jsonl keeps its git attribute `merge=union`, so the merge driver leaves it out",
                "log.jsonl keeps its git attribute `merge=union`, so the merge driver leaves it out",
                "runs/a.json keeps its git attribute `-merge`, so the merge driver leaves it out",
            ])
        );
        assert_eq!(
            workspace.get(".git/info/attributes"),
            "/notes/*.md merge=stateguard\n/runs/b.json merge=stateguard\n"
        );
        assert_eq!(workspace.run(line).json()["changed"], false);
    }
}

#[test]
fn no_merge_driver_is_installed_if_every_file_has_another() {
    let workspace = isolated(Workspace::empty());
    workspace.put("log.jsonl", "{}\n");
    workspace.put(".gitattributes", "log.jsonl merge=union\n");
    workspace.put("stateguard.toml", "[[file]]\npath = 'log.jsonl'\n");
    let workspace = workspace.in_git();
    let note = "note: log.jsonl keeps its git attribute `merge=union`, so the merge driver leaves it out\n";
    workspace.run("setup --yes").fails(0, note);
    assert_eq!(workspace.run("merge-driver install").ok(), note);
    assert_eq!(
        workspace.git("check-attr merge log.jsonl").ok(),
        "log.jsonl: merge: union\n"
    );
    assert_eq!(workspace.git("config merge.stateguard.driver").code, 1);
}

#[test]
fn an_mcp_entry_keeps_the_arguments_that_start_the_server() {
    for (before, after) in [
        (json!(["-C", "sub", "mcp"]), json!(["-C", "sub", "mcp"])),
        (json!(["mcp", "-C", "sub"]), json!(["mcp", "-C", "sub"])),
        (json!(["status"]), json!(["mcp"])),
    ] {
        let workspace = project();
        let entry = json!({"command": "/old/stateguard", "args": before});
        let settings = json!({"mcpServers": {"stateguard": entry}});
        workspace.put(".mcp.json", settings.to_string());
        workspace.run("setup --yes").ok();
        assert_eq!(
            value(&workspace, ".mcp.json")["mcpServers"]["stateguard"],
            json!({"command": "stateguard", "args": after, "env": {"STATEGUARD_HOME": workspace.home}})
        );
    }
}

#[test]
fn the_other_lists_of_an_mcp_entry_keep_the_users_words() {
    let workspace = project();
    let entry = json!({"command": ["/old/stateguard", "-C", "sub", "mcp"]});
    workspace.put(
        "opencode.json",
        json!({"mcp": {"stateguard": entry}}).to_string(),
    );
    workspace.put(
        ".codex/config.toml",
        "[mcp_servers.stateguard]\ncommand = 'stateguard'\nenv_vars = ['TZ', 'XDG_STATE_HOME']\n",
    );
    workspace.run("setup --yes").ok();
    assert_eq!(
        value(&workspace, "opencode.json")["mcp"]["stateguard"]["command"],
        json!(["stateguard", "-C", "sub", "mcp"])
    );
    let codex: toml::Table = workspace.get(".codex/config.toml").parse().unwrap();
    assert_eq!(
        json!(codex)["mcp_servers"]["stateguard"]["env_vars"],
        json!(["TZ", "XDG_STATE_HOME", "STATEGUARD_HOME", "XDG_CONFIG_HOME"])
    );
}

fn records(workspace: &Workspace) -> usize {
    fs::read_dir(workspace.home.join("setups")).unwrap().count()
}

#[test]
fn undo_works_after_a_move() {
    let old = project();
    old.put(".cursorrules", "");
    let before = tree(&old.root);
    old.run("setup --yes").ok();
    let new = old.moved_to("new");
    new.run("setup --undo --yes").ok();
    assert_eq!(records(&new), 0);
    assert_eq!(new.added(), [""; 0]);
    assert_same(&new.moved_to("shop").root, &before);
}

#[test]
fn undo_keeps_edits_after_a_move_to_another_disk() {
    let old = project();
    old.run("setup --yes").ok();
    let new = old.copied_to("new");
    fs::remove_dir_all(&old.root).unwrap();
    new.run("stores move ../shop").ok();
    new.put(SETTINGS, new.get(SETTINGS).replace("\"any\"", "\"mine\""));
    new.run("setup --undo --yes").ok();
    assert_eq!(value(&new, SETTINGS), json!({"model": "mine"}));
    assert!(!new.path(".mcp.json").exists());
}

#[test]
fn deleting_the_stores_deletes_the_record_of_setup() {
    let workspace = project();
    workspace.run("setup --yes").ok();
    assert_eq!(records(&workspace), 1);
    fs::remove_dir_all(&workspace.root).unwrap();
    workspace.at("home").run("stores delete --yes").ok();
    assert_eq!(records(&workspace), 0);
}
