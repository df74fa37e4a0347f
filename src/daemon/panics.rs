//! Keeps a panic in the work for one file from ending the guard of all the others.

use std::{
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    path::Path,
};

use crate::{
    error::{Error, Result},
    text,
};

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
    /// Where in the source this thread last panicked.
    static LOCATION: Cell<Option<String>> = const { Cell::new(None) };
}

/// Makes any panic outside [`contain`] abort, so that the service manager restarts the process.
/// Otherwise a thread could die and silently leave its files unguarded.
pub fn install_hook() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if !IS_CONTAINED.get() {
            report(panic);
            std::process::abort();
        }
        // The message is left out, because it can quote the file, secrets and all.
        LOCATION.set(panic.location().map(ToString::to_string));
    }));
}

/// Runs `work`, and turns a panic into an error about `file`. The caller must then drop whatever
/// `work` may have left half changed in memory. On the disk it is like a crash, which the next look
/// heals.
pub fn contain<T>(file: &Path, work: impl FnOnce() -> T) -> Result<T> {
    let was_contained = IS_CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CONTAINED.set(was_contained);
    outcome.map_err(|_| {
        let location = LOCATION.take().unwrap_or("an unknown place".into());
        Error::new(
            format!(
                "a bug in stateguard, at {location}, keeps it from guarding {}",
                text::path(file)
            ),
            "please report it; the file is left as it is, and other files are still guarded",
        )
    })
}
