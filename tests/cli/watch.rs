//! The main job: a good write is backed up, and a bad one is kept, undone and explained.

use std::fs;

use serde_json::json;

use crate::workspace::*;

#[test]
fn a_good_write_is_untouched_and_a_bad_one_is_kept_and_undone() {
    let workspace = Workspace::new();
    let guard = workspace.watch();
    workspace.write(numbered(1));
    let written = workspace.path(FILE).metadata().unwrap().modified().unwrap();
    workspace.settles_on(&numbered(1));
    assert_eq!(
        workspace.path(FILE).metadata().unwrap().modified().unwrap(),
        written
    );

    workspace.undoes(CARELESS);
    guard.says("`stateguard salvage 3` keeps what it added");
    workspace.accepts(&numbered(2));
    assert_eq!(workspace.events(), "baseline accepted rejected accepted");
    assert_eq!(workspace.run("show 3 --raw").ok(), CARELESS);
}

#[test]
fn it_waits_for_a_file_and_its_folder() {
    let workspace = Workspace::empty();
    let guard = workspace.start("watch");
    guard.says("waiting for");
    workspace.write("{");
    assert_eq!(workspace.status().unwrap()["guarded"], false);
    workspace.accepts(STATE);
    workspace.undoes("{}");
}

#[test]
fn it_takes_workspaces_and_files() {
    let first = Workspace::new();
    let second = first.sibling("second");
    first.put("../loose.json", STATE);
    let guard = first.start("watch .reversa ../second/.reversa/state.json ../loose.json");
    for workspace in [&first, &second] {
        workspace.is_guarded_by(&guard);
        workspace.undoes(CARELESS);
    }
    eventually("the third is guarded", || {
        first.run("status --file ../loose.json").code == 0
    });
    first.put("../loose.json", "{}");
    eventually("it is restored", || first.get("../loose.json") == STATE);
}

#[test]
#[cfg(unix)]
fn it_stops_cleanly_but_outlives_a_hangup_under_nohup() {
    for signal in ["INT", "TERM"] {
        let workspace = Workspace::new();
        let mut guard = workspace.spawn(workspace.program("nohup").args(["stateguard", "watch"]));
        workspace.is_guarded_by(&guard);
        guard.signal("HUP");
        workspace.undoes(CARELESS);
        guard.signal(signal);
        assert!(guard.child.wait().unwrap().success() && guard.log().ends_with("stopped\n"));
        workspace.run("status").fails(1, "not guarded");
    }
}

#[test]
fn the_next_start_heals_what_a_crash_left() {
    for damage in ["", &STATE[..200], &"\0".repeat(400), CARELESS] {
        let workspace = Workspace::new();
        drop(workspace.watch());
        workspace.write(damage);
        let _guard = workspace.watch();
        workspace.holds(STATE);
        assert_eq!(workspace.events(), "baseline rejected");
    }
}

#[test]
fn a_deleted_file_comes_back_but_a_deleted_folder_does_not() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    fs::remove_file(workspace.path(FILE)).unwrap();
    workspace.holds(STATE);
    assert_eq!(workspace.log()[1]["violations"][0]["rule"], "file-deleted");

    fs::remove_dir_all(workspace.path(".reversa")).unwrap();
    workspace.logs("dormant");
    assert!(!workspace.path(".reversa").exists());
    workspace.run("restore").ok();
    workspace.undoes(CARELESS);
    assert_eq!(workspace.read(), STATE);
}

#[test]
fn a_new_folder_starts_afresh_and_is_guarded() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    workspace.rename(".reversa", "old");
    workspace.accepts("{\"fresh\": 1}");
    workspace.undoes("{}");
    assert_eq!(workspace.pins(), [STATE]);
}

#[test]
fn an_uninstall_that_leaves_the_folder_is_not_fought() {
    let workspace = Workspace::empty();
    let guard = workspace.start("watch");
    guard.says("waiting for");
    workspace.write(state(json!({"created_files": []})));
    [".reversa/version", ".reversa/plan.md"]
        .into_iter()
        .for_each(|file| workspace.put(file, "1"));
    workspace.accepts(&state(json!({"created_files": [FILE]})));

    [FILE, ".reversa/version"]
        .into_iter()
        .for_each(|file| fs::remove_file(workspace.path(file)).unwrap());
    workspace.logs("dormant");
    assert!(!workspace.path(FILE).exists() && !workspace.events().contains("rejected"));
}

#[test]
fn a_suspension_shows_keeps_what_it_replaces_and_ends() {
    let workspace = Workspace::new();
    let _guard = workspace.watch();
    workspace.run("suspend").ok();
    assert!(workspace.run("status").ok().contains("suspended until"));
    workspace.accepts(CARELESS);
    assert_eq!(workspace.pins(), [STATE]);
    workspace.run("resume").ok();
    workspace.undoes("{}");

    workspace.run("suspend --for 3s").ok();
    workspace.undoes("not JSON");
    assert!(workspace.status().unwrap()["suspended_until"].is_null());
}

