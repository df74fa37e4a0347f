//! Folders by path, and share modes, on Windows.

use std::{
    ffi::OsStr,
    fs::{self, File, OpenOptions},
    io,
    os::windows::fs::{OpenOptionsExt, symlink_file},
    path::{Path, PathBuf},
};

use ::file_id::FileId;

use super::{Access, FolderId, Open};
use crate::history::Attributes;

const FILE_SHARE_READ: u32 = 0x1;
const FILE_SHARE_DELETE: u32 = 0x4;
const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;
const ERROR_SHARING_VIOLATION: i32 = 32;

/// An open handle would keep people from removing the folder, so this is only its path.
#[derive(Debug)]
pub struct Handle(PathBuf);

impl Handle {
    pub fn open(path: &Path) -> io::Result<Self> {
        if fs::metadata(path)?.is_dir() {
            Ok(Self(path.to_owned()))
        } else {
            Err(io::ErrorKind::NotADirectory.into())
        }
    }

    pub fn open_unless_link(path: &Path) -> io::Result<Self> {
        if fs::symlink_metadata(path)?.is_dir() {
            Ok(Self(path.to_owned()))
        } else {
            Err(io::ErrorKind::NotADirectory.into())
        }
    }

    /// Uses the file id, since Windows may give a new folder the creation time of the last one with
    /// that name.
    pub fn identity(&self, known: &str) -> io::Result<FolderId> {
        let id = id_of(&self.0)?;
        Ok(FolderId {
            is_known: id == known,
            id,
        })
    }

    pub fn sub(&self, name: &OsStr) -> io::Result<Self> {
        Self::open_unless_link(&self.0.join(name))
    }

    pub fn make_sub(&self, name: &OsStr, _: Access) -> io::Result<()> {
        fs::create_dir(self.0.join(name))
    }

    pub fn file(&self, name: &OsStr, how: Open, _: Access) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options
            .read(true)
            .write(how != Open::Read)
            .create(how == Open::Keep)
            .create_new(how == Open::New);
        if how == Open::Update {
            options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE);
        }
        options
            .custom_flags(FILE_FLAG_OPEN_REPARSE_POINT)
            .open(self.0.join(name))
            .map_err(|error| {
                let in_use = error.raw_os_error() == Some(ERROR_SHARING_VIOLATION);
                if in_use {
                    io::Error::new(io::ErrorKind::WouldBlock, error)
                } else {
                    error
                }
            })
    }

    pub fn remove(&self, name: &OsStr) -> io::Result<()> {
        fs::remove_file(self.0.join(name))
    }

    pub fn remove_empty_folder(&self, name: &OsStr) -> io::Result<()> {
        fs::remove_dir(self.0.join(name))
    }

    pub fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        fs::rename(self.0.join(from), self.0.join(to))
    }

    pub fn rename_new(&self, _: &OsStr, _: &OsStr) -> io::Result<bool> {
        Ok(false)
    }

    pub fn exchange(&self, _: &OsStr, _: &OsStr) -> io::Result<bool> {
        Ok(false)
    }

    pub fn hard_link(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        fs::hard_link(self.0.join(from), self.0.join(to))
    }

    pub fn symlink(&self, target: &str, name: &OsStr) -> io::Result<()> {
        symlink_file(target, self.0.join(name))
    }

    /// Does nothing, since NTFS journals renames by itself.
    pub fn sync(&self) -> io::Result<()> {
        Ok(())
    }
}

fn id_of(path: &Path) -> io::Result<String> {
    Ok(match ::file_id::get_file_id(path)? {
        FileId::HighRes { file_id, .. } => file_id.to_string(),
        FileId::LowRes { file_index: id, .. }
        | FileId::Inode {
            inode_number: id, ..
        } => id.to_string(),
    })
}

/// Other disks have the same file ids, and FAT uses one again, so the creation time goes with it.
pub fn fingerprint(folder: &Path) -> Option<String> {
    use std::os::windows::fs::MetadataExt;
    let metadata = fs::metadata(folder).ok().filter(fs::Metadata::is_dir)?;
    Some(format!(
        "{}:{}",
        id_of(folder).ok()?,
        metadata.creation_time()
    ))
}

/// Uses the file index: NTFS may give a recreated file its old creation time, but never its old
/// index.
pub fn file_id(file: &File, _: &fs::Metadata) -> Option<String> {
    Some(
        winapi_util::file::information(file)
            .ok()?
            .file_index()
            .to_string(),
    )
}

/// Does nothing, since a new file inherits its folder's permissions.
pub fn set_attributes(_: &File, _: Attributes) -> io::Result<()> {
    Ok(())
}

/// Growing a file allocates its space.
pub fn reserve(file: &File, size: u64) -> io::Result<()> {
    file.set_len(size)
}

pub fn free_space(_: &Path) -> Option<u64> {
    None
}

pub fn is_shared_folder(_: &Path) -> bool {
    false
}

pub fn share(_: &Path, _: u32) -> io::Result<()> {
    Err(io::Error::new(
        io::ErrorKind::Unsupported,
        "shared workspaces need Unix groups",
    ))
}
