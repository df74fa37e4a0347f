//! `hooks install` and `hooks uninstall`, the commands that they write, and what `doctor` says.

use std::{collections::BTreeMap, path::PathBuf};

use super::*;

const AGENTS: &str = "claude codex gemini opencode cursor copilot antigravity cline kiro windsurf devin amazon-q qwen aider roo";

fn install_all(workspace: &Workspace) -> Run {
    let agents = AGENTS.replace(' ', " --agent ");
    workspace.run(&format!(
        "hooks install --json --mcp --instructions --agent {agents}"
    ))
}

/// Every file and folder of the workspace.
fn contents(workspace: &Workspace) -> BTreeMap<PathBuf, Option<String>> {
    let paths = walkdir::WalkDir::new(&workspace.root).into_iter();
    paths
        .map(|entry| entry.unwrap().into_path())
        .map(|path| (path.clone(), std::fs::read_to_string(path).ok()))
        .collect()
}

fn read_json(workspace: &Workspace, file: &str) -> Value {
    serde_json::from_str(&workspace.get(file)).unwrap()
}

#[test]
fn install_keeps_what_is_there_and_uninstall_leaves_it_as_it_was() {
    let theirs = "{\r\n\t// Reversa's own\r\n\t\"hooks\": {\r\n\t\t\"PreToolUse\": [\r\n\t\t\t{ \"matcher\": \"Write\", \"hooks\": [{ \"type\": \"command\", \"command\": \"node policy.mjs\" }] }\r\n\t\t]\r\n\t},\r\n\t\"model\": \"any\"\r\n}\r\n";
    let workspace = Workspace::new().with("PATH", "");
    workspace.put(".claude/settings.json", theirs);
    [
        "GEMINI.md",
        "opencode.json",
        ".cursorrules",
        ".codex/config.toml",
    ]
    .into_iter()
    .for_each(|trace| workspace.put(trace, ""));
    assert_eq!(
        workspace
            .run("hooks install --json")
            .json()
            .as_array()
            .unwrap()
            .len(),
        5
    );
    let installed = workspace.get(".claude/settings.json");
    assert!(
        installed.contains("// Reversa's own")
            && installed.contains("policy.mjs")
            && installed.matches("hook claude").count() == 7
    );
    assert!(
        workspace
            .get(".gemini/settings.json")
            .contains("\"timeout\": 15000")
    );
    assert!(!workspace.run("hooks install --json").ok().contains("true"));
    assert!(
        workspace
            .run("doctor")
            .out
            .contains("Codex silently skips hooks")
    );

    workspace.run("hooks uninstall").ok();
    assert_eq!(workspace.get(".claude/settings.json"), theirs);
    assert!(
        [
            ".codex/hooks.json",
            ".cursor/hooks.json",
            ".opencode/plugins/stateguard.js"
        ]
        .iter()
        .all(|file| !workspace.path(file).exists())
    );
}

#[test]
fn install_refuses_a_file_that_it_cannot_parse() {
    let workspace = Workspace::new();
    for broken in ["{\"a\": 1 \"b\": 2}", "[]", "{\"hooks\": []}"] {
        workspace.put(".gemini/settings.json", broken);
        workspace
            .run("hooks install --agent claude --agent gemini")
            .fails(2, "nothing was changed");
        assert!(
            workspace.get(".gemini/settings.json") == broken && !workspace.path(".claude").exists()
        );
    }
}

#[test]
#[cfg(unix)]
fn the_installed_command_runs_and_survives_a_missing_program() {
    let workspace = Workspace::new();
    workspace.run("hooks install --agent gemini").ok();
    let settings: Value = serde_json::from_str(&workspace.get(".gemini/settings.json")).unwrap();
    let command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    let payload = json!({"hook_event_name": "SessionStart", "cwd": workspace.root}).to_string();
    let run = |workspace: &Workspace| {
        Run::of(workspace.program("/bin/sh").args(["-c", command]), &payload).ok()
    };
    assert!(run(&workspace).contains("Next step"));
    assert_eq!(run(&workspace.with("PATH", "/nowhere")), "");
}

