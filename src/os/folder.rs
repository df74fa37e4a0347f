//! An open folder. It accepts only plain file names and never follows links, so a link that someone
//! plants there cannot redirect a write.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File, Metadata},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use super::{RESTORE_METHOD, RestoreMethod, links, platform::Handle};

/// Who may use what is made in a folder, whatever the umask.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Owner,
    Group,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Open {
    Read,
    /// Read and write a file that exists. On Windows this also shuts other writers out.
    Update,
    /// Read and write, making the file if need be.
    Keep,
    New,
}

#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    handle: Handle,
    access: Access,
}

/// Distinguishes a folder from one created later under the same name.
pub struct FolderId {
    pub id: String,
    /// Whether it matches the `known` id that was passed to [`Folder::identity`].
    pub is_known: bool,
}

fn single(name: &OsStr) -> io::Result<&OsStr> {
    match Path::new(name).file_name() {
        Some(last) if last == name => Ok(name),
        _ => Err(io::Error::new(
            io::ErrorKind::InvalidInput,
            "not a plain file name",
        )),
    }
}

/// Maps a "not found" error to `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Makes it and the folders above it, so that only their owner can change them whatever the umask.
/// One that is there stays as it is.
pub fn make_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o755);
    builder.recursive(true).create(folder)
}

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            path: path.to_owned(),
            handle: Handle::open(path)?,
            access: Access::Owner,
        })
    }

    /// The same as `open` and then `sub`, in one system call.
    pub fn open_sub(parent: &Path, name: impl AsRef<OsStr>) -> io::Result<Self> {
        let path = parent.join(single(name.as_ref())?);
        Ok(Self {
            handle: Handle::open_unless_link(&path)?,
            path,
            access: Access::Owner,
        })
    }

    pub fn with_access(self, access: Access) -> Self {
        Self { access, ..self }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `known` is an id that this returned before.
    pub fn identity(&self, known: &str) -> io::Result<FolderId> {
        self.handle.identity(known)
    }

    pub fn sub(&self, name: impl AsRef<OsStr>) -> io::Result<Self> {
        let name = single(name.as_ref())?;
        Ok(Self {
            path: self.path.join(name),
            handle: self.handle.sub(name)?,
            access: self.access,
        })
    }

    pub fn make_sub(&self, name: impl AsRef<OsStr>) -> io::Result<Self> {
        if let Some(folder) = optional(self.sub(&name))? {
            return Ok(folder);
        }
        match self.handle.make_sub(name.as_ref(), self.access) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => self.sub(name),
        }
    }

    /// Opens a regular file, and never blocks on a pipe. Refuses to open a file for writing if it
    /// has other hard links.
    pub fn file(&self, name: impl AsRef<OsStr>, how: Open) -> io::Result<File> {
        Ok(self.file_with_metadata(name.as_ref(), how)?.0)
    }

    fn file_with_metadata(&self, name: &OsStr, how: Open) -> io::Result<(File, Metadata)> {
        let file = self.handle.file(single(name)?, how, self.access)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "it is not a regular file",
            ));
        }
        if how != Open::Read && links(&file, &metadata)? > 1 {
            return Err(io::Error::new(
                io::ErrorKind::TooManyLinks,
                "it is a hard link to another file",
            ));
        }
        Ok((file, metadata))
    }

    /// At most `limit` bytes of a file.
    pub fn read(&self, name: impl AsRef<OsStr>, limit: u64) -> io::Result<Option<Vec<u8>>> {
        let Some((file, metadata)) = optional(self.file_with_metadata(name.as_ref(), Open::Read))?
        else {
            return Ok(None);
        };
        let length = metadata.len().min(limit);
        let mut bytes = Vec::with_capacity(length as usize);
        file.take(length).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// Replaces a file in one step: a reader sees the old bytes or the new.
    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.write_with(name, |file| file.write_all(bytes))
    }

    pub fn write_with(
        &self,
        name: &str,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<()> {
        let draft = format!("{name}.new");
        self.remove(&draft)?;
        let written = self
            .file(&draft, Open::New)
            .and_then(|mut file| fill(&mut file));
        written
            .and_then(|()| self.rename(&draft, name))
            .inspect_err(|_| drop(self.remove(&draft)))
    }

    /// The metadata of `name`, without following a link.
    pub fn look(&self, name: impl AsRef<OsStr>) -> io::Result<Option<Metadata>> {
        optional(fs::symlink_metadata(self.path.join(name.as_ref())))
    }

    pub fn names(&self) -> io::Result<Vec<OsString>> {
        fs::read_dir(&self.path)?
            .map(|entry| Ok(entry?.file_name()))
            .collect()
    }

    /// Removes a file or a link, if it is there.
    pub fn remove(&self, name: impl AsRef<OsStr>) -> io::Result<()> {
        optional(self.handle.remove(single(name.as_ref())?)).map(drop)
    }

    pub fn remove_empty_folder(&self, name: &OsStr) -> io::Result<()> {
        self.handle.remove_empty_folder(single(name)?)
    }

    pub fn rename(&self, from: impl AsRef<OsStr>, to: impl AsRef<OsStr>) -> io::Result<()> {
        self.handle
            .rename(single(from.as_ref())?, single(to.as_ref())?)
    }

    /// Renames, but fails with `AlreadyExists` rather than replace anything.
    pub fn rename_new(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
        let (from, to) = (single(from)?, single(to)?);
        if *RESTORE_METHOD >= RestoreMethod::Exchange && self.handle.rename_new(from, to)? {
            return Ok(());
        }
        match self.handle.hard_link(from, to) {
            Ok(()) => self.remove(from),
            Err(_) if self.look(to)?.is_some() => Err(io::ErrorKind::AlreadyExists.into()),
            Err(_) => self.rename(from, to),
        }
    }

    /// Swaps two names in one step. Returns false where the platform or the file system cannot.
    pub fn exchange(&self, a: &OsStr, b: &OsStr) -> io::Result<bool> {
        Ok(*RESTORE_METHOD >= RestoreMethod::Exchange
            && self.handle.exchange(single(a)?, single(b)?)?)
    }

    pub fn symlink(&self, target: &str, name: &OsStr) -> io::Result<()> {
        self.handle.symlink(target, single(name)?)
    }

    /// Waits until a file's bytes are on the disk.
    pub fn sync_file(&self, name: &str) -> io::Result<()> {
        // Windows flushes only what is open for writing.
        let how = if cfg!(windows) && self.look(name)?.is_some() {
            Open::Keep
        } else {
            Open::Read
        };
        optional(self.file(name, how))?.map_or(Ok(()), |file| file.sync_data())
    }

    /// Waits until the folder's names are on the disk.
    pub fn sync(&self) -> io::Result<()> {
        self.handle.sync()
    }
}
