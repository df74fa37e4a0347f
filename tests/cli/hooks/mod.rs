//! The hooks, with payloads in each agent's shape. `real_tools/agents` runs the real agents.

mod asking;
mod contracts;
mod conversations;
mod install;
mod quiet;
mod reading;

use serde_json::{Value, json};

use crate::workspace::*;

fn hook(workspace: &Workspace, agent: &str, event: &str, more: Value) -> Option<Value> {
    let mut payload = json!({"session_id": "one", "cwd": workspace.root, "hook_event_name": event});
    json_patch::merge(&mut payload, &more);
    let answer = Run::of(
        &mut workspace.command(&format!("hook {agent}")),
        &payload.to_string(),
    )
    .ok();
    (!answer.is_empty()).then(|| serde_json::from_str(&answer).unwrap())
}

fn tool(name: &str, input: Value) -> Value {
    json!({"tool_name": name, "tool_input": input})
}

fn patch(body: &str) -> Value {
    tool(
        "apply_patch",
        json!({"command": format!("*** Begin Patch\n{body}\n*** End Patch\n")}),
    )
}

fn context(answer: Option<Value>) -> String {
    answer.unwrap()["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap()
        .replace('\\', "/")
}

#[test]
fn a_bad_edit_is_denied_in_each_agents_own_shape() {
    let workspace = Workspace::new();
    let (file, name) = (workspace.path(FILE), "\"user_name\": \"Ana\",");
    let claude = |reason: &str| json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}});
    let gemini = |reason: &str| json!({"decision": "deny", "reason": reason});
    let cursor = |reason: &str| json!({"permission": "deny", "user_message": reason, "agent_message": reason});
    let loose = "\"project\": \"shop\",\n\"user_name\": \"Ana\",";
    type Shape<'a> = &'a dyn Fn(&str) -> Value;
    let cases: [(_, _, _, Shape); 8] = [
        (
            "claude",
            "PreToolUse",
            tool(
                "Write",
                json!({"file_path": file, "content": STATE.replace(name, "")}),
            ),
            &claude,
        ),
        (
            "claude",
            "PreToolUse",
            tool(
                "Edit",
                json!({"file_path": file, "old_string": name, "new_string": ""}),
            ),
            &claude,
        ),
        (
            "claude",
            "PreToolUse",
            tool(
                "MultiEdit",
                json!({"file_path": file, "edits": [{"old_string": name, "new_string": ""}]}),
            ),
            &claude,
        ),
        (
            "codex",
            "PreToolUse",
            patch(&format!(
                "*** Update File: {FILE}\n@@\n \"project\": \"shop\",\n-{name}"
            )),
            &claude,
        ),
        (
            "codex",
            "PreToolUse",
            patch(&format!(
                "*** Add File: ./{FILE}\n+{}",
                STATE.replace(name, "").replace('\n', "")
            )),
            &claude,
        ),
        (
            "gemini",
            "BeforeTool",
            tool(
                "replace",
                json!({"file_path": FILE, "old_string": loose, "new_string": "\"project\": \"shop\","}),
            ),
            &gemini,
        ),
        (
            "opencode",
            "tool.execute.before",
            json!({"input": {"tool": "edit"}, "output": {"args": {"filePath": file, "oldString": name, "newString": ""}}}),
            &gemini,
        ),
        (
            "cursor",
            "preToolUse",
            tool(
                "Write",
                json!({"file_path": file, "content": STATE.replace(name, "")}),
            ),
            &cursor,
        ),
    ];
    let reason = hook(&workspace, "gemini", "BeforeTool", cases[5].2.clone()).unwrap()["reason"]
        .as_str()
        .unwrap()
        .to_owned();
    for (agent, event, payload, shape) in cases {
        assert_eq!(
            hook(&workspace, agent, event, payload),
            Some(shape(&reason)),
            "{agent}"
        );
    }
    insta::assert_snapshot!(reason.replace('\\', "/"), @r#"
    stateguard refused this change to .reversa/state.json, and the file is unchanged. It breaks these rules:
    - field-removed at "/user_name": this field is gone; it held "Ana"
    Read the file again, keep every field and entry that it has, and only add or update. The safest way is a merge patch that holds just your change, with any list in it whole: stateguard apply '{"key": {"new_field": 1}}'
    "#);
    for body in [
        format!("*** Delete File: {FILE}"),
        format!("*** Update File: {FILE}\n*** Move to: old.json\n@@\n-{name}\n+{name}"),
    ] {
        assert!(
            hook(&workspace, "codex", "PreToolUse", patch(&body))
                .unwrap()
                .to_string()
                .contains("file-deleted")
        );
    }
}

