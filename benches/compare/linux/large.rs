//! One small change in a file of 10 MB, beside the least that any guard must do with such a file.

use std::{
    fs,
    hint::black_box,
    thread::sleep,
    time::{Duration, Instant},
};

use sha2::{Digest, Sha256};

use super::{
    contenders::Contender,
    process,
    samples::Sample,
    stopwatch::Writer,
    table::{heading, percentile},
    workspace::{FILE, Workspace},
};

const SIZE: usize = 10_000_000;
const ROUNDS: usize = 7;

/// A file of entries. A bad write renames one key of the entry in the middle.
fn filled(start: &str, between: &str, end: &str, entry: fn(usize, &str) -> String) -> Sample {
    let count = SIZE / (entry(100_000, "note").len() + between.len());
    let key = |n| if n == count / 2 { "user_name" } else { "note" };
    let entries: Vec<_> = (0..count).map(|n| entry(n, key(n))).collect();
    Sample {
        bad: |good, n| good.replacen("user_name", &format!("user_{n:04}"), 1),
        ..Sample::state(format!("{start}{}{end}", entries.join(between)))
    }
}

pub fn records() -> Sample {
    filled("{\n  \"tasks\": [\n", ",\n", "\n  ]\n}\n", |n, key| {
        format!(
            r#"    {{
      "id": {n},
      "title": "Write down the rules of module {n}",
      "status": "pending",
      "dependencies": [1, 2],
      "{key}": "Ask the shop's owner"
    }}"#
        )
    })
}

pub fn run() {
    let json_lines = filled("", "\n", "\n", |n, key| {
        format!(r#"{{"id":{n},"title":"Write down the rules of module {n}","{key}":"Ask"}}"#)
    });
    let yaml = filled("tasks:\n", "\n", "\n", |n, key| {
        format!("  - id: {n}\n    title: Write down the rules of module {n}\n    {key}: Ask")
    });
    heading("10 MB | Median ms | Read, hash and write | Peak MB");
    for (name, format, sample) in [
        ("JSON", "json", records()),
        ("JSON Lines", "jsonl", json_lines),
        ("YAML", "yaml", yaml),
    ] {
        let keys = format!("format = '{format}'\nlevels = {{ field-removed = 'reject' }}");
        let guard = Contender::configured("stateguard", &keys, sample, "watch");
        let (mut own, mut floor) = (Vec::new(), Vec::new());
        for round in 1..=ROUNDS {
            sleep(Duration::from_secs(1));
            own.push(guard.time(Writer::InPlace, round));
            process::wait_until_idle(&guard.process);
            guard.assert_mended(round);
            floor.push(read_hash_and_write(&guard.workspace));
        }
        let [own, floor] = [own, floor].map(|times| percentile(&times, 50));
        let peak = process::megabytes(&guard.process, "VmHWM");
        println!("| {name} | {own:.0} | {floor:.0} | {peak:.0} |");
    }
}

fn read_hash_and_write(workspace: &Workspace) -> Duration {
    let copy = workspace.path("../copy");
    let start = Instant::now();
    let bytes = fs::read(workspace.path(FILE)).unwrap();
    black_box(Sha256::digest(&bytes));
    fs::write(&copy, bytes).unwrap();
    let time = start.elapsed();
    fs::remove_file(copy).unwrap();
    time
}
