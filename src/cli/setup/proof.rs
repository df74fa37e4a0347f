//! Shows that a bad write is undone, by the daemon and by each agent's hook. Each gets a scratch
//! file outside the project.

use std::{fs, path::Path, slice};

use super::Plan;
use crate::{
    agents::{Agent, install::HooksFile, trial},
    commands::start,
    decide::BLIND_GRACE,
    error::{Error, Hint, IoContext, Result},
    guard::Guard,
    policy::preset,
    store::Store,
    text,
    workspace::{GuardedFile, Workspace, home::Home, place},
};

const FILE: &str = "setup-test.json";
const GOOD: &str = "{\"task\": \"test stateguard\", \"done\": [\"setup\"]}\n";
const BAD: &str = "{\"task\": \"test stateguard\"}\n";

pub fn run(home: &Home, plan: &Plan, has_daemon: bool) -> Result<()> {
    if has_daemon {
        with_scratch_file(home, FILE, |guarded| try_daemon(home, guarded))?;
    } else if plan.agents.hooked.is_empty() {
        with_scratch_file(home, FILE, try_check)?;
    }
    for (agent, file) in &plan.agents.hooked {
        let command = written_command(*agent, &plan.workspace.root, file)?;
        // This is the one file that a hook guards with no configuration.
        with_scratch_file(home, preset::DEFAULT_PATH, |guarded| {
            try_hook(*agent, &command, guarded)
        })?;
    }
    Ok(())
}

fn with_scratch_file(
    home: &Home,
    name: &str,
    test: impl FnOnce(&GuardedFile) -> Result<()>,
) -> Result<()> {
    let parent = home.store_root.make("scratch")?;
    let folder = tempfile::tempdir_in(parent.path()).cannot("write to", parent.path())?;
    let mut file = folder.path().to_owned();
    file.extend(name.split('/'));
    file.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(&file, GOOD))
        .cannot("write", &file)?;
    let (_, guarded) = Workspace::of_file(home, &file)?;

    let result = start::take_first_baseline(&guarded).and_then(|()| test(&guarded));
    // What is left behind is harmless, and must not hide the result.
    if home.remove(&guarded.path) == Ok(true) {
        start::wait_for_release(slice::from_ref(&guarded));
    }
    fs::remove_dir_all(Store::path_for(&guarded.store_root, &guarded.path)).ok();
    place::forget(&guarded.store_root, &guarded.root);
    result
}

fn try_daemon(home: &Home, guarded: &GuardedFile) -> Result<()> {
    home.add(&guarded.path)?;
    if start::wait_for_guard(slice::from_ref(guarded)) {
        write_badly(guarded)?;
        if start::wait_until(|| is_good(guarded)) {
            return Ok(());
        }
    }
    Err(not_undone(""))
}

fn try_check(guarded: &GuardedFile) -> Result<()> {
    write_badly(guarded)?;
    Guard::new(guarded.clone()).settle(BLIND_GRACE)?;
    if is_good(guarded) {
        return Ok(());
    }
    Err(not_undone(""))
}

fn try_hook(agent: Agent, command: &str, guarded: &GuardedFile) -> Result<()> {
    write_badly(guarded)?;
    let complaint = trial::after_tool(agent, command, &guarded.root)?;
    if is_good(guarded) {
        return Ok(());
    }
    let mut detail = format!(" by {}'s hook, `{command}`", agent.title());
    if let Some(line) = complaint.lines().next() {
        detail += &format!(": {line}");
    }
    Err(not_undone(&detail))
}

/// The command as it stands in the agent's file.
fn written_command(agent: Agent, root: &Path, file: &Path) -> Result<String> {
    let files = HooksFile::all(agent, root)?;
    let written = files.iter().find(|hooks| hooks.path == file);
    let command = written.map(HooksFile::command).transpose()?.flatten();
    command.ok_or_else(|| {
        Error::new(
            format!("{} has lost its hooks", text::path(file)),
            "run " + Hint::stateguard("setup"),
        )
    })
}

fn write_badly(guarded: &GuardedFile) -> Result<()> {
    fs::write(&guarded.path, BAD).cannot("write", &guarded.path)
}

fn is_good(guarded: &GuardedFile) -> bool {
    fs::read(&guarded.path).is_ok_and(|bytes| bytes == GOOD.as_bytes())
}

fn not_undone(detail: &str) -> Error {
    Error::new(
        format!("a bad write to a scratch file was not undone{detail}"),
        "run " + Hint::stateguard("doctor"),
    )
}
