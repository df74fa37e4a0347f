//! The lock that a process holds while it looks at a file or changes its store.

use std::{
    fs::{File, TryLockError},
    io,
    time::{Duration, Instant},
};

use crate::{
    error::{Error, IoContext, Result},
    os::{Folder, Open, ctrl_z},
};

pub(super) const LOCK: &str = "lock";

pub struct Lock {
    pub(super) file: File,
    /// There for as long as the lock is held. After `file`, so that it is dropped last.
    delay: Option<ctrl_z::Delay>,
}

impl Lock {
    /// Waits for whoever holds the lock in `folder`. `busy` says what they do, if that takes too long.
    pub fn take(folder: &Folder, timeout: Duration, busy: impl Fn() -> String) -> Result<Self> {
        let file = folder
            .file(LOCK, Open::Keep)
            .cannot("open", &folder.path().join(LOCK))?;
        let mut lock = Self { file, delay: None };
        let start = Instant::now();
        while !lock.try_to_take().cannot("lock", folder.path())? {
            if start.elapsed() >= timeout {
                return Err(Error::new(
                    format!("another stateguard {}", busy()),
                    "if that process is stopped or hangs, resume it or end it",
                ));
            }
            let pause = start.elapsed() / 4;
            std::thread::sleep(pause.clamp(Duration::from_micros(100), Duration::from_millis(5)));
        }
        Ok(lock)
    }

    fn try_to_take(&mut self) -> io::Result<bool> {
        let delay = ctrl_z::Delay::begin();
        match self.file.try_lock() {
            Ok(()) => {
                self.delay = Some(delay);
                Ok(true)
            }
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}
