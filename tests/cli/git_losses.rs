//! What is listed as missing follows the work, and not the versions that git passes through.

use crate::{
    suspicions::{PLAN, TASKS, missing, with_feature, without},
    workspace::*,
};

const CLAY: [&str; 1] = ["Order more clay"];
const OTHER_TASKS: &str = "specs/002/tasks.md";

fn look(workspace: &Workspace) {
    workspace.run("watch --once");
}

/// Each step is looked at by itself.
fn git(workspace: &Workspace, lines: &[&str]) {
    for line in lines {
        workspace.git(line);
        look(workspace);
    }
}

fn save(workspace: &Workspace, tasks: &str) {
    workspace.put(TASKS, tasks);
    look(workspace);
}

fn project() -> Workspace {
    let workspace = with_feature(PLAN).in_git();
    git(&workspace, &["branch old"]);
    workspace
}

#[test]
fn a_loss_outlasts_a_stash_and_a_visit_to_another_branch() {
    let workspace = project();
    save(&workspace, &without(&["clay"]));
    for (away, back) in [("stash", "stash pop"), ("switch old", "switch main")] {
        git(&workspace, &[away]);
        assert_eq!(missing(&workspace), [""; 0], "{away}");
        git(&workspace, &[back, "commit -am work"]);
        assert_eq!(missing(&workspace), CLAY, "{away}");
    }
    git(&workspace, &["switch old"]);
    save(&workspace, &PLAN.replace("[ ] Sweep", "[x] Sweep"));
    assert_eq!(missing(&workspace), [""; 0]);
    git(&workspace, &["commit -am swept", "switch main"]);
    assert_eq!(missing(&workspace), CLAY);
    workspace.run("salvage --all").ok();
    assert_eq!(workspace.get(TASKS), PLAN);
}

#[test]
fn a_task_that_git_brings_back_in_other_words_is_not_missing() {
    let workspace = project();
    save(&workspace, &PLAN.replace("more clay", "more clay today"));
    git(&workspace, &["commit -am reworded"]);
    save(&workspace, PLAN);
    save(&workspace, &without(&["clay"]));
    git(&workspace, &["stash"]);
    assert_eq!(missing(&workspace), [""; 0]);
}

#[test]
fn a_resolution_is_a_loss_only_if_it_drops_what_both_sides_had() {
    let theirs = PLAN.replace("Sweep floors", "Paint the door");
    let careless = theirs.replace("- [ ] Order more clay\n", "");
    for (resolution, is_a_loss) in [(&theirs, false), (&careless, true)] {
        for afterwards in ["status", "commit -am merged"] {
            let workspace = project();
            for (branch, words) in [("old", "Paint the door"), ("main", "Mend a shelf")] {
                git(&workspace, &[&format!("switch {branch}")]);
                save(&workspace, &PLAN.replace("Sweep floors", words));
                git(&workspace, &["commit -am work"]);
            }
            workspace.run("salvage --dismiss").ok();
            git(&workspace, &["merge old"]);
            workspace.put(TASKS, resolution);
            git(&workspace, &[afterwards]);
            assert_eq!(&workspace.get(TASKS), resolution);
            let missing = missing(&workspace);
            assert_eq!(missing.is_empty(), !is_a_loss, "{missing:?}");
            assert_eq!(missing.contains(&CLAY[0].into()), is_a_loss, "{missing:?}");
        }
    }
}

#[test]
fn a_file_that_an_aborted_merge_or_a_stash_takes_away_is_no_loss() {
    for (brings, takes, expected) in [
        (
            &["merge --no-commit --no-ff old"][..],
            "merge --abort",
            &[][..],
        ),
        (&["checkout old -- specs", "reset"], "stash -u", &[]),
        (&["merge old"], "rm -r specs/002", &["Load the van"]),
    ] {
        for is_guarded in [false, true] {
            let workspace = project();
            workspace.git("switch old").ok();
            workspace.put(OTHER_TASKS, "- [ ] Load the van\n");
            workspace.commit("more");
            workspace.git("switch main").ok();
            git(&workspace, brings);
            let guard = is_guarded.then(|| workspace.start("watch"));
            guard.iter().for_each(|it| it.says("guarding"));
            workspace.git(takes).ok();
            match &guard {
                Some(guard) => guard.says("dormant"),
                None => look(&workspace),
            }
            assert_eq!(missing(&workspace), expected, "{takes} {is_guarded}");
        }
    }
}
