//! Folders by path, and share modes, on Windows.

use std::{
    ffi::OsStr,
    fs::{self, File, OpenOptions},
    io,
    os::windows::{
        fs::{OpenOptionsExt, symlink_file},
        io::{AsRawHandle, HandleOrInvalid, OwnedHandle},
    },
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use ::file_id::FileId;
use jiff::Timestamp;
use windows_sys::Win32::{
    Foundation::{ERROR_SHARING_VIOLATION, GENERIC_READ},
    Storage::FileSystem::{
        FILE_BASIC_INFO, FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES, FILE_SHARE_DELETE,
        FILE_SHARE_READ, FileBasicInfo, GetFileInformationByHandleEx, ReOpenFile,
    },
};

use super::{Access, FolderId, Open};
use crate::history::Attributes;

/// Virus scanners, indexers and editors open a file that has changed, and close it again within this time.
const PATIENCE: Duration = Duration::from_millis(250);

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
        options.custom_flags(FILE_FLAG_OPEN_REPARSE_POINT);
        let open = || options.open(self.0.join(name));
        let opened = if how == Open::Read {
            open()
        } else {
            patiently(is_in_use, open)
        };
        opened.map_err(|error| match how {
            _ if !is_in_use(&error) => error,
            Open::Read => io::Error::new(io::ErrorKind::WouldBlock, error),
            _ => io::Error::new(io::ErrorKind::ResourceBusy, "another program keeps it open"),
        })
    }

    pub fn remove(&self, name: &OsStr) -> io::Result<()> {
        fs::remove_file(self.0.join(name))
    }

    pub fn remove_empty_folder(&self, name: &OsStr) -> io::Result<()> {
        fs::remove_dir(self.0.join(name))
    }

    pub fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        // Access is denied while another program has the file that is to be replaced open.
        let is_blocked =
            |error: &io::Error| is_in_use(error) || error.kind() == io::ErrorKind::PermissionDenied;
        patiently(is_blocked, || {
            fs::rename(self.0.join(from), self.0.join(to))
        })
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

fn is_in_use(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_SHARING_VIOLATION.cast_signed())
}

fn patiently<T>(
    may_pass: impl Fn(&io::Error) -> bool,
    attempt: impl Fn() -> io::Result<T>,
) -> io::Result<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(error) if may_pass(&error) && start.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(2));
            }
            outcome => return outcome,
        }
    }
}

/// Opens the file once more, in a way that no writer can share. Nothing if one has it open.
#[allow(unsafe_code)]
pub fn shut_out_writers(file: &File) -> io::Result<Option<OwnedHandle>> {
    let sharing = FILE_SHARE_READ | FILE_SHARE_DELETE;
    // SAFETY: the handle is open while `file` is borrowed. The call returns a new handle that
    // nothing else owns, or the invalid one.
    let handle = unsafe {
        HandleOrInvalid::from_raw_handle(ReOpenFile(file.as_raw_handle(), GENERIC_READ, sharing, 0))
    };
    match OwnedHandle::try_from(handle).map_err(|_| io::Error::last_os_error()) {
        Err(error) if is_in_use(&error) => Ok(None),
        opened => opened.map(Some),
    }
}

/// When the file was last written or renamed, if its file system keeps that.
#[allow(unsafe_code)]
pub fn change_time(path: &Path) -> Option<Timestamp> {
    /// Windows counts in steps of 100 ns from the year 1601.
    const STEPS_BEFORE_1970: i128 = 116_444_736_000_000_000;
    // A handle that asks for no more than this is in no writer's way.
    let file = OpenOptions::new()
        .access_mode(FILE_READ_ATTRIBUTES)
        .open(path)
        .ok()?;
    let mut times = FILE_BASIC_INFO::default();
    let size = size_of_val(&times) as u32;
    // SAFETY: the handle is open, and `times` has the type and the size that this class fills in.
    let is_filled = unsafe {
        GetFileInformationByHandleEx(
            file.as_raw_handle(),
            FileBasicInfo,
            (&raw mut times).cast(),
            size,
        ) != 0
    };
    if !is_filled || times.ChangeTime == 0 {
        return None;
    }
    Timestamp::from_nanosecond((i128::from(times.ChangeTime) - STEPS_BEFORE_1970) * 100).ok()
}

/// How many names the file has.
pub fn links(file: &File, _: &fs::Metadata) -> io::Result<u64> {
    Ok(winapi_util::file::information(file)?.number_of_links())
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
