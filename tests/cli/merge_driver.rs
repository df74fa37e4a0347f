//! Real git merges through the driver, under a running guard.

use serde_json::{Value, json};

use crate::workspace::*;

fn checkpoint(name: &str) -> Value {
    json!({"checkpoints": {name: {"completed_at": name}}})
}

/// `main` is checked out and has `ours`; `side` has `theirs`. Both are merge patches.
fn diverged(ours: Value, theirs: Value) -> Workspace {
    diverged_texts(&state(json!({})), &state(ours), &state(theirs))
}

fn diverged_texts(base: &str, ours: &str, theirs: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write(base);
    let workspace = workspace.in_git();
    workspace.git("switch -qc side").ok();
    workspace.write(theirs);
    workspace.commit("theirs");
    workspace.git("switch -q main").ok();
    workspace.write(ours);
    workspace.commit("ours");
    workspace.run("merge-driver install").ok();
    workspace
}

/// The lines between the markers.
fn marked(text: &str) -> Vec<&str> {
    let lines = text
        .lines()
        .skip_while(|line| !line.starts_with("<<<<<<< "));
    let lines = lines
        .skip(1)
        .take_while(|line| !line.starts_with(">>>>>>> "));
    assert_eq!(text.matches("<<<<<<<").count(), 1, "{text}");
    lines.map(str::trim).collect()
}

#[test]
fn independent_work_merges_cleanly() {
    let stash = [
        "reset -q --hard side",
        "reset -q HEAD~",
        "stash -q",
        "reset -q --hard ours",
        "stash pop",
    ];
    for lines in [
        &["merge side"][..],
        &["rebase side"],
        &["cherry-pick side"],
        &stash,
    ] {
        let workspace = diverged(checkpoint("ana"), checkpoint("bo"));
        workspace.git("tag ours").ok();
        let _guard = workspace.watch();
        for line in lines {
            workspace.git(line).ok();
        }
        let merged = workspace.read();
        let expected =
            json!({"checkpoints": {"ana": {"completed_at": "ana"}, "bo": {"completed_at": "bo"}}});
        assert_eq!(
            workspace.value(),
            serde_json::from_str::<Value>(&state(expected)).unwrap(),
            "{lines:?}"
        );
        assert_eq!(merged, format!("{:#}\n", workspace.value()));
        workspace.settles_on(&merged);
        assert!(!workspace.events().contains("rejected"), "{lines:?}");
        workspace.undoes("{}");
    }
}

#[test]
fn a_removal_on_one_side_is_honoured() {
    let removal = json!({"checkpoints": {"scout": null}});
    for (ours, theirs) in [
        (checkpoint("ana"), removal.clone()),
        (removal, checkpoint("ana")),
    ] {
        let workspace = diverged(ours, theirs);
        let _guard = workspace.watch();
        workspace.git("merge side").ok();
        workspace.settles_on(&state(
            json!({"checkpoints": {"scout": null, "ana": {"completed_at": "ana"}}}),
        ));
    }
}

#[test]
fn a_real_conflict_has_markers_around_only_that_value() {
    let with = |name: &str| json!({"project": name, "checkpoints": {name: {}}});
    let workspace = diverged(with("ana"), with("bo"));
    let _guard = workspace.watch();
    workspace
        .git("merge side")
        .fails(1, "at /project: both changed it");
    workspace.logs("conflict");
    let text = workspace.read();
    assert_eq!(
        marked(&text),
        ["\"project\": \"ana\",", "=======", "\"project\": \"bo\","]
    );

    let is_kept = |line: &&str| !line.starts_with(['<', '=', '>']) && !line.contains("\"bo\",");
    let resolved: String = text.split_inclusive('\n').filter(is_kept).collect();
    assert_eq!(
        resolved,
        state(json!({"project": "ana", "checkpoints": {"ana": {}, "bo": {}}}))
    );
    workspace.accepts(&resolved);
}

