//! Each agent's description, tested by payloads in that agent's shape.

use super::*;

const NAME: &str = "\"user_name\": \"Ana\",";
const DENIAL: &str = "stateguard refused this change to .reversa/state.json, and the file is unchanged. It breaks these \
rules:\n- field-removed at \"/user_name\": this field is gone; it held \"Ana\"\nRead the file again, keep every field and \
entry that it has, and only add or update. The safest way is a merge patch that holds just your change, with any list in \
it whole: stateguard apply '{\"key\": {\"new_field\": 1}}'";

/// What an agent gets back, with each of stateguard's messages cut to its first three words.
fn reply(workspace: &Workspace, agent: &str, payload: &Value) -> Value {
    fn shorten(value: Value) -> Value {
        match value {
            Value::String(text) if text.replace('\\', "/").trim_end() == DENIAL => "DENIAL".into(),
            Value::String(text) => text.split(' ').take(3).collect::<Vec<_>>().join(" ").into(),
            Value::Array(items) => items.into_iter().map(shorten).collect(),
            Value::Object(fields) => fields
                .into_iter()
                .map(|(key, field)| (key, shorten(field)))
                .collect(),
            other => other,
        }
    }
    let run = Run::of(
        &mut workspace.command(&format!("hook {agent}")),
        &payload.to_string(),
    );
    shorten(match (run.code, run.out.as_str(), run.err.as_str()) {
        (0, "", "") => Value::Null,
        (0, out, "") => serde_json::from_str(out).unwrap_or_else(|_| out.into()),
        (2, "", err) => json!({"exit 2": err}),
        _ => panic!("{run:?}"),
    })
}

const REJECTION: &str = "stateguard rejected a";
const BRIEF: &str = "stateguard brief for";
const REMINDER: &str = "stateguard: before you";

/// The payload of an event for an agent that names its fields as Claude Code does.
fn event(name: &str) -> Value {
    json!({"hook_event_name": name, "session_id": "one"})
}

fn before(name: &str, tool: &str, input: Value) -> Value {
    json!({"hook_event_name": name, "session_id": "one", "tool_name": tool, "tool_input": input})
}

fn specific(event: &str, text: &str) -> Value {
    json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
}

fn claudes_denial() -> Value {
    json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "DENIAL"}})
}

fn without_name() -> String {
    STATE.replace(NAME, "")
}

fn patch_text() -> String {
    format!("*** Begin Patch\n*** Update File: {FILE}\n@@\n-{NAME}\n*** End Patch\n")
}

/// One conversation. It starts, tries each bad edit, makes a bad write some other way, and ends.
struct Script {
    start: Option<(Value, Value)>,
    bad_edits: Vec<Value>,
    denial: Value,
    /// The payloads that follow the bad write, each with its reply.
    afterwards: Vec<(Value, Value)>,
}

impl Script {
    /// `hook` is the agent in the hook's command, and `caller` the one that runs it.
    fn run(&self, hook: &str, caller: &str, more: &Value) {
        let workspace = Workspace::known();
        let reply = |payload: &Value| {
            let mut payload = payload.clone();
            json_patch::merge(&mut payload, more);
            reply(&workspace, hook, &payload)
        };
        if let Some((payload, brief)) = &self.start {
            assert_eq!(reply(payload), *brief, "{payload}");
        }
        for payload in &self.bad_edits {
            assert_eq!(reply(payload), self.denial, "{payload}");
            assert_eq!(
                workspace.log().pop().unwrap()["writer"],
                json!({"agent": caller})
            );
        }
        workspace.write(CARELESS);
        for (payload, expected) in &self.afterwards {
            assert_eq!(reply(payload), *expected, "{payload}");
            assert_eq!(workspace.read(), STATE);
        }
    }

    fn run_as(&self, agent: &str) {
        self.run(agent, agent, &json!({}));
    }

