//! The way to replace the file when no lease is to be had: swap a new file in, then inspect the one that came out.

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
    os::{self, Open, stat},
};

/// How long to watch the file that came out, for a writer that was in the middle of opening it.
const LINGER: Duration = Duration::from_millis(100);
/// How long such a writer then has to finish.
const LATE_WRITER: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(1);
const SWAPS: usize = 6;

impl FileHandle {
    fn beside(&self, ending: &str) -> OsString {
        [
            ".".as_ref(),
            self.name.as_os_str(),
            ".stateguard-".as_ref(),
            OsStr::new(ending),
        ]
        .into_iter()
        .collect()
    }

    /// Clears away what a crash in the middle of an exchange left beside the file.
    pub fn sweep(&self, keep_raced: KeepRacedWrite) -> io::Result<()> {
        for name in [self.beside("new"), self.beside("old")] {
            if self.folder.look(&name)?.is_some() {
                self.discard(&name, &[], keep_raced)?;
            }
        }
        Ok(())
    }

    /// Removes a file beside the guarded one, after keeping its bytes unless they are among those `known`.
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

    /// Swaps the staged file with the guarded one. If that fails, the staged name still holds what it held.
    fn swap(&self, staged: &OsStr, keep_raced: KeepRacedWrite) -> io::Result<()> {
        if self.folder.exchange(staged, &self.name)? {
            return Ok(());
        }
        // In three steps the name is empty for a moment. A writer that makes it anew just then wins.
        let print_stderr = self.beside("old");
        self.folder.rename(&self.name, &print_stderr)?;
        if let Err(error) = self.folder.rename_new(staged, &self.name) {
            self.folder
                .rename_new(&print_stderr, &self.name)
                .or_else(|_| self.discard(&print_stderr, &[], keep_raced))?;
            return Err(error);
        }
        self.folder.rename(&print_stderr, staged)
    }

    /// Replaces a link or a pipe. If a file has taken its place meanwhile, that goes back.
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
        let Some(late) = self.late_write(&out, digest)? else {
            return Ok(replaced);
        };
        keep_raced(&late)?;
        let now = Content::read_unless_busy(&self.open()?)?.filter(|now| Some(now.digest) == ours);
        if let (Some(now), Some(bytes)) = (now, &late.bytes) {
            self.exchange(
                &now,
                Replacement::Bytes(bytes, stat::attributes(&late.metadata)),
                keep_raced,
            )?;
        }
        Ok(Replaced::Superseded)
    }

    /// If what comes out was written to while it was in place, it is the newer of the two, and goes back in.
    /// Returns the file that stays out, with the digest that it had.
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
                // Not a file that can be inspected: somebody's, which goes back, or the link that was staged.
                return if round == 0 {
                    self.swap(staged, keep_raced)
                } else {
                    Ok(())
                }
                .map(|()| (Replaced::Superseded, None));
            };
            let found = Content::read_unless_busy(&out)?.map(|content| content.digest);
            if let Some(digest) = found.filter(|_| found == in_place) {
                return Ok((
                    if round == 0 {
                        Replaced::Done
                    } else {
                        Replaced::Superseded
                    },
                    Some((out, digest)),
                ));
            }
            (in_place, going_in) = (going_in, found);
        }
        Ok((Replaced::Superseded, None))
    }

    /// What a writer put into `out` after it lost its name. A newer write to the guarded file ends the wait.
    fn late_write(&self, out: &File, digest: Digest) -> io::Result<Option<Content>> {
        let in_place = || {
            self.folder
                .look(&self.name)
                .map(|file| file.as_ref().map(stat::signature))
        };
        let (start, placed) = (Instant::now(), in_place()?);
        let still_named = stat::links(&out.metadata()?) > 0 && cfg!(unix);
        loop {
            let content = Content::read_unless_busy(out)?;
            let written = content
                .as_ref()
                .is_none_or(|content| content.digest != digest);
            if still_named || (!written && (start.elapsed() > LINGER || in_place()? != placed)) {
                return Ok(None);
            }
            match content {
                Some(content) if written && (content.leased || content.parse().is_ok()) => {
                    return Ok(Some(content));
                }
                _ if start.elapsed() > LATE_WRITER => return Content::read(out, false).map(Some),
                _ => sleep(TICK),
            }
        }
    }
}
