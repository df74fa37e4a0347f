//! What people do with real git is adopted; what only looks like it is not.

use serde_json::json;

use crate::workspace::*;

fn ahead() -> String {
    STATE.replacen("{\n", "{\n  \"notes\": \"later work\",\n", 1)
}

fn further_ahead() -> String {
    ahead().replacen("{\n", "{\n  \"more\": 1,\n", 1)
}

/// `main` has one field more than `old`, and is checked out.
fn repository() -> Workspace {
    let workspace = Workspace::new();
    workspace.put(".reversa/plan.md", "");
    let workspace = workspace.in_git();
    workspace.git("branch old").ok();
    workspace.write(ahead());
    workspace.commit("work");
    workspace.run("watch --once").ok();
    workspace
}

#[test]
fn deliberate_acts_are_adopted_with_and_without_a_running_guard() {
    for (line, clean) in [
        ("switch old", true),
        ("checkout HEAD~1", true),
        ("reset --hard old", true),
        ("revert --no-edit HEAD", true),
        ("revert --no-commit HEAD", false),
        ("rebase --onto old HEAD", true),
        ("checkout old -- .reversa/state.json", false),
        ("restore --source old .reversa/state.json", false),
    ] {
        for guarded in [true, false] {
            let workspace = repository();
            let _guard = guarded.then(|| workspace.watch());
            workspace.git(line).ok();
            if !guarded {
                workspace.run("watch --once").ok();
            }
            workspace.settles_on(STATE);
            assert_eq!(
                (workspace.events().as_str(), workspace.pins()),
                ("baseline adopted", vec![ahead()]),
                "{line}"
            );
            assert_eq!(
                workspace.git("status --porcelain").ok().is_empty(),
                clean,
                "{line}"
            );
        }
    }
}

#[test]
fn uncommitted_work_is_pinned_when_git_drops_it() {
    for line in ["stash", "checkout -- .reversa", "reset --hard"] {
        let workspace = repository();
        let _guard = workspace.watch();
        let work = further_ahead();
        workspace.accepts(&work);
        workspace.git(line).ok();
        workspace.settles_on(&ahead());
        assert_eq!(workspace.pins(), std::slice::from_ref(&work), "{line}");
        if line == "stash" {
            workspace.git("stash pop").ok();
            workspace.settles_on(&work);
        }
    }
}

#[test]
fn committed_work_is_safe_though_git_stores_other_bytes() {
    for (attribute, ending) in [("eol=lf", "\r\n"), ("filter=trim", "  \n")] {
        let workspace = repository();
        workspace.git("switch -qc without").ok();
        workspace.git("rm -q .reversa/state.json").ok();
        workspace.commit("remove");
        workspace.git("switch -q main").ok();
        workspace.put(".git/info/attributes", format!("*.json {attribute}\n"));
        workspace
            .git("config filter.trim.clean 'git stripspace'")
            .ok();
        workspace.write(further_ahead().replace('\n', ending));
        workspace.commit("more");
        workspace.run("watch --once").ok();
        workspace.git("switch -q without").ok();
        workspace.run("watch --once").ok();
        assert_eq!(workspace.events(), "baseline accepted dormant");
        let status = workspace.run("status --json").json();
        assert_eq!(status["missing"], json!([]), "{attribute}");
    }
}

#[test]
fn a_pull_and_a_switch_in_a_worktree_are_adopted() {
    let origin = repository();
    origin.git("clone -q . ../clone").ok();
    origin.git("worktree add -q ../tree -b other").ok();
    origin.git("revert --no-edit HEAD").ok();
    for (name, line) in [("clone", "pull"), ("tree", "switch old")] {
        let mut workspace = origin.clone();
        workspace.root = origin.top.join(name);
        let _guard = workspace.watch();
        workspace.git(line).ok();
        workspace.settles_on(STATE);
        workspace.undoes("{}");
    }
}

#[test]
fn a_file_that_git_takes_away_stays_away() {
    let workspace = repository();
    let _guard = workspace.watch();
    workspace.git("switch -c without").ok();
    workspace.git("rm -q .reversa/state.json").ok();
    workspace.logs("dormant");
    workspace.commit("remove");
    workspace.git("switch main").ok();
    workspace.logs("baseline");
    workspace.git("switch without").ok();
    workspace.logs("dormant");
    assert_eq!(workspace.git("status --porcelain").ok(), "");
}

fn theirs() -> String {
    STATE.replacen("{\n", "{\n  \"theirs\": 1,\n", 1)
}

/// `old` conflicts with `main`, which is checked out.
fn diverged() -> Workspace {
    let workspace = repository();
    workspace.git("switch -q old").ok();
    workspace.write(theirs());
    workspace.commit("theirs");
    workspace.git("switch -q main").ok();
    workspace
}

