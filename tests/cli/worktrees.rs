//! The git worktrees of an added workspace.

use crate::workspace::*;

const PLAN: &str = "{\"steps\": [\"one\"], \"notes\": \"keep\"}\n";

fn worktree_of(workspace: &Workspace, name: &str) -> Workspace {
    workspace.git(&format!("worktree add -q ../{name}")).ok();
    let mut worktree = workspace.clone();
    worktree.root = workspace.top.join(name);
    worktree
}

#[test]
fn a_new_worktree_is_guarded_until_its_original_is_removed() {
    for command in ["daemon", "daemon --poll"] {
        let workspace = Workspace::new().in_git();
        let daemon = workspace.start(command);
        workspace.run("add").ok();
        workspace.is_guarded_by(&daemon);

        let (first, second) = (worktree_of(&workspace, "a"), worktree_of(&workspace, "b"));
        for worktree in [&first, &second] {
            worktree.is_guarded_by(&daemon);
            worktree.undoes(CARELESS);
        }
        assert_eq!(
            workspace.events(),
            "baseline baseline baseline rejected rejected"
        );
        assert_eq!(first.events(), "baseline rejected");

        workspace.git("worktree remove ../a").ok();
        workspace.run("remove").ok();
        eventually("the worktree is let go", || second.run("status").code == 1);
        assert!(!first.root.exists());
    }
}

#[test]
fn a_worktree_obeys_what_was_approved_in_its_original() {
    let workspace = Workspace::empty();
    workspace.put("app/plan.json", PLAN);
    let workspace = workspace.in_git();
    workspace.run("-C app init --file plan.json").ok();
    workspace.run("add app").ok();
    let mut worktree = worktree_of(&workspace, "side");
    worktree.root.push("app");
    let daemon = workspace.start("daemon");

    // The configuration was never committed, so the worktree has none.
    worktree.is_guarded_by(&daemon);
    assert_eq!(
        worktree.status().unwrap()["unapproved_configuration"],
        false
    );
    let lenient = "[[file]]\npath = \"plan.json\"\non_violation = \"observe\"\n";
    worktree.put("stateguard.toml", lenient);
    assert_eq!(worktree.status().unwrap()["unapproved_configuration"], true);
    worktree.put("plan.json", "{}");
    eventually("it is restored", || worktree.get("plan.json") == PLAN);

    workspace.put("app/stateguard.toml", "[[file]]\npath = \"other.json\"\n");
    worktree.put("other.json", PLAN);
    workspace.run("-C app approve").ok();
    worktree.is_guarded_by(&daemon);
    worktree.put("other.json", "{}");
    eventually("it is restored", || worktree.get("other.json") == PLAN);
}

#[test]
fn a_copy_of_a_worktree_is_not_one() {
    let workspace = Workspace::empty();
    workspace.put("plan.json", PLAN);
    let workspace = workspace.in_git();
    workspace.run("init --file plan.json").ok();
    workspace.run("add").ok();
    let worktree = worktree_of(&workspace, "side");
    worktree.run("watch --once").ok();

    workspace.put("../copy/.git", worktree.get(".git"));
    workspace.put("../copy/plan.json", PLAN);
    workspace
        .run("-C ../copy status")
        .fails(2, "no stateguard.toml");
}
