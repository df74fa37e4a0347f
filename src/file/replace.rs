//! Replaces the file's content, but only if it still holds what was judged. `docs/guarantees.md`
//! explains the order in which the methods are tried.

use std::{
    fs::File,
    io::{self, ErrorKind, Seek, Write},
};

use super::{Content, FileHandle, Found, is_transient};
use crate::{
    error::{Error, IoContext, Result},
    history::Attributes,
    os::{self, Open, lease::Lease},
    text,
};

#[derive(Clone, Copy)]
pub enum Replacement<'a> {
    /// The content, and the attributes to set if the file has to be recreated.
    Bytes(&'a [u8], Option<Attributes>),
    Link(&'a str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Replaced {
    Done,
    /// Another write came first, and was left in place.
    Superseded,
}

/// Keeps a write that raced with the replacement, before its file is removed.
pub type KeepRacedWrite<'a> = &'a mut dyn FnMut(&Content) -> io::Result<()>;

impl FileHandle {
    pub fn replace(
        &self,
        judged: &Found,
        new: Replacement,
        keep_raced: KeepRacedWrite,
    ) -> Result<Replaced> {
        let replaced = match (judged, new) {
            (Found::Busy, _) => Ok(Replaced::Superseded),
            (Found::File(judged), Replacement::Bytes(bytes, _)) => {
                self.replace_file(judged, bytes, new, keep_raced)
            }
            (Found::File(judged), Replacement::Link(_)) => self.exchange(judged, new, keep_raced),
            (Found::Nothing, _) => self.create(new),
            (Found::Other(other), _) if other.is_dir() => {
                match self.folder.remove_empty_folder(&self.name) {
                    Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => {
                        let message = format!(
                            "a folder with files in it stands in the place of {}",
                            text::path(&self.path())
                        );
                        return Err(Error::new(
                            message,
                            "move that folder away, and the file comes back",
                        ));
                    }
                    removed => removed.and_then(|()| self.create(new)),
                }
            }
            (Found::Other(_), _) => self.displace_other(new),
        };
        replaced
            .or_else(|error| {
                if is_transient(&error) {
                    Ok(Replaced::Superseded)
                } else {
                    Err(error)
                }
            })
            .cannot("write", &self.path())
    }

    fn replace_file(
        &self,
        judged: &Content,
        bytes: &[u8],
        new: Replacement,
        keep_raced: KeepRacedWrite,
    ) -> io::Result<Replaced> {
        match self.folder.file(&self.name, Open::Update) {
            Ok(file) => {
                if let Ok(_lease) = Lease::write(&file) {
                    return overwrite(&file, judged, bytes);
                }
            }
            // Another user's file, or a hard link, can still be exchanged. A read-only file is left
            // alone.
            Err(error)
                if error.kind() == ErrorKind::PermissionDenied
                    && !judged.metadata.permissions().readonly() => {}
            Err(error) if error.kind() == ErrorKind::TooManyLinks => {}
            Err(error) => return Err(error),
        }
        match self.exchange(judged, new, keep_raced) {
            // A bind-mounted file, or one in a folder that this user may not change, can only be
            // written in place.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::ResourceBusy
                        | ErrorKind::PermissionDenied
                        | ErrorKind::ReadOnlyFilesystem
                ) =>
            {
                if Content::read_unless_busy(&self.open()?)?.is_none() {
                    return Ok(Replaced::Superseded);
                }
                overwrite(&self.folder.file(&self.name, Open::Update)?, judged, bytes)
            }
            other => other,
        }
    }

    fn create(&self, new: Replacement) -> io::Result<Replaced> {
        let staged = self.stage(new)?;
        let created = self.folder.rename_new(&staged, &self.name);
        self.folder
            .remove(&staged)
            .and(created)
            .map(|()| Replaced::Done)
    }
}

/// Writes in place, which keeps the mode, the owner and a bind mount.
fn overwrite(mut file: &File, judged: &Content, bytes: &[u8]) -> io::Result<Replaced> {
    let now = Content::read(file, false)?;
    if (now.digest, now.size()) != (judged.digest, judged.size()) {
        return Ok(Replaced::Superseded);
    }
    if bytes.len() as u64 > now.size() {
        os::reserve(file, bytes.len() as u64)?;
    }
    let mut put = |bytes: &[u8]| {
        file.rewind()
            .and_then(|()| file.write_all(bytes))
            .and_then(|()| file.set_len(bytes.len() as u64))
    };
    // If the write fails, put the old bytes back: a mix of both versions is worse than the bad one.
    put(bytes).inspect_err(|_| drop(now.bytes.as_deref().map(put)))?;
    Ok(Replaced::Done)
}
