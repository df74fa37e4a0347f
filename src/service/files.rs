//! Writes the service's files so that only their owner can change them, whatever the umask.
//! launchd refuses any other, and whoever can change a definition can run a program as its owner.

use std::{io, path::Path};

use crate::{
    os::{Folder, make_folder},
    workspace::resolve,
};

/// Makes the file anew, so that it does not keep the mode of an earlier one.
pub fn write(file: &Path, bytes: &[u8]) -> io::Result<()> {
    // A link that a dotfile manager has made stays.
    let file = resolve(file);
    let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    make_folder(folder)?;
    Folder::open(folder)?.write(&name.to_string_lossy(), bytes)
}
