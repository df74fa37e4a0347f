//! The first half of a turn: sees the file and judges it. The file is not changed here.

use std::{cell::OnceCell, sync::Arc, time::Duration};

use jiff::Timestamp;

use super::{Backup, Turn, Writers};
use crate::{
    decide::{Enforcement, FileStatus},
    document::Document,
    error::Result,
    file::{FileHandle, Found},
    git::Repository,
    history::{FileIdentity, Mode},
    os::stat,
    policy::{Level, OnViolation, Rule},
    rules::{self, Verdict},
    store::VersionKind,
    workspace::resolve,
};

/// What is at the file's place.
#[derive(Default)]
pub struct View {
    /// Where its bytes are, past a link that may be followed. Nothing if the folder is gone.
    pub handle: Option<FileHandle>,
    pub found: Found,
    /// The link that was followed.
    pub link: Option<String>,
    folder: String,
    /// These two are looked up when first needed.
    pub repository: OnceCell<Option<Repository>>,
    pub reflog: OnceCell<u64>,
}

pub struct Judged {
    pub sight: FileStatus,
    pub closed: bool,
    pub verdict: Verdict,
    pub document: Option<Arc<Document>>,
    /// What it was judged against. Nothing for a file that starts afresh.
    pub baseline: Option<Backup>,
}

impl Turn {
    /// Whether the file in this folder is still the one that the baseline came from.
    fn continues(&self, folder: &str) -> bool {
        let known = &self.state.identity.folder;
        self.state.baseline.is_some()
            && self.state.mode != Mode::Dormant
            && (known == folder || known.is_empty())
    }

    pub(super) fn see(&mut self, writers: Writers) -> Result<()> {
        self.view = View::default();
        let Some(mut handle) = self.guarded.handle(&self.guarded.path)? else {
            return Ok(());
        };
        let Ok(folder) = handle.folder.identity(&self.state.identity.folder) else {
            return Ok(());
        };
        let (mut found, mut link) = (read(&handle, writers)?, None);
        if matches!(&found, Found::Other(other) if other.is_symlink()) {
            let text = handle.path().read_link().unwrap_or_default();
            let known = self.state.identity.link.as_deref() == Some(&text.to_string_lossy())
                || self.state.identity.folder.is_empty();
            if known || !self.continues(&folder) {
                let Some(real) = self
                    .guarded
                    .handle(&resolve(&handle.folder.path().join(&text)))?
                else {
                    return Ok(());
                };
                (found, link, handle) = (
                    read(&real, writers)?,
                    Some(text.to_string_lossy().into()),
                    real,
                );
            }
        }
        self.view = View {
            handle: Some(handle),
            found,
            link,
            folder,
            ..View::default()
        };
        Ok(())
    }

    pub(super) fn has_changed(&self) -> Result<bool> {
        let digest = |found: &Found| found.content().map(|content| content.digest);
        Ok(self
            .view
            .handle
            .as_ref()
            .map(FileHandle::read)
            .transpose()?
            .is_some_and(|now| digest(&now) != digest(&self.view.found)))
    }

    pub(super) fn look(&mut self, writers: Writers) -> Result<Judged> {
        self.see(writers)?;
        let leased = self
            .view
            .found
            .content()
            .is_none_or(|content| content.leased);
        let closed = leased || writers == Writers::Closed;
        let mut judged = Judged {
            sight: FileStatus::Busy,
            closed,
            verdict: Verdict::default(),
            document: None,
            baseline: None,
        };
        let continues = self.view.handle.is_some() && self.continues(&self.view.folder);
        if matches!(self.view.found, Found::Busy) {
            return Ok(judged);
        }
        // A conflict that is aborted leaves the baseline in the file, and that is news.
        let is_settled = self.last.is_some() && self.state.mode != Mode::Conflict;
        if continues
            && is_settled
            && self.holds_baseline()
            && self.view.link == self.state.identity.link
        {
            self.heal_backup()?;
            return Ok(Judged {
                sight: FileStatus::Unchanged,
                ..judged
            });
        }

        let policy = self.guarded.policy()?;
        judged.baseline = if continues { self.baseline()? } else { None };
        let old = judged.baseline.as_ref().map(|baseline| &baseline.document);
        judged.sight = match (
            self.view
                .found
                .content()
                .map(|content| (content.digest, content.parse())),
            old,
        ) {
            (Some((digest, Ok(new))), _) => {
                let first = || Verdict {
                    warnings: rules::form_warnings(None, &new),
                    ..Verdict::default()
                };
                judged.verdict = old.map_or_else(first, |old| rules::judge(&policy, old, Ok(&new)));
                judged.document = Some(new.into());
                if judged.verdict.passes() {
                    FileStatus::Valid
                } else {
                    FileStatus::Breaking(digest)
                }
            }
            (_, None) => FileStatus::Gone,
            (Some(_), _) if !leased && writers == Writers::Open => FileStatus::Busy,
            (Some((digest, Err(damage))), _) => {
                judged.verdict = Verdict::damaged(&damage);
                FileStatus::Damaged(digest, damage.kind)
            }
            (None, _)
                if policy.level(Rule::FileDeleted) != Level::Reject
                    || (self.state.identity.installed && !self.is_installed()?) =>
            {
                FileStatus::Gone
            }
            (None, _) => {
                judged.verdict = Verdict::deleted(Level::Reject, absence(&self.view.found));
                FileStatus::Missing
            }
        };
        Ok(judged)
    }

