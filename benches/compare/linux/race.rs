//! Writers that each read the file, think, add a checkpoint and save, with no lock between them.

use std::{
    collections::HashSet,
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    thread::{scope, sleep},
    time::Duration,
};

use serde_json::{Value, json};

use super::{table::heading, workspace::*};

const WRITERS: usize = 8;
const SAVES: usize = 10;
const RUNS: usize = 5;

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
        let range = |column: usize| {
            let counts = runs.iter().map(|counts| counts[column]);
            match (counts.clone().min().unwrap(), counts.max().unwrap()) {
                (least, most) if least == most => least.to_string(),
                (least, most) => format!("{least} to {most}"),
            }
        };
        println!("| {name} | {} | {} | {} |", range(0), range(1), range(2));
    }
}

fn race(line: Option<&str>, seed: usize) -> [usize; 3] {
    let workspace = &Workspace::new();
    let guard = line.map(|line| workspace.start(line));
    guard
        .iter()
        .for_each(|guard| workspace.is_guarded_by(guard));
    scope(|scope| {
        for writer in 0..WRITERS {
            scope
                .spawn(move || (0..SAVES).for_each(|number| save(workspace, seed, writer, number)));
        }
    });
    sleep(Duration::from_secs(2));

    let name = regex::Regex::new(r#""racer-\d+-\d+""#).unwrap();
    let names = |text: &str| -> HashSet<String> {
        name.find_iter(text)
            .map(|found| found.as_str().into())
            .collect()
    };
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
