//! Measures stateguard beside its peers and a floor, and prints the tables of `docs/performance.md`.
//! `benches/run.sh` installs the peers and runs this.
#![allow(clippy::unwrap_used, clippy::expect_used)]

#[cfg(target_os = "linux")]
mod contenders;
#[cfg(target_os = "linux")]
mod race;
#[cfg(target_os = "linux")]
mod sections;
#[cfg(target_os = "linux")]
mod sizes;
#[cfg(target_os = "linux")]
mod stopwatch;
#[cfg(target_os = "linux")]
#[path = "../../tests/cli/workspace.rs"]
mod workspace;

fn main() {
    #[cfg(target_os = "linux")]
    {
        let words: Vec<_> = std::env::args().skip(1).collect();
        if words.first().is_some_and(|word| word == "floor") {
            contenders::floor(words.len() > 1);
        }
        // `cargo test --all-targets` runs this too, but without this flag.
        if let Some((_, chosen)) = words.split_last().filter(|(flag, _)| *flag == "--bench") {
            sections::run(|section| chosen.is_empty() || chosen.iter().any(|word| word == section));
        }
    }
}