#[test]
fn a_write_made_while_suspended_stands_even_if_it_is_seen_later() {
    let workspace = Workspace::known();
    workspace.run("suspend --for 3s").ok();
    workspace.write(CARELESS);
    eventually("the suspension ends", || {
        workspace.status().unwrap()["suspended_until"].is_null()
    });
    workspace.run("watch --once").ok();
    assert_eq!(workspace.read(), CARELESS);
}

#[test]
fn a_second_guard_stands_by_and_takes_over() {
    let workspace = Workspace::new();
    let first = workspace.watch();
    let second = workspace.start("watch");
    second.says("standing by");
    workspace.undoes(CARELESS);
    drop(first);
    workspace.is_guarded_by(&second);
    workspace.undoes("{}");
    assert_eq!(workspace.events(), "baseline rejected rejected");
}

#[test]
fn polling_guards_too() {
    let workspace = Workspace::new();
    let guard = workspace.start("watch --poll");
    workspace.is_guarded_by(&guard);
    workspace.accepts(&numbered(1));
    workspace.undoes(CARELESS);
    assert!(
        workspace
            .run("status")
            .ok()
            .contains("polling because of --poll")
    );
}

#[test]
fn a_folder_inside_a_workspace_stands_for_that_workspace() {
    for path in ["_reversa_sdd", ".reversa", "."] {
        let workspace = Workspace::known();
        workspace.write(CARELESS);
        workspace
            .run(&format!("watch --once {path}"))
            .fails(1, "rejected");
    }
}

#[test]
fn only_a_file_that_is_reversas_is_held_to_its_phases() {
    let jump = |name: &str, first: &str, second: &str| {
        let workspace = Workspace::empty();
        workspace.put(name, first);
        workspace.run(&format!("watch --once {name}")).ok();
        workspace.put(name, second);
        workspace.run(&format!("watch --once {name}")).code
    };
    let [review, scout] = ["review", "scout"].map(|phase| format!(r#"{{"phase": "{phase}"}}"#));
    assert_eq!(jump("other.json", &review, &scout), 0);
    assert_eq!(jump(FILE, &review, &scout), 1);
    assert_eq!(
        jump(
            "copy.json",
            STATE,
            &STATE.replacen("escavacao", "geracao", 1)
        ),
        1
    );
}

#[test]
fn the_debug_log_says_why_a_write_was_undone() {
    let workspace = Workspace::known().with("RUST_LOG", "debug");
    workspace.write(CARELESS);
    workspace
        .run("watch --once")
        .fails(1, "the write is rejected");
}

#[test]
fn a_flood_folds_into_one_entry_and_evicts_nothing() {
    let workspace = Workspace::new();
    let guard = workspace.watch();
    workspace.accepts(&numbered(1));
    // A write takes many times as long on Windows.
    let writes = if cfg!(windows) { 500 } else { 10_000 };
    (0..writes).for_each(|_| workspace.write_by_rename(CARELESS));
    workspace.holds(&numbered(1));
    assert_eq!(
        (workspace.events().as_str(), workspace.backups(|_| true)),
        (
            "baseline accepted rejected",
            vec![STATE.into(), numbered(1)]
        )
    );
    let sizes = walkdir::WalkDir::new(workspace.store())
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.metadata().ok());
    assert!(
        sizes
            .filter(|file| file.is_file())
            .map(|file| file.len())
            .sum::<u64>()
            < 10_000
            && guard.log().len() < 50_000
    );
}

/// Only a debug build can be made to panic.
#[cfg(debug_assertions)]
#[test]
fn a_panic_is_reported_for_its_file_and_the_others_stay_guarded() {
    let poison = r#"{"token": "made-up"}"#;
    let workspace = Workspace::new().with("STATEGUARD_PANIC_ON", poison);
    let other = workspace.sibling("other");
    let guard = workspace.start("watch . ../other");
    workspace.is_guarded_by(&guard);
    other.is_guarded_by(&guard);

    workspace.write(poison);
    eventually("status says why", || {
        workspace
            .run("status")
            .out
            .contains("a bug in stateguard, at src")
    });
    assert_eq!(workspace.run("status").code, 1);
    assert_eq!(workspace.status().unwrap()["guarded"], false);
    other.undoes(CARELESS);
    other.run("status").ok();
    assert_eq!(workspace.read(), poison);

    workspace.accepts(&numbered(1));
    eventually("all is well", || workspace.run("status").code == 0);
    assert!(!guard.log().contains("made-up"));
}

#[test]
fn a_restore_never_writes_through_a_hard_link() {
    const PRECIOUS: &str = r#"{"precious": 1}"#;
    let workspace = Workspace::known();
    workspace.put("../other.json", PRECIOUS);
    std::fs::remove_file(workspace.path(FILE)).unwrap();
    std::fs::hard_link(workspace.path("../other.json"), workspace.path(FILE)).unwrap();
    workspace.run("watch --once").fails(1, "Restored #1");
    assert_eq!(workspace.read(), STATE);
    assert_eq!(workspace.get("../other.json"), PRECIOUS);
}
