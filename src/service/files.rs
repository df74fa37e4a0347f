//! Writes the service's files so that only their owner can change them, whatever the umask.
//! launchd refuses any other, and whoever can change a definition can run a program as its owner.

use std::{fs::DirBuilder, io, path::Path};

use crate::{os::Folder, workspace::resolve};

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

/// Also makes the folders above it. One that is there stays as it is.
pub fn make_folder(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o755);
    builder.recursive(true).create(folder)
}
