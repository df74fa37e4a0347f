//! Links the program at a fixed address on Linux.
//!
//! Otherwise the loader rewrites some 20,000 pointers at every start. That is a third of a
//! millisecond for each hook, and 0.4 MB of private memory for as long as a guard runs. The stack,
//! the heap and the C library are still placed at random.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let has = |variable: &str, wanted: &str| {
        env::var(variable).is_ok_and(|values| values.split(',').any(|value| value == wanted))
    };
    // A static program needs other flags for this, which `packaging/static.sh` has.
    if has("CARGO_CFG_TARGET_OS", "linux")
        && has("CARGO_CFG_TARGET_ENV", "gnu")
        && !has("CARGO_CFG_TARGET_FEATURE", "crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
