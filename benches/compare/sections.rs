//! The measurements, each printed as a Markdown table.

use std::{
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{
    contenders::{self, Contender, bad, good},
    stopwatch::{Writer, percentile},
    workspace::*,
};

const ROUNDS: usize = 400;

pub fn run(wanted: impl Fn(&str) -> bool) {
    let all = if wanted("latency") || wanted("idle") {
        contenders::all()
    } else {
        Vec::new()
    };
    if wanted("latency") {
        latency(&all);
    }
    if wanted("idle") {
        idle(&all);
    }
    drop(all);
    for (name, section) in [
        ("commands", commands as fn()),
        ("sizes", crate::sizes::run),
        ("race", crate::race::run),
        ("steady", steady),
        ("grace", grace),
    ] {
        if wanted(name) {
            section();
        }
    }
}

pub fn heading(columns: &str) {
    println!(
        "\n| {columns} |\n|{}",
        " --- |".repeat(columns.split('|').count())
    );
}

/// Each round gives every contender one write, in an order that changes, so that all share the machine's moods.
fn latency(all: &[Contender]) {
    let good = good();
    for (label, writer) in [("In place", Writer::InPlace), ("By rename", Writer::Rename)] {
        let mut times = vec![Vec::new(); all.len()];
        for round in 0..ROUNDS {
            let mut order: Vec<_> = (0..all.len()).collect();
            order.sort_by_key(|at| {
                std::hash::BuildHasher::hash_one(
                    &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new(),
                    (round, at),
                )
            });
            for at in order {
                let Contender {
                    name,
                    workspace,
                    stopwatch,
                    ..
                } = &all[at];
                times[at].push(
                    stopwatch
                        .time(workspace, writer, &bad(&good, round + 1), 10)
                        .expect(name),
                );
                // The peers that start a process start one more for their own write.
                sleep(Duration::from_millis(if name.contains("Watchman") {
                    50
                } else {
                    15
                }));
                assert!(workspace.read() == good, "{name} did not restore the file");
            }
        }
        heading(&format!(
            "{label}, {} bytes | Median ms | × floor | 99th ms | × floor's",
            good.len()
        ));
        for (contender, own) in all.iter().zip(&times) {
            let [median, tail] = [50, 99].map(|percent| {
                format!(
                    "{:.2} | {:.1}",
                    percentile(own, percent),
                    percentile(own, percent) / percentile(&times[0], percent)
                )
            });
            println!("| {} | {median} | {tail} |", contender.name);
        }
    }
}

fn idle(all: &[Contender]) {
    sleep(Duration::from_secs(3));
    let switches = || {
        all.iter()
            .map(|contender| contender.figure("ctxt_switches", true))
            .collect::<Vec<_>>()
    };
    let before = switches();
    sleep(Duration::from_secs(20));
    heading("Idle | Wake-ups in 20 s | Resident MB | Of that, private");
    for ((contender, after), before) in all.iter().zip(switches()).zip(before) {
        let [resident, private] =
            ["VmRSS", "RssAnon"].map(|name| contender.figure(name, false) as f64 / 1000.0);
        println!(
            "| {} | {} | {resident:.1} | {private:.1} |",
            contender.name,
            after.saturating_sub(before)
        );
    }
}

fn commands() {
    let (short, long) = (Workspace::new(), Workspace::new());
    [&short, &long]
        .into_iter()
        .for_each(|workspace| workspace.write(good()));
    // A new store, with as many entries as `log -n 20` prints.
    (0..20).for_each(|_| drop(short.run("snapshot").ok()));
    long.lengthen_history();
    long.run("snapshot").ok();
    let payload = |event: &str, tool: &str, input: Value| json!({"session_id": "s", "cwd": short.root, "hook_event_name": event, "tool_name": tool, "tool_input": input});
    let edit =
        json!({"file_path": short.path("src/main.rs"), "old_string": "a", "new_string": "b"});
    short.put(
        "../before-edit",
        payload("PreToolUse", "Edit", edit).to_string(),
    );
    short.put(
        "../after-shell",
        payload("PostToolUse", "Bash", json!({"command": "ls"})).to_string(),
    );

    heading("Command | Median ms | Beside | Its ms | Ratio");
    let compare = |name: &str, other: &str, mut pair: [Command; 2], input: &str| {
        let mut times = [Vec::new(), Vec::new()];
        for at in (0..2000).map(|round| round % 2) {
            pair[at]
                .stdin(std::fs::File::open(short.path(input)).unwrap())
                .stdout(Stdio::null());
            let start = Instant::now();
            pair[at].status().unwrap();
            times[at].push(start.elapsed());
        }
        let [own, its] = times.map(|times| percentile(&times, 50));
        println!(
            "| {name} | {own:.2} | {other} | {its:.2} | {:.2} |",
            own / its
        );
    };
    for (name, input) in [
        ("hook, before an edit of another file", "../before-edit"),
        ("hook, after a shell command", "../after-shell"),
    ] {
        compare(
            name,
            "`/bin/true`",
            [short.command("hook claude"), short.program("/bin/true")],
            input,
        );
    }
    for line in ["status", "log -n 20"] {
        compare(
            &format!("`{line}`, 100,000 entries"),
            "20 entries",
            [long.command(line), short.command(line)],
            "../before-edit",
        );
    }
}

fn steady() {
    let good = good();
    let Contender { workspace, .. } = &Contender::stateguard(&good);
    let size = || {
        walkdir::WalkDir::new(workspace.home.join("files"))
            .into_iter()
            .flatten()
            .filter_map(|file| file.metadata().ok())
            .map(|file| file.len())
            .sum::<u64>()
    };
    let (start, mut largest, mut last) = (Instant::now(), 0, String::new());
    for n in 1..=6000 {
        last = good.replace("1.2.56", &n.to_string());
        workspace.write(&last);
        largest = largest.max(if n % 37 == 0 { size() } else { 0 });
        sleep((start + Duration::from_millis(10) * n).saturating_duration_since(Instant::now()));
    }
    workspace.settles_on(&last);
    sleep(Duration::from_secs(2));
    heading(
        "100 valid writes a second for a minute | Accepted | Last is the baseline | Backups | Largest store",
    );
    let accepted = workspace.events().matches("accepted").count();
    println!(
        "| 6,000 writes | {accepted} | yes | {} | {} |",
        workspace.backups(|_| true).len(),
        bytesize::ByteSize(largest).display().si()
    );
}

fn grace() {
    let good = good();
    let Contender {
        workspace,
        stopwatch,
        ..
    } = &Contender::stateguard(&good);
    heading("File left | Median ms to restore");
    for (name, writer, text) in [
        ("malformed", Writer::InPlace, "{]"),
        ("cut short", Writer::InPlace, &good[..4000]),
        ("deleted", Writer::Delete, ""),
    ] {
        let time = |_| {
            sleep(Duration::from_millis(200));
            stopwatch.time(workspace, writer, text, 10).unwrap()
        };
        println!(
            "| {name} | {:.0} |",
            percentile(&(0..3).map(time).collect::<Vec<_>>(), 50)
        );
    }
}
