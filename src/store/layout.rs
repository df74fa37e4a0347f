//! The names in a store, its label, and how its small files are read and written.

use std::{
    io::{self, Write},
    path::Path,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    error::{IoContext, Result},
    os::{Folder, Open},
};

pub const FORMAT: u64 = 1;
pub const STORES: &str = "files";
/// The folder of the notes that let a hook pass over files.
pub const QUIET: &str = "quiet";
pub const LABEL: &str = "store.json";
pub const JOURNAL: &str = "journal.jsonl";
pub const RETENTION_INDEX: &str = "kept.json";
pub const LOSSES: &str = "losses.json";
pub const CONVERSATIONS: &str = "told.json";

#[derive(Serialize, Deserialize)]
pub struct Label {
    pub format: u64,
    #[serde(default)]
    pub file: String,
    /// The file that it belonged to before it was last moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
}

impl Label {
    pub fn new(file: &Path, moved_from: Option<&Path>) -> Self {
        Self {
            format: FORMAT,
            file: file.to_string_lossy().into(),
            moved_from: moved_from.map(|from| from.to_string_lossy().into()),
        }
    }

    /// Whether the store that was opened for `file` has been given to another path.
    pub fn has_left(&self, file: &Path) -> bool {
        self.moved_from.is_some() && Path::new(&self.file) != file
    }
}

/// Nothing if the file is not there, or if a link or a folder has taken its place. Any other failure
/// is an error, since the file may be whole and readable a moment later.
pub fn read_file(folder: &Folder, name: &str, limit: u64) -> Result<Option<Vec<u8>>> {
    let is_no_file = || matches!(folder.look(name), Ok(Some(found)) if !found.is_file());
    match folder.read(name, limit) {
        Err(_) if is_no_file() => Ok(None),
        bytes => bytes.cannot("read", &folder.path().join(name)),
    }
}

/// Nothing if the file is missing or damaged.
pub fn try_read_json<T: DeserializeOwned>(folder: &Folder, name: &str) -> Result<Option<T>> {
    let bytes = read_file(folder, name, 64 << 20)?;
    Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
}

/// Also gives nothing if the read fails, so use it only for a file that can be done without.
pub fn read_json<T: DeserializeOwned>(folder: &Folder, name: &str) -> Option<T> {
    try_read_json(folder, name).ok()?
}

/// Far quicker than making a file, but a reader may find half of each version. Fails if either version
/// has over `most` bytes.
pub fn overwrite_json(
    folder: &Folder,
    name: &str,
    how: Open,
    value: &impl Serialize,
    most: usize,
) -> io::Result<()> {
    let mut json = serde_json::to_vec(value)?;
    let mut file = folder.file(name, how)?;
    let length = json.len().max(file.metadata()?.len() as usize);
    if length > most {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    // Spaces cover the rest of a longer version, so that one write replaces it.
    json.resize(length, b' ');
    file.write_all(&json)
}

pub fn write_json(folder: &Folder, name: &str, value: &impl Serialize) -> Result<()> {
    let bytes = serde_json::to_vec(value).map_err(io::Error::from);
    bytes
        .and_then(|bytes| folder.write(name, &bytes))
        .cannot("write", &folder.path().join(name))
}
