//! Time and memory for large files of the shapes that cost most.

use std::{thread::sleep, time::Duration};

use crate::{
    contenders::{Contender, bad},
    sections::heading,
    stopwatch::{Writer, percentile},
    workspace::*,
};

/// The text of entry `n`, in the good version or in the changed one.
type Entry = fn(usize, bool) -> String;

/// Each is a name, its brackets and its entries. They are the value of `created_files`, which
/// Reversa's rules hold to be append-only.
const SHAPES: [(&str, [&str; 2], Entry); 6] = [
    ("records", ["[", "]"], |n, is_changed| {
        format!(r#"{{"id":{n},"title":"Record {n}","done":{is_changed}}}"#)
    }),
    ("tiny records", ["[", "]"], |n, is_changed| {
        format!(r#"{{"a":{}}}"#, n % 5 + 5 * usize::from(is_changed))
    }),
    ("digits", ["[", "]"], |n, is_changed| {
        (n % 5 + 5 * usize::from(is_changed)).to_string()
    }),
    ("replaced list", ["[", "]"], |n, is_changed| {
        format!(r#""{n:x}{}""#, if is_changed { 'x' } else { 'y' })
    }),
    ("wide object", ["{", "}"], |n, is_changed| {
        format!(r#""{n:x}":{}"#, u8::from(is_changed))
    }),
    ("deep nesting", ["[", "]"], |_, is_changed| {
        format!(
            "{}{}{}",
            "[".repeat(95),
            u8::from(is_changed),
            "]".repeat(95)
        )
    }),
];

/// The good version, and one in which every entry has changed and their order is reversed.
fn versions([open, close]: [&str; 2], entry: Entry, size: usize) -> [String; 2] {
    let mut length = 0;
    let fits = |&n: &usize| {
        length += entry(n, false).len() + 1;
        length < size
    };
    let numbers: Vec<_> = (0..).take_while(fits).collect();
    let good: Vec<_> = numbers.iter().map(|&n| entry(n, false)).collect();
    let changed = numbers.iter().rev().map(|&n| entry(n, true)).collect();
    [good, changed].map(|entries| {
        format!(
            r#"{{"user_name":"Ana","created_files":{open}{}{close}}}"#,
            entries.join(",")
        )
    })
}

pub fn run() {
    heading(
        "Shape | ms per MB at 1 MB | At 4 MB | At 16 MB | Peak MB at 16 MB | Repairing | MB 5 s later",
    );
    for (name, brackets, entry) in SHAPES {
        let mut row = format!("| {name} |");
        for size in [1_000_000, 4_000_000, 16_000_000] {
            let [good, changed] = versions(brackets, entry, size);
            let guard = Contender::stateguard(&good);
            let median = percentile(&[1, 2, 3].map(|n| undo(&guard, &bad(&changed, n))), 50);
            row += &format!(" {:.0} |", median * 1e6 / good.len() as f64);
            if size < 16_000_000 {
                continue;
            }
            let repairer = Contender::start("stateguard", Workspace::new(), &good, |workspace| {
                workspace.command("watch --repair")
            });
            undo(&repairer, &bad(&changed, 1));
            sleep(Duration::from_secs(5));
            for (contender, figure) in [
                (&guard, "VmHWM"),
                (&repairer, "VmHWM"),
                (&repairer, "VmRSS"),
            ] {
                row += &format!(
                    " {:.0} |",
                    contender.figure(figure, false) as f64 * 1024.0 / 1e6
                );
            }
        }
        println!("{row}");
    }
}

fn undo(guard: &Contender, text: &str) -> Duration {
    sleep(Duration::from_micros(50_000 + text.len() as u64 / 4));
    let time = guard
        .stopwatch
        .time(&guard.workspace, Writer::Rename, text, 120);
    time.unwrap()
}
