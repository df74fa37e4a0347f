//! Facts about a file and its file system that each platform keeps in its own way.

use std::{fs::Metadata, path::Path, time::SystemTime};
#[cfg(unix)]
use std::{os::unix::fs::MetadataExt, time::Duration};

use jiff::{SignedDuration, Timestamp};

use crate::history::Attributes;

/// Whether a later change than the one at `changed` would by `now` get another time. Some file systems keep
/// times only to two seconds, and the others to a tick of the system's clock.
pub fn is_settled(changed: Timestamp, now: Timestamp) -> bool {
    let tick = match changed.subsec_nanosecond() {
        0 => SignedDuration::from_secs(2),
        _ => SignedDuration::from_millis(20),
    };
    now.duration_since(changed) >= tick
}

struct UnixFacts {
    device: u64,
    inode: u64,
    room: u64,
    attributes: Attributes,
    changed: SystemTime,
}

#[cfg(unix)]
fn unix_facts(file: &Metadata) -> Option<UnixFacts> {
    Some(UnixFacts {
        device: file.dev(),
        inode: file.ino(),
        // The count of blocks alone could include one that holds extended attributes.
        room: (file.blocks() * 512).min(file.len().next_multiple_of(file.blksize().max(1))),
        attributes: Attributes {
            mode: file.mode() & 0o777,
            owner: file.uid(),
            group: file.gid(),
        },
        changed: SystemTime::UNIX_EPOCH
            + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32),
    })
}

#[cfg(windows)]
fn unix_facts(_: &Metadata) -> Option<UnixFacts> {
    None
}

/// The length that the file can reach without needing another block, or 0 if that is not known.
pub fn room(file: &Metadata) -> u64 {
    unix_facts(file).map_or(0, |facts| facts.room)
}

/// Which file system it is on.
pub fn device(file: &Metadata) -> Option<u64> {
    unix_facts(file).map(|facts| facts.device)
}

pub fn attributes(file: &Metadata) -> Option<Attributes> {
    unix_facts(file).map(|facts| facts.attributes)
}

/// When the file last changed. On Unix this is the ctime, which `cp -p` cannot set back as it does
/// the mtime.
pub fn changed(file: &Metadata) -> Timestamp {
    let time = unix_facts(file)
        .map(|facts| facts.changed)
        .or(file.modified().ok());
    time.and_then(|time| time.try_into().ok())
        .unwrap_or_default()
}

/// The same, but a rename counts on Windows too, whose metadata lacks that time.
pub fn changed_or_renamed(path: &Path, file: &Metadata) -> Timestamp {
    super::platform::change_time(path).unwrap_or_else(|| changed(file))
}

/// Changes whenever the file is written or replaced, within the resolution of the file system's
/// clock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Signature {
    inode: Option<u64>,
    length: u64,
    modified: Option<SystemTime>,
}

pub fn signature(file: &Metadata) -> Signature {
    Signature {
        inode: unix_facts(file).map(|facts| facts.inode),
        length: file.len(),
        modified: file.modified().ok(),
    }
}

/// On Windows it reads the folder above, since asking about a file opens it, which can make a rename fail.
pub fn is_folder(path: &Path) -> bool {
    let Some(above) = path.parent().filter(|_| cfg!(windows)) else {
        return path.is_dir();
    };
    let mut entries = above.read_dir().into_iter().flatten().flatten();
    let entry = entries.find(|entry| Some(&*entry.file_name()) == path.file_name());
    entry.is_some_and(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file())) && path.is_dir()
}

/// Whether this user may read and write it.
pub fn is_writable(path: &Path) -> bool {
    #[cfg(unix)]
    return rustix::fs::access(
        path,
        rustix::fs::Access::READ_OK | rustix::fs::Access::WRITE_OK,
    )
    .is_ok();
    #[cfg(windows)]
    path.metadata()
        .is_ok_and(|found| found.is_dir() || !found.permissions().readonly())
}

/// Why changes in the folder at `path` may send no event, if that is so.
#[cfg(target_os = "linux")]
pub fn why_no_events(path: &Path) -> Option<String> {
    let name = remote_name(&rustix::fs::statfs(path).ok()?)?;
    Some(format!("it is on {name}"))
}

/// The same for one file, which may be mounted by itself or be a link.
pub fn why_no_events_for_file(path: &Path) -> Option<String> {
    why_no_events(path)
        .or_else(|| is_mounted_file(path).then(|| "it is a bind-mounted file".into()))
}

#[cfg(target_os = "linux")]
fn is_mounted_file(path: &Path) -> bool {
    use rustix::fs::{self, AtFlags, StatxAttributes, StatxFlags};
    let found = fs::statx(fs::CWD, path, AtFlags::empty(), StatxFlags::empty());
    found.is_ok_and(|found| found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
        && path.is_file()
}

#[cfg(not(target_os = "linux"))]
fn is_mounted_file(_: &Path) -> bool {
    false
}

/// Whether a writer can have the file open without a lease showing that, as on another machine.
#[cfg(target_os = "linux")]
pub fn hides_writers(path: &Path) -> bool {
    super::system::is_linux()
        && rustix::fs::statfs(path).is_ok_and(|disk| remote_name(&disk).is_some())
}

/// macOS has no leases to mislead, and a Windows server enforces share modes for all its clients.
#[cfg(not(target_os = "linux"))]
pub fn hides_writers(_: &Path) -> bool {
    false
}

/// Names the file system if it can change without this kernel seeing the write. The numbers are
/// from statfs(2).
#[cfg(target_os = "linux")]
pub(super) fn remote_name(disk: &rustix::fs::StatFs) -> Option<&'static str> {
    Some(match disk.f_type as u32 {
        0x6969 => "NFS",
        0x517B | 0xFF53_4D42 | 0xFE53_4D42 => "SMB",
        0x0102_1997 => "9p",
        0x6573_5546 => "FUSE",
        0x00C3_6400 => "Ceph",
        0x5346_414F | 0x6B41_4653 => "AFS",
        0x786F_4256 => "a VirtualBox share",
        0x5346_4846 => "a WSL drive",
        _ => return None,
    })
}

#[cfg(target_os = "macos")]
pub fn why_no_events(path: &Path) -> Option<String> {
    (rustix::fs::statfs(path).ok()?.f_flags & libc::MNT_LOCAL as u32 == 0)
        .then(|| "it is on a network volume".into())
}

#[cfg(windows)]
pub fn why_no_events(path: &Path) -> Option<String> {
    use std::path::{Component, Prefix};
    let Some(Component::Prefix(start)) = path.components().next() else {
        return None;
    };
    matches!(start.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..))
        .then(|| "it is on a network share".into())
}
