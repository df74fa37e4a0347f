//! Runs the sections that were asked for, or all of them.

mod commands;
mod contenders;
mod idle;
mod large;
mod latency;
mod load;
mod plot;
mod process;
mod project;
mod race;
mod samples;
mod stopwatch;
mod table;
#[path = "../../../tests/cli/workspace.rs"]
mod workspace;

const SECTIONS: [(&str, fn()); 6] = [
    ("race", race::run),
    ("neighbour", load::neighbour),
    ("start", load::start),
    ("project", project::run),
    ("commands", commands::run),
    ("large", large::run),
];

pub fn run() {
    let words: Vec<_> = std::env::args().skip(1).collect();
    if words.first().is_some_and(|word| word == "floor") {
        contenders::floor();
    }
    // `cargo test --all-targets` runs this too, but without this flag.
    let Some((_, chosen)) = words.split_last().filter(|(flag, _)| *flag == "--bench") else {
        return;
    };
    let is_wanted = |section: &str| chosen.is_empty() || chosen.iter().any(|word| word == section);
    if is_wanted("latency") || is_wanted("idle") {
        let all = contenders::all();
        if is_wanted("latency") {
            latency::run(&all);
        }
        if is_wanted("idle") {
            idle::run(&all);
        }
    }
    for (name, section) in SECTIONS {
        if is_wanted(name) {
            section();
        }
    }
}
