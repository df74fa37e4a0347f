//! What stays the same about a folder when it is renamed, and which disk holds it.

use std::path::{Path, PathBuf};

/// Text that a folder keeps when it is renamed, and that no copy or later folder shares. Returns
/// `None` if the folder is gone, or if its file system cannot give such text.
pub use super::platform::fingerprint;

/// Where the disk that holds this folder is mounted. Returns `None` if the folder cannot be read.
#[cfg(unix)]
pub fn mount_point(folder: &Path) -> Option<PathBuf> {
    use std::os::unix::fs::MetadataExt;
    let device_of = |folder: &Path| Some(folder.metadata().ok()?.dev());
    let device = device_of(folder)?;
    let on_same_disk = folder
        .ancestors()
        .take_while(|above| device_of(above) == Some(device));
    on_same_disk.last().map(Path::to_owned)
}

/// The drive or share that holds this folder. Returns `None` if the folder cannot be read.
#[cfg(windows)]
pub fn mount_point(folder: &Path) -> Option<PathBuf> {
    folder.metadata().ok()?;
    folder.ancestors().last().map(Path::to_owned)
}
