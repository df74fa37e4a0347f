//! Unusual writes and surroundings, in which work could be lost, invented or shown unnoticed.

mod damaged_stores;
mod departures;
mod leaks;
mod merges;
mod unmarked_work;
mod upkeep;

use crate::workspace::*;

/// A project with these files, after `setup`.
fn project(files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::empty();
    for (name, text) in files {
        workspace.put(name, text);
    }
    workspace.run("setup --yes --no-service").ok();
    workspace
}

/// Writes the file, and returns what the guard says to that.
fn save(workspace: &Workspace, name: &str, text: &str) -> String {
    workspace.put(name, text);
    let run = workspace.run("watch --once");
    run.out + &run.err
}

fn lacks_work(workspace: &Workspace) -> bool {
    workspace.run("status").out.contains("work is missing")
}