#[test]
fn every_part_of_every_agent_comes_and_goes_without_a_trace() {
    let workspace = Workspace::new();
    for (file, text) in [
        (
            ".aider.conf.yml",
            "# Ours.\nlint-cmd:\n  - \"json: jq .\" # strict\nmodel: any\n",
        ),
        (
            ".codex/config.toml",
            "# Ours.\nmodel = \"any\"\n\n[mcp_servers.docs]\ncommand = \"docs\"\n",
        ),
        (
            ".mcp.json",
            "{\n\t\"mcpServers\": {\n\t\t\"docs\": { \"command\": \"docs\" }\n\t}\n}\n",
        ),
        (".windsurfrules", "Be brief.\r\nNo line end"),
        (".roorules", "Be brief.\n"),
    ] {
        workspace.put(file, text);
    }
    let before = contents(&workspace);
    install_all(&workspace).ok();
    let installed = contents(&workspace);
    assert!(!install_all(&workspace).ok().contains("\"changed\":true"));
    assert_eq!(contents(&workspace), installed);

    let server = json!({"command": "stateguard", "args": ["mcp"], "env": {"STATEGUARD_HOME": workspace.home}});
    let gemini = read_json(&workspace, ".gemini/settings.json");
    assert_eq!(gemini["mcpServers"], json!({"stateguard": server}));
    assert!(gemini["hooks"].is_object(), "two parts share this file");
    let rules = workspace.get(".roorules");
    assert!(
        rules.starts_with("Be brief.\n\n<!-- stateguard:begin -->\n")
            && rules.ends_with(":end -->\n")
    );
    assert!(!workspace.path("CLAUDE.md").exists(), "it can be told");
    assert!(
        workspace
            .get(".aider.conf.yml")
            .ends_with("\"json: jq .\" # strict\nmodel: any\n")
    );

    workspace.run("hooks uninstall --mcp --instructions").ok();
    assert_eq!(contents(&workspace), before);
}

#[test]
fn what_is_not_ours_is_refused_and_nothing_changes() {
    for (file, text, cause) in [
        (
            ".mcp.json",
            r#"{"mcpServers": {"stateguard": {"command": "mine"}}}"#,
            "another server",
        ),
        (
            ".roorules",
            "<!-- stateguard:begin -->\nMine.\n",
            "with no `<!-- stateguard:end -->`",
        ),
        (
            ".cline/plugins/stateguard.js",
            "// Mine.\n",
            "stateguard did not write it",
        ),
        // This shows only when the file is written, so those before it must be undone.
        (".kiro", "A file where a folder is needed.", "cannot write"),
        (
            ".aider.conf.yml",
            "lint-cmd: {a: 1}\n",
            "its `lint-cmd` is not an array",
        ),
    ] {
        let workspace = Workspace::new();
        workspace.put(file, text);
        let before = contents(&workspace);
        install_all(&workspace).fails(2, cause);
        assert_eq!(contents(&workspace), before);
    }
}

#[test]
#[cfg(unix)]
fn instructions_do_not_follow_a_link_out_of_the_workspace() {
    let workspace = Workspace::new();
    workspace.put("../notes", "Mine.");
    std::os::unix::fs::symlink("../notes", workspace.path(".roorules")).unwrap();
    install_all(&workspace).fails(2, "it leads out of the workspace");
    assert_eq!(workspace.get("../notes"), "Mine.");
}

#[test]
fn installing_again_adds_missing_hooks_and_keeps_the_users_timeouts() {
    let workspace = Workspace::new();
    let old = json!([{"hooks": [{"type": "command", "command": "stateguard hook claude || true", "timeout": 40}]}]);
    let events = [
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "SessionStart",
        "PreCompact",
    ];
    let hooks: Value = events
        .into_iter()
        .map(|event| (event, old.clone()))
        .collect();
    workspace.put(".claude/settings.json", json!({"hooks": hooks}).to_string());
    workspace
        .run("doctor")
        .fails(1, "some of Claude Code's hooks are missing");

    for shell in ["sh", "powershell", "sh"] {
        workspace
            .run(&format!("hooks install --agent claude --shell {shell}"))
            .ok();
        let text = workspace.get(".claude/settings.json");
        let ending = if shell == "sh" { "|| true" } else { "; exit 0" };
        let counts =
            ["hook claude", ending, "\"timeout\":40"].map(|words| text.matches(words).count());
        assert_eq!(counts, [7, 7, 5], "{text}");
    }
}

#[test]
fn agents_are_found_by_their_signs_and_by_reversas_engines() {
    let workspace = Workspace::new().with("PATH", "");
    workspace.write(state(
        json!({"engines": ["antigravity", "github-copilot", "unheard-of", 7]}),
    ));
    workspace.put(".clinerules", "");
    let installed = workspace.run("hooks install --json").json();
    let agents: Vec<_> = installed
        .as_array()
        .unwrap()
        .iter()
        .map(|row| &row["agent"])
        .collect();
    assert_eq!(agents, ["copilot", "antigravity", "cline"]);
}

#[test]
fn a_users_hooks_follow_a_moved_folder() {
    let workspace = Workspace::new();
    let moved = workspace.top.join("moved");
    for (agent, variable, file) in [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        (
            "opencode",
            "XDG_CONFIG_HOME",
            "opencode/plugins/stateguard.js",
        ),
    ] {
        let workspace = workspace.clone().with(variable, moved.to_str().unwrap());
        workspace
            .run(&format!("hooks install --user --agent {agent}"))
            .ok();
        assert!(moved.join(file).is_file(), "{agent}");
    }
}

