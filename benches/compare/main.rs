//! Measures stateguard beside its peers and a floor, and prints the tables of `docs/performance.md`.
//! `benches/run.sh` installs the peers and runs this.
#![allow(clippy::unwrap_used, clippy::expect_used)]

// It needs inotify and /proc.
#[cfg(target_os = "linux")]
mod linux;

fn main() {
    #[cfg(target_os = "linux")]
    linux::run();
}
