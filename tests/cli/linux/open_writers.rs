//! A lease shows that a writer still has the file open.

use std::{fs::OpenOptions, io::Write};

use super::*;
use crate::unix::writers::each_writer;

#[test]
fn with_leases() {
    each_writer("lease");
}

#[test]
fn a_writer_that_never_closes_is_reported_and_blocks_nothing_else() {
    let workspace = Workspace::new();
    let other = workspace.sibling("other");
    let guard = workspace.start("watch . ../other");
    [&workspace, &other]
        .into_iter()
        .for_each(|workspace| workspace.is_guarded_by(&guard));
    let mut writer = OpenOptions::new()
        .write(true)
        .truncate(true)
        .open(workspace.path(FILE))
        .unwrap();
    writer.write_all(CARELESS.as_bytes()).unwrap();
    other.undoes(CARELESS);
    guard.says(&format!("(pid {}) keeps", std::process::id()));
    eventually("status says so", || {
        workspace.run("status").out.contains("open for writing")
    });
    assert_eq!(
        (workspace.read().as_str(), workspace.events().as_str()),
        (CARELESS, "baseline")
    );
    drop(writer);
    workspace.holds(STATE);
}
