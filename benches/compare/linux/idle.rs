//! What a guard costs while nothing is written.

use std::{thread::sleep, time::Duration};

use super::{contenders::Contender, process, table::heading};

pub fn run(all: &[Contender]) {
    sleep(Duration::from_secs(5));
    let switches = || -> Vec<_> {
        all.iter()
            .map(|contender| process::figure(&contender.process, "ctxt_switches", true))
            .collect()
    };
    let before = switches();
    sleep(Duration::from_secs(20));
    heading("Idle | Wake-ups in 20 s | Resident MB | Of that, private");
    for ((contender, after), before) in all.iter().zip(switches()).zip(before) {
        let [resident, private] =
            ["VmRSS", "RssAnon"].map(|name| process::megabytes(&contender.process, name));
        let wake_ups = after.saturating_sub(before);
        println!(
            "| {} | {wake_ups} | {resident:.1} | {private:.2} |",
            contender.name
        );
    }
}