    fn like_claude(bad_edits: Vec<Value>) -> Self {
        Self {
            start: Some((event("SessionStart"), specific("SessionStart", BRIEF))),
            bad_edits,
            denial: claudes_denial(),
            afterwards: vec![
                (event("PostToolUse"), specific("PostToolUse", REJECTION)),
                (
                    event("Stop"),
                    json!({"decision": "block", "reason": REMINDER}),
                ),
                (event("Stop"), Value::Null),
            ],
        }
    }
}

#[test]
fn claude() {
    let edit = json!({"file_path": FILE, "old_string": NAME, "new_string": ""});
    Script::like_claude(vec![before("PreToolUse", "Edit", edit)]).run_as("claude");
}

#[test]
fn codex_with_its_own_hooks_or_claudes() {
    let script = Script::like_claude(vec![before(
        "PreToolUse",
        "apply_patch",
        json!({"command": patch_text()}),
    )]);
    script.run_as("codex");
    script.run("claude", "codex", &json!({"turn_id": "t"}));
}

#[test]
fn qwen() {
    Script::like_claude(vec![
        before(
            "PreToolUse",
            "write_file",
            json!({"file_path": FILE, "content": without_name()}),
        ),
        before(
            "PreToolUse",
            "edit",
            json!({"file_path": FILE, "old_string": NAME, "new_string": ""}),
        ),
    ])
    .run_as("qwen");
}

#[test]
fn gemini() {
    Script {
        start: Some((event("BeforeAgent"), specific("BeforeAgent", BRIEF))),
        bad_edits: vec![before(
            "BeforeTool",
            "write_file",
            json!({"file_path": FILE, "content": without_name()}),
        )],
        denial: json!({"decision": "deny", "reason": "DENIAL"}),
        afterwards: vec![
            (event("AfterTool"), specific("AfterTool", REJECTION)),
            (
                event("AfterAgent"),
                json!({"decision": "deny", "reason": REMINDER}),
            ),
        ],
    }
    .run_as("gemini");
}

#[test]
fn opencode() {
    let event = |name: &str| json!({"hook_event_name": name, "input": {"sessionID": "one"}});
    let before = |tool: &str, args: Value| json!({"input": {"tool": tool, "sessionID": "one"}, "output": {"args": args}});
    Script {
        start: Some((
            event("experimental.chat.system.transform"),
            json!({"additional_context": BRIEF}),
        )),
        bad_edits: vec![
            before(
                "write",
                json!({"filePath": FILE, "content": without_name()}),
            ),
            before("apply_patch", json!({"patchText": patch_text()})),
        ],
        denial: json!({"decision": "deny", "reason": "DENIAL"}),
        afterwards: vec![(
            event("tool.execute.after"),
            json!({"additional_context": REJECTION}),
        )],
    }
    .run_as("opencode");
}

#[test]
fn cursor_with_its_own_hooks_or_claudes() {
    let script = Script {
        start: Some((event("sessionStart"), json!({"additional_context": BRIEF}))),
        bad_edits: vec![
            before(
                "preToolUse",
                "Write",
                json!({"path": FILE, "contents": without_name()}),
            ),
            before(
                "preToolUse",
                "StrReplace",
                json!({"file_path": FILE, "old_string": NAME, "new_string": ""}),
            ),
            before("preToolUse", "ApplyPatch", json!({"patch": patch_text()})),
        ],
        denial: json!({"permission": "deny", "user_message": "DENIAL", "agent_message": "DENIAL"}),
        afterwards: vec![
            (
                event("postToolUse"),
                json!({"additional_context": REJECTION}),
            ),
            (
                json!({"hook_event_name": "stop", "status": "aborted"}),
                Value::Null,
            ),
            (event("stop"), json!({"followup_message": REMINDER})),
        ],
    };
    for hook in ["cursor", "claude"] {
        script.run(
            hook,
            "cursor",
            &json!({"session_id": null, "conversation_id": "one"}),
        );
    }
}

