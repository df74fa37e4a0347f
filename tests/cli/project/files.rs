//! `add FILE` and `remove FILE` change what a project guards.

use super::*;

const TODO: &str = "- [ ] Fire the kiln\n- [ ] Mix the glaze\n";

fn guarded(workspace: &Workspace, name: &str) -> bool {
    let files = workspace.run("status --json").json_lines();
    assert!(
        files
            .iter()
            .all(|file| file["unapproved_configuration"] == false)
    );
    files
        .iter()
        .any(|file| workspace.path(name).to_str() == file["file"].as_str())
}

#[test]
fn the_daemon_follows_and_the_configuration_keeps_its_comments() {
    let shop = shop();
    let config =
        shop.get("stateguard.toml") + "\n# Ours\n[[file]] # too\npreset = 'spec-kit-spec'\n";
    shop.put("stateguard.toml", &config);
    shop.run("approve").ok();
    let _daemon = shop.start("daemon");
    eventually("it guards", || shop.run("status").code == 0);
    let name = "notes/[a] TODO.md";
    shop.put(name, TODO);
    shop.at("shop/notes").run("add '[a] TODO.md'").ok();
    shop.run(&format!("add '{name}'")).ok();
    assert!(guarded(&shop, name) && shop.run("status").code == 0);
    shop.put(name, "");
    eventually("it is restored", || shop.get(name) == TODO);

    shop.run(&format!("remove '{name}' {CART}")).ok();
    assert!(!guarded(&shop, name) && !guarded(&shop, CART) && guarded(&shop, SEARCH));
    for name in [name, CART, SEARCH] {
        shop.put(name, "");
    }
    eventually("the other is restored", || shop.get(SEARCH) == SEARCH_TASKS);
    assert_eq!([shop.get(name), shop.get(CART)], ["", ""]);
    shop.run(&format!("restore {CART}")).ok();
    shop.run(&format!("add {CART}")).ok();
    assert!(guarded(&shop, CART));
    assert_eq!(
        (shop.get("stateguard.toml"), shop.get(CART)),
        (config, CART_TASKS.into())
    );
}

#[test]
fn a_change_that_nobody_approved_stays_unapproved() {
    let shop = shop();
    shop.put(
        "stateguard.toml",
        shop.get("stateguard.toml") + "on_violation = 'observe'\n",
    );
    shop.put("TODO.md", TODO);
    shop.run("add TODO.md").ok();
    let files = shop.run("status --json").json_lines();
    assert_eq!(files.len(), 5);
    assert!(
        files
            .iter()
            .all(|file| file["unapproved_configuration"] == true
                && file["on_violation"] == "restore")
    );
    assert!(
        shop.get("stateguard.toml").contains("observe")
            && shop.get("stateguard.toml").contains("TODO.md")
    );

    let stranger = Workspace::empty();
    stranger.put("stateguard.toml", "[[file]]\npath = 'a.json'\n");
    stranger.put("TODO.md", TODO);
    stranger.run("add TODO.md").fails(2, "nobody has approved");
}

#[test]
fn a_project_with_no_configuration_goes_on_guarding_its_state() {
    let workspace = Workspace::known();
    workspace.put("TODO.md", TODO);
    workspace.run("add TODO.md").ok();
    assert!(guarded(&workspace, FILE) && guarded(&workspace, "TODO.md"));
    workspace.run(&format!("remove TODO.md {FILE}")).ok();
    assert_eq!(workspace.run("status --json").out, "");
}

#[test]
fn a_file_that_cannot_be_guarded_changes_nothing() {
    let shop = shop();
    let config = shop.get("stateguard.toml");
    shop.put("notes.json", "{");
    shop.run("add notes.json").fails(2, "cannot be guarded");
    assert_eq!(shop.get("stateguard.toml"), config);
    shop.run("status --file a.md --file b.md")
        .fails(2, "only once");
}

#[test]
fn removing_a_folder_leaves_the_rest_guarded() {
    let shop = shop();
    let count = || shop.run("status --json").json_lines().len();
    shop.run("remove specs/002-search").ok();
    assert_eq!(count(), 2);
    assert!(shop.run("status --all").out.contains("1 project"));
    shop.run("add specs/002-search").ok();
    assert_eq!(count(), 4);
}

#[test]
fn a_glob_is_added_as_one() {
    let shop = shop();
    shop.run("add 'docs/*.md'").ok();
    shop.put("docs/later.md", "Notes\n");
    assert!(shop.run("status --full").out.contains("docs/later.md"));
}

#[test]
fn a_file_that_is_added_in_a_worktree_goes_into_the_projects_configuration() {
    let shop = shop().in_git();
    let side = shop.worktree("side");
    side.put("notes.md", "Notes\n");
    side.run("add notes.md").ok();
    assert!(shop.get("stateguard.toml").contains("path = \"notes.md\""));
    let status = shop.run("status --full").out;
    assert!(
        status.contains("side: notes.md")
            && !status.contains("approve")
            && !status.contains("not there yet"),
        "{status}"
    );
}
