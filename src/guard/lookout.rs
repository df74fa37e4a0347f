//! Reads the writes that come while the guard is busy with an earlier one.
//!
//! A repair can take many milliseconds, and racing writers overwrite each other sooner than that.
//! So the thread that hears of a write reads it at once, and the guard judges it later, in its turn.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{OnDisk, cache::is_small_file};
use crate::{
    decide::{Events, Writers},
    document::Digest,
    history::GuardState,
    workspace::GuardedFile,
};

/// Between two reads by the guard. More writes than this are a flood, and not a race.
const MOST_READS: usize = 8;

/// Clones share what it has read. It reads nothing unless the guard has posted it.
#[derive(Clone, Default)]
pub struct Lookout(Arc<Mutex<Option<Box<Post>>>>);

pub(super) struct Post {
    guarded: GuardedFile,
    state: GuardState,
    /// What the file held when the guard or the lookout last read it.
    last: Option<Digest>,
    reads: usize,
    /// Oldest first.
    pub sightings: Vec<Sighting>,
}

pub(super) struct Sighting {
    pub disk: OnDisk,
    /// As they were just before the file was read.
    pub events: Events,
}

impl Post {
    /// `disk` is what the guard has just read.
    pub fn new(guarded: &GuardedFile, state: &GuardState, disk: &OnDisk) -> Box<Self> {
        Box::new(Self {
            guarded: guarded.clone(),
            state: state.clone(),
            last: disk.digest(),
            reads: 0,
            sightings: Vec::new(),
        })
    }
}

impl Lookout {
    /// Call it when a writer has closed the file. It takes on only a small file, and never waits for
    /// the guard.
    pub fn read(&self, events: Events) {
        let Ok(mut post) = self.0.try_lock() else {
            return;
        };
        let Some(post) = post.as_mut().filter(|post| post.reads < MOST_READS) else {
            return;
        };
        post.reads += 1;
        if is_small_file(&post.guarded.path)
            && let Ok(disk) = OnDisk::read(&post.guarded, &post.state, Writers::Closed)
            && let Some(digest) = disk.digest().filter(|_| disk.continues)
            && post.last.replace(digest) != Some(digest)
        {
            tracing::debug!("the lookout has read {}", digest.short());
            post.sightings.push(Sighting { disk, events });
        }
    }

    /// Has it forget what it has read, and read no more until it is posted again.
    pub fn dismiss(&self) {
        *self.post() = None;
    }

    /// The guard holds this while it reads the file itself, so that all readings are in order.
    pub(super) fn post(&self) -> MutexGuard<'_, Option<Box<Post>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
