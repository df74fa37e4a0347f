//! Looks for a workspace that has left its path, in the folders nearby.

use std::path::{Path, PathBuf};

use crate::{
    document::Digest,
    file::read_bounded,
    os::disk,
    store::Store,
    workspace::{home::Home, place::Place},
};

const MOST_FOLDERS: usize = 5000;

/// Where the workspace is now, if it or a folder above it went at most one folder up and one down.
pub fn new_root(place: &Place) -> Option<PathBuf> {
    let fingerprint = place.fingerprint.as_ref()?;
    let missing = place.root.ancestors().take_while(|folder| !folder.exists());
    let moved = missing.last().unwrap_or(&place.root);
    let inside = place.root.strip_prefix(moved).ok()?;
    // The top of the disk holds mounts, which may hang.
    let above = moved.ancestors().skip(1).take(2);
    let above = above.filter(|folder| folder.parent().is_some());
    let nearby =
        above.flat_map(|above| subfolders(above).chain(subfolders(above).flat_map(subfolders)));
    nearby
        .take(MOST_FOLDERS)
        .map(|folder| PathBuf::from_iter(folder.components().chain(inside.components())))
        .find(|root| disk::fingerprint(root).as_ref() == Some(fingerprint))
}

/// Without the hidden ones, such as the trash.
fn subfolders(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    let entries = folder.as_ref().read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
}

/// Whether the file at `new` holds something other than the last good version of the one at `old`.
pub fn has_changed(home: &Home, old: &Path, new: &Path) -> bool {
    let differs = || {
        let store = Store::open(&home.store_root, old).ok()??;
        let baseline = store.journal().ok()?.state().baseline?;
        let bytes = new.is_file().then(|| read_bounded(new))?.ok()?;
        Some(Digest::of(&bytes) != baseline.digest)
    };
    differs() == Some(true)
}