#[test]
fn each_kind_of_conflict_is_marked() {
    for (base, ours, theirs, lines) in [
        (
            r#"{"a":1,"z":0}"#,
            r#"{"a":2,"z":0}"#,
            r#"{"a":3,"z":0}"#,
            &["\"a\": 2,", "=======", "\"a\": 3,"][..],
        ),
        (
            r#"{"a":1,"z":0}"#,
            r#"{"z":0}"#,
            r#"{"a":3,"z":0}"#,
            &["=======", "\"a\": 3,"],
        ),
        (
            r#"{"z":0}"#,
            r#"{"a":2,"z":0}"#,
            r#"{"a":3,"z":0}"#,
            &["\"a\": 2,", "=======", "\"a\": 3,"],
        ),
    ] {
        let workspace = diverged_texts(base, ours, theirs);
        workspace.git("merge side").fails(1, "CONFLICT");
        assert_eq!(marked(&workspace.read()), lines);
    }
    let workspace = diverged_texts(r#"{"l":[1,2,3]}"#, r#"{"l":[2,1,3]}"#, r#"{"l":[1,3,2]}"#);
    workspace.git("merge side").fails(1, "both reordered it");
    assert!(workspace.read().contains("<<<<<<< "));
}

#[test]
fn line_ends_and_a_byte_order_mark_stay() {
    let saved = |patch| format!("\u{feff}{}", state(patch).replace('\n', "\r\n"));
    let workspace = diverged_texts(
        &saved(json!({})),
        &saved(json!({"a": 1})),
        &state(json!({"b": 2})),
    );
    workspace.git("merge side").ok();
    assert_eq!(workspace.read(), saved(json!({"a": 1, "b": 2})));
}

#[test]
fn what_is_not_json_is_merged_line_by_line() {
    let workspace = diverged_texts(STATE, &numbered(1), &format!("{STATE}oops\n"));
    let run = workspace.git("merge side");
    assert!(
        run.err.contains("in their version, text after the end"),
        "{run:?}"
    );
    run.ok();
    assert_eq!(workspace.read(), format!("{}oops\n", numbered(1)));
}

#[test]
fn without_the_driver_git_merges_as_usual() {
    let workspace = diverged(checkpoint("ana"), checkpoint("bo"));
    assert_eq!(workspace.git("status --porcelain").ok(), "");
    workspace.git("clone -q . ../teammate").ok();
    workspace
        .git("-C ../teammate merge origin/side")
        .fails(1, "CONFLICT");

    // The program has been deleted.
    let driver = workspace.git("config merge.stateguard.driver").ok();
    let mut broken = workspace.program("git");
    broken.args([
        "config",
        "merge.stateguard.driver",
        &driver.replace("stateguard", "gone"),
    ]);
    Run::of(&mut broken, "").ok();
    workspace.git("merge side").fails(1, "CONFLICT");
    assert!(workspace.read().contains("<<<<<<< ours"));
    workspace.git("merge --abort").ok();

    assert_eq!(
        workspace.run("merge-driver uninstall --json").json()["changed"],
        true
    );
    assert!(!workspace.get(".git/config").contains("stateguard"));
    workspace.git("merge side").fails(1, "CONFLICT");
    assert!(workspace.read().contains("<<<<<<< HEAD"));
}

#[test]
fn it_covers_the_configured_files_and_leaves_other_attributes_alone() {
    let mut workspace = Workspace::new().in_git();
    workspace.put(".git/info/attributes", "*.png binary");
    workspace.root = workspace.path("my [app]");
    workspace.put(
        "stateguard.toml",
        "[[file]]\npath = 'runs/*.json'\n[[file]]\npath = 'a b.json'",
    );
    workspace.run("approve").ok();
    for changed in [true, false] {
        assert_eq!(
            workspace.run("merge-driver install --json").json()["changed"],
            changed
        );
    }
    for (name, driver) in [
        ("runs/later.json", "stateguard"),
        ("a b.json", "stateguard"),
        ("other.json", "unspecified"),
    ] {
        let answer = workspace.git(&format!("check-attr merge '{name}'")).ok();
        assert_eq!(answer, format!("{name}: merge: {driver}\n"));
    }
    workspace.run("merge-driver uninstall").ok();
    assert_eq!(workspace.get("../.git/info/attributes"), "*.png binary\n");

    Workspace::new()
        .run("merge-driver install")
        .fails(2, "in no git repository");
}
