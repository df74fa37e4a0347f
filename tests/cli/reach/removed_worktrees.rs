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

#[test]
fn the_work_stays_listed_whatever_else_happened_in_the_worktree() {
    type Story = fn(&Workspace, &Workspace);
    let nothing: Story = |_, _| {};
    let stories: [(Story, Story); 3] = [
        (nothing, |workspace, side| {
            workspace.git("worktree add -q ../side side").ok();
            side.look();
        }),
        (
            |_, side| {
                side.replace("TODO.md", "- [ ] Refund an order\n", "");
                side.run("salvage --dismiss").ok();
            },
            nothing,
        ),
        (
            |_, side| {
                side.git("checkout -q TODO.md").ok();
                side.look();
            },
            nothing,
        ),
    ];
    for (before, after) in stories {
        let (workspace, side) = with_worktree("side");
        before(&workspace, &side);
        workspace.git("worktree remove --force ../side").ok();
        after(&workspace, &side);
        assert!(
            workspace
                .run("status")
                .out
                .contains("side: TODO.md went with its worktree")
        );
        assert!(
            workspace
                .run("brief")
                .ok()
                .contains("Missing from side: TODO.md")
        );
        assert_eq!(workspace.run("brief --pause").code, 1);
        workspace.run("salvage --all").ok();
        assert!(workspace.get("TODO.md").contains("[x] Take payments"));
        workspace.run("brief --pause").ok();
    }
}

#[test]
fn work_that_was_squashed_into_the_project_is_not_missing() {
    let (workspace, side) = with_worktree("side");
    side.commit("work");
    workspace.replace("TODO.md", "# Work", "# Our work");
    workspace.commit("title");
    workspace.git("merge -q --squash side").ok();
    workspace.commit("squashed");
    workspace.git("worktree remove ../side").ok();
    workspace.git("branch -qD side").ok();
    assert!(!workspace.run("status").out.contains("missing"));
}

#[test]
fn a_path_that_was_settled_is_looked_at_again_once_it_has_been_reused() {
    let (workspace, side) = with_worktree("side");
    side.commit("work");
    workspace.git("worktree remove ../side").ok();
    assert!(!workspace.run("status").out.contains("missing"));
    workspace.git("worktree add -q ../side side").ok();
    side.look();
    side.tick("TODO.md", "Refund");
    workspace.git("worktree remove --force ../side").ok();
    assert!(
        workspace
            .run("status")
            .out
            .contains("ticked \"Refund an order\"")
    );
}
