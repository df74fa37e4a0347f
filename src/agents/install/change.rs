//! One planned change to one file, which can be shown, applied and undone.

use std::{
    fmt::Display,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, ErrorKind, IoContext, Result},
    file::read_bounded,
    os::{self, Folder},
    text,
    workspace::resolve,
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: PathBuf,
    /// Nothing if there is no such file yet.
    pub old: Option<Vec<u8>>,
    /// Nothing if the file is to be removed.
    pub new: Option<Vec<u8>>,
    /// When the file is removed, the folders between this one and the file go too, if they are
    /// empty. For a new file it is the nearest folder that was there before.
    pub kept_folder: PathBuf,
}

impl Change {
    /// The change that undoes this one, byte for byte. Undo several in the opposite order.
    pub fn reversed(&self) -> Self {
        Self {
            old: self.new.clone(),
            new: self.old.clone(),
            ..self.clone()
        }
    }

    /// Makes the change, unless the file is no longer as it was when this was planned. Keeps the
    /// file's mode, and keeps a symlink such as dotfile managers make.
    pub fn apply(&self) -> Result<()> {
        let present = read(&self.path)?;
        if present == self.new {
            return Ok(());
        }
        if present != self.old {
            return Err(Error::new(
                format!("{} has changed in the meantime", text::path(&self.path)),
                "try again; that file was left as it is",
            ));
        }
        let file = resolve(&self.path);
        if let Some(bytes) = &self.new {
            return write(&file, bytes).cannot("write", &self.path);
        }
        fs::remove_file(&file).cannot("remove", &self.path)?;
        let folders = self.path.ancestors().skip(1);
        for folder in folders.take_while(|folder| self.may_remove(folder)) {
            // This fails for a folder that holds anything, which is then left.
            fs::remove_dir(folder).ok();
        }
        Ok(())
    }

    fn may_remove(&self, folder: &Path) -> bool {
        folder != self.kept_folder && folder.starts_with(&self.kept_folder)
    }
}

/// The file's bytes, or nothing if there is no such file.
pub fn read(file: &Path) -> Result<Option<Vec<u8>>> {
    match read_bounded(file) {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some),
    }
}

fn write(file: &Path, bytes: &[u8]) -> io::Result<()> {
    let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    fs::create_dir_all(folder)?;
    let Ok(metadata) = file.metadata() else {
        return fs::write(file, bytes);
    };
    Folder::open(folder)?.write_with(&name.to_string_lossy(), |draft| {
        draft.write_all(bytes)?;
        match os::stat::attributes(&metadata) {
            Some(attributes) => os::set_attributes(draft, attributes),
            None => Ok(()),
        }
    })
}

pub(super) fn refusal(file: &Path, cause: &dyn Display) -> Error {
    let cause = cause.to_string().replace("the file", "it");
    Error::new(
        format!("cannot use {}: {cause}", text::path(file)),
        "mend that file and try again; nothing was changed",
    )
}
