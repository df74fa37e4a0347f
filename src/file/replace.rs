//! Replaces the file's content, but only if it still holds what was judged. The safest way that is
//! possible is taken:
//!
//! 1. In place, under a lease that shuts other writers out. The file keeps its owner and mounts.
//! 2. By exchange, after which a write that raced into the old file can still be put back.
//! 3. In place after a last look, which loses a write that comes between the two.

use std::{
    fs::File,
    io::{self, ErrorKind, Seek, Write},
};

use super::{Content, FileHandle, Found, unless_transient};
use crate::{
    error::{Error, IoContext, Result},
    history::Attributes,
    os::{self, Open, lease::Lease, stat},
    text,
};

#[derive(Clone, Copy)]
pub enum Replacement<'a> {
    /// The content, and the attributes that the file is to have.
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
    /// On Windows, a program that has the file open can block its replacement. This fails if one still does after a wait.
    pub fn wait_until_free(&self, judged: &Found) -> Result<()> {
        let Some(judged) = judged.content().filter(|_| cfg!(windows)) else {
            return Ok(());
        };
        match self.open_to_update(judged) {
            Err(error) if error.kind() == ErrorKind::ResourceBusy => {
                Err(error).cannot("write", &self.path())
            }
            _ => Ok(()),
        }
    }

    /// Nothing if it is the next write that keeps the file open.
    fn open_to_update(&self, judged: &Content) -> io::Result<Option<File>> {
        match self.folder.file(&self.name, Open::Update) {
            Err(error) if error.kind() == ErrorKind::ResourceBusy => {
                let now = Content::read_unless_busy(&self.open()?)?;
                let is_as_judged = now.is_some_and(|now| now.digest == judged.digest);
                is_as_judged.then_some(error).map_or(Ok(None), Err)
            }
            opened => opened.map(Some),
        }
    }

    pub fn replace(
        &self,
        judged: &Found,
        new: Replacement,
        keep_raced: KeepRacedWrite,
    ) -> Result<Replaced> {
        let replaced = match (judged, new) {
            (Found::Busy, _) => Ok(Replaced::Superseded),
            (Found::File(judged), Replacement::Bytes(bytes, attributes)) => {
                self.replace_file(judged, bytes, attributes, keep_raced)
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
        unless_transient(replaced, Replaced::Superseded).cannot("write", &self.path())
    }

    fn replace_file(
        &self,
        judged: &Content,
        bytes: &[u8],
        attributes: Option<Attributes>,
        keep_raced: KeepRacedWrite,
    ) -> io::Result<Replaced> {
        match self.open_to_update(judged) {
            Ok(None) => return Ok(Replaced::Superseded),
            // A writer that cannot be seen would go on writing into the restored bytes. After an
            // exchange, it writes into the file that came out.
            Ok(_) if judged.hides_writers => {}
            Ok(Some(file)) => {
                if let Ok(_lease) = Lease::write(&file) {
                    return overwrite(&file, judged, bytes, attributes);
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
        match self.exchange(judged, Replacement::Bytes(bytes, attributes), keep_raced) {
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
                let file = self.folder.file(&self.name, Open::Update)?;
                overwrite(&file, judged, bytes, attributes)
            }
            other => other,
        }
    }

    fn create(&self, new: Replacement) -> io::Result<Replaced> {
        let staged = self.stage(new)?;
        let created = self.folder.rename_new(&staged, &self.name);
        // If the file is in place, that is what counts. The next look sweeps away what is left.
        self.folder.remove(&staged).ok();
        created.map(|()| Replaced::Done)
    }
}

/// Writes in place, which keeps a bind mount, and the mode and owner unless they expose too much.
fn overwrite(
    file: &File,
    judged: &Content,
    bytes: &[u8],
    attributes: Option<Attributes>,
) -> io::Result<Replaced> {
    if !judged.is_in(file)? {
        return Ok(Replaced::Superseded);
    }
    if let Some((wanted, present)) = attributes.zip(stat::attributes(&judged.metadata))
        && present.exposes_more_than(wanted)
    {
        os::set_attributes(file, wanted)?;
    }
    let length = bytes.len() as u64;
    if length > judged.size().max(stat::room(&judged.metadata)) {
        os::reserve(file, length)?;
    }
    let written = if length < judged.size() {
        // A crash before the file is cut would leave the old bytes' tail after the new ones, and
        // outside JSON that can pass for a valid write. No format allows a zero byte between them.
        write_from_start(file, &[bytes, &[0]].concat()).and_then(|()| file.set_len(length))
    } else {
        write_from_start(file, bytes)
    };
    if written.is_err()
        && let Some(old) = &judged.bytes
        && write_from_start(file, old).is_ok()
    {
        // A mix of both versions is worse than the bad one.
        file.set_len(judged.size()).ok();
    }
    written.map(|()| Replaced::Done)
}

fn write_from_start(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)
}
