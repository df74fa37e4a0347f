//! Finds out whether a guard that is alive is also doing its job. The guard is never asked, so an
//! idle one is not woken.

use std::fmt;

use jiff::{SignedDuration, Timestamp};

use crate::{
    document::Digest,
    file::read_bounded,
    history::{Event, Mode},
    os::{self, claim, stat},
    store::{Owner, Store},
    text,
    workspace::{GuardedFile, resolve},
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
    pub fn problem(self, pid: u32) -> String {
        let way_out = match self {
            Self::Stopped => format!("`fg` or `kill -CONT {pid}` resumes it"),
            Self::Hung => "end it, and start it again".to_owned(),
        };
        format!("the guard {self}; {way_out}")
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
        // For a file that is gone, its folder's time stands in.
        let metadata = guarded.path.metadata();
        let changed = stat::changed(&metadata.or_else(|_| guarded.folder().metadata()).ok()?);
        let last_sign = changed.max(store.last_heartbeat()?);
        if self.judged == Some(changed) || Timestamp::now().duration_since(last_sign) < PATIENCE {
            return None;
        }
        if awaits_verdict(guarded, store) == Some(true) {
            return Some(Stall::Hung);
        }
        self.judged = Some(changed);
        None
    }
}

/// Whether the file holds something that the journal does not account for.
fn awaits_verdict(guarded: &GuardedFile, store: &Store) -> Option<bool> {
    let last = store.journal().ok()?.newest_first().next()?;
    if !last.state.is_active() || last.state.mode == Mode::Conflict {
        return Some(false);
    }
    let was_left = matches!(last.event, Event::Tolerated | Event::Observed);
    let left = last.version.filter(|_| was_left);
    if !guarded.path.is_file() {
        return Some(!was_left || left.is_some());
    }
    let digest = Digest::of(&read_bounded(&guarded.path).ok()?);
    let mut known = last.state.baseline.into_iter().chain(left);
    Some(!known.any(|version| version.digest == digest || !version.can_be_judged()))
}

pub const MISSED_A_WRITE: &str = "a valid write could not be backed up, so nothing is undone until \
    the next backup; check that the store's disk has room, and that the file can be read";

/// Makes it known to guards with other stores that this process guards the file.
pub fn claim(guarded: &GuardedFile) -> claim::Claim {
    claim::Claim::new(&resolve(&guarded.path), &guarded.store_root.path)
}

/// The problem to report if a guard with another store has the file too.
pub fn rival(guarded: &GuardedFile) -> Option<String> {
    claim::has_rival(&resolve(&guarded.path), &guarded.store_root.path).then(|| {
        format!(
            "another user's guard has {} too, with a history of its own, so it can undo what is \
             done here; `stateguard add --shared` gives both one history",
            text::path(&guarded.path)
        )
    })
}
