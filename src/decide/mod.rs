//! The wait-or-restore logic, as a state machine: it takes what was seen and the time, and returns the next step.

#[cfg(test)]
mod tests;

use std::time::Duration;

use super::document::{Digest, ParseErrorKind};

/// For a file that is missing, empty or cut short: a writer may be between two opens.
pub const GRACE: Duration = Duration::from_millis(1500);
/// The same where nothing tells whether a writer still has the file open, as with a slow `jq … > file`.
pub const BLIND_GRACE: Duration = Duration::from_secs(4);
/// For damage that no further bytes could mend, and for a folder that is gone.
const SHORT_GRACE: Duration = Duration::from_millis(250);
/// How long a whole document must stay the same, where open writers cannot be seen.
const SETTLE: Duration = Duration::from_millis(20);
/// A lock that git left behind must not stop the guard for good.
pub const GIT_PATIENCE: Duration = Duration::from_secs(3);
/// Nor must a git that hangs, though one with a slow filter may take minutes.
const LIVE_GIT_PATIENCE: Duration = Duration::from_secs(300);
const GIT_POLL: Duration = Duration::from_millis(50);

/// The file, compared with the baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileStatus {
    /// A writer has it open.
    Busy,
    Unchanged,
    Valid,
    /// A whole document that breaks a rule.
    Breaking(Digest),
    Damaged(Digest, ParseErrorKind),
    /// No regular file is there.
    Missing,
    /// Its folder is gone or is a new one, or the tool that kept it was uninstalled.
    Gone,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Enforcement {
    /// There is no baseline to hold the file to.
    Waiting,
    Enforcing,
    /// Suspended, or only observing.
    Lenient,
    /// Git left something that is not a document, and nobody has resolved it yet.
    Conflict,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Git {
    /// Git did not make this write.
    Unrelated,
    /// It is running, or it left its lock behind.
    Running,
    /// A live process holds its lock.
    Working,
    /// It may have; only asking it can tell.
    Suspected,
    CheckedOut,
    Unmerged,
}

#[derive(Debug, Clone, Copy)]
pub struct Seen {
    pub sight: FileStatus,
    pub stance: Enforcement,
    pub git: Git,
    /// Whether it is certain that no writer has the file open.
    pub closed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Rest,
    WaitUntil(Duration),
    AskGit,
    /// Take the file as the baseline, unjudged.
    Begin,
    Accept,
    /// Take it although it breaks a rule, and pin the former version.
    Adopt(AdoptReason),
    /// Log it, and leave both it and the baseline alone.
    Leave(AdoptReason),
    /// Pin the baseline and stop guarding until there is a new file.
    Sleep,
    Restore,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AdoptReason {
    Git,
    Conflict,
    Lenience,
}

/// Times are on a monotonic clock, so a change of the date shortens no wait.
#[derive(Debug, Default, Clone)]
pub struct Waits {
    doubt: Option<(FileStatus, Duration)>,
    busy_since: Option<Duration>,
    last_event: Duration,
}

impl Waits {
    pub fn note_event(&mut self, now: Duration) {
        self.last_event = now;
    }

    /// For how long a writer has had the file open.
    pub fn busy_for(&self, now: Duration) -> Option<Duration> {
        self.busy_since.map(|since| now.saturating_sub(since))
    }

    pub fn decide(&mut self, seen: Seen, now: Duration) -> Step {
        if seen.sight == FileStatus::Busy {
            self.busy_since.get_or_insert(now);
            // The event for a close comes just before the close is over, so look again soon, then ever less often.
            let pause = now.saturating_sub(self.last_event) / 2;
            return Step::WaitUntil(
                now + pause.clamp(Duration::from_millis(1), Duration::from_secs(1)),
            );
        }
        self.busy_since = None;
        let since = self
            .doubt
            .filter(|(sight, _)| *sight == seen.sight)
            .map_or(now, |(_, since)| since);
        let step = step(seen, since, now);
        self.doubt =
            matches!(step, Step::WaitUntil(_) | Step::AskGit).then_some((seen.sight, since));
        step
    }
}

fn step(
    Seen {
        sight,
        stance,
        git,
        closed,
    }: Seen,
    since: Duration,
    now: Duration,
) -> Step {
    let grace = match (sight, stance) {
        (FileStatus::Valid | FileStatus::Breaking(_), Enforcement::Waiting) => return Step::Begin,
        (FileStatus::Valid, _) => return Step::Accept,
        (FileStatus::Busy | FileStatus::Unchanged, _) | (_, Enforcement::Waiting) => {
            return Step::Rest;
        }
        (FileStatus::Gone, _) if now < since + SHORT_GRACE => {
            return Step::WaitUntil(since + SHORT_GRACE);
        }
        (FileStatus::Gone, _) => return Step::Sleep,
        (FileStatus::Breaking(_), _) if closed => Duration::ZERO,
        (FileStatus::Breaking(_), _) => SETTLE,
        (FileStatus::Damaged(_, ParseErrorKind::Unfinished), _) if !closed => BLIND_GRACE,
        (FileStatus::Damaged(_, ParseErrorKind::Unfinished) | FileStatus::Missing, _) => GRACE,
        (FileStatus::Damaged(..), _) => SHORT_GRACE,
    };
    let whole = matches!(sight, FileStatus::Breaking(_));
    let excused = |excuse| match sight {
        FileStatus::Missing if excuse != AdoptReason::Conflict => Step::Sleep,
        _ if whole => Step::Adopt(excuse),
        _ => Step::Leave(excuse),
    };
    match git {
        Git::Running if now < since + GIT_PATIENCE => Step::WaitUntil(now + GIT_POLL),
        Git::Working if now < since + LIVE_GIT_PATIENCE => Step::WaitUntil(now + GIT_POLL),
        Git::Running | Git::Working | Git::Suspected => Step::AskGit,
        Git::CheckedOut => excused(AdoptReason::Git),
        Git::Unmerged => excused(AdoptReason::Conflict),
        Git::Unrelated if now < since + grace => Step::WaitUntil(since + grace),
        Git::Unrelated if stance == Enforcement::Lenient => excused(AdoptReason::Lenience),
        Git::Unrelated if stance == Enforcement::Conflict && sight != FileStatus::Missing => {
            excused(AdoptReason::Conflict)
        }
        Git::Unrelated => Step::Restore,
    }
}
