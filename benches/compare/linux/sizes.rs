//! Time and memory for large files of the shapes that cost most.

use std::{thread::sleep, time::Duration};

use super::{
    contenders::Contender,
    process,
    samples::{Sample, rename_field},
    stopwatch::Writer,
    table::{heading, percentile},
};

/// The text of entry `n`, in the good version or in the changed one.
type Entry = fn(usize, bool) -> String;

/// The text before the entries, between them and after them. The first part has the `user_name` that
/// a bad write loses.
type Frame = [&'static str; 3];

const LIST: Frame = [r#"{"user_name":"Ana","created_files":["#, ",", "]}"];
const OBJECT: Frame = [r#"{"user_name":"Ana","created_files":{"#, ",", "}}"];

/// Each is a name, the keys of its `[[file]]`, and how it is written.
const SHAPES: [(&str, &str, Frame, Entry); 10] = [
    ("records", JSON, LIST, |n, is_changed| {
        format!(r#"{{"id":{n},"title":"Record {n}","done":{is_changed}}}"#)
    }),
    ("tiny records", JSON, LIST, |n, is_changed| {
        format!(r#"{{"a":{}}}"#, n % 5 + 5 * usize::from(is_changed))
    }),
    ("digits", JSON, LIST, |n, is_changed| {
        (n % 5 + 5 * usize::from(is_changed)).to_string()
    }),
    ("replaced list", JSON, LIST, |n, is_changed| {
        format!(r#""{n:x}{}""#, if is_changed { 'x' } else { 'y' })
    }),
    ("wide object", JSON, OBJECT, |n, is_changed| {
        format!(r#""{n:x}":{}"#, u8::from(is_changed))
    }),
    ("deep nesting", JSON, LIST, |_, is_changed| {
        format!(
            "{}{}{}",
            "[".repeat(95),
            u8::from(is_changed),
            "]".repeat(95)
        )
    }),
    (
        "JSON Lines",
        "format = 'jsonl'",
        [
            "{\"user_name\":\"Ana\",\"id\":\"me\"}\n",
            "\n",
            "\n1\n2\n3\n",
        ],
        |n, is_changed| format!(r#"{{"id":{n},"done":{is_changed}}}"#),
    ),
    (
        "YAML",
        "format = 'yaml'",
        ["\"user_name\": Ana\n", "\n", "\nx: 1\ny: 2\nz: 3\n"],
        |n, is_changed| format!("task-{n}: {}", if is_changed { "done" } else { "todo" }),
    ),
    (
        "Markdown",
        "format = 'markdown'",
        ["---\n\"user_name\": Ana\n---\n", "\n", "\n\nThe\nend\n"],
        |n, is_changed| {
            format!(
                "- [{}] T{n} Fire the kiln, time {n}",
                if is_changed { 'x' } else { ' ' }
            )
        },
    ),
    (
        "text",
        "format = 'text'\nappend_only = ['/lines']",
        ["\"user_name\"\n", "\n", "\n\nThe\nend\n"],
        |n, is_changed| format!("{n} the kiln was fired, and it was {is_changed}"),
    ),
];

/// Every entry of this list must stay, which is the most work to judge.
const JSON: &str = "append_only = ['/created_files']";

/// The good version, and one in which every entry has changed and their order is reversed.
fn versions([start, between, end]: Frame, entry: Entry, size: usize) -> [String; 2] {
    let mut length = 0;
    let fits = |&n: &usize| {
        length += entry(n, false).len() + 1;
        length < size
    };
    let numbers: Vec<_> = (0..).take_while(fits).collect();
    let good: Vec<_> = numbers.iter().map(|&n| entry(n, false)).collect();
    let changed = numbers.iter().rev().map(|&n| entry(n, true)).collect();
    [good, changed].map(|entries| format!("{start}{}{end}", entries.join(between)))
}

fn guard(keys: &str, good: &str, command: &str) -> Contender {
    let keys = format!("levels = {{ field-removed = 'reject' }}\n{keys}");
    Contender::configured("stateguard", &keys, Sample::state(good.into()), command)
}

pub fn run() {
    heading(
        "Shape | ms per MB at 1 MB | At 4 MB | At 16 MB | Peak MB at 16 MB | Repairing | Private MB once idle",
    );
    let chosen = std::env::var("STATEGUARD_SHAPE").ok();
    for (name, keys, frame, entry) in SHAPES {
        if chosen.as_ref().is_some_and(|chosen| chosen != name) {
            continue;
        }
        let mut row = format!("| {name} |");
        for size in [1_000_000, 4_000_000, 16_000_000] {
            let [good, changed] = versions(frame, entry, size);
            let restorer = guard(keys, &good, "watch");
            let time = percentile(&[undo(&restorer, &rename_field(&changed, 1))], 50);
            row += &format!(" {:.0} |", time * 1e6 / good.len() as f64);
            if size < 16_000_000 {
                continue;
            }
            let repairer = guard(keys, &good, "watch --repair");
            undo(&repairer, &rename_field(&changed, 1));
            process::wait_until_idle(&restorer.process);
            process::wait_until_idle(&repairer.process);
            for (contender, figure) in [
                (&restorer, "VmHWM"),
                (&repairer, "VmHWM"),
                (&repairer, "RssAnon"),
            ] {
                row += &format!(" {:.0} |", process::megabytes(&contender.process, figure));
            }
        }
        println!("{row}");
    }
}

fn undo(guard: &Contender, text: &str) -> Duration {
    sleep(Duration::from_micros(50_000 + text.len() as u64 / 4));
    let time = guard.stopwatch.time(Writer::Rename, text, 120);
    time.unwrap()
}