#[test]
fn copilot_with_its_own_hooks_or_claudes() {
    let told = |event: &str, text: &str| json!({"additionalContext": text, "hookSpecificOutput": {"hookEventName": event, "additionalContext": text}});
    let replacement = json!({"filePath": FILE, "oldString": NAME, "newString": ""});
    let elsewhere = json!({"filePath": "notes.md", "oldString": "a", "newString": "b"});
    let tools = [
        ("Write", json!({"path": FILE, "file_text": without_name()})),
        (
            "Edit",
            json!({"path": FILE, "old_str": NAME, "new_str": ""}),
        ),
        ("Edit", patch_text().into()),
        (
            "create_file",
            json!({"filePath": FILE, "content": without_name()}),
        ),
        (
            "multi_replace_string_in_file",
            json!({"replacements": [elsewhere, replacement]}),
        ),
        ("replace_string_in_file", replacement),
        ("apply_patch", json!({"input": patch_text()})),
    ];
    let script = Script {
        start: Some((event("SessionStart"), told("SessionStart", BRIEF))),
        bad_edits: tools
            .map(|(tool, input)| before("PreToolUse", tool, input))
            .into(),
        denial: claudes_denial(),
        afterwards: vec![
            (event("PostToolUse"), told("PostToolUse", REJECTION)),
            (
                event("Stop"),
                json!({"decision": "block", "reason": REMINDER, "hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": REMINDER}}),
            ),
        ],
    };
    for hook in ["copilot", "claude"] {
        script.run(
            hook,
            "copilot",
            &json!({"timestamp": "2026-01-01T00:00:00Z"}),
        );
    }
}

#[test]
fn claude_is_still_claude_when_copilot_has_started_it() {
    let workspace = Workspace::new().with("COPILOT_CLI", "1");
    let answer = reply(&workspace, "claude", &event("SessionStart"));
    assert_eq!(answer, specific("SessionStart", BRIEF));
}

#[test]
fn antigravity() {
    let before = |name: &str, args: Value| json!({"toolCall": {"name": name, "args": args}});
    let injected = |text: &str| json!({"injectSteps": [{"ephemeralMessage": text}]});
    Script {
        start: Some((json!({"invocationNum": 0}), injected(BRIEF))),
        bad_edits: vec![
            before("write_to_file", json!({"TargetFile": FILE, "CodeContent": without_name()})),
            before("replace_file_content", json!({"TargetFile": FILE, "TargetContent": NAME, "ReplacementContent": ""})),
            before("multi_replace_file_content", json!({"TargetFile": FILE, "ReplacementChunks": [{"TargetContent": NAME, "ReplacementContent": ""}]})),
        ],
        denial: json!({"decision": "deny", "reason": "DENIAL"}),
        afterwards: vec![
            (json!({"invocationNum": 1}), injected(REJECTION)),
            (before("run_command", json!({"CommandLine": "ls"})), Value::Null),
            (json!({"terminationReason": "model_stop"}), json!({"decision": "continue", "reason": REMINDER})),
        ],
    }
    .run("antigravity", "antigravity", &json!({"conversationId": "one", "workspacePaths": ["."]}));
}

#[test]
fn cline() {
    let editor = |input: Value| json!({"event": "beforeTool", "tool": "editor", "input": input});
    Script {
        start: Some((
            json!({"event": "beforeRun"}),
            json!({"appendContext": BRIEF}),
        )),
        bad_edits: vec![
            editor(json!({"path": FILE, "old_text": NAME, "new_text": ""})),
            editor(json!({"path": FILE, "new_text": without_name()})),
            json!({"event": "beforeTool", "tool": "apply_patch", "input": {"input": patch_text()}}),
        ],
        denial: json!({"skip": true, "reason": "DENIAL"}),
        afterwards: vec![
            (
                json!({"event": "afterTool"}),
                json!({"appendContext": REJECTION}),
            ),
            (
                editor(json!({"path": FILE, "new_text": "\"a\": 1,", "insert_line": 2})),
                Value::Null,
            ),
        ],
    }
    .run("cline", "cline", &json!({"session": "one"}));
}

