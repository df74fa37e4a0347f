//! The files of a worktree that is gone.

use super::*;

fn with_worktree(place: &str) -> (Workspace, Workspace) {
    let workspace = project();
    workspace.set_up();
    workspace.commit("setup");
    workspace
        .git(&format!("worktree add -q ../{place} -b side"))
        .ok();
    let side = workspace.at(place);
    side.look();
    side.tick("TODO.md", "Take");
    side.put("HANDOFF.md", "Charges are retried twice.\n");
    side.look();
    (workspace, side)
}

#[test]
fn uncommitted_work_is_listed_and_comes_into_the_project() {
    for place in ["side", "shop/.claude/worktrees/side"] {
        let (workspace, side) = with_worktree(place);
        workspace.tick("TODO.md", "Refund");
        workspace
            .git(&format!("worktree remove --force ../{place}"))
            .ok();
        for line in ["status", "status --all"] {
            let status = workspace.run(line).out;
            assert!(
                status.contains("side: TODO.md went with its worktree")
                    && status.contains("ticked \"Take payments\""),
                "{status}"
            );
        }
        assert!(
            workspace
                .run("log --grep retried")
                .ok()
                .contains("HANDOFF.md")
        );
        assert!(
            workspace
                .run(&format!("backups ../{place}"))
                .ok()
                .contains("HANDOFF.md")
        );
        workspace.run("salvage --all --dry-run").ok();
        assert!(!workspace.path("HANDOFF.md").exists());

        for _ in 0..2 {
            workspace
                .follow(&workspace.run("status").out, "salvage")
                .ok();
        }
        assert_eq!(workspace.get("TODO.md"), TODO.replace("[ ]", "[x]"));
        assert_eq!(workspace.get("HANDOFF.md"), "Charges are retried twice.\n");
        assert!(!workspace.run("status").out.contains("missing") && !side.root.exists());
    }
}

#[test]
fn committed_or_dismissed_work_is_not_missing() {
    let (workspace, side) = with_worktree("side");
    side.git("commit -qam tick").ok();
    std::fs::remove_dir_all(&side.root).unwrap();
    let status = workspace.run("status").out;
    assert!(
        status.contains("side: HANDOFF.md") && !status.contains("side: TODO.md"),
        "{status}"
    );
    workspace.run("salvage --dismiss").ok();
    for line in ["status", "status --all"] {
        assert!(!workspace.run(line).out.contains("side"));
    }
}
