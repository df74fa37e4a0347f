//! Shows that a bad write is undone, on a scratch file outside the project.

use std::{fs, slice};

use crate::{
    commands::start,
    decide::BLIND_GRACE,
    error::{Error, Hint, IoContext, Result},
    guard::Guard,
    store::Store,
    workspace::{GuardedFile, Workspace, home::Home, place},
};

const GOOD: &str = "{\"task\": \"test stateguard\", \"done\": [\"setup\"]}\n";
const BAD: &str = "{\"task\": \"test stateguard\"}\n";

/// The daemon must undo the write by itself. With no daemon, this makes the check that hooks make.
pub fn run(home: &Home, has_daemon: bool) -> Result<()> {
    let parent = home.store_root.make("scratch")?;
    let folder = tempfile::tempdir_in(parent.path()).cannot("write to", parent.path())?;
    let file = folder.path().join("setup-test.json");
    fs::write(&file, GOOD).cannot("write", &file)?;
    let (_, guarded) = Workspace::of_file(home, &file)?;

    let is_undone = if has_daemon {
        try_daemon(home, &guarded)
    } else {
        try_check(&guarded)
    };
    // What is left behind is harmless, and must not hide the result.
    if home.remove(&guarded.path) == Ok(true) {
        start::wait_for_release(slice::from_ref(&guarded));
    }
    fs::remove_dir_all(Store::path_for(&guarded.store_root, &guarded.path)).ok();
    place::forget(&guarded.store_root, &guarded.root);
    if is_undone? {
        return Ok(());
    }
    Err(Error::new(
        "a bad write to a scratch file was not undone",
        "run " + Hint::stateguard("doctor"),
    ))
}

fn try_daemon(home: &Home, guarded: &GuardedFile) -> Result<bool> {
    start::take_first_baseline(guarded)?;
    home.add(&guarded.path)?;
    if !start::wait_for_guard(slice::from_ref(guarded)) {
        return Ok(false);
    }
    fs::write(&guarded.path, BAD).cannot("write", &guarded.path)?;
    Ok(start::wait_until(|| is_good(guarded)))
}

fn try_check(guarded: &GuardedFile) -> Result<bool> {
    start::take_first_baseline(guarded)?;
    fs::write(&guarded.path, BAD).cannot("write", &guarded.path)?;
    Guard::new(guarded.clone()).settle(BLIND_GRACE)?;
    Ok(is_good(guarded))
}

fn is_good(guarded: &GuardedFile) -> bool {
    fs::read(&guarded.path).is_ok_and(|bytes| bytes == GOOD.as_bytes())
}
