//! `stateguard mcp` with real clients: the MCP Inspector, and agents that have no hooks.

use super::*;

/// Runs the Inspector's command line on the server, and returns the result that it prints.
fn inspect(workspace: &Workspace, era: &str, flags: &[&str]) -> Value {
    let tools = std::env::var("STATEGUARD_TOOLS").expect("run this through tests/real-tools.sh");
    let programs = format!("{tools}/inspector/node_modules/.bin");
    let home = format!("STATEGUARD_HOME={}", workspace.home.display());
    let mut command = workspace.program(format!("{programs}/node"));
    command
        .arg(format!("{programs}/mcp-inspector"))
        .args([
            "--cli",
            "stateguard",
            "mcp",
            "-e",
            &home,
            "--protocol-era",
            era,
        ])
        .args(flags);
    serde_json::from_str(&Run::of(&mut command, "").ok()).unwrap()
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn the_inspector_accepts_the_schemas_and_calls_every_tool() {
    for era in ["legacy", "modern"] {
        let workspace = Workspace::new();
        let listed = inspect(&workspace, era, &["--method", "tools/list", "--strict"]);
        for tool in listed["tools"].as_array().unwrap() {
            let name = tool["name"].as_str().unwrap();
            let mut flags = vec!["--method", "tools/call", "--tool-name", name];
            if name == "apply" {
                flags.extend(["--tool-arg", r#"patch={"project": "store"}"#]);
            }
            assert_eq!(inspect(&workspace, era, &flags)["isError"], false);
        }
        let state = workspace.value();
        assert_eq!(
            [&state["project"], &state["phase"]],
            ["store", "interpretacao"]
        );
        assert_eq!(workspace.pins(), [workspace.read()]);
    }
}

/// `tools` are the agent's names for `read` and `apply`.
fn reads_and_writes(agent: &'static str, workspace: &Workspace, tools: [&'static str; 2]) {
    let [read, apply] = tools;
    let version = &workspace.shell(&format!("sha256sum {FILE}")).ok()[..16];
    let apply = |patch: Value| {
        call(
            apply,
            json!({"patch": patch.to_string(), "version": version}),
        )
    };
    let read_arguments = match agent {
        "gemini" => json!({"wait_for_previous": true}),
        _ => json!({}),
    };
    let turns = vec![
        call(read, read_arguments),
        apply(json!({"user_name": null})),
        apply(json!({"project": "store"})),
        apply(json!({"project": "too late"})),
    ];

    let heard = converse(agent, workspace, turns, false);
    for words in [
        &format!("Version: {version}"),
        "stateguard refused this change",
        "Saved .reversa/state.json",
        "no longer has the version that was read",
    ] {
        assert!(heard.contains(words), "the model never saw {words:?}");
    }
    assert_eq!(workspace.read(), STATE.replace("\"shop\"", "\"store\""));
    assert!(workspace.run("log").ok().contains(&format!(" via {agent}")));
}

const SERVERS: &str =
    r#"{"mcpServers": {"stateguard": {"command": "stateguard", "args": ["mcp"]}}}"#;

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn claude() {
    let workspace = Workspace::new();
    workspace.put(".mcp.json", SERVERS);
    let settings =
        json!({"enableAllProjectMcpServers": true, "permissions": {"allow": ["mcp__stateguard"]}});
    workspace.put("../home/.claude/settings.json", settings.to_string());
    reads_and_writes(
        "claude",
        &workspace,
        ["mcp__stateguard__read", "mcp__stateguard__apply"],
    );
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn codex() {
    let workspace = Workspace::new();
    let server = json!({
        "command": "stateguard", "args": ["mcp"], "env_vars": ["STATEGUARD_HOME"],
        "default_tools_approval_mode": "approve",
    });
    let settings = json!({"mcp_servers": {"stateguard": server}});
    workspace.put(".codex/config.toml", toml::to_string(&settings).unwrap());
    reads_and_writes(
        "codex",
        &workspace,
        ["mcp__stateguard/read", "mcp__stateguard/apply"],
    );
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn gemini() {
    let workspace = Workspace::new();
    workspace.put(".gemini/settings.json", SERVERS);
    reads_and_writes(
        "gemini",
        &workspace,
        ["mcp_stateguard_read", "mcp_stateguard_apply"],
    );
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn opencode() {
    let workspace = Workspace::new();
    let settings =
        json!({"mcp": {"stateguard": {"type": "local", "command": ["stateguard", "mcp"]}}});
    workspace.put("opencode.json", settings.to_string());
    reads_and_writes(
        "opencode",
        &workspace,
        ["stateguard_read", "stateguard_apply"],
    );
}
