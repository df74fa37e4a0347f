//! A valid write made 0 to 3 ms after a bad one is never lost. `STATEGUARD_ROUNDS` makes this the stress test.

use std::time::{Duration, Instant};

use super::*;

pub fn race(way: &str, write: fn(&Workspace, &str), has_reader: bool) {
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
fn by_rename() {
    WAYS.into_iter()
        .for_each(|way| race(way, Workspace::write_by_rename, false));
}
