//! The plugin, installed from this checkout in each agent that takes it.

use super::*;

const MARKETPLACE: &str = env!("CARGO_MANIFEST_DIR");

/// An agent's program, with no telemetry and no check for updates.
fn program(agent: &str, workspace: &Workspace) -> Command {
    let tools = std::env::var("STATEGUARD_TOOLS").expect("run this through tests/real-tools.sh");
    let processor = if cfg!(target_arch = "aarch64") {
        "arm64"
    } else {
        "x64"
    };
    let program = match agent {
        "claude" => format!("@anthropic-ai/claude-code-linux-{processor}/claude"),
        _ => format!(".bin/{agent}"),
    };
    let mut command = workspace.program("timeout");
    command.args(["180", &format!("{tools}/node_modules/{program}")]);
    command.env("TMPDIR", &workspace.home).envs([
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("COPILOT_OFFLINE", "true"),
        ("COPILOT_AUTO_UPDATE", "false"),
    ]);
    command
}

fn install(agent: &str, workspace: &Workspace) {
    let verb = if agent == "codex" { "add" } else { "install" };
    for words in [
        &["marketplace", "add", MARKETPLACE][..],
        &[verb, "stateguard@stateguard"],
    ] {
        Run::of(program(agent, workspace).arg("plugin").args(words), "").ok();
    }
}

fn rename_project(tool: &'static str) -> Turn {
    call(tool, json!({"patch": r#"{"project": "store"}"#}))
}

#[track_caller]
fn assert_renamed_by(client: &str, workspace: &Workspace) {
    assert_eq!(workspace.read(), STATE.replace("\"shop\"", "\"store\""));
    let log = workspace.run("log").ok();
    assert!(log.contains(&format!(" via {client}")), "{log}");
}

#[track_caller]
fn assert_denied(heard: &str, workspace: &Workspace) {
    assert!(
        heard.contains("stateguard refused this change"),
        "the reason reached the model"
    );
    assert!(
        !workspace.events().contains("rejected"),
        "the edit never reached the disk"
    );
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn the_plugin_and_its_marketplace_are_valid() {
    let workspace = Workspace::empty();
    for folder in [MARKETPLACE, &format!("{MARKETPLACE}/packaging/plugin")] {
        let words = ["plugin", "validate", "--strict", folder];
        Run::of(program("claude", &workspace).args(words), "").ok();
    }
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn claude_gets_the_hooks_the_server_and_the_skill() {
    let workspace = Workspace::new();
    let settings = json!({"permissions": {"allow": ["mcp__plugin_stateguard_stateguard"]}});
    workspace.put("../home/.claude/settings.json", settings.to_string());
    install("claude", &workspace);
    let mut turns = bad_edit("claude", &workspace.path(FILE));
    turns.push(rename_project("mcp__plugin_stateguard_stateguard__apply"));

    let heard = converse("claude", &workspace, turns, false);
    assert_denied(&heard, &workspace);
    assert_renamed_by("claude-code", &workspace);
    assert!(
        heard.contains("stateguard:stateguard"),
        "the skill is offered"
    );
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn codex_gets_the_hooks_the_server_and_the_skill() {
    let workspace = Workspace::new();
    let mut turns = bad_edit("codex", &workspace.path(FILE));
    turns.push(rename_project("mcp__stateguard/apply"));
    let model = Model::start("codex", turns);
    // This writes Codex's settings afresh, so it comes before anything that adds to them.
    let mut codex = launch("codex", &workspace, &model.url, false);
    let file = "../home/.codex/config.toml";
    let settings = workspace
        .get(file)
        .replace("plugins = false", "plugins = true")
        + "[plugins.\"stateguard@stateguard\".mcp_servers.stateguard]\n\
           default_tools_approval_mode = \"approve\"\n";
    workspace.put(file, settings);
    install("codex", &workspace);

    Run::of(&mut codex, "Carry on.").ok();
    let heard = model.last_request();
    assert_denied(&heard, &workspace);
    assert_renamed_by("codex-mcp-client", &workspace);
    assert!(
        heard.contains("stateguard:stateguard"),
        "the skill is offered"
    );
}

/// Returns the last request that the model got.
fn converse_with_copilot(workspace: &Workspace, turn: Turn) -> String {
    install("copilot", workspace);
    let model = Model::start("copilot", vec![turn]);
    let mut copilot = program("copilot", workspace);
    copilot
        .args(["--allow-all-tools", "-p", "Carry on."])
        .env("COPILOT_PROVIDER_BASE_URL", format!("{}/v1", model.url))
        .env("COPILOT_MODEL", "mock");
    Run::of(&mut copilot, "").ok();
    model.last_request()
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn copilot_gets_the_server_and_the_skill() {
    let workspace = Workspace::new();
    let heard = converse_with_copilot(&workspace, rename_project("stateguard-apply"));
    assert_renamed_by("copilot-cli", &workspace);
    assert!(heard.contains("ticking a task"), "the skill is offered");
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn copilot_gets_the_hooks() {
    let workspace = Workspace::new();
    let edit = json!({"path": workspace.path(FILE), "old_str": NAME, "new_str": ""});
    let heard = converse_with_copilot(&workspace, call("edit", edit));
    assert_denied(&heard, &workspace);
    assert_eq!(workspace.read(), STATE);
}
