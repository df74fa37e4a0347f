//! The lock that a process holds while it looks at a file or changes its store.

use std::{
    fs::{File, TryLockError},
    io,
    path::Path,
    time::{Duration, Instant},
};

use super::Store;
use crate::{
    error::{Error, IoContext, Result},
    os::{Folder, Open, ctrl_z},
    text,
};

const LOCK: &str = "lock";

pub(super) struct Lock {
    file: File,
    /// There for as long as the lock is held. After `file`, so that it is dropped last.
    delay: Option<ctrl_z::Delay>,
}

impl Lock {
    /// Waits for whoever holds the lock in `folder`, the store of `guarded`.
    pub(super) fn take(folder: &Folder, guarded: &Path, timeout: Duration) -> Result<Self> {
        let file = folder
            .file(LOCK, Open::Keep)
            .cannot("open", &folder.path().join(LOCK))?;
        let mut lock = Self { file, delay: None };
        let start = Instant::now();
        while !lock.try_to_take().cannot("lock", folder.path())? {
            if start.elapsed() >= timeout {
                let guarded = text::path(guarded);
                return Err(Error::new(
                    format!("another stateguard keeps the store of {guarded} locked"),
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

/// That a valid write could not be kept must be recorded on a disk that has no room for anything.
/// Changing the length of a file takes neither a block nor an inode, so the record is that the
/// lock file is not empty.
impl Store {
    /// Whether the file has held a valid version that is newer than the last backup.
    pub fn has_missed_a_write(&self) -> bool {
        let metadata = match &self.lock {
            Some(lock) => lock.file.metadata().ok(),
            None => self.folder.look(LOCK).ok().flatten(),
        };
        metadata.is_some_and(|lock| lock.is_file() && lock.len() > 0)
    }

    /// The store must be locked.
    pub fn set_missed_a_write(&self, has_missed: bool) -> Result<()> {
        let Some(lock) = &self.lock else {
            return Ok(());
        };
        let changed = lock.file.set_len(has_missed.into());
        changed.cannot("write", &self.path().join(LOCK))
    }
}