#[test]
fn an_abort_ends_a_conflict() {
    for is_seen in [true, false] {
        let workspace = diverged();
        workspace.git("merge old").fails(1, "CONFLICT");
        workspace.run("watch --once").ok();
        workspace.git("merge --abort").ok();
        if is_seen {
            workspace.run("watch --once").ok();
        }
        workspace.write(CARELESS);
        workspace.run("watch --once").fails(1, "rejected");
        assert_eq!(workspace.read(), ahead());
    }
}

#[test]
fn the_resolution_of_an_unseen_conflict_stands() {
    for afterwards in ["log", "add -A", "commit -am merged"] {
        let (workspace, resolution) = (diverged(), theirs().replace("1.2.56", "1.3.0"));
        workspace.git("merge old").fails(1, "CONFLICT");
        workspace.write(&resolution);
        workspace.git(afterwards).ok();
        workspace.run("watch --once").ok();
        assert_eq!(workspace.read(), resolution, "{afterwards}");
        workspace.git("commit --allow-empty -am merged").ok();
        workspace.write("{}");
        workspace.git("add -A").ok();
        workspace.run("watch --once").fails(1, "rejected");
    }
}

#[test]
fn a_conflict_is_left_to_its_owner() {
    for line in ["merge old", "rebase old"] {
        let workspace = diverged();
        let _guard = workspace.watch();
        workspace.git(line).fails(1, "CONFLICT");
        workspace.logs("conflict");
        assert!(workspace.read().contains("<<<<<<<"));

        workspace.accepts(&numbered(1));
        workspace.accepts(&state(json!({"user_name": null})));
        workspace.commit("resolve");
        let write = json!({"hook_event_name": "PreToolUse", "cwd": workspace.root, "tool_name": "Write",
            "tool_input": {"file_path": workspace.path(FILE), "content": "{}"}});
        assert!(
            Run::of(&mut workspace.command("hook claude"), &write.to_string())
                .ok()
                .contains("deny")
        );
        workspace.undoes("{}");
        assert_eq!(workspace.events().matches("rejected").count(), 1, "{line}");
    }
}

#[test]
fn a_conflict_that_was_staged_with_its_markers_is_still_left_to_its_owner() {
    let workspace = diverged();
    workspace.git("merge old").fails(1, "CONFLICT");
    workspace.run("watch --once").ok();
    workspace.git("add -A").ok();
    let half_resolved = workspace.read().replace("<<<<<<<", "");
    workspace.write(&half_resolved);
    workspace.run("watch --once").ok();
    assert_eq!(workspace.read(), half_resolved);
}

#[test]
fn what_git_did_not_write_is_rejected() {
    for write in [
        |workspace: &Workspace, text: &str| workspace.write(text),
        Workspace::write_by_rename,
    ] {
        let (workspace, work) = with_uncommitted_work();
        for (content, afterwards) in [
            (ahead().as_str(), "log"),
            (CARELESS, "add -A"),
            ("{}", "commit -am bad"),
        ] {
            // As with `git status` in a prompt, git is active just before each write.
            workspace.git("status").ok();
            workspace.run("status");
            write(&workspace, content);
            workspace.git(afterwards).ok();
            workspace.run("watch --once").fails(1, "rejected");
            assert_eq!(workspace.read(), work, "{afterwards}");
        }
    }
}

/// With work that is not committed, and no guard running.
fn with_uncommitted_work() -> (Workspace, String) {
    let (workspace, work) = (repository(), further_ahead());
    workspace.write(&work);
    workspace.run("watch --once").ok();
    (workspace, work)
}

#[test]
fn work_on_top_of_an_unseen_checkout_stands() {
    for line in [
        "checkout -- .reversa",
        "stash",
        "reset --hard",
        "reset --hard old",
        "switch -f old",
    ] {
        for afterwards in ["log", "status", "commit -am more"] {
            if (line, afterwards) == ("checkout -- .reversa", "commit -am more") {
                continue; // Git keeps no trace of that; docs/git.md names the case.
            }
            let (workspace, work) = with_uncommitted_work();
            workspace.git(line).ok();
            let edited = workspace.read().replace("1.2.56", "1.3.0");
            workspace.write(&edited);
            workspace.git(afterwards).ok();
            workspace.run("watch --once").ok();
            assert_eq!(
                (workspace.read(), workspace.pins()),
                (edited, vec![work]),
                "{line}, {afterwards}"
            );
        }
    }
}

#[test]
fn a_bad_write_on_top_of_an_unseen_switch_gives_way_to_that_branch() {
    for afterwards in ["log", "add -A"] {
        let workspace = repository();
        workspace.git("switch -q old").ok();
        workspace.write(CARELESS);
        workspace.git(afterwards).ok();
        workspace.run("watch --once").fails(1, "rejected");
        assert_eq!(
            (workspace.read(), workspace.pins()),
            (STATE.into(), vec![ahead()]),
            "{afterwards}"
        );
    }
}

