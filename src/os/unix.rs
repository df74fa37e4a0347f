//! Folders by file descriptor, owners and modes, on Linux and macOS.

use std::{
    ffi::OsStr,
    fs::{File, Metadata, Permissions},
    io,
    os::unix::fs::{MetadataExt, PermissionsExt, fchown},
    path::Path,
    time::UNIX_EPOCH,
};

use rustix::{
    fd::AsFd,
    fs::{self, AtFlags, Mode, OFlags, RenameFlags},
    io::Errno,
};

use super::{Access, FolderId, Open};
use crate::history::Attributes;

const SETGID: u32 = 0o2000;

#[derive(Debug)]
pub struct Handle(File);

impl Handle {
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::open_at(fs::CWD, path, OFlags::empty())
    }

    fn open_at(parent: impl AsFd, path: &Path, flags: OFlags) -> io::Result<Self> {
        let flags = flags | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(Self(fs::openat(parent, path, flags, Mode::empty())?.into()))
    }

    pub fn open_unless_link(path: &Path) -> io::Result<Self> {
        Self::open_at(fs::CWD, path, OFlags::NOFOLLOW)
    }

    pub fn identity(&self, known: &str) -> io::Result<FolderId> {
        let read = || {
            let folder = self.0.metadata()?;

            // Stores from earlier releases identify a folder by its creation time.
            let was_known_as = birth(&folder).unwrap_or(folder.ino().to_string());
            let id = file_id(&self.0, &folder).unwrap_or(was_known_as.clone());
            io::Result::Ok(FolderId {
                is_known: known == id || known == was_known_as,
                id,
            })
        };
        let identity = read()?;
        if identity.is_known || !self.is_on_overlay() {
            return Ok(identity);
        }
        // In a container, a folder from the image gets a new identity when it is first changed.
        // This empty change makes that happen now, so that the first write does not look like a new
        // folder.
        fchown(&self.0, None, None).ok();
        read()
    }

    fn is_on_overlay(&self) -> bool {
        const OVERLAYFS_SUPER_MAGIC: i128 = 0x794C_7630;
        fs::fstatfs(&self.0).is_ok_and(|disk| i128::from(disk.f_type) == OVERLAYFS_SUPER_MAGIC)
    }

    pub fn sub(&self, name: &OsStr) -> io::Result<Self> {
        Self::open_at(&self.0, name.as_ref(), OFlags::NOFOLLOW)
    }

    pub fn make_sub(&self, name: &OsStr, access: Access) -> io::Result<()> {
        fs::mkdirat(&self.0, name, Mode::RWXU)?;
        if access == Access::Group {
            fs::fchmod(self.sub(name)?.0, Mode::RWXU | Mode::RWXG | Mode::SGID)?;
        }
        Ok(())
    }

    pub fn file(&self, name: &OsStr, how: Open, access: Access) -> io::Result<File> {
        let open = |flags: OFlags| {
            let flags =
                flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
            fs::openat(&self.0, name, flags, Mode::RUSR | Mode::WUSR).map(File::from)
        };
        let create = || {
            let file = open(OFlags::RDWR | OFlags::CREATE | OFlags::EXCL)?;
            if access == Access::Group {
                fs::fchmod(&file, Mode::RUSR | Mode::WUSR | Mode::RGRP | Mode::WGRP)?;
            }
            Ok(file)
        };
        Ok(match how {
            Open::Read => open(OFlags::RDONLY)?,
            Open::Update => open(OFlags::RDWR)?,
            Open::New => create()?,
            Open::Keep => match open(OFlags::RDWR) {
                Err(Errno::NOENT) => match create() {
                    Err(Errno::EXIST) => open(OFlags::RDWR)?,
                    created => created?,
                },
                opened => opened?,
            },
        })
    }

    pub fn remove(&self, name: &OsStr) -> io::Result<()> {
        Ok(fs::unlinkat(&self.0, name, AtFlags::empty())?)
    }

    pub fn remove_empty_folder(&self, name: &OsStr) -> io::Result<()> {
        Ok(fs::unlinkat(&self.0, name, AtFlags::REMOVEDIR)?)
    }

    pub fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        Ok(fs::renameat(&self.0, from, &self.0, to)?)
    }

    pub fn rename_new(&self, from: &OsStr, to: &OsStr) -> io::Result<bool> {
        self.rename_with(from, to, RenameFlags::NOREPLACE)
    }

    pub fn exchange(&self, a: &OsStr, b: &OsStr) -> io::Result<bool> {
        self.rename_with(a, b, RenameFlags::EXCHANGE)
    }

    fn rename_with(&self, from: &OsStr, to: &OsStr, flags: RenameFlags) -> io::Result<bool> {
        match fs::renameat_with(&self.0, from, &self.0, to, flags) {
            Ok(()) => Ok(true),
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    pub fn hard_link(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        Ok(fs::linkat(&self.0, from, &self.0, to, AtFlags::empty())?)
    }

    pub fn symlink(&self, target: &str, name: &OsStr) -> io::Result<()> {
        Ok(fs::symlinkat(target, &self.0, name)?)
    }

    pub fn sync(&self) -> io::Result<()> {
        Ok(fs::fsync(&self.0)?)
    }
}

fn birth(file: &Metadata) -> Option<String> {
    let born = file.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(born.as_nanos().to_string())
}

/// Linux reuses an inode number at once, so the id includes the inode's generation. On a file
/// system without generations, such as an overlay, the id is the creation time, which no program
/// can set on Linux.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
pub fn file_id(file: &File, metadata: &Metadata) -> Option<String> {
    use std::os::fd::AsRawFd;

    let mut generation: libc::c_long = 0;
    // SAFETY: the descriptor is open while `file` is borrowed, and the call writes at most one
    // long.
    let status = unsafe {
        libc::ioctl(
            file.as_raw_fd(),
            libc::FS_IOC_GETVERSION,
            &raw mut generation,
        )
    };
    if status == 0 && generation != 0 {
        return Some(format!("{}.{generation}", metadata.ino()));
    }
    birth(metadata)
}

/// The inode number is enough, since APFS does not reuse them. The creation time would not do,
/// because programs can set it.
#[cfg(not(target_os = "linux"))]
pub fn file_id(_: &File, metadata: &Metadata) -> Option<String> {
    Some(metadata.ino().to_string())
}

/// How many names the file has.
pub fn links(_: &File, metadata: &Metadata) -> io::Result<u64> {
    Ok(metadata.nlink())
}

/// An inode number is used again, and other disks have the same numbers, so a generation or a
/// creation time must go with it. The device number is left out, since a restart may change it.
pub fn fingerprint(folder: &Path) -> Option<String> {
    let Handle(file) = Handle::open(folder).ok()?;
    let metadata = file.metadata().ok()?;
    let (inode, born) = (metadata.ino(), birth(&metadata));
    let generation = file_id(&file, &metadata)
        .filter(|id| cfg!(target_os = "linux") && Some(id) != born.as_ref());
    // Some file systems give every folder a creation time of zero.
    match (generation, born.filter(|born| born != "0")) {
        (None, None) => None,
        (generation, born) => Some(format!(
            "{inode}:{}:{}",
            generation.unwrap_or_default(),
            born.unwrap_or_default()
        )),
    }
}

/// Nothing, since a file's metadata has that time already.
pub fn change_time(_: &Path) -> Option<jiff::Timestamp> {
    None
}

/// Sets the mode, and the owner and group as far as this user is allowed to.
pub fn set_attributes(
    file: &File,
    Attributes { mode, owner, group }: Attributes,
) -> io::Result<()> {
    if fchown(file, Some(owner), Some(group)).is_err() {
        fchown(file, None, Some(group)).ok();
    }
    file.set_permissions(Permissions::from_mode(mode & 0o777))
}

/// Makes sure that the file can grow to `size`, so that a full disk fails now and not in the middle
/// of a write.
pub fn reserve(file: &File, size: u64) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let reserved = fs::fallocate(file, fs::FallocateFlags::KEEP_SIZE, 0, size);
    #[cfg(not(target_os = "linux"))]
    let reserved = fs::fstatvfs(file).and_then(|disk| {
        if disk.f_bavail * disk.f_frsize < size {
            Err(Errno::NOSPC)
        } else {
            Ok(())
        }
    });
    match reserved {
        Err(error @ (Errno::NOSPC | Errno::DQUOT | Errno::FBIG)) => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn free_space(path: &Path) -> Option<u64> {
    fs::statvfs(path)
        .ok()
        .map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// Whether `add --shared` made this folder. Git cannot check out a setgid folder, so a cloned
/// repository cannot fake one.
pub fn is_shared_folder(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|folder| folder.is_dir() && folder.mode() & (SETGID | 0o007) == SETGID)
}

/// Lets `group` write to a file or folder, and to whatever is made in that folder later, under any
/// umask.
pub fn share(path: &Path, group: u32) -> io::Result<()> {
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(fs::open(path, flags, Mode::empty())?);
    let now = file.metadata()?;
    if now.gid() != group {
        fchown(&file, None, Some(group))?;
    }
    let mode = now.mode() | if now.is_dir() { SETGID | 0o070 } else { 0o060 };
    if mode != now.mode() {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    #[cfg(target_os = "linux")]
    if now.is_dir() {
        // A default ACL overrides the umask. Its format is in the kernel's posix_acl_xattr.h: a
        // version, then a tag, permissions and an unused id for each of the owner, the group and
        // the others.
        let entry = |tag: u32, permissions: u32| [tag | permissions << 16, u32::MAX];
        let words = [
            &[2][..],
            &entry(0x01, 7),
            &entry(0x04, 7),
            &entry(0x20, mode & 0o5),
        ]
        .concat();
        let acl: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        let name = "system.posix_acl_default";
        if fs::fgetxattr(&file, name, &mut [0_u8; 0]).is_err() {
            // Not every file system has ACLs. Without them each user's umask applies, and a restore
            // fixes the mode.
            fs::fsetxattr(&file, name, &acl, fs::XattrFlags::empty()).ok();
        }
    }
    Ok(())
}
