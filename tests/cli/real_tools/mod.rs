//! The real agents and workflow tools. `tests/real-tools.sh` installs them, and runs these with no network.

mod agents;
mod bmad;
mod gsd;
mod guarded_tool;
mod openspec;
mod pre_commit;
mod spec_kit;
mod task_master;

use std::{fs, process::Command};

use crate::workspace::*;

fn tool(path: &str) -> String {
    format!(
        "{}/{path}",
        std::env::var("STATEGUARD_TOOLS").expect("run this through tests/real-tools.sh")
    )
}
