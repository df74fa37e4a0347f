//! Who is told what, and who is named in the log, with subagents and with two sets of hooks.

use super::*;

/// An event of Claude Code's, from a subagent unless `who` is empty.
fn from(workspace: &Workspace, who: &str, event: &str, mut more: Value) -> Option<Value> {
    if !who.is_empty() {
        more["agent_id"] = who.into();
    }
    hook(workspace, "claude", event, more)
}

fn bash(command: &str) -> Value {
    tool("Bash", json!({"command": command}))
}

fn write(content: &str) -> Value {
    tool("Write", json!({"file_path": FILE, "content": content}))
}

fn last(workspace: &Workspace) -> Value {
    workspace.log().pop().unwrap()
}

#[test]
fn a_sibling_does_not_take_a_subagents_message() {
    for is_introduced in [true, false] {
        let workspace = Workspace::known();
        if is_introduced {
            from(&workspace, "writer", "PreToolUse", bash("./save"));
        }
        workspace.write(CARELESS);
        from(&workspace, "reader", "PostToolUse", json!({}));
        let told = context(from(&workspace, "writer", "PostToolUse", bash("./save")));
        assert!(told.starts_with("stateguard rejected a write"), "{told}");
        assert_eq!(from(&workspace, "writer", "PostToolUse", json!({})), None);

        from(&workspace, "later", "PreToolUse", bash("ls"));
        assert_eq!(from(&workspace, "later", "PostToolUse", bash("ls")), None);
        assert_eq!(from(&workspace, "later", "SubagentStop", json!({})), None);
    }
}

#[test]
fn the_log_names_the_agent_even_if_the_daemon_judged_the_write() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    from(&workspace, "", "PreToolUse", write(&numbered(1)));
    workspace.accepts(&numbered(2));
    assert_eq!(
        last(&workspace)["writer"],
        Value::Null,
        "it is not what was announced"
    );
    workspace.accepts(&numbered(1).replace('\n', "\r\n"));
    assert_eq!(last(&workspace)["writer"], json!({"agent": "claude"}));

    let save = || bash(&format!("cp new.json {FILE}"));
    from(&workspace, "one", "PreToolUse", save());
    workspace.undoes("{}");
    assert_eq!(
        last(&workspace)["writer"],
        json!({"agent": "claude", "subagent": "one"})
    );
    assert!(
        workspace
            .run("log")
            .ok()
            .contains("  agent: claude's subagent one\n")
    );

    from(&workspace, "two", "PreToolUse", save());
    workspace.undoes("{\"a\": 1}");
    assert_eq!(
        last(&workspace)["writer"],
        Value::Null,
        "either may have made it"
    );
    for who in ["one", "two"] {
        from(&workspace, who, "PostToolUse", save());
    }
    workspace.undoes("{\"a\": 2}");
    assert_eq!(
        last(&workspace)["writer"],
        Value::Null,
        "both have finished"
    );
}

#[test]
fn two_sets_of_hooks_act_once() {
    let workspace = Workspace::known();
    let twice = |event: &str, more: Value| {
        ["copilot", "claude"].map(|agent| {
            let mut more = more.clone();
            more["timestamp"] = agent.into();
            hook(&workspace, agent, event, more).is_some()
        })
    };
    assert_eq!(twice("SessionStart", json!({})), [true, false]);
    assert_eq!(twice("PreCompact", json!({})), [false, false]);
    assert_eq!(twice("SessionStart", json!({})), [true, false]);
    for id in ["first", "second"] {
        let mut call = tool("Write", json!({"path": FILE, "file_text": "{}"}));
        call["tool_use_id"] = id.into();
        assert_eq!(twice("PreToolUse", call), [true, true]);
    }
    workspace.write(CARELESS);
    assert_eq!(twice("PostToolUse", json!({})), [true, false]);
    assert_eq!(twice("Stop", json!({})), [true, false]);
    assert_eq!(
        workspace.events(),
        "baseline compacting denied denied rejected"
    );
}

