//! The lock that a process holds while it looks at a file or changes its store.

use std::{
    fs::{File, TryLockError},
    io,
    path::Path,
    time::{Duration, Instant},
};

use super::{LABEL, Store};
use crate::{
    error::{Error, IoContext, Result},
    os::{
        Folder, Open, ctrl_z,
        stat::{self, Signature},
    },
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

/// A store that is open but not locked. Locking it again takes few system calls.
pub struct IdleStore {
    store: Store,
    files: [Option<Signature>; 2],
}

impl Store {
    /// Unlocks it. Windows cannot move or delete what is open, so there it is closed instead.
    pub fn into_idle(mut self) -> Option<IdleStore> {
        let files = self.fixed_files();
        let lock = self.lock.as_mut().filter(|_| cfg!(unix))?;
        if files[0] != Some(stat::signature(&lock.file.metadata().ok()?)) {
            // It was deleted or moved while it was locked.
            return None;
        }
        lock.file.unlock().ok()?;
        lock.delay = None;
        Some(IdleStore { store: self, files })
    }

    /// The files that change only if the store is moved, replaced or upgraded, or misses a write.
    fn fixed_files(&self) -> [Option<Signature>; 2] {
        [LOCK, LABEL].map(|name| self.signature_of(name))
    }

    pub(super) fn signature_of(&self, name: &str) -> Option<Signature> {
        Some(stat::signature(&self.folder.look(name).ok()??))
    }
}

impl IdleStore {
    /// Nothing if another process has the lock, or if the store must be opened afresh.
    pub fn try_lock(mut self) -> Option<Store> {
        let is_locked = self.store.lock.as_mut()?.try_to_take().ok()?;
        (is_locked && self.store.fixed_files() == self.files).then_some(self.store)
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
