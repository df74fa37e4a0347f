//! Versions, as plain files named by their digest, so that `cp` can recover one when all else
//! fails.

use std::{
    io::{self, Read},
    path::PathBuf,
};

use super::{Store, layout::read_file};
use crate::{
    document::{Digest, KEPT_BYTES},
    error::{IoContext, Result},
    os::{Folder, Open, optional},
};

/// Good and rejected versions go in separate folders, so that their kind is known even without the
/// journal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VersionKind {
    Good,
    Rejected,
}

impl VersionKind {
    pub fn of(good: bool) -> Self {
        if good { Self::Good } else { Self::Rejected }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Rejected => "rejected",
        }
    }
}

pub(super) fn file_name(digest: Digest) -> String {
    format!("{digest}.json")
}

impl Store {
    pub fn version_path(&self, kind: VersionKind, digest: Digest) -> PathBuf {
        self.path().join(kind.name()).join(file_name(digest))
    }

    pub(super) fn kind(&self, kind: VersionKind) -> io::Result<Folder> {
        self.folder.sub(kind.name())
    }

    /// Only a folder that is not there is empty.
    pub(super) fn digests(&self, kind: VersionKind) -> Result<Vec<Digest>> {
        let names = optional(self.kind(kind).and_then(|kind| kind.names()));
        let names = names.cannot("read", &self.path().join(kind.name()))?;
        let names = names.iter().flatten().filter_map(|name| name.to_str());
        let stems = names.filter_map(|name| name.strip_suffix(".json"));
        Ok(stems
            .filter_map(|stem| stem.to_owned().try_into().ok())
            .collect())
    }

    /// The bytes of a version, if it exists and matches its digest.
    pub fn read(&self, digest: Digest) -> Option<Vec<u8>> {
        if let Some(bytes) = self.pending_versions.get(&digest) {
            return Some(bytes.to_vec());
        }
        let read = |kind: VersionKind| {
            let folder = optional(self.kind(kind)).cannot("read", self.path());
            let folder = self.failed_read.note(folder)??;
            let bytes = read_file(&folder, &file_name(digest), KEPT_BYTES);
            self.failed_read
                .note(bytes)?
                .filter(|bytes| Digest::of(bytes) == digest)
        };
        read(VersionKind::Good).or_else(|| read(VersionKind::Rejected))
    }

    /// The versions whose bytes pass a test, or cannot be read. The bytes are not checked against their digest.
    pub fn versions_where(&self, mut test: impl FnMut(&[u8]) -> bool) -> Result<Vec<Digest>> {
        let mut found = Vec::new();
        for kind in [VersionKind::Good, VersionKind::Rejected] {
            let folder = self.kind(kind).ok();
            let read = |digest| folder.as_ref()?.read(file_name(digest), KEPT_BYTES).ok()?;
            let digests = self.digests(kind)?.into_iter();
            found.extend(digests.filter(|digest| read(*digest).is_none_or(|bytes| test(&bytes))));
        }
        Ok(found)
    }

    pub fn has_whole(&self, kind: VersionKind, digest: Digest) -> bool {
        self.kind(kind).is_ok_and(|kind| holds(&kind, digest))
    }

    /// The same for a version whose bytes are at hand. Comparing is quicker than hashing.
    pub fn has_copy(&self, kind: VersionKind, digest: Digest, bytes: &[u8]) -> bool {
        let kept = self
            .kind(kind)
            .and_then(|kind| kind.read(file_name(digest), KEPT_BYTES));
        kept.is_ok_and(|kept| kept.as_deref() == Some(bytes))
    }

    pub fn keep(&self, kind: VersionKind, digest: Digest, bytes: &[u8]) -> Result<()> {
        self.keep_stream(kind, digest, bytes)
    }

    /// Writes straight to the final name, with no temporary file. If a crash cuts the version
    /// short, it fails its digest check and is written again.
    pub fn keep_stream(
        &self,
        kind: VersionKind,
        digest: Digest,
        mut content: impl Read,
    ) -> Result<()> {
        let name = file_name(digest);
        let mut keep = || {
            let folder = self.folder.make_sub(kind.name())?;
            let mut file = match folder.file(&name, Open::New) {
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
                Err(_) if holds(&folder, digest) => return Ok(()),
                Err(_) => folder
                    .remove(&name)
                    .and_then(|()| folder.file(&name, Open::New))?,
                Ok(file) => file,
            };
            io::copy(&mut content, &mut file)
                .map(drop)
                .inspect_err(|_| drop(folder.remove(&name)))
        };
        keep().cannot("keep a version in", &self.path().join(kind.name()))
    }
}

fn holds(kind: &Folder, digest: Digest) -> bool {
    kind.file(file_name(digest), Open::Read)
        .and_then(|file| Digest::of_stream(file.take(KEPT_BYTES)))
        .is_ok_and(|found| found == digest)
}
