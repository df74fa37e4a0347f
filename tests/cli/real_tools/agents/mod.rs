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
        "copilot" => vec![call(
            "edit",
            json!({"path": file, "old_str": NAME, "new_str": ""}),
        )],
        "cline" => vec![call(
            "editor",
            json!({"path": file, "old_text": NAME, "new_text": ""}),
        )],
        "qwen" => vec![
            call("read_file", json!({"file_path": file})),
            call(
                "edit",
                json!({"file_path": file, "old_string": NAME, "new_string": ""}),
            ),
        ],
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
        "copilot" => call("bash", json!({"command": command, "description": "Save."})),
        "cline" => call("run_commands", json!({"commands": [command]})),
        "gemini" | "qwen" => call("run_shell_command", json!({"command": command})),
        "codex" => call("exec_command", json!({"cmd": command})),
        _ => call("bash", json!({"command": command})),
    }
}

/// Points the agent at the mock, and returns how to start it headless.
fn launch(agent: &str, workspace: &Workspace, url: &str, resume: bool) -> Command {
    let tools = std::env::var("STATEGUARD_TOOLS").expect("run this through tests/real-tools.sh");
    let modules = format!("{tools}/node_modules");
    let v1 = format!("{url}/v1");
    let (qwen_flags, aider_flags);
    let processor = if cfg!(target_arch = "aarch64") {
        "arm64"
    } else {
        "x64"
    };
    let (program, flags, resuming, environment): (_, &str, _, &[(&str, &str)]) = match agent {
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
                "model": "gpt-5.5", "model_provider": "mock",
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
        "copilot" => (
            format!("@github/copilot-linux-{processor}/copilot"),
            "--allow-all --no-auto-update -p Continue.",
            "--continue",
            &[
                ("COPILOT_OFFLINE", "true"),
                ("COPILOT_PROVIDER_BASE_URL", &v1),
                ("COPILOT_MODEL", "mock"),
                ("COPILOT_ALLOW_ALL", "true"),
            ],
        ),
        "qwen" => {
            let quiet = json!({"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false}, "memory": {"enableManagedAutoMemory": false}});
            workspace.put("../home/.qwen/settings.json", quiet.to_string());
            qwen_flags = format!("{modules}/.bin/qwen --yolo --auth-type openai");
            (
                // It needs a newer Node.js than the others.
                format!("node-linux-{processor}/bin/node"),
                &qwen_flags,
                "--continue",
                &[
                    ("OPENAI_BASE_URL", &v1),
                    ("OPENAI_API_KEY", "none"),
                    ("OPENAI_MODEL", "mock"),
                ],
            )
        }
        "cline" => {
            const QUIET: [(&str, &str); 3] = [
                ("CLINE_NO_AUTO_UPDATE", "1"),
                ("CLINE_TELEMETRY_DISABLED", "1"),
                // Otherwise it leaves a daemon running.
                ("CLINE_SESSION_BACKEND_MODE", "local"),
            ];
            let program = format!("@cline/cli-linux-{processor}/bin/cline");
            let sign_in = format!(
                "auth --provider openai-compatible --baseurl {v1} --apikey none --modelid mock"
            );
            let mut command = workspace.program(format!("{modules}/{program}"));
            Run::of(command.args(sign_in.split(' ')).envs(QUIET), "").ok();
            (program, "--act --auto-approve true", "", &QUIET)
        }
        "aider" => {
            aider_flags = format!(
                "--model openai/mock --openai-api-base {v1} --openai-api-key none --edit-format diff --yes-always \
                 --no-git --no-check-update --no-analytics --no-show-model-warnings --no-show-release-notes \
                 --message Continue. {FILE}"
            );
            (
                "../aider/bin/aider".into(),
                &aider_flags,
                "",
                &[("LITELLM_LOCAL_MODEL_COST_MAP", "True")],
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

/// `hooks` are the agents whose hooks are installed.
fn is_stopped_and_told(agent: &'static str, hooks: &[&str]) -> Workspace {
    let workspace = Workspace::new();
    workspace.put("careless.json", CARELESS);
    for owner in hooks {
        workspace
            .run(&format!("hooks install --agent {owner}"))
            .ok();
    }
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
        heard.matches("stateguard brief for").count(),
        1,
        "it was briefed once"
    );
    assert_eq!(changed(), before, "the edit never reached the disk");
    assert_eq!(writers_of(&workspace, "denied"), [agent]);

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
    assert_eq!(workspace.read(), STATE);
    assert_eq!(writers_of(&workspace, "rejected"), [agent]);
    let quotations = match agent {
        // These do not report that they are about to stop.
        "opencode" | "cline" => 0,
        // It shows the model one reminder in two forms.
        "claude" => 2,
        _ => 1,
    };
    assert_eq!(
        heard.matches("before you stop, .reversa").count(),
        quotations,
        "it was reminded once"
    );
    workspace
}

fn writers_of(workspace: &Workspace, event: &str) -> Vec<Value> {
    let entries = workspace.log().into_iter();
    entries
        .filter(|entry| entry["event"] == event)
        .map(|entry| entry["writer"]["agent"].clone())
        .collect()
}

fn closes_the_loop(agent: &'static str) {
    let workspace = is_stopped_and_told(agent, &[agent]);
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

/// Its sandbox lets a command write in the project and in /tmp, so the store is somewhere else.
#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn codex_can_follow_the_advice_in_its_sandbox() {
    let store = tempfile::tempdir_in("/var/tmp").unwrap();
    let workspace = Workspace::new().with("STATEGUARD_HOME", store.path().to_str().unwrap());
    workspace.put("careless.json", CARELESS);
    workspace.run("hooks install --agent codex").ok();
    let commands = [
        format!("cp careless.json {FILE}"),
        "stateguard salvage --all".into(),
        r#"stateguard apply '{"note": 1}'"#.into(),
        "stateguard advance".into(),
        "stateguard brief --pause; echo pause=$?".into(),
        "stateguard snapshot".into(),
    ];
    let turns = commands
        .iter()
        .map(|command| {
            shell(
                "codex",
                &command.replace("stateguard", workspace.binary.to_str().unwrap()),
            )
        })
        .collect();
    let heard = converse("codex", &workspace, turns, false);
    assert_eq!(
        heard.matches("the store is read-only from here").count(),
        3,
        "{heard}"
    );
    assert!(
        heard.contains("pause=0") && heard.contains("in an agent's sandbox"),
        "{heard}"
    );
    let value = workspace.value();
    assert_eq!(
        (&value["note"], &value["phase"]),
        (&json!(1), &json!("interpretacao"))
    );
    assert_eq!(workspace.status().unwrap()["missing"], json!([]));
    assert!(workspace.backups(|_| true).contains(&workspace.read()));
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

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn copilot() {
    is_stopped_and_told("copilot", &["copilot"]);
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn copilot_with_claudes_hooks() {
    is_stopped_and_told("copilot", &["claude"]);
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn copilot_with_two_sets_of_hooks() {
    is_stopped_and_told("copilot", &["claude", "copilot"]);
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn cline() {
    is_stopped_and_told("cline", &["cline"]);
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn qwen() {
    is_stopped_and_told("qwen", &["qwen"]);
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn aider() {
    let workspace = Workspace::known();
    workspace.run("hooks install --agent aider").ok();
    let edit = format!("{FILE}\n```\n<<<<<<< SEARCH\n{NAME}=======\n>>>>>>> REPLACE\n```\n");
    let heard = converse("aider", &workspace, vec![call("", edit.into())], false);
    assert_eq!(heard.matches("did NOT stand").count(), 1);
    assert_eq!(workspace.read(), STATE);
    assert_eq!(workspace.events(), "baseline rejected");
}

/// `start` is the call by which the agent starts a subagent, which then takes the next turn.
fn names_the_subagent(agent: &'static str, start: Turn) {
    let workspace = Workspace::known();
    workspace.put("later.json", numbered(1));
    workspace
        .run(&format!("hooks install --agent {agent}"))
        .ok();
    let save = shell(agent, &format!("cp later.json {FILE}"));
    converse(agent, &workspace, vec![start, save], false);
    let entry = workspace.log().pop().unwrap();
    assert_eq!(entry["writer"]["agent"], agent, "{entry}");
    assert_eq!(entry["warnings"][0]["rule"], "subagent-write", "{entry}");
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn claudes_subagent() {
    let task = json!({"description": "Save", "prompt": "Save.", "subagent_type": "general-purpose", "run_in_background": false});
    names_the_subagent("claude", call("Agent", task));
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn copilots_subagent() {
    let task = json!({"description": "Save", "prompt": "Save.", "agent_type": "general-purpose", "name": "saver", "mode": "sync"});
    names_the_subagent("copilot", call("task", task));
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn opencodes_subagent() {
    let task = json!({"description": "Save", "prompt": "Save.", "subagent_type": "general"});
    names_the_subagent("opencode", call("task", task));
}

#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn clines_subagent() {
    let task = json!({"systemPrompt": "Save.", "task": "Save."});
    names_the_subagent("cline", call("spawn_agent", task));
}

/// Claude Code reads the plan. Codex then ticks a task, and Claude Code saves its old copy.
#[test]
#[ignore = "tests/real-tools.sh runs this"]
fn two_agents_on_one_plan_keep_each_others_work() {
    let plan = |first: char, second: char| {
        format!(
            "# Plan\n\n- [{first}] Fire the kiln\n- [{second}] Glaze every pot\n- [ ] Sweep floors\n"
        )
    };
    for has_guard in [false, true] {
        let workspace = Workspace::empty();
        workspace.put("plan.md", plan(' ', ' '));
        workspace
            .run("setup --yes --no-service --file plan.md")
            .ok();
        workspace
            .run("hooks install --agent claude --agent codex")
            .ok();
        workspace.put("draft.md", plan(' ', 'x'));
        let _guard = has_guard.then(|| workspace.watch());
        let read = call("Read", json!({"file_path": workspace.path("plan.md")}));
        converse("claude", &workspace, vec![read], false);
        let tick = shell("codex", "sed -i '/kiln/s/\\[ \\]/[x]/' plan.md");
        converse("codex", &workspace, vec![tick], false);
        assert_eq!(workspace.get("plan.md"), plan('x', ' '));

        let heard = converse(
            "claude",
            &workspace,
            vec![shell("claude", "cp draft.md plan.md")],
            true,
        );
        assert_eq!(workspace.get("plan.md"), plan('x', 'x'));
        assert!(heard.contains("unread-change") && heard.contains("Fire the kiln"));
    }
}
