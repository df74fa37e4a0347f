//! The guarded files that one call of a hook is about, and how to name them to an agent.

use std::{io::Write, path::Path, time::Duration};

use crate::{
    error::Result,
    guard::Guard,
    os::process,
    report::Audience,
    store::Store,
    text,
    workspace::{GuardedFile, Workspace, home::Home, resolve},
};

/// An agent is waiting, so a hook does not wait long for a writer or for the lock.
pub const WRITER_TIMEOUT: Duration = Duration::from_millis(300);
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// Whether the file is there, or once was.
pub fn is_in_use(guarded: &GuardedFile) -> bool {
    guarded.path.exists() || Store::path_for(&guarded.store_root, &guarded.path).exists()
}

/// The guarded file at `path`, which may be a link to it.
pub fn guarded_at(home: &Home, path: &Path) -> Option<GuardedFile> {
    let find = |path: &Path| {
        let (workspace, guarded) = Workspace::of_file(home, path).ok()?;
        let has_owner = || {
            guarded
                .store()
                .ok()
                .flatten()
                .is_some_and(|store| store.owner(&guarded.store_root).is_some())
        };
        (workspace.guarded_file(&guarded.path).is_some() || has_owner()).then_some(guarded)
    };
    find(path).or_else(|| find(&path.is_symlink().then(|| resolve(path))?))
}

/// How an agent's shell can run stateguard.
pub fn program() -> String {
    match process::this_program() {
        Ok(path) if process::on_path("stateguard").is_none() => {
            text::program_word(&text::path(&path))
        }
        _ => "stateguard".into(),
    }
}

pub fn audience(guarded: &GuardedFile) -> Audience {
    let mut audience = guarded.audience().calling(&program());
    if guarded.is_default() {
        audience.file = guarded.name();
        audience.take_as_default();
    }
    audience
}

pub fn guard_for(guarded: &GuardedFile) -> Guard {
    let mut guard = Guard::new(guarded.clone());
    guard.lock_timeout = LOCK_TIMEOUT;
    guard
}

pub fn lock(guarded: &GuardedFile) -> Result<Store> {
    let store = Store::lock(&guarded.store_root, &guarded.path, LOCK_TIMEOUT)?;
    Ok(store.of_format(guarded.format()))
}

/// An error is printed for the user, and never blocks the agent.
pub fn printing_errors<T>(result: Result<T>) -> Option<T> {
    result
        .inspect_err(|error| _ = writeln!(std::io::stderr(), "stateguard: {error}"))
        .ok()
}