#[test]
fn a_move_that_leaves_the_file_alone_excuses_nothing() {
    for line in ["reset", "reset --soft old", "switch -c other", "status"] {
        let (workspace, work) = with_uncommitted_work();
        workspace.git(line).ok();
        workspace.run("status");
        workspace.write_by_rename(&numbered(1));
        workspace.run("watch --once").fails(1, "rejected");
        assert_eq!(workspace.read(), work, "{line}");
    }
}

/// With no guard running, these leave the same traces as a checkout.
#[test]
fn a_write_in_doubt_stands_and_what_it_lost_comes_back_in_one_step() {
    for (before, write, afterwards) in [
        ("status", ahead(), "add -A"),
        ("reset old", numbered(1), "log"),
    ] {
        let (workspace, work) = with_uncommitted_work();
        workspace.git(before).ok();
        workspace.write_by_rename(&write);
        workspace.git(afterwards).ok();
        assert!(
            workspace
                .run("watch --once")
                .ok()
                .contains("discarded uncommitted work at /more")
        );
        assert_eq!((workspace.read(), workspace.pins()), (write, vec![work]));
        workspace.run("salvage --all").ok();
        assert_eq!(workspace.value()["more"], 1);
    }
}

#[test]
fn an_ignored_file_that_is_deleted_comes_back_although_head_moved() {
    let workspace = Workspace::new();
    workspace.put(".gitignore", ".reversa");
    let workspace = workspace.in_git();
    workspace.run("watch --once").ok();
    std::fs::remove_file(workspace.path(FILE)).unwrap();
    workspace.git("switch -qc other").ok();
    workspace.run("watch --once").fails(1, "file-deleted");
    assert_eq!(workspace.read(), STATE);
}

#[test]
fn a_new_branch_does_not_excuse_a_bad_commit() {
    let workspace = repository();
    workspace.write_by_rename(CARELESS);
    workspace.commit("bad");
    workspace.git("switch -qc other").ok();
    workspace.run("watch --once").fails(1, "rejected");
}

#[test]
#[cfg(unix)]
fn a_stash_by_hunks_is_adopted_and_a_popped_one_is_what_comes_back() {
    let stash = "echo y | git -c user.name=Test -c user.email=test@example.com stash -p";
    let (workspace, _) = with_uncommitted_work();
    let _guard = workspace.watch();
    workspace.shell(stash).ok();
    workspace.settles_on(&ahead());

    let (workspace, work) = with_uncommitted_work();
    workspace.shell(stash).ok();

    workspace.run("watch --once").ok();
    assert_eq!(workspace.read(), ahead());
    workspace.git("stash pop").ok();
    workspace.write(CARELESS);
    workspace.run("watch --once").fails(1, "rejected");
    assert_eq!(workspace.read(), work);
}

#[test]
#[cfg(unix)]
fn a_git_that_is_slow_is_waited_for() {
    let workspace = repository();
    workspace.put(".gitattributes", "zz filter=slow");
    workspace.put("zz", "1");
    workspace.commit("filter");
    for (name, text) in [
        ("zz", "2".into()),
        (FILE, ahead().replace("\"Ana\",", "\"Ana\", \"more\": 1,")),
    ] {
        workspace.put(name, text);
    }
    workspace.commit("both");
    workspace.write(
        workspace
            .read()
            .replace("\"interpretacao\"", "\"Interpretacao\""),
    );
    workspace.commit("later");
    let _guard = workspace.watch();
    workspace
        .git("-c 'filter.slow.smudge=sleep 4; cat' revert --no-edit HEAD~")
        .ok();
    workspace.logs("adopted");
    assert_eq!(workspace.git("status --porcelain").ok(), "");
}

#[test]
fn a_dot_git_that_is_no_repository_does_not_hide_the_one_above() {
    for files in [
        &[(".git/description", "")][..],
        &[(".git/HEAD", "ref: refs/heads/main\n")],
        &[
            (".git/HEAD", "?"),
            (".git/objects/a", ""),
            (".git/refs/a", ""),
        ],
        &[(".git", "gitdir: ../nowhere\n")],
        &[(".git", "")],
    ] {
        for guarded in [true, false] {
            let workspace = repository();
            for (name, content) in files {
                workspace.put(&format!(".reversa/{name}"), content);
            }
            let _guard = guarded.then(|| workspace.watch());
            workspace.git("switch old").ok();
            if !guarded {
                workspace.run("watch --once").ok();
            }
            workspace.settles_on(STATE);
            assert_eq!(workspace.events(), "baseline adopted", "{files:?}");
        }
    }
}

#[test]
fn an_empty_dot_git_may_become_a_repository_under_a_running_guard() {
    let workspace = Workspace::new();
    std::fs::create_dir(workspace.path(".git")).unwrap();
    let _guard = workspace.watch();
    let workspace = workspace.in_git();
    workspace.git("branch old").ok();
    workspace.accepts(&ahead());
    workspace.commit("work");
    workspace.git("switch old").ok();
    workspace.settles_on(STATE);
}
