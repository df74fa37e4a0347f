//! `restore --at`, `restore PATH` and their undo.

use std::{collections::BTreeMap, path::PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::suspicions::missing;

/// Each folder and each file in `specs`, with its text.
pub fn tree(workspace: &Workspace) -> BTreeMap<PathBuf, Option<String>> {
    let entries = walkdir::WalkDir::new(workspace.path("specs"))
        .into_iter()
        .flatten();
    let entry = |it: walkdir::DirEntry| {
        (
            it.path().strip_prefix(&workspace.root).unwrap().to_owned(),
            std::fs::read_to_string(it.path()).ok(),
        )
    };
    entries.map(entry).collect()
}

/// The present time. A file's own time is coarser, so this waits until no later write can seem to be earlier.
pub fn now() -> Timestamp {
    let now = Timestamp::now();
    eventually("that time is past", || {
        Timestamp::now() > now + SignedDuration::from_millis(25)
    });
    now
}

#[test]
fn every_file_goes_back_none_is_deleted_and_one_command_undoes_it() {
    let shop = shop();
    shop.tick(CART, "T001");
    let (mut then, time) = (tree(&shop), now());
    shop.tick(CART, "T002");
    shop.replace(CART, "- [ ] T003 Send receipts\n", "");
    shop.delete("specs/002-search");
    shop.put("specs/003-login/tasks.md", "- [ ] Hash passwords\n");
    // No guard has seen this.
    shop.put(CART, shop.get(CART) + "A note.\n");
    let (later, lost) = (tree(&shop), missing(&shop));
    then.extend(
        later
            .clone()
            .into_iter()
            .filter(|(path, _)| path.starts_with("specs/003-login")),
    );

    let entries = shop.log().len();
    let planned = shop
        .run(&format!("restore --at {time} --dry-run --json"))
        .json();
    assert_eq!((tree(&shop), shop.log().len()), (later.clone(), entries));
    let done = shop.run(&format!("restore --at {time} --json")).json();
    assert_eq!(tree(&shop), then);
    assert_eq!(missing(&shop), [""; 0]);
    let outcomes = |json: &Value| {
        Vec::from_iter(
            json["files"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["outcome"].as_str().unwrap().to_owned()),
        )
    };
    assert_eq!(
        outcomes(&done),
        [
            "restored",
            "made-later",
            "unchanged",
            "restored",
            "restored"
        ]
    );
    assert_eq!(
        (outcomes(&planned), &planned["would_change"]),
        (outcomes(&done), &json!(true))
    );
    assert!(
        shop.run(&format!("restore --at {time}"))
            .ok()
            .starts_with("No file was changed.")
    );

    let undo = format!("`{}`", done["undo"].as_str().unwrap());
    let undone = shop.follow(&undo, "--undo").ok();
    assert_eq!((tree(&shop), missing(&shop)), (later.clone(), lost));
    shop.follow(&undo, "--undo").ok();
    assert_eq!(tree(&shop), later);
    shop.follow(&undone, "--undo").ok();
    assert_eq!(tree(&shop), then);
}

#[test]
fn the_project_takes_its_worktrees_along_and_paths_limit_it() {
    let shop = shop().in_git();
    shop.git("worktree add -q .trees/side").ok();
    let side = shop.at("shop/.trees/side");
    side.look();
    let time = now();
    let ticks = || {
        [(&shop, CART), (&shop, SEARCH), (&side, CART)]
            .map(|(at, name)| at.get(name).contains("[x]"))
    };
    for (at, paths, expected) in [
        (&shop, "", [false; 3]),
        (&side, "", [true, true, false]),
        (&shop, ".", [false, false, true]),
        (&shop, ".trees", [true, true, false]),
        (
            &shop,
            "specs/002-search .trees/side/specs",
            [true, false, false],
        ),
        (
            &shop.at("home"),
            "../shop/specs/001-cart/tasks.md",
            [false, true, true],
        ),
    ] {
        if ticks() != [true; 3] {
            for (at, name) in [(&shop, CART), (&shop, SEARCH), (&side, CART)] {
                at.tick(name, "T001");
            }
        }
        let said = at.run(&format!("restore --at {time} {paths}")).ok();
        assert_eq!(ticks(), expected, "{paths}");
        at.follow(&said, "--undo").ok();
        assert_eq!(ticks(), [true; 3], "{paths}");
    }
    shop.run(&format!("restore --at {time} src"))
        .fails(2, "no guarded file is or was at");
}

#[test]
fn a_write_counts_from_when_it_was_made_and_not_from_when_it_was_seen() {
    let shop = shop();
    let ticked = CART_TASKS.replace("[ ] T001", "[x] T001");
    shop.put(CART, &ticked);
    let time = now();
    eventually("the write is an old one", || {
        Timestamp::now() > time + SignedDuration::from_millis(150)
    });
    shop.look();
    shop.tick(CART, "T002");
    shop.run(&format!("restore --at {time}")).ok();
    assert_eq!(shop.get(CART), ticked);
}

#[test]
fn it_says_where_the_exact_version_was_pruned() {
    for (first, code, words) in [
        ("snapshot", 0, "the exact version of"),
        ("status", 1, "no earlier one is kept"),
    ] {
        let shop = shop();
        shop.put(
            "stateguard.toml",
            format!("[[file]]\npath = '{CART}'\nkeep = {{ backups = 1 }}"),
        );
        shop.run("approve").ok();
        shop.run(first);
        shop.tick(CART, "T001");
        let time = now();
        for task in ["T002", "T003", "T004"] {
            shop.tick(CART, task);
        }
        shop.run(&format!("restore --at {time}")).fails(code, words);
        assert_eq!(
            shop.get(CART).matches("[x]").count(),
            if code == 0 { 0 } else { 4 }
        );
    }
}

#[test]
fn an_undo_keeps_the_work_that_was_done_since() {
    let shop = shop();
    let time = now();
    shop.tick(CART, "T001");
    shop.delete("specs/002-search");
    shop.run(&format!("restore --at {time}")).ok();
    shop.tick(CART, "T004");
    shop.tick(SEARCH, "T002");
    shop.run("restore --undo")
        .fails(1, "changed after that restore");
    assert_eq!(
        shop.get(CART),
        CART_TASKS
            .replace("[ ] T001", "[x] T001")
            .replace("[ ] T004", "[x] T004")
    );
    assert!(
        shop.get(SEARCH).contains("[x] T002") && shop.path("specs/002-search/spec.md").exists()
    );
}

#[test]
fn a_path_brings_back_a_file_or_a_folder_and_changes_no_other() {
    let shop = shop();
    shop.tick(SEARCH, "T001");
    shop.tick(CART, "T001");
    let whole = tree(&shop);
    for (gone, named) in [
        ("specs/002-search", "specs/002-search"),
        ("specs/002-search", "specs/002-search/"),
        ("specs/002-search", "."),
        ("specs", "specs"),
    ] {
        shop.delete(gone);
        shop.run(&format!("restore {named}")).ok();
        assert_eq!(
            (tree(&shop), missing(&shop)),
            (whole.clone(), Vec::new()),
            "{named}"
        );
    }
    // No guard has seen this deletion.
    std::fs::remove_file(shop.path(CART)).unwrap();
    shop.at("shop/specs").run("restore 001-cart/tasks.md").ok();
    assert_eq!(tree(&shop), whole);

    let reversa = Workspace::known();
    std::fs::remove_dir_all(reversa.path(".reversa")).unwrap();
    reversa.run("restore .reversa").ok();
    assert_eq!(reversa.read(), STATE);
}

#[test]
fn a_renamed_file_comes_back_under_its_old_name() {
    let shop = shop();
    let time = now();
    shop.rename(CART, "specs/001-cart/todo.md");
    shop.look();
    shop.tick("specs/001-cart/todo.md", "T001");
    let later = tree(&shop);
    shop.run(&format!("restore --at {time}")).ok();
    assert_eq!(shop.get(CART), CART_TASKS);
    assert!(shop.get("specs/001-cart/todo.md").contains("[x] T001"));
    shop.run("restore --undo").ok();
    assert_eq!(tree(&shop), later);
}

#[test]
fn a_running_guard_lets_it_stand() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    let time = now();
    workspace.run("advance").ok();
    let advanced = workspace.read();
    workspace.run(&format!("restore --at {time}")).ok();
    workspace.settles_on(STATE);
    workspace.run("restore --undo").ok();
    workspace.settles_on(&advanced);
    assert_eq!(workspace.events(), "baseline advanced restored restored");
}

#[test]
fn restoring_a_file_that_only_lacks_tasks_points_to_salvage() {
    let shop = shop();
    shop.replace(CART, "- [ ] T004 Apply coupons\n", "");
    shop.follow(&shop.run(&format!("restore {CART}")).ok(), "salvage")
        .ok();
    assert_eq!(shop.get(CART), CART_TASKS);
}
