//! Replaces the file when no lease is available: swaps a new file in, then checks whether the old
//! one was written to meanwhile.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    io::{self, Write},
    thread::sleep,
    time::{Duration, Instant},
};

use super::{Content, FileHandle, KeepRacedWrite, Replaced, Replacement};
use crate::{
    document::Digest,
    os::{
        self, Open,
        stat::{self, Signature},
    },
};

/// How long to watch the swapped-out file, in case a writer was opening it during the swap.
const LINGER: Duration = Duration::from_millis(100);
/// How long such a writer then has to finish.
const LATE_WRITER: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(1);
const SWAPS: usize = 6;

impl FileHandle {
    fn beside(&self, ending: &str) -> OsString {
        let mut name = OsString::from(".");
        name.push(&self.name);
        name.push(format!(".stateguard-{ending}"));
        name
    }

    /// Removes the temporary files that a crash during an exchange left next to the file.
    pub fn sweep(&self, keep_raced: KeepRacedWrite) -> io::Result<()> {
        for name in [self.beside("new"), self.beside("old")] {
            if self.folder.look(&name)?.is_some() {
                self.discard(&name, &[], keep_raced)?;
            }
        }
        Ok(())
    }

    /// Removes a temporary file. Its bytes are saved first, unless their digest is in `known`.
    fn discard(
        &self,
        name: &OsStr,
        known: &[Digest],
        keep_raced: KeepRacedWrite,
    ) -> io::Result<()> {
        if let Ok(file) = self.folder.file(name, Open::Read) {
            let content = Content::read(&file, false)?;
            if !known.contains(&content.digest) {
                keep_raced(&content)?;
            }
        }
        self.folder.remove(name)
    }

    pub(super) fn stage(&self, new: Replacement) -> io::Result<OsString> {
        let name = self.beside("new");
        self.folder.remove(&name)?;
        let staged = match new {
            Replacement::Link(target) => self.folder.symlink(target, &name),
            Replacement::Bytes(bytes, attributes) => {
                self.folder.file(&name, Open::New).and_then(|mut file| {
                    file.write_all(bytes)?;
                    attributes.map_or(Ok(()), |attributes| os::set_attributes(&file, attributes))
                })
            }
        };
        staged.inspect_err(|_| drop(self.folder.remove(&name)))?;
        Ok(name)
    }

    /// Swaps the staged file with the guarded one. On failure, the staged file is unchanged.
    fn swap(&self, staged: &OsStr, keep_raced: KeepRacedWrite) -> io::Result<()> {
        if self.folder.exchange(staged, &self.name)? {
            return Ok(());
        }
        // Without an atomic exchange this takes three renames, and the file is missing for a
        // moment. If a writer creates it just then, that write wins.
        let set_aside = self.beside("old");
        self.folder.rename(&self.name, &set_aside)?;
        if let Err(error) = self.folder.rename_new(staged, &self.name) {
            self.folder
                .rename_new(&set_aside, &self.name)
                .or_else(|_| self.discard(&set_aside, &[], keep_raced))?;
            return Err(error);
        }
        self.folder.rename(&set_aside, staged)
    }

    /// Replaces a link or a pipe. If a file or folder has taken its place meanwhile, that is
    /// swapped back in.
    pub(super) fn displace_other(&self, new: Replacement) -> io::Result<Replaced> {
        let staged = self.stage(new)?;
        let swap = || self.swap(&staged, &mut |_| Ok(()));
        let replaced = swap().and_then(|()| match self.folder.look(&staged)? {
            Some(out) if out.is_file() || out.is_dir() => swap().map(|()| Replaced::Superseded),
            _ => Ok(Replaced::Done),
        });
        self.folder.remove(&staged).and(replaced)
    }

