//! A workspace that is moved, copied or deleted.

use std::fs;

use serde_json::{Value, json};

use crate::workspace::*;

const CONFIG: &str = "[[file]]\npreset = 'reversa'\n\n[[file]]\npath = 'lists/*.json'\n";

impl Workspace {
    /// Approved and added, with two versions of its main file and one of each of two lists.
    pub fn well_used(self) -> Self {
        self.put("stateguard.toml", CONFIG);
        self.put("lists/a.json", r#"{"a": 1}"#);
        self.put("lists/b.json", r#"{"b": 1}"#);
        self.run("add").ok();
        self.write(numbered(2));
        self.run("watch --once").ok();
        self
    }

    pub fn moved_to(&self, name: &str) -> Self {
        let moved = self.at(name);
        fs::create_dir_all(moved.root.parent().unwrap()).unwrap();
        fs::rename(&self.root, &moved.root).unwrap();
        moved
    }

    pub fn copied_to(&self, name: &str) -> Self {
        let copy = self.at(name);
        for entry in walkdir::WalkDir::new(&self.root) {
            let from = entry.unwrap().into_path();
            let to = copy.root.join(from.strip_prefix(&self.root).unwrap());
            if from.is_dir() {
                fs::create_dir_all(to).unwrap();
            } else {
                fs::copy(from, to).unwrap();
            }
        }
        copy
    }

    /// The workspaces on the daemon's list, relative to the scratch folder.
    pub fn added(&self) -> Vec<String> {
        let files = fs::read_dir(self.home.join("added")).unwrap();
        let files = files.map(|entry| entry.unwrap().path());
        let top = with_slashes(&self.top) + "/";
        let mut added: Vec<_> = files
            .filter(|file| file.extension().is_none())
            .map(|file| with_slashes(fs::read_to_string(file).unwrap()).replace(&top, ""))
            .collect();
        added.sort();
        added
    }

    #[track_caller]
    pub fn has_all_that_it_had(&self) {
        let events = |file: &str| {
            let log = self.run(&format!("--file {file} log --json")).json_lines();
            log.iter()
                .map(|entry| entry["event"].clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(events(FILE), ["baseline", "accepted"]);
        assert_eq!(events("lists/a.json"), ["baseline"]);
        assert_eq!(events("lists/b.json"), ["baseline"]);
        assert_eq!(self.backups(|backup| backup["id"] == 1), [STATE]);
        assert!(!self.needs_approval());
    }

    fn needs_approval(&self) -> bool {
        self.run("status").out.contains("nobody approved")
    }

    pub fn gone(&self) -> Value {
        self.at("home").run("stores --json").json()
    }
}

#[test]
fn history_approval_and_the_daemons_list_follow_a_rename() {
    let old = Workspace::new().well_used();
    fs::remove_file(old.path("lists/b.json")).unwrap();
    let new = old.moved_to("new name");
    insta::assert_snapshot!(new.at("new name/lists").transcript(&["restore --dry-run", "stores"]), @r#"
    $ stateguard restore --dry-run
    lists/b.json would change:
    @ line 1
    + {"b": 1}
    /shop has moved to /new name, and its history has followed it.
    $ stateguard stores
    No workspace is gone.
    "#);
    new.has_all_that_it_had();
    assert_eq!(new.added(), ["new name"]);

    let back = new.moved_to("shop");
    back.has_all_that_it_had();
    assert_eq!(back.added(), ["shop"]);
}

#[test]
fn a_hook_or_a_path_given_from_elsewhere_follows_too() {
    let first = Workspace::new().well_used().moved_to("first");
    first.hook("SessionStart");
    assert_eq!(first.added(), ["first"]);
    let second = first.moved_to("second");
    second.at("home").run("watch --once ../second").ok();
    assert_eq!(second.added(), ["second"]);
    second.has_all_that_it_had();
}

#[test]
fn a_file_that_is_guarded_by_name_follows_its_folder() {
    let old = Workspace::empty();
    old.put("notes/plan.json", r#"{"a": 1}"#);
    old.run("add notes/plan.json").ok();
    let new = old.moved_to("new");
    new.put("notes/plan.json", "{}");
    new.run("watch --once notes/plan.json")
        .fails(1, "Restored ");
    assert_eq!(new.added(), ["new/notes/plan.json"]);
}

#[test]
fn one_command_brings_along_every_workspace_under_a_renamed_folder() {
    let user = Workspace::empty();
    for name in ["work/a", "work/a/inner", "work/b", "work/deleted"] {
        user.sibling(name).well_used();
    }
    fs::remove_dir_all(user.top.join("work/deleted")).unwrap();
    user.at("work").moved_to("jobs");
    user.at("jobs/a/inner").run("log").ok();
    assert_eq!(
        user.added(),
        ["jobs/a", "jobs/a/inner", "jobs/b", "work/deleted"]
    );
    for name in ["jobs/a", "jobs/a/inner", "jobs/b"] {
        user.at(name).has_all_that_it_had();
    }
}

#[test]
fn a_workspace_can_move_into_a_folder_of_its_old_name() {
    let new = Workspace::new()
        .well_used()
        .moved_to("away")
        .moved_to("shop/app");
    new.has_all_that_it_had();
    assert_eq!(new.added(), ["shop/app"]);
}

#[test]
#[cfg(unix)]
fn a_link_left_at_the_old_path_holds_nothing_back() {
    let new = Workspace::new().well_used().moved_to("new");
    new.shell("ln -s new ../shop").ok();
    new.has_all_that_it_had();
}

/// Windows does not let a folder be renamed while one inside it is watched.
#[test]
#[cfg(unix)]
fn the_daemon_guards_the_new_place_and_judges_what_was_written_meanwhile() {
    let old = Workspace::known();
    old.run("add").ok();
    let daemon = old.start("daemon");
    old.is_guarded_by(&daemon);
    let new = old.moved_to("new");
    daemon.says("run any command in its new place");
    assert!(!daemon.log().contains("restore`"));
    new.write(CARELESS);
    new.is_guarded_by(&daemon);
    new.holds(STATE);
    assert_eq!(new.events(), "baseline dormant moved rejected");
    assert_eq!(new.added(), ["new"]);
    assert!(!old.root.exists());
}

#[test]
fn a_copy_starts_afresh_even_once_the_original_is_gone() {
    let original = Workspace::new().well_used();
    let (early, late) = (original.copied_to("early"), original.copied_to("late"));
    assert!(early.needs_approval() && early.events().is_empty());
    original.has_all_that_it_had();
    fs::remove_dir_all(&original.root).unwrap();
    assert!(late.needs_approval() && late.events().is_empty());
    assert_eq!(late.added(), ["shop"]);
}

#[test]
#[cfg(unix)]
fn a_new_folder_with_the_same_inode_inherits_nothing() {
    use std::os::unix::fs::MetadataExt;
    // Other processes may take the freed inode first, and some file systems never reuse one.
    for _ in 0..5 {
        let old = Workspace::new().well_used();
        let inode = old.root.metadata().unwrap().ino();
        fs::remove_dir_all(&old.root).unwrap();
        let mut successors = (0..50).map(|number| old.sibling(&format!("new{number}")));
        if let Some(new) = successors.find(|new| new.root.metadata().unwrap().ino() == inode) {
            new.put("stateguard.toml", CONFIG);
            assert!(new.needs_approval() && new.events().is_empty());
            return;
        }
    }
    eprintln!("no inode was reused");
}

#[test]
fn a_fresh_clone_at_the_same_path_keeps_the_history() {
    let workspace = Workspace::new().well_used();
    let backup = workspace.moved_to("backup");
    backup.copied_to("shop").run("log").ok();
    assert!(backup.needs_approval() && backup.events().is_empty());
    workspace.moved_to("new").has_all_that_it_had();
}

#[test]
fn two_workspaces_that_swap_names_swap_everything() {
    let used = Workspace::new().well_used();
    let plain = used.sibling("plain");
    plain.run("watch --once").ok();
    let parked = used.moved_to("parked");
    let plain = plain.moved_to("shop");
    let used = parked.moved_to("plain");
    assert_eq!(plain.events(), "baseline");
    used.has_all_that_it_had();
    assert!(used.added().contains(&"plain".to_owned()));
    assert_eq!(used.gone(), json!([]));
}

#[test]
fn a_move_that_makes_a_new_folder_is_offered_and_brings_no_approval() {
    let old = Workspace::new().well_used();
    let new = old.copied_to("new");
    fs::remove_dir_all(&old.root).unwrap();
    insta::assert_snapshot!(new.transcript(&["log", "stores move ../new", "stores move ../shop", "approve"]), @"
    $ stateguard log
    This looks like /shop, which is gone.
    hint: if it was moved here, `stateguard stores move /shop` brings its history along
    No entries.
    $ stateguard stores move ../new
    error: /new is not a workspace that is gone
    hint: `stateguard stores` lists those
    [exit 2]
    $ stateguard stores move ../shop
    The history of /shop is now that of /new.
    hint: no approval came along; read stateguard.toml, then run `stateguard approve`
    $ stateguard approve
    Approved stateguard.toml.
    ");
    new.has_all_that_it_had();
    assert_eq!(new.added(), ["new"]);
}

#[test]
fn a_store_from_before_there_were_places_follows_after_one_command() {
    let old = Workspace::new().well_used();
    for folder in ["places", "fingerprints"] {
        fs::remove_dir_all(old.home.join(folder)).unwrap();
    }
    old.run("log").ok();
    old.moved_to("new").has_all_that_it_had();
}

#[test]
fn only_the_stores_of_workspaces_that_are_gone_are_deleted_and_only_with_the_flag() {
    let kept = Workspace::new().well_used();
    let gone = kept.sibling("gone").well_used();
    fs::remove_dir_all(&gone.root).unwrap();
    let listed = kept.gone();
    assert_eq!(listed.as_array().unwrap().len(), 1);
    assert_eq!(listed[0]["workspace"], json!(gone.root));
    assert_eq!(listed[0]["files"].as_array().unwrap().len(), 3);

    kept.run("stores delete").fails(1, "Nothing was deleted");
    kept.run("stores delete --yes ../gone .")
        .fails(2, "shop is not a workspace that is gone");
    assert_eq!(kept.gone(), listed);
    kept.run("stores delete --yes").ok();
    assert_eq!(
        (kept.gone(), kept.added()),
        (json!([]), vec!["shop".into()])
    );
    for (folder, count) in [("files", 3), ("approved", 1), ("fingerprints", 1)] {
        assert_eq!(fs::read_dir(kept.home.join(folder)).unwrap().count(), count);
    }
    kept.has_all_that_it_had();
}

#[test]
fn a_conversation_that_goes_on_across_a_move_keeps_its_guard() {
    let workspace = Workspace::known().moved_to("store");
    workspace.write(CARELESS);
    assert!(workspace.hook("PostToolUse").contains("rejected a write"));
    assert_eq!(workspace.read(), STATE);
}

#[test]
fn a_store_under_a_relative_path_is_listed_until_a_person_deletes_it() {
    use sha2::Digest;

    let workspace = Workspace::known();
    let real = workspace.store();
    let name_length = real.file_name().unwrap().len();
    let stray = real.with_file_name(&hex::encode(sha2::Sha256::digest(FILE))[..name_length]);
    workspace
        .at(real.to_str().unwrap())
        .copied_to(stray.to_str().unwrap());
    let label = serde_json::json!({"format": 1, "file": FILE});
    std::fs::write(stray.join("store.json"), label.to_string()).unwrap();

    assert_eq!(workspace.run("stores --json").json()[0]["files"][0], FILE);
    workspace.run("stores delete --yes").ok();
    assert!(!stray.exists());
    assert_eq!(workspace.events(), "baseline");
}
