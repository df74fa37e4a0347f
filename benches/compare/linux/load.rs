//! A guard with much to do: many workspaces, or a busy neighbour.

use std::{
    fs,
    thread::sleep,
    time::{Duration, Instant},
};

use super::{
    contenders::Contender,
    large,
    process::{megabytes, wait_until_idle},
    samples::{Sample, good_state},
    stopwatch::{Stopwatch, Writer},
    table::{compare, heading, percentile},
    workspace::*,
};

const NEIGHBOUR_ROUNDS: usize = 100;
/// Time for a guard to begin on the large file.
const HEAD_START: Duration = Duration::from_millis(3);

/// A restore in one of 1,000 workspaces while another judges 10 MB, beside that in a lone one.
pub fn neighbour() {
    let (small, large) = (Sample::state(good_state()), large::records());
    let workspace = Workspace::new();
    let neighbour = workspace.sibling("large");
    neighbour.write(&large.good);
    neighbour.run("add").ok();
    let crowded = Contender::daemon("stateguard", workspace, 998);
    let lone = Contender::stateguard(small);
    let neighbours_events = Stopwatch::new(&neighbour, FILE);

    heading("While another workspace judges 10 MB | Median ms | One quiet workspace | Ratio");
    for (name, writer) in [("in place", Writer::InPlace), ("by rename", Writer::Rename)] {
        let (mut busy, mut quiet) = (Vec::new(), Vec::new());
        for round in 1..=NEIGHBOUR_ROUNDS {
            let round = round + usize::from(writer == Writer::Rename) * NEIGHBOUR_ROUNDS;
            neighbour.put("draft", (large.bad)(&large.good, round));
            // Otherwise the rename would write it out, and the benchmark would be the busy one.
            fs::File::open(neighbour.path("draft"))
                .and_then(|draft| draft.sync_all())
                .unwrap();
            neighbours_events.count_writes();
            fs::rename(neighbour.path("draft"), neighbour.path(FILE)).unwrap();
            sleep(HEAD_START);
            let time = crowded.time(writer, round);
            let is_still_judging = neighbours_events.count_writes() == 1;
            busy.extend(is_still_judging.then_some(time));
            sleep(Duration::from_millis(400));
            neighbour.holds(&large.good);
            sleep(Duration::from_millis(50));
            quiet.push(lone.time(writer, round));
        }
        assert!(busy.len() * 2 > quiet.len(), "too few restores overlapped");
        compare(name, &busy, &quiet);
    }
}

/// From the daemon's start until it guards all of them.
pub fn start() {
    heading("Start | First time, seconds | Later, median of three | Private MB once idle");
    let (project, plan) = (Workspace::new(), Sample::plan());
    project.write(good_state());
    project.put("_reversa_forward/001-feature/actions.md", plan.good);
    project.run("init").ok();
    let project = project.in_git();
    fs::remove_dir_all(project.path(".git/hooks")).ok();
    start_copies("1,000 projects in git, after `init`", &project, 1000);
}

fn start_copies(name: &str, original: &Workspace, copies: usize) {
    let workspace = Workspace::new();
    let copy = r#"for n in $(seq "$1"); do cp -R "$0" ../many/$n; done"#;
    let mut shell = workspace.program("sh");
    shell.args(["-c", &format!("mkdir ../many && {copy}")]);
    Run::of(shell.arg(&original.root).arg(copies.to_string()), "").ok();
    workspace.shell("stateguard add ../many/*").ok();
    let mut private = 0.0;
    let time = |_| {
        workspace.shell("sync").ok();
        let start = Instant::now();
        let daemon = workspace.start("daemon");
        while !daemon.log().ends_with(" workspaces\n") {
            sleep(Duration::from_millis(20));
        }
        let time = start.elapsed();
        let rows = workspace.run("status --all --json").json();
        let rows = rows.as_array().unwrap();
        assert!(rows.len() >= copies && rows.iter().all(|row| row["guarded"] == true));
        wait_until_idle(&daemon);
        private = megabytes(&daemon, "RssAnon");
        time
    };
    let times: Vec<_> = (0..4).map(time).collect();
    println!(
        "| {name} | {:.2} | {:.2} | {private:.1} |",
        times[0].as_secs_f64(),
        percentile(&times[1..], 50) / 1000.0
    );
}