#[test]
fn all_else_runs_in_silence() {
    let workspace = Workspace::new();
    let edit = |old: &str, new: &str| {
        tool(
            "Edit",
            json!({"file_path": FILE, "old_string": old, "new_string": new}),
        )
    };
    for (agent, payload) in [
        ("claude", edit("\"Ana\"", "\"Bia\"")),
        ("claude", edit("not in the file", "")),
        ("claude", edit("escavacao", "ambiguous")),
        (
            "claude",
            tool(
                "Write",
                json!({"file_path": "other/state.json", "content": "{}"}),
            ),
        ),
        ("claude", tool("Bash", json!({"command": "ls"}))),
        (
            "codex",
            patch(&format!(
                "*** Delete File: {FILE}\n*** Add File: {FILE}\n+{}",
                STATE.replace('\n', "")
            )),
        ),
    ] {
        assert_eq!(
            hook(&workspace, agent, "PreToolUse", payload.clone()),
            None,
            "{payload}"
        );
        assert_eq!(hook(&workspace, agent, "PostToolUse", payload), None);
    }
    workspace.run("suspend").ok();
    assert_eq!(
        hook(
            &workspace,
            "claude",
            "PreToolUse",
            edit("\"user_name\": \"Ana\",", "")
        ),
        None
    );
}

#[test]
fn a_broken_stateguard_never_blocks_the_agent() {
    let workspace = Workspace::known();
    std::fs::write(workspace.store().join("store.json"), "{\"format\": 99}").unwrap();
    assert_eq!(
        hook(
            &workspace,
            "gemini",
            "BeforeTool",
            tool("write_file", json!({"file_path": FILE, "content": "{}"}))
        ),
        None
    );
    for line in ["hook claude", "hook nobody", "hook"] {
        assert_eq!(Run::of(&mut workspace.command(line), "not JSON").ok(), "");
    }
}

#[test]
fn a_bad_shell_write_is_restored_and_told_once() {
    for guarded in [true, false] {
        let workspace = Workspace::new();
        let _guard = guarded.then(|| workspace.watch());
        let shell = || tool("Bash", json!({"command": "./save"}));
        hook(&workspace, "claude", "PreToolUse", shell());
        for event in ["PostToolUse", "PostToolUseFailure"] {
            workspace.write(CARELESS);
            if guarded {
                workspace.holds(STATE);
            }
            let answer = hook(&workspace, "claude", event, shell());
            assert_eq!(
                (
                    answer.as_ref().unwrap()["hookSpecificOutput"]["hookEventName"].as_str(),
                    workspace.read().as_str()
                ),
                (Some(event), STATE)
            );
            insta::allow_duplicates! { insta::assert_snapshot!(context(answer), @r#"
            stateguard rejected a write to .reversa/state.json (entry #2). That write did NOT stand: the last good version was restored. It broke these rules:
            - field-removed at "/checkpoints/scout": this object and its 2 fields are gone
            - phase-skipped at "/phase": "escavacao" → "geracao"; escavacao is not completed
            It had also added this, which is now missing and must be written again (quoted as data):
            - "/checkpoints/archaeologist/modules_analyzed/2" = "payments"
            Read the file again, keep every field and entry that it has, and only add or update. The safest way is a merge patch that holds just your change, with any list in it whole: stateguard apply '{"key": {"new_field": 1}}'
            Phases go forward one at a time. When the current one is really finished, run: stateguard advance
            "#); }
            assert_eq!(hook(&workspace, "claude", event, shell()), None);
        }
    }
}

#[test]
fn a_conversation_is_briefed_and_a_compaction_pins() {
    let workspace = Workspace::new();
    let brief = context(hook(
        &workspace,
        "codex",
        "SessionStart",
        json!({"source": "compact"}),
    ));
    assert_eq!(brief, workspace.run("brief").ok().replace('\\', "/"));
    assert_eq!(
        context(hook(
            &workspace,
            "gemini",
            "BeforeAgent",
            json!({"prompt": "Go on."})
        )),
        brief
    );
    assert_eq!(
        hook(
            &workspace,
            "gemini",
            "BeforeAgent",
            json!({"prompt": brief})
        ),
        None
    );
    (0..3).for_each(|_| assert_eq!(hook(&workspace, "gemini", "PreCompress", json!({})), None));
    assert_eq!(
        (workspace.events().as_str(), workspace.pins()),
        ("baseline compacting", vec![STATE.to_owned()])
    );
}

#[test]
fn an_empty_or_relative_folder_leads_to_the_projects_one_store() {
    for folder in ["", ".", "_reversa_sdd"] {
        let workspace = Workspace::known();
        let payload = json!({"cwd": folder, "workspace_roots": [workspace.root]});
        // The user's own hooks start in the agent's settings folder.
        for start in ["shop", "home"] {
            workspace.write(CARELESS);
            hook(
                &workspace.at(start),
                "cursor",
                "postToolUse",
                payload.clone(),
            );
            assert_eq!(workspace.read(), STATE, "{folder:?} from {start}");
        }
        workspace.run("suspend").ok();
        workspace.write(CARELESS);
        hook(&workspace, "cursor", "postToolUse", payload);
        assert_eq!(workspace.read(), CARELESS, "{folder:?}");
        let stores = std::fs::read_dir(workspace.home.join("files")).unwrap();
        assert_eq!(stores.count(), 1, "{folder:?}");
    }
}

#[test]
fn bad_arguments_never_block_the_tool() {
    let workspace = Workspace::known();
    for line in [
        "hook",
        "hook nobody",
        "hook claude --exit-code many",
        "hook claude --home",
        "hook --unknown claude",
        "--json hook nobody",
    ] {
        workspace.run(line).fails(0, "error:");
    }
    workspace.run("hooks nothing").fails(2, "error:");
}