    pub(super) fn exchange(
        &self,
        judged: &Content,
        new: Replacement,
        keep_raced: KeepRacedWrite,
    ) -> io::Result<Replaced> {
        let staged = self.stage(new)?;
        let ours = if let Replacement::Bytes(bytes, _) = new {
            Some(Digest::of(bytes))
        } else {
            None
        };
        let swapped = self.swap_until_undisturbed(&staged, judged.digest, ours, keep_raced);
        let known: Vec<_> = ours.into_iter().chain([judged.digest]).collect();
        self.discard(&staged, &known, keep_raced)?;

        let (replaced, Some((out, digest))) = swapped? else {
            return Ok(Replaced::Superseded);
        };
        // The next write ends the wait, so one that is in place already would never be read.
        let placed = self.signature()?;
        let unjudged = self
            .whole_content()
            .filter(|content| !known.contains(&content.digest));
        let late = self.late_write(&out, digest, placed)?;
        if let Some(unjudged) = unjudged.filter(|unjudged| !self.still_starts_with(unjudged)) {
            keep_raced(&unjudged)?;
        }
        let Some(late) = late else {
            return Ok(replaced);
        };
        keep_raced(&late)?;
        let now = Content::read_unless_busy(&self.open()?)?.filter(|now| Some(now.digest) == ours);
        if let (Some(now), Some(bytes)) = (now, &late.bytes) {
            let back = Replacement::Bytes(bytes, stat::attributes(&late.metadata));
            self.exchange(&now, back, keep_raced)?;
        }
        Ok(Replaced::Superseded)
    }

    /// Swaps the staged file in. If the swapped-out file turns out to have been written to, it is
    /// the newer one, so it is swapped back, and so on. Returns the file that ends up swapped out,
    /// with its digest.
    fn swap_until_undisturbed(
        &self,
        staged: &OsStr,
        judged: Digest,
        ours: Option<Digest>,
        keep_raced: KeepRacedWrite,
    ) -> io::Result<(Replaced, Option<(File, Digest)>)> {
        if Content::read_unless_busy(&self.open()?)?.is_none_or(|now| now.digest != judged) {
            return Ok((Replaced::Superseded, None));
        }
        let (mut in_place, mut going_in) = (Some(judged), ours);
        for round in 0..SWAPS {
            self.swap(staged, keep_raced)?;
            let Ok(out) = self.folder.file(staged, Open::Read) else {
                // What came out is not a readable file. In the first round someone else put it
                // there, so swap it back. In a later round it is the link that was staged.
                if round == 0 {
                    self.swap(staged, keep_raced)?;
                }
                return Ok((Replaced::Superseded, None));
            };
            let found = Content::read_unless_busy(&out)?.map(|content| content.digest);
            if let Some(digest) = found.filter(|_| found == in_place) {
                let replaced = match round {
                    0 => Replaced::Done,
                    _ => Replaced::Superseded,
                };
                return Ok((replaced, Some((out, digest))));
            }
            (in_place, going_in) = (going_in, found);
        }
        Ok((Replaced::Superseded, None))
    }

    fn signature(&self) -> io::Result<Option<Signature>> {
        Ok(self.folder.look(&self.name)?.as_ref().map(stat::signature))
    }

    /// What the guarded file holds, unless a writer may be in the middle of it.
    fn whole_content(&self) -> Option<Content> {
        let file = self.open().ok()?;
        match Content::read_unless_busy(&file).ok()? {
            None => Content::read(&file, false)
                .ok()
                .filter(Content::is_whole_json),
            content => content,
        }
    }

    /// Whether the guarded file has these bytes, or its writer has only gone on after them.
    fn still_starts_with(&self, earlier: &Content) -> bool {
        let now = self.whole_content().and_then(|now| now.bytes);
        let both = now.zip(earlier.bytes.as_ref());
        both.is_some_and(|(now, earlier)| now.starts_with(earlier))
    }

    /// Waits for a write to `out` that lands after it was swapped out, and returns its content. The
    /// wait ends once the guarded file is no longer as it was `placed`.
    fn late_write(
        &self,
        out: &File,
        digest: Digest,
        placed: Option<Signature>,
    ) -> io::Result<Option<Content>> {
        let start = Instant::now();
        let still_named = cfg!(unix) && os::links(out, &out.metadata()?)? > 0;
        loop {
            let content = Content::read_unless_busy(out)?;
            let written = content
                .as_ref()
                .is_none_or(|content| content.digest != digest);
            let is_over = start.elapsed() > LINGER || self.signature()? != placed;
            if still_named || (!written && is_over) {
                return Ok(None);
            }
            match content {
                Some(content) if written && (content.leased || content.is_whole_json()) => {
                    return Ok(Some(content));
                }
                _ if start.elapsed() > LATE_WRITER => return Content::read(out, false).map(Some),
                _ => sleep(TICK),
            }
        }
    }
}
