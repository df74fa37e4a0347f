//! The real agent CLIs, against a mock model. `tests/real-tools.sh` installs them and runs these with no network.

mod mcp;
mod model;
mod plugin;

use serde_json::{Value, json};

use self::model::{Model, Turn};
use super::*;

const NAME: &str = "  \"user_name\": \"Ana\",\n";

fn call(name: &'static str, arguments: Value) -> Turn {
    Turn {
        tool: name,
        arguments,
        fills_context: false,
    }
}

/// The calls that remove one field with the agent's own editing tool.
fn bad_edit(agent: &str, file: &std::path::Path) -> Vec<Turn> {
    match agent {
        "claude" => vec![
            call("Read", json!({"file_path": file})),
            call(
                "Edit",
                json!({"file_path": file, "old_string": NAME, "new_string": ""}),
            ),
        ],
        "gemini" => vec![call(
            "replace",
            json!({"file_path": FILE, "old_string": NAME, "new_string": "", "instruction": "Drop it."}),
        )],
        "codex" => vec![call(
            "apply_patch",
            format!("*** Begin Patch\n*** Update File: {FILE}\n@@\n-{NAME}*** End Patch\n").into(),
        )],
        _ => vec![
            call("read", json!({"filePath": file})),
            call(
                "edit",
                json!({"filePath": file, "oldString": NAME, "newString": ""}),
            ),
        ],
    }
}

fn shell(agent: &str, command: &str) -> Turn {
    match agent {
        "claude" => call("Bash", json!({"command": command})),
        "gemini" => call("run_shell_command", json!({"command": command})),
        "codex" => call("exec_command", json!({"cmd": command})),
        _ => call("bash", json!({"command": command})),
    }
}

/// Points the agent at the mock, and returns how to start it headless.
fn launch(agent: &str, workspace: &Workspace, url: &str, resume: bool) -> Command {
    let modules = std::env::var("STATEGUARD_TOOLS").expect("run this through tests/real-tools.sh")
        + "/node_modules";
    let processor = if cfg!(target_arch = "aarch64") {
        "arm64"
    } else {
        "x64"
    };
    let (program, flags, resuming, environment): (_, _, _, &[_]) = match agent {
        "claude" => (
            format!("@anthropic-ai/claude-code-linux-{processor}/claude"),
            "--allowedTools Read,Edit,Bash --permission-mode acceptEdits -p",
            "--continue",
            &[
                ("ANTHROPIC_BASE_URL", url),
                ("ANTHROPIC_API_KEY", "none"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ],
        ),
        "gemini" => {
            let quiet = json!({"security": {"auth": {"selectedType": "gemini-api-key"}}, "general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false}});
            workspace.put("../home/.gemini/settings.json", quiet.to_string());
            (
                ".bin/gemini".into(),
                "--yolo -m gemini-2.5-pro",
                "--resume latest",
                &[
                    ("GOOGLE_GEMINI_BASE_URL", url),
                    ("GEMINI_API_KEY", "none"),
                    ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
                    ("METADATA_SERVER_DETECTION", "none"),
                ],
            )
        }
        "codex" => {
            let settings = json!({
                "model": "gpt-5.5", "model_provider": "mock", "sandbox_mode": "danger-full-access",
                "check_for_update_on_startup": false, "analytics": {"enabled": false}, "features": {"plugins": false},
                "model_providers": {"mock": {"name": "mock", "base_url": format!("{url}/v1"), "wire_api": "responses", "env_key": "KEY"}},
                "projects": {workspace.root.to_str().unwrap(): {"trust_level": "trusted"}},
            });
            workspace.put(
                "../home/.codex/config.toml",
                toml::to_string(&settings).unwrap(),
            );
            (
                ".bin/codex".into(),
                "exec --skip-git-repo-check --dangerously-bypass-hook-trust",
                "resume --last -",
                &[("KEY", "none")],
            )
        }
        _ => {
            let models = json!({"mock": {"limit": {"context": 200_000, "output": 4096}}});
            let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": format!("{url}/v1"), "apiKey": "none"}, "models": models});
            workspace.put(
                "../home/.config/opencode/opencode.json",
                json!({"model": "mock/mock", "provider": {"mock": provider}}).to_string(),
            );
            (
                format!("opencode-linux-{processor}/bin/opencode"),
                "run --title test",
                "--continue",
                &[
                    ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
                    ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
                    ("npm_config_offline", "true"),
                ],
            )
        }
    };
    let mut command = workspace.program("timeout");
    command
        .args(["180", &format!("{modules}/{program}")])
        .args(flags.split(' '))
        .args(resuming.split(' ').filter(|_| resume));
    command
        .envs(environment.iter().copied())
        .env("TMPDIR", &workspace.home);
    command
}

/// Returns the last request that the model got.
fn converse(agent: &'static str, workspace: &Workspace, turns: Vec<Turn>, resume: bool) -> String {
    let model = Model::start(agent, turns);
    Run::of(
        &mut launch(agent, workspace, &model.url, resume),
        "Carry on.",
    )
    .ok();
    model.last_request()
}

fn closes_the_loop(agent: &'static str) {
    let workspace = Workspace::new();
    workspace.put("careless.json", CARELESS);
    workspace
        .run(&format!("hooks install --agent {agent}"))
        .ok();
    let changed = || workspace.path(FILE).metadata().unwrap().modified().unwrap();

    let before = changed();
    let heard = converse(
        agent,
        &workspace,
        bad_edit(agent, &workspace.path(FILE)),
        false,
    );
    assert!(
        heard.contains("stateguard refused this change") && heard.contains("/user_name"),
        "the reason reached the model"
    );
    assert_eq!(
        (changed(), workspace.events().contains("rejected")),
        (before, false),
        "the edit never reached the disk"
    );

    let heard = converse(
        agent,
        &workspace,
        vec![
            shell(agent, &format!("cp careless.json {FILE}; exit 3")),
            shell(agent, "true"),
        ],
        false,
    );
    assert!(
        heard.matches("did NOT stand").count() == 1 && heard.contains("modules_analyzed/2"),
        "it was reported once"
    );
    assert_eq!(
        (
            workspace.read().as_str(),
            workspace.events().matches("rejected").count()
        ),
        (STATE, 1)
    );

    workspace
        .run("apply '{\"project\": \"only-in-the-brief\"}'")
        .ok();
    assert!(
        converse(agent, &workspace, Vec::new(), true).contains("only-in-the-brief"),
        "the resumed conversation got the brief"
    );

    workspace.put("later.json", state(json!({"project": "after-compaction"})));
    let save = Turn {
        fills_context: true,
        ..shell(agent, &format!("cp later.json {FILE}"))
    };
    let heard = converse(agent, &workspace, vec![save, shell(agent, "true")], true);
    assert!(
        workspace.pins().contains(&workspace.read()),
        "a backup was pinned"
    );
    assert!(
        agent == "gemini" || heard.contains("after-compaction"),
        "the compacted conversation got the brief"
    );
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn claude() {
    closes_the_loop("claude");
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn codex() {
    closes_the_loop("codex");
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn gemini() {
    closes_the_loop("gemini");
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn opencode() {
    closes_the_loop("opencode");
}
