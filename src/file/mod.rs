//! The guarded file itself: reading it without tearing a write, and replacing it without losing
//! one.

mod exchange;
mod replace;

use std::{
    ffi::OsString,
    fs::{File, Metadata},
    io::{self, Read, Seek},
    path::{Path, PathBuf},
};

use bytes::Bytes;

pub use self::replace::{KeepRacedWrite, Replaced, Replacement};
use crate::{
    document::{Digest, Document, Format, KEPT_BYTES, MAX_BYTES},
    error::{IoContext, Result},
    os::{
        self, Folder, Open,
        lease::{Lease, Refusal},
    },
};

/// A name in an open folder.
pub struct FileHandle {
    pub folder: Folder,
    pub name: OsString,
}

#[derive(Default)]
pub enum Found {
    /// A writer has it open.
    Busy,
    #[default]
    Nothing,
    /// A link, a folder, a pipe or the like.
    Other(Metadata),
    File(Content),
}

pub struct Content {
    /// `None` if the file is too large to load.
    pub bytes: Option<Bytes>,
    pub digest: Digest,
    pub metadata: Metadata,
    /// Distinguishes the file from one created later under the same name, where the platform can.
    pub id: Option<String>,
    /// Whether it was read under a lease, which proves that no writer had it open.
    pub leased: bool,
    /// Whether it is on a file system where a lease proves nothing. The caller finds that out.
    pub hides_writers: bool,
}

impl Content {
    fn read(mut file: &File, leased: bool) -> io::Result<Self> {
        let metadata = file.metadata()?;
        file.rewind()?;
        let (bytes, digest) = if metadata.len() > MAX_BYTES {
            (None, Digest::of_stream(file.take(KEPT_BYTES))?)
        } else {
            let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
            file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
            let digest = Digest::of(&bytes);
            (Some(bytes.into()), digest)
        };
        Ok(Self {
            bytes,
            digest,
            id: os::file_id(file, &metadata),
            metadata,
            leased,
            hides_writers: false,
        })
    }

    /// Returns `None` while a writer has the file open.
    fn read_unless_busy(file: &File) -> io::Result<Option<Self>> {
        match Lease::read(file) {
            Err(Refusal::InUse) => Ok(None),
            lease => Self::read(file, lease.is_ok()).map(Some),
        }
    }

    /// Whether a file that has just been opened holds these same bytes.
    fn is_in(&self, mut file: &File) -> io::Result<bool> {
        let Some(mut rest) = self.bytes.as_deref() else {
            let now = Self::read(file, false)?;
            return Ok((now.digest, now.size()) == (self.digest, self.size()));
        };
        let mut buffer = [0; 16 << 10];
        loop {
            let length = file.read(&mut buffer)?;
            match rest.strip_prefix(&buffer[..length]) {
                Some(after) if length > 0 => rest = after,
                after => return Ok(after.is_some_and(<[u8]>::is_empty)),
            }
        }
    }

    pub fn size(&self) -> u64 {
        self.bytes
            .as_ref()
            .map_or(self.metadata.len(), |bytes| bytes.len() as u64)
    }

    /// Only JSON shows by itself that its writer has finished.
    pub fn is_whole_json(&self) -> bool {
        self.bytes
            .clone()
            .is_some_and(|bytes| Document::read(Format::Json, bytes).is_ok())
    }
}

impl Found {
    pub fn content(&self) -> Option<&Content> {
        if let Self::File(content) = self {
            Some(content)
        } else {
            None
        }
    }
}

impl FileHandle {
    pub fn path(&self) -> PathBuf {
        self.folder.path().join(&self.name)
    }

    pub fn read(&self) -> Result<Found> {
        let read = || match self.folder.look(&self.name)? {
            None => Ok(Found::Nothing),
            Some(other) if !other.is_file() => Ok(Found::Other(other)),
            Some(_) => {
                Ok(Content::read_unless_busy(&self.open()?)?.map_or(Found::Busy, Found::File))
            }
        };
        unless_transient(read(), Found::Busy).cannot("read", &self.path())
    }

    pub fn open(&self) -> io::Result<File> {
        self.folder.file(&self.name, Open::Read)
    }
}

/// Gives `instead` for an error that only means that somebody else is changing the file just now.
fn unless_transient<T>(result: io::Result<T>, instead: T) -> io::Result<T> {
    use io::ErrorKind::{AlreadyExists, NotFound, WouldBlock};
    match result {
        Err(error) if matches!(error.kind(), WouldBlock | NotFound | AlreadyExists) => Ok(instead),
        other => other,
    }
}

/// Reads a file that the user named, which may be a pipe. Reads at most one byte past the size
/// limit, so that parsing reports the file as too large.
pub fn read_bounded(path: &Path) -> Result<Vec<u8>> {
    File::open(path)
        .and_then(read_to_limit)
        .cannot("read", path)
}

pub fn read_to_limit(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map(|_| bytes)
}
