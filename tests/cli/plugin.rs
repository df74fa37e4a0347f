//! The plugin's files, as far as they can be checked with no agent.

use std::path::Path;

use serde_json::{Value, json};

use crate::workspace::*;

fn plugin_file(name: &str) -> Value {
    let plugin = Path::new(env!("CARGO_MANIFEST_DIR")).join("packaging/plugin");
    serde_json::from_slice(&std::fs::read(plugin.join(name)).unwrap()).unwrap()
}

#[test]
fn the_plugin_has_the_version_of_the_crate() {
    // Copilot CLI has a manifest of its own. It starts a server in the project only with
    // `"cwd": "."`, which Codex would take for the plugin's folder.
    for manifest in [".claude-plugin/plugin.json", ".github/plugin/plugin.json"] {
        assert_eq!(plugin_file(manifest)["version"], env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn the_plugin_has_the_hooks_that_install_writes_and_those_for_stopping() {
    let workspace = Workspace::new();
    workspace.run("hooks install --agent claude").ok();
    let installed: Value = serde_json::from_str(&workspace.get(".claude/settings.json")).unwrap();
    let mut expected = installed["hooks"].as_object().unwrap().clone();
    for event in ["Stop", "SubagentStop"] {
        let for_every_call = expected["SessionStart"].clone();
        expected.entry(event).or_insert(for_every_call);
    }
    for groups in expected.values_mut() {
        groups[0]["hooks"][0]["command"] = "stateguard hook claude || true".into();
    }
    assert_eq!(plugin_file("hooks/hooks.json"), json!({"hooks": expected}));
}

#[cfg(unix)]
#[test]
fn a_missing_or_broken_stateguard_blocks_nothing() {
    use std::os::unix::fs::PermissionsExt;

    let workspace = Workspace::new();
    workspace.put("broken/stateguard", "#!/bin/sh\nexit 2\n");
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(workspace.path("broken/stateguard"), executable).unwrap();
    let hooks = plugin_file("hooks/hooks.json");
    let command = &hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"];
    for folder in ["missing", "broken"] {
        let run = workspace.shell(&format!(
            "PATH=$PWD/{folder}; {}",
            command.as_str().unwrap()
        ));
        assert_eq!(run.ok(), "");
    }
}
