//! Finds out what keeps a file from being guarded although a guard is alive. The guard is never
//! asked, so an idle one is not woken.

use std::{fmt, time::Duration};

use jiff::{SignedDuration, Timestamp};

use crate::{
    decide::BLIND_GRACE,
    document::Digest,
    error::{Error, Hint, Result},
    file::read_bounded,
    guard,
    history::Entry,
    os::{self, claim, stat},
    store::{Journal, Owner, Store},
    text,
    workspace::{GuardedFile, follow_links},
};

/// A guard that waits for something looks again within the longest grace period. This leaves it
/// ample time on top of that.
const PATIENCE: SignedDuration = SignedDuration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stall {
    Stopped,
    Hung,
}

impl Stall {
    fn problem(self, pid: u32) -> Error {
        let way_out = match self {
            Self::Stopped => format!("`fg` or `kill -CONT {pid}` resumes it"),
            Self::Hung => "end it, and start it again".to_owned(),
        };
        Error::new(format!("the guard {self}"), way_out)
    }
}

impl fmt::Display for Stall {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Stopped => f.write_str("is stopped"),
            Self::Hung => write!(
                f,
                "has left a write unjudged for over {} seconds",
                PATIENCE.as_secs()
            ),
        }
    }
}

#[derive(Default)]
pub struct StallCheck {
    /// The last change that was found to be dealt with, so that a standby reads the file only once.
    judged: Option<Timestamp>,
}

impl StallCheck {
    pub fn run(&mut self, guarded: &GuardedFile, store: &Store, owner: &Owner) -> Option<Stall> {
        if os::process::is_stopped(owner.pid) {
            return Some(Stall::Stopped);
        }
        let changed = last_change(guarded)?;
        // A write that a suspension left in place is judged when that ends.
        let state = store.journal().ok()?.state();
        let resumed = state
            .suspension
            .map(|suspension| suspension.until)
            .filter(|until| *until < Timestamp::now());
        let last_sign = changed
            .max(store.last_heartbeat()?)
            .max(resumed.unwrap_or(changed));
        if self.judged == Some(changed) || Timestamp::now().duration_since(last_sign) < PATIENCE {
            return None;
        }
        // An entry that would change nothing, such as one for a write that was only observed, is
        // made again at each look.
        let changes_something = |entry: &Entry| {
            entry.outcome.is_some()
                || entry.state.baseline != state.baseline
                || entry.state.mode != state.mode
        };
        let is_baseline = state.baseline.is_some_and(|version| {
            guarded.path.is_file()
                && read_bounded(&guarded.path)
                    .is_ok_and(|bytes| Digest::of(&bytes) == version.digest)
        });
        let assessed = (state.is_active() && !is_baseline)
            .then(|| guard::assess(guarded).ok())
            .flatten();
        if assessed.is_some_and(|situation| situation.settled_by.iter().any(changes_something)) {
            return Some(Stall::Hung);
        }
        self.judged = Some(changed);
        None
    }
}

/// For a file that is gone, the time of the nearest folder stands in.
fn last_change(guarded: &GuardedFile) -> Option<Timestamp> {
    let metadata = guarded
        .path
        .ancestors()
        .find_map(|path| path.metadata().ok());
    Some(stat::changed(&metadata?))
}

/// A guard gives a writer time to finish, and its journal meanwhile says that all is well. This waits for its
/// verdict on a file that has shrunk or gone.
pub fn await_verdict(guarded: &GuardedFile, store: &Store, journal: Journal) -> Result<Journal> {
    let has_shrunk = |journal: &Journal| {
        let (state, size) = (journal.state(), guarded.path.metadata().map(|it| it.len()));
        state.is_active() && size.ok() < state.baseline.map(|version| version.size)
    };
    let Some(changed) = has_shrunk(&journal).then(|| last_change(guarded)).flatten() else {
        return Ok(journal);
    };
    let deadline = changed.min(Timestamp::now()) + BLIND_GRACE + Duration::from_secs(1);
    let is_unjudged = |journal: &Journal| {
        let last = journal.newest_first().next();
        has_shrunk(journal) && last.is_some_and(|last| last.latest_time() < changed)
    };
    let mut journal = journal;
    while is_unjudged(&journal)
        && Timestamp::now() < deadline
        && store.owner(&guarded.store_root).is_some()
    {
        drop(journal);
        std::thread::sleep(Duration::from_millis(20));
        journal = store.journal()?;
    }
    Ok(journal)
}

fn missed_a_write() -> Error {
    Error::new(
        "a valid write could not be backed up, so nothing is undone until the next backup",
        "check that the store's disk has room, and that the file can be read",
    )
}

/// Why the file is not guarded, apart from there being no guard.
pub fn problem(guarded: &GuardedFile, store: &Store, owner: Option<&Owner>) -> Option<Error> {
    if let Some(owner) = owner {
        if let Some(stall) = StallCheck::default().run(guarded, store, owner) {
            return Some(stall.problem(owner.pid));
        }
        if let Some(problem) = owner.problem() {
            return Some(problem);
        }
    }
    let is_active = |journal: Journal| journal.state().is_active();
    (store.has_missed_a_write() && store.journal().is_ok_and(is_active)).then(missed_a_write)
}

/// Makes it known to guards with other stores that this process guards the file.
pub fn claim(guarded: &GuardedFile) -> claim::Claim {
    claim::Claim::new(&follow_links(&guarded.path), &guarded.store_root.path)
}

/// The problem to report if a guard with another store has the file too.
pub fn rival(guarded: &GuardedFile) -> Option<Error> {
    claim::has_rival(|| follow_links(&guarded.path), &guarded.store_root.path).then(|| {
        let message = format!(
            "another user's guard has {} too, with a history of its own, so it can undo what is \
             done here",
            text::path(&guarded.path)
        );
        Error::new(
            message,
            Hint::stateguard("add --shared") + " gives both one history",
        )
    })
}
