//! Lets guards that have separate stores, as two users' guards do, notice that they guard one file.
//!
//! They have no folder in common that both may write to. So each takes an advisory read lock on one
//! byte of `/`, which everybody can open. The file's path picks a range of bytes, and the store's
//! path one byte in it. That leaves nothing on the disk, takes no descriptor for each
//! file, and ends with the process. Anybody can take such a lock, so it only ever causes a warning.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};

use crate::document::Digest;

const BYTES_FOR_A_FILE: u64 = 1 << 16;

/// Whose bytes are locked. The kernel keeps one list of locks for each folder, and a question goes through all
/// of it. So the short list is asked first, which usually shows that there is no other store.
#[derive(Clone, Copy)]
enum List {
    /// On `/etc`, with a lock for each store that has had a claim, as if for a file with no name.
    Stores,
    /// On `/`, with a lock for each claim.
    Files,
}

/// Says that this process guards a file, until it is dropped.
pub struct Claim(Range<u64>);

impl Claim {
    pub fn new(file: &Path, store: &Path) -> Self {
        let (_, byte) = place(file, store);
        platform::lock(List::Stores, &place(Path::new(""), store).1);
        platform::lock(List::Files, &byte);
        Self(byte)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        platform::unlock(List::Files, &self.0);
    }
}

/// Whether another process guards `file` with a store other than this one.
pub fn has_rival(file: impl FnOnce() -> PathBuf, store: &Path) -> bool {
    let has_other = |list, file: &Path| {
        let (range, ours) = place(file, store);
        let others = [range.start..ours.start, ours.end..range.end];
        let is_locked = |bytes: &Range<u64>| !bytes.is_empty() && platform::is_locked(list, bytes);
        is_locked(&range) && others.iter().any(is_locked)
    };
    has_other(List::Stores, Path::new("")) && has_other(List::Files, &file())
}

/// The file's range, and the store's byte in it.
fn place(file: &Path, store: &Path) -> (Range<u64>, Range<u64>) {
    let number = |path: &Path| {
        let digest = Digest::of(path.as_os_str().as_encoded_bytes());
        u64::from_str_radix(&digest.short(), 16).unwrap_or_default()
    };
    // An offset is signed, so the top bits stay clear.
    let start = (number(file) >> 2) / BYTES_FOR_A_FILE * BYTES_FOR_A_FILE;
    let byte = start + number(store) % BYTES_FOR_A_FILE;
    (start..start + BYTES_FOR_A_FILE, byte..byte + 1)
}

#[cfg(target_os = "linux")]
mod platform {
    use std::{fs::File, ops::Range, os::fd::AsRawFd, sync::LazyLock};

    use libc::{F_OFD_GETLK, F_OFD_SETLK, F_RDLCK, F_UNLCK, F_WRLCK, c_int};

    use super::List;

    static FOLDERS: LazyLock<[Option<File>; 2]> = LazyLock::new(|| {
        ["/etc", "/"].map(|path| {
            File::open(path)
                .ok()
                .filter(|_| crate::os::system::is_linux())
        })
    });

    pub fn lock(list: List, bytes: &Range<u64>) {
        request(list, F_OFD_SETLK, F_RDLCK, bytes);
    }

    pub fn unlock(list: List, bytes: &Range<u64>) {
        request(list, F_OFD_SETLK, F_UNLCK, bytes);
    }

    pub fn is_locked(list: List, bytes: &Range<u64>) -> bool {
        request(list, F_OFD_GETLK, F_WRLCK, bytes).is_some_and(|kind| kind != F_UNLCK)
    }

    /// Returns the kind of lock in the kernel's answer.
    #[allow(unsafe_code)]
    fn request(list: List, command: c_int, kind: c_int, bytes: &Range<u64>) -> Option<c_int> {
        let folder = FOLDERS[list as usize].as_ref()?;
        // SAFETY: `flock` holds only integers, for which zero is valid.
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        lock.l_type = kind.try_into().ok()?;
        lock.l_start = bytes.start.try_into().ok()?;
        lock.l_len = (bytes.end - bytes.start).try_into().ok()?;
        // SAFETY: the descriptor is never closed, and both commands take a pointer to a `flock`.
        let status = unsafe { libc::fcntl(folder.as_raw_fd(), command, &raw mut lock) };
        (status == 0).then_some(lock.l_type.into())
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use std::ops::Range;

    use super::List;

    pub fn lock(_: List, _: &Range<u64>) {}

    pub fn unlock(_: List, _: &Range<u64>) {}

    pub fn is_locked(_: List, _: &Range<u64>) -> bool {
        false
    }
}
