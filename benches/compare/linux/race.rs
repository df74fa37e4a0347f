//! Writers that each read the file, think, add a checkpoint and save, with no lock between them.

use std::{
    collections::HashSet,
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    thread::{scope, sleep},
    time::Duration,
};

use rustix::fs::inotify::WatchFlags;
use serde_json::{Value, json};

use super::{stopwatch::Events, table::heading, workspace::*};

const WRITERS: usize = 8;
const SAVES: usize = 10;
const RUNS: usize = 10;

pub fn run() {
    heading(
        "8 writers, 80 checkpoints | Left in the file | Only in the store | Left after `salvage --all`",
    );
    for (name, line) in [
        ("no guard", None),
        ("`watch`", Some("watch")),
        ("`watch --repair`", Some("watch --repair")),
    ] {
        let runs: Vec<_> = (0..RUNS).map(|seed| race(line, seed)).collect();
        let [left, stored, salvaged] = [0, 1, 2].map(|at| range(runs.iter().map(|run| run[at])));
        println!("| {name} | {left} | {stored} | {salvaged} |");
    }
    let seen = range((0..RUNS).map(seen_by_a_reader));
    println!("\nA loop that only reads each write sees {seen} of the checkpoints.");
}

fn range(counts: impl Iterator<Item = usize> + Clone) -> String {
    match (counts.clone().min().unwrap(), counts.max().unwrap()) {
        (least, most) if least == most => least.to_string(),
        (least, most) => format!("{least} to {most}"),
    }
}

fn write_all(workspace: &Workspace, seed: usize) {
    scope(|scope| {
        for writer in 0..WRITERS {
            scope
                .spawn(move || (0..SAVES).for_each(|number| save(workspace, seed, writer, number)));
        }
    });
}

fn names(text: &str) -> HashSet<String> {
    let name = regex::Regex::new(r#""racer-\d+-\d+""#).unwrap();
    name.find_iter(text)
        .map(|found| found.as_str().into())
        .collect()
}

/// No guard can keep more than this: the rest is overwritten before a woken thread gets to run.
fn seen_by_a_reader(seed: usize) -> usize {
    let workspace = &Workspace::new();
    let kinds = WatchFlags::CLOSE_WRITE | WatchFlags::MOVED_TO;
    let (events, mut seen) = (Events::of(&workspace.path(FILE), kinds), String::new());
    scope(|scope| {
        scope.spawn(|| write_all(workspace, seed));
        while events.wait(1) {
            events.drain();
            seen += &workspace.read();
        }
    });
    names(&seen).len()
}

fn race(line: Option<&str>, seed: usize) -> [usize; 3] {
    let workspace = &Workspace::new();
    let guard = line.map(|line| workspace.start(line));
    guard
        .iter()
        .for_each(|guard| workspace.is_guarded_by(guard));
    write_all(workspace, seed);
    sleep(Duration::from_secs(2));

    let files = walkdir::WalkDir::new(&workspace.home).into_iter().flatten();
    let stored: String = files
        .filter_map(|file| fs::read_to_string(file.path()).ok())
        .collect();
    let left = names(&workspace.read());
    workspace.run("salvage --all");
    [
        left.len(),
        names(&stored).difference(&left).count(),
        names(&workspace.read()).len(),
    ]
}

/// It thinks for 50 to 200 ms. Half of the writers save in place, and half by rename.
fn save(workspace: &Workspace, seed: usize, writer: usize, number: usize) {
    let mut state = loop {
        match serde_json::from_str::<Value>(&workspace.read()) {
            Ok(state) => break state,
            Err(_) => sleep(Duration::from_millis(2)),
        }
    };
    let random = BuildHasherDefault::<DefaultHasher>::new().hash_one((seed, writer, number));
    sleep(Duration::from_micros(50_000 + random % 150_000));
    state["checkpoints"][format!("racer-{writer}-{number}")] = json!({"files": ["notes.md"]});
    if writer.is_multiple_of(2) {
        workspace.write(format!("{state:#}"));
    } else {
        let draft = format!("draft-{writer}");
        workspace.put(&draft, format!("{state:#}"));
        fs::rename(workspace.path(&draft), workspace.path(FILE)).unwrap();
    }
}
