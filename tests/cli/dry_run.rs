//! A dry run, and `status`, say exactly what the real run then does.

use std::fs;

use proptest::{
    prelude::*,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{recover::with_writes, workspace::*};

const NAME: &str = "s.json";
const COMMANDS: [&str; 8] = [
    "restore",
    "restore 1",
    "accept",
    "accept 2",
    "salvage",
    "salvage 2",
    "salvage --all",
    "watch --once",
];

/// One step of a file's life. Unless `look` follows, no guard sees it.
fn take_step(workspace: &Workspace, chance: &mut TestRng, n: usize) -> &'static str {
    let mut value = serde_json::from_str(&workspace.get(NAME)).unwrap_or(json!({"a": 1, "b": 2}));
    value[format!("work{n}")] = n.into();
    let steps = [
        "add", "add", "drop", "drop", "drop", "break", "delete", "suspend", "commit", "reset",
    ];
    let step = steps[chance.random_range(0..steps.len())];
    match step {
        "add" => workspace.put(NAME, value.to_string()),
        "drop" => {
            let fields = value.as_object_mut().unwrap();
            let first = fields.keys().next().unwrap().clone();
            fields.shift_remove(&first);
            workspace.put(NAME, value.to_string());
        }
        "break" => workspace.put(NAME, format!("{value}]")),
        "delete" => _ = fs::remove_file(workspace.path(NAME)),
        "suspend" => _ = workspace.run("suspend").ok(),
        "commit" => _ = workspace.git("commit -qam step"),
        _ => _ = workspace.git("reset -q --hard").ok(),
    }
    step
}

fn digest(workspace: &Workspace) -> Value {
    let bytes = fs::read(workspace.path(NAME)).ok();
    bytes.map(|bytes| hex::encode(Sha256::digest(bytes))).into()
}

/// The file, and all that the stores hold.
fn everything(workspace: &Workspace) -> (Value, Vec<Vec<u8>>) {
    let files = walkdir::WalkDir::new(workspace.home.join("files")).sort_by_file_name();
    let files = files.into_iter().flatten();
    let contents = files.filter_map(|file| fs::read(file.path()).ok());
    (digest(workspace), contents.collect())
}

#[track_caller]
fn compare_with_dry_run(workspace: &Workspace, command: &str, story: &str) {
    let before = everything(workspace);
    let dry = workspace.run(&format!("{command} --dry-run --json"));
    assert!(everything(workspace) == before, "{story}: it wrote");
    let real = workspace.run(&format!("{command} --json"));
    assert_eq!((dry.code, &dry.err), (real.code, &real.err), "{story}");
    if real.code != 0 {
        return;
    }
    let (dry, real, after) = (dry.json(), real.json(), digest(workspace));
    assert_eq!(dry["digest"], after, "{story}");
    assert_eq!(dry["would_change"], after != before.0, "{story}");
    for field in ["left_out", "conflicts"] {
        assert_eq!(dry[field], real[field], "{story}");
    }
}

#[track_caller]
fn compare_with_status(workspace: &Workspace, story: &str) {
    let before = everything(workspace);
    let status = workspace.status().unwrap();
    assert!(everything(workspace) == before, "{story}: it wrote");
    workspace.run("watch --once");
    if digest(workspace) != before.0 {
        assert!(status["problem"].is_string(), "{story}: {status}");
    } else if serde_json::from_str::<Value>(&workspace.get(NAME)).is_ok() {
        let work = |status: &Value| -> Vec<_> {
            let missing = status["missing"].as_array().unwrap().iter();
            missing
                .map(|work| (work["entry"].clone(), work["items"].clone()))
                .collect()
        };
        assert_eq!(status["problem"], Value::Null, "{story}");
        assert_eq!(work(&status), work(&workspace.status().unwrap()), "{story}");
    }
}

fn play(seed: u8) {
    let mut chance = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let remedy = ["restore", "repair", "observe"][usize::from(seed) % 3];
    let keys = format!("on_violation = '{remedy}'");
    let workspace = with_writes(NAME, &keys, &[r#"{"a":1,"b":2}"#]).in_git();
    workspace.run("watch --once").ok();
    let mut story = format!("seed {seed}, {remedy}");
    for round in 0..COMMANDS.len() {
        story += &format!(", {}", take_step(&workspace, &mut chance, 2 * round));
        if chance.random() {
            workspace.run("watch --once");
            story += ", look";
        }
        if chance.random() {
            story += &format!(", {}", take_step(&workspace, &mut chance, 2 * round + 1));
        }
        let command = COMMANDS[(round + usize::from(seed)) % COMMANDS.len()];
        story += &format!(", `{command}`");
        if command == "watch --once" {
            compare_with_status(&workspace, &story);
        } else {
            compare_with_dry_run(&workspace, command, &story);
        }
        if chance.random() {
            workspace.run("resume").ok();
            story += ", resume";
        }
    }
}

/// `STATEGUARD_SEEDS` plays more stories.
#[test]
fn it_holds_through_seeded_stories() {
    let seeds = std::env::var("STATEGUARD_SEEDS").map_or(12, |seeds| seeds.parse().unwrap());
    for seeds in Vec::from_iter(0..seeds).chunks(12) {
        // The real runs spend most of their time in grace periods.
        std::thread::scope(|scope| {
            for &seed in seeds {
                scope.spawn(move || play(seed));
            }
        });
    }
}

#[test]
fn a_salvage_is_shown_on_top_of_a_valid_write_that_no_guard_has_seen() {
    let workspace = with_writes(NAME, "", &[r#"{"a":1,"b":2}"#, r#"{"a":1,"c":3}"#]);
    workspace.put(NAME, r#"{"a":1,"b":2,"unseen":4}"#);
    compare_with_dry_run(&workspace, "salvage", "");
    let expected = json!({"a": 1, "b": 2, "unseen": 4, "c": 3});
    assert_eq!(workspace.get(NAME).parse::<Value>().unwrap(), expected);
}

#[test]
fn status_advises_a_restore_only_where_that_would_do_something() {
    let workspace = with_writes(NAME, "", &[r#"{"a":1,"b":2}"#]);
    workspace.run("suspend").ok();
    workspace.put(NAME, r#"{"a":1}"#);
    assert_eq!(workspace.status().unwrap()["problem"], Value::Null);
    workspace.put(NAME, "{]");
    workspace.run("status").fails(1, "`stateguard restore`");
    workspace.run("restore").ok();
    assert_eq!(workspace.get(NAME), r#"{"a":1,"b":2}"#);
}
