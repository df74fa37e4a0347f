//! Prints results as Markdown tables.

use std::time::Duration;

pub fn heading(columns: &str) {
    println!(
        "\n| {columns} |\n|{}",
        " --- |".repeat(columns.split('|').count())
    );
}

/// In milliseconds.
pub fn percentile(times: &[Duration], percent: usize) -> f64 {
    let mut sorted = times.to_vec();
    sorted.sort();
    sorted[(sorted.len() - 1) * percent / 100].as_secs_f64() * 1000.0
}

/// A row with two medians and their ratio.
pub fn compare(name: &str, own: &[Duration], other: &[Duration]) {
    let (own, other) = (percentile(own, 50), percentile(other, 50));
    println!("| {name} | {own:.2} | {other:.2} | {:.1} |", own / other);
}
