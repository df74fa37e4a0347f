//! The files that `setup` writes: none is committed with this machine's paths, and none is missed in silence.

use super::*;

#[test]
fn git_would_commit_no_path_of_this_machine() {
    let workspace = project();
    let shared = [".gemini/settings.json", ".mcp.json"];
    shared.iter().for_each(|file| workspace.put(file, "{}\n"));
    workspace.put(".cursor/rules/shop.mdc", "Be brief.\n");
    workspace.put(".kiro/steering/product.md", "A shop.\n");
    workspace.commit("agents");
    let said = workspace.set_up();
    assert!(said.contains("claude gets no MCP server"), "{said}");
    workspace.git("add -A").ok();
    let found = workspace.git(&format!("grep --cached -lF {}", workspace.top.display()));
    assert_eq!(found.out, "");
    for (file, agent) in [
        (".claude/settings.local.json", "claude"),
        (".cursor/hooks.json", "cursor"),
        ("../home/.gemini/settings.json", "gemini"),
    ] {
        assert!(
            workspace.get(file).contains(&format!("hook {agent}")),
            "{file}"
        );
    }
    assert!(workspace.set_up().contains("There is nothing to change"));

    workspace.run("setup --undo --yes").ok();
    workspace.git("reset -q").ok();
    assert_eq!(workspace.git("status --short --ignored").ok(), "");
    assert!(!workspace.path("../home/.gemini/settings.json").exists());
}

#[test]
fn hooks_that_were_committed_with_such_paths_move_out() {
    let workspace = project();
    let aside = [workspace.path(".git"), workspace.path("../git")];
    std::fs::rename(&aside[0], &aside[1]).unwrap();
    workspace.run("hooks install --agent claude").ok();
    std::fs::rename(&aside[1], &aside[0]).unwrap();
    workspace.commit("hooks");
    assert!(
        workspace
            .get(".claude/settings.json")
            .contains(&with_slashes(workspace.top.file_name().unwrap()))
    );
    workspace.set_up();
    assert!(
        !workspace
            .get(".claude/settings.json")
            .contains("stateguard")
    );
    assert!(
        workspace
            .get(".claude/settings.local.json")
            .contains("hook claude")
    );
}

#[test]
fn with_no_guard_status_says_whether_hooks_stand_in() {
    let workspace = project();
    let speaks_of_hooks = || {
        workspace
            .run("status")
            .out
            .contains("only the agents' hooks undo a bad write")
    };
    workspace.set_up();
    assert!(speaks_of_hooks());
    workspace.run("hooks uninstall").ok();
    assert!(!speaks_of_hooks());
}

#[test]
fn status_says_what_git_clean_took_and_its_advice_restores_it() {
    let workspace = project();
    workspace.set_up();
    workspace.run("remove AGENTS.md").ok();
    let written =
        || ["stateguard.toml", ".claude/settings.local.json"].map(|file| workspace.get(file));
    let before = written();
    workspace.git("clean -fdxq").ok();
    workspace.put("TODO.md", "");
    workspace.look();
    assert_eq!(workspace.get("TODO.md"), TODO);
    let status = workspace.run("status").out;
    assert!(
        status.contains("gone since setup: stateguard.toml, Claude Code's hooks"),
        "{status}"
    );
    assert!(
        status.contains("`stateguard setup`") && !workspace.run("doctor").out.contains("approve")
    );
    workspace.set_up();
    assert_eq!(written(), before);
    assert!(!workspace.run("status").out.contains("gone"));

    workspace.run("hooks uninstall").ok();
    assert!(!workspace.run("status").out.contains("gone"));
}
