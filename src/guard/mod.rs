//! `reconcile`, the one function that compares a file with its last good version and acts, and the commands that
//! build on it. The daemon, hooks and commands all come through here, under the store's lock.

mod act;
pub mod audit;
mod backup;
pub mod brief;
mod deliberate;
mod git;
pub mod inspect;
mod look;
mod recover;
pub mod share;
mod turn;

use std::time::{Duration, Instant};

use self::backup::Backup;
pub use self::{
    deliberate::{Edit, Written},
    recover::{Plan, Recovery},
    turn::Turn,
};
use crate::{
    decide::{Git, Seen, Step, Waits},
    error::{Error, Result},
    os,
    store::Store,
    text,
    workspace::GuardedFile,
};

/// How long a command waits for the store's lock.
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);
/// How long an event is believed about the file's writers.
const EVENT_LIFE: Duration = Duration::from_secs(30);

/// What events have shown of the file's writers. It matters only where there is no lease to ask.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Writers {
    #[default]
    Unknown,
    Open,
    Closed,
}

pub struct Guard {
    pub guarded: GuardedFile,
    /// How long to wait for the store's lock.
    pub timeout: Duration,
    decider: Waits,
    clock: Instant,
    writers: (Writers, Duration),
    swept: bool,
}

/// Whether the file needs another look even if no event comes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Next {
    Settled,
    /// The file is in doubt until then.
    Undecided(Instant),
    /// All is decided for now, but a suspension ends then.
    Review(Instant),
}

impl Guard {
    pub fn new(guarded: GuardedFile) -> Self {
        Self {
            guarded,
            timeout: LOCK_TIMEOUT,
            decider: Waits::default(),
            clock: Instant::now(),
            writers: Default::default(),
            swept: false,
        }
    }

    pub fn note_event(&mut self, writers: Writers) {
        self.decider.note_event(self.clock.elapsed());
        self.writers = (writers, self.clock.elapsed());
    }

    /// For how long a writer has had the file open.
    pub fn busy_for(&self) -> Option<Duration> {
        self.decider.busy_for(self.clock.elapsed())
    }

    /// Looks at the file once, and does what is due. The turn that it returns still holds the lock.
    pub fn reconcile(&mut self) -> Result<(Turn, Next)> {
        let mut turn = Turn::begin(&self.guarded, self.timeout)?;
        self.take(&mut turn).map(|next| (turn, next))
    }

    fn take(&mut self, turn: &mut Turn) -> Result<Next> {
        // Not every change is followed by a close: `truncate(2)` is not, nor is a write from another machine.
        let stale = self.clock.elapsed() > self.writers.1 + EVENT_LIFE;
        let writers = if stale {
            Writers::Unknown
        } else {
            self.writers.0
        };
        let judged = turn.look(writers)?;
        if !std::mem::replace(&mut self.swept, true) {
            turn.sweep()?;
        }
        let mut seen = Seen {
            sight: judged.sight,
            stance: turn.stance(&judged)?,
            git: turn.git_suspicion(&judged),
            closed: judged.closed,
        };
        loop {
            let now = self.clock.elapsed();
            match self.decider.decide(seen, now) {
                Step::WaitUntil(time) => return Ok(Next::Undecided(self.clock + time)),
                Step::AskGit => match turn.ask_git(&judged)? {
                    // Asking takes a while, and its answer is about the file as it is now.
                    Some(git) if git == Git::Unrelated || !turn.has_changed()? => seen.git = git,
                    _ => return Ok(Next::Undecided(Instant::now())),
                },
                step => return turn.act(step, judged),
            }
        }
    }

    /// Reconciles until nothing is in doubt, sleeping through any grace period.
    pub fn settle(&mut self, writer_timeout: Duration) -> Result<Turn> {
        let start = Instant::now();
        loop {
            match self.reconcile()? {
                (turn, Next::Undecided(until)) => {
                    drop(turn);
                    if self.busy_for() > Some(writer_timeout)
                        || start.elapsed() > Duration::from_secs(20)
                    {
                        return Err(self.held_open());
                    }
                    std::thread::sleep(
                        until
                            .saturating_duration_since(Instant::now())
                            .min(Duration::from_millis(250)),
                    );
                }
                (turn, _) => return Ok(turn),
            }
        }
    }

    pub fn held_open(&self) -> Error {
        let writer = os::process::writer_of(&self.guarded.path).unwrap_or("a writer".into());
        let message = format!(
            "{writer} keeps {} open for writing, so it cannot be judged",
            text::path(&self.guarded.path)
        );
        Error::new(message, "let that program finish, or close it")
    }
}

/// Puts new entries on the disk and prunes. A restore does not wait for this: the digest exposes a version that a
/// power cut tore, and the next start heals the file.
pub fn sync_and_prune(guarded: &GuardedFile) -> Result<()> {
    if sync(guarded)? {
        prune(guarded)
    } else {
        Ok(())
    }
}

/// Returns whether there is a store.
fn sync(guarded: &GuardedFile) -> Result<bool> {
    let Some(store) = guarded.store()? else {
        return Ok(false);
    };
    store.sync_after(store.indexed_through()).map(|()| true)
}

fn prune(guarded: &GuardedFile) -> Result<()> {
    Store::lock(&guarded.store_root, &guarded.path, LOCK_TIMEOUT)?.prune(&guarded.policy()?.keep)
}
