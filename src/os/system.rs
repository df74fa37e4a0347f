//! What this system offers a guard.
//!
//! With `STATEGUARD_PLATFORM=macos`, a Linux build has only what macOS offers, so that the code for
//! macOS can be tested where there is no Mac.

use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum System {
    /// It has leases and `/proc`. Its events come at once and in order, with opens and closes.
    Linux,
    /// Its events come late and joined, in no order, and a watch covers a whole tree.
    MacOs,
    /// A program that has a file open keeps others from replacing it, or even from opening it.
    Windows,
}

const NATIVE: System = if cfg!(target_os = "linux") {
    System::Linux
} else if cfg!(windows) {
    System::Windows
} else {
    System::MacOs
};

pub fn current() -> System {
    static CURRENT: LazyLock<System> = LazyLock::new(|| {
        let wants_macos = std::env::var_os("STATEGUARD_PLATFORM").is_some_and(|it| it == "macos");
        match NATIVE {
            System::Linux if wants_macos => System::MacOs,
            native => native,
        }
    });
    *CURRENT
}

pub fn is_linux() -> bool {
    current() == System::Linux
}

pub fn is_imitated() -> bool {
    current() != NATIVE
}