    /// While the file is in order, it is the best copy that there is of a damaged backup.
    fn heal_backup(&self) -> Result<()> {
        match self
            .view
            .found
            .content()
            .and_then(|content| Some((content.digest, content.bytes.as_ref()?)))
        {
            Some((digest, bytes)) if !self.store.has_whole(VersionKind::Good, digest) => {
                self.store.keep(VersionKind::Good, digest, bytes)
            }
            _ => Ok(()),
        }
    }

    /// Whether a bad write made now would be rejected.
    pub fn is_enforcing(&self) -> bool {
        let observing = self
            .guarded
            .policy()
            .is_ok_and(|policy| policy.on_violation() == OnViolation::Observe);
        let guarding = self.state.mode != Mode::Dormant && !self.is_resolving();
        self.holds_baseline() && guarding && self.suspended_for().is_none() && !observing
    }

    pub(super) fn stance(&self, judged: &Judged) -> Result<Enforcement> {
        let guarding = self.state.baseline.is_some() && self.state.mode != Mode::Dormant;
        Ok(match judged.sight {
            _ if !guarding => Enforcement::Waiting,
            FileStatus::Valid if judged.baseline.is_none() => Enforcement::Waiting,
            _ if self.state.mode == Mode::Conflict => Enforcement::Conflict,
            FileStatus::Busy | FileStatus::Unchanged => Enforcement::Enforcing,
            FileStatus::Breaking(_) if self.was_written_while_suspended() => Enforcement::Lenient,
            _ if self.suspended_for().is_some()
                || self.guarded.policy()?.on_violation() == OnViolation::Observe =>
            {
                Enforcement::Lenient
            }
            _ => Enforcement::Enforcing,
        })
    }

    /// With no guard running, such a write may first be seen after the suspension has ended.
    pub(super) fn was_written_while_suspended(&self) -> bool {
        let written = self
            .view
            .found
            .content()
            .and_then(|content| Timestamp::try_from(stat::changed(&content.metadata)).ok());
        self.suspended_for().is_some()
            || written.is_some_and(|time| self.state.suspended_until(time).is_some())
    }

    pub(super) fn suspended_for(&self) -> Option<Duration> {
        let now = Timestamp::now();
        self.state
            .suspended_until(now)
            .map(|until| until.duration_since(now).unsigned_abs())
    }

    fn is_installed(&self) -> Result<bool> {
        Ok(self
            .guarded
            .policy()?
            .installed_with
            .as_ref()
            .is_some_and(|name| self.guarded.folder().join(name).exists()))
    }

    /// How the file stands now, to remember with a new baseline.
    pub(super) fn identity(&self) -> Result<FileIdentity> {
        let metadata = self.view.found.content().map(|content| &content.metadata);
        Ok(FileIdentity {
            folder: self.view.folder.clone(),
            link: self.view.link.clone(),
            born: metadata.and_then(stat::born),
            attributes: metadata
                .and_then(stat::attributes)
                .or(self.state.identity.attributes),
            installed: self.is_installed()?,
            reflog: self.reflog_length(),
        })
    }
}

/// The event for a close comes before the kernel has finished closing, so a busy file is tried a few times more.
fn read(handle: &FileHandle, writers: Writers) -> Result<Found> {
    for _ in 0..if writers == Writers::Closed { 20 } else { 0 } {
        match handle.read()? {
            Found::Busy => std::thread::sleep(Duration::from_micros(20)),
            found => return Ok(found),
        }
    }
    handle.read()
}

fn absence(found: &Found) -> &'static str {
    match found {
        Found::Other(other) if other.is_dir() => "a folder took the file's place",
        Found::Other(other) if other.is_symlink() => "a new symlink took the file's place",
        Found::Other(_) => "a pipe, socket or device took the file's place",
        _ => "the file was deleted",
    }
}
