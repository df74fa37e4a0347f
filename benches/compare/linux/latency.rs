//! The time from a bad write to its restore.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    thread::sleep,
    time::Duration,
};

use super::{
    contenders::Contender,
    plot,
    stopwatch::Writer,
    table::{heading, percentile},
};

const ROUNDS: usize = 200;

/// The first contender is the floor.
pub fn run(all: &[Contender]) {
    let in_place = measure(all, Writer::InPlace, 1);
    let by_rename = measure(all, Writer::Rename, 1 + ROUNDS);
    heading(
        "Guard | In place, median ms | × floor | 99th ms | By rename, median ms | × floor | 99th ms",
    );
    let mut medians = Vec::new();
    for (at, contender) in all.iter().enumerate() {
        let [first, second] = [&in_place, &by_rename].map(|times| {
            let median = percentile(&times[at], 50);
            let ratio = median / percentile(&times[0], 50);
            format!(
                "{median:.2} | {ratio:.1} | {:.1}",
                percentile(&times[at], 99)
            )
        });
        println!("| {} | {first} | {second} |", contender.name);
        let both = [&in_place, &by_rename].map(|times| percentile(&times[at], 50));
        medians.push((contender.name, both));
    }
    plot::draw(&medians);
}

/// Each round gives every contender one write, in an order that changes. So all of them meet the
/// same noise, and none finds the processor's caches warm.
fn measure(all: &[Contender], writer: Writer, first_round: usize) -> Vec<Vec<Duration>> {
    let mut times = vec![Vec::new(); all.len()];
    for round in first_round..first_round + ROUNDS {
        let mut order: Vec<_> = (0..all.len()).collect();
        order.sort_by_key(|at| BuildHasherDefault::<DefaultHasher>::new().hash_one((round, at)));
        for at in order {
            let contender = &all[at];
            times[at].push(contender.time(writer, round));
            // The peers that start a process start one more for their own write.
            let is_slowest = contender.name.contains("Watchman");
            sleep(Duration::from_millis(if is_slowest { 50 } else { 15 }));
            contender.assert_mended(round);
        }
    }
    times
}
