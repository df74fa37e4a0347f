//! The store: its bounds, its format, and what happens when it is damaged.

use std::{fs, path::Path};

use crate::workspace::*;

fn with_versions(workspace: Workspace, count: usize) -> Workspace {
    for n in 1..=count {
        workspace.write(numbered(n));
        workspace.run("watch --once").ok();
    }
    workspace
}

#[test]
fn a_damaged_backup_is_noticed_and_the_next_is_used() {
    let workspace = with_versions(Workspace::known(), 2);
    fs::write(
        workspace.run("backups --json").json()[2]["path"]
            .as_str()
            .unwrap(),
        numbered(9),
    )
    .unwrap();
    workspace.write("\0\0");
    workspace
        .run("watch --once")
        .fails(1, "backup #3 is damaged or missing; #2 is used instead");
    assert_eq!(workspace.read(), numbered(1));
}

#[test]
fn a_torn_damaged_or_missing_journal_loses_no_version() {
    let damages: [fn(Vec<u8>) -> Vec<u8>; 4] = [
        |journal| [&journal[..], b"{\"id\":4,\"ti"].concat(),
        |journal| journal[..journal.len() - 40].to_vec(),
        |journal| vec![0; journal.len()],
        |_| Vec::new(),
    ];
    for damage in damages {
        let workspace = with_versions(Workspace::known(), 2);
        let journal = workspace.store().join("journal.jsonl");
        fs::write(&journal, damage(fs::read(&journal).unwrap())).unwrap();
        workspace.write(CARELESS);
        workspace
            .run("watch --once")
            .fails(1, "the end of the journal was damaged");
        assert_eq!(
            (
                workspace.read(),
                workspace.log().last().unwrap()["id"].as_u64()
            ),
            (numbered(2), Some(4))
        );
    }
}

#[test]
#[cfg(unix)]
fn a_guard_carries_on_when_its_store_is_deleted() {
    let workspace = Workspace::new();
    let guard = workspace.watch();
    workspace.accepts(&numbered(1));
    eventually("it is deleted", || {
        fs::remove_dir_all(&workspace.home).is_ok()
    });
    guard.says("was deleted");
    workspace.is_guarded_by(&guard);
    workspace.undoes(CARELESS);
    assert_eq!(workspace.events(), "baseline rejected");
}

#[test]
fn a_newer_format_is_refused_and_not_rewritten() {
    let workspace = Workspace::known();
    let label = workspace.store().join("store.json");
    fs::write(&label, "{\"format\": 2}").unwrap();
    workspace.write(CARELESS);
    for line in ["watch", "log", "restore", "snapshot"] {
        workspace.run(line).fails(2, "has format 2");
    }
    assert_eq!(
        (
            workspace.read().as_str(),
            fs::read_to_string(label).unwrap().as_str()
        ),
        (CARELESS, "{\"format\": 2}")
    );
}

#[test]
fn the_limits_hold_and_spare_pins_and_boundaries() {
    let workspace = Workspace::new();
    workspace.put(
        "stateguard.toml",
        "[[file]]\npreset = 'reversa'\nkeep = { backups = 3, rejected = 2, log_size = '8 KiB' }",
    );
    workspace.run("approve").ok();
    let workspace = with_versions(workspace, 2);
    workspace.run("snapshot").ok();
    for n in 3..30 {
        workspace.write(numbered(n));
        workspace.run("watch --once").ok();
        workspace.write(format!("{{\"n\": {n}}}"));
        workspace.run("watch --once").fails(1, "rejected");
    }
    workspace.run("salvage --dismiss").ok();
    let files = |kind| fs::read_dir(workspace.store().join(kind)).unwrap().count();
    assert_eq!(
        (files("good"), files("rejected"), workspace.pins()),
        (5, 2, vec![numbered(2)])
    );
    assert!(
        workspace
            .store()
            .join("journal.jsonl")
            .metadata()
            .unwrap()
            .len()
            < 10_000
    );
    workspace.run("restore 1").ok();
    assert_eq!(workspace.read(), numbered(1));
}

fn copy_folder(from: &Path, to: &Path) {
    for entry in walkdir::WalkDir::new(from).into_iter().map(Result::unwrap) {
        let copy = to.join(entry.path().strip_prefix(from).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)
        } else {
            fs::copy(entry.path(), copy).map(drop)
        }
        .unwrap();
    }
}

/// The fixture must never change: it stands for what users have on their disks.
#[test]
fn a_store_of_format_1_opens_whole() {
    let workspace = Workspace::known();
    let store = workspace.store();
    fs::remove_dir_all(&store).unwrap();
    copy_folder(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/store-1"),
        &store,
    );

    let (log, lines) = (
        workspace.log(),
        fs::read_to_string(store.join("journal.jsonl")).unwrap(),
    );
    assert_eq!(log.len(), lines.lines().count());
    for (entry, line) in log.iter().zip(lines.lines()) {
        let written: serde_json::Map<_, _> = serde_json::from_str(line).unwrap();
        assert!(
            written
                .iter()
                .all(|(key, value)| key == "standing" || entry[key] == *value),
            "{line}"
        );
        if let Some(size) = entry["version"]["size"].as_u64() {
            assert_eq!(
                workspace
                    .run(&format!("show {} --raw", entry["id"]))
                    .ok()
                    .len() as u64,
                size
            );
        }
    }
    insta::assert_snapshot!(workspace.events(), @"baseline rejected overruled restored advanced pinned salvaged applied accepted rejected suspended adopted resumed restarted compacting rejected dormant restored");
    assert_eq!(workspace.pins()[0], STATE);
    workspace.run("restore 5").ok();
    assert_eq!(workspace.value()["phase"], "interpretacao");
}
