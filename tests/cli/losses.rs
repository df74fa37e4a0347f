//! A loss stays open, and can be brought back, until its work is back or it is dismissed.

use std::fs;

use serde_json::{Value, json};

use crate::{
    recover::{save, with_writes},
    workspace::*,
};

const NAME: &str = "s.json";
const GOOD: &str = r#"{"kept":1}"#;
/// It drops `kept`, and so is rejected.
const FINDINGS: &str = r#"{"findings":"an hour of work"}"#;

/// The paths that `status` lists under `missing` or `pruned`.
fn listed(workspace: &Workspace, field: &str) -> Vec<String> {
    let status = workspace.status().unwrap();
    let work = status[field].as_array().into_iter().flatten();
    let items = work.flat_map(|work| work["items"].as_array().unwrap());
    items
        .map(|item| item["path"].as_str().unwrap().into())
        .collect()
}

fn value(workspace: &Workspace) -> Value {
    workspace.get(NAME).parse().unwrap()
}

fn rejected_bytes(workspace: &Workspace) -> u64 {
    let files = fs::read_dir(workspace.store().join("rejected")).unwrap();
    files
        .map(|file| file.unwrap().metadata().unwrap().len())
        .sum()
}

#[test]
fn distinct_work_outlasts_the_limit_on_the_number_of_rejected_writes() {
    let workspace = with_writes(NAME, "keep = { rejected = 2 }", &[GOOD]);
    let mut expected = json!({"kept": 1});
    for n in 0..25 {
        save(&workspace, NAME, &format!(r#"{{"work{n}":{n}}}"#));
        expected[format!("work{n}")] = n.into();
    }
    assert_eq!(listed(&workspace, "missing").len(), 25);
    workspace.run("salvage --all").ok();
    assert_eq!(value(&workspace), expected);
    assert_eq!(
        fs::read_dir(workspace.store().join("rejected"))
            .unwrap()
            .count(),
        2
    );
}

#[test]
fn a_loss_outlasts_the_backups_and_the_entries_around_it() {
    let keys = "keep = { backups = 2, pins = 1, log_size = '4 KiB' }";
    let newer = r#"{"kept":1,"step":"newer"}"#;
    // The rejected write is made from the first of these, and only that base shows its `step` to be old.
    let writes = [
        GOOD,
        r#"{"kept":1,"step":"old"}"#,
        newer,
        r#"{"step":"old","findings":1}"#,
    ];
    let workspace = with_writes(NAME, keys, &writes);
    for n in 0..30 {
        workspace.run(&format!(r#"apply '{{"beat":{n}}}'"#)).ok();
    }
    assert!(workspace.log().len() < 20);
    assert_eq!(listed(&workspace, "missing"), ["/findings"]);
    workspace.run("brief --pause").fails(1, "missing");
    workspace.run("salvage --all").ok();
    assert_eq!(
        value(&workspace),
        json!({"kept": 1, "step": "newer", "beat": 29, "findings": 1})
    );
    assert!(workspace.run("brief --pause").ok().contains("All is saved"));
}

#[test]
fn superseded_work_goes_first_when_room_runs_out() {
    let workspace = with_writes(NAME, "keep = { rejected_size = '1 KB' }", &[GOOD, FINDINGS]);
    for n in 0..20 {
        save(&workspace, NAME, &format!(r#"{{"beat":"{n:0100}"}}"#));
    }
    assert!(rejected_bytes(&workspace) <= 1000);
    assert_eq!(listed(&workspace, "pruned"), [""; 0]);
    workspace.run("salvage --all").ok();
    let beat = format!("{:0100}", 19);
    assert_eq!(
        value(&workspace),
        json!({"kept": 1, "findings": "an hour of work", "beat": beat})
    );
}

#[test]
fn two_entries_for_one_place_in_a_list_do_not_supersede_each_other() {
    let writes = [
        r#"{"kept":1,"l":[]}"#,
        r#"{"l":["a"]}"#,
        r#"{"l":["b"]}"#,
        r#"{"l":["c"]}"#,
    ];
    let workspace = with_writes(NAME, "keep = { rejected = 1 }", &writes);
    workspace.run("salvage --all").ok();
    assert_eq!(value(&workspace)["l"], json!(["a", "b", "c"]));
}

#[test]
fn status_says_what_the_size_limit_forced_out() {
    let workspace = with_writes(NAME, "keep = { rejected_size = '1 KB' }", &[GOOD]);
    for name in ["a", "b", "c"] {
        save(&workspace, NAME, &format!(r#"{{"{name}":"{:0400}"}}"#, 0));
    }
    assert!(rejected_bytes(&workspace) <= 1000);
    assert_eq!(listed(&workspace, "pruned"), ["/a"]);
    assert_eq!(listed(&workspace, "missing"), ["/b", "/c"]);
    workspace.run("salvage --all").ok();
    let again = "s.json is unchanged.\nLeft out, because the store no longer has it: /a\n";
    assert_eq!(workspace.run("salvage --all").ok(), again);
    workspace
        .run("status")
        .fails(1, "pruned    s.json lacks /a");
    workspace.run("brief --pause").fails(1, "missing");
    workspace.run("salvage --dismiss").ok();
    workspace.run("brief --pause").ok();
}

#[test]
fn work_whose_copy_is_damaged_is_not_passed_over() {
    let workspace = with_writes(NAME, "", &[GOOD, FINDINGS]);
    fs::remove_dir_all(workspace.store().join("rejected")).unwrap();
    assert_eq!(workspace.status().unwrap()["pruned"][0]["entry"], 2);
    workspace.run("brief --pause").fails(1, "missing");
}

#[test]
fn work_that_came_back_much_later_and_was_then_removed_is_not_missing() {
    let workspace = with_writes(NAME, "", &[r#"{"kept":0,"l":[]}"#, r#"{"l":["work"]}"#]);
    for n in 1..8 {
        save(&workspace, NAME, &format!(r#"{{"kept":{n},"l":[]}}"#));
    }
    assert_eq!(listed(&workspace, "missing"), ["/l/0"]);
    save(&workspace, NAME, r#"{"kept":8,"l":["work"]}"#);
    save(&workspace, NAME, r#"{"kept":9,"l":[]}"#);
    assert_eq!(listed(&workspace, "missing"), [""; 0]);
}

#[test]
fn an_agent_is_not_told_of_dismissed_work() {
    let workspace = with_writes(NAME, "", &[GOOD]);
    workspace.hook("PreToolUse");
    save(&workspace, NAME, FINDINGS);
    workspace.run("salvage --dismiss").ok();
    assert_eq!(workspace.hook("PostToolUse") + &workspace.hook("Stop"), "");
}

#[test]
fn the_list_is_made_again_if_it_is_lost_or_belongs_to_another_journal() {
    let other = with_writes(NAME, "", &[GOOD, r#"{"other":1}"#]);
    other.run("salvage --dismiss").ok();
    let foreign = fs::read(other.store().join("losses.json")).unwrap();
    for content in [&b"{"[..], &foreign] {
        let workspace = with_writes(NAME, "", &[GOOD, FINDINGS, r#"{"kept":2}"#]);
        fs::write(workspace.store().join("losses.json"), content).unwrap();
        assert_eq!(listed(&workspace, "missing"), ["/findings"]);
    }
}

/// An old entry is turned into a dismissal, which only a reader that went through it again would see.
#[test]
fn the_entries_that_the_list_has_taken_in_are_not_read_again() {
    let workspace = with_writes(
        NAME,
        "",
        &[GOOD, r#"{"kept":2}"#, FINDINGS, r#"{"kept":3}"#],
    );
    let journal = workspace.store().join("journal.jsonl");
    let text = fs::read_to_string(&journal).unwrap();
    let last = text.lines().last().unwrap();
    let more = (5..2000).map(|id| last.replacen("\"id\":4,", &format!("\"id\":{id},"), 1) + "\n");
    let text = text.clone() + &more.collect::<String>();
    fs::write(&journal, &text).unwrap();
    assert_eq!(listed(&workspace, "missing"), ["/findings"]);
    let dismissal = regex::Regex::new(r#"("id":1000,.*?"event":)"accepted""#).unwrap();
    fs::write(&journal, &*dismissal.replace(&text, "$1\"dismissed\"")).unwrap();
    assert_eq!(listed(&workspace, "missing"), ["/findings"]);
    fs::remove_file(workspace.store().join("losses.json")).unwrap();
    assert_eq!(listed(&workspace, "missing"), [""; 0]);
}

#[test]
fn the_same_rejected_write_is_one_loss_whatever_comes_between() {
    let writes = [
        GOOD,
        FINDINGS,
        r#"{"kept":2}"#,
        FINDINGS,
        r#"{"kept":3}"#,
        FINDINGS,
    ];
    assert_eq!(
        listed(&with_writes(NAME, "", &writes), "missing"),
        ["/findings"]
    );
}