#[test]
fn kiro() {
    Script {
        start: Some((event("SessionStart"), BRIEF.into())),
        bad_edits: vec![
            before(
                "PreToolUse",
                "fs_write",
                json!({"path": FILE, "text": without_name()}),
            ),
            before(
                "PreToolUse",
                "str_replace",
                json!({"path": FILE, "oldStr": NAME, "newStr": ""}),
            ),
        ],
        denial: json!({"exit 2": "DENIAL"}),
        afterwards: vec![
            (event("PostToolUse"), Value::Null),
            (event("UserPromptSubmit"), REJECTION.into()),
        ],
    }
    .run_as("kiro");
}

#[test]
fn amazon_q() {
    let write = |input| before("preToolUse", "fs_write", input);
    Script {
        start: Some((event("agentSpawn"), BRIEF.into())),
        bad_edits: vec![
            write(json!({"command": "create", "path": FILE, "file_text": without_name()})),
            write(json!({"command": "str_replace", "path": FILE, "old_str": NAME, "new_str": ""})),
        ],
        denial: json!({"exit 2": "DENIAL"}),
        afterwards: vec![
            (event("postToolUse"), Value::Null),
            (
                write(json!({"command": "append", "path": FILE, "new_str": "\n"})),
                Value::Null,
            ),
            (event("userPromptSubmit"), REJECTION.into()),
        ],
    }
    .run("amazon-q", "amazon-q", &json!({"session_id": null}));
}

#[test]
fn windsurf() {
    let edits = json!({"file_path": FILE, "edits": [{"old_string": NAME, "new_string": ""}]});
    Script {
        start: None,
        bad_edits: vec![json!({"agent_action_name": "pre_write_code", "tool_info": edits})],
        denial: json!({"exit 2": "DENIAL"}),
        afterwards: vec![(
            json!({"agent_action_name": "post_run_command", "tool_info": {"cwd": "/"}}),
            json!({"exit 2": REJECTION}),
        )],
    }
    .run("windsurf", "windsurf", &json!({"trajectory_id": "one"}));
}

#[test]
fn devin() {
    let edit = json!({"file_path": FILE, "old_string": NAME, "new_string": ""});
    Script {
        denial: json!({"decision": "block", "reason": "DENIAL"}),
        ..Script::like_claude(vec![
            before("PreToolUse", "edit", edit),
            before(
                "PreToolUse",
                "write",
                json!({"file_path": FILE, "content": without_name()}),
            ),
        ])
    }
    .run_as("devin");
}

#[test]
fn kiro_may_not_delete_the_state() {
    let delete = before("PreToolUse", "delete_file", json!({"targetFile": FILE}));
    assert_eq!(
        reply(&Workspace::known(), "kiro", &delete),
        json!({"exit 2": "stateguard refused this"})
    );
}

#[test]
fn claudes_powershell_is_a_shell() {
    let workspace = Workspace::known();
    let command = json!({"command": format!("Copy-Item careless.json {FILE}")});
    reply(
        &workspace,
        "claude",
        &before("PreToolUse", "PowerShell", command),
    );
    workspace.write(CARELESS);
    workspace.run("watch --once");
    assert_eq!(workspace.log().pop().unwrap()["writer"]["agent"], "claude");
}

#[test]
fn aider() {
    Script {
        start: None,
        bad_edits: Vec::new(),
        denial: Value::Null,
        afterwards: vec![
            (json!({}), json!({"exit 2": REJECTION})),
            (json!({}), Value::Null),
        ],
    }
    .run(&format!("aider {FILE}"), "aider", &json!({}));
}
