//! The first steps in guarding a file that was just added.

use std::time::{Duration, Instant};

use crate::{error::Result, guard::Guard, inspect, workspace::GuardedFile};

const DAEMON_TIMEOUT: Duration = Duration::from_secs(5);

pub fn lacks_baseline(guarded: &GuardedFile) -> Result<bool> {
    Ok(guarded.path.exists() && inspect::end(guarded)? == Default::default())
}

/// Does nothing to a file that has a history already.
pub fn take_first_baseline(guarded: &GuardedFile) -> Result<()> {
    if lacks_baseline(guarded)? {
        let mut guard = Guard::new(guarded.clone());
        let reconciled = guard.reconcile()?;
        guard.release(reconciled);
    }
    Ok(())
}

/// Waits a few seconds for the daemon to pick the files up. Returns whether it did.
pub fn wait_for_guard(files: &[GuardedFile]) -> bool {
    wait_until(|| files.iter().all(has_guard))
}

/// Waits a few seconds for the daemon to let go of files that are no longer added.
pub fn wait_for_release(files: &[GuardedFile]) {
    wait_until(|| !files.iter().any(has_guard));
}

/// Gives the daemon a few seconds to bring something about. Returns whether it did.
pub fn wait_until(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + DAEMON_TIMEOUT;
    while !condition() {
        if Instant::now() > deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

fn has_guard(guarded: &GuardedFile) -> bool {
    let store = guarded.store().ok().flatten();
    store.is_some_and(|store| store.owner(&guarded.store_root).is_some())
}
