//! Reads what is at a guarded file's place.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use jiff::Timestamp;

use crate::{
    decide::{FileStatus, Write, Writers},
    document::{Digest, Format},
    error::Result,
    file::{Content, FileHandle, Found},
    git::Repository,
    history::GuardState,
    os::stat,
    workspace::{GuardedFile, follow_links},
};

/// What is at the file's place.
#[derive(Default)]
pub struct OnDisk {
    /// Where its bytes are, past a link that may be followed. Nothing if the folder is gone.
    pub handle: Option<FileHandle>,
    /// The file's path, if its folder is gone.
    gone_from: Option<PathBuf>,
    pub found: Found,
    /// What a dry run has put in the place of that.
    pub pending: Option<FileStatus>,
    /// The link that was followed.
    pub link: Option<String>,
    pub folder_id: String,
    format: Format,
    /// Whether the file is still in the folder that the baseline came from.
    pub continues: bool,
}

impl OnDisk {
    pub fn read(guarded: &GuardedFile, state: &GuardState, writers: Writers) -> Result<Self> {
        let Some(mut handle) = guarded.handle(&guarded.path)? else {
            let gone_from = Some(follow_links(&guarded.path));
            return Ok(Self {
                gone_from,
                ..Self::default()
            });
        };
        let known = &state.identity;
        let Ok(folder) = handle.folder.identity(&known.folder) else {
            return Ok(Self::default());
        };
        let continues = state.is_active() && (folder.is_known || known.folder.is_empty());
        let mut found = read_when_closed(&handle, writers)?;
        let mut link = None;
        if matches!(&found, Found::Other(other) if other.is_symlink()) {
            // A link that was not there at the baseline is a write to be judged, and not followed.
            let target = handle.path().read_link().unwrap_or_default();
            let text = target.to_string_lossy().into_owned();
            if !continues || known.folder.is_empty() || known.link.as_ref() == Some(&text) {
                let Some(real) =
                    guarded.handle(&follow_links(&handle.folder.path().join(&target)))?
                else {
                    return Ok(Self::default());
                };
                found = read_when_closed(&real, writers)?;
                link = Some(text);
                handle = real;
            }
        }
        Ok(Self {
            handle: Some(handle),
            gone_from: None,
            found,
            pending: None,
            link,
            folder_id: folder.id,
            format: guarded.format(),
            continues,
        })
    }

    /// After a first baseline, the file continues from it.
    pub fn note_baseline(&mut self, state: &GuardState) {
        self.continues |=
            self.handle.is_some() && state.is_active() && state.identity.folder == self.folder_id;
    }

    pub fn digest(&self) -> Option<Digest> {
        self.status().write().map(|write| write.digest)
    }

    pub fn repository(&self) -> Option<Repository> {
        Repository::holding(self.nearest_folder()?)
    }

    /// Where its bytes are, or were.
    pub fn path(&self) -> Option<PathBuf> {
        let handle = self.handle.as_ref();
        handle.map(FileHandle::path).or(self.gone_from.clone())
    }

    pub fn nearest_folder(&self) -> Option<&Path> {
        match &self.handle {
            Some(handle) => Some(handle.folder.path()),
            None => self.gone_from.as_ref()?.ancestors().find(|it| it.is_dir()),
        }
    }

    pub fn status(&self) -> FileStatus {
        if let Some(pending) = &self.pending {
            return pending.clone();
        }
        FileStatus::Missing(match &self.found {
            Found::Busy => return FileStatus::Busy,
            Found::File(content) => return FileStatus::Present(write_of(content, self.format)),
            Found::Nothing => "the file was deleted",
            Found::Other(other) if other.is_dir() => "a folder took the file's place",
            Found::Other(other) if other.is_symlink() => "a new symlink took the file's place",
            Found::Other(_) => "a pipe, socket or device took the file's place",
        })
    }

    /// When the file last changed. For one that is gone, its folder's time stands in.
    pub fn changed(&self) -> Option<Timestamp> {
        match self.found.content() {
            Some(content) => Some(stat::changed(&content.metadata)),
            None => Some(stat::changed(&self.nearest_folder()?.metadata().ok()?)),
        }
    }
}

pub fn write_of(content: &Content, format: Format) -> Write {
    Write {
        format,
        bytes: content.bytes.clone(),
        digest: content.digest,
        size: content.size(),
        changed: stat::changed(&content.metadata),
    }
}

/// The event for a close comes before the kernel has finished closing, so a file that should be
/// closed is tried for a moment longer. The shortest sleep would take a fifth as long as a restore.
fn read_when_closed(handle: &FileHandle, writers: Writers) -> Result<Found> {
    const CLOSING_TIME: Duration = Duration::from_millis(2);
    let start = Instant::now();
    loop {
        match handle.read()? {
            Found::Busy if writers == Writers::Closed && start.elapsed() < CLOSING_TIME => {
                std::thread::yield_now();
            }
            found => return Ok(found),
        }
    }
}