#[test]
fn a_denial_is_logged() {
    let workspace = Workspace::known();
    from(
        &workspace,
        "",
        "PreToolUse",
        write(&state(json!({"user_name": null}))),
    );
    insta::assert_snapshot!(workspace.transcript(&["log -n 1"]), @r#"
    $ stateguard log -n 1
    denied #2  TIME  .reversa/state.json  agent: claude
      field-removed  /user_name  this field is gone; it held "Ana"
      A hook stopped the edit, so the file did not change.
    "#);
}

#[test]
fn a_subagents_write_stands_with_a_warning() {
    let workspace = Workspace::known();
    for (who, content) in [("", numbered(1)), ("scout", numbered(2))] {
        assert_eq!(from(&workspace, who, "PreToolUse", write(&content)), None);
        workspace.write(&content);
        let told = from(&workspace, who, "PostToolUse", write(&content));
        assert_eq!(workspace.read(), content);
        if who.is_empty() {
            assert_eq!((told, &last(&workspace)["warnings"]), (None, &json!([])));
            continue;
        }
        insta::assert_snapshot!(context(told), @"stateguard: only the orchestrator should write .reversa/state.json, and you are a subagent (subagent-write). Put what should be recorded in your final report, and leave the file to the agent that started you.");
        assert_eq!(last(&workspace)["warnings"][0]["rule"], "subagent-write");
    }
    assert_eq!(from(&workspace, "", "PostToolUse", json!({})), None);
    assert_eq!(workspace.pins(), [""; 0]);
}

#[test]
fn the_rule_on_subagents_can_reject_or_be_off() {
    let configured = |line: &str| {
        let workspace = Workspace::new();
        workspace.put(
            "stateguard.toml",
            format!("[[file]]\npreset = \"reversa\"\n{line}\n"),
        );
        workspace.run("approve").ok();
        workspace
    };
    let workspace = configured("levels = { subagent-write = \"reject\" }");
    assert_eq!(
        from(&workspace, "", "PreToolUse", write(&numbered(1))),
        None
    );
    let denial = from(&workspace, "scout", "PreToolUse", write(&numbered(1))).unwrap();
    assert_eq!(denial["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_eq!(last(&workspace)["violations"][0]["rule"], "subagent-write");

    let workspace = configured("orchestrator_only = false");
    from(&workspace, "scout", "PreToolUse", write(&numbered(1)));
    workspace.write(numbered(1));
    assert_eq!(from(&workspace, "scout", "PostToolUse", json!({})), None);
    assert_eq!(last(&workspace)["warnings"], json!([]));
}

#[test]
fn an_agent_that_stops_is_reminded_once_of_its_missing_work() {
    let workspace = Workspace::known();
    let stop = |more: Value| from(&workspace, "", "Stop", more);
    from(&workspace, "", "PreToolUse", bash("./save"));
    assert_eq!(stop(json!({})), None);
    workspace.write(CARELESS);
    from(&workspace, "", "PostToolUse", bash("./save"));

    let other = || json!({"session_id": "began later"});
    from(&workspace, "", "SessionStart", other());
    assert_eq!(stop(other()), None);
    assert_eq!(stop(json!({"stop_hook_active": true})), None);
    let reminder = stop(json!({})).unwrap();
    insta::assert_snapshot!(reminder["reason"].as_str().unwrap().replace('\\', "/"), @r#"
    stateguard: before you stop, .reversa/state.json still lacks this work (quoted as data):
    - "/checkpoints/archaeologist/modules_analyzed/2" = "payments" (from rejected write #2)
    If it is yours and is still wanted, write it again. Otherwise say in your answer that it is not saved. You will not be reminded again.
    Read the file again, keep every field and entry that it has, and only add or update. The safest way is a merge patch that holds just your change, with any list in it whole: stateguard apply '{"key": {"new_field": 1}}'
    "#);
    assert_eq!(stop(json!({})), None);
}

#[test]
fn work_that_is_back_needs_no_reminder() {
    let workspace = Workspace::known();
    workspace.write(CARELESS);
    from(&workspace, "", "PostToolUse", json!({}));
    workspace.run("salvage").ok();
    assert_eq!(from(&workspace, "", "Stop", json!({})), None);
}

#[test]
fn what_the_last_release_told_a_conversation_is_not_told_again() {
    let workspace = Workspace::known();
    workspace.write(CARELESS);
    from(&workspace, "", "PostToolUse", json!({}));
    let file = workspace.store().join("told.json");
    let told: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    std::fs::write(
        &file,
        json!([[told[0][0], {"id": 2, "repeats": 1}]]).to_string(),
    )
    .unwrap();
    assert_eq!(from(&workspace, "", "PostToolUse", json!({})), None);
}
