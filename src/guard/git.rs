//! What a turn asks of git, when a write would be rejected.

use std::time::SystemTime;

use jiff::{SignedDuration, Timestamp};

use super::{Turn, look::Judged};
use crate::{
    decide::Git,
    document::Document,
    error::Result,
    file::Found,
    git::{Change, Explanation, Repository},
    history::{Entry, Event, Mode},
    os::stat,
    rules,
};

pub(super) const CHECKED_OUT: &str = "git checked this version out";
/// Two files made within one tick of the clock have the same birth, so only an older one is known to be the same.
const TICK: SignedDuration = SignedDuration::from_millis(20);

impl Turn {
    fn repository(&self) -> Option<&Repository> {
        self.view
            .repository
            .get_or_init(|| Repository::holding(self.view.handle.as_ref()?.folder.path()))
            .as_ref()
    }

    /// As first read in this turn. A move made while git is being asked belongs to the next one.
    pub(super) fn reflog_length(&self) -> u64 {
        *self
            .view
            .reflog
            .get_or_init(|| self.repository().map_or(0, |git| git.reflog_length()))
    }

    /// Whether the file had a conflict, and git still counts it as unmerged.
    pub(super) fn is_resolving(&self) -> bool {
        matches!(self.state.mode, Mode::Conflict | Mode::Resolving)
            && self
                .repository()
                .zip(self.view.handle.as_ref())
                .is_some_and(|(git, handle)| git.is_unmerged(&handle.path()))
    }

    /// Calls `ask` about the write in hand, if git could have made it.
    fn with_git<T>(
        &self,
        judged: &Judged,
        ask: impl FnOnce(&Repository, &Change) -> T,
    ) -> Option<T> {
        let handle = self
            .view
            .handle
            .as_ref()
            .filter(|_| !judged.verdict.passes())?;
        let (git, file, identity) = (self.repository()?, &handle.path(), &self.state.identity);
        let known = self
            .last
            .as_ref()
            .map(Entry::latest_time)
            .max(identity.born);
        let since = known
            .and_then(|time| time.try_into().ok())
            .unwrap_or_else(SystemTime::now);
        let (bytes, time, in_place) = match &self.view.found {
            Found::File(content) => {
                let (born, time) = (
                    stat::born(&content.metadata),
                    stat::changed(&content.metadata),
                );
                let age = born
                    .zip(Timestamp::try_from(time).ok())
                    .map(|(born, time)| time.duration_since(born));
                (
                    Some(&content.bytes.as_ref()?[..]),
                    time,
                    born == identity.born && age > Some(TICK),
                )
            }
            _ => (
                None,
                stat::changed(&handle.folder.path().metadata().ok()?),
                false,
            ),
        };
        Some(ask(
            git,
            &Change {
                file,
                bytes,
                time,
                in_place,
                since,
                reflog: identity.reflog,
            },
        ))
    }

    pub(super) fn git_suspicion(&self, judged: &Judged) -> Git {
        match self.with_git(judged, Repository::suspicion) {
            Some(Git::Unrelated) if self.state.mode != Mode::Guarding => Git::Suspected,
            suspicion => suspicion.unwrap_or(Git::Unrelated),
        }
    }

    /// Returns nothing if the baseline has changed, so that the write must be judged again.
    pub(super) fn ask_git(&mut self, judged: &Judged) -> Result<Option<Git>> {
        // Read for its effect: it must be fixed before the asking, which is slow.
        self.reflog_length();
        let (bytes, surely) = match self.with_git(judged, Repository::explain) {
            Some(Explanation::Unmerged) => return Ok(Some(Git::Unmerged)),
            Some(Explanation::CheckedOut) => return Ok(Some(Git::CheckedOut)),
            Some(Explanation::Follows(bytes)) => (bytes, true),
            Some(Explanation::MayFollow(bytes)) => (bytes, false),
            Some(Explanation::Unrelated) | None => return Ok(Some(Git::Unrelated)),
        };
        let policy = self.guarded.policy()?;
        // By value, since git may keep other line ends than the file has.
        let is_new = |brought: &Document| {
            self.state.mode == Mode::Conflict
                || judged
                    .baseline
                    .as_ref()
                    .is_none_or(|baseline| baseline.document.value != brought.value)
        };
        let fits = |old: &Document| {
            judged
                .document
                .as_ref()
                .is_some_and(|new| rules::judge(&policy, old, Ok(new)).passes())
        };
        let Some(brought) = Document::parse(&bytes)
            .ok()
            .filter(|brought| is_new(brought) && (surely || fits(brought)))
        else {
            return Ok(Some(Git::Unrelated));
        };
        let mut entry = self.entry(Event::Adopted);
        self.promote(&mut entry, &bytes, &brought)?;
        entry.remark(CHECKED_OUT);
        entry.pin_previous();
        self.record(entry).map(|_| None)
    }
}
