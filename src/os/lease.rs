//! Linux's file leases. Taking one proves that no writer has the file open, and holding it makes a
//! new one wait. On Windows a share mode gives the same proof, but a new writer fails.

use std::{borrow::Borrow, fs::File};

use super::{RESTORE_METHOD, RestoreMethod, ctrl_z};

/// Released when dropped. Hold it for microseconds: meanwhile, a non-blocking open of the file
/// fails.
pub struct Lease<F: Borrow<File>> {
    file: F,
    _hold: Hold,
    _delay: ctrl_z::Delay,
}

#[cfg(windows)]
type Hold = Option<std::os::windows::io::OwnedHandle>;
#[cfg(unix)]
type Hold = ();

#[derive(PartialEq, Eq)]
pub enum Refusal {
    /// Somebody has the file open: a writer, or for a write lease anybody.
    InUse,
    /// This user does not own the file, or the platform or file system has no leases.
    Unavailable,
}

enum Kind {
    Read,
    Write,
    Release,
}

impl<F: Borrow<File>> Lease<F> {
    pub fn file(&self) -> &File {
        self.file.borrow()
    }

    pub fn read(file: F) -> Result<Self, Refusal> {
        Self::take(file, Kind::Read)
    }

    /// The file must have been opened with `Open::Update`.
    pub fn write(file: F) -> Result<Self, Refusal> {
        Self::take(file, Kind::Write)
    }

    fn take(file: F, kind: Kind) -> Result<Self, Refusal> {
        if *RESTORE_METHOD < RestoreMethod::Lease {
            return Err(Refusal::Unavailable);
        }
        let delay = ctrl_z::Delay::begin();
        Ok(Self {
            _hold: set(file.borrow(), kind)?,
            file,
            _delay: delay,
        })
    }
}

impl<F: Borrow<File>> Drop for Lease<F> {
    fn drop(&mut self) {
        // Closing is not enough: a child process that another thread is starting may share the
        // descriptor.
        set(self.file(), Kind::Release).ok();
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn set(file: &File, kind: Kind) -> Result<(), Refusal> {
    use std::{io, os::fd::AsRawFd, sync::Once};

    // The kernel sends SIGIO when somebody waits for the lease, and by default that ends the
    // process.
    static IGNORE_SIGIO: Once = Once::new();
    // SAFETY: ignoring a signal runs no code of ours.
    IGNORE_SIGIO.call_once(|| _ = unsafe { libc::signal(libc::SIGIO, libc::SIG_IGN) });
    let kind = match kind {
        Kind::Read => libc::F_RDLCK,
        Kind::Write => libc::F_WRLCK,
        Kind::Release => libc::F_UNLCK,
    };
    // SAFETY: the descriptor is open while `file` is borrowed, and F_SETLEASE takes an integer.
    if unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, kind) } == 0 {
        return Ok(());
    }
    // NFS and SMB give the same error whenever the server has not delegated the file, writer or no
    // writer.
    let in_use = io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock
        && rustix::fs::fstatfs(file).is_ok_and(|disk| super::stat::remote_name(&disk).is_none());
    Err(if in_use {
        Refusal::InUse
    } else {
        Refusal::Unavailable
    })
}

#[cfg(windows)]
fn set(file: &File, kind: Kind) -> Result<Hold, Refusal> {
    match kind {
        Kind::Read => match super::platform::shut_out_writers(file) {
            Ok(None) => Err(Refusal::InUse),
            opened => opened.map_err(|_| Refusal::Unavailable),
        },
        // `Open::Update` has shut other writers out already.
        Kind::Write | Kind::Release => Ok(None),
    }
}

#[cfg(all(unix, not(target_os = "linux")))]
fn set(_: &File, _: Kind) -> Result<(), Refusal> {
    Err(Refusal::Unavailable)
}