#[test]
fn doctor_says_what_each_agent_can_do() {
    let workspace = Workspace::new();
    install_all(&workspace).ok();
    let report = workspace.run("doctor --full").ok();
    let lines = report
        .lines()
        .filter_map(|line| line.split_once(" hooks  "));
    let sentences: Vec<_> = lines
        .map(|(_, rest)| rest.trim().split(". ").next().unwrap())
        .collect();
    insta::assert_snapshot!(sentences.join("\n"), @r"
    Claude Code has its hooks, so bad edits are refused, and it hears of any write that is undone
    Codex has its hooks, so bad edits are refused, and it hears of any write that is undone
    Gemini CLI has its hooks, so bad edits are refused, and it hears of any write that is undone
    OpenCode has its hooks, so bad edits are refused, and it hears of any write that is undone
    Cursor has its hooks, so bad edits are refused, and it hears of any write that is undone
    Copilot has its hooks, so bad edits are refused, and it hears of any write that is undone
    Antigravity has its hooks, so bad edits are refused, and it hears of any write that is undone
    Cline has its hooks, so bad edits are refused, and it hears of any write that is undone
    Kiro has its hooks, so bad edits are refused, but it does not hear of a write that is undone
    Windsurf has its hooks, so bad edits are refused, but it does not hear of a write that is undone
    Devin has its hooks, so bad edits are refused, and it hears of any write that is undone
    Amazon Q has its hooks, so bad edits are refused, but it does not hear of a write that is undone
    Qwen Code has its hooks, so bad edits are refused, and it hears of any write that is undone
    Aider has its hooks, so it hears of any write that is undone, but bad edits are not refused
    Roo Code runs no hooks, so bad edits are not refused, and it does not hear of a write that is undone
    ");
}

/// Installs Kiro's and Gemini CLI's hooks from a folder with an awkward name, and runs them as the
/// agents do: with the program whole, then broken, then gone.
#[cfg(unix)]
fn only_a_denial_blocks(shell: &str, program: &str, flags: &[&str]) {
    let mut workspace = Workspace::new();
    let copy = workspace.top.join("Ana's (x86) files/stateguard");
    std::fs::create_dir(copy.parent().unwrap()).unwrap();
    // A copy that this process wrote could still be open in another test's child, and not run.
    Run::of(
        workspace.program("cp").arg(&workspace.binary).arg(&copy),
        "",
    )
    .ok();
    let home = workspace.top.join("a $home; of mine");
    let mut installer = workspace.program(&copy);
    installer.args([
        "hooks", "install", "--agent", "kiro", "--agent", "gemini", "--shell", shell,
    ]);
    Run::of(installer.env("STATEGUARD_HOME", &home), "").ok();
    workspace = workspace
        .with("POWERSHELL_TELEMETRY_OPTOUT", "1")
        .with("POWERSHELL_UPDATECHECK", "Off");
    workspace = workspace.with("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");

    let kiro = read_json(&workspace, ".kiro/hooks/stateguard.json")["hooks"][0]["action"].take();
    let gemini =
        read_json(&workspace, ".gemini/settings.json")["hooks"]["BeforeTool"][0]["hooks"][0].take();
    let run = |hook: &Value, event: &str, tool: &str| {
        let input = json!({"path": FILE, "text": "{}", "file_path": FILE, "content": "{}"});
        let payload = json!({"hook_event_name": event, "tool_name": tool, "tool_input": input});
        let mut command = workspace.program(program);
        Run::of(
            command.args(flags).arg(hook["command"].as_str().unwrap()),
            &payload.to_string(),
        )
    };
    run(&kiro, "PreToolUse", "fs_write").fails(2, "stateguard refused this change");
    assert_eq!(run(&kiro, "PreToolUse", "read").ok(), "");
    assert_eq!(
        run(&gemini, "BeforeTool", "write_file").json()["decision"],
        "deny"
    );
    assert!(home.join("files").exists() && !workspace.home.join("files").exists());

    let nothing_blocks = || {
        run(&kiro, "PreToolUse", "fs_write").ok();
        run(&gemini, "BeforeTool", "write_file").ok();
    };
    let copy = home.join("program-copy/stateguard");
    workspace.put("broken", "#!/bin/sh\nexit 2\n");
    Run::of(workspace.program("cp").arg("broken").arg(&copy), "").ok();
    nothing_blocks();
    std::fs::remove_file(&copy).unwrap();
    nothing_blocks();
}

#[test]
#[cfg(unix)]
fn only_a_denial_blocks_in_sh() {
    only_a_denial_blocks("sh", "sh", &["-c"]);
}

#[test]
#[cfg(unix)]
fn only_a_denial_blocks_in_powershell() {
    if needs_program("pwsh") {
        only_a_denial_blocks("powershell", "pwsh", &["-NoProfile", "-Command"]);
    }
}
