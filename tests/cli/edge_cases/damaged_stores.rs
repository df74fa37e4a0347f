//! A removed worktree whose store is damaged.

use std::{fs, path::Path};

use super::*;

const TODO: &str = "- [ ] Take payments\n- [ ] Refund an order\n";

/// The project, after a worktree with one uncommitted tick has gone and its store has been damaged.
fn after(damage: impl Fn(&Path, &str)) -> (Workspace, String) {
    let workspace = project(&[("TODO.md", TODO)]).in_git();
    workspace.git("worktree add -q ../side -b side").ok();
    let (side, ticked) = (workspace.at("side"), TODO.replacen("[ ]", "[x]", 1));
    save(&side, "TODO.md", TODO);
    save(&side, "TODO.md", &ticked);
    side.run("snapshot").ok();
    let store = side.run("status --json --file TODO.md").json()["store"].clone();
    workspace.git("worktree remove --force ../side").ok();
    damage(Path::new(store.as_str().unwrap()), &ticked);
    (workspace, ticked)
}

#[test]
fn work_whose_entry_is_damaged_comes_back() {
    for damaged in [1..2, 1..3, 0..3] {
        let (workspace, ticked) = after(|store, _| {
            let journal = store.join("journal.jsonl");
            let text = fs::read_to_string(&journal).unwrap();
            let mut lines = Vec::from_iter(text.lines());
            lines[damaged.clone()].fill("?");
            fs::write(journal, lines.join("\n") + "\n").unwrap();
        });
        let status = workspace.run("status").out;
        assert!(
            status.contains("side: TODO.md went with its worktree"),
            "{damaged:?} {status}"
        );
        workspace.run("salvage --all").ok();
        assert_eq!(workspace.get("TODO.md"), ticked);
        assert!(!lacks_work(&workspace), "{damaged:?}");
    }
}

#[test]
fn work_whose_backup_is_gone_is_listed_until_it_is_dismissed() {
    let damages: [fn(&Path); 2] = [
        |it| fs::remove_file(it).unwrap(),
        |it| fs::write(it, "?").unwrap(),
    ];
    for damage in damages {
        let (workspace, _) = after(|store, ticked| {
            let mut backups = fs::read_dir(store.join("good"))
                .unwrap()
                .map(|it| it.unwrap().path());
            damage(
                &backups
                    .find(|it| fs::read_to_string(it).unwrap() == ticked)
                    .unwrap(),
            );
        });
        assert!(
            workspace
                .run("salvage --all")
                .err
                .contains("was pruned or is damaged")
        );
        assert_eq!(workspace.get("TODO.md"), TODO);
        let status = workspace.run("status").out;
        assert!(status.contains("side: TODO.md lacks"), "{status}");
        workspace.run("salvage --dismiss").ok();
        assert!(!lacks_work(&workspace));
    }
}
