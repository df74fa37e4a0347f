//! A valid write made 0 to 3 ms after a bad one is never lost. `STATEGUARD_ROUNDS` makes this the stress test.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::*;

fn race(way: &str, write: fn(&Workspace, &str), has_reader: bool) {
    let rounds = std::env::var("STATEGUARD_ROUNDS").map_or(200, |rounds| rounds.parse().unwrap());
    let workspace = Workspace::new().with("STATEGUARD_RESTORE", way);
    let _guard = workspace.watch();
    let journal = workspace.store().join("journal.jsonl");
    for round in 0..rounds {
        // Each good version has a length of its own among its neighbours, which the journal's last line shows.
        let good = numbered(round) + &" ".repeat(round % 50);
        let _reader = has_reader.then(|| fs::File::open(workspace.path(FILE)));
        write(&workspace, CARELESS);
        // Steps of 37 µs cover the range evenly. A sleep would be too coarse.
        let until = Instant::now() + Duration::from_micros(round as u64 * 37 % 3000);
        while Instant::now() < until {
            std::thread::yield_now();
        }
        write(&workspace, &good);
        let start = Instant::now();
        while !(last_line(&journal).contains(&format!("\"size\":{}}},\"mode\"", good.len()))
            && workspace.read() == good)
        {
            assert!(
                start.elapsed() < Duration::from_secs(30),
                "{way}: round {round} was lost: {}",
                workspace.run("log -n 4").out
            );
            std::thread::sleep(Duration::from_micros(500));
        }
    }
    let rejected = workspace.run("log --rejected --json").json_lines();
    let count = |outcome| {
        rejected
            .iter()
            .filter(|entry| entry["outcome"] == outcome)
            .count()
    };
    println!(
        "{way}, reader {has_reader}: 0 lost in {rounds}; {} restored, {} overtaken",
        count("restored"),
        count("superseded")
    );
    eventually("nothing is left beside the file", || {
        workspace.neighbours() == ["state.json"]
    });
}

fn last_line(journal: &std::path::Path) -> String {
    use std::os::unix::fs::FileExt;
    let (file, mut tail) = (fs::File::open(journal).unwrap(), [0; 400]);
    let length = file
        .read_at(
            &mut tail,
            file.metadata().unwrap().len().saturating_sub(400),
        )
        .unwrap();
    String::from_utf8_lossy(&tail[..length])
        .lines()
        .last()
        .unwrap_or_default()
        .to_owned()
}

#[test]
fn in_place() {
    WAYS.into_iter().for_each(|way| {
        race(
            way,
            |workspace, text| fs::write(workspace.path(FILE), text).unwrap(),
            false,
        )
    });
}

#[test]
fn in_place_while_a_reader_has_the_file_open() {
    race(
        "lease",
        |workspace, text| fs::write(workspace.path(FILE), text).unwrap(),
        true,
    );
}

#[test]
fn by_rename() {
    WAYS.into_iter()
        .for_each(|way| race(way, Workspace::write_by_rename, false));
}

/// Holds the guard up at one system call, so that the valid write lands at the worst moment for certain.
#[test]
fn a_write_in_the_middle_of_a_restore_stands() {
    if !needs_program("strace") {
        return;
    }
    for (way, call) in [
        ("lease", "ftruncate"),
        ("exchange", "renameat2"),
        ("rename", "renameat"),
        ("rename", "linkat"),
    ] {
        for write in [
            |workspace: &Workspace, text: &str| workspace.write(text),
            Workspace::write_by_rename,
        ] {
            let workspace = Workspace::known().with("STATEGUARD_RESTORE", way);
            // It is longer than the baseline, so a restore in place must shorten the file.
            workspace.write(format!("{{}}{:1000}", ""));
            let inject = format!("inject={call}:delay_enter=400ms:when=1");
            let mut guard = workspace.spawn(workspace.program("strace").args([
                "-e",
                call,
                "-e",
                &inject,
                "stateguard",
                "watch",
                "--once",
            ]));
            guard.says(&format!("{call}("));
            write(&workspace, &numbered(1));
            guard.child.wait().unwrap();
            assert_eq!(
                (workspace.read(), workspace.neighbours().len()),
                (numbered(1), 1),
                "{way} at {call}"
            );
        }
    }
}

/// The first write lands during an exchange, and is put back. The second replaces it while the guard still watches the
/// file that came out, and so before any look at the first.
#[test]
fn a_write_that_is_overwritten_during_an_exchange_is_merged() {
    if !needs_program("strace") {
        return;
    }
    let with_checkpoint = |name: &str| state(json!({"checkpoints": {name: {"files": []}}}));
    let workspace = Workspace::known().with("STATEGUARD_RESTORE", "exchange");
    workspace.write("{}");
    let line = "-e renameat2,clock_nanosleep -e inject=renameat2,clock_nanosleep:delay_enter=400ms \
                stateguard watch --once --repair";
    let mut guard = workspace.spawn(workspace.program("strace").args(line.split(' ')));
    guard.says("renameat2(");
    workspace.write_by_rename(&with_checkpoint("first"));
    // The guard sleeps for a millisecond at a time while it watches.
    guard.says("tv_nsec=1000000}");
    workspace.write_by_rename(&with_checkpoint("second"));
    guard.child.wait().unwrap();

    let both = json!({"checkpoints": {"first": {"files": []}, "second": {"files": []}}});
    let expected: Value = serde_json::from_str(&state(both)).unwrap();
    assert_eq!(workspace.value(), expected, "{}", workspace.run("log").out);
}
